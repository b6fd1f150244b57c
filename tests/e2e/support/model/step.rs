//! The steps of a script, and the HTTP answer that each gives.

use std::sync::Arc;

use serde_json::{Value, json};

use super::request::{Format, Request};

const BYTES_PER_TOKEN: usize = 4;
const OUTPUT_TOKENS: usize = 40;

/// What the model does with one request.
#[derive(Clone)]
pub struct Step(Arc<Respond>);

/// `None` leaves the request unanswered.
type Respond = dyn Fn(&Request) -> Option<Answer> + Send + Sync;

pub(super) struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// Whether the body is a reply, which is sent as events to a request for a stream.
    pub streams: bool,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Whole,
    HalfThenHangUp,
    HalfThenSilence,
}

/// A final message.
pub fn say(text: impl Into<String>) -> Step {
    turn(Some(text.into()), Vec::new())
}

/// A turn with one tool call.
pub fn call(name: &str, arguments: Value) -> Step {
    calls([(name, arguments)])
}

/// A turn with several tool calls.
pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Step {
    turn(None, calls.into_iter().map(|(name, arguments)| (name.to_owned(), arguments)).collect())
}

/// An HTTP answer sent as it is. The body may be text or a JSON value.
pub fn http(status: u16, body: impl ToString) -> Step {
    let body = body.to_string();
    Step(Arc::new(move |_| {
        Some(Answer { status, headers: Vec::new(), body: body.clone(), streams: false, delivery: Delivery::Whole })
    }))
}

/// No answer until the client hangs up or the test ends.
pub fn hang() -> Step {
    Step(Arc::new(|_| None))
}

/// The step that a function of the request chooses. The function may block, to hold a run at this turn.
pub fn depending(choose: impl Fn(&Request) -> Step + Send + Sync + 'static) -> Step {
    Step(Arc::new(move |request| choose(request).answer(request)))
}

impl Step {
    pub fn header(self, name: &str, value: &str) -> Step {
        let header = (name.to_owned(), value.to_owned());
        self.then(move |answer| answer.headers.push(header.clone()))
    }

    /// Closes the connection half way through the body.
    pub fn cut(self) -> Step {
        self.then(|answer| answer.delivery = Delivery::HalfThenHangUp)
    }

    /// Sends half of the body, and then nothing.
    pub fn stalled(self) -> Step {
        self.then(|answer| answer.delivery = Delivery::HalfThenSilence)
    }

    /// Ignores a request for a stream.
    pub fn unstreamed(self) -> Step {
        self.then(|answer| answer.streams = false)
    }

    /// Changes the JSON body before it is sent, as in `.edit(|body| body["usage"]["cost"] = json!(0.5))`.
    pub fn edit(self, edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Step {
        self.then(move |answer| {
            let mut body = serde_json::from_str(&answer.body).expect("only a JSON body can be edited");
            edit(&mut body);
            answer.body = body.to_string();
        })
    }

    fn then(self, change: impl Fn(&mut Answer) + Send + Sync + 'static) -> Step {
        Step(Arc::new(move |request| {
            let mut answer = self.answer(request)?;
            change(&mut answer);
            Some(answer)
        }))
    }

    pub(super) fn answer(&self, request: &Request) -> Option<Answer> {
        self.0(request)
    }
}

fn turn(text: Option<String>, calls: Vec<(String, Value)>) -> Step {
    depending(move |request| {
        let format = match request.format() {
            Format::Chat => openai,
            Format::Responses => responses,
            Format::Anthropic => anthropic,
        };
        http(200, format(request, text.as_deref(), &calls)).then(|answer| answer.streams = true)
    })
}

fn openai(request: &Request, text: Option<&str>, calls: &[(String, Value)]) -> Value {
    let mut message = json!({"role": "assistant", "content": text});
    if !calls.is_empty() {
        let calls = calls.iter().enumerate().map(|(n, (name, arguments))| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"id": format!("call_{}_{n}", request.index), "type": "function", "function": function})
        });
        message["tool_calls"] = calls.collect();
    }
    let finish = if calls.is_empty() { "stop" } else { "tool_calls" };
    json!({
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": request.size / BYTES_PER_TOKEN, "completion_tokens": OUTPUT_TOKENS},
    })
}

fn responses(request: &Request, text: Option<&str>, calls: &[(String, Value)]) -> Value {
    let calls = calls.iter().enumerate().map(|(n, (name, arguments))| {
        let (id, call_id) = (format!("fc_{}_{n}", request.index), format!("call_{}_{n}", request.index));
        json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": arguments.to_string()})
    });
    let message =
        |text| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    json!({
        "status": "completed",
        "error": null,
        "output": text.map(message).into_iter().chain(calls).collect::<Value>(),
        "usage": {"input_tokens": request.size / BYTES_PER_TOKEN, "output_tokens": OUTPUT_TOKENS},
    })
}

fn anthropic(request: &Request, text: Option<&str>, calls: &[(String, Value)]) -> Value {
    let uses = calls.iter().enumerate().map(|(n, (name, input))| {
        json!({"type": "tool_use", "id": format!("toolu_{}_{n}", request.index), "name": name, "input": input})
    });
    let content: Value = text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(uses).collect();
    json!({
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
        "usage": {"input_tokens": request.size / BYTES_PER_TOKEN, "output_tokens": OUTPUT_TOKENS},
    })
}
