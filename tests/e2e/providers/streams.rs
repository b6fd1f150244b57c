//! Streams that are whole, odd, cut or silent, and servers that cannot stream.

use serde_json::{Value, json};

use super::{FORMATS, at_once, error, warnings, world_in};
use crate::support::*;

fn events(chunks: impl IntoIterator<Item = Value>) -> String {
    chunks.into_iter().map(|chunk| format!("data: {chunk}\n\n")).collect()
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn end() -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})
}

fn used(world: &World, tokens: &str) -> u64 {
    world.stored()["usage"][tokens].as_u64().unwrap()
}

#[test]
fn every_format_streams_and_takes_its_usage_from_the_stream() {
    for format in FORMATS {
        let world = world_in(format);
        world.judge([look(), passing()]).exits(0);
        let requests = world.model.requests();
        assert!(requests.iter().all(|request| request.body["stream"] == true));
        assert!(requests[1].tool_results()[0].contains("a - b"), "{format}");
        let input = requests.iter().map(|request| request.size as u64 / 4).sum();
        assert_eq!([used(&world, "input_tokens"), used(&world, "output_tokens")], [input, 80], "{format}");
    }
}

#[test]
fn a_cut_stream_is_discarded_retried_and_counted() {
    for format in FORMATS {
        let world = world_in(format);
        world.judge([passing().cut(), failing()]).exits(1);
        let (stored, one_prompt) = (world.stored(), world.model.request(0).size as u64 / 4);
        assert!(used(&world, "input_tokens") >= 2 * one_prompt, "{format}");
        assert_eq!(stored["usage"]["turns"], 1);
        world.run(&["replay", stored["run"].as_str().unwrap()]).exits(1).never_says("diverge");
    }
}

#[test]
fn a_whole_verdict_in_a_stream_that_does_not_end_well_is_not_believed() {
    let (world, verdict) = (World::new(), events([delta(json!({"content": passing_text()}))]));
    let overloaded = events([json!({"error": {"code": 503, "message": "overloaded"}})]);
    for ending in
        ["", "data: [DONE]\n\n", "data: {\"choi", &overloaded, &format!("data: {{\"cho\n\n{}", events([end()]))]
    {
        world.judge([http(200, format!("{verdict}{ending}")), failing()]).exits(1);
        assert!(used(&world, "output_tokens") > 100, "{ending}");
    }
}

#[test]
fn a_filter_that_objects_after_the_replys_end_gives_no_pass() {
    let filtered = json!({"choices": [{"finish_reason": "content_filter"}]});
    World::new()
        .judge([http(200, events([delta(json!({"content": passing_text()})), end(), filtered, end()]))])
        .exits(3);
}

#[test]
fn a_stream_that_the_time_cap_ends_is_counted() {
    let world = World::new();
    // On a busy machine, a short cap can pass before the stream has begun.
    let is_counted = |cap: &str| {
        world.judge_with(&["--max-time", cap], [passing().stalled()]).exits(3).says("max_time");
        used(&world, "input_tokens") > 0
    };
    assert!(["2s", "10s", "60s"].into_iter().any(is_counted));
}

#[test]
fn cut_streams_stop_at_a_cap_and_are_in_the_record() {
    let world = World::new();
    world.set_config("usage: {price_per_1m_input: 1, price_per_1m_output: 1}");
    world.judge([passing()]).exits(0);
    let prompt = (world.model.request(0).size * 2).div_ceil(7) as u64;
    let cap = (prompt * 29 / 10).to_string();
    world.judge_with(&["--max-input-tokens", &cap], [passing().cut()]).exits(3).says("max_input_tokens leaves no room");
    assert_eq!(world.model.requests().len(), 2);
    assert!(used(&world, "input_tokens") >= 2 * prompt && world.stored()["usage"]["cost"].as_f64() > Some(0.0));
}

#[test]
fn a_stream_that_falls_silent_is_given_up() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_IDLE_TIMEOUT", "0.2");
    for silent in [passing().stalled(), hang()] {
        world.judge([silent]).exits(3).says("nothing came for 0.2 s").says("GITREINS_LLM_IDLE_TIMEOUT");
    }
}

#[test]
fn streams_as_servers_really_write_them() {
    let world = World::new();
    let text = passing_text().replace("Checked", "Checked ✓");
    let plain = events(text.chars().map(|c| delta(json!({"role": "assistant", "content": c}))).chain([end()]));
    for stream in [
        format!("\u{feff}: PROCESSING\n\n{plain}data: [DONE]\n\n"),
        plain.replace('\n', "\r\n"),
        plain.replace("data: ", ": ping\n\nid: 1\ndata:").trim_end().into(),
        format!("data: {{\"choices\": [], \"error\": null}}\n\ndata: keep-alive\n\n{plain}"),
    ] {
        world.judge([http(200, &stream)]).exits(0);
        assert_eq!(world.model.requests().len(), 1, "{stream:.80}");
        assert!(world.stored()["summary"].as_str().unwrap().starts_with("Checked ✓ each"));
    }
}

#[test]
fn calls_without_an_index_stay_apart_and_reasoning_in_pieces_goes_back_whole() {
    let world = World::new();
    let read = |path: &str| {
        let function = json!({"name": "read_file", "arguments": json!({"path": path}).to_string()});
        delta(
            json!({"tool_calls": [{"id": "", "function": function, "extra_content": {"google": {"signature": path}}}]}),
        )
    };
    let thought = |field: &str, text: &str| {
        delta(json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, field: text}]}))
    };
    let stream = [
        thought("text", "I "),
        thought("text", "look"),
        thought("signature", "s"),
        read("test.sh"),
        read("README.md"),
        end(),
    ];
    world.judge([http(200, events(stream)), passing()]).exits(0);
    let request = world.model.request(1);
    assert!(request.tool_results()[0].contains("2 passed") && request.tool_results()[1].contains("# Calc"));
    let sent = &request.messages()[2];
    assert_eq!(sent["tool_calls"][1]["extra_content"], json!({"google": {"signature": "README.md"}}));
    assert_eq!(
        sent["reasoning_details"],
        json!([{"type": "reasoning.text", "index": 0, "text": "I look", "signature": "s"}])
    );
}

#[test]
fn a_server_that_cannot_stream_still_judges() {
    let mut world = World::new();
    for refusal in [
        error(400, "Streaming is not supported"),
        error(500, "Cannot use tools with stream"),
        error(400, "Bad request"),
        at_once(error(500, "Internal error")),
        http(200, "{\"content\": \"a\"}\n{\"content\": \"b\"}\n"),
    ] {
        let answer = depending(move |request| if request.body["stream"] == true { refusal.clone() } else { passing() });
        world.judge([answer]).exits(0);
        assert!(world.model.requests().last().unwrap().body["tools"].is_array());
        assert!(warnings(&world).contains("without streaming"));
    }
    world.judge([error(422, "stream_options: Extra inputs are not permitted"), passing()]).exits(0);
    let second = world.model.request(1).body;
    assert_eq!(json!([second["stream"], second["stream_options"]]), json!([true, null]));

    world.judge([passing().unstreamed()]).exits(0).never_says("streaming");
    world.set_env("GITREINS_LLM_STREAM", "off");
    world.judge([passing()]).exits(0).never_says("streaming");
    assert!(!world.model.request(0).mentions("stream"));
}
