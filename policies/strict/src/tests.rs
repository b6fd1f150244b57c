//! Evidence that `strict` must accept, and evidence that it must refuse.

mod quotations;
mod runs;

use gitreins_policy::testing::{FakeRun, configure};
use gitreins_policy::verdict::PassRule;
use gitreins_policy::{Finding, Reading, Reply, Status, Stop, Verdict};

use crate::Strict;
use crate::evidence::BorneOut;

const CALC: &str = "import os.path\n\ndef add(a, b):\n    return a + b\n\ndef subtract(a, b):\n    # Writes nothing to\n    \
    # cache.json at all.\n    return a - b\n";

fn work(criterion: &str) -> FakeRun {
    FakeRun::new(&[criterion])
        .file("calc.py", "def add(a, b):\n    return b + a  # TODO\n")
        .written("calc.py", CALC)
        .written("README.md", "# calc\n\n`subtract(a, b)` gives **a minus b**.\nIt doesn't round. Run `make test`.\n")
        .file("src/util/helpers.py", "def helper():\n    raise ValueError('no good')\n")
        .file("docs/user guide.md", "one\ntwo\n")
        .file("app/[id]/page.tsx", "export {}\n")
        .file("Makefile", "test:\n\tpytest\n")
        .file("check.sh", "pytest\n")
        .file("tests/test_calc.py", "def test_subtract():\n    assert subtract(3, 1) == 2\n")
        .file("old.py", "a = 1\nb = 2\n")
        .deleted("old.py")
}

fn check(run: &FakeRun, detail: &str) -> Result<(), String> {
    BorneOut::default().check(run, &Finding { criterion: 1, status: Status::Pass, detail: detail.into() })
}

/// Each row is a detail and part of the complaint against it, or "" if it stands.
fn expect<'a>(rows: impl IntoIterator<Item = (FakeRun, &'a str, &'a str)>) {
    let mismatch = |(run, detail, wanted): (FakeRun, &str, &str)| match check(&run, detail) {
        Ok(()) if wanted.is_empty() => None,
        Err(complaint) if !wanted.is_empty() && complaint.contains(wanted) => None,
        got => Some(format!("{detail}\n    wanted {wanted:?}, got {got:?}")),
    };
    let mismatches: Vec<_> = rows.into_iter().filter_map(mismatch).collect();
    assert!(mismatches.is_empty(), "\n{}", mismatches.join("\n"));
}

#[test]
fn real_evidence_stands() {
    let details = [
        "calc.py:9 returns a - b",
        "`calc.py:6-9` and **README.md**:3, ./calc.py:9:5, b/calc.py#L6-L9, calc.py:3,9",
        "Line 9 of calc.py returns the difference.",
        "calc.py (lines 6-10) defines it",
        "helpers.py:2 raises, as does util/helpers.py:2",
        "src\\util\\helpers.py:2 raises",
        "/home/me/repo/calc.py:9 subtracts",
        "docs/user guide.md:2 covers it",
        "`docs/user guide.md` covers it",
        "app/[id]/page.tsx:1 exports it",
        "Makefile:2 runs pytest",
        "The README explains it",
        "src/util/ holds the helper",
        "calc.py:1 uses os.path, e.g. on Python 3.11.2 and/or v1.2.0, i.e. not Node.js",
        "calc.py:9 works like Node.js, see https://example.com/docs/ops.py:99 or localhost:8080/api/v1",
        "calc.py:9 serves /api/v1/items.json on example.com:443 at 12:30 and reads response.json",
        "calc.py covers all *.py and tests/**/*.py files",
        "calc.py:8 mentions cache.json",
        "old.py was deleted",
        "File deleted; old.py:1",
        "calc.py:9 handles load('nowhere.json')",
        "The diff removes old.py:2",
        "calc.py:9 does it; there is no setup.py",
        "calc.py has no `TODO` and does not contain \"print(x)\"",
        "the TODO in calc.py was removed",
        "calc.py:4 changed from `return b + a` to `return a + b`",
        "`# TODO` is gone",
        "`subtract()` in calc.py returns an `int`, so `subtract(5, 3)` is `2`",
        "calc.py:6 has `def subtract(a,b): ... return a-b`",
        "calc.py:3 has `def add(a, b): return a + b`",
        "calc.py:7 says \"Writes nothing to cache.json at all.\"",
        "README.md:3 says 'subtract(a, b) gives a minus b'",
        "README.md:4 says “It doesn’t round”",
        "helpers.py:2 has `raise ValueError(\"no good\")`",
        "The function's body is `return a - b`, and it's right",
        "calc.py:9 covers the \"happy path\", e.g. \"five minus three\"",
        "README.md:4 documents `make test`",
        "tests/test_calc.py:2: the test passes two numbers to subtract",
        "calc.py:9 builds a result and exits 0 on success",
        "tests/test_calc.py:2: test_subtract passes 3 and 1, and expects it to succeed",
        "calc.py:6-9:\n```python\ndef subtract(a, b):\n    return a - b\n```",
        "calc.py:6 defines `subtract(x, y)`",
        "calc.py:9 serves `GET /users/999` with `404 Not Found`",
        "calc.py:4 replaces `-    return b + a  # TODO`",
    ];
    expect(details.map(|detail| (work("subtract works"), detail, "")));
}

