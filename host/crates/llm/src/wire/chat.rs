//! The chat completions format, as OpenAI and the servers that imitate it speak it.

use gitreins_core::model::{Call, Finish, Message, Reply, Usage};
use serde_json::{Map, Value, json};

use super::calls::{Ids, repair_function};
use super::chat_stream;
use super::codec::{Codec, Draft, EMPTY, MARKED_TURNS, cache_marker, or_empty, visible_text};
use crate::dialect::{Dialect, Part};
use crate::request::Prompt;
use crate::schema::ReplyForm;
use crate::usage::{amount, count};

/// The assistant's turn between a tool result and a user message, for servers that demand one.
const BRIDGE: &str = "Noted.";

pub(super) struct Chat;

impl Codec for Chat {
    fn request(&self, prompt: &Prompt<'_>, dialect: &Dialect) -> Value {
        let mut body = dialect.new_body(prompt);
        if dialect.sends(Part::StreamUsage) {
            body["stream_options"] = json!({"include_usage": true});
        }
        if !dialect.sends(Part::Reasoning) {
            body["reasoning_effort"] = "none".into();
        }
        if let Some(form) = dialect.reply_form(prompt) {
            body["response_format"] = match form {
                ReplyForm::Schema { schema, is_strict } => {
                    json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": is_strict}})
                }
                ReplyForm::JsonObject => json!({"type": "json_object"}),
            };
        }
        if !prompt.tools.is_empty() {
            let tools = prompt.tools.iter().map(|tool| {
                let function =
                    json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
                json!({"type": "function", "function": function})
            });
            body["tools"] = tools.collect();
        }
        let mut messages = messages(prompt, dialect);
        if dialect.marks_for_caching(prompt) {
            mark_for_caching(&mut messages);
        }
        body["messages"] = messages.into();
        body
    }

    fn absorb(&self, event: Value, draft: &mut Draft) -> bool {
        chat_stream::absorb(&event, draft);
        // The usage follows the reply's end.
        false
    }

    fn reply(&self, body: &Value, mut ids: Ids) -> Option<Reply> {
        let choice = &body["choices"][0];
        let mut message = choice["message"].as_object()?.clone();
        let mut wire_calls = match message.shift_remove("tool_calls") {
            Some(Value::Array(calls)) => calls,
            _ => Vec::new(),
        };
        wire_calls.retain(Value::is_object);
        let calls: Vec<Call> = wire_calls.iter_mut().map(|call| repair_call(call, &mut ids)).collect();

        let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let text = visible_text(&choice["message"]["content"]);
        let finish = match choice["finish_reason"].as_str().unwrap_or_default().to_lowercase().as_str() {
            _ if refusal.is_some() => Finish::Refusal,
            "length" | "max_tokens" | "model_length" => Finish::Length,
            _ => Finish::Stop,
        };
        let wire = repair_message(message, &text, wire_calls);
        let text = refusal.map_or(text, str::to_owned);
        Some(Reply { text, calls, finish, usage: Usage::default(), wire })
    }

    fn answer_cut_at_the_limit(&self) -> Value {
        json!({"choices": [{"message": {}, "finish_reason": "length"}]})
    }

