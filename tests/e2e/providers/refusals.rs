//! Errors that come inside a successful answer, providers' filters, and models under another path.

use std::time::Duration;

use serde_json::{Value, json};

use super::{error, gives_up, warnings, world_in};
use crate::support::*;

/// Each way in which the Responses API sends `error` in a stream.
fn in_a_stream(error: Value) -> [Step; 3] {
    let mut flat = error.clone();
    flat["type"] = "error".into();
    let failed = json!({"type": "response.failed", "response": {"status": "failed", "output": [], "error": error}});
    [flat, json!({"type": "error", "error": error}), failed]
        .map(|event| http(200, format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())))
}

#[test]
fn a_rate_limit_in_a_stream_is_waited_out_as_its_words_or_fields_ask() {
    let world = world_in("responses");
    let limited = |message: &str| json!({"code": "rate_limit_exceeded", "message": message});
    let [limit, ..] = in_a_stream(limited("Please try again in 800ms."));
    world.judge([limit, passing()]).exits(0);
    assert!(world.model.request(1).arrived - world.model.request(0).arrived >= Duration::from_millis(800));

    let in_a_field = json!({"code": "rate_limit_exceeded", "message": "Busy", "headers": {"retry-after": "3630"}});
    for limit in [limited("Please try again in 1h0m30s."), in_a_field].into_iter().flat_map(in_a_stream) {
        gives_up(&world, limit, 1, "provider_error").says("rate_limit_exceeded").says("3630 s").never_says("HTTP");
    }
}

#[test]
fn a_request_that_is_too_large_for_the_rate_limit_shrinks() {
    let world = world_in("responses");
    let [too_large, ..] = in_a_stream(json!({"code": "rate_limit_exceeded", "message": "Request too large for m"}));
    world.judge([shell("seq 3000"), look(), too_large, passing()]).exits(0);
    assert!(world.model.request(3).size < world.model.request(2).size);
}

#[test]
fn what_a_filter_declines_is_asked_once_and_the_cause_and_the_remedy_are_given() {
    let world = world_in("responses");
    for flagged in in_a_stream(json!({"code": "invalid_prompt", "message": "Your prompt was flagged"})) {
        gives_up(&world, flagged, 1, "provider_refusal").says("was flagged").never_says("later");
    }
    let world = world_in("anthropic");
    let refusal = passing().edit(|body| {
        body["stop_reason"] = "refusal".into();
        body["stop_details"] = json!({"type": "refusal", "category": "cyber", "explanation": "It looks harmful."});
    });
    for refusal in [refusal.clone(), refusal.unstreamed()] {
        gives_up(&world, refusal, 1, "provider_refusal").says("cyber: It looks harmful.").says("another model");
        assert_eq!(world.stored()["usage"]["output_tokens"].as_u64().map(|tokens| tokens >= 40), Some(true));
    }
}

#[test]
fn a_model_that_bedrock_serves_under_its_other_path_is_found_there() {
    let only_at = |path: &'static str| {
        depending(move |request| match request.path == path {
            true => passing(),
            false => error(400, "model `m` isn't supported on this route"),
        })
    };
    for (typed, served, requests) in [
        ("/v1", "/openai/v1/chat/completions", 2),
        ("/openai/v1", "/v1/chat/completions", 2),
        ("/v1", "/openai/v1/responses", 3),
    ] {
        let mut world = World::new();
        world.set_env("GITREINS_LLM_BASE_URL", world.model.url().replace("/v1", typed));
        world.judge([only_at(served)]).exits(0);
        assert_eq!(world.model.requests().len(), requests);
        assert!(warnings(&world).contains("set GITREINS_LLM_BASE_URL=http"));
    }
    gives_up(&World::new(), only_at("/nowhere"), 3, "provider_error").says("Check GITREINS_LLM_BASE_URL");
}

#[test]
fn a_messages_phase_goes_back_even_without_the_reasoning() {
    let world = world_in("responses");
    let remark = look().edit(|body| {
        let content = json!([{"type": "output_text", "text": "Reading."}]);
        let message = json!({"type": "message", "role": "assistant", "phase": "commentary", "content": content});
        body["output"].as_array_mut().unwrap().insert(0, message);
    });
    let unread = http(400, json!({"error": {"message": "Not verified.", "code": "invalid_encrypted_content"}}));
    world.judge([remark, unread, passing()]).exits(0);
    assert_eq!(world.model.request(2).messages()[1]["phase"], "commentary");
}
