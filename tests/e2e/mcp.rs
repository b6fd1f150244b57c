//! The MCP server, driven by the official SDK's client.

use std::fs::File;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest, ProgressNotificationParam};
use rmcp::service::{NotificationContext, PeerRequestOptions, RequestHandle, RunningService};
use rmcp::{ClientHandler, RoleClient, ServiceError, ServiceExt};
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::runtime::{Builder, Runtime};

use crate::jobs::{await_requests, held};
use crate::support::{BINARY, KEY, Model, Process, World, failing, hang, look, passing, shell};

#[derive(Clone, Default)]
struct Listener(Arc<Mutex<Vec<ProgressNotificationParam>>>);

impl ClientHandler for Listener {
    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().push(progress);
    }
}

struct Session {
    client: RunningService<RoleClient, Listener>,
    server: Child,
    runtime: Runtime,
}

fn request(tool: &'static str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone())
}

impl Session {
    fn open(world: &World) -> Session {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let mut command = Command::from(world.program(BINARY));
        command.arg("mcp-server").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let (client, server) = runtime.block_on(async {
            let mut server = command.spawn().unwrap();
            let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
            (Listener::default().serve(pipes).await.unwrap(), server)
        });
        Session { client, server, runtime }
    }

    /// The structured result, which the text must repeat.
    #[track_caller]
    fn answer(&self, tool: &'static str, arguments: Value, is_error: bool) -> Value {
        let result = json!(self.runtime.block_on(self.client.call_tool(request(tool, arguments))).unwrap());
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(result["isError"], is_error, "{text}");
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), result["structuredContent"]);
        assert!(!text.contains(&KEY[..10]), "{text}");
        result["structuredContent"].clone()
    }

    #[track_caller]
    fn call(&self, tool: &'static str, arguments: Value) -> Value {
        self.answer(tool, arguments, false)
    }

    #[track_caller]
    fn fails(&self, tool: &'static str, arguments: Value, cause: &str) -> Value {
        let answer = self.answer(tool, arguments, true);
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
        answer
    }

    #[track_caller]
    fn fault(&self, tool: &'static str, arguments: Value) -> i32 {
        match self.runtime.block_on(self.client.call_tool(request(tool, arguments))) {
            Err(ServiceError::McpError(error)) => error.code.0,
            other => panic!("expected a protocol error: {other:?}"),
        }
    }

    /// Begins to wait for a verdict on `T`, and returns once its job runs.
    fn begin_waiting(&self) -> (RequestHandle<RoleClient>, String) {
        let call = CallToolRequest::new(request("judge.evaluate", json!({"id": "T", "wait": true})));
        let sent = self
            .client
            .send_cancellable_request(ClientRequest::CallToolRequest(call), PeerRequestOptions::no_options());
        let waiting = self.runtime.block_on(sent).unwrap();
        self.runtime.block_on(async {
            while self.progress().is_empty() {
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
        });
        (waiting, self.progress()[0].message.as_ref().unwrap().split(':').next().unwrap().into())
    }

    fn progress(&self) -> Vec<ProgressNotificationParam> {
        self.client.service().0.lock().unwrap().clone()
    }
}

fn job_of(answer: &Value) -> &str {
    answer["job_id"].as_str().unwrap()
}

