//! Stored runs: reading what either tool wrote, git storage, pruning, `report`, `show` and `label`.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const REF: &str = "refs/gitreins/history";

/// Judges a criterion that needs no model, and returns the run's id.
pub fn quick_run(world: &World, folder: &str, task: &str) -> String {
    let judged = world.run_in(folder, &["judge", task, "--criterion", "README.md exists", "--json"]);
    judged.exits(0).json()["run"].as_str().unwrap().into()
}

/// A verdict in gitreins's shape, for two criteria.
pub fn old_verdict(task: &str, time: &str, passed: Value, data: Value) -> String {
    let step = json!({"id": "tier2", "type": "ai_eval", "passed": passed, "output": "", "data": data});
    let stages = json!({"tier2": {"id": "tier2", "passed": passed, "steps": [step]}});
    json!({"task_id": task, "task_title": "Old", "task_criteria": ["a", "b: c"], "passed": passed, "items": [],
           "stages": stages, "summary": "Judge Result", "evaluated_at": time})
    .to_string()
}

pub fn old_pass(task: &str, time: &str) -> String {
    old_verdict(task, time, json!(true), findings(["PASS", "PASS"], "Fine."))
}

fn findings([first, second]: [&str; 2], summary: &str) -> Value {
    let items = [("a", first), ("b: c", second)]
        .map(|(criterion, status)| json!({"criterion": criterion, "status": status, "detail": "seen"}));
    json!({"verdict": "COMPLETE", "items": items, "summary": summary})
}

pub fn plant(world: &World, name: &str, verdict: &str) {
    world.write(format!(".gitreins/history/{name}/verdict.json"), verdict);
}

/// Commits `files` alone to `reference`.
pub fn commit_to(world: &World, reference: &str, files: &[(&str, &str)]) {
    let mut stream = format!("commit {reference}\ncommitter T <t@example.com> 0 +0000\ndata 0\n");
    stream.extend(files.iter().map(|(path, text)| format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len())));
    world.write(world.home.join("stream"), stream);
    let input = File::open(world.home.join("stream")).unwrap();
    assert!(world.program("git").args(["fast-import", "--quiet"]).stdin(input).status().unwrap().success());
}

