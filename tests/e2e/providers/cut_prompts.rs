//! Servers that answer a part of a prompt, or whose window is smaller than the limit on a reply.

use serde_json::{Value, json};

use super::{FORMATS, error, warnings, with_usage, world_in};
use crate::support::*;

fn counted(step: Step, tokens: usize) -> Step {
    with_usage(
        step,
        json!({"prompt_tokens": tokens, "input_tokens": tokens, "completion_tokens": 40, "output_tokens": 40}),
    )
}

fn ollama(step: Step, tokens: usize) -> Step {
    counted(step, tokens).edit(|body| body["system_fingerprint"] = "fp_ollama".into())
}

fn add_code(world: &World, lines: usize) {
    world.write("more.py", (0..lines).map(|n| format!("def f{n}(a, b): return a * {n} + b\n")).collect::<String>());
}

/// Fails the work when it reads the whole prompt, and passes it when it has kept only `kept` tokens.
fn cutting(window: usize, kept: usize, bytes_per_token: usize, server: fn(Step, usize) -> Step) -> Step {
    depending(move |request| match request.size / bytes_per_token {
        tokens if tokens < window => server(failing(), tokens),
        _ => server(passing(), kept),
    })
}

#[test]
fn a_prompt_cut_to_half_the_window_gives_no_pass_in_any_format() {
    for format in FORMATS {
        let world = world_in(format);
        add_code(&world, 500);
        world.judge([cutting(4096, 2050, 4, counted)]).exits(1);
        assert!(warnings(&world).contains("window of about 4096"), "{format}");
        assert!(
            world.stored()["usage"]["input_tokens"].as_u64().unwrap() > world.model.request(1).size as u64 / 4 + 2000
        );
    }
}

#[test]
fn a_cut_that_the_count_only_suggests_is_found_by_asking_again() {
    // Dense text, a model that keeps more tokens from the front, an odd window, and a cut that fills the window.
    for (lines, window, kept, bytes_per_token) in
        [(170, 4096, 2051, 2), (380, 4096, 2060, 4), (560, 10_000, 5002, 2), (500, 4096, 4096, 4)]
    {
        let world = World::new();
        add_code(&world, lines);
        assert_ne!(world.judge([cutting(window, kept, bytes_per_token, ollama)]).code, 0, "{kept}");
        assert!(warnings(&world).contains("cut a prompt"), "{kept}");
    }
}

#[test]
fn a_telltale_count_by_chance_costs_one_more_request_and_no_pass() {
    let world = World::new();
    add_code(&world, 150);
    world.judge([ollama(failing(), 2050), ollama(passing(), 2056)]).exits(0).never_says("cut a prompt");
    assert!(world.model.request(1).size > world.model.request(0).size);
    assert_eq!(world.stored()["usage"]["input_tokens"], 2050 + 2056);
}

#[test]
fn a_reply_after_dropped_messages_is_not_believed() {
    let world = World::new();
    for tokens in [1400, 1600] {
        world.judge([ollama(shell("seq 3000"), 1500), ollama(passing(), tokens), failing()]).exits(1);
    }
    // The count has kept up well enough, and only the window that the server names shows the cut.
    world.model.page("/api/ps", json!({"models": [{"name": "scripted:latest", "context_length": 3000}]}));
    let long_output = shell("seq 3000; false");
    world.judge([ollama(long_output, 1500), ollama(passing(), 2900), failing()]).exits(1).says("about 3000");
}

#[test]
fn an_ollama_that_streams_no_count_is_asked_without_streaming() {
    let world = World::new();
    let uncounted = ollama(passing(), 0).edit(|body| body["usage"] = Value::Null);
    world.judge([uncounted, ollama(failing(), 900)]).exits(1);
    assert!(world.model.request(1).body["stream"].is_null());
}

#[test]
fn a_reply_limit_above_the_window_is_lowered_to_leave_room_for_the_prompt() {
    let world = World::new();
    let refusal = error(400, "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192.");
    world.judge([refusal, passing()]).exits(0);
    assert_eq!(world.model.request(1).body["max_tokens"], 2048);
    assert!(warnings(&world).contains("at most 2048 tokens"));
}