    fn usage(&self, body: &Value) -> Usage {
        let usage = &body["usage"];
        let (details, input_tokens) = (&usage["prompt_tokens_details"], count(&usage["prompt_tokens"]));
        // Gemini counts thinking in the total alone.
        let rest = if input_tokens > 0 { count(&usage["total_tokens"]).saturating_sub(input_tokens) } else { 0 };
        let largest = |counts: &[&Value]| counts.iter().map(|value| count(value)).max().unwrap_or_default();
        let reads = [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cache_read_input_tokens"]];
        Usage {
            input_tokens,
            output_tokens: count(&usage["completion_tokens"]).max(rest),
            cache_read_tokens: largest(&reads),
            cache_write_tokens: largest(&[&details["cache_write_tokens"], &usage["cache_creation_input_tokens"]]),
            cost: amount(&usage["cost"]),
            estimated: false,
        }
    }
}

fn messages(prompt: &Prompt<'_>, dialect: &Dialect) -> Vec<Value> {
    let mut messages = Vec::with_capacity(prompt.messages.len() + 1);
    if !prompt.system.is_empty() {
        messages.push(
            json!({"role": if dialect.sends(Part::SystemRole) { "system" } else { "user" }, "content": prompt.system}),
        );
    }
    for message in prompt.messages {
        match message {
            Message::User(text) => push_user(&mut messages, text, dialect),
            Message::Assistant(wire) => messages.push(assistant(wire, dialect)),
            Message::ToolResult { id, content, .. } => {
                let content = if content.is_empty() { EMPTY } else { content };
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": content}));
            }
        }
    }
    messages
}

/// Joins the text to a user message just before it, since many chat templates demand alternating roles.
fn push_user(messages: &mut Vec<Value>, text: &str, dialect: &Dialect) {
    if let Some(last) = messages.last_mut() {
        if last["role"] == "user"
            && let Value::String(content) = &mut last["content"]
        {
            content.extend(["\n\n", text]);
            return;
        }
        if last["role"] == "tool" && !dialect.sends(Part::UserAfterTool) {
            messages.push(json!({"role": "assistant", "content": BRIDGE}));
        }
    }
    messages.push(json!({"role": "user", "content": or_empty(text)}));
}

fn assistant(wire: &Value, dialect: &Dialect) -> Value {
    let mut message = wire.as_object().cloned().unwrap_or_default();
    if !dialect.sends(Part::Extras) {
        message.retain(|key, _| matches!(key.as_str(), "role" | "content" | "tool_calls"));
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        for call in calls.filter_map(Value::as_object_mut) {
            call.retain(|key, _| matches!(key.as_str(), "id" | "type" | "function"));
        }
    } else if dialect.thinks && dialect.sends(Part::ThinkingSetting) {
        // DeepSeek demands the field, even of a turn in which it did not think.
        message.entry("reasoning_content").or_insert("".into());
    }
    message.into()
}

/// Gateways pass these markers on to Claude, which caches nothing without them.
fn mark_for_caching(messages: &mut [Value]) {
    let is_assistant = |place: usize| messages.get(place).map(|message| message["role"] == "assistant");
    let ends_a_turn = |place: &usize| is_assistant(*place) == Some(false) && is_assistant(place + 1) != Some(false);
    let mut marked: Vec<usize> = (0..messages.len()).rev().filter(ends_a_turn).take(MARKED_TURNS).collect();
    marked.extend(messages.iter().position(|message| message["role"] == "system"));
    for place in marked {
        let content = &mut messages[place]["content"];
        if content.is_string() {
            *content = json!([{"type": "text", "text": content.take(), "cache_control": cache_marker()}]);
        }
    }
}

/// Makes a message fit to be sent back. Unknown fields stay, since signatures travel in them.
fn repair_message(mut message: Map<String, Value>, text: &str, calls: Vec<Value>) -> Value {
    message.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    let mut message = Value::Object(message);
    message["role"] = "assistant".into();
    if text.trim().is_empty() && calls.is_empty() {
        message["content"] = EMPTY.into();
    } else if message["content"].is_null() {
        message["content"] = Value::Null;
    } else if !message["content"].is_array() {
        message["content"] = text.into();
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn repair_call(call: &mut Value, ids: &mut Ids) -> Call {
    let id = ids.settle(&mut call["id"]);
    if !call["function"].is_object() {
        call["function"] = json!({"name": call["name"], "arguments": call["arguments"]});
    }
    call["type"] = "function".into();
    // The index belongs to the stream, and strict servers refuse it in a request.
    call.as_object_mut().map(|call| call.shift_remove("index"));
    repair_function(id, &mut call["function"])
}

#[cfg(test)]
mod tests {
    use gitreins_core::model::ToolSpec;

    use super::super::calls::UNNAMED;
    use super::*;
    use crate::dialect::tests::dialect;

    fn read(message: Value) -> Reply {
        let earlier = [Message::ToolResult { id: "old".into(), content: String::new(), is_error: false }];
        Chat.reply(&json!({"choices": [{"message": message}]}), Ids::after(&earlier)).unwrap()
    }

    #[test]
    fn calls_are_repaired_for_the_history_and_kept_for_the_caller() {
        let reply = read(json!({"content": null, "refusal": null, "reasoning_content": "", "tool_calls": [
            {"id": "a", "function": {"name": "f", "arguments": {"x": 1}}, "extra_content": "signed"},
            {"id": "a", "function": {"name": "f", "arguments": "{\"x"}},
            {"id": "old", "function": 3},
            null,
        ]}));
        let seen: Vec<_> = reply.calls.iter().map(|call| [&call.id, &call.name, &call.arguments]).collect();
        assert_eq!(seen, [["a", "f", "{\"x\":1}"], ["call00001", "f", "{\"x"], ["call00002", UNNAMED, "{}"]]);
        let call = |id, name, arguments| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
        let mut calls = [call("a", "f", "{\"x\":1}"), call("call00001", "f", "{}"), call("call00002", UNNAMED, "{}")];
        calls[0]["extra_content"] = "signed".into();
        assert_eq!(
            reply.wire,
            json!({"role": "assistant", "content": null, "reasoning_content": "", "tool_calls": calls})
        );
    }

    #[test]
    fn text_is_what_the_model_shows() {
        let parts = json!([{"type": "reasoning", "text": "no"}, {"type": "text", "text": "a"}, "b"]);
        assert_eq!(read(json!({"content": parts})).text, "ab");
        let empty = read(json!({"content": null, "tool_calls": []}));
        assert_eq!((empty.text.as_str(), empty.wire), ("", json!({"role": "assistant", "content": EMPTY})));
        let refused = read(json!({"refusal": "No."}));
        assert_eq!((refused.text.as_str(), refused.finish), ("No.", Finish::Refusal));
    }

    #[test]
    fn roles_alternate_and_a_schema_displaces_the_tools() {
        let user = |text: &str| Message::User(text.into());
        let result = Message::ToolResult { id: "a".into(), content: "r".into(), is_error: false };
        let messages = [user("1"), user("2"), Message::Assistant(json!({"role": "assistant"})), result, user("3")];
        let tools = [ToolSpec { name: "t", description: "", parameters: json!({}) }];
        let schema = json!({"type": "object"});
        let prompt = Prompt { system: "s", messages: &messages, tools: &tools, reply_tokens: 9, schema: Some(&schema) };
        let dialect = dialect("http://localhost", "m");
        let expected = json!({
            "model": "m", "max_tokens": 9, "temperature": 0, "stream": true, "stream_options": {"include_usage": true},
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": false}},
            "messages": [
                {"role": "system", "content": "s"},
                {"role": "user", "content": "1\n\n2"},
                {"role": "assistant"},
                {"role": "tool", "tool_call_id": "a", "content": "r"},
                {"role": "user", "content": "3"},
            ],
        });
        assert_eq!(Chat.request(&dialect.fit(&prompt), &dialect), expected);
    }
}
