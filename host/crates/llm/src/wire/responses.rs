//! OpenAI's Responses API. The server stores nothing, so every request carries the whole conversation.

use gitreins_core::model::{Finish, Message, Reply, Usage};
use serde_json::{Value, json};

use super::calls::{Ids, repair_function};
use super::codec::{Codec, Draft, EMPTY, list, or_empty, visible_text, written_in};
use crate::dialect::{Dialect, Part};
use crate::json::items;
use crate::request::Prompt;
use crate::schema::ReplyForm;
use crate::usage::{amount, count};

const FINAL_PHASE: &str = "final_answer";

pub(super) struct Responses;

/// Whether a conversation has been held in this format, as a resumed one may have.
pub(crate) fn holds_responses(messages: &[Message]) -> bool {
    messages.iter().any(|message| matches!(message, Message::Assistant(wire) if is_own(wire)))
}

fn is_own(wire: &Value) -> bool {
    wire["role"].is_null() && wire["output"].is_array()
}

impl Codec for Responses {
    fn request(&self, prompt: &Prompt<'_>, dialect: &Dialect) -> Value {
        let mut body = dialect.new_body(prompt);
        body["store"] = false.into();
        if dialect.sends(Part::EncryptedReasoning) {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        let mut messages = prompt.messages.to_vec();
        if let Some(form) = dialect.reply_form(prompt) {
            body["text"]["format"] = match form {
                ReplyForm::Schema { schema, is_strict } => {
                    json!({"type": "json_schema", "name": "reply", "schema": schema, "strict": is_strict})
                }
                ReplyForm::JsonObject => {
                    // The server refuses this mode unless a message, and not only the instructions, has the word.
                    messages.push(Message::User("Reply in JSON.".into()));
                    json!({"type": "json_object"})
                }
            };
        }
        if !prompt.tools.is_empty() {
            // A tool is strict unless it says otherwise, and a strict one can have no optional argument.
            let tools = prompt.tools.iter().map(|tool| {
                json!({
                    "type": "function", "name": tool.name, "description": tool.description,
                    "parameters": tool.parameters, "strict": false,
                })
            });
            body["tools"] = tools.collect();
        }
        if !prompt.system.is_empty() {
            body["instructions"] = prompt.system.into();
        }
        body["input"] = input(&messages, dialect).into();
        body
    }

    fn absorb(&self, mut event: Value, draft: &mut Draft) -> bool {
        match event["type"].take().as_str().unwrap_or_default() {
            "response.output_item.done" => {
                // Some servers send no pieces before an item.
                draft.written_in_items += written_in(&event["item"]);
                draft.written = draft.written.max(draft.written_in_items);
                list(&mut draft.body["output"]).push(event["item"].take());
            }
            "response.completed" | "response.incomplete" | "response.failed" if event["response"].is_object() => {
                let mut response = event["response"].take();
                // Some servers do not repeat the items that they have sent.
                if items(&response["output"]).is_empty() {
                    response["output"] = items(&draft.body["output"]).into();
                }
                (draft.body, draft.is_finished) = (response, true);
                return true;
            }
            _ => draft.written += event["delta"].as_str().map_or(0, str::len),
        }
        false
    }

    fn reply(&self, body: &Value, mut ids: Ids) -> Option<Reply> {
        let mut output = body["output"].as_array()?.clone();
        let mut finish = match body["status"].as_str() {
            None | Some("completed") => Finish::Stop,
            Some("incomplete") => Finish::Length,
            Some(_) => return None,
        };
        let messages = || output.iter().filter(|item| item["type"] == "message");
        // Commentary is what the model says on its way, and with a schema it may be a draft of the answer.
        let has_final = messages().any(|message| message["phase"] == FINAL_PHASE);
        let answers = messages().filter(|message| !has_final || message["phase"] == FINAL_PHASE);
        let mut texts: Vec<_> = answers.map(|message| visible_text(&message["content"])).collect();
        texts.dedup();
        let mut text = texts.join("\n");
        let mut parts = messages().flat_map(|message| items(&message["content"]));
        if let Some(refusal) = parts.find(|part| part["type"] == "refusal") {
            (text, finish) = (visible_text(&refusal["refusal"]), Finish::Refusal);
        }

        output.retain(Value::is_object);
        // The server refuses reasoning that nothing follows.
        while output.pop_if(|item| item["type"] == "reasoning").is_some() {}
        if output.is_empty() {
            output.push(assistant_text(EMPTY));
        }
        let calls = output.iter_mut().filter(|item| item["type"] == "function_call");
        let calls = calls.map(|call| repair_function(ids.settle(&mut call["call_id"]), call)).collect();
        Some(Reply { text, calls, finish, usage: Usage::default(), wire: json!({"output": output}) })
    }

    fn answer_cut_at_the_limit(&self) -> Value {
        json!({"output": [], "status": "incomplete"})
    }

    fn usage(&self, body: &Value) -> Usage {
        let (usage, details) = (&body["usage"], &body["usage"]["input_tokens_details"]);
        Usage {
            input_tokens: count(&usage["input_tokens"]),
            output_tokens: count(&usage["output_tokens"]),
            cache_read_tokens: count(&details["cached_tokens"]),
            cache_write_tokens: count(&details["cache_write_tokens"]),
            cost: amount(&usage["cost"]),
            estimated: false,
        }
    }
}

fn input(messages: &[Message], dialect: &Dialect) -> Vec<Value> {
    let mut input: Vec<Value> = Vec::new();
    for message in messages {
        match message {
            // Neighbours are joined, since many chat templates demand alternating roles.
            Message::User(text) => match input.last_mut().filter(|last| last["role"] == "user") {
                Some(last) => last["content"] = format!("{}\n\n{text}", visible_text(&last["content"])).into(),
                None => input.push(json!({"role": "user", "content": or_empty(text)})),
            },
            Message::Assistant(wire) if !is_own(wire) => input.extend(from_chat(wire)),
            Message::Assistant(wire) if dialect.sends(Part::Extras) => input.extend_from_slice(items(&wire["output"])),
            Message::Assistant(wire) => input.extend(items(&wire["output"]).iter().filter_map(without_reasoning)),
            Message::ToolResult { id, content, .. } => {
                input.push(json!({"type": "function_call_output", "call_id": id, "output": or_empty(content)}));
            }
        }
    }
    input
}

/// An item's id ties it to the reasoning before it, so the two go together.
fn without_reasoning(item: &Value) -> Option<Value> {
    match item["type"].as_str()? {
        "message" => {
            let mut message = assistant_text(or_empty(&visible_text(&item["content"])));
            if item["phase"].is_string() {
                message["phase"] = item["phase"].clone();
            }
            Some(message)
        }
        "function_call" => Some(call(&item["call_id"], item)),
        _ => None,
    }
}

/// A turn from before the conversation moved here from chat completions.
fn from_chat(message: &Value) -> impl Iterator<Item = Value> {
    let text = Some(visible_text(&message["content"])).filter(|text| !text.trim().is_empty());
    let calls = items(&message["tool_calls"]).iter().map(|it| call(&it["id"], &it["function"]));
    text.map(|text| assistant_text(&text)).into_iter().chain(calls)
}

fn assistant_text(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

fn call(id: &Value, function: &Value) -> Value {
    json!({"type": "function_call", "call_id": id, "name": function["name"], "arguments": function["arguments"]})
}
