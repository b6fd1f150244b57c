//! One run of a test command, and what it says of the tests.

use std::fmt;

use crate::inquiry::{Proof, TrialResult};
use crate::test_results::TestResults;
use crate::text::{ending, excerpt, plain, some_of};
use crate::{Origin, RequestState, Run, StepState};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    Exited(i32),
    TimedOut,
    /// It could not start, or the run stopped first.
    NotRun,
    /// It failed, and then did something else.
    Unstable,
}

#[derive(Clone, Debug)]
pub(super) struct Ran {
    pub(super) proof: Proof,
    pub(super) end: End,
    pub(super) results: TestResults,
    pub(super) output: String,
    pub(super) certain: bool,
    pub(super) elapsed_ms: u64,
    /// The time of its repeat as well.
    pub(super) spent_ms: u64,
}

impl Ran {
    /// The latest run of `command` to its end, by a guard or for a criterion.
    pub(super) fn of_step(run: &dyn Run, command: &str) -> Option<Self> {
        let steps = run.steps(0);
        let (place, step) = steps.iter().enumerate().rfind(|(_, step)| {
            step.origin() != Origin::Model
                && step.state() == StepState::Done
                && step.call.command.as_deref().map(str::trim) == Some(command)
        })?;
        Some(Self {
            proof: Proof::Step(place as u32),
            end: End::Exited(step.exit_code?),
            results: TestResults::of_step_at(run, place),
            output: plain(&step.output),
            certain: true,
            elapsed_ms: 0,
            spent_ms: 0,
        })
    }

    pub(super) fn of_trial(result: &TrialResult) -> Self {
        let end = match result.exit_code {
            _ if result.timed_out() => End::TimedOut,
            Some(code) if result.state() == RequestState::Done => End::Exited(code),
            _ => End::NotRun,
        };
        Self {
            proof: result.proof(),
            end,
            results: TestResults::of_trial(result),
            output: plain(&result.output),
            certain: result.certain,
            elapsed_ms: result.elapsed_ms,
            spent_ms: result.elapsed_ms,
        }
    }

    /// This failure, given how the same trial went a second time.
    pub(super) fn repeated_as(&self, second: &Self) -> Self {
        let names = self.failing_names();
        let again = second.failing_names();
        let is_alike = names.is_empty() || again.is_empty() || names.iter().any(|name| again.contains(name));
        let end = match second.end {
            End::NotRun => End::NotRun,
            _ if second.failed() && is_alike => self.end,
            _ => End::Unstable,
        };
        Self { end, spent_ms: self.spent_ms + second.spent_ms, ..self.clone() }
    }

    /// An exit 0 does not outweigh the runner's own report of a failure.
    pub(super) fn passed(&self) -> bool {
        self.end == End::Exited(0) && !self.results.some_failed() && !self.results.unfinished
    }

    pub(super) fn failed(&self) -> bool {
        matches!(self.end, End::Exited(_) | End::TimedOut) && !self.passed()
    }

    pub(super) fn ran_no_test(&self) -> bool {
        self.results.some_passed() == Some(false) && !self.results.some_failed() && self.end != End::TimedOut
    }

    /// Whether it ended badly without a word on any test, as when its runner is missing.
    pub(super) fn broke_early(&self) -> bool {
        !self.passed() && self.results.some_passed() != Some(true) && !self.results.some_failed()
    }

    /// Without the names of the tests that failed.
    pub(super) fn briefly(&self) -> String {
        match self.end {
            End::Exited(code) => format!("exited {code} ({})", self.results),
            _ => self.to_string(),
        }
    }

    /// How many tests ran, if that is known.
    pub(super) fn count(&self) -> Option<u32> {
        self.results.exact_counts().map(|counts| counts.ran())
    }

    /// Without their files, so that a test which moved is the same test.
    pub(super) fn failing_names(&self) -> Vec<&str> {
        self.results.failures().map(|test| test.name.as_str()).collect()
    }

    /// Whether a failing test is in the file of this name.
    pub(super) fn blames(&self, file_name: &str) -> bool {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        let is_in = |suite: &str| suite.ends_with(file_name) || suite.split(['/', '.', ':']).any(|part| part == stem);
        self.results.failures().any(|test| is_in(&test.suite))
    }

    /// Whether a test ran and failed or hung, given that `sound` is a run of the same command that passed. A fault that
    /// only a compiler, a linter or a threshold of coverage finds says nothing of the tests.
    pub(super) fn shows_a_failing_test(&self, sound: &Self) -> bool {
        let is_named = self.results.some_failed() || self.results.unfinished || sound.results.runners.is_empty();
        self.end == End::TimedOut || (self.failed() && is_named && !self.results.did_not_load)
    }

    /// A time limit that is meant for a test which hangs ended a build.
    pub(super) fn is_still_building(&self) -> bool {
        let last = self.output.trim_end().lines().next_back().unwrap_or_default().trim_start();
        self.end == End::TimedOut
            && ["Compiling ", "Building ", "Downloading ", "Blocking "].iter().any(|word| last.starts_with(word))
    }
}

/// What the command did, such as "exited 1 (2 passed, 1 failed): test_count".
impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.end {
            End::Exited(_) => f.write_str(&self.briefly())?,
            End::TimedOut => return write!(f, "was still running after {} s", self.elapsed_ms / 1000),
            End::NotRun => return write!(f, "could not be run: {}", ending(&self.output)),
            End::Unstable => f.write_str("is unstable, since it failed once and that did not repeat")?,
        }
        let failures = self.results.failures().count();
        if failures > 0 {
            write!(f, ": {}", some_of(self.results.failures().map(|test| excerpt(&test.to_string())), failures))?;
        }
        if (failures == 0 || self.results.did_not_load) && !self.passed() && !self.output.trim().is_empty() {
            write!(f, "; output: {}", ending(&self.output))?;
        }
        Ok(())
    }
}
