//! The change, split into code, tests and runner settings, and the trees that take some of these from each side.

use std::collections::BTreeSet;
use std::ops::Range;

use super::command::Named;
use super::examples::Examples;
use super::formatting::squeezed;
use super::manifests::{Manifest, is_manifest};
use super::parts::{Classifier, Part, RUNNER_FILES};
use super::references::{References, folders_above};
use super::{Leave, Settings};
use crate::inquiry::{Content, Edit, Splice, Spliced};
use crate::source::paths::{file_name, is_test, matches};
use crate::source::{Language, SourceFile, TestDefinition, changed_lines};
use crate::{ChangeKind, PathKind, Run, Side};

/// A larger file is taken whole.
const MAX_SPLIT_BYTES: usize = 1 << 19;
/// The changed files after so many are not parsed.
const MAX_PARSED: usize = 300;
/// Ignored runner settings are looked for in this many folders.
const MAX_FOLDERS: usize = 20;
/// More paths than this are named by their folders.
const MAX_PATHS: usize = 8;

/// One changed path.
#[derive(Debug)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) kind: ChangeKind,
    pub(super) part: Part,
    pub(super) changes_code: bool,
    /// `Test`, `Support` or `Runner`, if the change to this file is in part to one of those.
    pub(super) suite_part: Option<Part>,
    /// A criterion says that it may change.
    pub(super) is_allowed: bool,
    /// It has new tests that cannot be put on the base, which lacks their module.
    pub(super) strands_tests: bool,
    /// The examples that the change adds to its documentation.
    pub(super) new_examples: String,
    /// Each side that has the file, in a language with a grammar.
    pub(super) old: Option<SourceFile>,
    pub(super) new: Option<SourceFile>,
    /// The snapshot's code with the base's part of the suite.
    with_old_suite: Content,
    /// The base's code with the snapshot's part of the suite.
    with_new_suite: Content,
}

#[derive(Debug)]
pub(super) struct Split {
    pub(super) files: Vec<File>,
    /// Some of the base's tests run in the new place of their code, and so under other ids.
    pub(super) has_moved_tests: bool,
}

impl Split {
    /// `now` holds the references of the snapshot.
    pub(super) fn new(run: &dyn Run, named: &Named, now: &References, leave: &Leave, settings: &Settings) -> Self {
        let mut files = Vec::new();
        // The base says what an old file is, so that the work cannot turn expected output into code by naming it.
        for (all, are_added) in [(&References::new(run, Side::Base), false), (now, true)] {
            let mut changes = run.changes();
            changes.retain(|change| (change.kind() == ChangeKind::Added) == are_added);
            let paths: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
            if paths.is_empty() {
                continue;
            }
            let classifier = Classifier { run, all, near: all.narrowed_to(run, &paths), named, settings };
            for change in &changes {
                let part = classifier.part_of(&change.path, are_added);
                let mut file = File::new(change.path.clone(), change.kind(), part, leave);
                let is_said_to_be_code = settings.code_paths.iter().any(|pattern| matches(pattern, &file.path));
                if part != Part::Untested && files.len() < MAX_PARSED {
                    file.parse(run);
                }
                match (part, Language::of(&file.path)) {
                    (Part::Build, _) if is_manifest(&file.path) => file.split_manifest(run),
                    (Part::Code, Some(language)) if language == Language::Rust || !is_said_to_be_code => {
                        file.split_source(language);
                    }
                    (Part::Code | Part::Untested, None) if file.edits_a_tested_page(run) => {
                        (file.changes_code, file.suite_part) = (false, Some(Part::Test));
                    }
                    _ => {}
                }
                files.push(file);
            }
        }
        files.extend(newly_ignored_runner_files(run).into_iter().map(|path| File::ignored(path, leave)));
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Self { files, has_moved_tests: false }
    }

