//! Trials in which the host asks the test runners for their reports.

use serde_json::{Value, json};

use super::Test;
use crate::Side;
use crate::inquiry::Trial;

/// Past this many tests, their files are selected, and past this many files, all.
const MAX_SELECTED: usize = 500;

/// The tests to run. A runner may run more, so look results up by identity.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// What the command runs by itself.
    All,
    /// The tests in these files, given from the root.
    Files(&'a [String]),
    /// These tests, with any parameters.
    Tests(&'a [Test]),
}

/// What a runner does after a test fails, whatever the command says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFailure {
    /// It runs the other tests, and so does the rest of the command, such as what follows `&&`.
    Continue,
    /// It stops as soon as it can.
    Stop,
}

/// A trial of a test command, with the network, whose result [`TestResults::of_trial`](super::TestResults::of_trial)
/// reads. A selected run has no coverage floor.
pub fn trial(purpose: &str, command: &str, side: Side, selection: Selection, on_failure: OnFailure) -> Trial {
    let on_failure = if on_failure == OnFailure::Stop { "stop" } else { "continue" };
    let request = json!({"only": selected(selection), "on_failure": on_failure});
    Trial { network: true, reports: vec![format!("tests:{request}")], ..Trial::new(purpose, command, side) }
}

fn selected(selection: Selection) -> Option<Vec<Value>> {
    let mut entries: Vec<(Option<&str>, Option<&str>)> = match selection {
        Selection::All => return None,
        Selection::Files(files) => files.iter().map(|file| (Some(&**file), None)).collect(),
        Selection::Tests(tests) => {
            // A compiler's error names a file that may hold no test.
            if tests.iter().any(|test| test.name.is_empty() && test.file.as_ref().is_none_or(|it| is_shared(it))) {
                return None;
            }
            let whole_files = tests.len() > MAX_SELECTED;
            let function = |test: &Test| !whole_files && !test.bare_name().is_empty();
            tests.iter().map(|test| (test.file.as_deref(), function(test).then(|| test.bare_name()))).collect()
        }
    };
    entries.sort_unstable();
    entries.dedup();
    let is_usable = (1..=MAX_SELECTED).contains(&entries.len()) && !entries.contains(&(None, None));
    is_usable.then(|| entries.iter().map(|(file, function)| json!({"file": file, "function": function})).collect())
}

/// Whether a file that did not load keeps other files' tests from running.
fn is_shared(file: &str) -> bool {
    file.ends_with(".rs") || file.ends_with("conftest.py")
}
