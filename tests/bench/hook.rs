//! What the hook adds to a prompt and to a stop that changed nothing, beside `git status`.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::measure::{host, median};
use crate::support::*;

const FILES: usize = 20_000;
/// These take milliseconds, so they get more runs than the other benchmarks.
const RUNS: usize = 21;

fn milliseconds(command: &mut Command) -> f64 {
    let started = Instant::now();
    let ended = command.output().unwrap();
    let milliseconds = started.elapsed().as_secs_f64() * 1e3;
    let said = String::from_utf8_lossy(&ended.stdout);
    assert!(ended.status.success() && !said.contains("systemMessage") && !said.contains("reason"), "{said}");
    milliseconds
}

pub fn idle_turn() {
    let world = World::new();
    for file in 0..FILES {
        world.write(format!("lib/part{}/file{file}.py", file % 200), format!("VALUE = {file}\n"));
    }
    // Git reads each file again that is as new as its index.
    std::thread::sleep(Duration::from_secs(2));
    world.commit(&["lib"]);
    Process::start(world.program(host()).args(["hook", "install", "claude"])).finish().exits(0);
    let event = world.home.join("event");
    world.write(&event, json!({"session_id": "s1", "cwd": world.repo, "prompt": "What does it do?"}).to_string());
    let hook = |flags: &[&str]| {
        let mut hook = world.program(host());
        milliseconds(hook.args(["hook", "run", "claude"]).args(flags).stdin(File::open(&event).unwrap()))
    };
    let turn = |_| [milliseconds(world.program("git").arg("status")), hook(&["--note"]), hook(&[])];
    let times: Vec<[f64; 3]> = (0..RUNS).map(turn).collect();
    for (at, label) in
        ["`git status`", "The hook at a prompt", "The hook at a stop that changed nothing"].iter().enumerate()
    {
        println!("| {label}, {FILES} files | {:.0} | |", median(times.iter().map(|turn| turn[at]).collect()));
    }
}
