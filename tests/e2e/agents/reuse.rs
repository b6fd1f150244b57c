//! `judge --reuse`.

use crate::support::*;

/// Whether `judge --reuse` did without the model. Any new reply passes.
#[track_caller]
fn reuses(world: &World, flags: &[&str]) -> bool {
    let reused = world.judge_with(&[&["--reuse", "--json"], flags].concat(), [passing()]).json()["reused"] == true;
    assert_eq!(world.model.requests().is_empty(), reused);
    reused
}

fn label(world: &World, label: &str) {
    world.run(&["label", world.stored()["run"].as_str().unwrap(), label]).exits(0);
}

#[test]
fn replies_are_reused_until_any_of_their_terms_changes() {
    let mut world = World::new();
    assert!(!reuses(&world, &[]) && reuses(&world, &[]) && reuses(&world, &[]));
    world.set_env("GITREINS_LLM_MODEL", "another");
    assert!(!reuses(&world, &[]));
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
    world.judge_with(&["--reuse"], [passing()]).exits(1).says("gives no example").says("Reused the model's replies");
    world.judge([passing()]).exits(0);
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.run(&["task", "complete", "T", "--reuse", "--markdown", "../verdict.md"]).exits(0);
    assert!(world.read("../verdict.md").contains("COMPLETE"));
    world.run(&["task", "get", "T"]).says("Status: complete");
    world.run(&["judge", "T", "--reuse", "--skip-tier2"]).exits(3);
}

#[test]
fn no_verdict_and_a_contradicted_one_are_judged_again() {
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
}

#[test]
fn replies_come_from_the_journal_and_not_from_an_edited_verdict() {
    let world = World::new();
    world.judge([failing()]).exits(1);
    let path = world.history().last().unwrap().join("verdict.json");
    let forged = world.read(&path).replace("INCOMPLETE", "COMPLETE").replace("\"FAIL\"", "\"PASS\"");
    world.write(&path, forged.replace("\"passed\": false", "\"passed\": true"));
    world.judge_with(&["--reuse"], [passing()]).exits(1);
}

#[test]
fn a_reusing_run_has_its_own_record_and_spends_nothing() {
    let world = World::new();
    let timed = "sh test.sh && echo \"in 0.$$s\"";
    world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: '{timed}'}}"));
    world.judge([look(), shell(timed), passing()]).exits(0);
    let first = world.stored()["run"].clone();
    for _ in 0..2 {
        assert!(reuses(&world, &[]));
        let stored = world.stored();
        assert!(stored["run"] != first && stored["replies_from"] == first, "{stored}");
        assert_eq!([&stored["usage"]["input_tokens"], &stored["usage"]["output_tokens"]], [0, 0]);
    }
    assert_eq!(world.read(".gitreins/usage.jsonl").lines().count(), 1);
    world.run(&["verify", "T", "--rerun"]).exits(0);
}

#[test]
fn guards_and_commands_run_again_after_a_change_to_a_dependency_or_a_variable() {
    let mut world = World::new();
    world.set_config("guards: {secrets: false, lint: false, test_command: 'sh test.sh && test -e build/dependency'}");
    world.set_criteria(&[CRITERIA[0], CRITERIA[1], "`test \"$MODE\" != broken` exits 0"]);
    let passes_two = || [say(verdict(&[("PASS", EVIDENCE[0]), ("PASS", EVIDENCE[1])]))];
    world.judge_with(&["--reuse"], []).exits(1);
    world.write("build/dependency", "");
    world.judge_with(&["--reuse"], passes_two()).exits(0);
    world.set_env("MODE", "broken");
    world.judge_with(&["--reuse"], passes_two()).exits(1);
    world.unset_env("MODE");
    std::fs::remove_file(world.repo.join("build/dependency")).unwrap();
    world.judge_with(&["--reuse"], []).exits(1).says("check tests");
}

#[test]
fn the_model_is_asked_from_the_first_result_that_differs() {
    let world = World::new();
    world.write("build/dependency", "KILO = 1000\n");
    world.judge([look(), shell("cat build/dependency"), passing()]).exits(0);
    world.write("build/dependency", "KILO = 1024\n");
    assert_eq!(world.judge_with(&["--reuse", "--json"], [failing()]).exits(1).json()["reused"], false);
    assert_eq!(world.model.requests().len(), 1);
    assert!(world.model.request(0).mentions("KILO = 1024") && world.model.request(0).mentions("a - b"));
    world.judge_with(&["--reuse"], [passing()]).exits(1);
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

#[test]
fn the_hook_runs_the_guards_again_whatever_the_model_said_before() {
    for (reply, words) in [(passing(), "is COMPLETE"), (say("Looks fine."), "NO VERDICT")] {
        let world = World::new();
        world.set_config(
            "guards: {secrets: false, lint: false, test_command: 'sh test.sh && test -e build/dependency'}",
        );
        world.run(&["task", "start", "T"]).exits(0);
        world.write("build/dependency", "");
        let event = serde_json::json!({"cwd": world.repo}).to_string();
        let stop = || super::fed(&world, world.program(BINARY).args(["hook", "run", "claude"]), &event);
        world.model.script([reply]);
        stop().exits(0).says(words);
        let paid = world.model.requests().len();

        std::fs::remove_file(world.repo.join("build/dependency")).unwrap();
        stop().exits(0).says("INCOMPLETE");
        world.write("build/dependency", "");
        stop().exits(0).says(words);
        assert_eq!(world.model.requests().len(), paid);
    }
}