/// One field of each row of `report --json`.
pub fn column(world: &World, folder: &str, flags: &[&str], field: &str) -> Value {
    let report = world.run_in(folder, &[&["report", "--json"], flags].concat()).exits(0).json();
    report["runs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
}

#[test]
fn old_entries_are_read_for_what_they_show() {
    let world = World::new();
    let no_items = |summary: &str| json!({"verdict": "INCOMPLETE", "items": [], "summary": summary});
    let mut never_reached = findings(["PASS", "FAIL"], "Partial verdict — evaluation hit resource cap");
    never_reached["items"][1]["detail"] = "Not verified — evaluation terminated before this criterion".into();
    let cases = [
        (json!(true), findings(["PASS", "PASS"], ""), "COMPLETE", false),
        (json!(true), findings(["PASS", "FAIL"], ""), "COMPLETE", true),
        (json!(true), no_items("(auto-parsed from non-JSON response)"), "COMPLETE", true),
        (json!("false"), findings(["PASS", "PASS"], ""), "INCOMPLETE", false),
        (json!(false), no_items("Cap exceeded: Iteration cap"), "UNOBTAINED", false),
        (json!(false), no_items("Evaluator error: LLM call failed: 500"), "UNOBTAINED", false),
        (json!(false), never_reached, "UNOBTAINED", false),
        (json!(false), findings(["FAIL", "UNVERIFIED"], "Partial verdict"), "INCOMPLETE", false),
    ];
    for (at, (passed, data, ..)) in cases.iter().enumerate() {
        let verdict = old_verdict("old", &format!("2026-01-02T03:04:0{}", 9 - at), passed.clone(), data.clone());
        plant(&world, &format!("2026-01-02/0000000{at}"), &verdict);
    }
    assert_eq!(column(&world, ".", &[], "outcome"), json!(cases.each_ref().map(|case| case.2)));
    assert_eq!(column(&world, ".", &[], "unsupported"), json!(cases.each_ref().map(|case| case.3)));
    world.run(&["report"]).exits(0).says("(unsupported pass)").says("3 pass, 2 fail, 3 unobtained");
    world.run(&["show", "00000001"]).exits(0).says("FAIL        2. b: c").says("gitreins keeps none");
}

#[test]
fn findings_that_are_only_text_are_read() {
    let world = World::new();
    let mut verdict: Value = old_verdict("old", "", json!(true), Value::Null).parse().unwrap();
    verdict["stages"]["tier2"]["steps"][0]["output"] = "COMPLETE\n  ✓ a: x".into();
    verdict["stages"]["tier2"]["summary"] = "COMPLETE\n  ✓ a: x\n  ✗ b: c: y".into();
    plant(&world, "2026-01-02/aaaa", &verdict.to_string());
    let shown = world.run(&["show", "aaaa", "--json"]).exits(0).json();
    assert_eq!(
        shown["items"][1],
        json!({"criterion": "b: c", "status": "FAIL", "detail": "y", "policy": null, "grade": null, "proofs": []})
    );
    assert_eq!(shown["unsupported"], true);
}

#[test]
fn a_broken_entry_is_named_and_the_rest_are_listed() {
    let world = World::new();
    let good = old_pass("good", "2026-01-02T00:00:00");
    plant(&world, "2026-01-02/aaaa", &format!("\u{feff}{good}"));
    plant(&world, "2026-01-02/bbbb", "{\"task_id\": ");
    plant(&world, "2026-01-02/cccc", "[]");
    plant(&world, "2026-01-02/dddd", r#"{"task_id": "later", "passed": true, "format_version": 2}"#);
    plant(&world, "2026-01-02/eeee", r#"{"task_id": "no judgement", "kind": "resolution"}"#);
    plant(&world, ".tmp123/ffff", &good);
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["good"]));
    world
        .run(&["report"])
        .exits(0)
        .says("bbbb/verdict.json: it is not JSON")
        .says("cccc")
        .says("upgrade")
        .never_says("eeee");
    world.run(&["show", "bbbb"]).exits(2).says("not JSON");
}

#[test]
fn files_and_all_of_gitreins_refs_make_one_list() {
    let world = World::new();
    let [first, branch, both, tracked] = [("first", 1), ("branch", 2), ("both", 3), ("tracked", 4)]
        .map(|(task, hour)| old_pass(task, &format!("2026-01-02T0{hour}:00:00")));
    let path = |id: &str| format!(".gitreins/history/2026-01-02/{id}/verdict.json");
    commit_to(&world, "refs/heads/gitreins", &[("verdict.json", &first), (&path("bbbb"), &branch)]);
    commit_to(&world, REF, &[(&path("bbbb"), &branch), (&path("aaaa"), &both)]);
    commit_to(&world, "refs/remotes/origin/gitreins/history", &[(&path("cccc"), &tracked)]);
    plant(&world, "2026-01-02/aaaa", &both);
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["tracked", "both", "branch", "first"]));
    assert_eq!(column(&world, ".", &[], "storage"), json!(["git", "files", "git", "git"]));
}

#[test]
fn filters_pick_runs() {
    let world = World::new();
    plant(&world, "2020-01-02/aaaa", &old_pass("old", "2020-01-02T23:59:59.5"));
    world.judge_with(&["--max-iterations", "7"], [failing()]).exits(1);
    let before = world.git(&["rev-parse", "--short", "HEAD"]);
    world.commit(&["README.md"]);
    quick_run(&world, ".", "new");
    for (flags, tasks) in [
        (&["-n", "2"][..], json!(["new", "T"])),
        (&["--task", "T"], json!(["T"])),
        (&["--outcome", "COMPLETE"], json!(["new", "old"])),
        (&["--commit", "HEAD"], json!(["new"])),
        (&["--commit", &before], json!(["T"])),
        (&["--until", "2020-01-02"], json!(["old"])),
        (&["--since", "2020-01-03T02:00:00+02:00"], json!(["new", "T"])),
    ] {
        assert_eq!(column(&world, ".", flags, "task_id"), tasks, "{flags:?}");
    }
    let report = world.run(&["report", "--task", "T", "--json"]).json();
    assert_eq!(
        (&report["runs"][0]["caps"]["max_iterations"], &report["runs"][0]["entry_point"]),
        (&json!(7.0), &json!("cli"))
    );
    assert_eq!(report["checks"], json!([{"id": "T", "outcome": "fail", "passed": false, "summary": "Add subtract"}]));
    world.run(&["report", "--commit", "nowhere"]).exits(2).says("names no commit");
    world.run(&["report", "--since", "soon"]).exits(2).says("2026-03-01");
}

