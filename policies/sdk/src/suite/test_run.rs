//! One run of a test command, and what it says of the tests.

use std::collections::BTreeSet;
use std::fmt;

use crate::inquiry::{Proof, Trial};
use crate::test_results::{State, Test, TestResults};
use crate::text::{ending, excerpt, plain, some_of};
use crate::{Origin, RequestState, Run, StepState};

/// The most failing tests that a detail shows with their values.
const MAX_SHOWN: usize = 30;
/// A tree with a fault in it may take this many times as long as a sound one, and [`SLACK_MS`] more.
const SLOWDOWN: u64 = 4;
const SLACK_MS: u64 = 8_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Exited(i32),
    /// It was ended at a time limit, which a busy machine or a cold build may explain.
    TimedOut,
    /// It does not end, though the new code does in a fraction of the time.
    Hung,
    /// It could not start, or the run stopped first.
    NotRun,
    /// It failed, and then did something else.
    Unstable,
}

#[derive(Clone, Debug)]
pub(super) struct TestRun {
    pub(super) proof: Proof,
    pub(super) end: End,
    pub(super) results: TestResults,
    pub(super) output: String,
    pub(super) elapsed_ms: u64,
}

impl TestRun {
    /// The latest run of `command` to its end, by a guard or for a criterion. A guard's has reports, and so comes first.
    pub(super) fn of_step(run: &dyn Run, command: &str) -> Option<Self> {
        let steps = run.steps(0);
        let ran = steps.iter().enumerate().filter(|(_, step)| {
            step.origin() != Origin::Model
                && step.state() == StepState::Done
                && step.call.command.as_deref().map(str::trim) == Some(command)
        });
        let (place, step) = ran.max_by_key(|(_, step)| step.origin() == Origin::Guard)?;
        Some(Self {
            proof: Proof::Step(place as u32),
            end: End::Exited(step.exit_code?),
            results: TestResults::of_step_at(run, place),
            output: plain(&step.output),
            elapsed_ms: 0,
        })
    }

    pub(super) async fn of(run: &dyn Run, trial: &Trial) -> Self {
        let result = run.trial(trial).await;
        let end = match (result.state(), result.exit_code) {
            (RequestState::TimedOut, _) => End::TimedOut,
            (RequestState::Done, Some(code)) => End::Exited(code),
            _ => End::NotRun,
        };
        let (results, output) = (TestResults::of_trial(&result), plain(&result.output));
        Self { proof: result.proof(), end, results, output, elapsed_ms: result.elapsed_ms }
    }

    /// A failure of tests is run again. Only the tests that fail both times count.
    pub(super) async fn confirmed(run: &dyn Run, trial: &Trial) -> Self {
        let mut first = Self::of(run, trial).await;
        if !first.failed() || first.results.did_not_load {
            return first;
        }
        let second = Self::of(run, &trial.again()).await;
        if second.results.reported {
            let repeats = |test: &Test| second.results.find(test).is_none_or(Test::is_failure);
            first.results.tests.retain(|test| !test.is_failure() || repeats(test));
        }
        let failures_are_gone =
            first.results.reported && first.failures().next().is_none() && second.failures().next().is_some();
        first.end = match second.end {
            End::NotRun | End::TimedOut => second.end,
            _ if second.failed() && !failures_are_gone => first.end,
            _ => End::Unstable,
        };
        first
    }

    /// A failure of tests is run again, and a flaky test that then passes is no fault of the change.
    pub(super) async fn better_of_two(run: &dyn Run, trial: &Trial) -> Self {
        let first = Self::confirmed(run, trial).await;
        if first.end != End::Unstable {
            return first;
        }
        Some(Self::of(run, &trial.again()).await).filter(Self::tests_passed).unwrap_or(first)
    }

    /// The time for the same tests on a tree with a fault, which may keep them from ending.
    pub(super) fn time_limit_ms(&self) -> u64 {
        self.elapsed_ms * SLOWDOWN + SLACK_MS
    }

    pub(super) fn has_exited(&self) -> bool {
        matches!(self.end, End::Exited(_))
    }

    /// The command succeeded. An exit 0 does not outweigh the runner's own report of a failure.
    pub(super) fn passed(&self) -> bool {
        self.end == End::Exited(0) && !self.results.some_failed() && !self.results.unfinished
    }

