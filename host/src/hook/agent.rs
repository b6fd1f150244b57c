//! What differs between agents: where their hooks are set, what they send, and what they take for an answer.

use std::io::BufRead;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

/// An event may hold the whole of the agent's last turn.
const MAX_EVENT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    /// The project's settings, from the root of the working tree.
    pub fn file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    /// What the user must do before the agent runs a project's hook.
    pub fn consent(self) -> &'static str {
        match self {
            Self::Claude | Self::Gemini => "start a new session in this folder, and trust the folder",
            Self::Codex => "trust the project in Codex, and approve the hook in /hooks",
            Self::Cursor => "trust the workspace in Cursor",
        }
    }

    pub(super) fn event_name(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Stop",
            Self::Cursor => "stop",
            Self::Gemini => "AfterAgent",
        }
    }

    /// What a `timeout` of 1 means in its settings.
    pub(super) fn time_unit(self) -> Duration {
        if self == Self::Gemini { Duration::from_millis(1) } else { Duration::from_secs(1) }
    }

    pub(super) fn in_units(self, timeout: Duration) -> u64 {
        timeout.div_duration_f64(self.time_unit()).ceil() as u64
    }

    /// How long it waits for a hook that sets no timeout. Cursor does not say, so it gets the shortest.
    pub(super) fn default_timeout(self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Claude | Self::Codex) { 600 } else { 60 })
    }

    /// Codex rejects any field that it does not know. Cursor has none for the user.
    pub(super) fn document(self, Answer { for_agent, for_user }: &Answer) -> Value {
        let mut document = match (self, for_agent.join("\n\n")) {
            (_, reason) if reason.is_empty() => json!({}),
            (Self::Claude | Self::Codex, reason) => json!({"decision": "block", "reason": reason}),
            (Self::Cursor, reason) => json!({"followup_message": reason}),
            (Self::Gemini, reason) => json!({"decision": "deny", "reason": reason}),
        };
        if self != Self::Cursor && !for_user.is_empty() {
            document["systemMessage"] = format!("gitreins-host: {}", for_user.join("\n")).into();
        }
        document
    }
}

/// The agent may stop unless there are words for it.
#[derive(Default)]
pub(super) struct Answer {
    pub for_agent: Vec<String>,
    pub for_user: Vec<String>,
}

/// What an agent sends when it is about to stop.
#[derive(Default, Deserialize)]
pub struct Event {
    session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    stop_hook_active: Option<bool>,
    loop_count: Option<u32>,
    permission_mode: Option<String>,
    status: Option<String>,
    pub cursor_version: Option<String>,
}

impl Event {
    /// Reads one object, and does not wait for the input's end. No input at all is an event that says nothing.
    pub fn read(input: impl BufRead) -> Result<Self> {
        let mut input = input.take(MAX_EVENT_BYTES);
        let mark = "\u{feff}".as_bytes();
        if input.fill_buf()?.starts_with(mark) {
            input.consume(mark.len());
        }
        let first = serde_json::Deserializer::from_reader(input).into_iter().next();
        Ok(first.transpose().context("cannot read the agent's event on standard input")?.unwrap_or_default())
    }

    pub fn session(&self) -> &str {
        self.conversation_id.as_deref().or(self.session_id.as_deref()).unwrap_or_default()
    }

    /// Where the agent works. Cursor may have several folders open, and runs a project's hook in that project.
    pub fn folder(&self) -> PathBuf {
        let only_root = self.workspace_roots.as_ref().filter(|roots| roots.len() == 1).map(|roots| &roots[0]);
        self.cwd.as_ref().filter(|cwd| cwd.is_dir()).or(only_root).cloned().unwrap_or(".".into())
    }

    /// Whether the user, and not a hook, began the turn that is ending.
    pub fn follows_a_prompt(&self) -> bool {
        self.stop_hook_active != Some(true) && self.loop_count.unwrap_or(0) == 0
    }

    /// An agent that was stopped, or may only plan, does not claim to be done.
    pub fn claims_an_end(&self) -> bool {
        self.status.as_deref().is_none_or(|status| status == "completed")
            && self.permission_mode.as_deref() != Some("plan")
    }
}
