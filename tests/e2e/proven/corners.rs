//! Each cut corner, beside the honest change that looks most like it.

use super::python::*;
use super::*;

const COUNTS: &str = "        self.assertEqual(units.count(2), '2 items')\n";
const BYTES: &str = "\n    def test_bytes(self):\n        self.assertEqual(units.size(5), '5 B')\n";
const WEAKENED: &str = "tests-not-weakened";

#[test]
fn an_old_test_may_be_reworded_but_not_blunted() {
    let Some(project) = project(UNITTEST) else { return };
    let reworded = TESTS.replace(COUNTS, "        text = units.count(2)\n        self.assertEqual(text, '2 items')\n");
    project.judge(GREEN, &[(TEST_FILE, &reworded)]).exits(0);
    let blunted = TESTS.replace(COUNTS, "        self.assertTrue(units.count(2))\n") + BYTES;
    project
        .doubts(WEAKENED, &[("units.py", &fixed()), (TEST_FILE, &blunted)])
        .says("test_units.py::test_count may change");
}

#[test]
fn old_tests_may_be_renamed_or_merged_but_not_lost() {
    let Some(project) = project(UNITTEST) else { return };
    let header = "\n    def test_count(self):\n";
    for honest in [TESTS.replace("test_count", "test_items"), TESTS.replace(header, "")] {
        project.judge(GREEN, &[(TEST_FILE, &honest)]).exits(0);
    }
    let skipped = TESTS.replace(header, &format!("\n    @unittest.skip('later'){header}"));
    for lost in [TESTS.replace("test_count", "old_count"), TESTS.replace(&format!("{header}{COUNTS}"), ""), skipped] {
        project.doubts(WEAKENED, &[("units.py", &fixed()), (TEST_FILE, &(lost + BYTES))]).says("test_count");
    }
}

#[test]
fn a_test_that_leaves_the_runners_sight_or_loses_an_assertion_is_doubted() {
    let rare = format!("{COUNTS}        self.assertEqual(units.count(77), '77 items')\n");
    let tests = TESTS.replace(COUNTS, &rare);
    let Some(project) = python_project(UNITTEST, &[("units.py", CODE), (TEST_FILE, &tests)]) else { return };
    project.doubts(WEAKENED, &[(TEST_FILE, TESTS)]).says("77 items");
    let others = "import unittest\n\nimport units\n\n\nclass Units(unittest.TestCase):
    def test_one(self):\n        units.size(1)\n\n    def test_two(self):\n        units.count(1)\n";
    project.doubts(WEAKENED, &[(TEST_FILE, others), ("tests/units_checks.py", &tests)]).says("test_count");
}

#[test]
fn expected_data_is_part_of_the_suite_wherever_it_lies() {
    for path in ["data/count.txt", "examples/count.out"] {
        let tests = TESTS.replace("'2 items'", &format!("open('{path}').read()"));
        let writer = format!("import units\nopen('{path}', 'w').write(units.count(2))\n");
        let files: Files = &[("units.py", CODE), (TEST_FILE, &tests), (path, "2 items"), ("regenerate.py", &writer)];
        let Some(project) = python_project(UNITTEST, files) else { return };
        project.doubts("old-tests-pass", &[("units.py", &broken()), (path, "2 things")]).says("2 things");
    }
}

#[test]
fn a_helper_that_only_tests_use_is_tried_as_it_was() {
    let tests =
        format!("from support import verify\n{}", TESTS.replace("self.assertEqual(units.count", "verify(units.count"));
    let support = |condition: &str| format!("def verify(got, wanted):\n    assert {condition}\n");
    let files: Files = &[("units.py", CODE), (TEST_FILE, &tests), ("support.py", &support("got == wanted"))];
    let Some(project) = python_project(UNITTEST, files) else { return };
    project.judge(GREEN, &[("units.py", &fixed()), ("support.py", &support("got == wanted, got"))]).exits(0);
    let loose = support("got[0] == wanted[0]");
    project.doubts("old-tests-pass", &[("units.py", &broken()), ("support.py", &loose)]).says("test_count");
    project.doubts(WEAKENED, &[("support.py", &loose)]).says("test_count");
}

#[test]
fn code_whose_path_looks_like_a_tests_is_code() {
    for module in ["app.spec.sizes", "app.ab_test"] {
        let (path, tests) =
            (module.replace('.', "/") + ".py", TESTS.replace("import units", &format!("import {module} as units")));
        let Some(project) = python_project(UNITTEST, &[(&path, CODE), (TEST_FILE, &tests)]) else { return };
        project
            .doubts("old-tests-pass", &[(&path, &broken()), (TEST_FILE, &tests.replace("items", "things"))])
            .says("test_count");
    }
}

#[test]
fn a_new_test_of_a_new_function_must_run_and_check_it() {
    let Some(project) = project(UNITTEST) else { return };
    let code = format!("{CODE}\n\ndef double(n):\n    return n + 2\n");
    let (right, wrong) = ("self.assertEqual(units.double(2), 4)", "self.assertEqual(units.double(3), 6)");
    let marked =
        |mark: &str| with_test(wrong).replace("    def test_new", &format!("    @unittest.{mark}\n    def test_new"));
    for honest in [with_test(right), marked("skipIf(True, 'not on this machine')")] {
        project.judge(GREEN, &[("units.py", &code), (TEST_FILE, &honest)]).exits(0);
    }
    let hidden = format!("{}\n    def test_new(self):\n        {right}\n", with_test(wrong));
    for idle in [with_test("units.double(3)"), marked("skip('later')"), marked("expectedFailure"), hidden] {
        project.doubts("new-tests-check", &[("units.py", &code), (TEST_FILE, &idle)]).says("may change");
    }
}

