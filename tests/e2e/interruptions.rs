//! A run that is signalled, killed or cannot be stored still ends honestly.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::*;

fn record(criterion: usize) -> Step {
    call("record_finding", json!({"criterion": criterion, "status": "PASS", "detail": EVIDENCE[criterion - 1]}))
}

/// Starts a run, and returns once it waits for the model after `steps`.
fn held_after(world: &World, steps: &[Step]) -> Process {
    world.model.script(steps.iter().cloned().chain([hang()]));
    let process = world.spawn(&["judge", "T"]);
    wait_until("the run reaches its held turn", || world.model.requests().len() > steps.len());
    process
}

fn kill_after(world: &World, steps: &[Step]) {
    let process = held_after(world, steps);
    process.signal(Signal::KILL);
    process.finish().never_says("COMPLETE");
}

fn journal_in_progress(world: &World) -> PathBuf {
    let files = fs::read_dir(world.repo.join(".git/gitreins-host/runs")).unwrap().map(|file| file.unwrap().path());
    files.into_iter().find(|path| path.extension().unwrap() == "jsonl").expect("no journal")
}

#[test]
fn a_signal_stores_the_findings_so_far_and_never_a_pass() {
    for (signal, recorded, statuses) in [
        (Signal::INT, 1, ["PASS", "UNVERIFIED", "UNVERIFIED"]),
        (Signal::TERM, 3, ["PASS"; 3]),
        (Signal::HUP, 0, ["UNVERIFIED"; 3]),
    ] {
        let world = World::new();
        let process = held_after(&world, &(1..=recorded).map(record).collect::<Vec<_>>());
        process.signal(signal);
        process.finish().exits(3);
        assert_eq!(world.statuses(), statuses);
        assert_eq!([&world.stored()["reason"], &world.stored()["passed"]], [&json!("interrupted"), &json!(false)]);
    }
}

