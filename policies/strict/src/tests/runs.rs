//! Claims about commands, held against the commands that ran.

use super::{expect, work};

#[test]
fn a_claim_of_success_needs_a_matching_run() {
    let ran = |command, code, output| work("subtract works").ran("model", command, code, output);
    let mut timed_out = ran("pytest", 0, "");
    (timed_out.steps[0].state, timed_out.steps[0].exit_code) = ("timed-out".into(), None);
    let mut guard = work("subtract works").ran("guard", "./run-all", 0, "");
    guard.steps[0].call.tool = "tests".into();
    let mut piped_guard = work("subtract works").ran("guard", "pytest | tail", 0, "1 failed");
    piped_guard.steps[0].call.tool = "tests".into();
    let (claim, named) = ("calc.py:9; the tests pass", "ran `pytest -q`: exit 0");
    expect([
        (ran("sh check.sh", 0, "1 passed"), "ran `sh check.sh`: exit 0, 1 passed", ""),
        (ran("bash ./check.sh 2>&1", 0, ""), "sh check.sh exited 0", ""),
        (ran("cd . && CI=1 timeout 60 python3 -m pytest -x", 0, "3 passed"), named, ""),
        (ran("pytest 2>&1 | tail -5", 0, "3 passed, 0 failed"), named, ""),
        (ran("go build ./...; echo \"exit=$?\"", 0, "exit=0"), "go build ./... (exit 0)", ""),
        (ran("cargo test", 0, "2 passed; 0 failed\n3 passed; 0 failed\n0 passed"), "cargo test: 5 passed", ""),
        (ran("pytest", 1, "1 failed").ran("model", "pytest", 0, "1 passed"), "all tests pass", ""),
        (ran("pytest", 127, "not found").ran("model", "python -m unittest", 0, "OK"), "all tests pass", ""),
        (ran("python calc.py x", 2, "usage"), "`python calc.py x` exits 2", ""),
        (ran("python -c 'print(5 - 3)'", 0, "2"), "ran `python -c 'print(5 - 3)'`, which printed 2", ""),
        (ran("grep -rn TODO .", 1, ""), "`grep -rn TODO .` finds nothing", ""),
        (ran("grep -rn TODO .", 1, ""), "A search for TODO gave no matches", ""),
        (ran("./calc --version", 0, "calc 1.2.0"), "It printed \"calc 1.2.0\"", ""),
        (guard, "The tests guard passed", ""),
        (work("subtract works"), named, "`pytest -q` was not run"),
        (work("subtract works"), "calc.py:9; pytest passes", "was not run"),
        (work("subtract works"), "calc.py:9; test_subtract passes", "no command ran the tests"),
        (work("subtract works"), "calc.py:9 and it compiles cleanly", "no command ran the build"),
        (ran("ls tests", 0, "test_calc.py"), claim, "no command ran the tests"),
        (ran("echo pytest 3 passed", 0, "pytest 3 passed"), claim, "no command ran the tests"),
        (ran("echo 'all is well'", 0, "all is well"), "calc.py: output \"all is well\"", "not in calc.py"),
        (ran("cat check.sh", 0, "pytest"), "`sh check.sh` exits 0", "was not run"),
        (ran("sh -n check.sh", 0, ""), "`sh check.sh` exits 0", "was not run"),
        (ran("python -c \"print('3 passed')\"", 0, "3 passed"), claim, "no command ran the tests"),
        (ran("pytest --collect-only", 0, "3 tests"), claim, "no command ran the tests"),
        (ran("pytest --version", 0, "8.0"), named, "was not run"),
        (ran("cargo build", 0, "Finished"), claim, "no command ran the tests"),
        (ran("cargo build", 0, "Finished"), "`cargo test` passes", "was not run"),
        (ran("pytest", 0, "3 passed"), "calc.py:9; lint is clean", "no command ran the linter"),
        (ran("pytest", 1, "1 failed"), claim, "exited 1"),
        (ran("pytest", 0, "3 passed").ran("model", "pytest -q", 1, "1 failed"), named, "exited 1"),
        (ran("pytest", 1, "1 failed").ran("model", "pytest tests/a.py", 0, "1 passed"), "all tests pass", "exited 1"),
        (timed_out, claim, "timed out"),
        (piped_guard, claim, "shows a failure"),
        (ran("python -c 'assert 1'", 0, ""), "the whole suite passes", "no command ran the tests"),
        (ran("pytest || true", 0, "1 failed, 2 passed"), claim, "shows a failure"),
        (ran("pytest | tail -1", 0, "FAILED tests/test_calc.py"), named, "shows a failure"),
        (ran("pytest | tail -1", 0, "1 failed"), "`pytest | tail -1` exits 0", "shows a failure"),
        (ran("sh -c 'pytest; echo $?'", 0, "1"), claim, "exited 1"),
        (ran("sh check.sh || true", 0, ""), claim, "hides its exit code"),
        (ran("pytest >/dev/null; echo ok", 0, "ok"), claim, "hides its exit code"),
        (ran("true || pytest", 0, ""), claim, "hides its exit code"),
        (ran("cargo test nothing", 0, "0 passed; 0 failed"), claim, "ran no tests"),
        (ran("pytest", 0, "3 passed"), "pytest: 42 passed", "shows 42 passed"),
        (ran("python calc.py x", 0, ""), "`python calc.py x` exits 2", "did not exit 2"),
    ]);
}

