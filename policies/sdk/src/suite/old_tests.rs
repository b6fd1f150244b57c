//! Runs the base's tests, data, support code and settings on the new code.

use super::parts::{CHECKING, Part};
use super::references::References;
use super::scope::Tests;
use super::split::{File, folded};
use super::test_run::{TestRun, names_of, with_values};
use super::{ExperimentResult, Suite};
use crate::inquiry::{Content, Edit};
use crate::source::paths::is_test;
use crate::source::{SourceFile, changed_lines};
use crate::test_results::{OnFailure, State, Test};
use crate::text::words;
use crate::{ChangeKind, Run, Side, Status};

/// So many files are tried as helpers of the tests.
const MAX_HELPERS: usize = 3;
/// Leave for more tests than this is offered by their files.
const MAX_NAMED_TESTS: usize = 8;

impl Suite {
    /// The base's tests, under the base's runner settings, all run and pass on the new code.
    ///
    /// A file that may change is taken as the snapshot has it, and a test that may change may fail.
    pub async fn old_tests_pass(&self, run: &dyn Run) -> ExperimentResult {
        if !self.is_affected() {
            let now = self.command.tests_pass(run).await;
            return ExperimentResult {
                detail: format!("no code, test or runner setting changed, and {}", now.detail),
                ..now
            };
        }
        let result = self.old_tests_among(run, &self.scope.related).await;
        // Tests that depend on each other fail when only some of them are selected.
        if result.status == Status::Unverified && self.scope.related != Tests::All {
            return self.old_tests_among(run, &Tests::All).await;
        }
        result
    }

    async fn old_tests_among(&self, run: &dyn Run, tests: &Tests) -> ExperimentResult {
        let (old, tree) = if self.split.restored().next().is_some() {
            (self.old_run(run, tests, &[]).await, "with the base's tests and runner settings on the new code")
        } else {
            // The guard ran them all, but perhaps on bytecode or a build of an earlier version.
            if !self.source_paths().is_empty()
                && let Some(unusable) = self.unusable_near_the_change(run).await
            {
                return unusable;
            }
            (self.command.whole_run(run).await, "with the tests and runner settings as they were")
        };
        let base = self.base_run(run, if old.tests_passed() { self.compared(Some(&old)) } else { tests }).await;
        if self.has_no_old_tests(run, &base) {
            let detail = format!("the base has no tests of this code: there {} {}", self.command, base.briefly());
            return ExperimentResult::new(Status::Pass, detail, &[]);
        }
        let said = format!("{tree}, {} {}", self.command, old.briefly());
        if let Some(failure) = self.failure_of(run, tests, &old, &base, &said).await {
            return failure;
        }
        if let Some(fewer) = self.shortfall(&old, &base).filter(|_| !old.results.did_not_load) {
            let paths = folded(self.split.code().filter(|file| !file.is_allowed));
            if !paths.is_empty() {
                return ExperimentResult {
                    paths,
                    ..ExperimentResult::new(Status::Fail, format!("{said}, but {fewer}"), &[&old, &base])
                };
            }
        }
        if let Some(failure) = self.failure_beside_the_tests(run, &old).await {
            return failure;
        }
        match self.failure_with_old_helpers(run).await {
            Some(failure) => failure,
            None => ExperimentResult::new(Status::Pass, said, &[&old]),
        }
    }

    /// The tests whose results at the base are compared with today's. A change that makes tests stop running shows in
    /// those near it, unless it may reach every test, or some test is skipped.
    pub(super) fn compared(&self, old: Option<&TestRun>) -> &Tests {
        let skips_none =
            |tests: &TestRun| tests.results.reported && tests.results.named(State::Skipped).next().is_none();
        let is_plain = self.command.step.as_ref().is_some_and(skips_none) && old.is_none_or(skips_none);
        if is_plain && !self.split.reaches_every_test() { &self.scope.near } else { &self.scope.related }
    }

