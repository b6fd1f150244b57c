//! The host's side of the inquiry role: trials, questions, rules, sending back, and what is kept of them.

use std::sync::LazyLock;

use serde_json::json;

use crate::bad_policies::built_fixture;
use crate::support::{EVIDENCE, Outcome, Step, World, failing, look, passing, say, shell, verdict};

static INQUIRING: LazyLock<String> =
    LazyLock::new(|| built_fixture("inquiring", include_str!("../fixtures/inquiring.rs")));

/// Judges under the fixture with one setting, and `standard` in the other roles.
#[track_caller]
fn judge(world: &World, setting: &str, flags: &[&str], script: impl IntoIterator<Item = Step>) -> Outcome {
    let setting = format!("inquiring.{setting}");
    world.judge_with(&[&["--policy", &INQUIRING, "--set", &setting], flags].concat(), script)
}

fn last_run(world: &World) -> String {
    world.stored()["run"].as_str().unwrap().into()
}

#[test]
fn a_trial_sees_its_own_tree_and_becomes_a_proof() {
    let world = World::new();
    let setting = r#"before=["! grep -q subtract src/calc.py && cat added.txt && touch left.txt"]"#;
    judge(&world, setting, &["--verbose"], [passing()]).exits(0).says("rule probe: new").says("(3 stated)");
    assert!(!world.repo.join("added.txt").exists() && !world.repo.join("left.txt").exists());
    let (stored, run) = (world.stored(), last_run(&world));
    let proof = &stored["rules"][0]["proofs"][0];
    assert_eq!([&proof["trial"], &proof["tree"], &proof["exit_code"]], [&json!(1), &json!("base"), &json!(0)]);

    world.run(&["show", &run]).exits(0).says(&format!("$ gitreins-host replay {run} --trial 1"));
    world.run(&["replay", &run, "--trial", "1"]).exits(0).says("| new");
    world.run(&["replay", &run, "--trial", "2"]).exits(2).says("it has no trial 2");
    world.run(&["replay", &run]).exits(0);
    assert!(world.read(world.history()[0].join("summary.md")).contains("- Rule probe: a probe:"));
    world.run(&["report", "--html", "../page.html"]).exits(0);
    assert!(world.read("../page.html").contains(&format!("replay {run} --trial 1")));
}

