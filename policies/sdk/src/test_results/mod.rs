//! The one reader of test results.
//!
//! It knows the output of pytest, unittest, `cargo test`, nextest, `go test`, `node --test`, Jest and Vitest, and reports
//! in JUnit XML or Jest's JSON. A command may run several of them, through any wrapper.

mod cargo;
mod causes;
mod counts;
mod go;
mod jest;
mod junit;
mod node;
mod pytest;
mod suite_run;
#[cfg(test)]
mod tests;
mod unittest;
mod vitest;

use std::fmt;

pub use counts::{Counts, State, Test};
use suite_run::{SuiteRun, prefer_reports, silent_runner};

use crate::Step;

/// The usual places of reports in JUnit XML, to ask of a trial.
pub const REPORT_GLOBS: &[&str] = &["**/junit*.xml", "**/surefire-reports/TEST-*.xml", "**/test-results/**/*.xml"];

/// Put before a command, it makes pytest write a report, also behind a wrapper.
pub(crate) const PYTEST_REPORTS: &str =
    r#"export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} -o junit_family=xunit1 --junitxml=junit-trial.xml"; "#;
/// Likewise makes `go test` name its tests, and run them even if it has a result in its cache.
pub(crate) const GO_NAMES_TESTS: &str = r#"export GOFLAGS="$(go env GOFLAGS) -v -count=1"; "#;

/// What one command says of its tests. Its exit code is the caller's to weigh.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TestResults {
    /// The runners that were recognised, such as `pytest` or `go test`.
    pub runners: Vec<&'static str>,
    /// The sum over all runs. `None` if the runner is unknown or gave no count, as `go test` without `-v`.
    pub counts: Option<Counts>,
    /// Part of the output was cut, so the counts may be too low.
    pub partial: bool,
    /// The tests that were named. Some runners name only those that fail: see [`Self::names_all`].
    pub tests: Vec<Test>,
    /// A runner started and never reached its summary, as when a test ends the process.
    pub unfinished: bool,
    /// Some tests could not be compiled or imported.
    pub did_not_load: bool,
    /// Something failed, and each failure says that a module, function, field or parameter does not exist.
    #[doc(hidden)]
    pub only_missing_names: bool,
}

impl TestResults {
    /// Reads what `command` printed, and the text of any reports that it wrote. Other files among them are ignored.
    pub fn read(command: &str, output: &str, truncated: bool, reports: &[&str]) -> Self {
        let text = anstream::adapter::strip_str(output).to_string();
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        let readers = [cargo::read, jest::read, node::read, pytest::read, unittest::read, vitest::read];
        let mut runs: Vec<SuiteRun> = readers.iter().flat_map(|read| read(&lines)).collect();
        runs.extend(go::read(&lines, command));
        let reported = reports.iter().filter_map(|report| junit::read(report).or_else(|| jest::read_report(report)));
        prefer_reports(&mut runs, reported.collect());
        if runs.is_empty() && !truncated {
            runs.extend(silent_runner(command, &text));
        }
        Self::sum(runs, truncated)
    }

    /// Reads a guard's or a criterion's command.
    pub fn of_step(step: &Step) -> Self {
        Self::read(step.call.command.as_deref().unwrap_or_default(), &step.output, step.truncated, &[])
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

    /// Whether [`Self::tests`] holds each test that was counted.
    pub fn names_all(&self) -> bool {
        self.exact_counts() == Some(Counts::of(&self.tests))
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
            partial: truncated && !runs.iter().all(|run| run.from_report),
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
            // A summary that was cut from the output is no sign that the run broke off.
            results.unfinished |= run.unfinished && !truncated;
            results.did_not_load |= run.did_not_load;
        }
        results.only_missing_names &= results.some_failed();
        results
    }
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