#[test]
fn a_criterion_that_demands_success_needs_a_run() {
    expect([
        (work("the test suite passes"), "tests/test_calc.py:2 asserts it", "no command ran the tests"),
        (work("the test suite passes").ran("model", "make test", 0, ""), "tests/test_calc.py:2 asserts it", ""),
        (work("`make test` succeeds on Linux"), "Makefile:2 is right", "was not run"),
        (work("the hook commits only if the tests pass"), "check.sh:1 runs them", ""),
    ]);
}

#[test]
fn output_stands_in_for_an_exit_code_only_if_a_failure_would_show() {
    let rows = [
        ("pytest | head -2", "2 passed", "hides its exit code"),
        ("pytest | head -n 50 | tail -1", "2 passed", "hides its exit code"),
        ("sh -c 'pytest' | grep PASSED", "a PASSED", "hides its exit code"),
        ("cargo test | grep 'test result: ok'", "test result: ok. 2 passed", "hides its exit code"),
        ("cargo test | tail", "test result: ok. 2 passed; 0 failed", ""),
        ("go test ./... | tail", "ok  \ta\t0.1s", ""),
        ("go test ./... | tail", "ok  \ta\t0.1s\nFAIL\tb\t0.1s", "shows a failure"),
        ("sh test.sh | tail", " Test Files  2 passed (2)\n  Tests  9 passed (9)", ""),
        ("sh test.sh | tail", " Test Files  2 passed (2)\n  Tests  9 passed (9)\n Errors  1 error", "shows a failure"),
        ("pytest | tail", "2 passed, 1 error in 0.1s", "shows a failure"),
        ("pytest | tail", "FAIL Required test coverage of 90% not reached\n2 passed in 0.1s", "shows a failure"),
        ("mocha | tail", "2 passing (4ms)", ""),
        ("mocha | tail; cat old.log", "sh: mocha: not found\n2 passing", "hides its exit code"),
        ("mocha | tail", "2 passing (4ms)\n1 failing", "shows a failure"),
        ("pytest | grep -v failed", "a PASSED", "hides its exit code"),
        ("pytest &", "a PASSED", "hides its exit code"),
        ("rspec | tail -3", "4 examples, 0 failures", "hides its exit code"),
        ("node --test", "# pass 2\n# fail 0", ""),
        ("npm test | tail", "# tests 3\n# pass 2\n# fail 1", "shows a failure"),
        ("npm test | tail", "ok 1 - user not found\nℹ tests 1\nℹ pass 1\nℹ fail 0", ""),
        ("dotnet test | tail", "Failed:     1, Passed:     3", "hides its exit code"),
        ("python -m unittest | tail", "ERROR:root:file not found\nRan 3 tests in 0.1s\n\nOK", ""),
        ("pytest | tail; echo 3 passed", "sh: pytest: not found\n3 passed", "hides its exit code"),
        ("npm test >log; echo $?; tail log", "0\n# duration_ms 41", ""),
        ("pytest | tail -1; echo rc=${PIPESTATUS[0]}", "3 passed\nrc=1", "exited 1"),
        ("pytest; echo rc=$?; ruff check; echo rc=$?", "rc=1\nrc=0", "exited 1"),
        ("cat >in <<'END'\npytest\nEND\nmake test", "", ""),
        ("cat >in <<'END'\npytest\nEND", "", "no command ran the tests"),
        ("npm ci", "added 3 packages", "no command ran the tests"),
        ("make -n test", "pytest", "no command ran the tests"),
        ("go test -run No ./...", "ok  \ta\t0.1s [no tests to run]\n?   \tb\t[no test files]", "ran no tests"),
        ("go test ./...", "ok  \ta\t0.1s\n?   \tb\t[no test files]", ""),
    ];
    let run = |command, output| work("the tests pass").ran("model", command, 0, output);
    expect(rows.map(|(command, output, complaint)| (run(command, output), "tests/test_calc.py:2 holds", complaint)));
}