#[test]
fn a_rule_that_fails_before_the_model_costs_no_tokens() {
    let world = World::new();
    judge(&world, r#"before=["echo broken; false"]"#, &[], []).exits(1).says("rule probe: broken");
    assert!(world.model.requests().is_empty());
    assert_eq!(world.stored()["violations"][0]["rule"], "probe");
}

#[test]
fn an_inquiry_may_tighten_a_finding_and_never_loosen_one() {
    let world = World::new();
    judge(&world, r#"after=["sh test.sh"]"#, &[], [passing()]).exits(0).says("(1 proved, 2 stated)");
    judge(&world, r#"after=["false"]"#, &[], [passing()]).exits(1);
    judge(&world, "loosen=true", &[], [failing()]).exits(1);
    assert_eq!(world.statuses(), ["PASS", "FAIL", "PASS"]);
}

#[test]
fn a_trial_that_the_time_cap_cuts_short_gives_no_pass() {
    let world = World::new();
    world.set_criteria(&["src/calc.py contains `subtract`"]);
    judge(&world, r#"before=["sleep 600", "true"]"#, &["--max-time", "3s"], []).exits(3).says("max_time");
    world.run(&["replay", &last_run(&world)]).exits(3).says("max_time");
}

#[test]
fn a_question_is_a_turn_without_tools_and_a_doubt_is_no_pass() {
    let world = World::new();
    judge(&world, "ask=Is it so?", &[], [say("yes"), passing()]).exits(0);
    assert!(world.model.request(0).mentions("Is it so?") && !world.model.request(0).mentions("run_command"));
    assert_eq!(world.stored()["usage_by_model"]["default"]["turns"], 2);
    world.run(&["replay", &last_run(&world)]).exits(0);

    judge(&world, "ask=Is it so?", &[], [say("no"), passing()]).exits(3).says("DOUBT").says("Next: Say why.");
    assert_eq!(world.stored()["reason"], "doubt");
}

#[test]
fn a_question_counts_against_the_caps() {
    let world = World::new();
    judge(&world, "ask=Is it so?", &["--max-iterations", "1"], [say("yes"), passing()]).exits(3);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn without_a_model_a_question_stays_unanswered() {
    let mut world = World::new();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.set_criteria(&["src/calc.py contains `subtract`"]);
    judge(&world, "ask=Is it so?", &[], []).exits(3).says("rule opinion: unavailable");
}

#[test]
fn a_criterion_that_is_sent_back_gets_a_new_conversation() {
    let world = World::new();
    let second = json!({"items": [{"criterion": 2, "status": "FAIL", "detail": "README.md:3 gives no example"}]});
    judge(&world, "send_back=[2,1]", &[], [passing(), look(), say(second.to_string())]).exits(1);
    assert_eq!(world.statuses(), ["PASS", "FAIL", "PASS"]);
    let (first, last) = (world.model.request(1), world.model.request(2));
    assert!(first.mentions("look once more") && !first.mentions(EVIDENCE[0]));
    assert!(last.numbered_results()[1].starts_with("[step 1] "), "{:?}", last.tool_results());
    world.run(&["replay", &last_run(&world)]).exits(1);
    world.run(&["replay", &last_run(&world), "--policy", "standard"]).exits(0);
}

#[test]
fn an_inquiry_that_breaks_the_contract_gives_no_verdict() {
    let world = World::new();
    for (misdeed, cause) in [
        ("leave-the-tree", "`../out` is no plain path"),
        ("repeat", "asked again for the trial"),
        ("invent-a-proof", "there is no trial 7"),
    ] {
        judge(&world, &format!("misdeed={misdeed}"), &[], [passing()]).exits(3).says(cause);
    }
    judge(&world, "send_back=[2,3]", &[], [passing(), passing(), passing()]).exits(3).says("more than 2 times");
    // Another policy's FAIL stands, though this one broke.
    judge(&world, "send_back=[2,1]", &[], [failing(), passing()]).exits(1).says("which standard has failed");
}

#[test]
fn a_candidate_runs_its_trials_only_when_it_is_told_to() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    let (run, fails) = (last_run(&world), r#"inquiring.before=["false"]"#);
    let replay = ["replay", &run, "--policy", &INQUIRING, "--set"];
    world.run(&[&replay[..], &[fails]].concat()).exits(3).says("would have run a trial").says("--rerun");
    world.run(&[&replay[..], &[fails, "--rerun"]].concat()).exits(1);
    world
        .run(&[&replay[..], &["inquiring.ask=So?", "--rerun"]].concat())
        .exits(3)
        .says("UNOBTAINED")
        .never_says("diverged");
    let compared = world.run(&["compare", "standard", &INQUIRING, "--set", fails, "--rerun", "--json"]).json();
    assert_eq!([&compared["tightened"], &compared["apart"]["diverged"]], [&json!(1), &json!(0)]);
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn a_shadow_runs_trials_only_if_its_pin_allows_it() {
    let world = World::new();
    let pin = ["policy", "pin", "--shadow", &INQUIRING, "--set", r#"inquiring.before=["false"]"#];
    world.run(&pin).exits(0);
    world.commit(&[".gitreins"]);
    world.judge([passing()]).exits(0).says("it needs trials");
    world.run(&[&pin[..], &["--trials"]].concat()).exits(0);
    world.commit(&[".gitreins"]);
    world.judge([passing()]).exits(0).says("Shadow inquiring: INCOMPLETE");
}

#[test]
fn a_case_gives_an_inquiry_its_trials_and_answers() {
    let world = World::new();
    let case = "task: {criteria: [a.txt exists]}\nafter: {a.txt: x}\nsettings: {before: [make], ask: So?}\n\
                answers: [{purpose: opinion, text: 'yes'}]\nexpect: {outcome: INCOMPLETE, text: 'rule probe: no'}\n";
    let test = ["policy", "test", "../project", "--policy", &INQUIRING];
    world.write("../project/cases/one.yaml", case);
    world.run(&test).exits(1).says("the run needs the trial \"a probe\"");
    world.write(
        "../project/cases/one.yaml",
        format!("{case}trials: [{{purpose: probe, exit_code: 1, output: 'no'}}]\n"),
    );
    world.run(&test).exits(0);

    judge(&world, r#"after=["false"]"#, &[], [shell("true"), say(verdict(&EVIDENCE.map(|it| ("PASS", it))))]).exits(1);
    world.run(&[&test[..], &["--from-run", &last_run(&world)]].concat()).exits(0);
}

#[test]
fn verify_runs_the_proofs_again_on_request() {
    let world = World::new();
    world.write("build/local", "");
    judge(&world, r#"after=["test -e build/local"]"#, &[], [passing()]).exits(0);
    world.run(&["verify", "T", "--rerun"]).exits(0).says("its proofs hold on this machine");
    std::fs::remove_file(world.repo.join("build/local")).unwrap();
    world.run(&["verify", "T"]).exits(0);
    world.run(&["verify", "T", "--rerun"]).exits(1).says("but now it exited 1");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn verify_runs_guards_and_commands_again_on_one_tree() {
    let world = World::new();
    world.set_config("guards: {secrets: false, lint: false, test_command: 'test -e build/guard && sh test.sh'}");
    world.set_criteria(&["`cp build/source build/made` exits 0", "`cat build/made` prints `one`"]);
    ["build/guard", "build/source"].iter().for_each(|path| world.write(path, "one"));
    world.judge([]).exits(0);
    std::fs::remove_file(world.repo.join("build/made")).unwrap();
    world.run(&["verify", "T", "--rerun"]).exits(0);
    assert!(!world.repo.join("build/made").exists());

    world.write("build/source", "two");
    world.run(&["verify", "T", "--rerun"]).exits(1).says("it is INCOMPLETE: criterion 2");
    std::fs::remove_file(world.repo.join("build/guard")).unwrap();
    world.run(&["verify", "T", "--rerun"]).exits(1).says("the check `tests` does not pass");
}