#[test]
fn invented_evidence_is_refused() {
    let rows = [
        ("maths/ops.py:212 returns a - b", "no maths/ops.py"),
        ("calc.py:9 does, as does ops.py", "no ops.py"),
        ("calc.py:9 does, as does `ops.py:3`", "no ops.py"),
        ("ops.py:3 returns it with no rounding, like calc.py:9", "no ops.py"),
        ("ops.py:3 does not round, like calc.py:9", "no ops.py"),
        ("No rounding happens: ops.py:3, calc.py:9", "no ops.py"),
        ("lib/calc.py:9 returns a - b", "no lib/calc.py"),
        ("alc.py:9 returns a - b", "no alc.py"),
        ("calc.py:9 and Dockerfile:3", "no Dockerfile"),
        ("calc.py:9 and the files in vendor/", "no vendor/"),
        ("old.py:1 sets a", "no old.py"),
        ("calc.py was deleted", "still exists"),
        ("calc.py:10 returns a - b", "has 9 lines"),
        ("calc.py:6-90 returns a - b", "no line 90"),
        ("calc.py:0 returns a - b", "no line 0"),
        ("calc.py:99999999999999 returns a - b", "has 9 lines"),
        ("calc.py, line 40, returns a - b", "no line 40"),
        ("Line 40 of calc.py returns a - b", "no line 40"),
        ("`calc.py`:40 returns a - b", "no line 40"),
        ("docs/user guide.md:3 covers it", "has 2 lines"),
        ("calc.py:9 has `return a * b`", "not in calc.py"),
        ("calc.py:9 has `return a * b` with no rounding", "not in calc.py"),
        ("calc.py:4 is `return b + a`", "not in calc.py"),
        ("README.md:3 says \"return a - b\"", "not in README.md"),
        ("README.md:3 says 'Subtraction is exact'", "not in README.md"),
        ("README.md has a \"Usage\" section", "not in README.md"),
        ("calc.py has no `import os`", "does contain"),
        ("calc.py:4 keeps the earlier `return a * b`", "not in calc.py"),
        ("`docs/user guide.md:30` covers it", "has 2 lines"),
        ("calc.py defines `multiply()`", "not in calc.py"),
        ("Callers no longer wait. calc.py:4 has `return b + a`", "not in calc.py"),
        ("calc.py:9 subtracts, with no errors, through `return sub(a, b)`", "not in calc.py"),
        ("tests/test_calc.py::test_gone covers it", "test_gone is not in"),
        ("calc.py:9, and go test ./... is green", "was not run"),
        ("calc.py:6 is decorated with `@functools.lru_cache`", "not in calc.py"),
        ("The file is deleted; calc.py:2", "still exists"),
        ("calc.py:9, confirmed by the passing test suite", "no command ran the tests"),
        ("The code has `if b == 0: raise`", "not in the work"),
        ("It is implemented correctly, see version 1.2.3.", "nothing that can be checked"),
        ("There is no ops.py", "nothing that can be checked"),
    ];
    expect(rows.map(|(detail, complaint)| (work("subtract works"), detail, complaint)));
}

