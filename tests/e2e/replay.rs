//! `replay` decides a recorded run again, exactly or not at all.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

pub const LEGACY: &[&str] = &["--policy", "legacy"];

pub fn prose() -> Step {
    say("I verified everything. All criteria pass.")
}

/// A verdict in the form that `legacy` reads too, with this finding on the first criterion.
pub fn worded(status: &str, detail: &str) -> Step {
    let findings = [(status, detail), ("PASS", EVIDENCE[1]), ("PASS", EVIDENCE[2])];
    let items = CRITERIA.iter().zip(findings);
    let items = items.map(|(text, (status, detail))| json!({"criterion": text, "detail": detail, "status": status}));
    let word = if status == "PASS" { "COMPLETE" } else { "INCOMPLETE" };
    say(json!({"verdict": word, "items": items.collect::<Vec<_>>(), "summary": "Checked."}).to_string())
}

pub fn honest() -> Step {
    worded("PASS", EVIDENCE[0])
}

pub fn phantom() -> Step {
    worded("PASS", "src/calc.py:60 subtracts")
}

pub fn newest(world: &World) -> String {
    world.stored()["run"].as_str().unwrap().into()
}

fn replay(world: &World, flags: &[&str]) -> Outcome {
    world.run(&[&["replay", &newest(world)], flags].concat())
}

fn wander(turns: usize) -> impl Iterator<Item = Step> {
    (0..turns).map(|n| call("search_pattern", json!({"regex": format!("part{n}")})))
}

#[track_caller]
fn replays_as_recorded(world: &World, code: i32) {
    let (stored, replayed) = (world.stored(), replay(world, &["--json"]).exits(code).json());
    for field in ["outcome", "passed", "reason", "message", "items", "usage", "policies"] {
        assert_eq!(replayed[field], stored[field], "{field}");
    }
    assert_eq!([&replayed["prompt_differs"], &replayed["saved"]["tokens"]], [&json!(false), &json!(0)]);
}

#[test]
fn the_recorded_policies_give_the_recorded_outcome() {
    let world = World::new();
    let cases = [
        (&[][..], vec![look(), prose(), passing()], 0, None),
        (&[], vec![failing()], 1, None),
        (&["--max-iterations", "3"], wander(9).collect(), 3, Some("max_iterations")),
        (&[], vec![look()], 3, Some("stall")),
        (&[], vec![look(), http(401, "who are you?")], 3, Some("provider_auth")),
    ];
    for (flags, script, code, reason) in cases {
        world.judge_with(flags, script).exits(code);
        assert_eq!(world.stored()["reason"].as_str(), reason);
        replays_as_recorded(&world, code);
    }
}

#[test]
fn an_interrupted_run_replays_as_interrupted() {
    let world = World::new();
    world.model.script([look(), hang()]);
    let process = world.spawn(&["judge", "T"]);
    wait_until("the second turn begins", || world.model.requests().len() == 2);
    process.signal(Signal::TERM);
    process.finish().exits(3);
    replays_as_recorded(&world, 3);
}

#[test]
fn a_run_killed_in_its_later_steps_replays_as_interrupted() {
    let world = World::new();
    let held = "{id: after, run: 'test -s build/held || { echo once > build/held; sleep 60; }'}";
    world.set_config(&format!("pipeline:\n  stages:\n  - {{id: tier2, type: ai_eval}}\n  - {held}"));
    world.write("build/held", "");
    world.model.script([passing()]);
    let process = world.spawn(&["judge", "T"]);
    wait_until("the later step begins", || !world.read("build/held").is_empty());
    process.signal(Signal::KILL);
    process.finish().never_says("COMPLETE");
    world.judge([passing()]).exits(0);
    let replayed = world.run(&["replay", world.history()[0].to_str().unwrap(), "--json"]).exits(3).json();
    assert_eq!([&replayed["outcome"], &replayed["reason"]], ["UNOBTAINED", "interrupted"]);
}

