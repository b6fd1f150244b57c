//! Jest's output, and the JSON report that it shares with Vitest.

use std::mem;

use serde::Deserialize;

use super::suite_run::{Groups, indented, without_time};
use super::{Counts, State, SuiteRun};

pub(super) fn read(lines: &[&str]) -> Vec<SuiteRun> {
    let mut runs = Vec::new();
    let mut run = SuiteRun::new("Jest");
    let mut file = "";
    // Present in the list of tests that follows a file's heading under `--verbose`.
    let mut groups: Option<Groups> = None;
    for (at, &line) in lines.iter().enumerate() {
        let (indent, text) = indented(line);
        if let Some(counts) = line.strip_prefix("Tests:").and_then(summary) {
            runs.push(mem::replace(&mut run, SuiteRun::new("Jest")).counted(counts));
        } else if line.starts_with("No tests found") && line.contains("exiting with code") {
            runs.push(SuiteRun::new("Jest").counted(Counts::default()));
        } else if let Some(report) = read_report(line) {
            // `--json` prints the report after the summary of the same run.
            runs.pop();
            runs.push(report);
        } else if let Some(heading) = text.strip_prefix("PASS ").or_else(|| text.strip_prefix("FAIL ")) {
            file = without_time(heading.trim()).trim_start_matches("./");
            groups = Some(Groups::default());
        } else if let Some(title) = text.strip_prefix("● ").filter(|title| *title != "Console") {
            groups = None;
            if title == "Test suite failed to run" {
                run.did_not_load = true;
            } else {
                run.push_failure(file, &title.replace(" › ", " > "), State::Failed);
            }
            run.causes.extend(lines[at + 1..].iter().find(|line| !line.is_empty()).map(|line| line.trim().into()));
        } else if text.is_empty() {
            groups = None;
        } else if let Some(groups) = &mut groups {
            match listed_result(text) {
                Some((title, state)) => run.push(file, &groups.name(indent, title), state),
                None => groups.open(indent, text),
            }
        }
    }
    runs
}

/// Reads `1 failed, 3 passed, 4 total`.
fn summary(list: &str) -> Option<Counts> {
    Counts::listed(list, ',').filter(|_| list.ends_with(" total"))
}

fn listed_result(text: &str) -> Option<(&str, State)> {
    let marks =
        [("✓ ", State::Passed), ("✕ ", State::Failed), ("○ skipped ", State::Skipped), ("✎ todo ", State::Skipped)];
    marks.iter().find_map(|(mark, state)| Some((without_time(text.strip_prefix(mark)?), *state)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<TestResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

pub(super) fn read_report(text: &str) -> Option<SuiteRun> {
    let report: Report = text.starts_with('{').then(|| serde_json::from_str(text).ok())??;
    let mut run = SuiteRun::new("Jest");
    let first_line = |message: &str| {
        message.lines().map(str::trim).find(|line| !line.is_empty() && !line.contains('●')).map(String::from)
    };
    for file in report.test_results {
        if file.status == "failed" && file.assertion_results.is_empty() {
            run.did_not_load = true;
            run.causes.extend(first_line(&file.message));
        }
        // The path is absolute, and so differs from one copy of the tree to the next.
        let file_name = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
        for mut test in file.assertion_results {
            let state = match test.status.as_str() {
                "passed" => State::Passed,
                "failed" => State::Failed,
                _ => State::Skipped,
            };
            test.ancestor_titles.push(test.title);
            run.push(file_name, &test.ancestor_titles.join(" > "), state);
            run.causes.extend(test.failure_messages.iter().flatten().filter_map(|message| first_line(message)));
        }
    }
    Some(run.counted_by_name())
}
