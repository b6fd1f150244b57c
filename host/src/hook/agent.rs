//! What differs between agents: where their hooks are set, which events they have, and what they take for an answer.

use std::time::Duration;

use serde_json::{Value, json};

/// A coding agent that can run the hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
    /// GitHub Copilot's command line and its cloud agent.
    Copilot,
    /// Cursor.
    Cursor,
    /// Gemini CLI.
    Gemini,
}

impl Agent {
    /// Every agent, by name.
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Copilot, Self::Cursor, Self::Gemini];

    /// Its name on the command line and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    /// The project's settings, from the root of the working tree.
    pub fn file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Copilot => ".github/hooks/gitreins.json",
            Self::Cursor => ".cursor/hooks.json",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    /// What the user must do before the agent runs a project's hook.
    pub fn consent(self) -> &'static str {
        match self {
            Self::Claude | Self::Copilot | Self::Gemini => "start a new session in this folder, and trust the folder",
            Self::Codex => "trust the project in Codex, and approve both hooks in /hooks",
            Self::Cursor => "trust the workspace in Cursor",
        }
    }

    pub(super) fn stop_event(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Stop",
            Self::Copilot => "agentStop",
            Self::Cursor => "stop",
            Self::Gemini => "AfterAgent",
        }
    }

    /// The events of which the hook only takes note. The first brings the user's prompt. Cursor's others bring what
    /// its stop event lacks: the mode and the agent's message.
    pub(super) fn noted_events(self) -> &'static [&'static str] {
        match self {
            Self::Claude | Self::Codex => &["UserPromptSubmit"],
            Self::Copilot => &["userPromptSubmitted"],
            Self::Cursor => &["beforeSubmitPrompt", "sessionStart", "afterAgentResponse"],
            Self::Gemini => &["BeforeAgent"],
        }
    }

    /// Whether its settings list handlers directly, under a version, and not in groups.
    pub(super) fn has_flat_settings(self) -> bool {
        matches!(self, Self::Copilot | Self::Cursor)
    }

    pub(super) fn command_key(self) -> &'static str {
        if self == Self::Copilot { "bash" } else { "command" }
    }

    pub(super) fn timeout_key(self) -> &'static str {
        if self == Self::Copilot { "timeoutSec" } else { "timeout" }
    }

    /// What a timeout of 1 means in its settings.
    pub(super) fn time_unit(self) -> Duration {
        if self == Self::Gemini { Duration::from_millis(1) } else { Duration::from_secs(1) }
    }

    pub(super) fn in_units(self, timeout: Duration) -> u64 {
        timeout.div_duration_f64(self.time_unit()).ceil() as u64
    }

    /// How long it waits for a hook that sets no timeout. Cursor does not say.
    pub(super) fn default_timeout(self) -> Duration {
        Duration::from_secs(match self {
            Self::Claude | Self::Codex => 600,
            Self::Cursor | Self::Gemini => 60,
            Self::Copilot => 30,
        })
    }

    /// Whether it is known to show the user a hook's `systemMessage`.
    pub(super) fn shows_messages(self) -> bool {
        !matches!(self, Self::Copilot | Self::Cursor)
    }

    /// Codex rejects any field that it does not know. VS Code, which reads Claude Code's and Copilot's settings, wants
    /// the decision in an object of its own, which `nested` adds.
    pub(super) fn document(self, Answer { for_agent, for_user }: &Answer, nested: bool) -> Value {
        let mut document = match (self, for_agent.join("\n\n")) {
            (_, reason) if reason.is_empty() => json!({}),
            (Self::Claude | Self::Copilot, reason) if nested => {
                let decision = json!({"hookEventName": "Stop", "decision": "block", "reason": reason});
                json!({"decision": "block", "reason": reason, "hookSpecificOutput": decision})
            }
            (Self::Claude | Self::Codex | Self::Copilot, reason) => json!({"decision": "block", "reason": reason}),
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