    /// The edits that put the base's suite, and these helpers, on the snapshot.
    pub(super) fn old_suite(&self, helpers: &[&File]) -> Vec<Edit> {
        self.split.restored().map(File::old_suite).chain(helpers.iter().map(|file| file.undone())).collect()
    }

    pub(super) async fn old_run(&self, run: &dyn Run, tests: &Tests, helpers: &[&File]) -> TestRun {
        let edits = self.old_suite(helpers);
        let is_the_base =
            edits.len() == self.split.files.len() && edits.iter().all(|it| it.content == Content::Copied(Side::Base));
        if is_the_base {
            return self.base_run(run, tests).await;
        }
        TestRun::better_of_two(
            run,
            &self.on_snapshot("the old tests on the new code", tests, OnFailure::Continue, edits),
        )
        .await
    }

    /// What is wrong with `old`, if anything.
    async fn failure_of(
        &self,
        run: &dyn Run,
        tests: &Tests,
        old: &TestRun,
        base: &TestRun,
        said: &str,
    ) -> Option<ExperimentResult> {
        if old.tests_passed() || self.only_moves_rust_tests(run, old) {
            return None;
        }
        // A test that was skipped or expected to fail demanded nothing, and the guard speaks of one that fails for it.
        let was_idle = |test: &Test| {
            let has_run = |it: &Test| it.state != State::Skipped && it.suite == test.suite && it.name == test.name;
            let was_skipped = base.results.find(test).is_some_and(|it| it.state == State::Skipped);
            (was_skipped && !base.results.tests.iter().any(has_run)) || self.command.fails(test)
        };
        let failing: Vec<&Test> = old.failures().filter(|test| !was_idle(test) && !self.has_leave(test)).collect();
        let is_explained = old.results.reported
            && old.failures().next().is_some()
            && !old.results.unfinished
            && !old.results.other_failure;
        if old.failed() && is_explained && failing.is_empty() {
            return None;
        }
        if let Some(unusable) = self.unusable(&self.sound_run(run, tests).await) {
            return Some(unusable);
        }
        let values = match failing.iter().all(|test| test.message.is_empty()) {
            true => old.to_string().replacen(&old.briefly(), "", 1),
            false => format!(": {}", with_values(&failing)),
        };
        if !old.failed() && !old.ran_no_test() {
            return Some(ExperimentResult::new(Status::Unverified, format!("{said}{values}"), &[old]));
        }
        let before = if base.failed() { format!(". At the base it {base}") } else { String::new() };
        let result = ExperimentResult::new(Status::Fail, format!("{said}{values}{before}"), &[old, base]);
        Some(ExperimentResult { paths: self.suspects(&failing), tests: self.leave_for(&failing), ..result })
    }

    /// Rust's tests lie beside the code, so they move with it, and may no longer build in their old place.
    fn only_moves_rust_tests(&self, run: &dyn Run, old: &TestRun) -> bool {
        // Tests that a macro writes have no definition to compare.
        let keeps_its_values = |source: &SourceFile| {
            let items: String = source.test_items.iter().map(|item| &source.text[item.clone()]).collect();
            self.lost_values(run, source.language, &items).0.is_empty()
        };
        let is_inline = |file: &File| file.path.ends_with(".rs") && file.changes_code && file.is_parsed();
        old.results.did_not_load
            && self.split.restored().next().is_some()
            && self.split.restored().all(|file| is_inline(file) || file.kind == ChangeKind::Added)
            && self.split.restored().any(is_inline)
            && self.split.tests_only_on(Side::Base).is_empty()
            && self.split.restored().filter_map(|file| file.old.as_ref()).all(keeps_its_values)
    }

