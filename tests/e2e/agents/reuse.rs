//! `judge --reuse`.

use crate::support::*;

/// Whether `judge --reuse` gave a stored verdict. Any new run passes.
#[track_caller]
fn reuses(world: &World, flags: &[&str]) -> bool {
    let runs = world.history().len();
    let reused = world.judge_with(&[&["--reuse", "--json"], flags].concat(), [passing()]).json()["reused"] == true;
    assert_eq!(world.history().len(), runs + usize::from(!reused));
    reused
}

fn label(world: &World, label: &str) {
    world.run(&["label", world.stored()["run"].as_str().unwrap(), label]).exits(0);
}

#[test]
fn a_verdict_stands_until_any_of_its_terms_changes() {
    let world = World::new();
    assert!(!reuses(&world, &[]) && reuses(&world, &[]));
    world.write("NEWS.md", "Sums\n");
    assert!(!reuses(&world, &[]));
    assert!(!reuses(&world, &["--policy", "frugal"]));
    assert!(!reuses(&world, &["--set", "standard.retries=0"]));
    assert!(reuses(&world, &["--max-iterations", "5"]));
    world.commit(&["NEWS.md"]);
    assert!(!reuses(&world, &[]) && reuses(&world, &["--base", "HEAD~1"]));
    world.set_criteria(&[CRITERIA[0], CRITERIA[1], "add is as it was"]);
    assert!(!reuses(&world, &[]));
}

#[test]
fn a_reused_verdict_does_all_that_a_new_one_would_and_needs_no_model() {
    let mut world = World::new();
    world.judge([failing()]).exits(1);
    world.judge_with(&["--reuse"], [passing()]).exits(1).says("gives no example").says("Reused the run");
    world.judge([passing()]).exits(0);
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.run(&["task", "complete", "T", "--reuse", "--markdown", "../verdict.md"]).exits(0);
    assert!(world.read("../verdict.md").contains("COMPLETE"));
    world.run(&["task", "get", "T"]).says("Status: complete");
    world.run(&["judge", "T", "--reuse", "--skip-tier2"]).exits(3);
}

#[test]
fn no_verdict_a_contradicted_one_and_an_edited_one_are_judged_again() {
    let world = World::new();
    world.judge([http(401, "{}")]).exits(3);
    assert!(!reuses(&world, &[]));
    label(&world, "pass");
    assert!(reuses(&world, &[]));
    label(&world, "fail");
    assert!(!reuses(&world, &[]));
    world.judge([failing()]).exits(1);
    label(&world, "pass");
    assert!(!reuses(&world, &[]));

    world.judge([failing()]).exits(1);
    let path = world.history().last().unwrap().join("verdict.json");
    let forged = world.read(&path).replace("INCOMPLETE", "COMPLETE").replace("\"FAIL\"", "\"PASS\"");
    world.write(&path, forged.replace("\"passed\": false", "\"passed\": true"));
    assert!(!reuses(&world, &[]));
}

#[test]
fn a_verdict_that_commits_may_change_does_not_outlive_them() {
    let world = World::new();
    world.set_criteria(&["`git log --format=%s | grep -q Refs` exits 0"]);
    world.run(&["task", "start", "T"]).exits(0);
    world.run(&["judge", "--reuse"]).exits(1);
    world.git(&["commit", "-qam", "Refs: T"]);
    world.run(&["judge", "--reuse"]).exits(0);
    world.git(&["commit", "-q", "--amend", "-m", "Add subtract"]);
    world.run(&["judge", "--reuse"]).exits(1);
}
