//! A policy that settles a sentence of its own, as `examples/public-api` does.

use std::sync::LazyLock;

use serde_json::json;

use super::{checkout, compiles, world_with_rust};
use crate::support::{BINARY, Outcome, World};

const SENTENCE: &str = "the public API is unchanged";

pub(super) static PUBLIC_API: LazyLock<String> = LazyLock::new(|| {
    let example = checkout().join("examples/public-api");
    let world = world_with_rust();
    compiles(world.program(BINARY).args(["policy", "build"]).arg(&example));
    example.join("policy.wasm").to_str().unwrap().into()
});

/// A repository with no model, whose change keeps the API.
pub(super) fn shop() -> World {
    let mut world = World::new();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.set_criteria(&[SENTENCE]);
    world.write("cart.py", "def total(prices, tax):\n    return 0\n");
    world.commit(&["cart.py"]);
    world.write("cart.py", "def total(prices, tax):\n    return sum(prices) + tax\n");
    world
}

pub(super) fn break_the_api(world: &World) {
    world.write("cart.py", "def total(prices):\n    return sum(prices)\n");
}

fn judge(world: &World, policies: &[&str]) -> Outcome {
    let flags: Vec<&str> = policies.iter().flat_map(|&policy| ["--policy", policy]).collect();
    world.judge_with(&flags, [])
}

fn commit_the_pin(world: &World) {
    world.commit(&[".gitreins/policy.lock", ".gitreins/policies"]);
}

#[test]
fn the_public_api_example_passes_its_cases() {
    let example = checkout().join("examples/public-api");
    let test = ["policy", "test", example.to_str().unwrap(), "--policy", PUBLIC_API.as_str()];
    World::new().run(&test).exits(0).says("10 of 10 cases passed");
}

#[test]
fn it_needs_no_model_alone_or_in_a_stack() {
    let (world, own) = (shop(), PUBLIC_API.as_str());
    for stack in [&[own][..], &["standard", own], &[own, "standard"], &["proven", own]] {
        judge(&world, stack).exits(0);
        let stored = world.stored();
        assert_eq!([&stored["items"][0]["policy"], &stored["items"][0]["grade"]], ["public-api", "checked"]);
        world.run(&["replay", stored["run"].as_str().unwrap()]).exits(0);
    }
    world.run(&["verify", "T"]).exits(0);
    let linted = world.run(&["lint", "T", "--json", "--policy", "standard", "--policy", own]).json();
    assert_eq!(linted["needs_model"], json!([]));

    break_the_api(&world);
    judge(&world, &["standard", own]).exits(1).says("`total` changed");
    world.write("cart.py", "def total(prices, tax:\n");
    judge(&world, &["standard", own]).exits(3).says("does not parse");
}

#[test]
fn another_criterion_that_needs_a_model_is_refused_before_any_spend() {
    let world = shop();
    world.set_criteria(&[SENTENCE, "total adds the tax"]);
    judge(&world, &[PUBLIC_API.as_str()]).exits(2).says("criterion 2 (\"total adds the tax\") needs a model");
    assert!(world.history().is_empty());
}

#[test]
fn a_pass_of_the_criteria_role_takes_nothing_over() {
    let world = shop();
    world.set_criteria(&["cart.py exists"]);
    judge(&world, &["standard", "legacy"]).exits(2).says("standard answers it, but another policy wants a model");
}

#[test]
fn a_flag_takes_nothing_over_from_a_pin() {
    let (world, own) = (shop(), PUBLIC_API.as_str());
    world.run(&["policy", "pin", "standard"]).exits(0);
    commit_the_pin(&world);
    judge(&world, &[own]).exits(2).says("public-api settles it, but can only add to the gate");

    world.run(&["policy", "pin", "--add", own]).exits(0);
    world.judge_with(&["--trust-worktree"], []).exits(0);
    world.run(&["verify", "T"]).exits(1).says("diverges");

    commit_the_pin(&world);
    judge(&world, &[]).exits(0);
    world.run(&["verify", "T"]).exits(0);
}

#[test]
fn a_pin_that_the_change_brings_takes_nothing_over() {
    let world = shop();
    world.run(&["policy", "pin", PUBLIC_API.as_str()]).exits(0);
    judge(&world, &[]).exits(2).says("can only add to the gate");
    commit_the_pin(&world);
    judge(&world, &[]).exits(0);
}