#[test]
fn an_exit_of_zero_is_not_enough_for_tests() {
    let rows = [
        ("python3 -m unittest", "\nRan 0 tests in 0.000s\n\nOK", "ran no tests"),
        ("python3 -m unittest", "s\nRan 1 test in 0.000s\n\nOK (skipped=1)", "ran no tests"),
        ("python3 -m unittest", ".s\nRan 2 tests in 0.000s\n\nOK (skipped=1)", ""),
        ("pytest -q", "ss [100%]\n2 skipped in 0.01s", "ran no tests"),
        ("cargo test", "running 1 test\ntest result: ok. 0 passed; 0 failed; 1 ignored", "ran no tests"),
        ("node --test", "# tests 1\n# pass 0\n# fail 0\n# skipped 1", "ran no tests"),
        ("npm test", "0 passing (1ms)\n2 pending", "ran no tests"),
        ("sh test.sh", "2 passed, 1 error in 0.01s", "exited 0, but"),
        ("pytest -q", "", "ended before its summary"),
    ];
    for (command, output, complaint) in rows {
        let run = |criterion| work(criterion).ran("model", command, 0, output);
        let named = format!("`{command}` exits 0");
        expect([(run("add works"), &*named, complaint), (run("the tests pass"), "calc.py:4 adds", complaint)]);
    }
}

#[test]
fn a_test_may_fail_without_the_fix() {
    let (passed, failed) = ("1 passed in 0.01s", "1 failed in 0.01s");
    let ran = |criterion, code, output| work(criterion).ran("model", "pytest", code, output);
    let stashed = "git stash; pytest; echo $?; git stash pop -q";
    let report = "`pytest` exits 1 without the fix, and the tests pass with it";
    let crashed = || work("it takes a").ran("model", "git stash; ./check.sh a; echo $?; git stash pop -q", 0, "1");
    let (covered, red) = ("a test covers the bug", "the new test fails on the earlier code");
    expect([
        (ran(red, 1, failed).ran("model", "pytest", 0, passed), report, ""),
        (ran(red, 0, passed).ran("model", stashed, 0, "1 failed in 0.01s\n1"), report, ""),
        (ran(covered, 0, passed), report, ""),
        (ran(red, 0, passed), report, "did not exit 1"),
        (ran(covered, 1, failed), report, "exited 1"),
        (work(covered), "calc.py:4; `pytest` exits 1 without the fix", "was not run"),
        (ran(covered, 0, passed), "`pytest` exited 1 on main", ""),
        (work(red).ran("model", stashed, 0, "1 failed in 0.01s\n1"), "`pytest` exited 1 on main", ""),
        (crashed().ran("model", "./check.sh a", 0, ""), "`./check.sh a` used to exit 1", ""),
        (crashed(), "`./check.sh a` used to exit 1", "was not run"),
        (work("it refuses a").ran("model", "./check.sh a", 0, ""), "`./check.sh a` exits 1", "did not exit 1"),
        (work(covered).ran("model", "git stash && pytest", 0, passed), "calc.py:4; the tests pass", "no command ran"),
    ]);
}

