use super::*;
use crate::testing::FakeRun;

/// The first criterion's route, in a few words.
pub(super) fn route(run: &FakeRun) -> String {
    match StandardCriteria::default().plan(run).unwrap().routes.remove(0) {
        Route::Decided(Finding { status: Status::Pass, detail, .. }) => format!("pass: {detail}"),
        Route::Decided(Finding { status: Status::Fail, detail, .. }) => format!("fail: {detail}"),
        Route::Decided(Finding { detail, .. }) => format!("unverified: {detail}"),
        Route::Run(command) => format!("run: {command}"),
        Route::AskModel(_) => "model".into(),
    }
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn project(criterion: &str) -> FakeRun {
    FakeRun::new(&[criterion])
        .file("src/calc.py", "def add(a, b):\n    return a + b\n")
        .written("src/calc.py", "def add(a, b):\n    return a + b\n\ndef sub_v2(a, b): # `new`\n")
        .file("src/old.py", "")
        .deleted("src/old.py")
        .written("src2/new.py", "")
        .file("tests/test_calc.py", "assert add(1, 2) == 3\n")
        .file("README.md", "\u{feff}# Calc\r\n\r\nSee the café.\r\n")
        .file("Makefile", "all:\n")
        .file("configure", "")
        .file("documentation/user guide.md", "Hello\n")
        .file("latin.txt", b"caf\xe9\n")
        .file("wide.txt", utf16("\u{feff}one\r\ntwo TODO\r\n"))
        .file("unmarked.txt", utf16("TODO\n"))
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (criterion, expected) in cases {
        let route = route(&project(criterion));
        assert!(route.starts_with(expected), "{criterion}\n  expected {expected}\n  got {route}");
    }
}

#[test]
fn existence_is_checked_as_people_type_it() {
    check(&[
        ("src/calc.py exists", "pass: src/calc.py is a file"),
        ("  `./src/calc.py`  Exists.\r\n", "pass"),
        ("The file \"src/calc.py\" exists.", "pass"),
        ("“documentation/user guide.md” exists", "pass"),
        ("src/ exists", "pass: src is a directory"),
        ("src/../Makefile exists", "pass"),
        ("Makefile exists", "pass"),
        ("configure exists", "pass"),
        ("Makefile/ exists", "fail"),
        ("NEWS exists", "fail: there is no NEWS"),
        ("LICENSE exists", "fail: there is no LICENSE"),
        ("calc.py exists", "fail: there is no calc.py from the repository's root, only src/calc.py"),
        ("src/old.py exists", "fail: src/old.py is deleted"),
        ("src/old.py does not exist", "pass"),
        ("build/ doesn't exist", "pass"),
        (".env does not exist", "pass"),
        ("src/calc.py does not exist", "fail"),
    ]);
}

#[test]
fn what_may_not_be_a_path_goes_to_the_model() {
    for criterion in [
        "documentation exists",
        "a test exists",
        "behaviour is unchanged",
        "the output contains `x`",
        "output does not contain `x`",
        "`old_function` does not exist",
        "Calculator.subtract does not exist",
        "console.log does not exist",
        "/api/users exists",
        "feature/login does not exist",
        "I/O is unchanged",
        "v1.2 exists",
        "src\\calc.py does not exist",
        "Src/calc.py does not exist",
        "calc.py does not exist",
        "README exists",
        "src/calc.py:2 does not exist",
        "src/calc.py:1-2 contains `add`",
        "src/ does not contain `TODO`",
        "only files under review are changed",
    ] {
        check(&[(criterion, "model")]);
    }
}

#[test]
fn only_a_whole_sentence_counts() {
    for criterion in [
        "",
        "src/calc.py exists and rejects strings",
        "src/calc.py exists. It is fast.",
        "src/calc.py exists?",
        "src/calc.py contains `def add` and `def mul`",
        "src/calc.py contains \"add\" or \"mul\"",
        "src/calc.py contains a docstring",
        "src/calc.py contains `add`s",
        "src/calc.py contains `add",
        "src/calc.py contains ` `",
        "no skip markers are added without a reason",
        "only files under src/ and the docs are changed",
        "only files under are changed",
        "`make` exits 0 on Linux",
        "`make` exits non-zero",
        "make exits 0",
        "`add(1, 2)` prints `3`",
        "`calc <file>` exits 0",
        "`--version` prints `1.2.0`",
        "`GET /health` prints `ok`",
        "readme.md does not exist",
        "tests/test_calc.py does not match `/assert add/`",
    ] {
        check(&[(criterion, "model")]);
    }
}

#[test]
fn text_is_found_with_its_line() {
    check(&[
        ("src/calc.py contains `a + b`.", "pass: src/calc.py:2 contains `a + b`"),
        ("src/calc.py contains \"add(a, b)\"", "pass"),
        ("src/calc.py contains `` # `new` ``", "pass: src/calc.py:4"),
        ("src/calc.py contains `a . b`", "fail"),
        ("src/calc.py contains `DEF`", "fail"),
        ("README.md does not contain `TODO`", "pass"),
        ("README.md does not contain `café`", "fail: README.md:3"),
        ("README.md contains `Calc\n\nSee`", "pass"),
        ("src/calc.py:2 contains `a + b`", "pass: src/calc.py:2 reads `return a + b`"),
        ("src/calc.py:1 contains `a + b`", "fail: src/calc.py:1 reads `def add(a, b):`; the text is on line 2"),
        ("wide.txt:2 contains `TODO`", "pass"),
        (r"src/calc.py matches `def \w+_v2\(`", "pass: src/calc.py:4"),
        ("README.md matches `^# Calc$`", "pass"),
        ("README.md does not match `C.lc`", "fail"),
    ]);
}

#[test]
fn what_cannot_be_seen_never_passes() {
    check(&[
        ("NOTES.md does not contain `TODO`", "fail"),
        ("src/old.py does not contain `TODO`", "fail"),
        ("NOTES.md is unchanged", "fail"),
        ("src/calc.py:99 does not contain `TODO`", "fail: src/calc.py ends before line 99"),
        ("src/calc.py does not match `(`", "unverified"),
        ("unmarked.txt does not contain `TODO`", "fail"),
        ("unmarked.txt:1 does not contain `TODO`", "unverified"),
        ("latin.txt does not contain `café`", "unverified"),
        ("../other.txt does not exist", "unverified"),
        ("src/../../other.txt does not exist", "unverified"),
        ("/etc/hosts is unchanged", "unverified"),
        ("~/.calc does not exist", "unverified"),
        (".git/hooks/pre-commit does not exist", "unverified"),
    ]);
}

#[test]
fn changes_are_matched_by_whole_folders() {
    check(&[
        ("tests/test_calc.py is unchanged", "pass"),
        ("tests/ is unchanged", "pass"),
        ("src/ is unchanged", "fail: changed: src/calc.py (modified), src/old.py (deleted)"),
        ("src/old.py is unchanged", "fail"),
        ("src2/new.py is unchanged", "fail"),
        ("only files under src/ and tests/ are changed", "fail: changed elsewhere: src2/new.py (added)"),
        ("only files under src are changed", "fail"),
        ("Only files under `./src`, docs/, and src2 are changed.", "pass"),
        ("only files under src/ or src2/new.py are changed", "pass"),
        ("only files under ../ are changed", "unverified"),
    ]);
}

#[test]
fn a_command_is_judged_by_its_exit_code_and_whole_words() {
    for (claim, code, output, expected) in [
        ("exits 0", 0, "3 passed\n", "pass: `calc` exited 0; output: 3 passed"),
        ("exits with code 2.", 2, "", "pass: `calc` exited 2; no output"),
        ("exits 0", 1, "boom", "fail: `calc` exited 1; output: boom"),
        ("prints `1.2.0`", 0, "x\r\ncalc 1.2.0\r\n", "pass: `calc` exited 0 and printed: calc 1.2.0"),
        ("prints `1.2.0`", 0, "This is v1.2.0.", "pass"),
        ("prints `1.2.0`", 0, "calc-1.2.0", "pass"),
        ("prints `ok`", 0, "\x1b[32mok\x1b[0m", "pass"),
        ("prints `1.2.0`", 1, "1.2.0", "fail"),
        ("prints `1.2.0`", 0, "11.2.01", "fail"),
        ("prints `1.2.0`", 0, "0.1.2.0 1.2.0.1 1.2.0-rc1", "fail"),
        ("prints `5`", 0, "-5", "fail"),
        ("prints `200 passed`", 0, "1,200 passed", "fail"),
        ("prints `2`", 0, "1,2,3", "pass"),
        ("prints `1.2.0`", 0, "1.2.0+dev", "fail"),
        ("prints `hunter2`", 0, "password = [REDACTED]", "unverified"),
        ("prints `0 failed`", 0, "10 failed", "fail"),
        ("prints `ok`", 0, "broken", "fail"),
    ] {
        let run = FakeRun::new(&[&format!("`calc` {claim}")]);
        assert_eq!(route(&run), "run: calc");
        let route = route(&run.ran("criteria", "calc", code, output));
        assert!(route.starts_with(expected), "{claim} on {output:?}: {route}");
    }
}

#[test]
fn a_command_that_was_cut_off_is_unverified() {
    let mut run = FakeRun::new(&["`calc` exits 0"]).ran("criteria", "calc", 0, "so far");
    (run.steps[0].state, run.steps[0].exit_code) = ("timed-out".into(), None);
    assert_eq!(route(&run), "unverified: `calc` timed out; output: so far");

    for (text, expected) in [("start", "pass"), ("end", "pass"), ("12", "unv"), ("900", "unv"), ("34", "unv")] {
        let output = "start 12\n[900 bytes left out]\n34 end";
        let mut run = FakeRun::new(&[&format!("`calc` prints `{text}`")]).ran("criteria", "calc", 0, output);
        run.steps[0].truncated = true;
        assert!(route(&run).starts_with(expected), "{text}");
    }
}

#[test]
fn only_a_finished_guard_stands_in_for_a_command() {
    let run = FakeRun::new(&["`make test` exits 0"]);
    assert!(route(&run.clone().ran("guard", "make test", 0, "")).starts_with("pass"));
    assert_eq!(route(&run.clone().ran("guard", "make test-fast", 0, "")), "run: make test");
    assert_eq!(route(&run.clone().ran("model", "make test", 0, "")), "run: make test");
    let mut skipped = run.ran("guard", "make test", 0, "");
    skipped.steps[0].state = "skipped".into();
    assert_eq!(route(&skipped), "run: make test");
}

#[test]
fn planning_again_takes_in_new_steps() {
    let mut criteria = StandardCriteria::default();
    let run = FakeRun::new(&["it is fast", "`make` exits 0"]).ran("guard", "lint", 0, "");
    assert_eq!(criteria.plan(&run).unwrap().routes, [Route::AskModel(None), Route::Run("make".into())]);
    let finding = Finding { criterion: 2, status: Status::Pass, detail: "`make` exited 0; no output".into() };
    let routes = criteria.plan(&run.ran("criteria", "make", 0, "")).unwrap().routes;
    assert_eq!(routes, [Route::AskModel(None), Route::Decided(finding)]);
}

#[test]
fn an_open_ended_task_is_refused_only_on_request() {
    let run = FakeRun::new(&["`audit; git push` exits 0", "write an audit table"]);
    let mut lenient = StandardCriteria::default();
    assert_eq!(lenient.lint(&run).iter().map(|note| note.criterion).collect::<Vec<_>>(), [2]);
    assert!(matches!(lenient.plan(&run).unwrap().routes[1], Route::AskModel(Some(_))));
    let error = StandardCriteria::new(Settings { refuse_open_ended: true, ..Settings::default() })
        .unwrap()
        .plan(&run)
        .unwrap_err();
    assert!(error.starts_with("criterion 2 (\"write an audit table\") is open-ended"), "{error}");
}

#[test]
fn no_wording_panics() {
    let pieces = [
        "`",
        "``",
        "\"",
        "'",
        "“",
        "é",
        " ",
        ",",
        ".",
        "(",
        ")",
        "; ",
        " AND ",
        " and ",
        "a.py",
        ":1",
        " contains ",
        " exists",
        "run ",
        " is ",
        "/",
        "\n- ",
    ];
    let mut seed = 1_u64;
    let mut next = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        pieces[(seed >> 33) as usize % pieces.len()]
    };
    for length in (0..12).cycle().take(3_000) {
        let text: String = (0..length).map(|_| next()).collect();
        assert!(!route(&FakeRun::new(&[&text])).starts_with("pass"), "{text}");
    }
}
