//! The MCP server's other sets of names.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

/// The answer of a new server to one request.
fn ask(world: &World, flag: &str, method: &str, params: Value) -> Value {
    let mut command = world.program(BINARY);
    let mut server = command.args(["mcp-server", flag]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{request}").unwrap();
    let answer = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(server.wait().unwrap().success());
    serde_json::from_str(&answer).unwrap()
}

pub fn call(world: &World, flag: &str, name: &str, arguments: Value) -> Value {
    ask(world, flag, "tools/call", json!({"name": name, "arguments": arguments}))
}

fn names(world: &World, flag: &str) -> String {
    let listed = ask(world, flag, "tools/list", json!({}));
    assert!(!listed.to_string().contains("judge.status"), "{listed}");
    let tools = listed["result"]["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_judged_agent_can_change_no_criterion_cap_or_model() {
    let world = World::new();
    let offered = "task_get task_list task_complete judge_evaluate judge_status guard_run criteria_lint";
    assert_eq!(names(&world, "--judge-only"), offered);
    let before = world.read(".gitreins/tasks.yaml");
    for name in ["task_create", "task.create", "task_start", "task_delete", "configure"] {
        assert_eq!(call(&world, "--judge-only", name, json!({"id": "T"}))["error"]["code"], -32601, "{name}");
    }
    for name in ["judge_evaluate", "judge.evaluate"] {
        let answer = call(&world, "--judge-only", name, json!({"id": "T", "max_iterations": -1}));
        assert_eq!(answer["error"]["code"], -32602, "{answer}");
    }
    assert_eq!(world.read(".gitreins/tasks.yaml"), before);

    world.run(&["task", "start", "T"]).exits(0);
    world.model.script([passing()]);
    let answer = call(&world, "--judge-only", "judge_evaluate", json!({"wait": true}));
    assert_eq!(answer["result"]["structuredContent"]["passed"], true, "{answer}");
}

#[test]
fn the_full_server_can_drop_its_dots() {
    let world = World::new();
    let offered = names(&world, "--dotless");
    assert!(offered.split(' ').count() == 11 && !offered.contains('.'), "{offered}");
    call(&world, "--dotless", "task_create", json!({"id": "U", "title": "Other", "criteria": ["NEWS.md exists"]}));
    world.run(&["task", "get", "U"]).exits(0).says("NEWS.md exists");
}