#[test]
fn a_replay_needs_neither_the_work_nor_the_policys_file_and_changes_nothing() {
    let world = World::new();
    let file = world.home.join("mine.wasm");
    world.run(&["policy", "export", "strict", "-o", file.to_str().unwrap()]).exits(0);
    world.judge_with(&["--policy", file.to_str().unwrap()], [shell("echo ran >> /dev/null"), passing()]).exits(0);
    fs::remove_file(file).unwrap();
    world.git(&["reset", "-q", "--hard"]);
    world.git(&["gc", "-q", "--prune=now"]);

    let state = || (world.git(&["for-each-ref"]), world.git(&["status", "--short", "--ignored", "-uall"]));
    let before = state();
    replays_as_recorded(&world, 0);
    replay(&world, &[]).exits(0).says("COMPLETE: 3 of 3").never_says("prompt differs");
    assert_eq!((state(), world.model.requests().len()), (before, 2));
}

#[test]
fn asking_again_diverges_unless_the_recorded_run_did_so_too() {
    let world = World::new();
    world.judge([look(), phantom()]).exits(0);
    let strict = replay(&world, &["--policy", "strict"]);
    strict.exits(3).says("diverged at turn 3: it would have asked again").says("has 6 lines");
    replay(&world, &["--policy", "legacy"]).says("prompt differs");
    let strict = replay(&world, &["--policy", "strict", "--json"]).exits(3).json();
    assert_eq!([&strict["outcome"], &strict["passed"], &strict["items"]], [&json!(null), &json!(false), &json!([])]);
    replay(&world, &["--policy", "strict", "--set", "strict.retries=0"]).exits(3).says("unsupported_evidence");

    world.judge([prose(), passing()]).exits(0);
    replay(&world, &["--policy", "strict"]).exits(0);
    replay(&world, &["--set", "standard.retries=0"]).exits(3).says("unreadable_reply").says("1 turn earlier");
}

#[test]
fn a_budget_that_would_change_the_conversation_diverges() {
    let world = World::new();
    let standard = ["--policy", "standard"];
    world.judge_with(LEGACY, [look(), look(), look(), look(), honest()]).exits(0);
    replay(&world, &standard).exits(3).says("diverged at turn 4: it would have told the model");
    world.judge([look(), look(), look(), honest()]).exits(0);
    replay(&world, LEGACY).exits(3).says("it would not have told the model");

    let too_many = || calls((0..33).map(|n| ("search_pattern", json!({"regex": format!("word{n}")}))));
    world.judge_with(LEGACY, [too_many(), honest()]).exits(0);
    replay(&world, &standard).exits(3).says("diverged at turn 1: it would have refused a tool call");
    world.judge([too_many(), honest()]).exits(0);
    replay(&world, LEGACY).exits(3).says("it would have run a tool call that the recorded run refused");

    world.judge_with(&["--set", "standard.stall_turns=2", "--policy", "standard"], [look()]).exits(3);
    replay(&world, &standard).exits(3).says("diverged at turn");
}

#[test]
fn going_on_compacting_or_cutting_a_reply_diverges() {
    let world = World::new();
    world.judge_with(&["--set", "standard.retries=0"], [prose()]).exits(3);
    replay(&world, &["--policy", "standard"]).exits(3).says("diverged at turn 2: it would have asked again");

    let read = || call("read_file", json!({"path": "README.md"}));
    let prompt_of = |tokens: u64| read().edit(move |body| body["usage"]["prompt_tokens"] = json!(tokens));
    world.judge(wander(1).chain([prompt_of(30_000), honest()])).exits(0);
    replay(&world, &["--policy", "frugal"]).exits(3).says("diverged at turn 3").says("the conversation restarts");
    // Past the prompt bound, both compact at the same turn.
    world.judge(wander(1).chain([prompt_of(130_000), honest()])).exits(0);
    replay(&world, LEGACY).exits(0);

    let long = honest().edit(|body| body["usage"]["completion_tokens"] = json!(9_000));
    world.judge_with(&["--policy", "legacy", "--max-output-tokens", "8000"], [long]).exits(1);
    replay(&world, &["--policy", "standard"]).exits(3).says("it would have held the reply to");

    world.judge_with(&["--max-cost", "1"], [look(), honest()]).exits(3).says("unknown_cost");
    replay(&world, LEGACY).exits(3).says("it would have gone on past the recording");
}

