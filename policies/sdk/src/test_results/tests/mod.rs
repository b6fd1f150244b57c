//! The files beside this one are what the real runners printed and wrote, with paths and backtraces shortened.

use super::*;

fn captured(name: &str) -> String {
    std::fs::read_to_string(format!("{}/src/test_results/tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn printed(name: &str) -> TestResults {
    TestResults::read("make test", &captured(&format!("{name}.txt")), false, &[])
}

fn reported(reports: &[&str]) -> TestResults {
    TestResults::read("make test", "99 passed in 0.01s", true, reports)
}

/// A whole report of tests in one file, each given as its name and its state.
fn report(tests: &[(&str, &str)]) -> String {
    let line = |(name, state): &(&str, &str)| {
        let function = name.split('[').next();
        serde_json::json!({"test": {"suite": "a.py", "name": name, "function": function, "state": state}})
    };
    let lines: String = tests.iter().map(|test| format!("{}\n", line(test))).collect();
    format!("{{\"runner\":\"pytest\"}}\n{lines}{{\"end\":true}}\n")
}

#[test]
fn each_runners_totals_are_read() {
    let did_not_load = "; some tests did not compile or import";
    let cases = [
        ("pytest", "2 passed, 1 failed, 1 error, 2 skipped", ""),
        ("unittest", "2 passed, 1 failed, 1 error, 2 skipped", ""),
        ("pytest-import unittest-import", "0 passed, 1 error", did_not_load),
        ("pytest-conftest cargo-build", "0 passed", did_not_load),
        ("pytest-none unittest-none cargo-none go-none node-none jest-none vitest-none", "0 passed", ""),
        ("make", "3 passed, 1 skipped", ""),
        ("cargo cargo-quiet", "3 passed, 1 failed, 1 skipped", ""),
        ("nextest", "2 passed, 1 failed, 1 skipped", ""),
        ("go", "tests were not counted", ""),
        ("node-tap node-spec", "2 passed, 1 failed, 2 skipped", ""),
        ("jest vitest", "3 passed, 1 failed, 2 skipped", ""),
        ("jest-import vitest-import", "1 passed", did_not_load),
    ];
    for (files, counts, note) in cases {
        for file in files.split(' ') {
            assert_eq!(printed(file).to_string(), format!("{counts}{note}"), "{file}");
            let with_crlf = captured(&format!("{file}.txt")).replace('\n', "\r\n");
            assert_eq!(TestResults::read("make test", &with_crlf, false, &[]), printed(file), "{file}");
        }
    }
    let mocha = TestResults::read("", "\n  3 passing (5ms)\n  1 pending\n  2 failing\n", false, &[]);
    assert_eq!(mocha.to_string(), "3 passed, 2 failed, 1 skipped");
}

#[test]
fn console_text_never_fails_a_command_that_succeeded() {
    for file in ["pytest", "jest-import", "cargo-build"] {
        assert!(printed(file).given(Some(1)).some_failed(), "{file}");
        assert!(!printed(file).given(Some(0)).some_failed(), "{file}");
        assert_ne!(printed(file).given(Some(0)).some_passed(), Some(false), "{file}");
    }
}

#[test]
fn junit_reports_take_the_place_of_the_console() {
    for (file, counts) in [
        ("nextest.xml", "2 passed, 1 failed"),
        ("node.xml", "2 passed, 1 failed, 2 skipped"),
        ("pytest.xml", "2 passed, 1 failed, 1 error, 2 skipped"),
        ("pytest-import.xml", "0 passed, 1 error; some tests did not compile or import"),
    ] {
        assert_eq!(reported(&[&captured(file), "<html/>", "{"]).to_string(), counts);
    }
    let to_do = "<testsuite><testcase name='a'><skipped type='todo'/><failure/></testcase></testsuite>";
    assert_eq!(reported(&[to_do]).to_string(), "0 passed, 1 skipped");
}

#[test]
fn a_reported_failure_stands_unless_the_command_succeeded_by_running_it_again() {
    let (failed, passed) = (report(&[("a", "failed"), ("b", "passed")]), report(&[("a", "passed")]));
    assert_eq!(reported(&[&failed, &passed]).given(Some(0)).to_string(), "2 passed");
    assert!(reported(&[&failed, &passed]).given(Some(1)).some_failed());
    assert!(reported(&[&passed, &failed]).given(Some(0)).some_failed());
    assert!(reported(&[passed.trim_end().rsplit_once('\n').unwrap().0]).given(Some(0)).unfinished);
}

#[test]
fn a_test_is_found_by_its_id_or_else_by_its_function() {
    let old = reported(&[&report(&[("a[1]", "passed"), ("a[x9]", "passed"), ("ab", "passed")])]);
    let new = reported(&[&report(&[("a[1]", "passed"), ("a[k4]", "failed")])]);
    let found: Vec<_> = old.tests.iter().map(|test| new.find(test).map(Test::id)).collect();
    assert_eq!(found, [Some("a.py::a[1]".into()), Some("a.py::a[k4]".into()), None]);
}

#[test]
fn missing_names_are_told_from_other_failures() {
    let missing = "pytest-missing-name pytest-import pytest-conftest unittest-import cargo-missing-name go-missing-name \
                   node-import node-missing-name node-missing-name-spec vitest-import vitest-missing-name";
    for file in missing.split_whitespace() {
        assert!(printed(file).only_missing_names, "{file}");
    }
    for file in "pytest pytest-none unittest cargo cargo-build nextest go node-tap node-spec jest vitest".split(' ') {
        assert!(!printed(file).only_missing_names, "{file}");
    }
    let mixed = captured("pytest-missing-name.txt") + &captured("pytest.txt");
    assert!(!TestResults::read("make test", &mixed, false, &[]).only_missing_names);
}

#[test]
fn an_unknown_runner_has_no_count() {
    for output in ["", "All good\n", "3 examples, 0 failures\n", "12 files checked in 0.3s\n", "PASS\nok\n"] {
        let results = TestResults::read("./check", output, false, &[]);
        assert_eq!((results.counts, results.some_passed(), results.some_failed()), (None, None, false), "{output}");
    }
}

#[test]
fn a_python_runner_that_prints_nothing_ran_no_test() {
    for command in ["pytest -q", "A=1 .venv/bin/python3 -m unittest", "cd app && pytest"] {
        assert_eq!(TestResults::read(command, "", false, &[]).some_passed(), Some(false), "{command}");
    }
    for command in ["pytest >log", "./run pytest", "python3 check.py"] {
        assert_eq!(TestResults::read(command, "", false, &[]), TestResults::default(), "{command}");
    }
}

#[test]
fn cut_output_gives_a_lower_bound() {
    let output = captured("cargo.txt");
    for (cut, _) in output.char_indices() {
        let results = TestResults::read("cargo test", &output[..cut], true, &[]);
        assert_eq!(results.exact_counts(), None);
        assert_ne!(results.some_passed(), Some(false));
    }
}
