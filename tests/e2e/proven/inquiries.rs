//! `inquiries.wasm` is `examples/inquiries` as it was built for interface 1.1. It must load for ever: never rebuild it.

use super::python::*;
use super::*;

const COMPONENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/e2e/proven/inquiries.wasm");

#[track_caller]
fn judge(world: &World, rule: &str, base: &str, script: Vec<Step>) -> Outcome {
    world.judge_with(&["--policy", COMPONENT, "--set", &format!("inquiries.rule={rule}"), "--base", base], script)
}

#[test]
fn a_trial_takes_files_from_the_other_side() {
    let Some(Project(world)) = project(UNITTEST) else { return };
    world.set_criteria(&["units.py exists"]);
    world.write("units.py", fixed());
    judge(&world, "new-tests-fail-first", "HEAD", vec![]).exits(1).says("passes on the base's code too");
    world.write(TEST_FILE, with_test("self.assertEqual(units.size(5), '5 B')"));
    judge(&world, "new-tests-fail-first", "HEAD", vec![]).exits(0);
}

#[test]
fn a_trial_hands_back_a_report() {
    let world = World::new();
    world.write(".git/info/exclude", "lcov.info\n");
    world.set_config(
        r#"guards: {lint: false, test_command: "printf 'SF:src/calc.py\\nDA:5,1\\nDA:6,0\\n' >lcov.info"}"#,
    );
    judge(&world, "lines-are-covered", "HEAD", vec![]).exits(1).says("no test runs src/calc.py:6");
}

#[test]
fn the_commits_since_the_base_are_facts() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    world.git(&["commit", "-qam", "Add subtract"]);
    judge(&world, "commits-name-the-task", "HEAD~", vec![]).exits(1).says("lacks [T]");
    world.git(&["commit", "-q", "--amend", "-m", "[T] Add subtract"]);
    judge(&world, "commits-name-the-task", "HEAD~", vec![]).exits(0);
}

#[test]
fn a_question_goes_to_the_named_model() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "second");
    world.write("migrations/1.sql", "DROP TABLE users;\n");
    let script = vec![passing(), say("UNSAFE: it drops the users.")];
    judge(&world, "migrations-are-reviewed", "HEAD", script).exits(1).says("it drops the users.");
    assert_eq!(world.model.request(1).body["model"], "second");
}

#[test]
fn a_criterion_is_sent_back_to_the_named_model() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "second");
    let unsure = verdict(&[("PASS", EVIDENCE[0]), ("UNVERIFIED", "I did not open the README"), ("PASS", EVIDENCE[2])]);
    let sure = json!({"items": [{"criterion": 2, "detail": EVIDENCE[1], "status": "PASS"}]});
    judge(&world, "strong-model-on-doubt", "HEAD", vec![say(unsure), say(sure.to_string())]).exits(0);
    assert_eq!(world.model.request(1).body["model"], "second");
}
