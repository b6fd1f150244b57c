//! A whole answer as the stream of events that its format has, with text and arguments in pieces.

use serde_json::{Value, json};

use super::request::{Format, list};

pub(super) fn stream_of(body: &Value, format: Format) -> String {
    let named = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    match format {
        Format::Chat => {
            chat(body).iter().map(|chunk| format!("data: {chunk}\n\n")).collect::<String>() + "data: [DONE]\n\n"
        }
        Format::Responses => responses(body).iter().map(named).collect(),
        Format::Anthropic => anthropic(body).iter().map(named).collect(),
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn chat(body: &Value) -> Vec<Value> {
    let choice = &body["choices"][0];
    let mut deltas = Vec::new();
    for (field, value) in choice["message"].as_object().unwrap() {
        match (field.as_str(), value) {
            ("content" | "reasoning_content", Value::String(text)) => {
                deltas.extend(halves(text).map(|half| json!({field: half})));
            }
            ("tool_calls", Value::Array(calls)) => deltas.extend(calls.iter().enumerate().flat_map(call_in_pieces)),
            _ => deltas.push(json!({field: value})),
        }
    }
    let pieces = deltas.into_iter().map(|delta| json!([{"delta": delta, "finish_reason": null}]));
    let chunks = pieces.chain([json!([{"delta": {}, "finish_reason": choice["finish_reason"]}])]);
    let chunks = chunks.map(|choices| json!({"choices": choices, "system_fingerprint": body["system_fingerprint"]}));
    chunks.chain([json!({"choices": [], "usage": body["usage"]})]).collect()
}

fn call_in_pieces((index, call): (usize, &Value)) -> Vec<Value> {
    let mut pieces = vec![call.clone()];
    if let Some([start, end]) = call["function"]["arguments"].as_str().map(halves) {
        pieces[0]["function"]["arguments"] = start.into();
        pieces.push(json!({"function": {"arguments": end}}));
    }
    pieces.iter_mut().for_each(|piece| piece["index"] = index.into());
    pieces.into_iter().map(|piece| json!({"tool_calls": [piece]})).collect()
}

fn responses(body: &Value) -> Vec<Value> {
    let mut events = vec![json!({"type": "response.created", "response": {"status": "in_progress", "output": []}})];
    for item in list(&body["output"]) {
        let pieces = item["content"][0]["text"].as_str().into_iter().flat_map(halves);
        events.extend(pieces.map(|piece| json!({"type": "response.output_text.delta", "delta": piece})));
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    events.push(json!({"type": format!("response.{}", body["status"].as_str().unwrap()), "response": body}));
    events
}

fn anthropic(body: &Value) -> Vec<Value> {
    let mut start = json!({"type": "message", "role": "assistant", "content": [], "usage": body["usage"]});
    let output_tokens = start["usage"]["output_tokens"].take();
    let mut events = vec![json!({"type": "message_start", "message": start}), json!({"type": "ping"})];
    for (index, block) in list(&body["content"]).iter().enumerate() {
        let (field, empty, kind, name) = match block["type"].as_str().unwrap() {
            "tool_use" => ("input", json!({}), "input_json_delta", "partial_json"),
            "thinking" => ("signature", json!(""), "signature_delta", "signature"),
            _ => ("text", json!(""), "text_delta", "text"),
        };
        let mut opening = block.clone();
        let whole = std::mem::replace(&mut opening[field], empty);
        let whole = whole.as_str().map_or_else(|| whole.to_string(), str::to_owned);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": opening}));
        let delta =
            |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, name: piece}});
        events.extend(halves(&whole).map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let (delta, usage) = (
        json!({"stop_reason": body["stop_reason"], "stop_details": body["stop_details"]}),
        json!({"output_tokens": output_tokens}),
    );
    events.extend([json!({"type": "message_delta", "delta": delta, "usage": usage}), json!({"type": "message_stop"})]);
    events
}
