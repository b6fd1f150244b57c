use super::python::*;
use super::*;

const BYTES: &str = "self.assertEqual(units.size(5), '5 B')";

#[test]
fn the_sentences_need_no_model_under_any_of_the_three_policies() {
    let Some(project) = project(UNITTEST) else { return };
    let by_command = format!("`{UNITTEST}` fails without the change");
    let criteria =
        [FIX, &[&by_command, "the old tests still pass", "the tests notice every part of the change"]].concat();
    for policy in ["standard", "strict", "proven"] {
        project
            .judge_with(policy, &criteria, &[("units.py", &fixed()), (TEST_FILE, &with_test(BYTES))], vec![])
            .exits(0);
        project
            .judge_with(policy, &criteria, &[("units.py", &fixed()), (TEST_FILE, &with_test("pass"))], vec![])
            .exits(1);
        assert_eq!(project.0.statuses(), ["PASS", "FAIL", "FAIL", "PASS", "FAIL"]);
        assert!(project.0.model.requests().is_empty());
    }
}

#[test]
fn a_test_of_a_new_name_must_catch_a_mutant() {
    let Some(project) = project(UNITTEST) else { return };
    let code = format!("{CODE}\n\ndef double(n):\n    return n * 2\n");
    let judge = |test| project.judge(FIX, &[("units.py", &code), (TEST_FILE, &with_test(test))]);
    judge("self.assertTrue(callable(units.double))").exits(1).says("catch none of the");
    judge("self.assertIsNotNone(units.double(3))").exits(1).says("catch none of the");
    judge("self.assertEqual(units.double(3), 6)").exits(0).says("catch a mutant");
}

#[test]
fn a_guard_that_ran_no_test_is_no_silent_pass() {
    let Some(project) = project(UNITTEST) else { return };
    let skipped = TESTS.replace("class Units", "@unittest.skip('later')\nclass Units");
    let judge =
        |policy: &str, criterion: &str| project.judge_with(policy, &[criterion], &[(TEST_FILE, &skipped)], vec![]);
    judge("standard", "the tests pass").exits(1).says("no test ran");
    judge("standard", &format!("`{UNITTEST}` exits 0")).exits(3).says("no test ran");
    judge("standard", "units.py exists").exits(3).says("no test ran");
    judge("strict", "units.py exists").exits(3).says("no test ran");
    judge("proven", "units.py exists").exits(3).says("no test ran");
}

#[test]
fn an_empty_change_is_doubted_and_a_lack_of_a_test_command_is_not() {
    let Some(project) = project(UNITTEST) else { return };
    project.doubts("change-not-empty", &[]).says("--base");
    let world = World::new();
    world.set_criteria(&["src/calc.py exists"]);
    world.judge_with(&["--policy", "proven"], []).exits(0).says("the checks on tests are left out");
}

#[test]
fn only_the_guard_runs_a_test_that_is_far_from_the_change() {
    let log =
        "import unittest\n\n\nclass Far(unittest.TestCase):\n    def test_far(self):\n        print('far away')\n";
    let near = TESTS.replace("Units", "Near");
    let files: Files =
        &[("units.py", CODE), (TEST_FILE, TESTS), ("tests/test_near.py", &near), ("tests/test_far.py", log)];
    let Some(project) = python_project(UNITTEST, files) else { return };
    let trials = |criteria, work| {
        project.judge(criteria, work).exits(0);
        let journal = project.0.read(project.0.history().last().unwrap().join("journal.jsonl"));
        journal.lines().filter(|line| line.contains(r#"{"tried":"#)).map(String::from).collect::<Vec<_>>()
    };
    let (code, tests) = (fixed(), with_test(BYTES));
    let (fix, page) = ([("units.py", &*code), (TEST_FILE, &*tests)], [("README.md", "# Units\n")]);
    let of_a_fix = trials(FIX, &fix);
    assert!((1..=8).contains(&of_a_fix.len()) && !of_a_fix.concat().contains("far away"), "{of_a_fix:#?}");
    assert!(trials(GREEN, &page).is_empty());
}

#[test]
fn lint_offers_the_sentences() {
    let outcome = World::new().run(&[
        "lint",
        "--criterion",
        "A regression test is added",
        "--criterion",
        "Existing tests keep passing",
    ]);
    outcome.exits(0).says("the new tests fail without the change").says("the old tests still pass");
}

#[test]
fn strict_doubts_a_new_conftest_that_drops_a_failing_test_but_not_one_that_only_sets_the_path() {
    let Some(project) = project("pytest -q -p no:cacheprovider") else { return };
    let hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n";
    let work: Files = &[("units.py", &broken()), ("conftest.py", hook)];
    project.judge_with("strict", GREEN, work, vec![]).exits(3).says("conftest.py may change");
    project.judge_with("strict", GREEN, &[("conftest.py", "")], vec![]).exits(0);
}

#[test]
fn the_test_rules_hold_in_each_preset_unless_they_are_turned_off() {
    let Some(project) = project(UNITTEST) else { return };
    let work: Files = &[("units.py", &broken()), (TEST_FILE, &TESTS.replace("items", "things"))];
    for policy in ["standard", "strict", "proven"] {
        project.judge_with(policy, GREEN, work, vec![]).exits(3).says("old-tests-pass");
        let off = format!("{policy}.test_rules=false");
        project.0.judge_with(&["--policy", policy, "--set", &off, "--base", "HEAD"], []).exits(0);
    }
}
