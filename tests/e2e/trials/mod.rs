//! Trials, and the tree of a run under `--rev` or `--scope staged`, by overlay and by copying.

mod cleanup;
mod own_code;
mod requests;
mod run_tree;
mod sandbox;
mod trees;

use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// Whether this system lets a user mount in a namespace of their own.
pub fn has_namespaces() -> bool {
    let granted = Command::new("unshare").args(["-Urm", "true"]).output().is_ok_and(|ended| ended.status.success());
    if !granted && cfg!(target_os = "linux") {
        skip_for_lack_of("user namespaces");
    }
    granted
}

/// Runs `test` with each way that this system has, in a world that allows no other and ignores the usual folders.
fn each_way_in(make: fn() -> World, test: impl Fn(&mut World, &str)) {
    for way in ["overlay", "copy"].into_iter().filter(|way| *way == "copy" || has_namespaces()) {
        println!("by {way}");
        let mut world = make();
        world.set_env("GITREINS_TRIALS", way);
        world.write(".git/info/exclude", ".venv/\nnode_modules\ntarget\nCargo.lock\n__pycache__/\n");
        test(&mut world, way);
    }
}

fn each_way(test: impl Fn(&mut World, &str)) {
    each_way_in(World::new, test);
}

/// Runs a script in the repository, as the user. It must succeed.
#[track_caller]
pub fn sh(world: &World, script: &str) -> String {
    compiles(world.program("bash").args(["-ec", script]))
}

/// The results of the newest run's trials.
pub fn journalled(world: &World) -> Vec<Value> {
    let journal = world.read(world.history().last().unwrap().join("journal.jsonl"));
    let lines = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|line| line.pointer("/event/tried/result").cloned()).collect()
}

/// Runs trials, which are written as `tests/fixtures/trying.rs` reads them.
#[track_caller]
fn tried_with<const N: usize>(world: &World, flags: &[&str], trials: [&str; N]) -> [Value; N] {
    world.set_criteria(&trials);
    world.judge_with(&[&["--policy", &TRYING], flags].concat(), []).exits(0);
    journalled(world).try_into().unwrap()
}

#[track_caller]
fn tried<const N: usize>(world: &World, trials: [&str; N]) -> [Value; N] {
    tried_with(world, &[], trials)
}

/// What each trial printed. All must exit 0.
#[track_caller]
fn printed<const N: usize>(world: &World, trials: [&str; N]) -> [String; N] {
    tried(world, trials).map(|result| output_of(&result))
}

#[track_caller]
pub fn output_of(result: &Value) -> String {
    assert_eq!(result["exit_code"], 0, "{result:#}");
    result["output"].as_str().unwrap().trim_end().to_owned()
}

/// Judges one command as a criterion.
#[track_caller]
fn check(world: &World, flags: &[&str], command: &str) -> Outcome {
    world.set_criteria(&[&format!("`{command}` exits 0")]);
    world.judge_with(flags, [])
}

/// Adds an ignored folder that is too large to be copied when it can be mounted.
fn add_many_dependencies(world: &World) {
    sh(world, "mkdir -p node_modules/many; cd node_modules/many; seq 2100 | xargs touch");
}
