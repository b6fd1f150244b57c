//! What the client is given for one request, and what it has to tell besides a reply.

use std::time::Instant;

use gitreins_core::model::{Message, ToolSpec, Usage};
use serde_json::Value;

/// One request.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub reply_tokens: u64,
    /// A JSON Schema to hold the reply to, where the server can do that.
    pub schema: Option<&'a Value>,
}

impl Prompt<'_> {
    /// All but the assistant's messages, whose reasoning a server may leave out.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let messages = self.messages.iter().filter_map(|message| match message {
            Message::User(content) | Message::ToolResult { content, .. } => Some(content.as_str()),
            Message::Assistant(_) => None,
        });
        [self.system].into_iter().chain(messages)
    }
}

/// What the run's caps have left for all attempts at one request. `None` is unlimited.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub deadline: Instant,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost: Option<f64>,
}

impl Allowance {
    /// The cap that `usage` would pass.
    pub(super) fn passed_by(&self, usage: &Usage) -> Option<&'static str> {
        let caps = [
            ("max_input_tokens", self.input_tokens.is_some_and(|left| usage.input_tokens > left)),
            ("max_output_tokens", self.output_tokens.is_some_and(|left| usage.output_tokens > left)),
            ("max_cost", self.cost.zip(usage.cost).is_some_and(|(left, cost)| cost > left)),
        ];
        caps.into_iter().find_map(|(cap, is_passed)| is_passed.then_some(cap))
    }
}

/// What people may be shown while they wait.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Why there is another attempt.
    Retrying(&'a str),
    /// About how many tokens of the reply have come.
    Receiving(u64),
}

/// What a request leaves for the record, whether or not it got a reply.
#[derive(Debug, Default)]
pub struct Report {
    /// What the attempts used whose answers were thrown away.
    pub discarded: Option<Usage>,
    /// Each is given once.
    pub warnings: Vec<String>,
}

/// Why a request got no reply, after every retry that was worth making.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The prompt does not fit the model's window, whose size the provider may have named.
    Overflow { window: Option<u64> },
    /// `reason` is `provider_auth`, `provider_quota` or `provider_error`; `message` names the remedy.
    Fatal { reason: &'static str, message: String },
}
