//! The change, split into code, tests and runner settings, and the trees that take some of these from each side.

use super::command::Named;
use super::manifests::{Manifest, is_manifest};
use super::paths::{Part, matches, part_of};
use super::rust_items::RustFile;
use crate::criteria::Settings;
use crate::inquiry::{Content, Edit, Spliced};
use crate::{Change, Run, Side};

/// A larger file is taken whole.
const MAX_SPLIT_BYTES: usize = 1 << 19;

/// One changed path.
#[derive(Debug)]
pub(super) struct File {
    pub(super) path: String,
    pub(super) kind: String,
    pub(super) changes_code: bool,
    /// [`Part::Test`] or [`Part::Runner`], if the change to this file is in part to one of those.
    pub(super) changes_suite: Option<Part>,
    /// A criterion says that it may change.
    pub(super) is_allowed: bool,
    /// It has new tests that cannot be put on the base, which lacks their module.
    pub(super) strands_tests: bool,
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
        let file = |Change { path, kind }: Change| {
            let part = part_of(&path, kind == "added", named, settings);
            let mut file = File {
                changes_code: part == Part::Code,
                changes_suite: matches!(part, Part::Test | Part::Runner).then_some(part),
                is_allowed: allowed.iter().any(|pattern| matches(pattern, &path)),
                strands_tests: false,
                with_old_suite: Content::Copied(Side::Base),
                with_new_suite: Content::Copied(Side::Snapshot),
                path,
                kind,
            };
            if part == Part::Code && is_manifest(&file.path) {
                file.split_manifest(run);
            } else if part == Part::Code && file.path.ends_with(".rs") {
                file.split_rust(run);
            }
            file
        };
        let mut split = Self { files: run.changes().into_iter().map(file).collect() };
        split.keep_moved_rust_tests(run);
        split
    }

    /// The tests of a Rust file that only moved are old tests, and belong in their new place.
    fn keep_moved_rust_tests(&mut self, run: &dyn Run) {
        let tests_of = |kind: &str, side: Side| {
            let files = self.files.iter().enumerate();
            let files = files.filter(|(_, file)| file.kind == kind && file.changes_code && file.path.ends_with(".rs"));
            let tests = |file: &File| Some(RustFile::read(&text(run, side, &file.path)?).test_words().join(" "));
            files.filter_map(|(index, file)| Some((index, tests(file)?))).collect::<Vec<_>>()
        };
        let (deleted, added) = (tests_of("deleted", Side::Base), tests_of("added", Side::Snapshot));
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
        self.files.iter().filter(|file| file.changes_suite == Some(Part::Test) && file.kind != "deleted")
    }
}

impl File {
    fn sides(&self, run: &dyn Run) -> Option<(String, String)> {
        let old = if self.kind == "added" { String::new() } else { text(run, Side::Base, &self.path)? };
        let new = if self.kind == "deleted" { String::new() } else { text(run, Side::Snapshot, &self.path)? };
        Some((old, new))
    }

    fn split_manifest(&mut self, run: &dyn Run) {
        let Some((old, new)) = self.sides(run) else { return self.changes_suite = Some(Part::Runner) };
        let Some((old, new)) = Manifest::read(&self.path, &old).zip(Manifest::read(&self.path, &new)) else { return };
        if old.words(true) == new.words(true) || self.kind == "deleted" {
            return;
        }
        self.changes_suite = Some(Part::Runner);
        self.changes_code = old.words(false) != new.words(false);
        if self.changes_code {
            self.with_old_suite = Content::Text(new.with_runner_of(&old));
            self.with_new_suite = Content::Text(old.with_runner_of(&new));
        }
    }

    fn split_rust(&mut self, run: &dyn Run) {
        let Some((old, new)) = self.sides(run) else { return };
        let (old, new) = (RustFile::read(&old), RustFile::read(&new));
        if old.test_words() == new.test_words() {
            return;
        }
        self.changes_suite = Some(Part::Test);
        self.changes_code = old.code_words() != new.code_words();
        self.strands_tests = self.changes_code && (self.kind == "added" || !old.has_room_for(&new));
        if self.changes_code {
            let spliced = |side, splices, is_missing| match is_missing {
                true => Content::Removed,
                false => Content::Spliced(Spliced { side, splices }),
            };
            self.with_old_suite = spliced(Side::Snapshot, new.with_tests_of(&old), self.kind == "deleted");
            self.with_new_suite = spliced(Side::Base, old.with_tests_of(&new), self.kind == "added");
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
}

/// A file's text, if it can be spliced.
pub(super) fn text(run: &dyn Run, side: Side, path: &str) -> Option<String> {
    let bytes = run.read(side, path).ok().filter(|bytes| bytes.len() <= MAX_SPLIT_BYTES)?;
    String::from_utf8(bytes).ok().filter(|_| run.kind(side, path).as_deref() == Some("file"))
}
