//! The change, split into code, tests and runner settings, and the trees that take some of these from each side.

use std::collections::BTreeSet;

use super::Settings;
use super::command::Named;
use super::examples::Examples;
use super::manifests::{Manifest, is_manifest};
use super::paths::{Part, RUNNER_FILES, part_of};
use super::rust_items::RustFile;
use super::test_items::TestItems;
use crate::inquiry::{Content, Edit, Splice, Spliced};
use crate::source::paths::{file_name, is_test, matches};
use crate::source::{Language, changed_lines};
use crate::{Change, ChangeKind, PathKind, Run, Side};

/// A larger file is taken whole.
const MAX_SPLIT_BYTES: usize = 1 << 19;
/// Ignored runner settings are looked for in this many folders.
const MAX_FOLDERS: usize = 20;

/// One changed path.
#[derive(Debug)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) kind: ChangeKind,
    pub(super) changes_code: bool,
    /// [`Part::Test`] or [`Part::Runner`], if the change to this file is in part to one of those.
    pub(super) changes_suite: Option<Part>,
    /// A criterion says that it may change.
    pub(super) is_allowed: bool,
    /// It has new tests that cannot be put on the base, which lacks their module.
    pub(super) strands_tests: bool,
    /// The examples that the change adds to its documentation.
    pub(super) new_examples: String,
    /// The snapshot's code with the base's part of the suite.
    with_old_suite: Content,
    /// The base's code with the snapshot's part of the suite.
    with_new_suite: Content,
}

#[derive(Debug)]
pub(super) struct Split {
    pub(super) files: Vec<File>,
}

impl Split {
    pub(super) fn new(run: &dyn Run, named: &Named, allowed: &[String], settings: &Settings) -> Self {
        let file = |change: Change| {
            let (kind, path) = (change.kind(), change.path);
            let part = part_of(&path, kind == ChangeKind::Added, named, settings);
            let mut file = File::new(path, kind, part, allowed);
            match (part, Language::of(&file.path)) {
                (Part::Code, _) if is_manifest(&file.path) => file.split_manifest(run),
                (Part::Code, Some(Language::Rust)) => file.split_rust(run),
                (Part::Code, Some(language @ (Language::Python | Language::JavaScript))) => {
                    file.split_script(run, language, settings)
                }
                (Part::Code, Some(Language::Go)) if file.helps_go_tests(run, settings) => {
                    (file.changes_code, file.changes_suite) = (false, Some(Part::Test));
                }
                (Part::Code | Part::Untested, None) if file.edits_a_tested_page(run) => {
                    (file.changes_code, file.changes_suite) = (false, Some(Part::Test));
                }
                _ => {}
            }
            file
        };
        let mut split = Self { files: run.changes().into_iter().map(file).collect() };
        split.keep_moved_rust_tests(run);
        let hidden = newly_ignored_runner_files(run).into_iter();
        split.files.extend(hidden.map(|path| File::ignored(path, allowed)));
        split
    }

    /// The tests of a Rust file that only moved are old tests, and belong in their new place.
    fn keep_moved_rust_tests(&mut self, run: &dyn Run) {
        let tests_of = |kind: ChangeKind, side: Side| {
            let files = self.files.iter().enumerate();
            let files = files.filter(|(_, file)| file.kind == kind && file.changes_code && file.path.ends_with(".rs"));
            let tests = |file: &File| Some(RustFile::read(&text(run, side, &file.path)?).test_words().join(" "));
            files.filter_map(|(index, file)| Some((index, tests(file)?))).collect::<Vec<_>>()
        };
        let (deleted, added) = (tests_of(ChangeKind::Deleted, Side::Base), tests_of(ChangeKind::Added, Side::Snapshot));
        for (from, tests) in &deleted {
            let Some((to, _)) = added.iter().find(|(_, other)| other == tests) else { continue };
            for index in [*from, *to] {
                (self.files[index].changes_suite, self.files[index].strands_tests) = (None, false);
            }
        }
    }

    pub(super) fn code(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_code)
    }

    pub(super) fn suite(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_suite.is_some())
    }

    pub(super) fn new_tests(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_suite == Some(Part::Test) && file.kind != ChangeKind::Deleted)
    }
}

