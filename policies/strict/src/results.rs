//! What a step's output says of its tests. The SDK reads the runners that it knows; any other may give a tally.

use gitreins_policy::Step;
use gitreins_policy::test_results::TestResults;

use crate::detail::is_one_of;

/// How much of the end of an output is read, in bytes.
const MAX_READ: usize = 16 << 10;
/// A line that starts with one of these fails a run whose exit code is hidden, even beside tests that passed.
const FAILURES: [&str; 8] = ["FAIL", "error:", "error[", "Errors ", "not ok", "npm ERR", "npm error", "make: ***"];

pub struct Results {
    pub tests: TestResults,
    /// How many tests passed, if the output says.
    pub passed: Option<u32>,
    pub shows_failure: bool,
}

impl Results {
    pub fn of(step: &Step) -> Self {
        let start = step.output.floor_char_boundary(step.output.len().saturating_sub(MAX_READ));
        let (command, end) = (step.call.command.as_deref().unwrap_or_default(), &step.output[start..]);
        let tests = TestResults::read(command, end, step.truncated || start > 0, &[]);
        let tallied = || tallies(end, "passed|passing").reduce(u32::saturating_add);
        let passed = tests.counts.map(|counts| counts.passed).or_else(tallied);
        let shows_failure = tests.some_failed()
            || tallies(end, "failed|failing|failure|failures|error|errors").any(|count| count > 0)
            || end
                .lines()
                .any(|line| FAILURES.iter().any(|mark| line.trim_start_matches([' ', '-']).starts_with(mark)));
        Self { tests, passed, shows_failure }
    }

    /// Whether a runner summed up, with tests that passed. `go test` does so without a count.
    pub fn shows_passes(&self) -> bool {
        !self.broke_off() && self.passed.map_or(self.tests.runners == ["go test"], |passed| passed > 0)
    }

    pub fn broke_off(&self) -> bool {
        self.tests.unfinished && self.tests.counts.is_some()
    }
}

/// Each number before one of `labels`, as in "2 failed" or "2 tests failed".
pub fn tallies(text: &str, labels: &str) -> impl Iterator<Item = u32> {
    text.lines().flat_map(move |line| {
        let words: Vec<_> = line.split_whitespace().filter(|word| !is_one_of(word, "test|tests")).collect();
        let is_label = |word: &str| is_one_of(word.trim_end_matches(|c: char| !c.is_alphabetic()), labels);
        let labelled = words.windows(2).filter(|pair| is_label(pair[1]));
        labelled.filter_map(|pair| pair[0].trim_start_matches(['(', '"', '\'', '`']).parse().ok()).collect::<Vec<_>>()
    })
}
