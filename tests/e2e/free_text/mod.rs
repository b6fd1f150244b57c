//! How `proven` judges criteria that are no checkable sentence, with real runners and a scripted model.

mod blind_checks;
mod earlier_runs;
mod languages;
mod own_versions;
mod references;
mod second_looks;

use serde_json::{Value, json};

use crate::support::*;

const CALC: &str = "src/calc.py";
const SUBTRACTS: &str = CRITERIA[0];
const WITH_EXAMPLE: &str = "subtract(5, 3) returns 2";

/// The usual world, in which `src/calc.py` gains `subtract`, with one criterion.
fn task(criterion: &str) -> World {
    let world = World::new();
    world.set_criteria(&[criterion]);
    world
}

fn subtract_by(world: &World, body: &str) {
    world.write(CALC, format!("def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    {body}\n"));
}

/// Judges under `proven` with these settings, and expects the model to be asked once for each step.
#[track_caller]
fn judge_set(world: &World, settings: &[&str], script: Vec<Step>) -> Outcome {
    let settings: Vec<String> = settings.iter().map(|setting| format!("--set=proven.{setting}")).collect();
    let flags: Vec<&str> = ["--policy", "proven"].into_iter().chain(settings.iter().map(String::as_str)).collect();
    let steps = script.len();
    let outcome = world.judge_with(&[&flags[..], &["--verbose"]].concat(), script);
    assert_eq!(world.model.requests().len(), steps, "{}", outcome.stdout);
    outcome
}

#[track_caller]
fn judge<const N: usize>(world: &World, script: [Step; N]) -> Outcome {
    judge_set(world, &[], script.into())
}

/// A check of behaviour, whose cases are each a call and what it returns.
fn check(cases: &[(&str, &str)]) -> Step {
    check_of(cases.iter().map(|(call, returns)| json!({"call": call, "returns": returns})).collect())
}

fn subtracts() -> Step {
    check(&[("subtract(5, 3)", "2")])
}

fn check_of(cases: Value) -> Step {
    say(json!({"about": "behaviour", "cases": cases}).to_string())
}

/// The answer to what else a criterion demands, which is asked once a check stands for all of it.
fn nothing_else() -> Step {
    labels_the_last_part("results")
}

/// Labels each part of the criterion that the question lists. Those before the last ask for results.
fn labels_the_last_part(label: &'static str) -> Step {
    depending(move |request| {
        let question = request.last_text();
        let parts = question.strip_prefix("Parts:\n").unwrap().lines().rev();
        let labels = std::iter::once(label).chain(std::iter::repeat("results"));
        say(Value::from_iter(parts.zip(labels)).to_string())
    })
}

/// The answer to a request for the model's own version of a function, which follows a check with an example.
fn no_version() -> Step {
    say("I cannot write that.")
}

fn version(code: &str) -> Step {
    say(format!("Here it is:\n```\n{code}\n```\nIt is simple."))
}

fn no_check() -> Step {
    say(json!({"about": "source", "cases": []}).to_string())
}

/// A is what the code did, and B what the check expects.
fn sides_with(answer: &str) -> Step {
    say(json!({"reason": "So the criterion says.", "answer": answer}).to_string())
}

fn item(status: &str, evidence: Value) -> Value {
    json!({"criterion": 1, "evidence": evidence, "detail": "It is as cited.", "status": status})
}

fn reads(item: Value) -> Step {
    say(json!({"items": [item]}).to_string())
}

fn definition() -> Value {
    json!([{"file": CALC, "lines": "5", "quote": "def subtract(a, b):"}])
}

fn reads_a_pass() -> Step {
    reads(item("PASS", definition()))
}

/// The first item's grade, and the exit code of each of its proofs.
#[track_caller]
fn graded(world: &World) -> (String, Vec<i64>) {
    let item = &world.stored()["items"][0];
    let proofs = item["proofs"].as_array().into_iter().flatten();
    (item["grade"].as_str().unwrap().into(), proofs.map(|proof| proof["exit_code"].as_i64().unwrap()).collect())
}

#[track_caller]
fn last_run(world: &World) -> String {
    world.stored()["run"].as_str().unwrap().into()
}
