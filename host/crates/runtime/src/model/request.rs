//! What the client is given for one request, and why it may bring no reply.

use gitreins_core::model::{Message, ToolSpec};
use serde_json::Value;

/// One request.
#[derive(Debug)]
pub struct Prompt<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub reply_tokens: u64,
    /// A JSON Schema to hold the reply to, where the server can do that.
    pub schema: Option<&'a Value>,
}

/// Configured prices, per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
}

/// Why a request got no reply, after every retry that was worth making.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The prompt does not fit the model's window, whose size the provider may have named.
    Overflow { window: Option<u64> },
    /// `reason` is `provider_auth`, `provider_quota` or `provider_error`; `message` names the remedy.
    Fatal { reason: &'static str, message: String },
}
