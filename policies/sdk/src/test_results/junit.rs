//! Reports in JUnit XML.

use roxmltree::{Document, Node};

use super::{State, SuiteRun};

/// Counts the cases themselves, since writers differ on what the totals mean.
pub(super) fn read(text: &str) -> Option<SuiteRun> {
    let document = Document::parse(text.trim_start_matches('\u{feff}').trim_start()).ok()?;
    let root = document.root_element();
    if !root.has_tag_name("testsuites") && !root.has_tag_name("testsuite") {
        return None;
    }
    let is_pytests = root.descendants().any(|node| node.attribute("name") == Some("pytest"))
        || root.attribute("name") == Some("pytest tests");
    let runner = match root.attribute("name") {
        _ if is_pytests => "pytest",
        Some("nextest-run") => "nextest",
        Some("jest tests") => "Jest",
        Some("vitest tests") => "Vitest",
        _ => "JUnit XML",
    };
    let mut run = SuiteRun { from_report: true, ..SuiteRun::new(runner) };
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag: &str| case.children().find(|node| node.has_tag_name(tag));
        let states = [("failure", State::Failed), ("error", State::Error), ("skipped", State::Skipped)];
        let found = states.into_iter().find_map(|(tag, state)| Some((child(tag)?, state)));
        if let Some((problem, State::Failed | State::Error)) = found {
            run.did_not_load |= problem.attribute("message") == Some("collection failure");
            run.causes.push(cause(problem));
        }
        // pytest opens a case when a test starts, and names it when the test ends.
        let Some(name) = case.attribute("name") else {
            run.unfinished = true;
            continue;
        };
        let class = case.attribute("classname").unwrap_or_default();
        let state = found.map_or(State::Passed, |(_, state)| state);
        match case
            .attribute("file")
            .filter(|_| is_pytests)
            .and_then(|file| Some((file, pytest_name(file, class, name)?)))
        {
            Some((file, name)) => run.push(file, &name, state),
            None => run.push(class, name, state),
        }
    }
    Some(run.counted_by_name())
}

/// The name as pytest prints it, so that a report and printed output can be compared.
fn pytest_name(file: &str, class: &str, name: &str) -> Option<String> {
    if class.is_empty() {
        return Some(String::new());
    }
    let classes = class.strip_prefix(&file.strip_suffix(".py")?.replace('/', "."))?;
    Some(classes.split('.').filter(|part| !part.is_empty()).chain([name]).collect::<Vec<_>>().join("::"))
}

fn cause(problem: Node) -> String {
    let text = problem.text().unwrap_or_default();
    let message = problem.attribute("message").filter(|message| *message != "collection failure");
    let line = message.or_else(|| text.lines().find_map(|line| line.strip_prefix("E   "))).unwrap_or(text);
    line.trim_start().lines().next().unwrap_or_default().into()
}
