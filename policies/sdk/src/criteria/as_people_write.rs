//! Tests of sentences as people write them: bare commands, several claims in one, globs and definitions.

use super::clauses::read;
use super::sentence::Sentence;
use super::tests::route;
use crate::inquiry::Commit;
use crate::testing::FakeRun;

/// "whole" or "part", then each command, or a word for another sentence.
fn reading(text: &str) -> String {
    let reading = read(text);
    let name = |sentence: &Sentence| match sentence {
        Sentence::Command(command, _) | Sentence::BareCommand(command) => command.clone(),
        Sentence::Tried(_) => "tests".into(),
        _ => "other".into(),
    };
    let names: Vec<_> = reading.sentences.iter().map(name).collect();
    match (names.is_empty(), reading.is_whole) {
        (true, _) => "none".into(),
        (_, true) => format!("whole: {}", names.join(" | ")),
        (_, false) => format!("part: {}", names.join(" | ")),
    }
}

#[test]
fn claims_are_found_whole_or_in_part() {
    for (text, expected) in [
        ("All existing tests pass.", "whole: tests"),
        ("The full test suite is green", "whole: tests"),
        ("`sh check.sh` passes", "whole: sh check.sh"),
        ("go vet ./... passes", "whole: go vet ./..."),
        ("pytest -q still passes", "whole: pytest -q"),
        ("cargo test -p calc exits 0", "whole: cargo test -p calc"),
        ("AC-2: go build ./... && go test -p 1 ./... passes", "whole: go build ./... && go test -p 1 ./..."),
        ("go build ./..., go vet ./..., and make lint all pass", "whole: go build ./... | go vet ./... | make lint"),
        ("a.py exists and only files under a/ and b/ are changed; the tests pass", "whole: other | other | tests"),
        ("a.py exists and rejects strings", "part: other"),
        ("Errors name the file; all tests pass", "part: tests"),
        (
            "Suite green: .venv/bin/python -m pytest -q passes (9 tests), docs updated",
            "part: tests | .venv/bin/python -m pytest -q",
        ),
        ("cargo clippy --workspace is clean", "part: cargo clippy --workspace"),
    ] {
        assert_eq!(reading(text), expected, "{text}");
    }
}

#[test]
fn what_could_mean_something_else_is_left_to_the_model() {
    for text in [
        "`test_login` passes",
        "`tests/test_a.py` passes",
        "`x = 1` passes",
        "`test login` passes",
        "make test pass",
        "make deploy succeeds",
        "go vet passes",
        "cargo fmt --all passes",
        "ruff check --fix passes",
        "go test ./... 11/11 packages green",
        "cargo test passes or the failure is documented",
        "cargo test passes (except the flaky one)",
        "cargo test passes. Otherwise say why",
        "cargo test passes with RUST_LOG set",
        "`npm test` passes (run from frontend/)",
        "In web/, npm test passes",
        "cd web; npm test passes",
        "When the flag is off, out.txt does not exist",
        "save() writes the file and out.txt exists",
        "start the server; `curl localhost` exits 0",
        "old.py exists; remove it",
        "the banner reads \"done; all tests pass; bye\"",
        "rm -rf build passes",
    ] {
        assert_eq!(reading(text), "none", "{text}");
    }
}

#[test]
fn a_part_can_fail_a_criterion_and_cannot_pass_it() {
    let project = |criterion: &str| FakeRun::new(&[criterion]).file("go.mod", "").file("a.py", "");
    assert!(route(&project("b.py exists and is tidy")).starts_with("fail: there is no b.py"));
    assert_eq!(route(&project("a.py exists and is tidy")), "model");
    let vet = |code| route(&project("It is tidy; go vet ./... passes").ran("criteria", "go vet ./...", code, ""));
    assert_eq!([vet(0), vet(127)], ["model", "model"]);
    assert!(vet(1).starts_with("fail: `go vet ./...` exited 1"));
    assert_eq!(route(&project("go vet ./... passes")), "run: go vet ./...");
    assert_eq!(route(&project("npm test passes")), "model");
}

