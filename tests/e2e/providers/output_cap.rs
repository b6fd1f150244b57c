//! Servers that ignore the limit on a reply's tokens.

use serde_json::{Value, json};

use super::{FORMATS, warnings, world_in};
use crate::support::*;

const CAP: u64 = 2_000;

/// An event for each way in which a format can bring `text`.
fn pieces(format: &str, text: &str) -> Vec<Value> {
    let chat = |delta: Value| json!({"choices": [{"delta": delta}]});
    let block = |delta: Value| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    match format {
        "openai" => vec![
            chat(json!({"content": text})),
            chat(json!({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]})),
            chat(json!({"reasoning_content": text})),
            chat(json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text}]})),
            chat(json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]})),
            chat(json!({"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": text}}}]})),
        ],
        "responses" => vec![
            json!({"type": "response.output_text.delta", "delta": text}),
            json!({"type": "response.reasoning_summary_text.delta", "delta": text}),
            json!({"type": "response.function_call_arguments.delta", "delta": text}),
            json!({"type": "response.output_item.done", "item": {"type": "function_call", "arguments": text}}),
        ],
        _ => vec![
            block(json!({"type": "text_delta", "text": text})),
            block(json!({"type": "thinking_delta", "thinking": text})),
            block(json!({"type": "input_json_delta", "partial_json": text})),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": text}}),
        ],
    }
}

#[test]
fn a_stream_is_cut_at_the_output_cap_whatever_it_brings() {
    for format in FORMATS {
        let world = world_in(format);
        for piece in pieces(format, &"word ".repeat(200)) {
            // The server sends 25 times the cap, and then holds the connection open.
            let endless = http(200, format!("data: {piece}\n\n").repeat(500)).stalled();
            world.judge_with(&["--max-output-tokens", &CAP.to_string()], [endless]).exits(3);
            let stored = world.stored();
            let spent = stored["usage"]["output_tokens"].as_u64().unwrap();
            assert!((CAP..3 * CAP).contains(&spent) && stored["reason"] == "max_output_tokens", "{piece}: {stored}");
            assert!(warnings(&world).contains("ignored the limit"));
        }
    }
}

#[test]
fn the_run_goes_on_after_a_cut_while_its_cap_has_room() {
    for format in FORMATS {
        let world = world_in(format);
        let endless = http(200, format!("data: {}\n\n", pieces(format, &"word ".repeat(2_000))[0]).repeat(100));
        world.judge([endless.stalled(), passing()]).exits(0);
        world.run(&["verify", "T"]).exits(0);
    }
}

#[test]
fn a_reply_within_its_limit_is_not_cut_for_repeated_reasoning_or_a_long_signature() {
    let thought = "word ".repeat(1_800);
    let choices = [
        json!({"delta": {"reasoning": thought, "reasoning_details": [{"type": "reasoning.text", "text": thought}]}}),
        json!({"delta": {"content": passing_text()}, "finish_reason": "stop"}),
    ];
    let repeated = http(200, choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))).concat());
    let signed = passing().edit(|body| {
        let thinking = json!({"type": "thinking", "thinking": "", "signature": "s".repeat(40_000)});
        body["content"].as_array_mut().unwrap().insert(0, thinking);
    });
    for (format, reply) in [("openai", repeated), ("anthropic", signed)] {
        let world = world_in(format);
        world.judge_with(&["--max-output-tokens", &CAP.to_string()], [reply]).exits(0).never_says("ignored the limit");
    }
}
