//! The model's tools. The file tools read the snapshot and nothing else, and every answer is bounded and redacted.

mod diff;
mod read;
mod search;

use std::rc::Rc;

use anyhow::Result;
use gitreins_core::redact::Redactor;
use gitreins_core::tool::{ToolCall, ToolResult, ToolState};
use gitreins_git::Change;

pub use diff::excerpt;

/// The most that one file tool answers.
const MAX_ANSWER_BYTES: usize = 16_000;
/// Longer lines are cut, so that one minified file cannot fill an answer.
const MAX_LINE_BYTES: usize = 2_000;

/// What a model's tool call comes to.
pub enum Dispatched {
    /// The call was answered from the snapshot.
    Answered(ToolResult),
    /// The call asks for this command, which the caller runs.
    Command(String),
}

/// The tools that look at one change.
pub struct FileTools {
    change: Rc<Change>,
    texts: search::Texts,
    redactor: Redactor,
}

impl FileTools {
    /// The tools that read `change`.
    pub fn new(change: &Rc<Change>, redactor: &Redactor) -> Self {
        Self { change: change.clone(), texts: search::Texts::default(), redactor: redactor.clone() }
    }

    /// Answers every call but a command, which only the caller can run.
    pub fn dispatch(&mut self, call: ToolCall) -> Result<Dispatched> {
        let answer = match call {
            ToolCall::Run { command } => return Ok(Dispatched::Command(command)),
            ToolCall::ReadFile { path, offset, limit } => {
                read::read_file(&self.change, self.relative(&path), offset, limit, &self.redactor)?
            }
            ToolCall::Search { regex, glob } => {
                let glob = glob.as_deref().map(|glob| self.relative(glob));
                search::search(&self.change, &mut self.texts, &regex, glob, &self.redactor)?
            }
            ToolCall::ReadDiff { path, offset } => {
                diff::read_diff(&self.change, path.as_deref().map(|path| self.relative(path)), offset, &self.redactor)?
            }
            ToolCall::Record { criterion, .. } => {
                ToolResult::new(ToolState::Done, format!("recorded criterion {criterion}"))
            }
        };
        // Paths and errors may repeat a secret too.
        Ok(Dispatched::Answered(ToolResult { output: self.redactor.text(&answer.output).into(), ..answer }))
    }

    /// Models copy absolute paths from the output of commands.
    fn relative<'a>(&self, path: &'a str) -> &'a str {
        let inside = std::path::Path::new(path).strip_prefix(&self.change.repo().root).ok();
        inside.and_then(|rest| rest.to_str()).unwrap_or(path).trim_start_matches("./")
    }
}

/// Git's own test: a NUL near the start.
fn is_binary(text: &str) -> bool {
    text.as_bytes()[..text.len().min(8_000)].contains(&0)
}

/// Joins `limit` rows at most, from row `offset` (from 1), and says how to get the rest.
fn page(rows: impl Iterator<Item = String>, offset: usize, limit: usize) -> ToolResult {
    let mut output = String::new();
    for (shown, row) in rows.skip(offset - 1).enumerate() {
        if shown == limit || output.len() + row.len() > MAX_ANSWER_BYTES {
            return ToolResult::page(format!("{output}[more follows; use offset {}]", offset + shown), true);
        }
        output.extend([&row, "\n"]);
    }
    match (output.is_empty(), offset) {
        (false, _) => ToolResult::page(output, false),
        (true, 1) => ToolResult::page("[empty]".into(), false),
        (true, _) => ToolResult::error(format!("offset {offset} is past the end")),
    }
}
