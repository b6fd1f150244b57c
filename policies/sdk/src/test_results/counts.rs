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

/// One test that a report names. One with no name stands for tests that did not load.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub struct Test {
    /// Its file, or else its class, package or test program. Empty if the runner does not say.
    pub suite: String,
    /// Without times or line numbers, so it is the same in each run. Two tests may share a name.
    pub name: String,
    /// How it ended.
    pub state: State,
    /// From the root, where that is known.
    pub file: Option<String>,
    /// A line of `file`, from 1.
    pub line: Option<u32>,
    /// Why it failed, with the values that the runner gives.
    pub message: String,
    pub(super) function: String,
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
        let (file, line, message, function) = Default::default();
        Self { suite: suite.into(), name: name.into(), state, file, line, message, function }
    }

    /// The same in each run and each tree, such as `tests/test_calc.py::Sums::test_adds[2]`.
    pub fn id(&self) -> String {
        self.to_string()
    }

    /// Its function or title, without groups, parameters or subtests.
    pub fn bare_name(&self) -> &str {
        &self.function
    }

    /// `file:line`, or the file alone.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    /// Whether it failed or ended in an error.
    pub fn is_failure(&self) -> bool {
        matches!(self.state, State::Failed | State::Error)
    }

    /// Whether both are the same test, or cases of one function with other parameters.
    pub(super) fn is_a_case_with(&self, other: &Self) -> bool {
        self.suite == other.suite && self.without_parameters() == other.without_parameters()
    }

    fn without_parameters(&self) -> &str {
        let mut ends = self.name.match_indices(&self.function).map(|(at, function)| at + function.len());
        let end = ends.find(|&end| !self.function.is_empty() && self.name[end..].starts_with(['[', '(', '/']));
        &self.name[..end.unwrap_or(self.name.len())]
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

    pub(super) fn only(state: State, number: u32) -> Self {
        let mut counts = Self::default();
        counts.add(state, number);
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
