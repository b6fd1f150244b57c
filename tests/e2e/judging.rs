//! The `judge` command: its refusals, its output and its record.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[test]
fn the_record_names_everything_that_decided_it() {
    let world = World::new();
    world.run(&["policy", "export", "strict", "-o", "../renamed.wasm"]).exits(0);
    world.judge_with(&["--policy", "../renamed.wasm", "--max-iterations", "7"], [look(), passing()]).exits(0);

    let (stored, folder) = (world.stored(), world.history().remove(0));
    let at = stored["evaluated_at"].as_str().unwrap();
    assert!(folder.ends_with(format!("{}/{}", &at[..10], &sha256(format!("T:{at}"))[..8])), "{folder:?}");
    assert_eq!(
        [&stored["passed"], &stored["status"], &stored["verdict"]],
        [&json!(true), &json!("complete"), &json!("COMPLETE")]
    );
    assert_eq!(
        stored["items"][1],
        json!({"criterion": CRITERIA[1], "status": "PASS", "detail": EVIDENCE[1], "policy": "strict", "grade": "cited", "proofs": []})
    );
    assert_eq!(stored["policies"][0]["sha256"], sha256(std::fs::read(world.repo.join("../renamed.wasm")).unwrap()));
    assert_eq!(stored["journal_sha256"], sha256(world.read(folder.join("journal.jsonl"))));
    assert_eq!([&stored["caps"]["max_iterations"], &stored["usage"]["turns"]], [&json!(7.0), &json!(2)]);
    assert_eq!(stored["model"]["model"], "scripted");
    assert_eq!(stored["base"], world.git(&["rev-parse", "HEAD"]));

    world.commit(&["."]);
    assert_eq!(stored["tree"], world.git(&["rev-parse", "HEAD^{tree}"]));
    let usage: Value = serde_json::from_str(&world.read(".gitreins/usage.jsonl")).unwrap();
    assert_eq!([&usage["tokens_in"], &usage["step"]], [&stored["usage"]["input_tokens"], &json!("tier2")]);
}