#[test]
fn finding_nothing_goes_by_how_the_program_ends() {
    for (command, code, output, expected) in [
        ("grep -rn FIXME src", 1, "", "pass"),
        ("git grep -c FIXME", 1, "0\n", "pass"),
        ("grep -q FIXME a.py", 0, "", "fail"),
        ("grep -rn FIXME gone", 2, "grep: gone: No such file", "unverified"),
        ("grep FIXME a.py | head", 0, "FIXME", "fail"),
        ("cd web && grep -rq TODO src", 0, "", "fail"),
        ("LC_ALL=C git -C web grep TODO", 1, "", "pass"),
        ("grep -q TODO a.py || true", 0, "", "model"),
        ("find . -name x", 0, "", "pass"),
        ("find . -name x", 0, "./x", "fail"),
        ("ruff check .", 1, "F401", "fail"),
        ("ruff check .", 0, "All checks passed!", "model"),
    ] {
        let run = FakeRun::new(&[&format!("`{command}` finds nothing")]).ran("criteria", command, code, output);
        assert!(route(&run).starts_with(expected), "{command}: {}", route(&run));
    }
}

#[test]
fn a_definition_is_told_from_a_mention() {
    for (path, text, expected) in [
        ("a.py", "class A:\n    async def sum(self): ...\n", "pass: a.py:2"),
        ("a.py", "sum: int = 1\n", "pass"),
        ("a.py", "# def sum(a)\nx = '''\ndef sum(): ...'''\n", "fail: a.py mentions"),
        ("a.py", "from b import sum\ndef summary():\n    sum(1)\n", "fail"),
        ("a.rs", "pub const fn sum<T>() {}", "pass"),
        ("a.rs", "fn f(x: &'static sum) {}", "model"),
        ("a.rs", "fn f() { let x = sum(1); }", "fail"),
        ("a.go", "func (c *Calc) sum(a int) int {\n}", "pass"),
        ("a.js", "export const sum = (a) => a", "pass"),
        ("a.ts", "class A {\n  async sum(a: number): number {\n}}", "pass"),
        ("a.js", "sum(2, () => {\n});", "fail"),
        ("a.js", "const sum = require('sum');", "fail"),
        ("A.java", "class A {\n  static int sum(int a)\n  {}\n}", "pass"),
        ("a.go", "func Load(record sum) {}", "model"),
        ("a.js", "if (x) {\n  sum(x)\n} else {\n}", "model"),
        ("a.rb", "def self.sum(x)\nend", "pass"),
        ("a.ts", "class A {\n  sum(): Promise<a.B> {\n}}", "pass"),
        ("a.yaml", "sum: 1", "model"),
    ] {
        let run = FakeRun::new(&[&format!("{path} defines `sum`")]).file(path, text);
        assert!(route(&run).starts_with(expected), "{text}: {}", route(&run));
    }
}

#[test]
fn a_glob_stands_for_every_file_that_it_matches() {
    for (criterion, expected) in [
        ("`**/conftest.py` is unchanged", "pass"),
        ("`tests/*.py` is unchanged", "pass"),
        ("*.py is unchanged", "fail: changed: src/a.py"),
        ("only files under src/*.py are changed", "pass"),
        ("*.orig does not exist", "pass"),
        ("*.py does not contain `TODO`", "fail: src/a.py:1"),
        ("*.py contains `TODO`", "model"),
        ("`src/*.{py,js}` is unchanged", "model"),
        ("`deep/*.sql` is unchanged", "model"),
        ("`*args` is unchanged", "model"),
        ("`/api/*` is unchanged", "model"),
    ] {
        let run =
            FakeRun::new(&[criterion]).file("tests/t.py", "").file("db/deep/1.sql", "").written("src/a.py", "TODO");
        assert!(route(&run).starts_with(expected), "{criterion}: {}", route(&run));
    }
}

#[test]
fn a_commit_message_must_hold_the_whole_word() {
    let mut run = FakeRun::new(&["a commit message contains `T-1`"]);
    assert_eq!(route(&run), "fail: the task has no commit since the base");
    for (message, expected) in [("Refs: T-12", "fail"), ("Add it\n\nRefs: T-1", "pass")] {
        run.commits = vec![Commit { id: "a".repeat(40), message: message.into() }];
        assert!(route(&run).starts_with(expected), "{message}");
    }
}
