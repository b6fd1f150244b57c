//! The host's tool.

use super::*;

#[test]
fn a_test_runs_on_both_trees_and_leaves_nothing_behind() {
    let world = fixed();
    judge(&world, &[], [tries(seven_bytes()), rests_on_it("PASS")]).exits(0);
    assert!(world.model.request(0).mentions("def test_kilobytes"), "no existing test is shown");
    let result = world.model.request(1).last_text();
    assert!(result.contains("exit 0") && result.contains("On the base: exit 1") && result.contains("0 kB"), "{result}");
    assert_eq!(graded(&world), ("proved".into(), vec![true, false, false]));
    assert!(!world.repo.join(TRIED).exists());
    world.run(&["replay", &last_run(&world)]).exits(0);
    world.run(&["verify", "T", "--base", "HEAD", "--rerun"]).exits(0);
}

#[test]
fn a_test_cannot_bring_the_code_along() {
    let world = only_five();
    let result_of = |test: Value| {
        judge(&world, &["--set", "standard.retries=0"], [tries(test), rests_on_it("PASS")]).exits(3);
        world.model.request(1).last_text()
    };
    let mut replacing = seven_bytes();
    replacing["files"].as_array_mut().unwrap().push(json!({"path": "units.py", "text": in_bytes_if("n < 1000")}));
    assert!(result_of(replacing).contains("may not replace"));
    let mut editing = seven_bytes();
    editing["cmd"] = format!("cp units.py $TMPDIR; sed s/5/7/ $TMPDIR/units.py >units.py; {COMMAND}").into();
    assert!(result_of(editing).contains("changed units.py"));
    for path in ["../outside.py", "/tmp/test.py", ".git/hooks/pre-commit"] {
        assert!(result_of(json!({"cmd": "true", "files": [{"path": path, "text": ""}]})).contains("no plain path"));
    }
    assert!(result_of(json!({"cmd": "true", "files": "test.py"})).contains("must be a list"));
}

#[test]
fn a_test_gets_no_credentials_and_replays_with_a_secret_in_it() {
    let mut world = fixed();
    world.set_env("DEPLOY_TOKEN", "made-up-value-7Hq2Lm9Xc4");
    let mut test = seven_bytes();
    test["cmd"] = format!("echo \"token=${{DEPLOY_TOKEN:-unset}}\" {KEY} | tr = ' '; {COMMAND}").into();
    judge(&world, &[], [tries(test), rests_on_it("PASS")]).exits(0);
    assert!(world.model.request(1).last_text().contains("token unset"), "{}", world.model.request(1).last_text());
    world.run(&["replay", &last_run(&world)]).exits(0);
}

#[test]
fn a_failure_shows_its_values_and_its_test_can_be_written_out() {
    let world = only_five();
    let outcome = judge(&world, &[], [tries(seven_bytes()), rests_on_it("FAIL")]);
    outcome.exits(1).says("units.size(7)").says("'0 kB' != '7 B'").says(COMMAND).never_says("label");
    let run = last_run(&world);
    world.run(&["show", "--tests", &run]).exits(0).says("Wrote tests/test_tried.py").says(COMMAND);
    assert_eq!(world.read(TRIED), seven_bytes()["files"][0]["text"].as_str().unwrap());
    judge(&world, &[], []).exits(1).says("'0 kB' != '7 B'");
    world.write(TRIED, "mine\n");
    world.run(&["show", "--tests", &run]).exits(0).says("was not written");
    assert_eq!(world.read(TRIED), "mine\n");
}

#[test]
fn a_failure_keeps_the_spaces_in_its_values() {
    judge(&fixed(), &[], [tries(expecting(7, "7   B")), rests_on_it("FAIL")]).exits(1).says("'7 B' != '7   B'");
}

#[test]
fn a_change_that_does_not_fit_in_the_prompt_must_be_read() {
    let world = fixed();
    world.write("table.py", (0..4_000).map(|row| format!("ROW_{row} = {row}\n")).collect::<String>());
    let pass = || answers(item("PASS", definition()));
    judge(&world, &[], [pass(), pass(), pass()]).exits(3).says("table.py did not fit");
    let read = call("read_diff", json!({"path": "table.py"}));
    judge(&world, &[], [read, pass()]).exits(0).says("did not read all of the changes to table.py");
}
