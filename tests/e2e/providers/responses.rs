//! OpenAI's Responses API, by setting and on a server's word.

use serde_json::{Value, json};

use super::{error, warnings, world_in};
use crate::support::*;

const NEEDS_RESPONSES: &str = "Function tools with reasoning_effort are not supported in /v1/chat/completions. \
    Use /v1/responses or set reasoning_effort to 'none'.";

fn reasoning() -> Value {
    json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed thought"})
}

fn thoughtful(step: Step) -> Step {
    step.edit(|body| body["output"].as_array_mut().unwrap().insert(0, reasoning()))
}

fn paths(world: &World) -> Vec<String> {
    world.model.requests().into_iter().map(|request| request.path).collect()
}

#[test]
fn reasoning_goes_back_and_nothing_is_stored() {
    let world = world_in("responses");
    world.judge([thoughtful(look()), passing()]).exits(0);
    let request = world.model.request(1);
    let body = &request.body;
    assert_eq!(request.path, "/v1/responses");
    assert_eq!(json!([body["store"], body["include"]]), json!([false, ["reasoning.encrypted_content"]]));
    assert_eq!(json!([body["max_output_tokens"], body["tools"][0]["strict"]]), json!([16384, false]));
    assert!(body["instructions"].as_str().unwrap().contains(CRITERIA[0]));
    assert_eq!(body["input"][1], reasoning());
    assert!(request.tool_results()[0].contains("a - b"));
    assert_eq!(world.stored()["model"]["provider"], "responses");
    assert!(!warnings(&world).contains("server"));
    world.run(&["replay", world.stored()["run"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_conversation_moves_there_with_its_history_and_keeps_its_reasoning() {
    let world = World::new();
    world.judge([look(), error(400, NEEDS_RESPONSES), shell("sh test.sh"), passing()]).exits(0);
    assert_eq!(paths(&world)[1..], ["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
    assert_eq!(world.model.request(3).tool_results().len(), 3);
    assert!(!world.model.saw("reasoning_effort"));
    assert!(warnings(&world).contains("GITREINS_LLM_PROVIDER=responses"));
}

#[test]
fn where_the_route_is_missing_reasoning_is_turned_off_with_a_warning() {
    let world = World::new();
    world.judge([error(400, NEEDS_RESPONSES), http(404, "not found"), passing()]).exits(0).says("no reasoning");
    let last = world.model.request(2);
    assert_eq!(json!([last.path, last.body["reasoning_effort"]]), json!(["/v1/chat/completions", "none"]));
    assert!(warnings(&world).contains("no reasoning"));
}

#[test]
fn a_model_that_must_reason_moves_there_unasked() {
    let world = World::new();
    let refusals =
        ["Function tools with reasoning_effort are not supported", "'reasoning_effort' does not support 'none'"];
    world.judge(refusals.map(|it| error(400, it)).into_iter().chain([passing()])).exits(0);
    assert_eq!(paths(&world)[2], "/v1/responses");
    assert!(!warnings(&world).contains("no reasoning"));
}

#[test]
fn a_run_that_moved_there_resumes_there() {
    let world = World::new();
    world.model.script([error(400, NEEDS_RESPONSES), thoughtful(look()), hang()]);
    let judge = world.spawn(&["judge", "T"]);
    wait_until("the second turn is asked for", || world.model.requests().len() == 3);
    drop(judge);
    world.judge_with(&["--resume"], [passing()]).exits(0);
    assert_eq!(paths(&world), ["/v1/responses"]);
    assert_eq!(world.model.request(0).body["input"][1], reasoning());
    assert_eq!(warnings(&world).matches("Responses API").count(), 1);
}

#[test]
fn reasoning_that_the_server_cannot_read_is_left_out_with_the_ids_that_need_it() {
    let world = world_in("responses");
    let unread = http(400, json!({"error": {"message": "Not verified.", "code": "invalid_encrypted_content"}}));
    world.judge([thoughtful(look()), unread, passing()]).exits(0);
    assert!(world.model.request(2).messages().iter().all(|item| item["id"].is_null()));
    assert!(warnings(&world).contains("earlier reasoning"));
}

#[test]
fn an_answer_that_is_filtered_or_failed_is_no_pass() {
    let world = world_in("responses");
    let filtered = passing().edit(|body| {
        (body["status"], body["incomplete_details"]) = ("incomplete".into(), json!({"reason": "content_filter"}));
    });
    world.judge([filtered]).exits(3);
    let failed = passing().edit(|body| {
        (body["status"], body["error"]) = ("failed".into(), json!({"code": "server_error", "message": "lost"}));
    });
    world.judge([failed, failing()]).exits(1);
}

#[test]
fn an_azure_deployment_gets_its_key_header_and_its_own_route() {
    let mut world = World::new();
    let base = world.model.url().replace("/v1", "/openai/deployments/judge?api-version=2024-10-21");
    world.set_env("GITREINS_LLM_BASE_URL", base);
    world.judge([error(400, NEEDS_RESPONSES), passing()]).exits(0);
    assert_eq!(
        paths(&world),
        ["/openai/deployments/judge/chat/completions?api-version=2024-10-21", "/openai/v1/responses"]
    );
    assert_eq!(world.model.request(0).headers["api-key"], KEY);
    assert_eq!(world.model.request(1).body["model"], "judge");
}
