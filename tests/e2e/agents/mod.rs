//! The judge in an agent's loop and on a pull request.

mod action;
mod branch;
mod download;
mod gitlab;
mod hook;
mod hook_settings;
mod import;
mod mcp;
mod reuse;
mod runner;
mod team_criteria;
mod turn;
pub mod units;

use std::fs::File;
use std::process::Command;

use serde_json::Value;

use crate::support::*;

/// Runs a command with this text as its standard input.
#[track_caller]
fn fed(world: &World, command: &mut Command, input: &str) -> Outcome {
    let path = world.home.join("input");
    world.write(&path, input);
    Process::start(command.stdin(File::open(path).unwrap())).finish()
}

#[track_caller]
fn sent_back(answer: Value, words: &str) -> Value {
    assert!(answer["decision"] == "block" && answer["reason"].as_str().unwrap().contains(words), "{answer}");
    answer
}

#[track_caller]
fn let_go(answer: Value, words: &str) {
    let message = answer["systemMessage"].as_str().unwrap_or_default();
    assert!(answer["decision"].is_null() && message.contains(words), "{answer}");
}
