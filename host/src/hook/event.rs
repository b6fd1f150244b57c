//! What an agent sends to its hook.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::Agent;

/// An event may hold the whole of the agent's last turn.
const MAX_EVENT_BYTES: u64 = 64 << 20;

/// One event of any agent. A field of an unexpected type counts as absent, so that it cannot switch the gate off.
#[derive(Default)]
pub struct Event(Map<String, Value>);

/// Keeps what is read through it.
struct Recorded<R> {
    input: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&count| self.bytes.extend(&buffer[..count]))
    }
}

/// JavaScript writes half of a surrogate pair where a text was cut within an emoji. That must not cost the event.
fn parse(bytes: &[u8]) -> Result<Map<String, Value>> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(&text).or_else(|_| {
        let escapes = Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")?;
        let mended = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
        Ok(serde_json::from_str(&escapes.replace_all(&text, mended))?)
    })
}

impl Event {
    /// Reads one object, and does not wait for the input's end. No input at all is an event that says nothing.
    pub fn read(input: impl BufRead) -> Result<Self> {
        let mut input = input.take(MAX_EVENT_BYTES);
        let mark = "\u{feff}".as_bytes();
        if input.fill_buf()?.starts_with(mark) {
            input.consume(mark.len());
        }
        let mut input = Recorded { input, bytes: Vec::new() };
        let first = serde_json::Deserializer::from_reader(&mut input).into_iter::<IgnoredAny>().next();
        let fields = first.map(|ended| ended.map_err(Into::into).and_then(|_| parse(&input.bytes))).transpose();
        Ok(Self(fields.context("cannot read the agent's event on standard input")?.unwrap_or_default()))
    }

    /// The first of these fields that holds text.
    fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.0.get(*name)?.as_str())
    }

    fn list(&self, name: &str) -> &[Value] {
        self.0.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The id of the agent's session; empty if it gives none.
    pub fn session(&self) -> &str {
        self.text(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default()
    }

    /// Where the agent works. Cursor may have several folders open, and runs a project's hook in that project.
    pub(super) fn folder(&self) -> PathBuf {
        let only_root = if let [root] = self.list("workspace_roots") { root.as_str() } else { None };
        let cwd = self.text(&["cwd"]).map(PathBuf::from).filter(|cwd| cwd.is_dir());
        cwd.or(only_root.map(PathBuf::from)).unwrap_or(".".into())
    }

    /// Whether it is one of the events of which `agent`'s hook only takes note.
    pub(super) fn is_noted_by(&self, agent: Agent) -> bool {
        self.text(&["hook_event_name"]).is_some_and(|name| agent.noted_events().contains(&name))
    }

    /// The agent that sent it, if that is one which runs Claude Code's hooks beside its own.
    pub(super) fn borrower(&self) -> Option<Agent> {
        let sends = |name| self.0.contains_key(name);
        if sends("cursor_version") { Some(Agent::Cursor) } else { sends("timestamp").then_some(Agent::Copilot) }
    }

    /// Whether it may be VS Code's, which has a time beside Claude Code's name for the event.
    pub(super) fn may_be_from_vs_code(&self) -> bool {
        self.0.contains_key("timestamp") && self.text(&["hook_event_name", "hookEventName"]) == Some("Stop")
    }

    pub(super) fn transcript(&self) -> Option<PathBuf> {
        self.text(&["transcript_path", "transcriptPath"]).map(PathBuf::from)
    }

    pub(super) fn prompt(&self) -> Option<&str> {
        self.text(&["prompt"])
    }

    /// The agent's last message.
    pub(super) fn message(&self) -> Option<&str> {
        self.text(&["last_assistant_message", "prompt_response", "text"]).filter(|it| !it.trim().is_empty())
    }

    /// Whether the session's mode is one in which Cursor cannot edit, if the event gives the mode.
    pub(super) fn is_read_only_mode(&self) -> Option<bool> {
        self.text(&["composer_mode"]).map(|mode| matches!(mode, "plan" | "ask" | "chat"))
    }

    /// Codex has no last message when a turn ends in a plan, and gives no other sign of one.
    pub(super) fn hints_at_a_plan(&self) -> bool {
        self.0.get("last_assistant_message").is_some_and(Value::is_null)
    }

    /// Whether the user, and not a hook, began the turn that is ending.
    pub fn follows_a_prompt(&self) -> bool {
        let loops = self.0.get("loop_count").and_then(Value::as_u64).unwrap_or(0);
        self.0.get("stop_hook_active") != Some(&Value::Bool(true)) && loops == 0
    }

    /// An agent that was stopped, or may only plan, does not claim to be done.
    pub fn claims_an_end(&self) -> bool {
        self.text(&["status"]).is_none_or(|status| status == "completed")
            && self.text(&["permission_mode"]) != Some("plan")
    }

    /// Whether another agent is still at work for this one, which will then stop again. A command in the background
    /// may be a server that never ends.
    pub(super) fn waits_for_a_subagent(&self) -> bool {
        self.list("background_tasks").iter().any(|task| {
            let kind = task["type"].as_str().unwrap_or_default();
            ["agent", "workflow", "teammate"].iter().any(|word| kind.contains(word))
                && matches!(task["status"].as_str(), Some("running" | "pending"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_text_and_odd_fields_do_not_cost_the_event() {
        let sent = br#"{"prompt": "\ud83d \ud83d\ude00 \\ud83d", "session_id": 7, "background_tasks": null} more"#;
        let event = Event::read(&sent[..]).unwrap();
        assert_eq!(event.prompt(), Some("\u{fffd} \u{1f600} \\ud83d"));
        assert!(event.session().is_empty() && event.claims_an_end() && !event.waits_for_a_subagent());
    }
}