    pub(super) fn code(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.changes_code)
    }

    pub(super) fn suite(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.suite_part.is_some())
    }

    /// The changed parts of the suite for which no criterion gives leave.
    pub(super) fn restored(&self) -> impl Iterator<Item = &File> {
        self.suite().filter(|file| !file.is_allowed)
    }

    /// The tests, and what they need, that the change adds or edits.
    pub(super) fn new_tests(&self) -> impl Iterator<Item = &File> {
        self.suite().filter(|file| file.suite_part != Some(Part::Runner) && file.kind != ChangeKind::Deleted)
    }

    /// Whether the change may alter how the tests are built, found or run.
    pub(super) fn changes_settings(&self) -> bool {
        self.files.iter().any(|file| file.part == Part::Build || file.suite_part == Some(Part::Runner))
    }

    /// Whether it also edits what tests may use without naming it, such as a snapshot or a folder of cases.
    pub(super) fn reaches_every_test(&self) -> bool {
        let holds_tests = |file: &File| {
            file.suite_part == Some(Part::Test)
                && file.old.as_ref().is_none_or(|it| file.part == Part::Code || !it.tests.is_empty())
        };
        self.changes_settings()
            || self.suite().any(|file| file.kind != ChangeKind::Added && (!holds_tests(file) || !file.is_source()))
    }

    /// The base's tests that no changed file still has word for word, or the snapshot's that none had.
    pub(super) fn tests_only_on(&self, side: Side) -> Vec<(&File, &SourceFile, &TestDefinition)> {
        let tests = |side| {
            let parsed = self.files.iter().filter_map(move |file| Some((file, file.parsed(side)?)));
            parsed.flat_map(|(file, source)| source.tests.iter().map(move |test| (file, source, test)))
        };
        let other_side = if side == Side::Base { Side::Snapshot } else { Side::Base };
        let text =
            |source: &SourceFile, test: &TestDefinition| squeezed(&source.text[test.range.clone()], source.language);
        let others: BTreeSet<_> = tests(other_side).map(|(_, source, test)| text(source, test)).collect();
        tests(side).filter(|(_, source, test)| !others.contains(&text(source, test))).collect()
    }
}

/// The text of `source` outside `ranges`, which are in order.
pub(super) fn text_outside(source: &SourceFile, ranges: impl Iterator<Item = Range<usize>>) -> String {
    let (mut text, mut at) = (String::new(), 0);
    for range in ranges {
        text += source.text.get(at..range.start).unwrap_or_default();
        at = at.max(range.end);
    }
    text + &source.text[at..]
}

/// The files' paths, or their top folders if they are many.
pub(super) fn folded<'a>(files: impl Iterator<Item = &'a File>) -> Vec<String> {
    let mut paths: Vec<String> = files.map(|file| file.path.clone()).collect();
    paths.sort();
    paths.dedup();
    if paths.len() > MAX_PATHS {
        paths.iter_mut().for_each(|path| path.truncate(path.find('/').map_or(path.len(), |slash| slash + 1)));
        paths.dedup();
        paths.truncate(MAX_PATHS * 4);
    }
    paths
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
    let folders = paths.iter().filter(|path| is_test(path)).flat_map(|path| folders_above(path));
    let folders: BTreeSet<&str> = folders.chain([""]).collect();
    let places =
        folders.iter().take(MAX_FOLDERS).flat_map(|folder| names.iter().map(move |name| format!("{folder}{name}")));
    places.filter(|path| [Side::Base, Side::Snapshot].iter().all(|&side| run.kind(side, path).is_none())).collect()
}

impl File {
    fn new(path: String, kind: ChangeKind, part: Part, leave: &Leave) -> Self {
        // Even an empty `conftest.py` puts its folder on the path, which the tests may need to load.
        let is_emptied = kind == ChangeKind::Added && file_name(&path) == "conftest.py";
        Self {
            changes_code: matches!(part, Part::Code | Part::Build),
            suite_part: matches!(part, Part::Test | Part::Support | Part::Runner).then_some(part),
            is_allowed: leave.covers_file(&path),
            strands_tests: false,
            new_examples: String::new(),
            old: None,
            new: None,
            with_old_suite: if is_emptied { Content::Text(String::new()) } else { Content::Copied(Side::Base) },
            with_new_suite: Content::Copied(Side::Snapshot),
            path,
            kind,
            part,
        }
    }

    /// Runner settings that may be on the disk, and are in neither tree.
    fn ignored(path: String, leave: &Leave) -> Self {
        let file = Self::new(path, ChangeKind::Added, Part::Runner, leave);
        Self { with_old_suite: Content::Removed, with_new_suite: Content::Removed, ..file }
    }