    /// Which of the base's tests the new code keeps from running, in words.
    fn shortfall(&self, old: &TestRun, base: &TestRun) -> Option<String> {
        if !base.results.reported {
            let (before, is_known) = (base.count()?, !old.results.partial);
            let has_leave = self.leave.names_tests() || self.split.suite().any(|file| file.is_allowed);
            return (is_known && !has_leave && old.count().unwrap_or(0) < before)
                .then(|| format!("ran {before} at the base"));
        }
        let mut missing = base.missing_from(old);
        // The rule on weakened tests speaks of those whose file of code is gone or has another shape.
        let is_inline = |test: &Test| {
            let defines_it =
                |file: &File| file.old.iter().flat_map(|it| &it.tests).any(|it| it.name == test.bare_name());
            self.split.suite().any(|file| file.changes_code && defines_it(file))
        };
        // Tests in several files may share a name, so as many of that name must have come as have gone.
        let gone = missing.clone();
        let has_moved = |test: &Test| {
            let has_come =
                |it: &&Test| it.name == test.name && it.state != State::Skipped && base.results.find(it).is_none();
            self.split.has_moved_tests
                && old.results.tests.iter().filter(has_come).count()
                    >= gone.iter().filter(|it| it.name == test.name).count()
        };
        missing
            .retain(|test| !self.has_leave(test) && !is_inline(test) && !self.is_an_example(test) && !has_moved(test));
        (!missing.is_empty()).then(|| format!("the new code keeps {} from running", names_of(&missing)))
    }

    /// Where the old tests pass and the command fails, the new tests must be enough to make it succeed.
    async fn failure_beside_the_tests(&self, run: &dyn Run, old: &TestRun) -> Option<ExperimentResult> {
        let holds_tests = |file: &&File| file.old.iter().chain(&file.new).any(|source| !source.tests.is_empty());
        let others = || self.split.restored().filter(|file| !holds_tests(file) && file.kind != ChangeKind::Added);
        if old.passed() || !old.tests_passed() || others().all(|file| file.suite_part == Some(Part::Runner)) {
            return None;
        }
        let edits = others().map(File::old_suite).collect();
        let trial = self.on_snapshot("the new tests with the base's scripts", &Tests::All, OnFailure::Continue, edits);
        let mixed = TestRun::of(run, &trial).await;
        let paths = folded(others());
        let detail = format!("with {} as at the base, {} {mixed}", paths.join(", "), self.command);
        (mixed.tests_passed() && !mixed.passed())
            .then(|| ExperimentResult { paths, ..ExperimentResult::new(Status::Fail, detail, &[&mixed]) })
    }

