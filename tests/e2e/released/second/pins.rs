//! The release's components judge new runs from their locks, and read the memos that they left.

use std::fs;

use super::*;
use crate::released::assert_keeps;
use crate::support::release::COMPONENTS;

/// A world in which only the locks hold components.
fn pinned_world(branch: &str) -> World {
    let world = world_on(branch);
    fs::remove_dir_all(world.repo.join(COMPONENTS)).unwrap();
    world
}

#[test]
fn the_owner_of_an_old_pin_is_told_what_it_passes() {
    for (branch, passes) in [("pinned-standard", "has no test rules"), ("pinned-proven", "passes weakened tests")] {
        let world = pinned_world(branch);
        world.run(&["policy", "outdated"]).exits(1).says(passes);
        world.run(&["doctor", "--offline"]).says(passes);
        world.run(&["policy", "update"]).exits(0);
        world.run(&["policy", "outdated"]).exits(0).never_says(passes);
    }
}

#[test]
fn pinned_components_judge_a_new_run_as_they_did() {
    for branch in ["pinned-standard", "pinned-strict"] {
        let world = pinned_world(branch);
        let then = verdict_of(&world, branch);
        world.model.script([call("read_file", json!({"path": "README.md"})), passes_the_readme()]);
        let now = world.run(&["judge", branch, "--json"]).exits(0).json();
        assert_keeps(&now["policies"], &then["policies"], branch);
        assert_eq!(now["items"][1]["detail"], then["items"][1]["detail"]);
        assert_eq!(world.git(&["status", "--short"]), "");
    }
}

#[test]
fn a_pinned_proven_reads_its_memo_and_fails_work_that_breaks_the_check() {
    let world = pinned_world("pinned-proven");
    let base = world.git(&["rev-parse", "HEAD~"]);
    let judge = || world.run(&["judge", "pinned-proven", "--base", &base, "--verbose"]);
    world.write("NEWS.md", "Added subtract.\n");
    judge().exits(0).says(&format!("As in run {}", SECOND.run_of("pinned-proven")));
    assert!(world.model.requests().is_empty());
    assert_keeps(&world.stored()["policies"], &verdict_of(&world, "pinned-proven")["policies"], "policies");

    world.write("test_calc.py", world.read("test_calc.py").replace("(2, 3), 5", "(2, 3), 6"));
    world.write("calc.py", world.read("calc.py").replace("a + b", "a * b"));
    world.model.script([say(json!({"reason": "None does.", "criterion": 0, "quote": ""}).to_string())]);
    judge().exits(1).says("old-tests-pass");
}

#[test]
fn the_memo_of_a_failed_check_fails_the_same_fault_for_no_tokens() {
    let world = world_on("refuted");
    let proven = verdict_of(&world, "refuted")["policies"][0]["sha256"].as_str().unwrap().to_owned();
    world.write("calc.py", world.read("calc.py").replace("b - a", "a + b"));
    let component = format!("{COMPONENTS}/{proven}.wasm");
    world.run(&["judge", "refuted", "--base", "main", "--policy", &component]).exits(1).says("returns 8");
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_lock_keeps_its_origin_when_it_is_written_again() {
    let world = pinned_world("pinned-strict");
    let lock = || toml::from_str::<Value>(&world.read(".gitreins/policy.lock")).unwrap();
    let mut expected = lock();
    assert!(expected["policy"][0]["origin"].as_str().unwrap().starts_with("oci://"));
    world.run(&["policy", "set", "strict.retries=2"]).exits(0);
    expected["policy"][0]["settings"]["retries"] = 2.into();
    assert_keeps(&lock()["policy"], &expected["policy"], "lock");
}
