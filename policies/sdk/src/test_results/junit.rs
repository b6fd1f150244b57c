//! Reports in JUnit XML.

use roxmltree::{Document, Node};

use super::{State, SuiteRun, Test};

/// How many lines of a failure's text are its message, where the report gives no other.
const MESSAGE_LINES: usize = 12;

/// Counts the cases themselves, since writers differ on what the totals mean.
pub(super) fn read(text: &str) -> Option<SuiteRun> {
    let document = Document::parse(text.trim_start_matches('\u{feff}').trim_start()).ok()?;
    let root = document.root_element();
    if !root.has_tag_name("testsuites") && !root.has_tag_name("testsuite") {
        return None;
    }
    let runner = if root.attribute("name") == Some("nextest-run") { "nextest" } else { "JUnit XML" };
    let mut run = SuiteRun::new(runner);
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        match case.attribute("name") {
            Some(name) => run.add(test(case, name)),
            // A writer may open a case when a test starts, and name it when the test ends.
            None => run.unfinished = true,
        }
    }
    Some(run.counted_by_name())
}

fn test(case: Node, name: &str) -> Test {
    let child = |tag: &str| case.children().find(|node| node.has_tag_name(tag));
    // A test that is left to do may also have a failure. An attempt that a rerun mended has a tag of another name.
    let states = [("skipped", State::Skipped), ("failure", State::Failed), ("error", State::Error)];
    let found = states.into_iter().find_map(|(tag, state)| Some((child(tag)?, state)));
    let is_disabled = case.attribute("status") == Some("disabled");
    let state = found.map_or(if is_disabled { State::Skipped } else { State::Passed }, |(_, state)| state);
    let problem = found.filter(|_| state != State::Skipped).map(|(problem, _)| problem);
    let is_load_failure = problem.is_some_and(|it| it.attribute("message") == Some("collection failure"));
    let suite = case.attribute("classname").filter(|class| *class != name).unwrap_or_default();
    let (suite, name) = if is_load_failure { (name, "") } else { (suite, name) };
    let function = name.split(['(', '[']).next().and_then(|start| start.rsplit("::").next()).unwrap_or_default();
    Test {
        file: case.attribute("file").filter(|it| !it.starts_with('/')).map(|it| it.trim_start_matches("./").into()),
        message: problem.map(|problem| message(problem, child("system-out"))).unwrap_or_default(),
        function: function.trim().into(),
        ..Test::new(suite, name, state)
    }
}

/// The failure's text without its stack, or else its summary, or else what the test printed.
fn message(problem: Node, printed: Option<Node>) -> String {
    let texts = [problem.text(), problem.attribute("message"), printed.and_then(|it| it.text())];
    let text = texts.into_iter().flatten().find(|text| !text.trim().is_empty()).unwrap_or_default();
    let is_noise =
        |line: &str| line.is_empty() || ["at ", "note: run with", "thread '"].iter().any(|it| line.starts_with(it));
    let lines = text.lines().map(str::trim).filter(|line| !is_noise(line));
    lines.take(MESSAGE_LINES).collect::<Vec<_>>().join("\n")
}