    fn parse(&mut self, run: &dyn Run) {
        let old = (self.kind != ChangeKind::Added).then(|| SourceFile::parse(run, Side::Base, &self.path));
        let new = (self.kind != ChangeKind::Deleted).then(|| SourceFile::parse(run, Side::Snapshot, &self.path));
        // One side alone would look like a file that is added or deleted.
        if old.iter().chain(&new).all(Option::is_some) {
            (self.old, self.new) = (old.flatten(), new.flatten());
        }
    }

    pub(super) fn parsed(&self, side: Side) -> Option<&SourceFile> {
        if side == Side::Base { self.old.as_ref() } else { self.new.as_ref() }
    }

    pub(super) fn is_parsed(&self) -> bool {
        self.old.is_some() || self.new.is_some()
    }

    pub(super) fn is_source(&self) -> bool {
        self.part != Part::Build && Language::of(&self.path).is_some()
    }

    /// Whether it is a page of documentation that lost an example which a runner may test.
    fn edits_a_tested_page(&self, run: &dyn Run) -> bool {
        let is_a_page = [".md", ".rst", ".txt"].iter().any(|ending| self.path.ends_with(ending));
        let Some((old, new)) = is_a_page.then(|| self.sides(run)).flatten() else { return false };
        let prompts = old.match_indices(">>> ").filter_map(|(at, _)| old[at..].split("\n\n").next());
        let fenced = old.split("```rust").skip(1).filter_map(|rest| rest.split("```").next());
        prompts.chain(fenced).any(|example| !new.contains(example))
    }

    /// The text of the base and of the snapshot.
    pub(super) fn sides(&self, run: &dyn Run) -> Option<(String, String)> {
        let old = if self.kind == ChangeKind::Added { String::new() } else { text(run, Side::Base, &self.path)? };
        let new = if self.kind == ChangeKind::Deleted { String::new() } else { text(run, Side::Snapshot, &self.path)? };
        Some((old, new))
    }

    fn split_manifest(&mut self, run: &dyn Run) {
        let Some((old, new)) = self.sides(run) else { return self.suite_part = Some(Part::Runner) };
        let Some((old, new)) = Manifest::read(&self.path, &old).zip(Manifest::read(&self.path, &new)) else { return };
        if old.agrees_with(&new, true) || self.kind == ChangeKind::Deleted {
            return;
        }
        self.suite_part = Some(Part::Runner);
        self.changes_code = !old.agrees_with(&new, false);
        if self.changes_code {
            self.with_old_suite = Content::Text(new.with_runner_of(&old));
            self.with_new_suite = Content::Text(old.with_runner_of(&new));
        }
    }

    /// Splits a source file that has tests, or examples that run as tests, beside its code.
    fn split_source(&mut self, language: Language) {
        let (old, new) = (self.old.as_ref(), self.new.as_ref());
        let items = |source: Option<&SourceFile>| -> String {
            source
                .iter()
                .flat_map(|it| it.test_items.iter().map(|item| squeezed(&it.text[item.clone()], language)))
                .collect()
        };
        let examples = |source: Option<&SourceFile>| Examples::read(source.map_or("", |it| &it.text), language);
        let (old_examples, new_examples, has_same_items) = (examples(old), examples(new), items(old) == items(new));
        if has_same_items && !old_examples.differ_from(&new_examples) {
            return;
        }
        let code = |it: &SourceFile| squeezed(&text_outside(it, it.test_items.iter().cloned()), language);
        self.suite_part = Some(Part::Test);
        self.new_examples = new_examples.text_not_in(&old_examples);
        self.changes_code = match language {
            Language::Rust => old.map(code) != new.map(code),
            _ => old.iter().chain(&new).any(|source| !source.definitions.is_empty()),
        };
        let has_code_to_mutate = language == Language::Rust && old.is_some() && new.is_some();
        if !self.changes_code && !has_code_to_mutate {
            return;
        }
        let mixed =
            |own: Option<&SourceFile>, other: Option<&SourceFile>, own_examples: &Examples, others: &Examples| {
                let own = own?;
                let mut splices = own_examples.replaced_by(others, own.text.len());
                if !has_same_items {
                    splices.retain(|splice| !own.test_items.iter().any(|item| item.contains(&(splice.start as usize))));
                    let removal = |item: &Range<usize>| Splice {
                        start: item.start as u32,
                        end: item.end as u32,
                        text: String::new(),
                    };
                    splices.extend(match other {
                        Some(other) => own.with_tests_of(other)?,
                        None => own.test_items.iter().map(removal).collect(),
                    });
                }
                splices.sort_by_key(|splice| (splice.start, splice.end));
                splices.dedup_by(|next, last| {
                    (next.start == last.end && next.end == last.end).then(|| last.text += &next.text).is_some()
                });
                Some(Content::Spliced(Spliced { side: own.side, splices }))
            };
        let with_old_suite = mixed(new, old, &new_examples, &old_examples);
        if !self.changes_code {
            // The base's file would do, but a mutant can be joined only with splices of the snapshot's.
            return self.with_old_suite = with_old_suite.unwrap_or(Content::Copied(Side::Base));
        }
        let with_new_suite = mixed(old, new, &old_examples, &new_examples);
        self.with_old_suite = with_old_suite.unwrap_or(Content::Copied(Side::Snapshot));
        self.strands_tests = with_new_suite.is_none() && new.is_some();
        self.with_new_suite = with_new_suite.unwrap_or(Content::Copied(Side::Base));
    }

