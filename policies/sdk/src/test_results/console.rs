//! The totals that a runner prints, for a command that left no report. No test is known by name here.

use super::causes::cause;
use super::{Counts, State, SuiteRun};

/// Reads a line, given the last line before it that was not empty.
type Total = fn(&str, &str) -> Option<Counts>;

const TOTALS: [(&str, Total); 9] = [
    ("pytest", pytest),
    ("unittest", unittest),
    ("cargo test", cargo),
    ("nextest", nextest),
    ("go test", go_without_tests),
    ("node --test", node),
    ("Jest", jest),
    ("Vitest", vitest),
    ("mocha", mocha),
];
/// What runners say of tests that did not compile or import.
const NOT_LOADED: [&str; 11] = [
    "error: could not compile `",
    "[build failed]",
    "[setup failed]",
    " ERROR collecting ",
    " during collection ",
    "ImportError while loading conftest",
    "Failed to import test module",
    "Test suite failed to run",
    "Failed Suites",
    "'test failed'",
    "COMPILATION ERROR",
];

pub(super) fn read(command: &str, output: &str) -> Vec<SuiteRun> {
    if output.trim().is_empty() {
        return Vec::from_iter(python_runner(command).map(|runner| SuiteRun::new(runner).counted(Counts::default())));
    }
    let text = anstream::adapter::strip_str(output).to_string();
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    // Cargo quotes what failed tests have printed, which may look like a total.
    let mut is_quoted = false;
    lines.retain(|line| {
        is_quoted = (is_quoted || line.ends_with(" stdout ----")) && !["failures:", "successes:"].contains(line);
        !is_quoted || line.contains(" panicked at ")
    });
    let mut runs = Vec::new();
    let pairs = || lines.iter().copied().zip(std::iter::once("").chain(lines.iter().copied()));
    for (line, previous) in pairs() {
        match TOTALS.iter().find_map(|(runner, total)| Some((*runner, total(line, previous)?))) {
            Some((runner, counts)) => runs.push(SuiteRun::new(runner).counted(counts)),
            // Go prints no total.
            None if line.starts_with("ok  \t") || line.starts_with("FAIL\t") => runs.push(SuiteRun::new("go test")),
            None => {}
        }
    }
    let did_not_load = NOT_LOADED.iter().any(|words| text.contains(words));
    if runs.is_empty() && did_not_load {
        runs.push(SuiteRun::new("a test runner").counted(Counts::default()));
    }
    if let Some(run) = runs.first_mut() {
        run.did_not_load = did_not_load;
        run.causes = pairs().filter_map(|(line, previous)| cause(line, previous)).map(Into::into).collect();
    }
    runs
}

/// The runner that `command` surely starts and lets print. Only Python's can end before they have printed anything.
fn python_runner(command: &str) -> Option<&'static str> {
    let last = command.rsplit([';', '&']).next().filter(|last| !last.contains(['>', '|']))?;
    let mut words = last.split_whitespace().skip_while(|word| word.contains('='));
    let program = words.next()?.rsplit('/').next()?;
    let started = if program.starts_with("python") { words.skip_while(|word| *word != "-m").nth(1)? } else { program };
    ["pytest", "unittest"].into_iter().find(|runner| *runner == started)
}

/// `1 failed, 2 passed in 0.05s`, which may end in `(0:01:05)`.
fn pytest(line: &str, _: &str) -> Option<Counts> {
    let (list, time) = line.trim_matches('=').trim().rsplit_once(" in ")?;
    time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().ok()?;
    let words = ["passed", "failed", "skipped", "deselected", "error", "errors", "warning", "warnings"];
    let is_pytests = list.split(',').any(|part| words.iter().any(|word| part.ends_with(word)));
    if list == "no tests ran" { Some(Counts::default()) } else { Counts::listed(list, ',').filter(|_| is_pytests) }
}

/// `FAILED (failures=1, skipped=2)`, after `Ran 6 tests in 0.001s`.
fn unittest(line: &str, previous: &str) -> Option<Counts> {
    let (total, _) = previous.strip_prefix("Ran ")?.split_once(" test").filter(|(_, rest)| rest.contains(" in "))?;
    let (total, mut counts) = (total.parse::<u32>().ok()?, Counts::default());
    let list = line.split_once('(').map_or("", |(_, list)| list.trim_end_matches(')'));
    for (kind, number) in list.split(", ").filter_map(|part| part.split_once('=')) {
        let state = match kind {
            "errors" => State::Error,
            "skipped" | "expected failures" => State::Skipped,
            _ => State::Failed,
        };
        counts.add(state, number.parse().unwrap_or_default());
    }
    // Subtests can fail more often than there are tests.
    Some(Counts { passed: total.saturating_sub(counts.ran()).saturating_sub(counts.skipped), ..counts })
}

/// `test result: ok. 3 passed; 0 failed; 1 ignored; finished in 0.00s`.
fn cargo(line: &str, _: &str) -> Option<Counts> {
    let (_, list) = line.strip_prefix("test result: ")?.split_once(". ")?;
    Counts::listed(list.split("; finished in").next()?, ';')
}

/// `Summary [0.1s] 4 tests run: 3 passed (1 slow, 1 flaky), 1 failed`.
fn nextest(line: &str, _: &str) -> Option<Counts> {
    let (_, list) = line.trim_start().strip_prefix("Summary [")?.split_once(" run: ")?;
    Counts::listed(&list.split(['(', ')']).step_by(2).map(str::trim_end).collect::<String>(), ',')
}

fn go_without_tests(line: &str, _: &str) -> Option<Counts> {
    (line.contains('\t') && (line.ends_with("[no test files]") || line.ends_with("[no tests to run]")))
        .then(Counts::default)
}

/// One of the lines `# pass 2`, `# fail 1` and so on.
fn node(line: &str, previous: &str) -> Option<Counts> {
    let entry = |line: &str| {
        let (word, number) = line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ "))?.split_once(' ')?;
        Some((word.to_owned(), number.trim().parse::<u32>().ok()?))
    };
    let (word, number) = entry(previous).and(entry(line))?;
    let state = match word.as_str() {
        "pass" => State::Passed,
        "fail" | "cancelled" => State::Failed,
        "skipped" | "todo" => State::Skipped,
        _ => return None,
    };
    Some(Counts::only(state, number))
}

/// `Tests: 1 failed, 3 passed, 4 total`.
fn jest(line: &str, _: &str) -> Option<Counts> {
    if line.starts_with("No tests found") && line.contains("exiting with code") {
        return Some(Counts::default());
    }
    Counts::listed(line.strip_prefix("Tests:").filter(|list| list.ends_with(" total"))?, ',')
}

/// `Tests  1 failed | 3 passed (4)`.
fn vitest(line: &str, previous: &str) -> Option<Counts> {
    if line.trim_start().starts_with("No test files found") {
        return Some(Counts::default());
    }
    match line.trim_start().strip_prefix("Tests  ").filter(|_| previous.trim_start().starts_with("Test Files "))? {
        "no tests" => Some(Counts::default()),
        list => Counts::listed(list, '|'),
    }
}

/// One of the lines `  3 passing (5ms)`, `  1 pending` and `  1 failing`.
fn mocha(line: &str, previous: &str) -> Option<Counts> {
    let (number, words) = line.strip_prefix("  ")?.split_once(' ')?;
    let follows = previous.contains(" passing (") || previous.ends_with(" pending");
    let state = match words {
        "pending" if follows => State::Skipped,
        "failing" if follows => State::Failed,
        _ if words.starts_with("passing (") => State::Passed,
        _ => return None,
    };
    Some(Counts::only(state, number.parse().ok()?))
}
