//! The output of Python's unittest, which Django's runner shares.

use std::mem;

use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut run = SuiteRun::new("unittest");
    // The test whose result is still to come: its docstring or its own output may stand in between.
    let mut running = None;
    let mut in_traceback = false;
    for (at, &line) in lines.iter().enumerate() {
        if let Some(total) = total(line) {
            let verdict = lines[at + 1..].iter().find(|line| !line.is_empty()).copied().unwrap_or_default();
            runs.push(mem::replace(&mut run, SuiteRun::new("unittest")).counted(counts(total, verdict)));
        } else if let Some((class, name, state)) = failure_heading(line) {
            run.did_not_load |= class.starts_with("unittest.loader.");
            run.push_failure(class, name, state);
        } else if line.starts_with("Traceback (most recent call last)") {
            in_traceback = true;
        } else if in_traceback && !line.starts_with(' ') {
            in_traceback = false;
            run.causes.push(line.into());
        } else {
            running = test_id(line).or(running);
            let result = line.rsplit(" ... ").next().and_then(state_of);
            if let Some(state) = result
                && let Some((class, name)) = running.take()
            {
                run.push(class, name, state);
            }
        }
    }
    if running.is_some() && lines.iter().any(|line| test_id(line).is_some() && line.contains(" ...")) {
        runs.push(run.broken_off());
    }
    runs
}

/// Reads `Ran 6 tests in 0.001s`.
fn total(line: &str) -> Option<u32> {
    let (number, rest) = line.strip_prefix("Ran ")?.split_once(' ')?;
    (rest.starts_with("test in ") || rest.starts_with("tests in ")).then(|| number.parse().ok())?
}

/// Reads `FAILED (failures=1, skipped=2)`.
fn counts(total: u32, verdict: &str) -> Counts {
    let mut counts = Counts::default();
    let list = verdict.split_once('(').map_or("", |(_, list)| list.trim_end_matches(')'));
    for (kind, number) in list.split(", ").filter_map(|part| part.split_once('=')) {
        let state = match kind {
            "errors" => State::Error,
            "skipped" | "expected failures" => State::Skipped,
            _ => State::Failed,
        };
        counts.add(state, number.parse().unwrap_or_default());
    }
    // Subtests can fail more often than there are tests.
    Counts { passed: total.saturating_sub(counts.ran()).saturating_sub(counts.skipped), ..counts }
}

fn failure_heading(line: &str) -> Option<(&str, &str, State)> {
    let (word, rest) = line.split_once(": ")?;
    let state = state_of(word).filter(|state| matches!(state, State::Failed | State::Error))?;
    test_id(rest).map(|(class, name)| (class, name, state))
}

/// The class and the name in `test_b (test_a.Class.test_b)`. Before Python 3.11, the brackets hold only the class.
fn test_id(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.split_once(" (")?;
    let (path, _) = rest.split_once(')')?;
    let is_dotted = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let class = path.strip_suffix(name).and_then(|class| class.strip_suffix('.')).unwrap_or(path);
    (is_dotted(name) && is_dotted(path) && path.contains('.')).then_some((class, name))
}

fn state_of(result: &str) -> Option<State> {
    match result {
        "ok" => Some(State::Passed),
        "FAIL" | "unexpected success" => Some(State::Failed),
        "ERROR" => Some(State::Error),
        _ => (result == "expected failure" || result.starts_with("skipped ")).then_some(State::Skipped),
    }
}