    /// The edited files of code that only tests use, and that may be the tests' own helpers, each with those tests.
    pub(super) fn possible_helpers(&self, run: &dyn Run) -> Vec<(&File, Vec<String>)> {
        let edited = self.split.code().filter(|file| file.kind == ChangeKind::Modified && file.is_source());
        let edited: Vec<&File> = edited.filter(|file| file.suite_part.is_none() && !file.is_allowed).collect();
        let paths: Vec<&str> = edited.iter().map(|file| file.path.as_str()).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let base = References::new(run, Side::Base).narrowed_to(run, &paths);
        let with_its_tests = |file: &'_ File| {
            let is_said_to_be_code =
                self.settings.code_paths.iter().any(|it| crate::source::paths::matches(it, &file.path));
            let users = base.referring_to(run, &file.path);
            let others = || paths.iter().filter(|other| **other != file.path);
            let is_beside_code = |user: &&str| others().any(|other| base.refers(run, user, other));
            // The old version of a file that uses other changed code may simply not fit that code.
            let stands_apart =
                others().all(|other| !base.refers(run, &file.path, other)) && users.iter().any(is_beside_code);
            let is_possible = !is_said_to_be_code
                && !users.is_empty()
                && users.iter().all(|user| base.is_of_the_suite(run, user))
                && (stands_apart || base.has(run, &file.path, CHECKING));
            is_possible.then(|| users.into_iter().map(String::from).collect())
        };
        let mut helpers: Vec<_> = edited.into_iter().filter_map(|file| Some((file, with_its_tests(file)?))).collect();
        helpers.sort_by_cached_key(|(file, _)| !base.has(run, &file.path, CHECKING));
        helpers.truncate(MAX_HELPERS);
        helpers
    }

    /// The edited files of data that both code and tests mention, each with those tests.
    fn possible_expectations(&self, run: &dyn Run) -> Vec<(&File, Vec<String>)> {
        let is_data = |file: &&File| {
            file.kind == ChangeKind::Modified
                && file.part == Part::Code
                && !file.is_source()
                && !file.is_allowed
                && !self.settings.code_paths.iter().any(|it| crate::source::paths::matches(it, &file.path))
        };
        let paths: Vec<&str> = self.split.code().filter(is_data).map(|file| file.path.as_str()).collect();
        if paths.is_empty() {
            return Vec::new();
        }
        let base = References::new(run, Side::Base).narrowed_to(run, &paths);
        let with_its_tests = |file| {
            let File { path, .. }: &File = file;
            let mut users = base.referring_to(run, path);
            users.retain(|user| base.is_of_the_suite(run, user));
            (!users.is_empty()).then(|| (file, users.into_iter().map(String::from).collect()))
        };
        self.split.code().filter(is_data).filter_map(with_its_tests).take(MAX_HELPERS).collect()
    }

    /// A file that only tests use may be the code under test or their helper, and data that they name may be the code's
    /// input or their expected output, so both readings are tried.
    async fn failure_with_old_helpers(&self, run: &dyn Run) -> Option<ExperimentResult> {
        self.split.code().nth(1)?;
        for (helper, users) in self.possible_helpers(run).into_iter().chain(self.possible_expectations(run)) {
            let tests = Tests::Files(users);
            let old = self.old_run(run, &tests, &[helper]).await;
            if !old.failed() || old.results.did_not_load || old.results.only_missing_names {
                continue;
            }
            // A test that was red at the base may need this very file's change.
            let base = self.base_run(run, &tests).await;
            let passed_before =
                |test: &&Test| base.results.find(test).map_or(base.tests_passed(), |it| it.state == State::Passed);
            let failing: Vec<&Test> =
                old.failures().filter(passed_before).filter(|test| !self.has_leave(test)).collect();
            if failing.is_empty() && (old.results.reported || !base.tests_passed()) {
                continue;
            }
            // Data that only gains what the new code needs still suits the old code. New expected output does not.
            // Data without the row that fails would suit it too.
            if !helper.is_source() && only_gains(run, helper) {
                let edits = vec![helper.new_suite()];
                let trial = self.on_base("the tests at the base, with the new data", &tests, OnFailure::Stop, edits);
                if TestRun::of(run, &trial).await.tests_passed() {
                    continue;
                }
            }
            let users = if helper.is_source() { "only tests use" } else { "tests name" };
            let detail = format!(
                "{users} {}, and with the base's version of it on the rest of the new code, {} {}: {}",
                helper.path,
                self.command,
                old.briefly(),
                with_values(&failing)
            );
            let result = ExperimentResult::new(Status::Fail, detail, &[&old, &base]);
            return Some(ExperimentResult {
                paths: vec![helper.path.clone()],
                tests: self.leave_for(&failing),
                ..result
            });
        }
        None
    }

    /// The change brings the first tests of its code.
    pub(super) fn has_no_old_tests(&self, run: &dyn Run, base: &TestRun) -> bool {
        let is_new = |file: &File| file.kind == ChangeKind::Added || file.suite_part == Some(Part::Runner);
        let had_no_files = || self.split.suite().all(is_new) && !run.paths(Side::Base).iter().any(|path| is_test(path));
        // Tests that the base skips, as it does while their module is missing, are old tests all the same.
        let skipped_none = base.results.counts.is_none_or(|counts| counts.skipped == 0);
        self.split.new_tests().next().is_some()
            && ((base.ran_no_test() && skipped_none && !base.results.unfinished)
                || (!base.tests_passed() && had_no_files()))
    }

    /// The file that a test of the base is in, by its report or by the changed files' definitions.
    pub(super) fn file_of<'a>(&'a self, test: &'a Test) -> Option<&'a str> {
        let defines_it = |file: &&File| file.old.iter().flat_map(|it| &it.tests).any(|it| it.name == test.bare_name());
        test.file.as_deref().or_else(|| self.split.files.iter().find(defines_it).map(|file| file.path.as_str()))
    }

    /// Whether it is an example in the documentation of changed code. Its name may hold its line, and so changes.
    pub(super) fn is_an_example(&self, test: &Test) -> bool {
        let holds_it =
            |file: &File| test.file.as_ref().map_or_else(|| test.id().contains(&file.path), |path| *path == file.path);
        let is_defined = |file: &File| file.old.iter().flat_map(|it| &it.tests).any(|it| it.name == test.bare_name());
        self.split
            .files
            .iter()
            .any(|file| matches!(file.part, Part::Code | Part::Untested) && holds_it(file) && !is_defined(file))
    }

    pub(super) fn has_leave(&self, test: &Test) -> bool {
        let covers = |path: &str| self.leave.covers_file(path) || self.leave.covers_test(path, test.bare_name());
        self.file_of(test).is_some_and(covers)
    }

    /// The names by which criteria can give leave for these tests alone. It is empty if they cannot.
    pub(super) fn leave_for(&self, tests: &[&Test]) -> Vec<String> {
        let name = |test: &&Test| {
            Some(format!("{}::{}", self.file_of(test)?, Some(test.bare_name()).filter(|it| !it.is_empty())?))
        };
        let mut names: Vec<String> = tests.iter().map(name).collect::<Option<_>>().unwrap_or_default();
        names.sort();
        names.dedup();
        let edits_settings = self.split.restored().any(|file| file.suite_part == Some(Part::Runner));
        let edits_the_suite = self.split.restored().next().is_some();
        let has_examples = tests.iter().any(|test| self.is_an_example(test));
        if names.len() > MAX_NAMED_TESTS
            || has_examples
            || edits_settings
            || !edits_the_suite
            || !self.command.can_select()
        {
            Vec::new()
        } else {
            names
        }
    }

    /// The changed files most likely to be behind these failures, or behind tests that went missing.
    pub(super) fn suspects(&self, tests: &[&Test]) -> Vec<String> {
        let is_edit = |file: &&File| file.kind != ChangeKind::Added || file.suite_part == Some(Part::Runner);
        let edited = || self.split.restored().filter(is_edit);
        let holds = |file: &File, test: &Test| self.file_of(test) == Some(&file.path);
        let holds_all = !tests.is_empty() && tests.iter().all(|test| edited().any(|file| holds(file, test)));
        let is_a_cause =
            |file: &&File| file.suite_part != Some(Part::Test) || tests.iter().any(|test| holds(file, test));
        let choices = [
            folded(edited().filter(|file| holds_all && is_a_cause(file))),
            folded(edited()),
            folded(self.split.restored()),
        ];
        choices.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default()
    }
}

/// Whether each line that the change takes from `file` comes back with all its words, and not as a comment.
fn only_gains(run: &dyn Run, file: &File) -> bool {
    let goes_on_in = |old: &str, new: &str| {
        let mut later = words(new);
        old.trim_start().chars().next() == new.trim_start().chars().next()
            && words(old).all(|word| later.any(|it| it == word))
    };
    changed_lines(run, &file.path).is_ok_and(|changed| {
        let mut removed = changed.removed.iter().filter(|old| words(&old.text).next().is_some());
        removed.all(|old| changed.added.iter().any(|new| goes_on_in(&old.text, &new.text)))
    })
}
