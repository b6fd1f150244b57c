//! Servers as they really answer: their formats, their errors, and what each refuses to take.

#[cfg(target_os = "linux")]
mod authority;
mod cost;
mod cut_prompts;
mod doctor;
mod named;
mod network;
mod output_cap;
mod questions;
mod refusals;
mod responses;
mod streams;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const FORMATS: [&str; 3] = ["openai", "responses", "anthropic"];

fn error(status: u16, message: &str) -> Step {
    http(status, json!({"error": {"message": message}}))
}

fn at_once(step: Step) -> Step {
    step.header("retry-after", "0")
}

/// Changes the assistant's message of an answer in the OpenAI format.
fn with_message(step: Step, edit: fn(&mut Value)) -> Step {
    step.edit(move |body| edit(&mut body["choices"][0]["message"]))
}

fn with_usage(step: Step, usage: Value) -> Step {
    step.edit(move |body| body["usage"] = usage.clone())
}

fn world_in(format: &str) -> World {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_PROVIDER", format);
    world
}

/// Those of the newest record.
fn warnings(world: &World) -> String {
    world.stored()["warnings"].to_string()
}

/// Judges against a server that always gives `answer`, and checks how the run gave up.
#[track_caller]
fn gives_up(world: &World, answer: Step, attempts: usize, reason: &str) -> Outcome {
    let outcome = world.judge([answer]);
    outcome.exits(3);
    assert_eq!((world.model.requests().len(), &world.stored()["reason"]), (attempts, &json!(reason)), "{outcome}");
    outcome
}

#[test]
fn values_as_people_paste_them_reach_the_server_clean() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_BASE_URL", format!(" {}/chat/completions/\r", world.model.url()));
    world.set_env("GITREINS_LLM_API_KEY", format!("\"{KEY}\"\n"));
    world.write("notes.txt", format!("It was {KEY} all along.\n"));
    world.judge([passing()]).exits(0);
    let request = world.model.request(0);
    assert!(request.mentions("all along") && !request.mentions(KEY));
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn a_local_server_needs_no_key_and_no_proxy() {
    let (mut world, proxy) = (World::new(), Model::start());
    world.unset_env("GITREINS_LLM_API_KEY");
    world.set_env("OPENAI_API_KEY", KEY);
    world.set_env("HTTP_PROXY", proxy.url());
    world.judge([passing()]).exits(0);
    assert!(!world.model.request(0).headers.contains_key("authorization"));
    assert!(proxy.requests().is_empty());
}

#[test]
fn bad_settings_are_refused_before_any_request() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_TIMEOUT", "soon");
    world.judge([passing()]).exits(2).says("GITREINS_LLM_TIMEOUT");
    assert!(world.model.requests().is_empty());
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.judge([passing()]).exits(2).says("GITREINS_LLM_");
}

#[test]
fn passing_faults_are_retried_with_the_same_request() {
    let world = World::new();
    let faults =
        [http(502, "<html>Bad Gateway</html>"), http(200, json!({"error": {"code": 503}})), error(402, "busy")];
    world
        .judge([http(200, "\n\n"), passing().cut()].into_iter().chain(faults.map(at_once)).chain([passing()]))
        .exits(0);
    assert_eq!(world.model.request(5).body, world.model.request(0).body);
}

#[test]
fn retry_after_is_waited_for() {
    let world = World::new();
    world.judge([error(429, "slow down").header("retry-after", "0.8"), passing()]).exits(0);
    assert!(world.model.request(1).arrived - world.model.request(0).arrived >= Duration::from_millis(800));
}

#[test]
fn a_wait_in_the_body_is_read_too() {
    let details = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600.5s"}]);
    let own = json!([{"error": {"code": 429, "message": "Too many requests", "details": details}}]);
    let quoted = json!({"error": {"code": 429, "message": "Provider error", "metadata": {"raw": own.to_string()}}});
    for body in [own, quoted] {
        gives_up(&World::new(), http(429, body), 1, "provider_error").says("a wait of 3600 s");
    }
}

#[test]
fn a_malformed_call_is_paid_for_and_asked_again() {
    let world = World::new();
    let malformed = say("").edit(|body| {
        body["choices"][0]["finish_reason"] = "function_call_filter: MALFORMED_FUNCTION_CALL".into();
    });
    for malformed in [malformed.clone(), malformed.unstreamed()] {
        world.judge([malformed, passing()]).exits(0);
        assert_eq!(world.model.request(1).body, world.model.request(0).body);
        assert!(
            world.stored()["usage"]["input_tokens"].as_u64().unwrap() >= world.model.request(0).size as u64 / 4 * 2
        );
    }
}