#[test]
fn the_criterion_is_no_source() {
    expect([
        (work("docs/api.md lists the routes"), "docs/api.md lists every route", "no docs/api.md"),
        (work("README.md says \"Subtraction is exact\""), "README.md:3 says \"Subtraction is exact\"", "not in README"),
        (work("subtract raises TypeError on text"), "calc.py:9 raises TypeError", "TypeError is not in"),
        (work("helper raises ValueError"), "helpers.py:2 raises ValueError", ""),
        (work("setup.py is not needed"), "setup.py does not exist", ""),
        (work("subtract gives the difference"), "\"subtract gives the difference\" holds at calc.py:9", ""),
    ]);
}

#[test]
fn a_true_path_or_quote_need_not_match_the_snapshot_to_the_letter() {
    let saves = "def save(text):\n    open(\".calc/memory.json\", \"w\").write(text)\n";
    let manual = |text| wrote("the README explains how subtraction behaves", "README.md", text);
    let tasks = "calc.py:9 returns a - b. The other file, .gitreins/tasks.yaml, only tracks the task";
    expect([
        (
            wrote("results are saved to .calc/memory.json", "store.py", saves),
            "store.py:2 opens .calc/memory.json and writes the text to it",
            "",
        ),
        (
            wrote("the README shows the --db flag", "README.md", "Run calc --db /var/lib/calc/calc.db to keep them.\n"),
            "README.md:1 shows calc --db /var/lib/calc/calc.db",
            "",
        ),
        (manual("**`sub` takes b from a (since v2).**\n"), "README.md:1 reads 'sub takes b from a (since v2)'", ""),
        (
            manual("# sub gives the first\n# less the other.\n"),
            "README.md says 'sub gives the first less the other'",
            "",
        ),
        (work("subtract works"), tasks, ""),
        (work("subtract works"), ".gitreins/tasks.yaml tracks it", "nothing that can be checked"),
        (work(".gitreins/tasks.yaml is committed"), tasks, "no .gitreins/tasks.yaml"),
    ]);
}

#[test]
fn no_detail_makes_the_rule_panic() {
    let pieces =
        "calc.py|:|9|-|`|\"|'|“|’|é| |. |line |pytest|sh |ran |(|)|**|/|\\|…|exit 0|passed|\n|#L|;|<<|&&|cargo test";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut seed = 7_u64;
    let mut text = || {
        let mut piece = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            pieces[(seed >> 33) as usize % pieces.len()]
        };
        (0..12).map(|_| piece()).collect::<String>()
    };
    let refused =
        (0..200).filter(|_| check(&work(&text()).ran("model", &text(), 0, &text()), &text()).is_err()).count();
    assert!((1..200).contains(&refused), "{refused} refused");
}

#[test]
fn a_phantom_draws_two_precise_retries_and_is_then_unverified() {
    let (run, mut strict) = (work("subtract works"), configure::<Strict>("{}").unwrap());
    let text = r#"{"items":[{"criterion":1,"detail":"ops.py:3 subtracts","status":"PASS"}]}"#;
    let reply = Reply { text: text.into(), finish: "stop".into() };
    for _ in 0..2 {
        let Reading::AskAgain(retry) = strict.read(&run, &reply) else { panic!("decided too soon") };
        assert!(retry.message.contains("Criterion 1: there is no ops.py") && !retry.reply_only, "{retry:?}");
    }
    let Reading::Decided(ruling) = strict.read(&run, &reply) else { panic!("asked a third time") };
    assert_eq!(
        (ruling.findings[0].status, ruling.reason.as_deref()),
        (Status::Unverified, Some("unsupported_evidence"))
    );
}

#[test]
fn recorded_findings_are_checked_in_salvage() {
    let stop = Stop { reason: "max_iterations".into(), message: String::new() };
    for (detail, status) in [("calc.py:9 subtracts", Status::Pass), ("ops.py:3 subtracts", Status::Unverified)] {
        let run = work("subtract works").claimed(1, "PASS", detail);
        assert_eq!(configure::<Strict>("{}").unwrap().salvage(&run, &stop).findings[0].status, status);
    }
}

