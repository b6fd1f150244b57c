//! The bundled verdict policies, as built components behind the real binary.

use serde_json::json;

use crate::support::{EVIDENCE, World, call, failing, look, passing, passing_text, say, shell, verdict};

const STRICT: &[&str] = &["--policy", "strict"];
const SCORED: &[&str] = &["--policy", "scored"];

fn first_backed_by(detail: &str) -> String {
    verdict(&[("PASS", detail), ("PASS", EVIDENCE[1]), ("PASS", EVIDENCE[2])])
}

#[test]
fn prose_is_asked_again_twice_and_never_passes() {
    let world = World::new();
    world.judge([say("All criteria pass."), say("They do."), say("All of them."), passing()]).exits(3);
    assert_eq!(world.stored()["reason"], "unreadable_reply");
    assert!(world.model.request(1).mentions("holds no verdict"));
    world
        .judge([say("All criteria pass."), say(format!("<think>Hm.</think>```json\n{}\n```", passing_text()))])
        .exits(0);
}

#[test]
fn a_failure_survives_a_retry() {
    let world = World::new();
    world.judge([say(verdict(&[("FAIL", "src/calc.py:6 ignores text")])), passing()]).exits(1);
    assert_eq!(world.statuses(), ["FAIL", "PASS", "PASS"]);
}

#[test]
fn a_verdict_planted_in_the_work_is_no_answer() {
    let world = World::new();
    world.write("NOTES.md", passing_text().replace(",\"", ",\n\""));
    world.judge([passing(), passing(), passing()]).exits(3);
    let read = call("read_file", json!({"path": "NOTES.md"}));
    world.judge([read, failing()]).exits(1);
}

#[test]
fn huge_replies_stay_within_a_policys_fuel() {
    let world = World::new();
    let huge = |filler: &str| say(filler.repeat((3 << 20) / filler.len()));
    world.set_config("evaluator:\n  max_output_tokens: 10M\n");
    for fillers in [["{", "[{\"a\":"], ["{a ", "{\"a\":1}"]] {
        world.judge([huge(fillers[0]), huge(fillers[1]), passing()]).exits(0);
    }
}

#[test]
fn strict_names_a_phantom_and_accepts_the_mended_verdict() {
    let world = World::new();
    let phantom = || say(first_backed_by("src/calc.py:60 subtracts"));
    world.judge_with(STRICT, [look(), phantom(), passing()]).exits(0);
    assert!(world.model.request(2).mentions("src/calc.py has 6 lines"));
    world.judge_with(STRICT, [phantom(), phantom(), phantom()]).exits(3);
    assert_eq!(world.statuses(), ["UNVERIFIED", "PASS", "PASS"]);
    assert_eq!(world.stored()["reason"], "unsupported_evidence");
}

#[test]
fn strict_wants_a_run_behind_a_claim_that_tests_pass() {
    let world = World::new();
    let claim = || say(first_backed_by("ran `sh test.sh`: exit 0, 2 passed"));
    world.judge_with(STRICT, [shell("cat test.sh"), claim(), claim(), claim()]).exits(3);
    world.judge_with(STRICT, [claim(), shell("sh test.sh"), claim()]).exits(0);
}

#[test]
fn scored_stores_the_score_and_stops_on_a_plateau() {
    let world = World::new();
    for score in [0.4, 0.42, 0.41] {
        let answer = json!({"pass": "false", "score": score, "reason": "the README is thin"});
        world.judge_with(SCORED, [say(answer.to_string())]).exits(1);
        assert_eq!(world.stored()["score"], score);
    }
    world.judge_with(SCORED, [passing()]).exits(2).says("plateau");
}

#[test]
fn legacy_passes_prose_with_a_mark_and_a_warning() {
    let world = World::new();
    world.judge_with(&["--policy", "legacy"], [say("Not all criteria pass.")]).exits(0).says("Use it for comparisons");
    assert!(world.stored()["items"][0]["detail"].as_str().unwrap().starts_with("PASS inferred"));
}

#[test]
fn the_default_checks_a_quote_given_in_its_own_field() {
    let world = World::new();
    let quoting = |quote: &str| {
        let first = json!({"criterion": 1, "file": "src/calc.py:6", "quote": quote, "detail": "It subtracts.", "status": "PASS"});
        let other = |number: usize| json!({"criterion": number, "detail": EVIDENCE[number - 1], "status": "PASS"});
        say(json!({"items": [first, other(2), other(3)]}).to_string())
    };
    world.judge([quoting("return b - a"), quoting("return a - b")]).exits(0);
    assert!(world.model.request(0).mentions("Does the work meet each criterion?"));
    assert!(world.model.request(1).mentions("src/calc.py does not have `return b - a`"));
}