#[test]
fn runs_without_a_record_are_listed() {
    let world = World::new();
    let given =
        ["--criterion", "subtract's `sign`\n  is right", "--criterion", CRITERIA[1], "--criterion", CRITERIA[2]];
    for arguments in
        [&["T"][..], &[&["T"][..], &given].concat(), &[&given[..], &["--sandbox", "off", "--title", "A b"]].concat()]
    {
        world.model.script([hang()]);
        let judge = world.spawn(&[&["judge"], arguments].concat());
        wait_until("the first request", || !world.model.requests().is_empty());
        assert_eq!(column(&world, ".", &[], "state")[0], "running");
        judge.signal(Signal::KILL);
        judge.finish().exits(137);
        let report = world.run(&["report"]);
        let advice =
            report.exits(0).says("KILLED").says("--resume").stdout.split_once("To go on: gitreins-host").unwrap().1;
        let pasted = format!("\"$0\"{}", advice.lines().next().unwrap());
        world.model.script([passing()]);
        Process::start(world.program("bash").args(["-c", &pasted, BINARY])).finish().exits(0);
    }
    assert_eq!(world.stored()["task_title"], "A b");
}

#[test]
fn show_prints_the_transcript_only_while_it_is_intact() {
    let world = World::new();
    world.judge([look(), passing()]).exits(0);
    let id = world.stored()["run"].as_str().unwrap().to_owned();
    let shown = world.run(&["show", &id[..5]]);
    shown.exits(0).says("System prompt").says("Turn 1: result of read_file").says("return a - b").says("Turn 2: reply");
    world.run(&["report", "--html", "../runs.html"]).exits(0);
    assert!(world.read("../runs.html").contains("Turn 1: result of read_file"));
    world.write(world.history()[0].join("journal.jsonl"), "{}\n");
    world.run(&["show", &id]).exits(0).says("does not match the digest").never_says("Turn 1");
}

#[test]
fn a_name_must_fit_one_run() {
    let world = World::new();
    plant(&world, "2026-01-02/abcd", &old_pass("first", ""));
    plant(&world, "2026-01-03/abcd", &old_pass("second", ""));
    world.run(&["show", "abcd"]).exits(2).says("2026-01-02/abcd, 2026-01-03/abcd");
    world.run(&["show", ".gitreins/history/2026-01-03/abcd/"]).exits(0).says("second");
    world.run(&["label", "ffff", "pass"]).exits(2).says("no run ffff");
}

#[test]
fn git_storage_loses_nothing_among_sixteen_judges() {
    let world = World::new();
    world.write(world.home.join(".gitconfig"), "[user]\nuseConfigOnly = true\n");
    commit_to(&world, "refs/heads/gitreins", &[("verdict.json", &old_pass("old", "2020-01-02T00:00:00"))]);
    let state = || (world.git(&["rev-parse", "HEAD"]), fs::read(world.repo.join(".git/index")).unwrap());
    let before = state();
    let judges: Vec<_> = (0..16)
        .map(|n| world.spawn(&["judge", &format!("T{n}"), "--base=HEAD", "--criterion", "README.md exists"]))
        .collect();
    for judge in judges {
        judge.finish().exits(0).never_says("warning");
    }
    assert!(state() == before);
    let log = world.git(&["log", "--format=%s", REF]);
    assert!((0..16).all(|n| log.contains(&format!("verdict: T{n} — PASS"))), "{log}");
    let files = world.git(&["ls-tree", "-r", "--name-only", REF]);
    assert_eq!(files.matches("verdict.json").count(), 17);
    assert!(!files.contains("journal"), "the work is uncommitted");
}

