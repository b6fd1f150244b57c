//! The host's own reports, in lines of JSON: the runner's name, each test, and the end.

use serde::Deserialize;

use super::{State, SuiteRun, Test};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Runner(String),
    Test(Reported),
    End(bool),
    OtherFailure(bool),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reported {
    suite: String,
    name: String,
    function: String,
    file: Option<String>,
    line: Option<u32>,
    state: String,
    message: String,
}

const RUNNERS: [&str; 10] =
    ["pytest", "unittest", "cargo test", "nextest", "go test", "node --test", "Jest", "Vitest", "mocha", "RSpec"];

pub(super) fn read(text: &str) -> Option<SuiteRun> {
    let mut lines = text.lines().map(serde_json::from_str::<Line>);
    let Line::Runner(name) = lines.next()?.ok()? else { return None };
    let runner = RUNNERS.into_iter().find(|known| *known == name).unwrap_or("a test runner");
    let mut run = SuiteRun { unfinished: true, ..SuiteRun::new(runner) };
    for line in lines.flatten() {
        match line {
            Line::Test(Reported { suite, name, function, file, line, state, message }) => {
                let state = match state.as_str() {
                    "passed" => State::Passed,
                    "failed" => State::Failed,
                    "skipped" => State::Skipped,
                    _ => State::Error,
                };
                run.add(Test { suite, name, state, file, line, message, function });
            }
            Line::End(is_whole) => run.unfinished = !is_whole,
            Line::Runner(_) | Line::OtherFailure(_) => {}
        }
    }
    Some(run.counted_by_name())
}

/// Whether this is the host's note that the command failed for more than its tests.
pub(super) fn is_other_failure(text: &str) -> bool {
    matches!(serde_json::from_str(text), Ok(Line::OtherFailure(true)))
}
