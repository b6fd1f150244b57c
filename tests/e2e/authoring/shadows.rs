//! What an author learns of a candidate that does not gate yet.

use super::own_sentences::{PUBLIC_API, break_the_api, shop};
use crate::replay::prose;
use crate::support::World;

#[test]
fn a_shadow_says_why_it_refuses() {
    let world = shop();
    break_the_api(&world);
    let flags = ["--policy", PUBLIC_API.as_str(), "--shadow", PUBLIC_API.as_str()];
    let why = "criterion 1: the public API is unchanged: cart.py: `total` changed";
    world.judge_with(&flags, []).exits(1).says(&format!("INCOMPLETE: {why}"));
    let stored = world.stored();
    assert!(stored["shadows"][0]["message"].as_str().unwrap().starts_with(why), "{}", stored["shadows"]);
    world.run(&["show", stored["run"].as_str().unwrap()]).says(&format!("INCOMPLETE: {why}"));
}

#[test]
fn a_shadow_says_why_it_passes_what_the_gate_does_not() {
    let world = World::new();
    world.judge_with(&["--shadow", "legacy"], [prose()]).exits(3).says("Shadow legacy: COMPLETE: criterion 1 passes");
}

#[test]
fn a_list_of_disputes_says_which_runs_were_not_compared() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    world.judge([]).exits(0);
    world.run(&["compare", "standard", "legacy", "--unlabelled"]).exits(0).says("1 run diverged").says("--rerun");
}
