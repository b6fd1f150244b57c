//! Tests, their states and their counts.

use std::fmt;
use std::ops::AddAssign;

/// How one test ended.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum State {
    /// It ran and passed.
    Passed,
    /// It ran and failed.
    Failed,
    /// The runner tells this from a failure: a fixture broke, say, or a file did not import.
    Error,
    /// It was skipped, ignored, left to do or expected to fail.
    Skipped,
}

/// One test that the output or a report names.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub struct Test {
    /// Its file, class, package or test program. Empty if the runner does not say.
    pub suite: String,
    /// Without times or line numbers, so it is the same in each run. Two tests may share a name.
    pub name: String,
    /// How it ended.
    pub state: State,
}

/// How many tests ended in each [`State`]. Tests that a filter left out are in none.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[expect(missing_docs, reason = "each field is a state")]
#[non_exhaustive]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub errors: u32,
    pub skipped: u32,
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.suite.is_empty() || self.name.is_empty() { "" } else { "::" };
        write!(f, "{}{separator}{}", self.suite, self.name)
    }
}

impl Test {
    pub(super) fn new(suite: &str, name: &str, state: State) -> Self {
        Self { suite: suite.into(), name: name.into(), state }
    }
}

impl Counts {
    /// The tests that ran, whether or not they passed.
    pub fn ran(&self) -> u32 {
        self.passed.saturating_add(self.failed).saturating_add(self.errors)
    }

    pub(super) fn of(tests: &[Test]) -> Self {
        let mut counts = Self::default();
        tests.iter().for_each(|test| counts.add(test.state, 1));
        counts
    }

    /// Reads a list such as `1 failed, 2 passed`. `None` unless each part starts with a number.
    pub(super) fn listed(list: &str, separator: char) -> Option<Self> {
        let mut counts = Self::default();
        for part in list.split(separator) {
            let (number, words) = part.trim().split_once(' ')?;
            let number = number.parse().ok()?;
            match words.split(" (").next()? {
                "passed" | "xpassed" => counts.add(State::Passed, number),
                "failed" | "timed out" => counts.add(State::Failed, number),
                "error" | "errors" | "exec failed" => counts.add(State::Error, number),
                "skipped" | "ignored" | "todo" | "xfailed" | "expected fail" => counts.add(State::Skipped, number),
                _ => {}
            }
        }
        Some(counts)
    }

    pub(super) fn add(&mut self, state: State, number: u32) {
        let count = match state {
            State::Passed => &mut self.passed,
            State::Failed => &mut self.failed,
            State::Error => &mut self.errors,
            State::Skipped => &mut self.skipped,
        };
        *count = count.saturating_add(number);
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.add(State::Passed, other.passed);
        self.add(State::Failed, other.failed);
        self.add(State::Error, other.errors);
        self.add(State::Skipped, other.skipped);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        let errors = if self.errors == 1 { "error" } else { "errors" };
        let others = [(self.failed, "failed"), (self.errors, errors), (self.skipped, "skipped")];
        others.iter().filter(|(number, _)| *number > 0).try_for_each(|(number, word)| write!(f, ", {number} {word}"))
    }
}