#[test]
fn settings_are_checked() {
    assert!(configure::<Strict>(r#"{"refuse_open_ended": true, "retries": 0}"#).is_ok());
    for (settings, complaint) in [(r#"{"retries": 3}"#, "from 0 to 2"), (r#"{"retry": 1}"#, "unknown field")] {
        assert!(configure::<Strict>(settings).err().unwrap().contains(complaint));
    }
}

#[test]
fn evidence_in_a_models_own_style() {
    let ran = || {
        work("subtract works").ran("model", "python -m pytest tests/ -q", 0, "...\n3 passed in 0.02s").ran(
            "model",
            "git diff HEAD --stat",
            0,
            "calc.py | 7 +++++--",
        )
    };
    let rows = [
        ("`subtract(a, b)` is defined at calc.py:6 and returns `a - b` (calc.py:9).", ""),
        ("calc.py lines 6–9: `def subtract(a, b):` / `return a - b`", ""),
        ("tests/test_calc.py::test_subtract passes (pytest: 3 passed in 0.02s).", ""),
        ("`tests/test_calc.py::test_subtract` asserts `subtract(3, 1) == 2`", ""),
        ("Ran `pytest tests/ -q` -> \"3 passed in 0.02s\", exit code 0.", ""),
        ("git diff HEAD --stat shows only calc.py changed; I/O and read/write paths are untouched", ""),
        ("calc.py:9 returns a - b, so 5.0 - 2.5 gives 2.5 and `subtract(1, 2)` gives `-1`", ""),
        ("calc.py:9 computes `a - b`, i.e. the first minus the second, not `b - a`", ""),
        ("calc.py:9: `return a - b`; with a = 5 and b = 3 this is `5 - 3 = 2`", ""),
        ("The diff shows `+    return a - b` in calc.py", ""),
        ("The diff adds `+def subtract(a, b):\\n+    # Writes nothing to`", ""),
        ("\"calc.py:9: return a - b\"", ""),
        ("calc.py:9 `9: return a - b`", ""),
        ("`calc.subtract` (calc.py:6) is what users' scripts call, and it's 'pure'", ""),
        ("[calc.py:9](calc.py#L9) subtracts", ""),
        ("README.md (4 lines, 1KB) links to it. See also the .gitignore and .env conventions", ""),
        ("Both calc.py/README.md were updated", ""),
        ("calc.py:9 is right, and \"ops.py:3\" agrees", "no ops.py"),
        ("It is at calc.py:9, 120.", "no line 120"),
        ("calc.py L120 subtracts", "no line 120"),
        ("See lines 6 and 120 of calc.py", "no line 120"),
        ("calc.py:9 and ops.nim:3 subtract", "no ops.nim"),
        ("calc.py:9; `npm test` is green", "was not run"),
        ("calc.py:9; I ran make check", "was not run"),
        ("calc.py:9; the build succeeds and `mypy` reports no errors", "was not run"),
        ("calc.py:9; pytest printed \"12 passed\"", "not in"),
        ("`tests/test_calc.py::test_gone` covers it", "not in tests/test_calc.py"),
        ("`calc.py:9: return a * b`", "not in calc.py"),
    ];
    expect(rows.map(|(detail, complaint)| (ran(), detail, complaint)));
    let unbacked = [
        "calc.py:9; I ran the tests and there were no failures",
        "calc.py:9; test suite: 5/5 passing",
        "calc.py:9; all tests are green",
        "calc.py:9; the tests ran successfully",
        "calc.py:9; the test suite exits 0",
        "calc.py:9 and it passes all tests",
        "calc.py:9; tests OK",
        "calc.py:9; check.sh passes",
        "calc.py:9; I ran the script and it exited 0",
    ];
    expect(unbacked.map(|detail| (work("subtract works").ran("model", "ls", 0, "calc.py"), detail, " r")));
}

fn wrote(criterion: &str, path: &str, code: &str) -> FakeRun {
    FakeRun::new(&[criterion]).written(path, code)
}

#[test]
fn what_the_criterion_names_must_be_in_the_work() {
    let code = "const Port = 8_443\nfunc setAge(n int) {\n  w.WriteHeader(http.StatusNotFound)\n}\n";
    let go = |criterion| wrote(criterion, "s.go", code);
    let cited = "s.go:2 handles it";
    expect([
        (go("setAge throws RangeError"), cited, "asks for RangeError"),
        (go("setName trims its input"), cited, "asks for setName"),
        (go("`render` trims its input"), cited, "asks for render"),
        (go("s.go exports a slugify function"), cited, "asks for slugify"),
        (go("there is a class named Pool"), cited, "asks for Pool"),
        (go("the default port is 443"), cited, "asks for 443"),
        (go("setAge returns 404 for a stranger"), cited, ""),
        (go("setAge returns 403 for a stranger"), cited, "asks for 403"),
        (go("setAge returns 403 for a stranger"), "`setAge` in s.go sends 403", "asks for 403"),
        (go("the default port is 7"), "s.go:1 has `const Port`, which is 7 here", ""),
        (go("setName trims its input").ran("model", "ls", 0, "s.go"), "I ran `ls` and it is there", "asks for setName"),
        (go("the default port is 8443"), cited, ""),
        (go("the timeout is 2 minutes"), cited, ""),
        (go("the sum of 2 and 5 is 7"), cited, ""),
        (go("s.go defines a helper function for macOS and GitHub"), cited, ""),
        (go("setAge never throws RangeError"), cited, ""),
        (go("get_age is renamed to setAge").file("s.go", "func get_age() {}\n").written("s.go", code), cited, ""),
        (
            go("setAge throws RangeError").ran("model", "go test ./...", 0, "ok"),
            "`go test ./...` exits 0",
            "asks for RangeError",
        ),
        (go("setAge throws RangeError").ran("model", "./try -1", 0, "thrown"), "`./try -1` exits 0", ""),
        (go("dropUser removes a user"), cited, "asks for dropUser"),
        (go("it listens on port 9000"), cited, "asks for 9000"),
    ]);
}

#[test]
fn a_stub_meets_no_criterion_about_its_function() {
    let wanted = "count gives the number of words";
    let abstracted = "def count(s):\n  raise NotImplementedError\nclass B(A):\n  def count(s):\n    return 1\n";
    let rows = [
        (wanted, "pub(crate) fn count(s: &str) -> usize {\n    // Later.\n    todo!()\n}\n", "only a stub at a.txt:3"),
        (wanted, "func (t *T) count() int {\n\tpanic(\"not implemented\")\n}\n", "only a stub"),
        (wanted, "public int count()\n{\n  throw new NotImplementedException();\n}\n", "only a stub"),
        (wanted, "def count(s):\n  if s.odd:\n    raise NotImplementedError\n  return 1\n", ""),
        (wanted, "fn count() {}\nfn other() {\n    todo!()\n}\n", ""),
        (wanted, abstracted, ""),
        ("count is a stub", "fn count() {\n    todo!()\n}\n", ""),
    ];
    expect(rows.map(|(criterion, code, complaint)| (wrote(criterion, "a.txt", code), "a.txt:1 does so", complaint)));
}

#[test]
fn an_echo_of_the_criterion_stands_only_where_the_work_speaks_for_itself() {
    let greet = |body| wrote("greet logs a warning when the name is nil", "greet.rb", body);
    let (done, undone) = ("# Greetings\nlogger.warn('x') if name.nil?\n", "# Greetings\nputs name\n");
    // SmolLM2-1.7B-Instruct said this of both.
    let echo = "It logs a warning when the name is nil; greet.rb: `# Greetings`";
    expect([
        (greet(done), echo, ""),
        (greet(undone), echo, "says nothing of \"logs\""),
        (
            greet(undone),
            "The warning that it logs when the name is nil is present and correct; greet.rb",
            "says nothing",
        ),
        (wrote("add has a docstring", "a.rs", "/// Sums.\nfn add() {}\n"), "The docstring is present; a.rs", ""),
        (wrote("add has a docstring", "a.rs", "fn add() {}\n"), "The docstring is present; a.rs", "says nothing"),
        (greet(undone), "greet.rb:2 sends it to standard output, which is the log", ""),
        (greet(undone), "greet logs a warning when the name is nil: `puts name` at greet.rb:2", ""),
    ]);
}
