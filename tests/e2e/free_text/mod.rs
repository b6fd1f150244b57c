//! The review of criteria that are no checkable sentence, with real runners and a scripted model.

mod earlier_runs;
mod languages;
mod proofs;
mod run_test;
mod second_looks;

use serde_json::{Value, json};

use crate::support::*;

const BYTES: &str = "size shows a number under 1000 in bytes";
const BUG: &str = "def size(n):\n    return f'{n // 1000} kB'\n\n\ndef count(n):\n    return f'{n} items'\n";
const OLD_TEST: &str = "import units\n\n\ndef test_kilobytes():\n    assert units.size(2000) == '2 kB'\n";
const TRIED: &str = "tests/test_tried.py";
const COMMAND: &str = "python3 -B -m unittest discover -s tests -p test_tried.py";
const PROVEN: &[&str] = &["--policy", "proven"];

/// `units.py`, in which `size` gives bytes where `condition` holds.
fn in_bytes_if(condition: &str) -> String {
    BUG.replace("def size(n):\n", &format!("def size(n):\n    if {condition}:\n        return f'{{n}} B'\n"))
}

/// Makes `files` the whole project, and commits them.
fn start(world: &World, criterion: &str, files: &[(&str, &str)]) {
    world.git(&["reset", "-q", "--hard"]);
    world.git(&["rm", "-qrf", "src", "test.sh"]);
    world.write(".gitignore", world.read(".gitignore") + "/target/\nCargo.lock\n");
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.git(&["add", "."]);
    world.git(&["commit", "-qm", "Start"]);
    world.set_criteria(&[criterion]);
}

/// A project with [`BUG`], whose work is `code`.
fn units(code: &str) -> World {
    let world = World::new();
    start(&world, BYTES, &[("units.py", BUG), ("tests/test_units.py", OLD_TEST)]);
    world.write("units.py", code);
    world
}

fn fixed() -> World {
    units(&in_bytes_if("n < 1000"))
}

fn only_five() -> World {
    units(&in_bytes_if("n == 5"))
}

/// The arguments of `run_test`, for a test with this body.
fn test_of(body: &str) -> Value {
    let text = format!(
        "import unittest\n\nimport units\n\n\nclass Tried(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
    );
    json!({"cmd": COMMAND, "files": [{"path": TRIED, "text": text}]})
}

fn expecting(number: u32, text: &str) -> Value {
    test_of(&format!("self.assertEqual(units.size({number}), '{text}')"))
}

fn seven_bytes() -> Value {
    expecting(7, "7 B")
}

fn tries(test: Value) -> Step {
    call("run_test", test)
}

fn item(status: &str, evidence: Value) -> Value {
    json!({"criterion": 1, "evidence": evidence, "detail": "It is as cited.", "status": status})
}

fn answers(item: Value) -> Step {
    say(json!({"items": [item]}).to_string())
}

fn definition() -> Value {
    json!([{"file": "units.py", "quote": "def size(n):"}])
}

/// A reference to the step that gave this tool result.
fn step_of(result: String) -> Value {
    json!({"step": result.strip_prefix("[step ").and_then(|rest| rest.split_once(']')).unwrap().0})
}

/// A finding that rests on the latest tool result.
fn rests_on_it_about(status: &'static str, about: &'static str) -> Step {
    depending(move |request| {
        let mut item = item(status, json!([step_of(request.numbered_results().pop().unwrap())]));
        item["about"] = about.into();
        answers(item)
    })
}

fn rests_on_it(status: &'static str) -> Step {
    rests_on_it_about(status, "new behaviour")
}

/// Expects the model to be asked once for each step.
#[track_caller]
fn judge<const N: usize>(world: &World, flags: &[&str], script: [Step; N]) -> Outcome {
    let outcome = world.judge_with(&[&["--base", "HEAD", "--verbose"], flags].concat(), script);
    assert_eq!(world.model.requests().len(), N, "{}{}", outcome.stdout, outcome.stderr);
    outcome
}

/// The first item's grade, and whether each of its proofs succeeded.
#[track_caller]
fn graded(world: &World) -> (String, Vec<bool>) {
    let item = &world.stored()["items"][0];
    let proofs = item["proofs"].as_array().into_iter().flatten();
    (item["grade"].as_str().unwrap().into(), proofs.map(|proof| proof["exit_code"] == 0).collect())
}

#[track_caller]
fn last_run(world: &World) -> String {
    world.stored()["run"].as_str().unwrap().into()
}
