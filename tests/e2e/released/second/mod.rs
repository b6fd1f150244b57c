//! What the release at commit b88795d stored. Its project's tests need `python3`.

mod hook;
mod pins;
mod proofs;
mod unfinished;

use serde_json::{Value, json};

use crate::support::release::SECOND;
use crate::support::*;

/// The release's repository, with this branch checked out.
fn world_on(branch: &str) -> World {
    let world = SECOND.world();
    world.git(&["switch", "-q", branch]);
    world
}

#[track_caller]
fn verdict_of(world: &World, task: &str) -> Value {
    world.run(&["show", &SECOND.run_of(task), "--json"]).exits(0).json()["verdict"].take()
}

/// A final message that passes the third criterion, which is about the README.
fn passes_the_readme() -> Step {
    say(json!({"items": [{"criterion": 3, "detail": EVIDENCE[1], "status": "PASS"}], "summary": "Read."}).to_string())
}

/// The answer to the question of that release's `proven` what each part of a criterion asks for.
fn all_parts_ask_for_results() -> Step {
    depending(|request| {
        let question = request.last_text();
        let parts = question.strip_prefix("Parts:\n").unwrap().lines();
        say(Value::from_iter(parts.map(|part| (part, "results"))).to_string())
    })
}