#[test]
fn retries_end() {
    let world = World::new();
    gives_up(&world, at_once(error(503, "overloaded")), 6, "provider_error").says("overloaded");
    gives_up(&world, error(429, "later").header("retry-after", "3600"), 1, "provider_error").says("3600");
    world.set_config("evaluator: {max_time: 100s}");
    gives_up(&world, error(429, "later").header("retry-after", "110"), 1, "provider_error").says("time cap");
}

#[test]
fn a_request_times_out_when_a_timeout_is_set() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_TIMEOUT", "0.05");
    world.judge([hang()]).exits(3).says("GITREINS_LLM_TIMEOUT");
}

#[test]
fn errors_that_need_the_user_fail_at_once_and_name_the_setting() {
    let world = World::new();
    let quota = http(429, json!({"error": {"message": "No funds", "code": "insufficient_quota"}}));
    gives_up(&world, error(401, "Wrong key"), 1, "provider_auth").says("GITREINS_LLM_API_KEY");
    gives_up(&world, quota, 1, "provider_quota").says("GITREINS_LLM_API_KEY");
    gives_up(&world, error(404, "No such model"), 1, "provider_error")
        .says("GITREINS_LLM_BASE_URL")
        .says("GITREINS_LLM_MODEL");
}

#[test]
fn a_servers_error_is_shown_short_inert_and_without_the_key() {
    let world = World::new();
    let echo = error(401, &format!("\x1b[2J{KEY} is wrong{}", " and so on".repeat(10_000)));
    let outcome = gives_up(&world, echo, 1, "provider_auth");
    outcome.says("wrong").never_says(KEY).never_says("\x1b");
    assert!(outcome.stdout.len() + outcome.stderr.len() < 5000, "{outcome}");
    assert!(!world.stored().to_string().contains(KEY));
}

#[test]
fn a_redirect_is_not_followed() {
    let (world, elsewhere) = (World::new(), Model::start());
    gives_up(&world, http(307, "").header("location", &elsewhere.url()), 1, "provider_error").says(&elsewhere.url());
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_answers_size_is_bounded() {
    gives_up(&World::new(), http(200, " ".repeat((16 << 20) + 1)), 1, "provider_error").says("MiB");
}

#[test]
fn a_base_url_without_a_version_gets_one_after_a_404() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_BASE_URL", world.model.url().replace("/v1", ""));
    world.judge([http(404, "page not found"), look(), passing()]).exits(0);
    let paths: Vec<_> = world.model.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/chat/completions", "/v1/chat/completions", "/v1/chat/completions"]);
}

#[test]
fn a_refused_parameter_is_given_up_for_the_rest_of_the_run() {
    let world = World::new();
    let script = [
        error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        error(400, "Unsupported value: 'temperature' does not support 0"),
        error(400, "max_completion_tokens is too large. This model supports at most 4096 completion tokens"),
        look(),
        passing(),
    ];
    world.judge(script).exits(0);
    let settings = |index| {
        let body = world.model.request(index).body;
        json!([body["max_tokens"], body["max_completion_tokens"], body["temperature"]])
    };
    assert_eq!([settings(0), settings(4)], [json!([16384, null, 0]), json!([null, 4096, null])]);
}

#[test]
fn a_server_without_tools_or_schemas_still_judges() {
    let world = World::new();
    let answers = |text: String| {
        depending(move |request| match (request.body.get("tools"), request.body.get("response_format")) {
            (Some(_), _) => error(500, "tools param requires --jinja flag"),
            (_, Some(_)) => error(400, "This response_format type is unavailable now"),
            (None, None) => say(&text),
        })
    };
    world.judge([answers("Looks fine.".into()), answers("Looks fine.".into()), answers(passing_text())]).exits(0);
    assert_eq!(world.model.requests().iter().filter(|request| request.body.get("tools").is_some()).count(), 1);
    assert!(warnings(&world).contains("without tools") && warnings(&world).contains("without a reply schema"));
}

#[test]
fn a_schema_that_the_server_ignores_is_a_warning() {
    let world = World::new();
    world.judge([say("Looks fine."), passing()]).exits(0).never_says("schema");
    world.judge([say("Looks fine."), say("Still fine."), passing()]).exits(0);
    assert!(warnings(&world).contains("the reply does not follow it"));
}

#[test]
fn overflow_shrinks_the_conversation() {
    let world = World::new();
    let overflow = error(400, "This model's maximum context length is 8192 tokens");
    world.judge([shell("seq 3000"), look(), overflow, passing()]).exits(0);
    assert!(world.model.request(3).size < world.model.request(2).size);
}