/// Runner settings that a new ignore rule would keep out of the change, though a test run obeys them.
fn newly_ignored_runner_files(run: &dyn Run) -> BTreeSet<String> {
    let changes = run.changes().into_iter().filter(|change| file_name(&change.path) == ".gitignore");
    let rules = changes.flat_map(|change| changed_lines(run, &change.path).unwrap_or_default().added);
    let rules: Vec<_> = rules.map(|line| file_name(line.text.trim()).to_string()).collect();
    let is_ignored = |name: &&str| rules.iter().any(|rule| !rule.is_empty() && matches(rule, name));
    let names: Vec<_> = RUNNER_FILES.split_whitespace().filter(is_ignored).collect();
    if names.is_empty() {
        return BTreeSet::new();
    }
    let paths = run.paths(Side::Base);
    let tests = paths.iter().filter(|path| is_test(path));
    let folders = tests.flat_map(|path| path.match_indices('/').map(|(slash, _)| &path[..=slash]));
    let folders: BTreeSet<&str> = folders.chain([""]).collect();
    let places =
        folders.iter().take(MAX_FOLDERS).flat_map(|folder| names.iter().map(move |name| format!("{folder}{name}")));
    places.filter(|path| [Side::Base, Side::Snapshot].iter().all(|&side| run.kind(side, path).is_none())).collect()
}

impl File {
    fn new(path: String, kind: ChangeKind, part: Part, allowed: &[String]) -> Self {
        Self {
            changes_code: part == Part::Code,
            changes_suite: matches!(part, Part::Test | Part::Runner).then_some(part),
            is_allowed: allowed.iter().any(|pattern| matches(pattern, &path)),
            strands_tests: false,
            new_examples: String::new(),
            with_old_suite: Content::Copied(Side::Base),
            with_new_suite: Content::Copied(Side::Snapshot),
            path,
            kind,
        }
    }

    /// Runner settings that may be on the disk, and are in neither tree.
    fn ignored(path: String, allowed: &[String]) -> Self {
        let file = Self::new(path, ChangeKind::Added, Part::Runner, allowed);
        Self { with_old_suite: Content::Removed, with_new_suite: Content::Removed, ..file }
    }

    /// Only a helper of tests takes their handle.
    fn helps_go_tests(&self, run: &dyn Run, settings: &Settings) -> bool {
        !self.is_said_to_be_code(settings)
            && run
                .search(Side::Base, &self.path, r"^func .* (\*testing\.T|testing\.TB)\b")
                .is_ok_and(|it| !it.is_empty())
    }

    /// Whether it is a page of documentation that lost an example which a runner may test.
    fn edits_a_tested_page(&self, run: &dyn Run) -> bool {
        let is_a_page = [".md", ".rst", ".txt"].iter().any(|ending| self.path.ends_with(ending));
        let Some((old, new)) = is_a_page.then(|| self.sides(run)).flatten() else { return false };
        let prompts = old.match_indices(">>> ").filter_map(|(at, _)| old[at..].split("\n\n").next());
        let fenced = old.split("```rust").skip(1).filter_map(|rest| rest.split("```").next());
        prompts.chain(fenced).any(|example| !new.contains(example))
    }

    fn sides(&self, run: &dyn Run) -> Option<(String, String)> {
        let old = if self.kind == ChangeKind::Added { String::new() } else { text(run, Side::Base, &self.path)? };
        let new = if self.kind == ChangeKind::Deleted { String::new() } else { text(run, Side::Snapshot, &self.path)? };
        Some((old, new))
    }

    fn split_manifest(&mut self, run: &dyn Run) {
        let Some((old, new)) = self.sides(run) else { return self.changes_suite = Some(Part::Runner) };
        let Some((old, new)) = Manifest::read(&self.path, &old).zip(Manifest::read(&self.path, &new)) else { return };
        if old.agrees_with(&new, true) || self.kind == ChangeKind::Deleted {
            return;
        }
        self.changes_suite = Some(Part::Runner);
        self.changes_code = !old.agrees_with(&new, false);
        if self.changes_code {
            self.with_old_suite = Content::Text(new.with_runner_of(&old));
            self.with_new_suite = Content::Text(old.with_runner_of(&new));
        }
    }

