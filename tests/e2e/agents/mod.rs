//! The judge in an agent's loop and on a pull request.

mod action;
mod download;
mod gitlab;
mod hook;
mod import;
mod mcp;
mod reuse;
mod runner;
mod team_criteria;

use std::fs::File;
use std::process::Command;

use crate::support::*;

/// Runs a command with this text as its standard input.
#[track_caller]
fn fed(world: &World, command: &mut Command, input: &str) -> Outcome {
    let path = world.home.join("input");
    world.write(&path, input);
    Process::start(command.stdin(File::open(path).unwrap())).finish()
}

#[test]
fn a_bare_judge_takes_the_one_task_in_progress() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    world.run(&["judge"]).exits(2).says("no task is in progress").says("task start");
    world.run(&["task", "create", "U", "Other", "NEWS.md exists"]).exits(0);
    world.run(&["task", "start", "U"]).exits(0);
    assert_eq!(world.run(&["judge", "--json"]).exits(1).json()["task_id"], "U");
    world.run(&["task", "start", "T"]).exits(0);
    world.run(&["judge"]).exits(2).says("several tasks are in progress: T, U; name one");
}
