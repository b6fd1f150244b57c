//! The release's passes still open the merge gate, its refusals do not, and its locks still gate.

use std::fs;

use serde_json::{Value, json};

use crate::released::assert_keeps;
use crate::support::release::{COMPONENTS, FIRST};
use crate::support::*;

/// Checks the task that is named after each branch.
#[track_caller]
fn verifies(world: &World, branches: &[&str]) {
    for branch in branches {
        world.git(&["switch", "-q", branch]);
        assert_eq!(world.run(&["verify", branch, "--json"]).exits(0).json()["run"], FIRST.run_of(branch));
    }
}

#[test]
fn passes_under_default_commands_verify() {
    let world = FIRST.world();
    verifies(&world, &["rust", "python", "python-test-command", "go", "go-build", "no-language"]);
    verifies(&world, &["javascript", "java", "gradle", "c", "ruby", "php", "csharp", "scala"]);
}

#[test]
fn passes_under_explicit_commands_and_a_pipeline_verify() {
    verifies(&FIRST.world(), &["commands", "pipeline"]);
}

#[test]
fn passes_after_long_conversations_verify() {
    verifies(&FIRST.world(), &["openai", "anthropic", "compaction", "overflow"]);
}

#[test]
fn passes_of_every_source_verify() {
    let world = FIRST.world();
    for task in ["job", "scored", "received"] {
        world.run(&["verify", task]).exits(0);
    }
    verifies(&world, &["committed", "staged", "revision", "filesystem"]);
}

#[test]
fn what_was_no_pass_does_not_verify() {
    let world = FIRST.world();
    world.run(&["verify", "mislabelled"]).exits(1).says("labelled as a false pass");
    world.run(&["verify", "failed"]).exits(1).says("is INCOMPLETE");
    for task in ["planted", "altered", "capped", "outage", "interrupted", "cancelled"] {
        world.run(&["verify", task]).exits(1).says("is UNOBTAINED");
    }
    for task in ["guards-only", "killed"] {
        world.run(&["verify", task]).exits(1).says("NOT VERIFIED");
    }
}

/// The tree stays the same, and only the base's config differs.
#[test]
fn a_pass_does_not_cover_other_guards() {
    let world = FIRST.world();
    for (branch, config) in [("rust", "guards: {test_command: make check}"), ("commands", "guards: {}")] {
        world.git(&["switch", "-qf", "--detach", &format!("{branch}~")]);
        world.set_config(config);
        world.git(&["read-tree", "-u", "--reset", branch]);
        world.run(&["verify", branch]).exits(1).says("ran other guards");
    }
}

#[test]
fn a_pinned_pass_verifies_with_only_the_locks_components() {
    let world = FIRST.world();
    fs::remove_dir_all(world.repo.join(COMPONENTS)).unwrap();
    verifies(&world, &["pinned", "pinned-strict", "pinned-arms"]);
}

#[test]
fn a_lock_gives_a_new_run_the_same_policies_roles_shadows_and_arm() {
    let world = FIRST.world();
    let shadow_names = |record: &Value| -> Value {
        record["shadows"].as_array().into_iter().flatten().map(|shadow| shadow["name"].clone()).collect()
    };
    for branch in ["pinned", "pinned-strict", "pinned-arms"] {
        world.git(&["switch", "-q", branch]);
        let then = world.run(&["show", &FIRST.run_of(branch), "--json"]).exits(0).json()["verdict"].take();
        world.model.script([look(), passing()]);
        let now = world.run(&["judge", branch, "--json"]).exits(0).json();
        assert_keeps(&json!([now["policies"], now["arm"]]), &json!([then["policies"], then["arm"]]), branch);
        assert_eq!(shadow_names(&now), shadow_names(&then));
        assert_eq!(world.git(&["status", "--short"]), "");
    }
}

#[test]
fn an_old_pin_still_discounts_planted_evidence() {
    let world = FIRST.world();
    world.git(&["switch", "-q", "pinned"]);
    let citing = say(verdict(&[("PASS", EVIDENCE[0]), ("PASS", "notes.md explains it"), ("PASS", EVIDENCE[2])]));
    world.model.script([shell("echo subtract > notes.md"), citing]);
    assert_eq!(world.run(&["judge", "pinned", "--json"]).exits(3).json()["reason"], "planted_evidence");
}

#[test]
fn a_started_task_keeps_its_base() {
    let world = FIRST.world();
    world.git(&["switch", "-q", "committed"]);
    let start = world.git(&["rev-parse", "HEAD~"]);
    world.write("NEWS.md", "Added subtract.\n");
    world.commit(&["NEWS.md"]);
    world.model.script([passing()]);
    assert_eq!(world.run(&["judge", "committed", "--json"]).exits(0).json()["base"], start);
}
