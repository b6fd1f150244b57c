//! Tier 1, through `guard` and before the model in `judge`.

mod default_commands;
mod projects;
mod secrets;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".gitreins/config.yaml";

/// In two halves, so that scanners do not take this file for a leak.
fn token() -> String {
    ["ghp", "_4fT9qLx2Vb7Zc1Kd8Rw3Yh6Nm5Js0PeAuGiO"].concat()
}

/// A world with these guards on and the others off, and a `PATH` that has no linter, test runner or gitleaks.
fn world(guards: &str) -> World {
    let mut world = World::new();
    let bin = world.home.join("bin");
    fs::create_dir_all(&bin).unwrap();
    for name in ["git", "sh", "bash", "grep", "sleep", "cat"] {
        link(&world, name);
    }
    world.set_env("PATH", bin);
    let off = ["secrets", "lint", "tests"].into_iter().filter(|name| !guards.contains(&format!("{name}:")));
    let off: String = off.map(|name| format!("{name}: false, ")).collect();
    world.set_config(&format!("guards: {{{off}{guards}}}"));
    world
}

/// Puts one of this machine's programs on the world's `PATH`.
fn link(world: &World, name: &str) {
    let folders = std::env::var_os("PATH").unwrap();
    if let Some(found) = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|it| it.exists()) {
        symlink(found, world.home.join("bin").join(name)).unwrap();
    }
}