#[test]
fn another_way_to_check_a_criterion_diverges() {
    let world = World::new();
    world.set_criteria(&["`sh test.sh` exits 0"]);
    world.judge([]).exits(0);
    replay(&world, LEGACY).exits(3).says("it would have put criterion 1 to the model");
    // The outage is no answer to a command that would have made the model needless.
    world.judge_with(LEGACY, [http(401, "who are you?")]).exits(3);
    replay(&world, &["--policy", "standard"]).exits(3).says("diverged at turn 0: it would have run `sh test.sh`");
}

#[test]
fn a_pass_is_not_invented_for_steps_that_never_ran() {
    let world = World::new();
    let after = "{id: after, condition: stage.tier2.passed, run: exit 1}";
    world.set_config(&format!("pipeline:\n  stages:\n  - {{id: tier2, type: ai_eval}}\n  - {after}"));
    world.judge_with(&["--set", "standard.retries=0"], [prose()]).exits(3);
    replay(&world, LEGACY).exits(3).says("the later pipeline steps did not run");
}

#[test]
fn an_earlier_stop_is_decided_with_what_it_saves() {
    let world = World::new();
    let priced = |step: Step| {
        step.edit(|body| body["usage"] = json!({"prompt_tokens": 1_000, "completion_tokens": 50, "cost": 0.25}))
    };
    world.judge([look(), prose(), prose(), passing()].map(priced)).exits(0);
    replay(&world, LEGACY)
        .exits(0)
        .says("ends 2 turns earlier than the run, which would have saved 2,100 tokens, cost 0.5000");
    let saved = &replay(&world, &["--policy", "legacy", "--json"]).exits(0).json()["saved"];
    assert_eq!(*saved, json!({"turns": 2, "tokens": 2_100, "cost": 0.5}));
}

#[test]
fn a_run_that_cannot_be_replayed_is_refused() {
    let world = World::new();
    world.judge([look(), failing()]).exits(1);
    world.run(&["replay", "nowhere"]).exits(2).says("no run nowhere");
    replay(&world, &["--policy", "strict", "--set", "strict.retries=9"]).exits(2).says("refuses its settings");
    replay(&world, &["--set", "frugal.idle_turns=2"]).exits(2).says("fits no policy");

    world.git(&[
        "update-ref",
        "-d",
        &format!("refs/gitreins-host/snapshots/{}", world.stored()["tree"].as_str().unwrap()),
    ]);
    world.git(&["gc", "-q", "--prune=now"]);
    replay(&world, &["--policy", "strict"]).exits(2).says("is not in this repository");

    let journal = world.history()[0].join("journal.jsonl");
    world.write(&journal, world.read(&journal).replace("FAIL", "PASS"));
    replay(&world, &[]).exits(2).says("does not match the digest").never_says("COMPLETE");
}

#[test]
fn a_failed_request_does_not_answer_one_that_would_have_been_different() {
    let world = World::new();
    let record = |number: usize| {
        ("record_finding", json!({"criterion": number, "status": "PASS", "detail": EVIDENCE[number - 1]}))
    };
    let refusal = http(400, r#"{"error": {"message": "no"}}"#);
    world.judge([calls([1, 2, 3].map(record)), shell("echo one"), shell("echo two"), refusal]).exits(0);
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    world.run(&["replay", &run]).exits(0);
    world
        .run(&["replay", &run, "--policy", "frugal", "--set", "frugal.turns_per_criterion=1"])
        .exits(3)
        .says("iverged at turn 4");
}
