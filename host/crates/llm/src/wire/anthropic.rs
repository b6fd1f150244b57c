//! Anthropic's Messages format.

use gitreins_core::model::{Call, Finish, Message, Reply, Usage};
use serde_json::{Value, json};

use super::calls::{Ids, arguments, settle_name};
use super::codec::{Codec, Draft, EMPTY, MARKED_TURNS, append, cache_marker, list, or_empty, place_of, written_in};
use crate::dialect::{Dialect, Part};
use crate::request::Prompt;
use crate::schema::ReplyForm;
use crate::usage::{amount, count};

pub(super) struct Anthropic;

struct Turn {
    role: &'static str,
    blocks: Vec<Value>,
}

impl Codec for Anthropic {
    fn request(&self, prompt: &Prompt<'_>, dialect: &Dialect) -> Value {
        let mut system = Vec::from_iter((!prompt.system.is_empty()).then(|| text_block(prompt.system)));
        let mut turns = turns(prompt.messages, dialect);
        if dialect.marks_for_caching(prompt) {
            let latest = turns.iter_mut().rev().filter(|turn| turn.role == "user").take(MARKED_TURNS);
            for block in latest.filter_map(|turn| turn.blocks.last_mut()).chain(system.last_mut()) {
                block["cache_control"] = cache_marker();
            }
        }
        let mut body = dialect.new_body(prompt);
        if let Some(ReplyForm::Schema { schema, .. }) = dialect.reply_form(prompt) {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter();
            body["tools"] = tools
                .map(
                    |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}),
                )
                .collect();
        }
        if !system.is_empty() {
            body["system"] = system.into();
        }
        body["messages"] = turns.into_iter().map(|turn| json!({"role": turn.role, "content": turn.blocks})).collect();
        body
    }

    fn absorb(&self, mut event: Value, draft: &mut Draft) -> bool {
        let index = event["index"].take();
        match event["type"].take().as_str().unwrap_or_default() {
            "message_start" if event["message"].is_object() => draft.body = event["message"].take(),
            "content_block_start" if event["content_block"].is_object() => {
                draft.written += written_in(&event["content_block"]);
                event["content_block"]["index"] = index;
                list(&mut draft.body["content"]).push(event["content_block"].take());
            }
            "content_block_delta" => {
                draft.written += add_delta(list(&mut draft.body["content"]), index, &event["delta"])
            }
            "message_delta" => {
                if event["delta"]["stop_reason"].is_string() {
                    (draft.body["stop_reason"], draft.is_finished) = (event["delta"]["stop_reason"].clone(), true);
                    draft.body["stop_details"] = event["delta"]["stop_details"].take();
                }
                // The counts are totals so far, and those that have not changed may be left out or zero.
                let mut usage = draft.body["usage"].as_object().cloned().unwrap_or_default();
                let counts = event["usage"].as_object().into_iter().flatten().filter(|(_, n)| amount(n) > Some(0.0));
                usage.extend(counts.map(|(field, count)| (field.clone(), count.clone())));
                draft.body["usage"] = usage.into();
            }
            "message_stop" => return true,
            _ => {}
        }
        false
    }

    fn reply(&self, body: &Value, mut ids: Ids) -> Option<Reply> {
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
        blocks.iter_mut().filter_map(Value::as_object_mut).for_each(|block| drop(block.shift_remove("index")));
        let uses = blocks.iter_mut().filter(|block| block["type"] == "tool_use");
        let calls = uses.map(|block| repair_call(block, &mut ids)).collect();
        if blocks.iter().all(is_thinking) {
            blocks.push(text_block(EMPTY));
        }
        let finish = finish_of(body["stop_reason"].as_str().unwrap_or_default())?;
        let wire = json!({"role": "assistant", "content": blocks});
        Some(Reply { text, calls, finish, usage: Usage::default(), wire })
    }

    fn answer_cut_at_the_limit(&self) -> Value {
        json!({"content": [], "stop_reason": "max_tokens"})
    }

    fn usage(&self, body: &Value) -> Usage {
        let usage = &body["usage"];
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
}

/// How a reply with this `stop_reason` ended, or `None` if it is not to be used. Gateways add OpenAI's reasons.
pub(crate) fn finish_of(stop_reason: &str) -> Option<Finish> {
    match stop_reason {
        "end_turn" | "tool_use" | "stop_sequence" | "stop" | "tool_calls" | "" => Some(Finish::Stop),
        // A paused turn is an unfinished one. The caller sends it back, and so each part counts against the caps.
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" | "length" => Some(Finish::Length),
        _ => None,
    }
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
    blocks.filter(|block| dialect.sends(Part::Extras) || !is_thinking(block)).cloned().collect()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": or_empty(text)})
}

/// Gives the bytes of text that `delta` added to the block with this index.
fn add_delta(blocks: &mut Vec<Value>, index: Value, delta: &Value) -> usize {
    let (kind, from, to) = match delta["type"].as_str().unwrap_or_default() {
        "text_delta" => ("text", "text", "text"),
        "thinking_delta" => ("thinking", "thinking", "thinking"),
        "signature_delta" => ("thinking", "signature", "signature"),
        "input_json_delta" => ("tool_use", "partial_json", "input"),
        _ => return 0,
    };
    if delta[from] == "" {
        return 0;
    }
    let place = place_of(blocks, |block| block.is_object() && block["index"] == index && block["type"] == kind);
    let place = place.unwrap_or_else(|| {
        blocks.push(json!({"type": kind, "index": index}));
        blocks.len() - 1
    });
    let added = append(&mut blocks[place][to], &delta[from]);
    if to == "signature" { 0 } else { added }
}

fn repair_call(block: &mut Value, ids: &mut Ids) -> Call {
    let (name, id) = (settle_name(&mut block["name"]), ids.settle(&mut block["id"]));
    let arguments = arguments(&block["input"]);
    block["input"] = Value::Object(serde_json::from_str(&arguments).unwrap_or_default());
    Call { id, name, arguments }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: Value, stop_reason: &str) -> Reply {
        Anthropic.reply(&json!({"content": content, "stop_reason": stop_reason}), Ids::after(&[])).unwrap()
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
        for (reason, finish) in [("pause_turn", Finish::Length), ("end_turn", Finish::Stop)] {
            let reply = read(json!([]), reason);
            assert_eq!((reply.finish, &reply.wire["content"]), (finish, &json!([text_block(EMPTY)])));
        }
    }
}