fn install(world: &World, name: &str, script: &str) {
    let path = world.home.join("bin").join(name);
    world.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn guard(world: &World) -> Outcome {
    world.run(&["guard", "--scope", "working-tree"])
}

#[test]
fn passing_guards_give_an_evidence_document() {
    let world = world("secrets: true, lint: true, lint_command: 'true', tests: true, test_command: sh test.sh");
    world.git(&["add", "-A"]);
    world.run(&["guard", "--quality-async"]).exits(0).says("Tier 1 Guards: PASS").says("✓ tests — 2 passed");
    let document = world.run(&["guard", "--json"]).exits(0).json();
    assert_eq!((&document["scope"], &document["outcome"]), (&json!("staged"), &json!("pass")));
    assert_eq!(
        document["checks"][2],
        json!({"id": "tests", "outcome": "pass", "passed": true, "summary": "2 passed\n"})
    );
    assert_eq!(document["metadata"]["changedFileCount"], 2);
}

#[test]
fn a_failing_test_is_shown_with_its_output() {
    let world = world(r#"tests: true, test_command: 'echo expected 3; printf "\033[2Jgot 4\n"; exit 1'"#);
    guard(&world).exits(1).says("Tier 1 Guards: FAIL").says("expected 3").says("got 4").never_says("\x1b");
}

#[test]
fn with_nothing_staged_the_tests_are_skipped_unless_asked_for() {
    let world = world("tests: true, test_command: sh test.sh");
    world
        .run(&["guard"])
        .exits(2)
        .says("tests=no staged files")
        .says("allow_skips")
        .says("`git add`, pass --scope working-tree or --full");
    assert_eq!(world.run(&["guard", "--json"]).exits(2).json()["passed"], false);
    world.run(&["guard", "--full"]).exits(0).says("2 passed");
}

#[test]
fn a_check_that_is_switched_on_and_not_run_obeys_allow_skips() {
    for (guards, id) in [
        ("lsp: true", "lsp"),
        ("security_scan: {enabled: true}", "security_scan"),
        ("lint: true", "lint"),
        ("lint: true, lint_command: no-such-linter --all", "lint"),
        ("tests: true, test_command: 'echo GITREINS_SKIP: tests=no database'", "tests"),
    ] {
        guard(&world(guards)).exits(2).says(&format!("{id} — skipped"));
        guard(&world(&format!("{guards}, allow_skips: true"))).exits(0).says(&format!("DEGRADED PASS (skips: {id}="));
    }
}

#[test]
fn a_timeout_or_a_test_command_that_is_not_found_never_passes() {
    guard(&world("allow_skips: true, tests: true, test_command: no-such-runner")).exits(1).says("not found");
    guard(&world("allow_skips: true, lint: true, lint_command: ./lint.sh")).exits(1).says("not found");
    let slow = world("allow_skips: true, tests: true, test_command: sleep 600, test_timeout: 1");
    guard(&slow).exits(1).says("timed out after 1s");
}

#[test]
fn a_change_cannot_edit_its_own_guards() {
    let world = world("tests: true, test_command: 'false'");
    world.write(CONFIG, world.read(CONFIG).replace("'false'", "'true'"));
    guard(&world).exits(1).says("--trust-worktree");
    world.run(&["guard", "--scope=working-tree", "--trust-worktree"]).exits(0);
    fs::remove_file(world.repo.join(CONFIG)).unwrap();
    guard(&world).exits(1);
}

#[test]
fn a_change_of_layout_is_no_edit_of_the_guards() {
    let world = world("tests: true, test_command: 'true'");
    world.write(
        CONFIG,
        "\u{feff}# Ours\r\nguards:\r\n  test_command: true\r\n  tests: yes\r\n  lint: no\r\n  secrets: off\r\n",
    );
    guard(&world).exits(0).never_says("warning");
}

#[test]
fn finding_no_tests_is_excused_only_if_the_base_has_none() {
    let world = world("tests: true, allow_skips: true");
    install(&world, "pytest", "echo no tests ran; exit 5");
    guard(&world).exits(0).says("no tests for pytest");
    world.write("test_calc.py", "def test_add(): assert False\n");
    world.commit(&["test_calc.py"]);
    fs::remove_file(world.repo.join("test_calc.py")).unwrap();
    guard(&world).exits(1);
}

#[test]
fn a_repository_with_no_commit_is_checked() {
    let world = world("secrets: true");
    world.git(&["checkout", "-q", "--orphan", "fresh"]);
    world.write("token.txt", token());
    world.git(&["add", "-A"]);
    world.run_in("src", &["guard"]).exits(1).says("token.txt:1:");
}

#[test]
fn slips_in_the_guards_are_named() {
    guard(&world("test_comand: x")).exits(0).says("did you mean `test_command`?");
    guard(&world("lint: maybe")).exits(2).says("config.yaml:1: guards.lint");
    guard(&world("test_timeout: 0")).exits(2).says("guards.test_timeout");
}

#[test]
fn a_failed_guard_is_incomplete_without_paying_the_model() {
    let world = world("tests: true, test_command: 'false'");
    world.judge([passing()]).exits(1).says("INCOMPLETE");
    assert_eq!(world.model.requests().len(), 0);
    assert_eq!(world.stored()["stages"]["tier1"]["passed"], false);
}

#[test]
fn a_missing_check_is_unobtained_without_paying_the_model() {
    let world = world("lsp: true");
    world.judge([passing()]).exits(3).says("lsp");
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn the_model_sees_the_guards_and_the_verdict_records_them() {
    let world = world("tests: true, test_command: sh test.sh, lsp: true, allow_skips: true");
    world.judge([passing()]).exits(0);
    assert!(world.model.request(0).mentions("2 passed"));
    let stages = &world.stored()["stages"];
    assert_eq!(
        stages["tier1"]["steps"][0],
        json!({"id": "tests", "type": "script", "passed": true, "output": "2 passed\n", "error": "", "data": {"exit_code": 0, "command": "sh test.sh"}})
    );
    assert_eq!((&stages["tier1"]["degraded"], &stages["tier1"]["skipped_steps"]), (&json!(true), &json!(["lsp"])));
    assert_eq!(stages["tier2"]["steps"][0]["type"], "ai_eval");
}

#[test]
fn a_skip_line_counts_in_the_middle_of_long_output() {
    for lines in [1_000, 30_000] {
        let world = world("tests: true, test_command: cat log");
        let filler = "one more line\n".repeat(lines);
        world.write("log", format!("{filler}GITREINS_SKIP: tests=no database\n{filler}"));
        guard(&world).exits(2).says("the script skipped tests=no database");
    }
}

#[test]
fn an_older_base_is_named_with_the_way_to_move_it() {
    for (old, code) in [("lint: maybe", 2), ("tests: true, test_command: 'false'", 1)] {
        let world = world(old);
        let base = world.git(&["rev-parse", "HEAD"]);
        world.run(&["task", "start", "T"]).exits(0);
        world.set_config("");
        world.judge([passing()]).exits(code).says(&format!("The base is {}", &base[..8])).says("--base COMMIT");
        world.run(&[&["task", "create", "T", "Add subtract", "--force"], &CRITERIA[..]].concat()).exits(0);
        world.run(&["task", "start", "T"]).exits(0);
        world.judge([passing()]).exits(0);
    }
}

#[test]
fn the_default_guards_run_beside_a_first_config_that_is_looser() {
    let world = world("");
    world.git(&["rm", "-q", CONFIG]);
    world.git(&["commit", "-qm", "Remove the config"]);
    world.run(&["init"]).exits(0);
    world.judge([]).never_says("default guards");
    world.write(CONFIG, "guards: {secrets: false, test_command: sh test.sh}");
    world.judge([passing()]).exits(0).says("less than the default guards: it switches off secrets, replaces tests");
    install(&world, "pytest", "echo the suite is red; exit 1");
    for config in
        ["guards: {tests: false}", "guards: {test_command: sh test.sh}", "pipeline: {stages: [{type: ai_eval}]}"]
    {
        world.write(CONFIG, config);
        world.judge([]).exits(1).says("the suite is red").says("until the config is in the base commit");
    }
    world.write(CONFIG, "guards: {tests: false}");
    world.judge_with(&["--trust-worktree"], [passing()]).exits(0).never_says("default guards");
}
