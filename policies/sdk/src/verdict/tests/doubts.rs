//! Words that go against a PASS, and words that only seem to.

use super::{
    DETAILS, FakeRun, ScoredVerdict, StandardVerdict, converse, expect, good, judged, letters, reply, run, stop,
};
use crate::Verdict;

fn detail(text: &str) -> String {
    good().replace(DETAILS[0], text)
}

fn summary(text: &str) -> String {
    good().replace("checked", text)
}

fn beside(member: &str) -> String {
    good().replace("\"summary\"", &format!("{member}, \"summary\""))
}

#[test]
fn a_detail_that_disowns_its_pass() {
    let details = [
        "FAIL",
        "FAIL - num.py:6 returns text",
        "Not met.",
        "Not met, as num.py:6 returns text",
        "Unverified",
        "Not implemented. See num.py",
        "Missing: the conversion in num.py",
        "parse is not implemented in num.py",
        "num.py has no parse function",
        "The work is incomplete; see num.py:6",
        "Assuming that num.py is right",
        "Probably returns it in num.py",
        "I wasn't able to confirm this in num.py",
        "I haven't read num.py yet",
        "num.py:6 does not meet the requirement",
        "num.py:6\", \"verified\": \"false",
    ];
    expect("UPP", &details.map(detail));
    let tests = FakeRun::new(&["the tests pass"]);
    for (text, wanted) in [("The tests fail.", "U"), ("1 failed, 11 passed", "U"), ("11 passed, 0 failed", "P")] {
        assert_eq!(judged(&tests, &[&format!(r#"[{{"criterion":1,"detail":"{text}","status":"PASS"}}]"#)]), wanted);
    }
}

#[test]
fn a_detail_that_describes_a_failure_which_the_code_handles() {
    let details = [
        "Fails fast at num.py:5, and otherwise returns the number",
        "Fails (exit 1) on text at num.py:5, and otherwise returns it",
        "num.py:6 gives it, and does not return the number for empty text",
        "Missing: none. num.py:6 returns it",
        "num.py:5 raises when it cannot verify the digits",
        "num.py:5 has `raise Error('could not verify digits')`",
        "num.py:6 returns it\", \"quote\": \"log('could not verify digits')",
        "num.py:6 returns 0 if the argument is missing",
    ];
    expect("PPP", &details.map(detail));
}

#[test]
fn a_tally_or_a_list_that_falls_short() {
    let summaries = [
        "2 of 3 criteria pass.",
        "Two of the three criteria are satisfied.",
        "2/3 passed",
        "All criteria pass except the second.",
        "Criteria 1 and 2 pass, but 3 does not.",
        "The task is only partially complete.",
    ];
    expect("UUU", &summaries.map(summary));
    expect("UUU", &[r#""failed": [2]"#, r#""unmet_criteria": 1"#, r#""passed": 2"#].map(beside));
    expect("UUU", &[good() + "\n| 2 | manual | ❌ |"]);
}

#[test]
fn a_tally_or_a_list_that_is_full() {
    let summaries = [
        "3 of 3 criteria pass.",
        "Criterion 1 of 3 passes.",
        "PASS: 3, FAIL: 0",
        "None of the criteria fail.",
        "All are met. Hex is not implemented (out of scope).",
    ];
    expect("PPP", &summaries.map(summary));
    expect("PPP", &[r#""failed": []"#, r#""failed": 0, "passed": 3"#, r#""missing": "none""#].map(beside));
    let (before, after) = ("I check whether any criterion fails.\n", "\nAll are met, but consider more tests.");
    expect("PPP", &[format!("{before}{}{after}", good())]);
}

#[test]
fn a_but_after_the_verdict_retracts_unless_it_ends_in_approval() {
    let after = |text: &str| format!("{}\n{text}", good());
    expect("PPP", &["Small but correct.", "The manual is brief, but it is clear and accurate. Done."].map(after));
    let retractions =
        ["Small but broken.", "Small but not correct.", "It is all but complete.", "Wrong but complete.", "Fine, but"];
    expect("UUU", &retractions.map(after));
}

#[test]
fn a_scored_pass_that_its_reason_denies() {
    let replies = [reply(r#"{"reason": "Not all criteria are met", "score": 0.4, "pass": true}"#)];
    assert_eq!(letters(&converse(&mut ScoredVerdict::default(), &run(), &replies)), "UUU");
}

#[test]
fn recorded_passes_do_not_outlast_a_command_that_never_finished() {
    let all = run().claimed(1, "PASS", DETAILS[0]).claimed(2, "PASS", DETAILS[1]).claimed(3, "PASS", DETAILS[2]);
    let mut cut = all.ran("model", "pytest", 0, "");
    assert_eq!(letters(&StandardVerdict::default().salvage(&cut, &stop())), "PPP");
    for state in ["timed-out", "refused"] {
        let step = cut.steps.last_mut().unwrap();
        (step.state, step.exit_code, step.turn) = (state.into(), None, cut.claims[2].turn);
        assert_eq!(letters(&StandardVerdict::default().salvage(&cut, &stop())), "UUU", "{state}");
    }
}
