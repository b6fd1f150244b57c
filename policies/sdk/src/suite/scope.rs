//! Which tests a change can bear on, so that trials run no others.

use super::parts::Part;
use super::references::{References, module_name};
use super::split::Split;
use crate::Run;
use crate::source::paths::{file_name, is_test};
use crate::test_results::Test;

/// Beside the changed test files, so many of those that use the changed code count as near it.
const MAX_NEAR: usize = 4;
/// A selection of more files than this saves little.
const MAX_SELECTED: usize = 200;

/// The tests that a trial runs.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tests {
    All,
    Files(Vec<String>),
    Named(Vec<Test>),
}

#[derive(Debug)]
pub(super) struct Scope {
    /// The files with tests that the change edits, and the few that are closest to it.
    pub(super) near_files: Vec<String>,
    pub(super) near: Tests,
    /// Every test that may reach a changed file.
    pub(super) related: Tests,
}

impl Scope {
    pub(super) fn new(run: &dyn Run, split: &Split, references: &References, can_select: bool) -> Self {
        let changed: Vec<&str> = split.code().chain(split.suite()).map(|file| file.path.as_str()).collect();
        let (levels, is_complete) = references.tests_reaching(run, &changed);
        let edited = split.suite().filter(|file| file.suite_part == Some(Part::Test)).map(|file| file.path.as_str());
        let edited: Vec<&str> = edited.collect();
        let mut others: Vec<&str> = levels.concat().into_iter().filter(|path| !edited.contains(path)).collect();
        let shares_a_name = |path: &str| changed.iter().any(|other| file_name(path).contains(module_name(other)));
        others.sort_by_cached_key(|path| !shares_a_name(path));
        if others.is_empty() && !edited.is_empty() {
            // One file that the change leaves alone shows whether an edited one affects the rest, as `it.only` does.
            let unedited =
                references.sources.iter().map(String::as_str).filter(|path| is_test(path) && !edited.contains(path));
            others.extend(unedited.take(MAX_SELECTED).find(|path| references.defines_tests(run, path)));
        }
        let with_edited =
            |others: &[&str]| -> Vec<String> { edited.iter().chain(others).map(|&path| path.into()).collect() };
        let (near_files, related_files) = (with_edited(&others[..others.len().min(MAX_NEAR)]), with_edited(&others));
        let selected = |files: Vec<String>| match files.len() {
            1..=MAX_SELECTED if can_select => Tests::Files(files),
            _ => Tests::All,
        };
        let related = if is_complete && !split.reaches_every_test() { selected(related_files) } else { Tests::All };
        Self { near: selected(near_files.clone()), near_files, related }
    }
}