    /// Tests ran and none failed, even if the command then fails, as it does under a floor on coverage.
    pub(super) fn tests_passed(&self) -> bool {
        let is_green = self.has_exited() && !self.results.some_failed() && !self.results.unfinished;
        is_green && self.results.some_passed().unwrap_or(self.passed())
    }

    /// A test failed, did not load or hung, or a command whose tests are not known failed.
    pub(super) fn failed(&self) -> bool {
        self.end == End::Hung || (self.has_exited() && !self.passed() && !self.tests_passed())
    }

    pub(super) fn ran_no_test(&self) -> bool {
        self.has_exited() && self.results.some_passed() == Some(false) && !self.results.some_failed()
    }

    /// Whether a test ran and failed or hung, given that `sound` is a run of the same tests that passed. A fault that
    /// only a compiler or a linter finds says nothing of the tests.
    pub(super) fn shows_a_failing_test(&self, sound: &Self) -> bool {
        let is_named = self.results.some_failed() || self.results.unfinished || sound.results.runners.is_empty();
        self.end == End::Hung || (self.failed() && is_named && !self.results.did_not_load)
    }

    /// How many tests ran, if that is known.
    pub(super) fn count(&self) -> Option<u32> {
        self.results.exact_counts().map(|counts| counts.ran())
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &Test> {
        self.results.failures()
    }

    /// The tests that passed here, and that `other` lacks or skipped.
    pub(super) fn missing_from<'a>(&'a self, other: &Self) -> Vec<&'a Test> {
        let ran = other.results.tests.iter().filter(|test| test.state != State::Skipped);
        let ran: BTreeSet<String> = ran.map(Test::id).collect();
        let is_missing = |test: &&Test| other.results.find(test).is_none_or(|it| it.state == State::Skipped);
        self.results.named(State::Passed).filter(|test| !ran.contains(&test.id())).filter(is_missing).collect()
    }

    /// What a command that may run no tests did.
    pub(super) fn as_a_command(&self) -> String {
        match self.end {
            End::Exited(code) if self.results.runners.is_empty() && (code == 0 || self.output.trim().is_empty()) => {
                format!("exited {code}")
            }
            End::Exited(code) if self.results.runners.is_empty() => {
                format!("exited {code}; output: {}", ending(&self.output))
            }
            _ => self.to_string(),
        }
    }

    /// Without the names of the tests that failed.
    pub(super) fn briefly(&self) -> String {
        match self.end {
            End::Exited(code) => format!("exited {code} ({})", self.results),
            _ => self.to_string(),
        }
    }
}

/// Each test with what its failure says.
pub(super) fn with_values(tests: &[&Test]) -> String {
    let shown = |test: &&Test| match test.message.trim() {
        "" => excerpt(&test.id()),
        message => format!("{} ({})", excerpt(&test.id()), excerpt(message)),
    };
    let named = tests.iter().take(MAX_SHOWN).map(shown).collect::<Vec<_>>().join("; ");
    if tests.len() > MAX_SHOWN { format!("{named}; and {} more", tests.len() - MAX_SHOWN) } else { named }
}

/// The first few tests.
pub(super) fn names_of(tests: &[&Test]) -> String {
    some_of(tests.iter().map(|test| excerpt(&test.id())), tests.len())
}

/// What the command did, such as "exited 1 (2 passed, 1 failed): test_count".
impl fmt::Display for TestRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.end {
            End::Exited(_) => f.write_str(&self.briefly())?,
            End::TimedOut => return write!(f, "was still running after {} s", self.elapsed_ms / 1000),
            End::Hung => return write!(f, "hangs: it was ended after {} s, twice", self.elapsed_ms / 1000),
            End::NotRun => return write!(f, "could not be run: {}", ending(&self.output)),
            End::Unstable => f.write_str("is unstable, since it failed once and that did not repeat")?,
        }
        let failures: Vec<_> = self.failures().collect();
        if !failures.is_empty() {
            write!(f, ": {}", names_of(&failures))?;
        }
        if (failures.is_empty() || self.results.did_not_load) && !self.passed() && !self.output.trim().is_empty() {
            write!(f, "; output: {}", ending(&self.output))?;
        }
        Ok(())
    }
}
