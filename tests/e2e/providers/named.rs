//! A second model, named in the environment.

use serde_json::json;

use super::{warnings, with_usage};
use crate::support::*;

/// Its rule `migrations-are-reviewed` puts a question to the strong model after the default one's verdict.
const INQUIRIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/e2e/proven/inquiries.wasm");
const STRONG_KEY: &str = "strong-key-0be97a34f625d1c";

#[test]
fn its_key_is_hidden_like_the_first_and_the_record_names_it() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    world.set_env("GITREINS_LLM_STRONG_API_KEY", STRONG_KEY);
    world.set_env("COPY", STRONG_KEY);
    world.write("notes.txt", format!("It was {STRONG_KEY} all along.\n"));
    world.judge([shell("echo \"<$GITREINS_LLM_STRONG_API_KEY$COPY>\""), passing()]).exits(0);
    assert!(world.model.saw("<>") && world.model.saw("all along") && !world.model.saw(STRONG_KEY));
    let strong = &world.stored()["named_models"]["strong"];
    assert_eq!([&strong["model"], &strong["api_key_source"]], ["large", "GITREINS_LLM_STRONG_API_KEY"]);
}

/// A world in which each model answers once, at its own server, for 1,000 tokens in and 100 out.
fn two_models() -> (World, Model) {
    let (mut world, strong) = (World::new(), Model::start());
    world.set_env("GITREINS_LLM_STRONG_BASE_URL", strong.url());
    world.set_env("GITREINS_LLM_STRONG_API_KEY", STRONG_KEY);
    world.write("migrations/1.sql", "DROP TABLE users;\n");
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
    world.model.script([with_usage(passing(), usage.clone())]);
    strong.script([with_usage(say("UNSAFE: it drops the users."), usage)]);
    (world, strong)
}

#[track_caller]
fn review(world: &World, flags: &[&str]) -> Outcome {
    world.run(
        &[&["judge", "T", "--policy", INQUIRIES, "--set", "inquiries.rule=migrations-are-reviewed"], flags].concat(),
    )
}

#[test]
fn a_job_gives_each_server_its_own_key() {
    let (world, strong) = two_models();
    let started = review(&world, &["--async", "--json"]).exits(0).json();
    world.run(&["jobs", "wait", started["job_id"].as_str().unwrap()]).exits(1);
    assert_eq!(strong.request(0).headers["authorization"], format!("Bearer {STRONG_KEY}"));
    assert_eq!(world.model.request(0).headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn its_prices_are_its_own() {
    let ((world, _strong), default) = (two_models(), "price_per_1m_input: 125, price_per_1m_output: 1250");
    let costs = || ["default", "strong"].map(|name| world.stored()["usage_by_model"][name]["cost"].as_f64());
    world.set_config(&format!("usage: {{{default}}}"));
    review(&world, &[]).exits(1);
    assert_eq!(costs(), [Some(0.25), None]);
    assert!(warnings(&world).contains("usage.models.strong"));

    let strong = "price_per_1m_input: 1000, price_per_1m_output: 10000";
    world.set_config(&format!("usage: {{{default}, models: {{strong: {{{strong}}}}}}}"));
    review(&world, &[]).exits(1).never_says("usage.models");
    assert_eq!((costs(), &world.stored()["usage"]["cost"]), ([Some(0.25), Some(2.0)], &json!(2.25)));
}

#[test]
fn a_cap_on_cost_stops_the_run_once_one_models_cost_is_unknown() {
    let (mut world, strong) = (World::new(), Model::start());
    world.set_env("GITREINS_LLM_STRONG_BASE_URL", strong.url());
    world.set_config("usage: {price_per_1m_input: 1, price_per_1m_output: 1}\nevaluator: {max_cost: 5}");
    strong.script([look()]);
    let unsure = say(verdict(&[("PASS", EVIDENCE[0]), ("UNVERIFIED", "I did not look"), ("PASS", EVIDENCE[2])]));
    world.judge_with(&["--policy", INQUIRIES, "--set", "inquiries.rule=strong-model-on-doubt"], [unsure]).exits(3);
    assert_eq!((strong.requests().len(), &world.stored()["reason"]), (1, &json!("unknown_cost")));
}

#[test]
fn a_broken_setting_is_refused_unless_no_model_is_needed() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_BASE_URL", "ftp://localhost");
    world.judge([passing()]).exits(2).says("GITREINS_LLM_STRONG_BASE_URL");
    assert!(world.model.requests().is_empty());
    world.set_criteria(&["`sh test.sh` exits 0"]);
    world.judge([]).exits(0).says("only the default model");
}
