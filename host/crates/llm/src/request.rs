//! What the client is given for one request, and what it has to tell besides a reply.

use std::time::Instant;

use gitreins_core::model::{Message, ToolSpec, Usage};
use serde_json::Value;

/// One request.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    /// The instructions, which may be empty.
    pub system: &'a str,
    /// The conversation so far.
    pub messages: &'a [Message],
    /// What the model may call. A prompt with none is a question.
    pub tools: &'a [ToolSpec],
    /// The limit on the reply, with its reasoning.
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
    /// When the run's time is up.
    pub deadline: Instant,
    /// For prompts.
    pub input_tokens: Option<u64>,
    /// For replies.
    pub output_tokens: Option<u64>,
    /// In the unit of the prices.
    pub cost: Option<f64>,
    /// The most that a question's limit may be raised to, when thinking has used it up.
    pub tokens_per_call: u64,
}

impl Allowance {
    /// The highest limit for another reply, after replies of at most `limit` tokens that used `so_far`.
    pub(super) fn reply_tokens_after(&self, so_far: &Usage, limit: u64) -> u64 {
        let by_input = self.input_tokens.filter(|left| *left < so_far.input_tokens.saturating_mul(2)).map(|_| 0);
        let by_output = self.output_tokens.map(|left| left.saturating_sub(so_far.output_tokens));
        // A reply that is so many times as long costs no more than so many times as much.
        let priced = self.cost.zip(so_far.cost).filter(|(_, cost)| *cost > 0.0);
        let by_cost = priced.map(|(left, cost)| ((left - cost) / cost * limit as f64) as u64);
        [by_input, by_output, by_cost].into_iter().flatten().fold(self.tokens_per_call, u64::min)
    }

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
    /// The prompt does not fit the model's window.
    Overflow {
        /// Its size in tokens, if the provider named it.
        window: Option<u64>,
    },
    /// The run cannot go on.
    Fatal {
        /// `provider_auth`, `provider_quota`, `provider_refusal` or `provider_error`.
        reason: &'static str,
        /// The cause, and the remedy.
        message: String,
    },
}
