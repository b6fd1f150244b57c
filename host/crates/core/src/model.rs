//! A conversation in no provider's format.

use serde_json::Value;

/// The name of the model that is asked unless a policy names another.
pub const DEFAULT_MODEL: &str = "default";

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    User(String),
    /// A [`Reply::wire`].
    Assistant(Value),
    /// The answer to one call of the assistant's latest message.
    ToolResult {
        id: String,
        content: String,
        is_error: bool,
    },
}

/// A tool that the model may call.
#[derive(Debug)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema.
    pub parameters: Value,
}

/// One answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The visible text, without the provider's separate reasoning.
    pub text: String,
    pub calls: Vec<Call>,
    pub finish: Finish,
    pub usage: Usage,
    /// The assistant's message as it must be passed back.
    pub wire: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Never empty, and the same as in [`Reply::wire`].
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, which may be broken.
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Stop,
    Length,
    Refusal,
}

impl Finish {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Length => "length",
            Self::Refusal => "refusal",
        }
    }
}

/// What one or more replies used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// The whole prompt, with cached tokens counted once.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// From the provider, else from configured prices. Finite and never negative.
    pub cost: Option<f64>,
    /// The provider gave no counts, so these come from the text's size.
    pub estimated: bool,
}

/// What a record says about the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelInfo {
    pub model: String,
    /// `openai` or `anthropic`.
    pub provider: String,
    pub base_url: String,
    /// The variable's name, or `default`.
    pub base_url_source: String,
    /// The variable's name, or `none`.
    pub api_key_source: String,
}

/// The tokens in this much code or prose, at 3.5 bytes each, which errs on the high side.
pub fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64).saturating_mul(2).div_ceil(7)
}