#[test]
fn odd_calls_are_run_and_go_back_repaired_and_signed() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_MODEL", "deepseek-v4-flash");
    world.set_env("GITREINS_LLM_REASONING", "enabled");
    let odd = with_message(look(), |message| {
        message["reasoning_content"] = "a thought".into();
        message["tool_calls"] = json!([
            {"function": {"name": "read_file", "arguments": {"path": "test.sh"}}, "extra_content": "a signature"},
            {"id": "", "function": {"name": "read_file", "arguments": "{\"path\": \"src"}},
        ]);
    });
    let in_parts = with_message(passing(), |message| {
        message["content"] = json!([{"type": "text", "text": message["content"]}]);
    });
    world.judge([odd, in_parts]).exits(0);

    let request = world.model.request(1);
    assert!(request.tool_results()[0].contains("2 passed"));
    assert_eq!(request.body["thinking"], json!({"type": "enabled"}));
    let sent = request.messages().iter().find(|message| message["role"] == "assistant").unwrap();
    assert_eq!(sent["reasoning_content"], "a thought");
    assert_eq!(sent["tool_calls"][0]["extra_content"], "a signature");
    assert_eq!(sent["tool_calls"][1]["function"]["arguments"], "{}");
}

#[test]
fn a_run_that_began_under_the_default_models_former_name_resumes() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_MODEL", "deepseek-v4-flash");
    world.model.script([look(), hang()]);
    let judge = world.spawn(&["judge", "T"]);
    wait_until("the second turn is asked for", || world.model.requests().len() == 2);
    drop(judge);
    world.unset_env("GITREINS_LLM_MODEL");
    world.judge_with(&["--resume"], [passing()]).exits(0);
    assert_eq!(world.model.request(0).body["model"], "deepseek-flash");
}

#[test]
fn a_filtered_reply_is_no_pass() {
    World::new().judge([passing().edit(|body| body["choices"][0]["finish_reason"] = "content_filter".into())]).exits(3);
}

#[test]
fn anthropic_gets_its_own_format_with_cache_markers() {
    let world = world_in("anthropic");
    let thinking = json!({"type": "thinking", "thinking": "", "signature": "signed"});
    let block = thinking.clone();
    let thoughtful = look().edit(move |body| body["content"].as_array_mut().unwrap().insert(0, block.clone()));
    world.judge([thoughtful, shell("sh test.sh"), passing()]).exits(0);

    let request = world.model.request(2);
    assert_eq!(request.path, "/v1/messages");
    assert_eq!([&request.headers["x-api-key"], &request.headers["anthropic-version"]], [KEY, "2023-06-01"]);
    assert!(!request.headers.contains_key("authorization"));
    let roles: Vec<_> = request.messages().iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "user", "assistant", "user"]);
    assert_eq!(request.messages()[1]["content"][0], thinking);
    for block in ["/system/0", "/messages/2/content/1", "/messages/4/content/0"] {
        assert_eq!(request.body.pointer(block).unwrap()["cache_control"], json!({"type": "ephemeral"}));
    }
    assert_eq!(request.body.to_string().matches("cache_control").count(), 3);
    assert!(request.last_text().contains("2 passed"));
}

#[test]
fn a_paused_turn_is_sent_back() {
    let world = world_in("anthropic");
    world.judge([say("So far so good").edit(|body| body["stop_reason"] = "pause_turn".into()), passing()]).exits(0);
    assert!(world.model.request(1).mentions("So far so good"));
}

#[test]
fn usage_that_cannot_be_true_is_estimated() {
    let world = World::new();
    for usage in [json!(null), json!({"prompt_tokens": 0}), json!({"prompt_tokens": -1, "completion_tokens": 1e30})] {
        world.judge([with_usage(passing(), usage)]).exits(0);
        let usage = &world.stored()["usage"];
        assert_eq!(usage["estimated"], true);
        assert_eq!(usage["input_tokens"], (world.model.request(0).size * 2).div_ceil(7));
        assert!(usage["output_tokens"].as_u64().unwrap() > 50);
    }
}

#[test]
fn cost_is_the_providers_or_else_from_prices() {
    let world = World::new();
    world.set_config("usage: {price_per_1m_input: 125, price_per_1m_output: 1250}");
    for (reported, cost) in [(json!(0.5), 0.5), (json!(null), 0.25), (json!(-1), 0.25)] {
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "cost": reported});
        world.judge([with_usage(passing(), usage)]).exits(0);
        assert_eq!(world.stored()["usage"]["cost"], cost);
    }
}
