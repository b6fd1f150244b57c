//! What a test command says of its tests.
//!
//! The host asks each runner for a report, in the `tests` guard and in a [`trial`]. Where there is none, only the totals
//! on the console are known. `docs/test-runners.md` lists the runners.

mod causes;
mod console;
mod counts;
mod failures;
mod junit;
mod lines;
mod request;
mod suite_run;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

pub use counts::{Counts, State, Test};
pub use failures::explain_failures;
pub use request::{OnFailure, Selection, trial};
use suite_run::SuiteRun;

use crate::inquiry::{Report, TrialResult};
use crate::{Run, Step};

/// What one command says of its tests. Its exit code is the caller's to weigh.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TestResults {
    /// The runners that were recognised, such as `pytest` or `go test`.
    pub runners: Vec<&'static str>,
    /// Whether this comes from reports, which name each test that ran, and not from console text.
    pub reported: bool,
    /// The sum over all runs. `None` if the runner is unknown or gave no count, as `go test` without `-v`.
    pub counts: Option<Counts>,
    /// Part of the output was cut, so the counts may be too low.
    pub partial: bool,
    /// Each test, if the results are [`reported`](Self::reported).
    pub tests: Vec<Test>,
    /// A runner started and never reached its summary, as when a test ends the process.
    pub unfinished: bool,
    /// Some tests could not be compiled or imported.
    pub did_not_load: bool,
    /// A trial's command went on after failing tests, and then failed for another reason too.
    pub other_failure: bool,
    /// Something failed, and each failure says that a module, function, field or parameter does not exist.
    #[doc(hidden)]
    pub only_missing_names: bool,
}

impl TestResults {
    /// Reads the text of the reports that `command` wrote, or if there are none, what it printed.
    pub fn read(command: &str, output: &str, truncated: bool, reports: &[&str]) -> Self {
        let runs: Vec<SuiteRun> = reports.iter().filter_map(|it| lines::read(it).or_else(|| junit::read(it))).collect();
        if !runs.is_empty() {
            let other_failure = reports.iter().any(|report| lines::is_other_failure(report));
            return Self { reported: true, other_failure, ..Self::sum(runs, false) };
        }
        Self::sum(console::read(command, output), truncated)
    }

    /// Reads what a step printed. The `tests` guard has reports too: see [`Self::of_step_at`].
    pub fn of_step(step: &Step) -> Self {
        Self::of_step_with(step, &[])
    }

    /// Reads the step at this place in [`Run::steps`], with its reports.
    pub fn of_step_at(run: &dyn Run, place: usize) -> Self {
        let step = run.steps(place as u32).into_iter().next();
        step.map(|step| Self::of_step_with(&step, &run.reports_of(place as u32))).unwrap_or_default()
    }

    /// Reads a trial that [`trial`] made, or one that asks for files in JUnit XML.
    pub fn of_trial(result: &TrialResult) -> Self {
        Self::read("", &result.output, result.truncated, &texts(&result.reports)).given(result.exit_code)
    }

    fn of_step_with(step: &Step, reports: &[Report]) -> Self {
        let command = step.call.command.as_deref().unwrap_or_default();
        Self::read(command, &step.output, step.truncated, &texts(reports)).given(step.exit_code)
    }

    /// If the command succeeded, a failure is none where only console text has it, or where the test then passed.
    fn given(mut self, exit_code: Option<i32>) -> Self {
        if exit_code != Some(0) || !self.some_failed() {
            return self;
        }
        if !self.reported {
            return Self { runners: self.runners, ..Self::default() };
        }
        let mut passed_later = BTreeSet::new();
        self.tests.reverse();
        self.tests.retain(|test| {
            passed_later.extend((test.state == State::Passed).then(|| test.id()));
            !(test.is_failure() && passed_later.contains(&test.id()))
        });
        self.tests.reverse();
        self.only_missing_names &= self.tests.iter().any(Test::is_failure);
        Self { counts: Some(Counts::of(&self.tests)), ..self }
    }

    /// This run's result for a test of another run: that of the same id, or else of the same function with other
    /// parameters, since those may be random. Of several, it gives a failure first and a pass last.
    pub fn find(&self, test: &Test) -> Option<&Test> {
        let worst = |fits: &dyn Fn(&Test) -> bool| {
            self.tests.iter().filter(|it| fits(it)).min_by_key(|it| (!it.is_failure(), it.state == State::Passed))
        };
        worst(&|it| it.suite == test.suite && it.name == test.name).or_else(|| worst(&|it| it.is_a_case_with(test)))
    }

    /// Whether [`Self::find`] gives a failure.
    pub fn fails(&self, test: &Test) -> bool {
        self.find(test).is_some_and(Test::is_failure)
    }

    /// The counts, unless they are unknown or may be too low.
    pub fn exact_counts(&self) -> Option<Counts> {
        self.counts.filter(|_| !self.partial)
    }

    /// Whether at least one test ran and passed; `None` if that is not known.
    pub fn some_passed(&self) -> Option<bool> {
        let seen = self.counts.is_some_and(|counts| counts.passed > 0) || self.named(State::Passed).next().is_some();
        if seen { Some(true) } else { self.exact_counts().map(|_| false) }
    }

    /// Whether a test failed or did not load, whatever the exit code says.
    pub fn some_failed(&self) -> bool {
        self.did_not_load
            || self.counts.is_some_and(|counts| counts.failed > 0 || counts.errors > 0)
            || self.failures().next().is_some()
    }

    /// The named tests that ended in `state`.
    pub fn named(&self, state: State) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(move |test| test.state == state)
    }

    /// The named tests that failed or ended in an error.
    pub fn failures(&self) -> impl Iterator<Item = &Test> {
        self.named(State::Failed).chain(self.named(State::Error))
    }

    fn sum(runs: Vec<SuiteRun>, truncated: bool) -> Self {
        let mut causes = runs.iter().flat_map(|run| &run.causes).peekable();
        let mut results = Self {
            counts: (!runs.is_empty()).then(Counts::default),
            partial: truncated,
            only_missing_names: causes.peek().is_some() && causes.all(|cause| causes::is_missing_name(cause)),
            ..Self::default()
        };
        for run in runs {
            if !results.runners.contains(&run.runner) {
                results.runners.push(run.runner);
            }
            match (&mut results.counts, run.counts) {
                (Some(sum), Some(counts)) => *sum += counts,
                _ => results.counts = None,
            }
            results.tests.extend(run.tests);
            results.unfinished |= run.unfinished;
            results.did_not_load |= run.did_not_load;
        }
        results.only_missing_names &= results.some_failed();
        results
    }
}

fn texts(reports: &[Report]) -> Vec<&str> {
    reports.iter().map(|report| report.text.as_str()).collect()
}

/// A few words for a finding, such as "3 passed, 1 failed".
impl fmt::Display for TestResults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.counts {
            None => f.write_str("tests were not counted")?,
            Some(counts) if self.partial => write!(f, "{counts} in the part of the output that was kept")?,
            Some(counts) => write!(f, "{counts}")?,
        }
        if self.did_not_load {
            f.write_str("; some tests did not compile or import")?;
        }
        if self.unfinished {
            f.write_str("; the runner ended before its summary")?;
        }
        Ok(())
    }
}
