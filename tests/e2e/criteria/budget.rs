//! A run ends within its caps, whatever the model does.

use crate::support::*;

/// Work that never repeats.
fn wander() -> Vec<Step> {
    (0..40).map(|n| shell(&format!("echo part{n}"))).collect()
}

#[test]
fn the_last_turn_demands_the_verdict() {
    let world = World::new();
    let script = wander().into_iter().take(4).chain([passing()]);
    world.judge_with(&["--max-iterations", "6"], script).exits(0);
    assert!(!world.model.request(3).mentions("your last turn"));
    assert!(world.model.request(4).last_text().contains("your last turn"));
}

#[test]
fn each_cap_ends_a_run_and_is_named() {
    for (flag, value, reason) in [
        ("--max-iterations", "4", "max_iterations"),
        ("--max-input-tokens", "8k", "max_input_tokens"),
        ("--max-output-tokens", "150", "max_output_tokens"),
    ] {
        let world = World::new();
        world.judge_with(&[flag, value], wander()).exits(3);
        assert_eq!(world.stored()["reason"], reason);
        assert!(world.model.saw("your last turn"), "{flag}");
    }
}

#[test]
fn a_poll_is_nudged_and_then_stopped() {
    let world = World::new();
    world.judge((1..9).map(|n| shell(&format!("sleep 0.0{n}; date +%T.%N; echo waiting")))).exits(3);
    assert_eq!(world.stored()["reason"], "stall");
    assert_eq!(world.model.requests().len(), 5);
    assert!(world.model.request(3).last_text().contains("repeating"));
}

#[test]
fn frugal_stops_a_run_that_finds_nothing() {
    let world = World::new();
    world.judge_with(&["--policy", "frugal"], wander()).exits(3);
    assert_eq!(world.stored()["reason"], "no_progress");
    assert_eq!(world.model.requests().len(), 8);
}