#[test]
fn tasks_are_shared_with_the_command_line() {
    let world = World::new();
    let session = Session::open(&world);
    let tools = session.runtime.block_on(session.client.list_all_tools()).unwrap();
    assert_eq!(tools.len(), 11);
    assert!(tools.iter().all(|tool| tool.input_schema["additionalProperties"] == false));

    let created = session.call("task.create", json!({"id": 7, "title": KEY, "criteria": ["README.md exists"]}));
    assert_eq!(json!([created["id"], created["status"], created["completed_at"]]), json!(["7", "pending", null]));
    session.fails("task.create", json!({"id": "7", "title": "again", "criteria": ["x"]}), "already exists");
    assert_eq!(session.call("task.start", json!({"id": "7", "workdir": "src"}))["status"], "in_progress");
    assert_eq!(session.call("task.list", json!({"status": "in_progress"}))["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(session.call("task.delete", json!({"id": "7"})), json!({"deleted": "7"}));
    session.fails("task.get", json!({"id": "7"}), "Task not found: 7");
    world.run(&["task", "create", "7", "Later", "README.md exists"]).exits(0);
    assert_eq!(session.call("task.get", json!({"id": "7", "workdir": null}))["title"], "Later");

    assert_eq!(
        session.call("criteria.lint", json!({"id": "7"})),
        json!({"passed": true, "notes": [], "needs_model": []})
    );
    assert_eq!(session.call("criteria.lint", json!({"criteria": ["write an audit table"]}))["passed"], false);
    session.fails("task.list", json!({"workdir": "nowhere"}), "nowhere");
    session.fails("judge.status", json!({"job_id": "../job-1"}), "Job not found");
    assert_eq!((session.fault("commit", json!({})), session.fault("task.get", json!({}))), (-32601, -32602));
}

#[test]
fn a_verdict_is_stored_and_its_progress_told() {
    let world = World::new();
    let session = Session::open(&world);
    world.model.script([look(), passing()]);
    let result = session.call("judge.evaluate", json!({"id": "T", "wait": true}));
    let stored = world.stored();
    assert_eq!(
        json!([result["passed"], result["verdict"], result["items"], stored["entry_point"]]),
        json!([true, "COMPLETE", stored["items"], "mcp"])
    );
    assert_eq!(session.call("judge.status", json!({"job_id": job_of(&result)}))["result"], result);
    assert!(session.progress().iter().any(|told| told.message.as_ref().unwrap().contains("read_file README.md")));
    world.model.script([failing()]);
    assert_eq!(session.call("judge.evaluate", json!({"id": "T", "wait": true}))["passed"], false);
}

#[test]
fn caps_take_effect_and_the_gate_takes_no_argument() {
    let world = World::new();
    world.run(&["policy", "pin", "strict"]).exits(0);
    world.commit(&[".gitreins"]);
    let session = Session::open(&world);
    world.model.script([look()]);
    let caps = json!({"id": "T", "wait": true, "max_iterations": 2, "max_input_tokens": "200k", "max_time": 600});
    let result = session.fails("judge.evaluate", caps, "UNOBTAINED");
    assert_eq!(json!([result["passed"], result["items"][0]["status"]]), json!([false, "UNVERIFIED"]));
    let stored = world.stored();
    let caps = &stored["caps"];
    assert_eq!(
        json!([caps["max_iterations"], caps["max_input_tokens"], caps["max_time_ms"], stored["policies"][0]["name"]]),
        json!([2.0, 200_000, 600_000, "strict"])
    );
    session.fails("judge.evaluate", json!({"id": "T", "max_time": "soon"}), "soon");
    for loosening in ["trust_worktree", "base", "sandbox", "policy", "skip_tier2"] {
        assert_eq!(session.fault("judge.evaluate", json!({"id": "T", loosening: "off"})), -32602);
    }
}

#[test]
fn a_task_completes_only_on_a_pass_and_after_its_dependencies() {
    let world = World::new();
    let session = Session::open(&world);
    session
        .call("task.create", json!({"id": "U", "title": "u", "criteria": ["README.md exists"], "depends_on": ["T"]}));
    session.fails("task.complete", json!({"id": "U"}), "depends on T");
    for (answer, code, status) in [(failing(), 1, "pending"), (passing(), 0, "complete")] {
        world.model.script([answer]);
        let started = session.call("task.complete", json!({"id": "T"}));
        assert_eq!(json!([started["status"], started["task"]["status"]]), json!(["running", "pending"]));
        world.run(&["jobs", "wait", job_of(&started)]).exits(code);
        assert_eq!(session.call("task.get", json!({"id": "T"}))["status"], status);
    }
}

#[test]
fn other_calls_are_served_during_a_wait_and_cancelling_it_ends_the_job() {
    let world = World::new();
    let session = Session::open(&world);
    world.model.script([hang()]);
    let (waiting, job) = session.begin_waiting();
    await_requests(&world, 1);
    assert_eq!(session.call("judge.status", json!({"job_id": job}))["running"], true);
    assert_eq!(job_of(&session.call("judge.evaluate", json!({"id": "T"}))), job);
    session.fails("judge.evaluate", json!({"id": "T", "wait": true}), &job);
    session.fails("task.complete", json!({"id": "T"}), &job);
    session.runtime.block_on(waiting.cancel(None)).unwrap();
    world.run(&["jobs", "wait", &job]).exits(3).says("cancelled");
    assert_eq!(world.stored()["reason"], "interrupted");
}

#[test]
fn a_job_outlives_a_server_that_is_killed_or_hung_up_on() {
    let world = World::new();
    for is_killed in [true, false] {
        let (answer, release) = held(passing());
        world.model.script([answer]);
        let session = Session::open(&world);
        let (_waiting, job) = session.begin_waiting();
        let Session { client, mut server, runtime } = session;
        runtime.block_on(async {
            if is_killed {
                server.kill().await.unwrap();
            } else {
                client.cancel().await.unwrap();
                assert_eq!(server.wait().await.unwrap().code(), Some(0));
            }
        });
        release();
        world.run(&["jobs", "wait", &job]).exits(0);
    }
}

#[test]
fn guards_report_each_check() {
    let world = World::new();
    world.set_config("guards: {secrets: false, lint: false, tests: true, test_command: sh test.sh}");
    let session = Session::open(&world);
    let report = session.call("guard.run", json!({"scope": "working-tree"}));
    assert_eq!(json!([report["passed"], report["results"][0]["name"]]), json!([true, "tests"]));
    assert!(report["results"][0]["output"].as_str().unwrap().contains("2 passed"));
    world.write("src/calc.py", "broken\n");
    world.git(&["add", "src"]);
    let report = session.call("guard.run", json!({}));
    assert_eq!(json!([report["passed"], report["results"][0]["passed"]]), json!([false, false]));
}

#[test]
fn a_key_goes_only_to_the_endpoint_that_it_was_given_for() {
    const OWN_KEY: &str = "own-key-7be1c4a90d";
    const AMBIENT_KEY: &str = "ambient-key-93f1d07c";
    let (mut world, other) = (World::new(), Model::start());
    world.set_env("GITREINS_ALLOW_AMBIENT_KEYS", "1");
    world.set_env("OPENAI_API_KEY", AMBIENT_KEY);
    world.set_env("COPY", KEY);
    world.set_env("GITREINS_LLM_HEADERS", "X-Team: tools");
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    world.set_env("GITREINS_LLM_STRONG_API_KEY", "strong");
    let session = Session::open(&world);
    let key_sent_to = |model: &Model| {
        model.script([shell("echo \"[$COPY]\""), passing()]);
        session.call("judge.evaluate", json!({"id": "T", "wait": true}));
        assert!(model.request(1).mentions("[]") && !model.saw(KEY));
        model.request(0).headers.get("authorization").cloned()
    };

    let moved = session.call("configure", json!({"env": {"GITREINS_LLM_BASE_URL": other.url()}, "model": "small"}));
    assert_eq!(
        json!([moved["previous"]["api_key_configured"], moved["current"]["api_key_configured"]]),
        json!([true, false])
    );
    assert_eq!(key_sent_to(&other), None);
    assert_eq!(other.request(0).body["model"], "small");
    assert!(!other.request(0).headers.contains_key("x-team"));
    assert_eq!(world.stored()["named_models"]["strong"]["api_key_source"], "none");

    let keyed =
        session.call("configure", json!({"env": {"GITREINS_LLM_API_KEY": OWN_KEY, "GITREINS_MAX_ITERATIONS": 9}}));
    assert!(!keyed.to_string().contains(&OWN_KEY[..6]));
    assert_eq!(key_sent_to(&other), Some(format!("Bearer {OWN_KEY}")));
    assert_eq!(world.stored()["caps"]["max_iterations"], 9.0);

    session.call("configure", json!({"base_url": world.model.url()}));
    for name in ["GITREINS_SANDBOX", "GITREINS_ALLOW_AMBIENT_KEYS", "HTTP_PROXY", "PATH"] {
        session.fails("configure", json!({"base_url": other.url(), "env": {name: "off"}}), name);
    }
    session.fails("configure", json!({"provider": "other"}), "GITREINS_LLM_PROVIDER");
    assert_eq!(key_sent_to(&world.model), Some(format!("Bearer {KEY}")));

    // With no base URL, the default endpoint is as new as any other.
    let unset = session.call("configure", json!({"env": {"GITREINS_LLM_BASE_URL": ""}}));
    assert_eq!(unset["current"]["api_key_configured"], false);
}

/// The answers, by id, to lines that are all sent at once.
fn converse(world: &World, lines: &[String]) -> Vec<Value> {
    world.write("build/input", lines.iter().map(|line| format!("{line}\r\n")).collect::<String>());
    let input = File::open(world.repo.join("build/input")).unwrap();
    let ended = Process::start(world.program(BINARY).arg("mcp-server").stdin(input)).finish();
    let mut answers: Vec<Value> =
        ended.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    answers.retain(|answer| answer["id"].is_number());
    answers.sort_by_key(|answer| answer["id"].as_u64());
    answers
}

fn line(id: u32, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

#[test]
fn every_protocol_version_is_spoken_until_the_input_ends() {
    let world = World::new();
    assert!(converse(&world, &[]).is_empty());
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (version, version));
    for (asked, agreed) in known.into_iter().chain([("2099-01-01", "2025-11-25")]) {
        let hello = json!({"protocolVersion": asked, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        let answers = converse(&world, &[line(1, "initialize", hello), "not JSON".into(), line(2, "ping", json!({}))]);
        assert_eq!(json!([answers[0]["result"]["protocolVersion"], answers[1]["result"]]), json!([agreed, {}]));
    }
}

#[test]
fn piped_calls_take_effect_in_order_without_a_handshake() {
    let world = World::new();
    let call = |id, tool: &str| line(id, "tools/call", json!({"name": tool, "arguments": {"id": "T"}}));
    let answers = converse(&world, &[call(1, "task.start"), call(2, "task.get")]);
    assert_eq!(answers[1]["result"]["structuredContent"]["status"], "in_progress");
}
