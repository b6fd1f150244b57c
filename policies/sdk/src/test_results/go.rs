//! The output of `go test`: plain, `-v` and `-json`.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde::Deserialize;

use super::suite_run::without_time;
use super::{State, SuiteRun};

/// One line of `-json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    #[serde(rename = "Action")]
    _action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
}

pub(super) fn read(lines: &[&str], command: &str) -> Vec<SuiteRun> {
    // The events hold what `-v` prints, with the packages interleaved.
    let mut printed = BTreeMap::<String, String>::new();
    let mut plain = Vec::new();
    for &line in lines {
        match line.starts_with('{').then(|| serde_json::from_str(line).ok()).flatten() {
            Some(Event { package, output, .. }) => printed.entry(package).or_default().push_str(&output),
            None => plain.push(line),
        }
    }
    plain.extend(printed.values().flat_map(|output| output.lines()));
    packages(&plain, is_verbose(command) || plain.iter().any(|line| line.starts_with("=== RUN ")))
}

/// Whether `command` is surely a verbose run, in which a package that names no test has run none.
fn is_verbose(command: &str) -> bool {
    command.starts_with("go test")
        && !command.contains(['|', ';', '&', '>'])
        && command.split(' ').any(|word| word == "-v" || word == "-json")
}

fn packages(lines: &[&str], verbose: bool) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut run = SuiteRun::new("go test");
    let mut started = 0;
    for &line in lines {
        if line.starts_with("=== RUN ") {
            started += 1;
        } else if let Some((name, state)) = test_result(line) {
            run.push("", name, state);
            run.causes.extend((state == State::Failed).then(|| "the test ran and failed".into()));
        } else if is_compiler_error(line) {
            run.causes.push(line.into());
        } else if let Some((package, note)) = package_result(line) {
            let mut run = mem::replace(&mut run, SuiteRun::new("go test"));
            run.unfinished = mem::take(&mut started) > run.tests.len();
            run.did_not_load = note.ends_with("[build failed]") || note.ends_with("[setup failed]");
            run.tests.iter_mut().for_each(|test| test.suite = package.into());
            drop_parents(&mut run);
            let names_all = verbose || run.did_not_load || note.contains("[no test");
            runs.push(if names_all { run.counted_by_name() } else { run });
        }
    }
    if started > 0 {
        runs.push(run.broken_off());
    }
    runs
}

/// Reads `--- PASS: TestAdds (0.00s)`, which may follow a test's own output on the line.
fn test_result(line: &str) -> Option<(&str, State)> {
    let (word, name) = line.rsplit_once("--- ")?.1.split_once(": ")?;
    let state = match word {
        "PASS" => State::Passed,
        "FAIL" => State::Failed,
        "SKIP" => State::Skipped,
        _ => return None,
    };
    Some((without_time(name), state))
}

/// A test's own messages are indented.
fn is_compiler_error(line: &str) -> bool {
    let place = line.split_once(": ").and_then(|(place, _)| place.split_once(".go:"));
    place.is_some_and(|(file, _)| !file.contains(char::is_whitespace))
}

/// The package and the whole line of `ok  <tab>example.com/calc<tab>0.004s`.
fn package_result(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.split_once('\t')?;
    matches!(word, "ok  " | "FAIL" | "?   ").then_some((rest.split_whitespace().next()?, line))
}

/// A test with subtests only sums them up, unless it fails while none of them does.
fn drop_parents(run: &mut SuiteRun) {
    let mut summed = BTreeSet::new();
    for test in &run.tests {
        for (at, _) in test.name.match_indices('/') {
            summed.insert((test.name[..at].to_string(), false));
            summed.insert((test.name[..at].to_string(), test.state == State::Failed));
        }
    }
    run.tests.retain(|test| !summed.contains(&(test.name.clone(), test.state == State::Failed)));
}
