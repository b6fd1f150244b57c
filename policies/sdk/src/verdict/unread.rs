//! The changed files that did not fit in the first prompt, and that the model has not read since.

use serde_json::Value;

use crate::source::Language;
use crate::{ChangeKind, Run, Step, StepState};

/// How the host's excerpt of the diff ends a file that it shows in part.
const CUT: &str = "[cut; read_diff has the rest]";

/// A changed file that the model has not seen whole.
pub(crate) struct UnreadFile {
    pub path: String,
    /// It is code, and no tool has shown any more of it.
    pub holds_a_pass_back: bool,
}

pub(crate) fn unread_files(run: &dyn Run, steps: &[Step]) -> Vec<UnreadFile> {
    let shown = format!("\n{}", run.shown_diff());
    if ![CUT, " [not shown]", "read_diff has them]"].iter().any(|mark| shown.contains(mark)) {
        return Vec::new();
    }
    let reads = steps.iter().filter(|step| step.state() == StepState::Done && step.call.tool.starts_with("read_"));
    let reads: Vec<(&Step, Value)> =
        reads.map(|step| (step, serde_json::from_str(&step.call.arguments).unwrap_or_default())).collect();
    let mut unread = Vec::new();
    for change in run.changes().into_iter().filter(|change| change.kind() != ChangeKind::Deleted) {
        let heading = format!("=== {} ({})\n", change.path, change.kind);
        let part = shown.split_once(&format!("\n{heading}")).and_then(|(_, rest)| rest.split("\n=== ").next());
        if part.is_some_and(|part| !part.lines().any(|line| line == CUT)) {
            continue;
        }
        let is_of_it = |(step, arguments): &&(&Step, Value)| match arguments["path"].as_str() {
            Some(path) if path.ends_with(&change.path) => true,
            _ => step.call.tool == "read_diff" && step.output.contains(&heading),
        };
        let was_opened = reads.iter().any(|read| is_of_it(&read));
        if !was_opened || reads.iter().filter(is_of_it).all(|(step, _)| step.truncated) {
            let holds_a_pass_back = !was_opened && Language::of(&change.path).is_some();
            unread.push(UnreadFile { path: change.path, holds_a_pass_back });
        }
    }
    unread
}
