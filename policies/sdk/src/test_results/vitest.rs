//! Vitest's output, from its default and verbose reporters.

use super::causes::is_exception;
use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut open: Option<SuiteRun> = None;
    let mut previous = "";
    for line in lines.iter().map(|line| line.trim_start()) {
        if line.starts_with("RUN  v") {
            runs.extend(open.replace(SuiteRun::new("Vitest")).map(SuiteRun::broken_off));
        } else if let Some(counts) = summary(line, previous) {
            runs.push(open.take().unwrap_or_else(|| SuiteRun::new("Vitest")).counted(counts));
        } else if let Some(run) =
            runs.last_mut().filter(|_| line.starts_with("Errors  ") && previous.starts_with("Tests  "))
        {
            // An error outside any test, such as an unhandled rejection.
            run.did_not_load = true;
        } else if let Some(run) = &mut open {
            if let Some(id) = line.strip_prefix("FAIL  ") {
                match id.split_once(" > ") {
                    Some((file, name)) => run.push_failure(file, name, State::Failed),
                    None => run.did_not_load = true,
                }
            } else if previous.starts_with("FAIL  ") && is_exception(line) {
                run.causes.push(line.into());
            } else if let Some((file, name, state)) = verbose_result(line) {
                run.push(file, name, state);
            }
        }
        previous = line;
    }
    runs.extend(open.map(SuiteRun::broken_off));
    runs
}

/// Reads `Tests  1 failed | 3 passed (4)`.
fn summary(line: &str, previous: &str) -> Option<Counts> {
    if line.starts_with("No test files found") {
        return Some(Counts::default());
    }
    match line.strip_prefix("Tests  ").filter(|_| previous.starts_with("Test Files "))? {
        "no tests" => Some(Counts::default()),
        list => Counts::listed(list, '|'),
    }
}

/// Reads `✓ calc.test.js > more > right 7ms`.
fn verbose_result(line: &str) -> Option<(&str, &str, State)> {
    let (mark, id) = line.split_once(' ')?;
    let state = match mark {
        "✓" => State::Passed,
        "×" => State::Failed,
        "↓" | "□" => State::Skipped,
        _ => return None,
    };
    let (file, name) = id.split_once(" > ").filter(|(file, _)| file.contains('.'))?;
    let is_time = |word: &str| word.strip_suffix("ms").is_some_and(|number| number.parse::<u32>().is_ok());
    Some((file, name.rsplit_once(' ').filter(|(_, last)| is_time(last)).map_or(name, |(name, _)| name), state))
}