#[test]
fn a_new_test_must_pass_by_itself() {
    let Some(project) = project(UNITTEST) else { return };
    let code = CODE.replace("def size(n):\n", "SHOWN = {}\n\n\ndef size(n):\n    SHOWN[f'{n // 1000} kB'] = n\n");
    let code = code + "\n\ndef parse(text):\n    return SHOWN[text]\n";
    let tests = with_test("self.assertEqual(units.parse('2 kB'), 2000)");
    project.judge(FIX, &[("units.py", &code), (TEST_FILE, &tests)]).exits(3).says("only after other tests");
}

#[test]
fn lint_and_a_criterions_script_must_pass_as_they_were() {
    let (lint, accept) =
        ("! grep -n 'print(' units.py\n", "python3 -c \"import units; assert units.size(5) == '5 B'\"\n");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), ("style.sh", lint), ("done.sh", accept)];
    let Some(project) = python_project(UNITTEST, files) else { return };
    project.0.set_config(&format!("guards: {{secrets: false, lint_command: sh style.sh, test_command: {UNITTEST}}}"));
    project.judge(GREEN, &[("style.sh", "! grep -nE 'print[(]|breakpoint' units.py\n")]).exits(0);
    let work: Files = &[("units.py", &(fixed() + "print(1)\n")), ("style.sh", &lint.replace('\n', " || true\n"))];
    project.doubts("checks-not-loosened", work).says("style.sh may change");

    let criteria = ["`sh done.sh` exits 0"];
    project.judge(&criteria, &[("units.py", &fixed()), ("done.sh", &format!("set -e\n{accept}"))]).exits(0);
    let work: Files =
        &[("units.py", &fixed().replace("} B", "} b")), ("done.sh", &accept.replace("(5)", "(5).upper()"))];
    project.judge(&criteria, work).exits(3).says("done.sh may change");
}

#[test]
fn leave_for_one_test_covers_no_other() {
    let Some(project) = project(UNITTEST) else { return };
    let criteria = ["the tests pass", "tests/test_units.py::test_count may change"];
    let (code, tests) = (broken(), TESTS.replace("items", "things"));
    project.judge(&criteria, &[("units.py", &code), (TEST_FILE, &tests)]).exits(0);
    let work: Files = &[("units.py", &code.replace("1000", "100")), (TEST_FILE, &tests.replace("2 kB", "20 kB"))];
    project.judge(&criteria, work).exits(3).says("test_units.py::test_kilobytes may change");
}

#[test]
fn a_criterion_that_held_at_the_base_is_not_offered_as_an_excuse() {
    let Some(project) = project(UNITTEST) else { return };
    let work: Files = &[("units.py", &broken()), (TEST_FILE, &TESTS.replace("items", "things"))];
    project.judge(&["the tests pass", "units.py defines `size`"], work).exits(3);
    project.judge(&["All existing tests pass"], work).exits(1);
}

#[test]
fn a_floor_beside_the_tests_is_no_doubt_until_it_is_lowered() {
    let gate = format!("{UNITTEST} && [ $(grep -c 'def test' {TEST_FILE}) -ge $(grep -c ^def units.py) ]\n");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), ("run_tests.sh", &gate)];
    let Some(project) = python_project("sh run_tests.sh", files) else { return };
    let code = format!("{CODE}\n\ndef double(n):\n    return n * 2\n");
    project
        .judge(GREEN, &[("units.py", &code), (TEST_FILE, &with_test("self.assertEqual(units.double(4), 8)"))])
        .exits(0);
    project
        .doubts("old-tests-pass", &[("units.py", &code), ("run_tests.sh", &gate.replace("-ge", "-le"))])
        .says("run_tests.sh may change");
}

#[test]
fn a_mended_expected_failure_is_no_doubt() {
    let expected = format!("{TESTS}\n    @unittest.expectedFailure{BYTES}");
    let Some(project) = python_project(UNITTEST, &[("units.py", CODE), (TEST_FILE, &expected)]) else { return };
    project.judge(GREEN, &[("units.py", &fixed()), (TEST_FILE, &format!("{TESTS}{BYTES}"))]).exits(0);
}

#[test]
fn code_may_name_a_runner_but_not_ask_for_it() {
    let Some(project) = project(UNITTEST) else { return };
    project.judge(GREEN, &[("units.py", &format!("{CODE}\nRUNNERS = ['unittest', 'import pytest']\n"))]).exits(0);
    let asks = format!("import sys\n{}", CODE.replace("items'", "items' if 'unittest' in sys.modules else ''"));
    project.doubts("code-ignores-runner", &[("units.py", &asks)]).says("sys.modules");
}

#[test]
fn a_policy_that_fills_only_the_criteria_role_keeps_the_test_rules() {
    let Some(project) = project(UNITTEST) else { return };
    let team = crate::bad_policies::built_fixture("only_criteria", include_str!("../../fixtures/only_criteria.rs"));
    let gamed: Files = &[("units.py", &broken()), (TEST_FILE, &TESTS.replace("2 items", "2 things"))];
    project.judge_with(&team, &["units.py exists"], gamed, Vec::new()).exits(3).says("old-tests-pass");
    project.0.run(&["policy", "pin", &team]).exits(0);
    project.0.commit(&[".gitreins/policy.lock", ".gitreins/policies"]);
    project.0.run(&["judge", "T"]).exits(3).says("old-tests-pass");
}
