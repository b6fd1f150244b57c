//! A command that runs tests, and its run in the working tree.

use std::fmt;

use super::ExperimentResult;
use super::scope::Tests;
use super::test_run::{End, TestRun};
use crate::inquiry::Trial;
use crate::test_results::{self, OnFailure, Selection, Test};
use crate::text::excerpt;
use crate::{Run, Side, Status};

/// A command that runs tests. It displays in backticks.
#[derive(Debug)]
pub struct TestCommand {
    text: String,
    /// A guard's or a criterion's run of it.
    pub(super) step: Option<TestRun>,
}

impl TestCommand {
    /// Finds its run by a guard or a criterion, if there was one.
    pub fn new(run: &dyn Run, command: &str) -> Self {
        Self { text: command.trim().into(), step: TestRun::of_step(run, command.trim()) }
    }

    /// The command succeeds on the snapshot, and at least one test passed, as far as its runner says.
    pub async fn tests_pass(&self, run: &dyn Run) -> ExperimentResult {
        let now = self.whole_run(run).await;
        let said = format!("{self} {now}");
        let (status, detail) = match now.end {
            End::Exited(_) if now.ran_no_test() => (Status::Fail, format!("no test ran: {said}")),
            End::Exited(_) if now.passed() => (Status::Pass, said),
            End::Exited(code) if !matches!(code, 126 | 127) => (Status::Fail, said),
            _ => (Status::Unverified, said),
        };
        ExperimentResult::new(status, detail, &[&now])
    }

    /// Whether this test fails in the working tree.
    pub(super) fn fails(&self, test: &Test) -> bool {
        self.step.as_ref().is_some_and(|step| step.results.reported && step.results.fails(test))
    }

    /// A failed guard may have stopped early, so a run of all the tests takes its place.
    pub(super) async fn go_past_failures(&mut self, run: &dyn Run) {
        let trial = self.trial("the tests, going on after a failure", Side::Snapshot, &Tests::All, OnFailure::Continue);
        self.step = Some(TestRun::of(run, &trial).await);
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Only a runner that reports its tests can be told which to run.
    pub(super) fn can_select(&self) -> bool {
        self.step.as_ref().is_some_and(|step| step.results.reported)
    }

    /// All the tests, on the snapshot.
    pub(super) async fn whole_run(&self, run: &dyn Run) -> TestRun {
        match &self.step {
            Some(step) => step.clone(),
            None => {
                let trial = self.trial("the tests on the new code", Side::Snapshot, &Tests::All, OnFailure::Continue);
                TestRun::confirmed(run, &trial).await
            }
        }
    }

    pub(super) fn trial(&self, purpose: &str, side: Side, tests: &Tests, on_failure: OnFailure) -> Trial {
        let selection = match tests {
            Tests::Files(files) if self.can_select() && !files.is_empty() => Selection::Files(files),
            Tests::Named(tests) if self.can_select() && !tests.is_empty() => Selection::Tests(tests),
            _ => Selection::All,
        };
        test_results::trial(purpose, &self.text, side, selection, on_failure)
    }
}

impl fmt::Display for TestCommand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "`{}`", excerpt(&self.text))
    }
}