#[test]
fn a_failure_of_git_storage_is_a_warning() {
    let world = World::new();
    world.write(format!(".git/{REF}.lock"), "");
    world.judge([passing()]).exits(0).says("saved as files, but not in refs/gitreins/history");
}

#[test]
fn a_pruned_run_keeps_its_journal_and_label_in_git() {
    let world = World::new();
    world.set_config("history: {max_verdicts: 1, path: 'my \"runs\"'}");
    let id = quick_run(&world, ".", "first");
    let verdict = world.run(&["show", &id, "--json"]).json()["verdict"].clone();
    world.run(&["label", &id, "fail"]).exits(0);
    quick_run(&world, ".", "second");
    let shown = world.run(&["show", &id, "--json"]).json();
    assert_eq!((&shown["storage"], &shown["label"], &shown["verdict"]), (&json!("git"), &json!("fail"), &verdict));
    assert!(shown["transcript"].is_array());
    world.run(&["label", &id, "clear"]).exits(0);
    assert_eq!(column(&world, ".", &[], "label"), json!([null, null]));
}

#[test]
fn pruning_goes_by_time_and_touches_only_entries() {
    let world = World::new();
    world.set_config("history: {max_verdicts: 3, storage: filesystem}");
    let root = world.repo.join(".gitreins/history");
    for (name, time) in [("01/cccc", "01T09"), ("02/bbbb", "02T01"), ("02/aaaa", "02T02"), ("02/notes", "02T00")] {
        plant(&world, &format!("2020-01-{name}"), &old_pass(&name[3..], &format!("2020-01-{time}:00:00")));
    }
    plant(&world, "2020-01-02/dddd", "broken");
    world.write(world.home.join("outside/verdict.json"), old_pass("outside", "2019-01-01T00:00:00"));
    symlink(world.home.join("outside"), root.join("2020-01-02/eeee")).unwrap();
    symlink(world.home.join("outside"), root.join("2020-01-02/bbbb/link")).unwrap();
    for staging in [".tmpstale", ".tmpfresh"] {
        plant(&world, staging, "{}");
    }
    File::open(root.join(".tmpstale")).unwrap().set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();

    quick_run(&world, ".", "one");
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["one", "aaaa", "bbbb", "notes"]));
    quick_run(&world, ".", "two");
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["two", "one", "aaaa", "notes"]));
    let left = ["2020-01-01", ".tmpstale", ".tmpfresh", "2020-01-02/dddd", "2020-01-02/eeee/verdict.json"];
    assert_eq!(left.map(|path| root.join(path).exists()), [false, false, true, true, true]);
    assert_eq!(world.git(&["for-each-ref", REF]), "");
}

#[test]
fn runs_from_a_clock_that_was_ahead_are_pruned_before_real_ones() {
    let world = World::new();
    world.set_config("history: {max_verdicts: 3, storage: filesystem}");
    plant(&world, "2999-01-01/aaaa", &old_pass("sooner", "2999-01-01T01:00:00"));
    plant(&world, "2999-01-01/bbbb", &old_pass("later", "2999-01-01T02:00:00"));
    quick_run(&world, ".", "one");
    quick_run(&world, ".", "two");
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["later", "two", "one"]));
    quick_run(&world, ".", "three");
    assert_eq!(column(&world, ".", &[], "task_id"), json!(["three", "two", "one"]));
}

#[test]
fn the_work_cannot_lower_the_limit_on_verdicts() {
    let world = World::new();
    world.set_config("history: {max_verdicts: 2}");
    world.write(".gitreins/config.yaml", "history: {max_verdicts: 1}");
    for task in ["one", "two", "three"] {
        quick_run(&world, ".", task);
    }
    assert_eq!(world.history().len(), 2);
}
