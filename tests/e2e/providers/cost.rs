//! Cached tokens, their prices, and the markers that ask for caching.

use serde_json::json;

use super::{error, warnings, with_usage, world_in};
use crate::support::*;

#[test]
fn cached_reads_and_writes_have_their_own_prices_in_every_format() {
    let details = json!({"cached_tokens": 700, "cache_write_tokens": 200});
    for (format, usage) in [
        ("openai", json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": details})),
        (
            "openai",
            json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_cache_hit_tokens": 700,
            "prompt_tokens_details": {"cached_tokens": 700}, "cache_creation_input_tokens": 200}),
        ),
        ("responses", json!({"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": details})),
        (
            "anthropic",
            json!({"input_tokens": 100, "output_tokens": 50, "cache_read_input_tokens": 700,
            "cache_creation_input_tokens": 200}),
        ),
    ] {
        let world = world_in(format);
        world.set_config(
            "usage: {price_per_1m_input: 1000, price_per_1m_output: 5000, price_per_1m_cache_read: 100, \
             price_per_1m_cache_write: 1250}",
        );
        world.judge([with_usage(passing(), usage)]).exits(0).never_says("price_per");
        let usage = &world.stored()["usage"];
        assert_eq!([&usage["input_tokens"], &usage["output_tokens"], &usage["cache_read_tokens"]], [1000, 50, 700]);
        assert_eq!(usage["cost"], 0.67, "{format}");
    }
}

#[test]
fn cached_tokens_without_a_price_count_as_input_and_the_record_says_so() {
    let world = World::new();
    world.set_config("usage: {price_per_1m_input: 1000, price_per_1m_output: 5000}");
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_cache_hit_tokens": 950});
    world.judge([with_usage(passing(), usage)]).exits(0);
    assert_eq!(world.stored()["usage"]["cost"], 1.25);
    assert!(warnings(&world).contains("set price_per_1m_cache_read"));
}

#[test]
fn only_claude_is_marked_for_caching_behind_a_gateway() {
    let mut world = World::new();
    world.judge([look(), passing()]).exits(0);
    assert!(!world.model.saw("cache_control"));

    world.set_env("GITREINS_LLM_MODEL", "anthropic/claude-sonnet-5.5");
    world.judge([look(), shell("sh test.sh"), passing()]).exits(0);
    let request = world.model.request(2);
    let marked = request.messages().iter().map(|message| message["content"][0]["cache_control"]["type"] == "ephemeral");
    assert_eq!(marked.collect::<Vec<_>>(), [true, false, false, false, true, false, true]);

    world.judge([error(400, "Unknown field: cache_control"), passing()]).exits(0);
    assert!(!world.model.request(1).mentions("cache_control") && warnings(&world).contains("without prompt caching"));
}
