//! Anthropic's Messages format.

use gitreins_core::model::{Call, Finish, Message, Reply, Usage};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::ids::Ids;
use super::usage::{amount, count};
use super::{EMPTY, Prompt, UNNAMED};

/// One marker writes this request to the cache. The one before it finds the previous request, which a turn with
/// many calls would put beyond the 20 blocks that a marker looks back.
const MARKED_TURNS: usize = 2;

struct Turn {
    role: &'static str,
    blocks: Vec<Value>,
}

pub(super) fn request(model: &str, prompt: &Prompt<'_>, dialect: &Dialect) -> Value {
    let mut system = Vec::from_iter((!prompt.system.is_empty()).then(|| text_block(prompt.system)));
    let mut turns = turns(prompt.messages, dialect);
    if dialect.cache_markers {
        let latest = turns.iter_mut().rev().filter(|turn| turn.role == "user").take(MARKED_TURNS);
        for block in latest.filter_map(|turn| turn.blocks.last_mut()).chain(system.last_mut()) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    let mut body = json!({"model": model});
    dialect.add_settings(&mut body, prompt);
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}))
            .collect();
    }
    if !system.is_empty() {
        body["system"] = system.into();
    }
    body["messages"] = turns.into_iter().map(|turn| json!({"role": turn.role, "content": turn.blocks})).collect();
    body
}

/// Joins neighbours of one role: all results of a turn must be in the very next message.
fn turns(messages: &[Message], dialect: &Dialect) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for message in messages {
        let (role, blocks) = match message {
            Message::User(text) => ("user", vec![text_block(text)]),
            Message::Assistant(wire) => ("assistant", assistant(wire, dialect)),
            Message::ToolResult { id, content, is_error } => {
                let mut block = json!({"type": "tool_result", "tool_use_id": id, "content": or_empty(content)});
                if *is_error {
                    block["is_error"] = true.into();
                }
                ("user", vec![block])
            }
        };
        match turns.last_mut() {
            Some(last) if last.role == role => last.blocks.extend(blocks),
            _ => turns.push(Turn { role, blocks }),
        }
    }
    turns
}

fn assistant(wire: &Value, dialect: &Dialect) -> Vec<Value> {
    let blocks = wire["content"].as_array().into_iter().flatten();
    blocks.filter(|block| dialect.extras || !is_thinking(block)).cloned().collect()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

fn or_empty(text: &str) -> &str {
    if text.trim().is_empty() { EMPTY } else { text }
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": or_empty(text)})
}

/// The reply in a successful answer, with its usage as reported.
pub(super) fn reply(body: &Value, mut ids: Ids) -> Option<Reply> {
    let mut blocks = match &body["content"] {
        Value::Array(blocks) => blocks.clone(),
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        Value::Null if body["type"] == "message" => Vec::new(),
        _ => return None,
    };
    let text =
        blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    // The server writes blank text blocks, but refuses to take them back.
    let is_blank =
        |block: &Value| block["type"] == "text" && block["text"].as_str().is_none_or(|text| text.trim().is_empty());
    blocks.retain(|block| block.is_object() && !is_blank(block));
    let uses = blocks.iter_mut().filter(|block| block["type"] == "tool_use");
    let calls = uses.map(|block| repair_call(block, &mut ids)).collect();
    if blocks.iter().all(is_thinking) {
        blocks.push(text_block(EMPTY));
    }
    let finish = match body["stop_reason"].as_str() {
        // A paused turn is an unfinished one. The caller sends it back, and so each part counts against the caps.
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Finish::Length,
        Some("refusal") => Finish::Refusal,
        _ => Finish::Stop,
    };
    let wire = json!({"role": "assistant", "content": blocks});
    Some(Reply { text, calls, finish, usage: usage(&body["usage"]), wire })
}

/// Reads a call, and leaves it in a form that the server takes back.
fn repair_call(block: &mut Value, ids: &mut Ids) -> Call {
    let id = ids.settle(block);
    let name = block["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(UNNAMED).to_owned();
    let arguments = match &block["input"] {
        Value::String(text) => text.clone(),
        Value::Null => "{}".to_owned(),
        other => other.to_string(),
    };
    block["name"] = name.as_str().into();
    block["input"] = Value::Object(serde_json::from_str(&arguments).unwrap_or_default());
    Call { id, name, arguments }
}

fn usage(usage: &Value) -> Usage {
    let cache_read_tokens = count(&usage["cache_read_input_tokens"]);
    let cache_write_tokens = count(&usage["cache_creation_input_tokens"]);
    Usage {
        input_tokens: count(&usage["input_tokens"]) + cache_read_tokens + cache_write_tokens,
        output_tokens: count(&usage["output_tokens"]),
        cache_read_tokens,
        cache_write_tokens,
        cost: amount(&usage["cost"]),
        estimated: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: Value, stop_reason: &str) -> Reply {
        reply(&json!({"content": content, "stop_reason": stop_reason}), Ids::after(&[])).unwrap()
    }

    #[test]
    fn thinking_goes_back_in_place_and_is_not_text() {
        let thinking = json!({"type": "thinking", "thinking": "", "signature": "s"});
        let reply =
            read(json!([thinking, {"type": "text", "text": ""}, {"type": "tool_use", "name": "f"}]), "tool_use");
        let call = json!({"type": "tool_use", "name": "f", "id": "call00001", "input": {}});
        assert_eq!((reply.text.as_str(), &reply.wire["content"]), ("", &json!([thinking, call])));
        assert_eq!(reply.calls, [Call { id: "call00001".into(), name: "f".into(), arguments: "{}".into() }]);
    }

    #[test]
    fn an_unfinished_or_empty_turn_can_be_sent_back() {
        for (reason, finish) in
            [("pause_turn", Finish::Length), ("refusal", Finish::Refusal), ("end_turn", Finish::Stop)]
        {
            let reply = read(json!([]), reason);
            assert_eq!((reply.finish, &reply.wire["content"]), (finish, &json!([text_block(EMPTY)])));
        }
    }
}
