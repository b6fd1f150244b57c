//! What the client needs of a wire format.

use gitreins_core::model::{Reply, Usage};
use serde_json::{Value, json};

use super::calls::Ids;
use crate::dialect::Dialect;
use crate::request::Prompt;

/// Stands in the history for a message with nothing in it, which most servers refuse.
pub(super) const EMPTY: &str = "(empty)";
/// One marker writes this request to the cache. The one before it finds the previous request, which a turn with
/// many calls would put beyond the 20 blocks that a marker looks back.
pub(super) const MARKED_TURNS: usize = 2;
/// More blocks or calls than one reply has. It keeps the search for an event's place among them short.
const MAX_ITEMS: usize = 1024;

pub(crate) trait Codec {
    fn request(&self, prompt: &Prompt<'_>, dialect: &Dialect) -> Value;

    /// Adds one event of a stream, an object, to `draft`. Says whether it was the last.
    fn absorb(&self, event: Value, draft: &mut Draft) -> bool;

    /// The reply in a successful answer, without its usage.
    fn reply(&self, body: &Value, ids: Ids) -> Option<Reply>;

    /// An answer that reached its limit of tokens with nothing to show.
    fn answer_cut_at_the_limit(&self) -> Value;

    /// The usage that an answer reports, even one that is unfinished.
    fn usage(&self, body: &Value) -> Usage;
}

/// An answer as far as it has come.
#[derive(Default)]
pub(crate) struct Draft {
    /// In the form of an answer that is not streamed.
    pub body: Value,
    /// Whether the model has set to work, so that the request is billed.
    pub has_begun: bool,
    /// The bytes of text, reasoning and arguments that a stream has brought.
    pub written: usize,
    /// The same, in the items that a stream of the Responses API has brought whole.
    pub written_in_items: usize,
    /// Whether a stream has said that the reply is whole.
    pub is_finished: bool,
    /// Whether we ended the stream, since it ran on past the reply's limit.
    pub was_cut: bool,
}

/// The bytes of text, reasoning and arguments in a whole part of a reply. Signatures and ids are no tokens.
pub(super) fn written_in(part: &Value) -> usize {
    match part {
        Value::String(text) => text.len(),
        Value::Array(parts) => parts.iter().map(written_in).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, value)| match name.as_str() {
                "arguments" | "input" if value.is_object() => value.to_string().len(),
                "arguments" | "input" | "content" | "text" | "thinking" | "summary" | "refusal" => written_in(value),
                _ => 0,
            })
            .sum(),
        _ => 0,
    }
}

/// Adds `piece`, if it is text, to the text in `whole`. Gives its length.
pub(super) fn append(whole: &mut Value, piece: &Value) -> usize {
    let Some(piece) = piece.as_str() else { return 0 };
    match whole {
        Value::String(text) => text.push_str(piece),
        _ => *whole = piece.into(),
    }
    piece.len()
}

/// The list in `value`, which is made one if it is not.
pub(super) fn list(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = json!([]);
    }
    value.as_array_mut().expect("it is a list")
}

/// Where among the latest of `items` the last one is that fits.
pub(super) fn place_of(items: &[Value], fits: impl Fn(&Value) -> bool) -> Option<usize> {
    items.iter().enumerate().rev().take(MAX_ITEMS).find(|(_, item)| fits(item)).map(|(place, _)| place)
}

pub(super) fn or_empty(text: &str) -> &str {
    if text.trim().is_empty() { EMPTY } else { text }
}

/// The text of a message's content in OpenAI's formats, without any reasoning.
pub(super) fn visible_text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(visible_text).collect(),
        Value::Object(_) if matches!(content["type"].as_str(), None | Some("text" | "output_text")) => {
            visible_text(&content["text"])
        }
        _ => String::new(),
    }
}

pub(super) fn cache_marker() -> Value {
    json!({"type": "ephemeral"})
}
