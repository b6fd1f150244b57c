//! The judge in an agent's loop and on a pull request.

mod action;
mod download;
mod hook;
mod import;
mod mcp;
mod reuse;
mod runner;
mod team_criteria;

use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Runs a command with this text as its standard input.
#[track_caller]
fn fed(world: &World, command: &mut Command, input: &str) -> Outcome {
    let path = world.home.join("input");
    world.write(&path, input);
    Process::start(command.stdin(File::open(path).unwrap())).finish()
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The blocks of one language on a page of the manual.
fn fenced(page: &str, language: &str) -> Vec<String> {
    let page = fs::read_to_string(checkout().join("docs").join(page)).unwrap();
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(named, _)| *named == language).map(|(_, lines)| lines.into()).collect()
}

fn world_with_the_binary_on_path() -> World {
    let mut world = World::new();
    world.set_env("PATH", format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap()));
    world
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