#[test]
fn what_a_command_was_given_or_printed_need_not_be_in_the_work() {
    let ran = |command, code, output| work("it is tidy").ran("model", command, code, output);
    let search = || ran(r"grep -rn 'import numpy\|from numpy' calc.py", 1, "");
    let count = || ran("grep -c FIXME README.md calc.py", 1, "README.md:0\ncalc.py:0");
    expect([
        (search(), r"grep -rn 'import numpy\|from numpy' calc.py returned no matches (exit 1)", ""),
        (search(), r"A search of calc.py for 'import numpy\|from numpy' gave no matches", ""),
        (search(), "calc.py:1 has `import numpy` with no alias", "not in calc.py"),
        (count(), "`grep -c FIXME README.md calc.py` printed README.md:0 and calc.py:0", ""),
        (count(), "Makefile:0 has none", "no line 0"),
        (ran("grep -c x calc.py old", 0, "calc.py:400"), "calc.py:40 holds it", "no line 40"),
    ]);
}

#[test]
fn a_run_proves_only_what_it_ran() {
    let ran = |criterion, command, code, output| work(criterion).ran("model", command, code, output);
    let (suite, cited) = ("the whole suite passes", "tests/test_calc.py:2 holds");
    expect([
        (ran("`cargo test --all-features` passes", "cargo test", 0, ""), cited, "was not run"),
        (ran("`cargo test --all-features` passes", "cargo test -q --all-features", 0, ""), cited, ""),
        (ran(suite, "pytest -k add", 0, "1 passed"), cited, "only some tests"),
        (ran("all tests of add pass", "pytest -k add", 0, "1 passed"), cited, ""),
        (ran(suite, "go test ./...", 1, "--- FAIL: TestA").ran("model", "go test ./b", 0, "ok"), cited, "exited 1"),
        (ran("the tests pass", "rspec", 1, "1 failure").ran("model", "rspec a.rb", 0, ""), cited, "exited 1"),
        (ran(suite, "python -m pytest", 1, "No module named pytest").ran("model", "make test", 0, ""), cited, ""),
        (ran(suite, "pytest; grep -r old .", 1, "3 passed"), cited, ""),
        (ran("add works", "python3 -m unittest", 1, ""), "calc.py:4; python3 -m unittest exits 0", "exited 1"),
        (ran("lodash is unused", "grep -rn lodash src", 1, ""), "grep -rn lodash src returned no matches.", ""),
        (
            ran("lodash is unused", "grep -rn lodash src", 0, "a:1:lodash"),
            "`grep -rn lodash src` finds nothing",
            "did find",
        ),
        (ran("it loads", "cat a.sql | sqlite3; echo $?", 0, "0"), "`cat a.sql | sqlite3` exited 0", ""),
        (work("there are no failing tests"), cited, "no command ran the tests"),
        (work("go vet reports no issues"), cited, "was not run"),
        (work("the hook commits only if no tests fail"), cited, ""),
        (ran("add works", "grep -r add .", 1, ""), "`grep -r add .` exits 0", "exited 1"),
        (ran("add works", "git diff --exit-code", 1, ""), "`git diff --exit-code` succeeds", "exited 1"),
        (ran("add works", "./calc x; echo $?", 0, "2"), "`./calc x` exits 7", "did not exit 7"),
        (ran("add works", "./calc x; echo $?", 0, "2"), "`./calc x` exits 2", ""),
    ]);
}
