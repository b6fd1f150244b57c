//! A policy's question to a model, in a conversation of its own and without tools.

use serde_json::Value;

use crate::digest::sha256;
use crate::model::Finish;

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub purpose: String,
    /// A name from the environment, or `default`.
    pub model: String,
    pub system: String,
    pub prompt: String,
    pub schema: Option<Value>,
    pub reply_tokens: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Given {
        text: String,
        finish: Finish,
    },
    /// No model may be asked, or the prompt does not fit its window.
    Unavailable,
    /// The run ended first, for this reason.
    Stopped(String),
}

impl Question {
    /// Identifies the question even where redaction has changed its stored text.
    pub fn sha256(&self) -> String {
        sha256(serde_json::json!(self).to_string())
    }
}
