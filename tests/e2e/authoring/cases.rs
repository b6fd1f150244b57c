//! `policy test`, on the bundled policies so that nothing need be built.

use std::fs;

use crate::manual::fenced;
use crate::support::{EVIDENCE, KEY, Outcome, World, call, http, look, say, shell, verdict};

const TASK: &str = "task: {criteria: [x is 2]}\nafter: {app.py: \"x = 2\\n\"}\n";
const PASS: &str = r#"'{"items": [{"criterion": 1, "detail": "app.py:1 has `x = 2`", "status": "PASS"}]}'"#;

fn test(world: &World, policy: &str, case: impl AsRef<[u8]>) -> Outcome {
    world.write("cases/one.yaml", case);
    world.run(&["policy", "test", "--policy", policy])
}

#[test]
fn the_manuals_case_passes_however_it_is_saved() {
    let (world, case) = (World::new(), fenced("policy-sdk.md", "yaml").remove(0));
    let windows = format!("\u{feff}{}", case.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [case.as_bytes(), windows.as_bytes(), &utf16] {
        test(&world, "strict", bytes).exits(0).says("PASS  ./cases/one.yaml").says("1 of 1 case passed");
    }
    assert!(world.model.requests().is_empty() && world.history().is_empty());
}

#[test]
fn a_failure_shows_expected_against_actual() {
    let expect = "expect: {outcome: incomplete, statuses: [FAIL], reason: stall, text: absent}";
    test(&World::new(), "standard", format!("{TASK}replies: [{PASS}]\n{expect}"))
        .exits(1)
        .says("outcome: expected INCOMPLETE, got COMPLETE")
        .says("statuses: expected FAIL, got PASS")
        .says("reason: expected stall, got none")
        .says("text: expected \"absent\"")
        .says("| 1. PASS: app.py:1 has `x = 2`");
}

#[test]
fn what_a_case_lacks_is_never_made_up_and_no_command_runs() {
    let (world, expect) = (World::new(), "expect: {outcome: UNOBTAINED}");
    let lacks = |rest: &str| test(&world, "standard", format!("{TASK}{rest}\n{expect}"));
    lacks("replies: [It is fine.]").exits(1).says("needs reply 2").says("asked again");
    lacks(&format!("replies: [{{run: touch {}/ran}}]", world.repo.display())).exits(1).says("add it to `steps`");
    assert!(!world.repo.join("ran").exists());
}

#[test]
fn a_slip_is_never_a_pass() {
    let world = World::new();
    world.run(&["policy", "test", "--policy", "standard"]).exits(2).says("no cases");
    world.write("cases/one.yaml.txt", "");
    world.run(&["policy", "test", "--policy", "standard"]).exits(2).says("no cases");

    let good = format!("{TASK}replies: [{PASS}]\nexpect: {{outcome: COMPLETE}}\n");
    test(&world, "standard", &good).exits(0).says("one.yaml.txt is not run");
    for (case, complaint) in [
        (String::new(), "is empty"),
        (good.replace("COMPLETE", "COMPLETE, statusses: [FAIL]"), "one.yaml:4: expect.statusses: unknown key; did you"),
        (good.replace("COMPLETE", "COMPLETE, text: "), "would check nothing"),
        (good.replace("COMPLETE", "PASSED"), "expected one of COMPLETE"),
        (good.replace("expect: {outcome: COMPLETE}", ""), "`expect` is missing"),
        (good.replace("[x is 2]", "[]"), "one or more criteria"),
        (good.replace("app.py: ", "../app.py: "), "inside the repository"),
        (good.replace("app.py: ", "a: '', a/b: "), "both a file and a folder"),
        (good.replace("app.py: ", "gone: null, app.py: "), "none to delete"),
        (format!("{good}setings: {{}}"), "did you mean `settings`?"),
        (format!("{good}settings: {{retrys: 0}}"), "retrys"),
        (format!("{good}caps: {{max_iteration: 1}}"), "did you mean `max_iterations`?"),
        (format!("{good}caps: {{max_iterations: many}}"), "caps.max_iterations"),
        (format!("{good}steps: [{{command: ls, exit: 1}}]"), "unknown key"),
        (format!("{good}---\n{good}"), "one.yaml"),
    ] {
        test(&world, "standard", case).exits(1).says(complaint).says("0 of 1 case passed");
    }
}

#[test]
fn a_case_sets_everything_that_a_policy_can_learn() {
    let world = World::new();
    let passes = |policy: &str, rest: &str| _ = test(&world, policy, format!("{TASK}{rest}")).exits(0);
    passes("standard", "settings: {retries: 0}\nreplies: [Fine.]\nexpect: {outcome: UNOBTAINED}");
    passes("standard", "settings: {retries: 9}\nexpect: {outcome: REFUSED, text: retries}");
    passes("standard", "steps: [{guard: tests, exit_code: 1}]\nexpect: {outcome: INCOMPLETE, reason: guard_failed}");
    passes("standard", "replies: [{stop: provider_error}]\nexpect: {outcome: UNOBTAINED, reason: provider_error}");
    let cut_off = format!("settings: {{retries: 0}}\nreplies: [{{text: {PASS}, finish: length}}]");
    passes("standard", &format!("{cut_off}\nexpect: {{outcome: UNOBTAINED}}"));
    let reads = "replies: [{calls: [{tool: read_file, arguments: {path: app.py}}]}]";
    passes(
        "standard",
        &format!("caps: {{max_iterations: 1}}\n{reads}\nexpect: {{outcome: UNOBTAINED, reason: max_iterations}}"),
    );
    let attempts = ["{outcome: INCOMPLETE, score: 0.4}"; 3].join(", ");
    passes("scored", &format!("attempts: [{attempts}]\nexpect: {{outcome: REFUSED, text: plateau}}"));
}

#[test]
fn a_cases_files_may_be_deleted_binary_linked_or_oddly_named() {
    let case = r#"
task:
  criteria: [old.py does not exist, link.txt contains `kept`, logo.png exists, logo.png is unchanged]
before: {old.py: '', logo.png: {hex: 00ff}, 'a "b"/ü.txt': kept}
after: {old.py: null, logo.png: {hex: 00fe}, link.txt: {link: 'a "b"/ü.txt'}}
expect: {outcome: INCOMPLETE, statuses: [PASS, PASS, PASS, FAIL]}
"#;
    test(&World::new(), "standard", case).exits(0);
}

/// Makes a case of the newest run, checks that it passes away from the repository, and returns its text.
fn from_run(world: &World, policy: &str) -> String {
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    let project = world.home.join(&run);
    let make = || world.run(&["policy", "test", project.to_str().unwrap(), "--policy", policy, "--from-run", &run]);
    make().exits(0);
    make().exits(2).says("exists already");
    world.run_in(&project, &["policy", "test", "--policy", policy]).exits(0).says("1 of 1 case passed");
    world.read(project.join(format!("cases/run-{run}.yaml")))
}

#[test]
fn a_recorded_run_becomes_a_case_with_the_files_that_its_policies_read() {
    let world = World::new();
    world.write("unread.txt", "nobody looks here");
    world.write("old.txt", "goes");
    world.commit(&["unread.txt", "old.txt"]);
    fs::remove_file(world.repo.join("old.txt")).unwrap();
    world.write("notes.txt", format!("the key is {KEY}\n"));
    world.write("logo.png", [0, 0xff, 1]);
    let cites = verdict(&[
        ("PASS", "test.sh:1 has `grep -q`, and `sh test.sh` exits 0"),
        ("PASS", EVIDENCE[1]),
        ("PASS", EVIDENCE[2]),
    ]);
    let search = call("search_pattern", serde_json::json!({"regex": "Calc"}));
    let script = [look(), say("Fine."), search, shell("sh test.sh"), say(cites)];
    world.judge_with(&["--policy", "strict", "--set", "strict.retries=1"], script).exits(0);

    let case = from_run(&world, "strict");
    for part in ["\n  test.sh: |\n    grep -q", "old.txt: null", "retries: 1", "2 passed", "outcome: COMPLETE"] {
        assert!(case.contains(part), "expected {part:?} in:\n{case}");
    }
    assert!(!case.contains("unread.txt") && !case.contains(KEY), "{case}");
}

#[test]
fn runs_that_end_early_become_cases_too() {
    let world = World::new();
    world.judge([look(), http(401, "no")]).exits(3);
    assert!(from_run(&world, "standard").contains("stop: provider_auth"));
    world.judge_with(&["--max-iterations", "2"], [look(), look(), look()]).exits(3);
    assert!(from_run(&world, "standard").contains("max_iterations: 2"));
}

#[test]
fn a_run_that_no_case_can_repeat_is_refused() {
    let world = World::new();
    world.set_criteria(&["`echo more >> README.md` exits 0"]);
    world.judge([]).exits(3);
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    world.run(&["policy", "test", "--policy", "standard", "--from-run", &run]).exits(2).says("a case cannot hold");
    assert!(!world.repo.join("cases").exists());
}
