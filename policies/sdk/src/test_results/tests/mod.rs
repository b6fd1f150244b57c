//! The files beside this one are what the real runners printed and wrote, with paths and backtraces shortened.

use super::*;

fn captured(name: &str) -> String {
    std::fs::read_to_string(format!("{}/src/test_results/tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn printed(name: &str) -> TestResults {
    TestResults::read("make test", &captured(&format!("{name}.txt")), false, &[])
}

fn reported(name: &str) -> TestResults {
    TestResults::read("make test", "", false, &[&captured(name)])
}

fn names(results: &TestResults) -> Vec<String> {
    let mut names: Vec<_> = results.tests.iter().map(|test| format!("{test} {:?}", test.state)).collect();
    names.sort();
    names
}

#[test]
fn each_runner_is_counted() {
    let did_not_load = "; some tests did not compile or import";
    let unfinished = "; the runner ended before its summary";
    let cases = [
        ("pytest pytest-verbose pytest-silent pytest-reported", "pytest", "2 passed, 1 failed, 1 error, 2 skipped", ""),
        ("pytest-none", "pytest", "0 passed", ""),
        ("pytest-import", "pytest", "0 passed, 1 error", did_not_load),
        ("pytest-conftest", "pytest", "0 passed", did_not_load),
        ("pytest-exit", "pytest", "0 passed", unfinished),
        ("pytest-stopped", "pytest", "1 passed", unfinished),
        ("unittest unittest-verbose", "unittest", "2 passed, 1 failed, 1 error, 2 skipped", ""),
        ("unittest-none", "unittest", "0 passed", ""),
        ("unittest-import", "unittest", "0 passed, 1 error", did_not_load),
        ("make", "pytest, unittest", "3 passed, 1 skipped", ""),
        ("cargo cargo-quiet", "cargo test", "3 passed, 1 failed, 1 skipped", ""),
        ("cargo-none", "cargo test", "0 passed", ""),
        ("cargo-build cargo-missing-name", "cargo test", "0 passed", did_not_load),
        ("cargo-exit", "cargo test", "1 passed", unfinished),
        ("nextest", "nextest", "2 passed, 1 failed, 1 skipped", ""),
        ("go go-main", "go test", "tests were not counted", ""),
        ("go-verbose", "go test", "3 passed, 1 failed, 1 skipped", ""),
        ("go-json", "go test", "2 passed, 1 failed, 1 skipped", ""),
        ("go-none", "go test", "0 passed", ""),
        ("go-panic", "go test", "0 passed, 1 failed", ""),
        ("go-missing-name", "go test", "1 passed", did_not_load),
        ("node-tap node-spec", "node --test", "2 passed, 1 failed, 2 skipped", ""),
        ("node-none node-empty node-empty-spec", "node --test", "0 passed", ""),
        ("node-import", "node --test", "0 passed, 1 failed", did_not_load),
        ("jest jest-verbose", "Jest", "3 passed, 1 failed, 2 skipped", ""),
        ("jest-none", "Jest", "0 passed", ""),
        ("jest-import", "Jest", "1 passed", did_not_load),
        ("vitest vitest-verbose", "Vitest", "3 passed, 1 failed, 2 skipped", ""),
        ("vitest-none", "Vitest", "0 passed", ""),
        ("vitest-import", "Vitest", "1 passed", did_not_load),
    ];
    for (files, runners, counts, note) in cases {
        for file in files.split(' ') {
            let results = printed(file);
            let seen = (results.runners.join(", "), results.to_string());
            assert_eq!(seen, (runners.into(), format!("{counts}{note}")), "{file}");
            let with_crlf = captured(&format!("{file}.txt")).replace('\n', "\r\n");
            assert_eq!(TestResults::read("make test", &with_crlf, false, &[]), results, "{file}");
        }
    }
}

#[test]
fn the_failed_test_is_named_however_much_is_printed() {
    let cases = [
        ("pytest pytest-verbose pytest-silent", "tests/test_calc.py::test_wrong"),
        ("unittest unittest-verbose", "test_calc.Calc::test_wrong"),
        ("cargo nextest", "calc::tests::wrong"),
        ("cargo-quiet", "tests::wrong"),
        ("tape", "wrong"),
        ("go go-verbose go-json", "example.com/calc::TestTable/wrong"),
        ("node-tap node-spec", "more > wrong"),
        ("jest jest-verbose vitest vitest-verbose", "calc.test.js::more > wrong"),
    ];
    for (files, name) in cases {
        for file in files.split(' ') {
            let failed: Vec<_> = printed(file).named(State::Failed).map(ToString::to_string).collect();
            assert_eq!(failed, [name], "{file}");
        }
    }
}

#[test]
fn verbose_output_names_every_test() {
    let complete =
        "pytest-verbose unittest-verbose cargo go-verbose go-json node-tap node-spec jest-verbose vitest-verbose";
    for file in complete.split(' ') {
        assert!(printed(file).names_all(), "{file}: {:#?}", printed(file));
    }
    assert!(!printed("pytest").names_all());
    assert_eq!(names(&printed("node-tap")), names(&printed("node-spec")));
    assert_eq!(names(&printed("jest-verbose")), names(&printed("vitest-verbose")));
    assert!(names(&printed("cargo")).contains(&"calc (doc)::src/lib.rs - add Passed".into()));
}

#[test]
fn junit_reports_are_counted() {
    assert_eq!(names(&reported("nextest.xml")), names(&printed("nextest")));
    assert_eq!(reported("node.xml").to_string(), "2 passed, 1 failed, 2 skipped");
    assert_eq!(reported("pytest.xml").to_string(), "2 passed, 1 failed, 1 error, 2 skipped");
    assert!(reported("pytest-import.xml").did_not_load);
}

#[test]
fn a_report_takes_the_place_of_the_console() {
    let report = captured("pytest.xml");
    let results = TestResults::read("pytest", "...  [100%]\n99 passed in 0.01s", true, &[&report, "<html/>", "{"]);
    assert_eq!(results.to_string(), "2 passed, 1 failed, 1 error, 2 skipped");
}

#[test]
fn missing_names_are_told_from_other_failures() {
    let missing = "pytest-missing-name pytest-import pytest-conftest unittest-import cargo-missing-name go-missing-name \
                   node-import node-missing-name node-missing-name-spec jest-import vitest-import vitest-missing-name";
    for file in missing.split_whitespace() {
        assert!(printed(file).only_missing_names, "{file}");
    }
    for file in
        "pytest pytest-none unittest cargo cargo-build nextest go go-panic node-tap node-spec jest vitest".split(' ')
    {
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
fn a_python_runner_that_prints_nothing_has_not_finished() {
    for command in ["pytest -q", "A=1 .venv/bin/python3 -m unittest", "cd app && pytest"] {
        assert!(TestResults::read(command, "..", false, &[]).unfinished, "{command}");
    }
    for command in ["pytest >log", "./run pytest", "python3 check.py", "./check"] {
        assert_eq!(TestResults::read(command, "", false, &[]), TestResults::default(), "{command}");
    }
}

#[test]
fn no_test_ran_only_if_the_runner_would_have_said_otherwise() {
    let some_passed = |command: &str, output: &str| TestResults::read(command, output, false, &[]).some_passed();
    assert_eq!((some_passed("pytest", ""), some_passed("pytest", "1 passed")), (Some(false), None));
    let silent = captured("go-main.txt");
    assert_eq!((some_passed("go test -v ./...", &silent), some_passed("go test ./...", &silent)), (Some(false), None));
}

#[test]
fn cut_output_gives_a_lower_bound() {
    let output = captured("cargo.txt");
    for (cut, _) in output.char_indices() {
        let results = TestResults::read("cargo test", &output[..cut], true, &[]);
        assert_eq!((results.exact_counts(), results.unfinished), (None, false));
        assert_ne!(results.some_passed(), Some(false));
    }
}