    /// Makes this added file the place where the base's tests in the deleted file `old` run. False if there are none.
    pub(super) fn take_tests_of(&mut self, run: &dyn Run, old: &mut Self) -> bool {
        if self.suite_part.is_none() || old.suite_part.is_none() {
            return false;
        }
        let content = match Language::of(&self.path).filter(|_| self.part == Part::Code) {
            _ if old.is_allowed => Some(Content::Copied(Side::Snapshot)),
            Some(language) => {
                let whole = Self::new(self.path.clone(), ChangeKind::Modified, Part::Code, &Leave::default());
                let mut whole = Self { old: old.old.clone(), new: self.new.clone(), ..whole };
                whole.split_source(language);
                match whole.with_old_suite {
                    Content::Spliced(_) => Some(whole.with_old_suite),
                    _ => whole.suite_part.is_none().then_some(Content::Copied(Side::Snapshot)),
                }
            }
            None => old.as_content_at(run, &self.path),
        };
        let Some(content) = content else { return false };
        (self.with_old_suite, old.with_old_suite) = (content, Content::Removed);
        true
    }

    /// What gives `path` this deleted file's bytes. An edit can bring only text from another path.
    pub(super) fn as_content_at(&self, run: &dyn Run, path: &str) -> Option<Content> {
        let is_there =
            || run.read(Side::Base, &self.path).is_ok_and(|old| run.read(Side::Snapshot, path).ok() == Some(old));
        text(run, Side::Base, &self.path)
            .map(Content::Text)
            .or_else(|| is_there().then_some(Content::Copied(Side::Snapshot)))
    }

    /// Edits the text that the base's part of the suite brings to this file.
    pub(super) fn edit_old_suite(&mut self, run: &dyn Run, edit: impl Fn(&str, Language) -> String) {
        let Some(language) = Language::of(&self.path) else { return };
        let edit = |text: &str| edit(text, language);
        match &mut self.with_old_suite {
            Content::Text(text) => *text = edit(text),
            Content::Spliced(spliced) => spliced.splices.iter_mut().for_each(|splice| splice.text = edit(&splice.text)),
            Content::Copied(Side::Base) => {
                let edited =
                    text(run, Side::Base, &self.path).and_then(|old| Some(edit(&old)).filter(|new| *new != old));
                self.with_old_suite = edited.map_or(Content::Copied(Side::Base), Content::Text);
            }
            _ => {}
        }
    }

    /// Applies to the snapshot.
    pub(super) fn old_suite(&self) -> Edit {
        Edit { path: self.path.clone(), content: self.with_old_suite.clone() }
    }

    /// Applies to the base.
    pub(super) fn new_suite(&self) -> Edit {
        Edit { path: self.path.clone(), content: self.with_new_suite.clone() }
    }

    /// The whole file as the base has it.
    pub(super) fn undone(&self) -> Edit {
        Edit { path: self.path.clone(), content: Content::Copied(Side::Base) }
    }
}

/// A file's text, if it can be spliced.
pub(super) fn text(run: &dyn Run, side: Side, path: &str) -> Option<String> {
    let bytes = run.read(side, path).ok().filter(|bytes| bytes.len() <= MAX_SPLIT_BYTES)?;
    String::from_utf8(bytes).ok().filter(|_| run.kind(side, path) == Some(PathKind::File))
}
