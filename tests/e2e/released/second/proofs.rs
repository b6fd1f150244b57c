//! The release's trials, questions and proofs are shown and run again, and its passes still open the merge gate.

use std::fs;

use super::*;

const PASSES: [&str; 7] =
    ["trials", "revision", "proved", "excused", "pinned-standard", "pinned-strict", "pinned-proven"];

#[test]
fn trials_questions_and_proofs_are_shown() {
    let world = SECOND.world();
    let shown = world.run(&["show", &SECOND.run_of("proved")]);
    shown.exits(0).says("`subtract(5, 3)` returns 2").says("exited 1 on the base").says("\"about\": \"behaviour\"");
    world.run(&["show", &SECOND.run_of("excused")]).exits(0).says("The criterion asks for text.");
    world.run(&["show", &SECOND.run_of("revision")]).exits(0).says("by copy");
}

#[test]
fn every_pass_verifies() {
    let world = SECOND.world();
    for branch in PASSES {
        world.git(&["switch", "-q", branch]);
        assert_eq!(world.run(&["verify", branch, "--json"]).exits(0).json()["run"], SECOND.run_of(branch));
    }
    world.git(&["switch", "-q", "remembered"]);
    world.run(&["verify", "remembered", "--base", "main"]).exits(0);
}

#[test]
fn the_proofs_of_a_pass_hold_when_they_run_again() {
    let world = SECOND.world();
    for branch in ["revision", "proved", "excused"] {
        world.git(&["switch", "-q", branch]);
        world.run(&["verify", branch, "--rerun"]).exits(0);
    }
}

#[test]
fn what_was_no_pass_does_not_verify() {
    let world = SECOND.world();
    for (branch, words) in [("refuted", "is INCOMPLETE"), ("doubted", "is UNOBTAINED"), ("killed", "NOT VERIFIED")] {
        world.git(&["switch", "-q", branch]);
        world.run(&["verify", branch]).exits(1).says(words);
    }
}

#[test]
fn a_recorded_trial_runs_again() {
    SECOND.world().run(&["replay", &SECOND.run_of("trials"), "--trial", "1"]).exits(0).says("test_add");
}

#[test]
fn git_storage_alone_holds_the_runs_and_the_label() {
    let world = world_on("proved");
    fs::remove_dir_all(world.repo.join(".gitreins/history")).unwrap();
    let shown = world.run(&["show", &SECOND.run_of("refuted"), "--json"]).exits(0).json();
    assert_eq!([&shown["storage"], &shown["label"]], ["git", "fail"]);
    world.run(&["verify", "proved"]).exits(0);
}