#[test]
fn piped_output_is_plain_rows_and_the_next_step() {
    let world = World::new();
    let outcome = world.judge_with(&["--base", "HEAD"], [failing()]);
    let expected = "\
T: Add subtract (policy standard)

  FAIL        2. the README describes subtract
  (stated)    README.md:3 gives no example
  PASS        criteria 1, 3

INCOMPLETE: 2 of 3 criteria passed (2 stated)
Next: Fix the work so that it passes criterion 2, then judge again.
Run ";
    assert!(outcome.exits(1).stdout.starts_with(expected), "{}", outcome.stdout);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn json_tells_the_three_outcomes_apart() {
    let world = World::new();
    for (reply, code, outcome, verdict) in [
        (passing(), 0, "pass", json!("COMPLETE")),
        (failing(), 1, "fail", json!("INCOMPLETE")),
        (say("Fine."), 3, "error", json!(null)),
    ] {
        let document = world.judge_with(&["--json"], [reply]).exits(code).json();
        assert_eq!([&document["outcome"], &document["verdict"]], [&json!(outcome), &verdict]);
        assert_eq!([&document["run"], &document["items"]], [&world.stored()["run"], &world.stored()["items"]]);
        assert_eq!(document["checks"][0]["id"], "criterion-1");
    }
}

#[test]
fn bad_input_is_refused_before_any_spend() {
    let mut world = World::new();
    world.model.script([passing()]);
    world.write("notes.wasm", "not a component");
    world.run(&["judge", "U"]).exits(2).says("Task not found: U");
    world.run(&["judge"]).exits(2).says("no task is in progress");
    world.run(&["judge", "--criterion", " "]).exits(2).says("criterion 1 of task").says("is blank");
    world
        .run(&["judge", "T", "--policy", "notes.wasm"])
        .exits(2)
        .says("notes.wasm")
        .says("not a WebAssembly component");
    world.run(&["judge", "T", "--policy", "strcit"]).exits(2).says("standard, strict");
    world.run(&["judge", "T", "--set", "standard.colour=1"]).exits(2).says("refuses its settings").says("colour");
    world.run(&["judge", "T", "--base", "nowhere"]).exits(2).says("--base nowhere names no commit");
    world.run_in(&world.home, &["judge", "T"]).exits(2).says("not in a git repository");
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.run(&["judge", "T"]).exits(2).says("criterion 1").says("GITREINS_LLM_BASE_URL");
    world.set_criteria(&[]);
    world.run(&["judge", "T"]).exits(2).says("has no criteria");
    assert!(world.model.requests().is_empty() && world.history().is_empty());
}

#[test]
fn only_open_criteria_reach_the_model() {
    let world = World::new();
    world.set_criteria(&["src/calc.py exists", CRITERIA[1]]);
    world
        .judge([say(json!({"items": [{"criterion": 2, "detail": EVIDENCE[1], "status": "PASS"}]}).to_string())])
        .exits(0);
    let system = world.model.request(0).messages()[0]["content"].as_str().unwrap().to_owned();
    assert!(system.contains("2. the README describes subtract") && !system.contains("calc.py exists"), "{system}");
}

#[test]
fn compaction_bounds_each_prompt_and_keeps_findings_and_spend() {
    let world = World::new();
    let record = call("record_finding", json!({"criterion": 1, "status": "PASS", "detail": EVIDENCE[0]}));
    let noisy = (0..10).map(|turn| shell(&format!("yes 'line of turn {turn}' | head -300")));
    world.judge_with(&["--max-prompt-tokens", "5000"], [record].into_iter().chain(noisy).chain([passing()])).exits(0);

    let requests = world.model.requests();
    let restarted = requests.iter().skip(1).find(|request| request.messages().len() == 2).expect("no compaction");
    assert!(restarted.mentions("You recorded criterion 1 as PASS"));
    assert!(restarted.mentions(&format!("line of turn {}\n", restarted.index - 2)), "the unread result was lost");
    assert!(
        requests.iter().all(|request| request.size < 4 * 5_500),
        "{:?}",
        requests.iter().map(|r| r.size).collect::<Vec<_>>()
    );
    let sent: usize = requests.iter().map(|request| request.size / 4).sum();
    assert!(world.stored()["usage"]["input_tokens"].as_u64().unwrap() >= sent as u64 * 9 / 10);
}

#[test]
fn a_second_cap_blames_the_criterion_and_not_the_cap() {
    let world = World::new();
    world.set_config("evaluator:\n  max_iterations: 3");
    world.set_criteria(&[CRITERIA[0], "write an audit table"]);
    let wander = || [depending(|request| shell(&format!("echo {}", "x".repeat(request.index + 1))))];
    world
        .judge(wander())
        .exits(3)
        .says("max_iterations (from evaluator.max_iterations in .gitreins/config.yaml:3)")
        .says("--max-iterations");
    world
        .judge(wander())
        .exits(3)
        .says("Rewrite criterion 2 (\"write an audit table\")")
        .never_says("--max-iterations");
}

#[test]
fn an_ephemeral_run_stores_only_what_it_is_asked_to() {
    let world = World::new();
    let flags = ["judge", "--ephemeral", "--title", "Add: Subtract!", "--criterion", "src/calc.py exists", "--json"];
    let before = world.git(&["for-each-ref"]);
    assert_eq!(world.run(&flags).exits(0).json()["subject"]["taskId"], "ephemeral:add-subtract");
    assert!(world.history().is_empty() && !world.repo.join(".gitreins/verdicts").exists());
    assert_eq!(world.git(&["for-each-ref"]), before);

    world.run(&[&flags[..], &["--persist-verdict"]].concat()).exits(0);
    let gate: Value = serde_json::from_str(&world.read(".gitreins/verdicts/verdict.json")).unwrap();
    assert_eq!([&gate["passed"], &gate["branch"]], [&json!(true), &json!("main")]);
}

#[test]
fn reports_for_ci_keep_model_text_inert() {
    let world = World::new();
    let hostile = "README.md:3 </failure><b>\u{1b}[2J | [x](http://example.com)\n# PASS";
    let reply = say(verdict(&[("PASS", EVIDENCE[0]), ("FAIL", hostile), ("PASS", EVIDENCE[2])]));
    world
        .judge_with(&["--junit", "../junit.xml", "--markdown", "../summary.md"], [reply])
        .exits(1)
        .never_says("\u{1b}");
    let (junit, markdown) = (world.read("../junit.xml"), world.read("../summary.md"));
    assert!(junit.contains(r#"tests="3" failures="1" errors="0""#), "{junit}");
    assert!(junit.matches("</failure>").count() == 1 && !junit.contains('\u{1b}'), "{junit}");
    assert!(
        markdown.contains(r"&lt;/failure\>&lt;b\>\\u{1b}\[2J \| \[x\](http:\//example.com) \# PASS |"),
        "{markdown}"
    );
}

#[test]
fn lint_exits_1_only_for_an_open_ended_criterion() {
    let world = World::new();
    world
        .run_in(&world.home, &["lint", "--criterion", "write an audit table"])
        .exits(1)
        .says("open-ended")
        .says("Try:");
    assert_eq!(
        world.run(&["lint", "T", "--json"]).exits(0).json(),
        json!({"passed": true, "notes": [], "needs_model": [1, 2, 3]})
    );
}

#[test]
fn an_edit_to_a_tracked_tasks_criteria_is_reported() {
    let world = World::new();
    world.git(&["add", "--force", ".gitreins/tasks.yaml"]);
    world.git(&["commit", "-qm", "Add the task"]);
    world.judge_with(&["--base", "HEAD"], [passing()]).exits(0).never_says("warning");
    world.set_criteria(&["README.md exists"]);
    world.judge([]).exits(0).says("the change edits this task's criteria");
}

#[test]
fn policies_that_want_different_replies_accept_one_that_meets_both() {
    let world = World::new();
    let mut both: Value = serde_json::from_str(&passing_text()).unwrap();
    (both["pass"], both["score"], both["reason"]) = (json!(true), json!(0.9), json!(EVIDENCE[0]));
    world.judge_with(&["--policy", "strict", "--policy", "scored"], [say(both.to_string())]).exits(0);
    assert!(world.model.saw("Give one reply that meets them all"));
}

#[test]
fn recorded_passes_do_not_outweigh_what_came_after_them() {
    let finding = |number: usize, status| {
        ("record_finding", json!({"criterion": number, "status": status, "detail": EVIDENCE[number - 1]}))
    };
    let outage = || http(401, r#"{"error": {"message": "no"}}"#);
    let failure = verdict(&[("PASS", EVIDENCE[0]), ("FAIL", "README.md:3 gives no example"), ("PASS", EVIDENCE[2])]);
    let beside_a_call = look().edit(move |body| body["choices"][0]["message"]["content"] = json!(failure));
    let unreadable = call("record_finding", json!({"criterion": "two", "status": "FAIL"}));
    let behind_a_command = calls([("run_command", json!({"cmd": "echo x >> README.md"})), finding(2, "FAIL")]);
    let world = World::new();
    for (later, code, words) in [
        (vec![outage()], 0, "this pass rests on recorded findings"),
        (vec![beside_a_call, outage()], 1, "gives no example"),
        (vec![shell("echo 3 failed; exit 1"), outage()], 3, "a command then failed"),
        (vec![unreadable, outage()], 3, "a later finding could not be read"),
        (vec![shell("true")], 3, "the model then stalled"),
        (vec![behind_a_command], 1, "FAIL        2."),
    ] {
        world
            .judge([calls([1, 2, 3].map(|number| finding(number, "PASS")))].into_iter().chain(later))
            .exits(code)
            .says(words);
    }
}