#[test]
fn a_journal_cut_at_any_event_resumes_to_the_same_verdict() {
    let world = World::new();
    world.set_config("guards: {secrets: true, lint: false, test_command: sh test.sh}");
    world.set_criteria(&[CRITERIA[0], CRITERIA[1], CRITERIA[2], "`echo ok` prints `ok`"]);
    let turns = [look(), shell("sh test.sh"), record(1), say("It all looks fine."), failing()];
    let by_turn = turns.clone();
    let script = depending(move |request| {
        by_turn[request.messages().iter().filter(|message| message["role"] == "assistant").count()].clone()
    });
    kill_after(&world, &[]);
    let path = journal_in_progress(&world);
    fs::remove_file(&path).unwrap();
    world.judge([script.clone()]).exits(1);
    let (whole, journal) = (world.stored(), world.read(world.history()[0].join("journal.jsonl")));

    let lines: Vec<&str> = journal.split_inclusive('\n').collect();
    assert_eq!(lines.len(), 16);
    for kept in 1..=lines.len() {
        let torn = lines.get(kept).map_or("", |next| &next[..next.len() / 2]);
        world.write(&path, lines[..kept].concat() + torn);
        world.judge_with(&["--resume"], [script.clone()]).exits(1);
        let paid = lines[..kept].iter().filter(|line| line.contains(r#""event":{"replied""#)).count();
        assert_eq!(world.model.requests().len(), turns.len() - paid, "after {kept} lines");
        let resumed = world.stored();
        for field in ["/verdict", "/items", "/usage/turns", "/usage/tool_calls", "/usage/output_tokens"] {
            assert_eq!(resumed.pointer(field), whole.pointer(field), "{field} after {kept} lines");
        }
    }
}

#[test]
fn resume_refuses_what_is_no_longer_the_same_run() {
    let world = World::new();
    world.run(&["judge", "T", "--resume"]).exits(2).says("no killed run");
    kill_after(&world, &[look()]);
    world.write("extra.txt", "new\n");
    world.run(&["judge", "T", "--resume"]).exits(2).says("the tree has changed").says("extra.txt");
    fs::remove_file(world.repo.join("extra.txt")).unwrap();
    world.run(&["judge", "T", "--resume", "--policy", "legacy"]).exits(2).says("policies");
    world.set_criteria(&CRITERIA[..2]);
    world.run(&["judge", "T", "--resume"]).exits(2).says("criteria");
    world.set_criteria(&CRITERIA);
    world.judge_with(&["--resume"], [passing()]).exits(0);
}

#[test]
fn a_killed_run_gets_its_record_when_a_new_one_begins() {
    let world = World::new();
    kill_after(&world, &[record(2)]);
    world.judge([passing()]).exits(0);
    let killed: serde_json::Value = serde_json::from_str(&world.read(world.history()[0].join("verdict.json"))).unwrap();
    assert_eq!([&killed["reason"], &killed["items"][1]["status"]], [&json!("interrupted"), &json!("PASS")]);
    assert_eq!(world.history().len(), 2);
}

#[test]
fn a_task_that_is_being_judged_is_refused() {
    let world = World::new();
    let _running = held_after(&world, &[]);
    world.run(&["judge", "T"]).exits(2).says("already being judged");
}

#[test]
fn a_pass_that_cannot_be_stored_is_no_pass_and_is_not_paid_for_again() {
    let world = World::new();
    let history = world.repo.join(".gitreins/history");
    let blocked = history.clone();
    let block_then_pass = depending(move |_| {
        fs::remove_dir_all(&blocked).and_then(|()| fs::write(&blocked, "in the way")).unwrap();
        passing()
    });
    world.judge([block_then_pass]).exits(3).says("cannot be stored").says(".gitreins/history").never_says("COMPLETE");
    world.judge([passing()]).exits(2).says(".gitreins/history");

    fs::remove_file(&history).unwrap();
    world.judge_with(&["--resume"], [failing()]).exits(0);
    assert!(world.model.requests().is_empty());
}

/// A limit on the size of files fails writes as a full disk does, and needs no root.
#[test]
fn a_full_disk_leaves_no_half_written_file() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    world.model.script([shell("seq 100000"), shell("seq 2 100000"), shell("seq 3 100000"), passing()]);
    let limited = format!("trap '' XFSZ; ulimit -f 24; exec '{BINARY}' judge T");
    Process::start(world.program("sh").args(["-c", &limited])).finish().exits(3).says("File too large");

    let days: Vec<_> =
        fs::read_dir(world.repo.join(".gitreins/history")).unwrap().map(|day| day.unwrap().file_name()).collect();
    assert!(
        world.history().len() == 1 && days.iter().all(|day| !day.to_string_lossy().starts_with(".tmp")),
        "{days:?}"
    );
    assert!(world.read(journal_in_progress(&world)).ends_with("}\n"));
}

#[test]
fn a_killed_run_does_not_leave_an_earlier_pass_in_the_merge_gate() {
    let world = World::new();
    world.judge_with(&["--persist-verdict"], [passing()]).exits(0);
    world.model.script([hang()]);
    let process = world.spawn(&["judge", "T", "--persist-verdict"]);
    wait_until("the run asks the model", || !world.model.requests().is_empty());
    process.signal(Signal::KILL);
    assert_eq!(world.read(".gitreins/verdicts/verdict.json"), "{\"passed\": false}\n");
}

/// One reply that runs `command` and, without waiting for it, passes every criterion.
fn passes_behind(command: &str) -> Step {
    let finding = |(number, detail): (u32, &str)| {
        ("record_finding", json!({"criterion": number, "status": "PASS", "detail": detail}))
    };
    calls([("run_command", json!({"cmd": command}))].into_iter().chain((1..).zip(EVIDENCE).map(finding)))
}

/// Checks that the time cap ends a run without a pass, while it waits in the phase that `has_begun` recognises.
#[track_caller]
fn the_time_cap_ends(config: &str, step: Step, has_begun: impl Fn(&World) -> bool) {
    // On a loaded machine a short cap may come before the phase.
    for cap in ["1s", "4s", "16s", "64s"] {
        let world = World::new();
        world.set_config(config);
        world.judge_with(&["--max-time", cap], [step.clone()]).exits(3).says("time cap");
        world.run(&["replay", world.stored()["run"].as_str().unwrap()]).exits(3);
        if has_begun(&world) {
            return;
        }
    }
    panic!("no run reached the phase");
}

#[test]
fn the_time_cap_ends_a_request() {
    the_time_cap_ends("", hang(), |world| !world.model.requests().is_empty());
}

#[test]
fn the_time_cap_ends_a_command() {
    the_time_cap_ends("", passes_behind("echo begun-$((6*7)); sleep 600"), |world| {
        world.read(world.history()[0].join("journal.jsonl")).contains("begun-42")
    });
}

#[test]
fn the_time_cap_ends_a_guard() {
    let config = "guards: {secrets: false, lint: false, test_command: mkdir build; sleep 600}";
    the_time_cap_ends(config, passing(), |world| world.repo.join("build").exists());
}

#[test]
fn a_command_that_never_ran_voids_the_findings_behind_it() {
    let world = World::new();
    let sleep = unique_sleep();
    world.model.script([passes_behind(&sleep)]);
    let process = world.spawn(&["judge", "T", "--max-time", "1h"]);
    wait_until("the command runs", || is_running(&sleep));
    process.signal(Signal::KILL);
    process.finish().never_says("COMPLETE");

    // The reply now came just as the hour was up.
    let path = journal_in_progress(&world);
    let journal = world.read(&path);
    let (earlier, last) = journal.trim_end().rsplit_once('\n').unwrap();
    let (_, event) = last.rsplit_once(",\"seal\"").and_then(|(body, _)| body.split_once(',')).unwrap();
    let body = format!("{{\"ms\":3600000,{event}");
    let seal = hex::encode(Sha256::digest(format!("{}\n{body}", earlier.lines().last().unwrap())));
    world.write(&path, format!("{earlier}\n{body},\"seal\":\"{}\"}}\n", &seal[..32]));
    world.judge_with(&["--resume"], []).exits(3);
    assert_eq!(world.stored()["usage"]["tool_calls"], 0);
    world.run(&["replay", world.stored()["run"].as_str().unwrap()]).exits(3);
}