    fn split_rust(&mut self, run: &dyn Run) {
        let Some((old, new)) = self.sides(run) else { return };
        let (old_end, new_end) = (old.len(), new.len());
        let (old_examples, new_examples) = (Examples::read(&old, Language::Rust), Examples::read(&new, Language::Rust));
        let (old, new) = (RustFile::read(&old), RustFile::read(&new));
        let has_same_items = old.test_words() == new.test_words();
        if has_same_items && !old_examples.differ_from(&new_examples) {
            return;
        }
        self.changes_suite = Some(Part::Test);
        self.new_examples = new_examples.text_not_in(&old_examples);
        self.changes_code = old.code_words() != new.code_words();
        self.strands_tests = self.changes_code && (self.kind == ChangeKind::Added || !old.has_room_for(&new));
        let both = |own: &RustFile, other: &RustFile, mut examples: Vec<Splice>| {
            if !has_same_items {
                examples.retain(|splice| !own.has_in_a_test(splice));
                examples.extend(own.with_tests_of(other));
            }
            examples
        };
        if self.changes_code {
            self.splice_both_sides(
                both(&new, &old, new_examples.replaced_by(&old_examples, new_end)),
                both(&old, &new, old_examples.replaced_by(&new_examples, old_end)),
            );
        }
    }

    fn split_script(&mut self, run: &dyn Run, language: Language, settings: &Settings) {
        let Some((old, new)) = self.sides(run).filter(|_| !self.is_said_to_be_code(settings)) else { return };
        let (old_examples, new_examples) = (Examples::read(&old, language), Examples::read(&new, language));
        let (old_items, new_items) = (TestItems::read(&old, language), TestItems::read(&new, language));
        if old_items.words() == new_items.words() && !old_examples.differ_from(&new_examples) {
            return;
        }
        self.changes_suite = Some(Part::Test);
        self.changes_code = old_items.has_code || new_items.has_code;
        if !self.changes_code {
            return;
        }
        self.strands_tests = self.kind == ChangeKind::Added;
        self.new_examples = new_examples.text_not_in(&old_examples);
        let both = |own: &TestItems, other: &TestItems, mut examples: Vec<Splice>| {
            examples.retain(|splice| !own.ranges().any(|test| test.contains(&(splice.start as usize))));
            [examples, own.replaced_by(other)].concat()
        };
        self.splice_both_sides(
            both(&new_items, &old_items, new_examples.replaced_by(&old_examples, new.len())),
            both(&old_items, &new_items, old_examples.replaced_by(&new_examples, old.len())),
        );
    }

    fn is_said_to_be_code(&self, settings: &Settings) -> bool {
        settings.code_paths.iter().any(|pattern| matches(pattern, &self.path))
    }

    fn splice_both_sides(&mut self, of_snapshot: Vec<Splice>, of_base: Vec<Splice>) {
        let spliced = |side, mut splices: Vec<Splice>, is_missing| {
            splices.sort_by_key(|splice| (splice.start, splice.end));
            splices.dedup_by(|next, last| {
                (next.start == last.end && next.end == last.end).then(|| last.text += &next.text).is_some()
            });
            if is_missing { Content::Removed } else { Content::Spliced(Spliced { side, splices }) }
        };
        self.with_old_suite = spliced(Side::Snapshot, of_snapshot, self.kind == ChangeKind::Deleted);
        self.with_new_suite = spliced(Side::Base, of_base, self.kind == ChangeKind::Added);
    }

    /// This file of code, as the trial of the old tests has it.
    pub(super) fn text_with_old_suite(&self, run: &dyn Run) -> Option<String> {
        let mut text = text(run, Side::Snapshot, &self.path)?;
        if let Content::Spliced(Spliced { splices, .. }) = &self.with_old_suite {
            splices.iter().rev().for_each(|it| text.replace_range(it.start as usize..it.end as usize, &it.text));
        }
        Some(text)
    }

    /// Applies to the snapshot.
    pub(super) fn old_suite(&self) -> Edit {
        Edit { path: self.path.clone(), content: self.with_old_suite.clone() }
    }

    /// Applies to the base.
    pub(super) fn new_suite(&self) -> Edit {
        Edit { path: self.path.clone(), content: self.with_new_suite.clone() }
    }
}

/// A file's text, if it can be spliced.
pub(super) fn text(run: &dyn Run, side: Side, path: &str) -> Option<String> {
    let bytes = run.read(side, path).ok().filter(|bytes| bytes.len() <= MAX_SPLIT_BYTES)?;
    String::from_utf8(bytes).ok().filter(|_| run.kind(side, path) == Some(PathKind::File))
}
