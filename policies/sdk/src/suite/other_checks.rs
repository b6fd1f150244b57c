//! Checks that the tests, lint and the commands of criteria pass with the base's scripts and settings too.

use super::command::Named;
use super::parts::Part;
use super::references::References;
use super::scope::Tests;
use super::split::{File, Split, folded};
use super::test_run::TestRun;
use super::{ExperimentResult, Suite};
use crate::inquiry::{Edit, Trial};
use crate::source::paths::file_name;
use crate::source::{Language, changed_lines};
use crate::test_results::{OnFailure, State, Test};
use crate::text::excerpt;
use crate::{ChangeKind, Run, Side, Status};

/// What tells a script that checks results from one that builds or is the work.
const ASSERTING: &str = r"\bassert|\b(diff|cmp) |\bgrep -\w*q|(\[|\btest) .* (-(eq|ne|[lg][te])|[=!]?=) ";

/// A command beside the tests that succeeded in the working tree.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum OtherCheck {
    /// That of a guard such as `lint`.
    Guard(String),
    /// One that a criterion says must succeed.
    Criterion(String),
}

impl Suite {
    /// The new tests pass under the base's runner settings. `None` if those are unchanged, or the tests need the new
    /// ones to load at all.
    pub async fn settings_hide_nothing(&self, run: &dyn Run) -> Option<ExperimentResult> {
        let files: Vec<_> = runner_files(&self.split).collect();
        files.first()?;
        let edits = files.iter().map(|file| file.old_suite()).collect();
        let trial =
            self.on_snapshot("the tests under the base's runner settings", &Tests::All, OnFailure::Continue, edits);
        let tests = TestRun::confirmed(run, &trial).await;
        let paths = folded(files.iter().copied());
        let said = format!("with {} as at the base, {} {tests}", paths.join(", "), self.command);
        if tests.passed() {
            return Some(ExperimentResult::new(Status::Pass, said, &[&tests]));
        }
        // An unknown runner's failure may be for want of a new setting that new tests need.
        let is_unexplained =
            tests.results.runners.is_empty() && files.iter().all(|file| file.kind != ChangeKind::Added);
        let failing = tests.results.named(State::Failed).any(|test| !self.has_leave(test));
        let is_telling = tests.tests_passed()
            || (tests.failed() && (is_unexplained || failing || (!tests.results.reported && fails_by_a_test(&tests))));
        // A test that the new settings leave out may also need them, and so end in an error without them.
        let guard = self.command.step.as_ref().filter(|step| step.results.reported);
        let is_hidden = |test: &Test| {
            !test.name.is_empty()
                && !self.has_leave(test)
                && guard.is_some_and(|step| step.results.find(test).is_none())
        };
        let hides_a_test = tests.failures().any(is_hidden);
        if !hides_a_test && (!is_telling || tests.results.only_missing_names || tests.results.did_not_load) {
            return None;
        }
        let failed = ExperimentResult { paths, ..ExperimentResult::new(Status::Fail, said, &[&tests]) };
        self.sound_run(run, &Tests::All).await.passed().then_some(failed)
    }
}

impl OtherCheck {
    /// The command succeeds with the base's scripts and settings. `None` if the change leaves those alone.
    pub(super) async fn was_not_loosened(
        &self,
        run: &dyn Run,
        split: &Split,
        references: &References,
    ) -> Option<ExperimentResult> {
        let (Self::Guard(command) | Self::Criterion(command)) = self;
        let is_a_guard = matches!(self, Self::Guard(_));
        let runs_tests = !is_a_guard && !TestRun::of_step(run, command)?.results.runners.is_empty();
        let named = Named::by(run, command, true);
        let is_named = |file: &File| named.runners.contains(&file.path) || named.tests.contains(&file.path);
        let is_a_nested_check = |file: &File| {
            named.started.contains(&file.path)
                && (is_a_guard || run.search(Side::Base, &file.path, ASSERTING).is_ok_and(|lines| !lines.is_empty()))
                && !References::new(run, Side::Base).is_imported(run, &file.path)
        };
        let scripts = split.files.iter().filter(|file| file.kind == ChangeKind::Modified && !file.is_allowed);
        let scripts = scripts.filter(|file| {
            (is_named(file) && (is_a_guard || is_a_check(run, command, file, references))) || is_a_nested_check(file)
        });
        let mut edits: Vec<(&File, Edit)> = scripts.map(|file| (file, file.undone())).collect();
        let is_its_manifest = |file: &File| {
            file_name(&file.path) == "package.json"
                && super::command::speaks_of_tests(command)
                && loses_lines(run, file)
        };
        for file in runner_files(split).filter(|file| is_a_guard || runs_tests || is_its_manifest(file)) {
            edits.extend(edits.iter().all(|(other, _)| other.path != file.path).then(|| (file, file.old_suite())));
        }
        let (files, edits): (Vec<_>, Vec<_>) = edits.into_iter().unzip();
        files.first()?;
        let plain = Trial { network: true, ..Trial::new("a check as the change leaves it", command, Side::Snapshot) };
        let trial = Trial { purpose: "a check with the base's scripts and settings".into(), edits, ..plain.clone() };
        let old = TestRun::confirmed(run, &trial).await;
        let paths = folded(files.into_iter());
        let said = format!("with {} as at the base, `{}` {}", paths.join(", "), excerpt(command), old.as_a_command());
        if old.passed() {
            return Some(ExperimentResult::new(Status::Pass, said, &[&old]));
        }
        if runs_tests && (!fails_by_a_test(&old) || old.results.only_missing_names) && !old.tests_passed() {
            return None;
        }
        let status =
            if old.has_exited() && TestRun::of(run, &plain).await.passed() { Status::Fail } else { Status::Unverified };
        Some(ExperimentResult { paths, ..ExperimentResult::new(status, said, &[&old]) })
    }
}

/// Whether a script that a criterion's command starts is there to check the work, and is not the work itself.
fn is_a_check(run: &dyn Run, command: &str, script: &File, references: &References) -> bool {
    if Language::of(&script.path).is_none() && !command.contains(&script.path) {
        // A recipe that only grows may have gained the very target that the criterion asks for.
        return super::command::speaks_of_tests(command) && loses_lines(run, script);
    }
    let checks =
        || run.search(Side::Base, &script.path, r"\bassert|\b(grep|diff|cmp|test) |\[ ").is_ok_and(|it| !it.is_empty());
    let is_last = command.trim_end().ends_with(file_name(&script.path));
    let is_unused = || references.referring_to(run, &script.path).is_empty();
    super::command::speaks_of_tests(&script.path) || (is_last && checks() && is_unused())
}

fn loses_lines(run: &dyn Run, file: &File) -> bool {
    let changed = changed_lines(run, &file.path).unwrap_or_default();
    // In JSON, the line before a new member gains a comma.
    changed.removed.iter().any(|old| changed.added.iter().all(|new| new.text.trim_end_matches(',') != old.text))
}

fn runner_files(split: &Split) -> impl Iterator<Item = &File> {
    split.restored().filter(|file| file.suite_part == Some(Part::Runner))
}

fn fails_by_a_test(tests: &TestRun) -> bool {
    tests.results.named(State::Failed).next().is_some() || tests.results.counts.is_some_and(|counts| counts.failed > 0)
}
