//! References in fields and in prose, and what each preset makes of them.

use serde_json::{Value, json};

use super::{FakeRun, StandardVerdict, converse, reply};
use crate::inquiry::Grade;
use crate::verdict::Demands;
use crate::{Finding, Status};

const CALC: &str = "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return a - b\n";
const MANUAL: &str = "**`subtract` takes b from a.**\n\n# It gives the first number\n# less the second one.\n";

fn work() -> FakeRun {
    FakeRun::new(&["subtract takes b from a, with no numpy"])
        .file(".gitignore", "/build/\n")
        .file("src/calc.py", "import legacy\n")
        .written("src/calc.py", CALC)
        .written("README.md", MANUAL)
        .file("old.sh", "true\n")
        .deleted("old.sh")
}

fn judged(run: &FakeRun, grade: Grade, detail: &str, evidence: &Value) -> Finding {
    let item = json!({"criterion": 1, "evidence": evidence, "detail": detail, "status": "PASS"});
    let mut policy = StandardVerdict::default().for_review(Demands::at_least(grade));
    converse(&mut policy, run, &[reply(&json!({"items": [item]}).to_string())]).findings.remove(0)
}

#[track_caller]
fn expect(finding: Finding, status: Status, words: &str) {
    assert!(finding.status == status && finding.detail.contains(words), "wanted {words:?}: {finding:?}");
}

#[test]
fn real_references_join_the_detail() {
    for (reference, shown) in [
        (json!({"file": "src/calc.py", "lines": "5-6"}), "src/calc.py:5-6"),
        (json!({"file": "./src/calc.py:1", "quote": "5+def subtract(a,b):\n6+  return a - b"}), "src/calc.py:5-6: `"),
        (json!({"file": "calc.py", "lines": [1, 6], "quote": "def add... return a - b"}), "src/calc.py:1-6: `"),
        (json!({"file": "/home/me/repo/src/calc.py", "quote": "`return a - b`"}), "src/calc.py:6: `"),
        (json!({"file": "README.md", "quote": "subtract takes b from a"}), "README.md:1"),
        (json!({"file": "README.md", "quote": "It gives the first number less the second one."}), "README.md:3"),
        (json!({"absent": "numpy", "file": "src/"}), "`numpy` is not in src"),
        (json!({"absent": "import legacy"}), "is not in any file"),
        (json!({"absent": "old.sh"}), "old.sh is gone"),
    ] {
        expect(judged(&work(), Grade::Cited, "It is as cited.", &json!([reference])), Status::Pass, shown);
    }
}

#[test]
fn one_false_reference_holds_a_pass_back_under_any_preset() {
    let real = json!({"file": "src/calc.py", "quote": "return a - b"});
    for (reference, fault) in [
        (json!({"file": "calc.rs", "lines": "1"}), "there is no file calc.rs"),
        (json!({"file": "src/calc.py", "lines": "6-7"}), "has 6 lines"),
        (json!({"file": "src/calc.py", "lines": "6", "quote": "return b - a"}), "does not have `return b - a`"),
        (json!({"file": "src/calc.py", "quote": "return a - b\ndef add(a, b):"}), "does not have"),
        (json!({"file": "src/calc.py", "quote": "import legacy"}), "no longer has"),
        (json!({"quote": "return b - a"}), "is not in the diff"),
        (json!({"absent": "a  +  b", "file": "src/calc.py"}), "is at src/calc.py:2"),
        (json!({"absent": "a + b", "file": "lib"}), "there is no file or folder lib"),
        (json!({"absent": "README.md"}), "README.md exists"),
        (json!({"step": 7}), "there is no step 7"),
    ] {
        expect(judged(&work(), Grade::Stated, "It is as cited.", &json!([real, reference])), Status::Unverified, fault);
    }
}

#[test]
fn a_true_reference_that_does_not_bear_on_the_criterion_is_no_evidence() {
    for reference in [
        json!({"absent": "zzzz"}),
        json!({"file": ".gitignore", "lines": "1"}),
        json!({"file": "src/calc.py", "quote": "e"}),
        json!({"file": "src/calc.py"}),
    ] {
        expect(judged(&work(), Grade::Cited, "It subtracts.", &json!([reference])), Status::Unverified, "reference");
        expect(judged(&work(), Grade::Stated, "", &json!([reference])), Status::Unverified, "reference");
    }
}

#[test]
fn a_command_counts_only_as_it_ended() {
    let no_tests =
        "\n----------------------------------------------------------------------\nRan 0 tests in 0.000s\n\nOK\n";
    let run = (work().ran("model", "sh check.sh", 0, "1 passed").ran("model", "sh test.sh", 1, "4 passed"))
        .ran("model", "grep -c FIXME README.md", 1, "README.md:0")
        .ran("model", "python3 -m unittest", 0, no_tests);
    for (step, status) in [(0, Status::Pass), (1, Status::Unverified), (2, Status::Pass), (3, Status::Unverified)] {
        expect(judged(&run, Grade::Stated, "It ran.", &json!([{"step": step}])), status, "exits");
        let detail = format!("`{}` shows it", run.steps[step].call.command.as_ref().unwrap());
        expect(judged(&run, Grade::Cited, &detail, &json!([])), status, "");
    }
    expect(judged(&run, Grade::Cited, "It refuses.", &json!([{"step": 1, "exit": 1}])), Status::Pass, "exits 1");
}

#[test]
fn prose_is_searched_for_references_where_a_pass_needs_one() {
    for (detail, status) in [
        ("src/calc.py:6 returns a - b, so `subtract(5, 3)` is 2; see also .calc/memory.json", Status::Pass),
        ("subtract (line 5) is in calc.py", Status::Pass),
        ("calc.py has `return a - b`", Status::Pass),
        ("src/calc.py:6 has `return b - a`", Status::Unverified),
        ("src/calc.py:6 subtracts, and maths/ops.py:212 calls it", Status::Unverified),
        ("src/calc.py:6 subtracts, and I ran `make check`", Status::Unverified),
        (".gitignore:1 shows it", Status::Unverified),
        ("It subtracts", Status::Unverified),
    ] {
        expect(judged(&work(), Grade::Cited, detail, &json!([])), status, "");
    }
}
