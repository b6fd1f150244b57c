//! What `doctor` finds out about each model.

use serde_json::{Value, json};

use super::error;
use crate::support::*;

fn reads_the_file() -> Step {
    call("read_file", json!({"path": "notes.txt"}))
}

fn examine(world: &World, script: impl IntoIterator<Item = Step>) -> Value {
    world.model.script(script);
    world.run(&["doctor", "--json"]).exits(0).json()
}

#[track_caller]
fn row<'a>(document: &'a Value, name: &str) -> &'a str {
    let rows = document["settings"].as_array().unwrap();
    rows.iter().find(|row| row["name"] == name).expect(name)["value"].as_str().unwrap()
}

#[test]
fn it_says_whether_the_model_uses_tools_and_through_which_format() {
    let world = World::new();
    for (script, tools, format, warning) in [
        (vec![reads_the_file()], "yes", "openai", ""),
        (vec![error(400, "Use /v1/responses for tools"), reads_the_file()], "yes", "responses", "Responses API"),
        (vec![say("read_file(notes.txt)")], "no", "openai", "answered in words"),
        (vec![call("read_file", json!({}))], "no", "openai", "a wrong call"),
        (vec![error(400, "gemma does not support tools"), say("OK")], "no", "openai", "refuses tools"),
    ] {
        let document = examine(&world, script);
        assert_eq!([row(&document, "tools"), row(&document, "wire_format")], [tools, format]);
        assert!(document["warnings"].to_string().contains(warning), "{document}");
    }
}

#[test]
fn it_compares_the_window_with_what_a_run_may_use() {
    let world = World::new();
    assert!(row(&examine(&world, [reads_the_file()]), "window").starts_with("unknown"));
    world.model.page(
        "/v1/models",
        json!({"data": [{"id": "other", "max_model_len": 9}, {"id": "scripted", "max_model_len": 8192}]}),
    );
    let document = examine(&world, [reads_the_file()]);
    assert_eq!(row(&document, "window"), "8192 tokens, too small");
    assert!(document["warnings"].to_string().contains("max_prompt_tokens to 6144"));
    world.set_config("evaluator: {max_prompt_tokens: 6144, max_tokens_per_call: 2048}");
    assert_eq!(row(&examine(&world, [reads_the_file()]), "window"), "8192 tokens, enough");
}

#[test]
fn a_second_model_gets_the_first_ones_credentials_only_at_the_first_ones_url() {
    let (mut world, other) = (World::new(), Model::start());
    let credentials = |request: Request| ["authorization", "x-team"].map(|name| request.headers.get(name).cloned());
    world.set_env("GITREINS_LLM_HEADERS", "X-Team: tools");
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    assert_eq!(row(&examine(&world, [reads_the_file()]), "strong.model"), "large");
    assert_eq!(world.model.request(1).body["model"], "large");
    assert_eq!(credentials(world.model.request(1)), [Some(format!("Bearer {KEY}")), Some("tools".into())]);

    world.set_env("GITREINS_LLM_STRONG_BASE_URL", other.url());
    world.set_env("GITREINS_ALLOW_AMBIENT_KEYS", "1");
    world.set_env("OPENAI_API_KEY", KEY);
    other.script([error(401, "Who are you?"), reads_the_file()]);
    world.run(&["doctor"]).exits(1).says("set GITREINS_LLM_STRONG_API_KEY");
    assert_eq!(credentials(other.request(0)), [None, None]);

    world.set_env("GITREINS_LLM_STRONG_API_KEY", "own");
    examine(&world, [reads_the_file()]);
    assert_eq!(credentials(other.request(1)), [Some("Bearer own".into()), None]);
    assert_eq!(world.model.request(0).headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn it_names_the_kind_of_trial_and_the_models_shell() {
    let mut world = World::new();
    world.set_env("GITREINS_TRIALS", "copy");
    let document = world.run(&["doctor", "--offline", "--json"]).exits(0).json();
    assert!(row(&document, "trials").contains("copy") && !row(&document, "model_shell").is_empty(), "{document}");
}

#[test]
fn a_test_command_that_cannot_start_is_a_problem_and_one_that_fails_or_runs_long_is_none() {
    let world = World::new();
    for (command, code) in [
        ("./absent.sh", 1),
        ("./test.sh", 1),
        ("sh absent.sh", 1),
        ("cd src && no-such-tool", 1),
        ("python3 -m no_such_runner", 1),
        ("touch made; exit 1", 0),
        ("sleep 600", 0),
    ] {
        world.set_config(&format!("guards: {{test_command: '{command}'}}"));
        let said = if code == 0 { "the command starts" } else { "the test command cannot start" };
        world.run(&["doctor", "--offline"]).exits(code).says(said);
    }
    assert!(!world.repo.join("made").exists());
}
