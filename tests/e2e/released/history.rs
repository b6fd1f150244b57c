//! The release's runs are listed, shown and replayed, from either storage.

use std::fs;

use serde_json::Value;

use super::assert_keeps;
use crate::support::release::{self, finished_runs, printed, run_of};
use crate::support::*;

/// A run's `verdict.json`, read without the binary.
fn stored_verdict(world: &World, row: &Value) -> Value {
    let path = format!("{}/{}/verdict.json", row["day"].as_str().unwrap(), row["run"].as_str().unwrap());
    let text = match row["storage"].as_str().unwrap() {
        "files" => world.read(format!(".gitreins/history/{path}")),
        "git" => world.git(&["show", &format!("refs/gitreins/history:.gitreins/history/{path}")]),
        _ => world.git(&["show", &format!("refs/gitreins-host/local:{path}")]),
    };
    serde_json::from_str(&text).unwrap()
}

#[test]
fn runs_and_tasks_are_listed_as_the_release_listed_them() {
    let world = release::world();
    let report = world.run(&["report", "-n", "0", "--json"]).exits(0).never_says("warning").json();
    for field in ["runs", "matching", "unreadable"] {
        assert_keeps(&report[field], &printed("report")[field], field);
    }
    assert_keeps(&world.run(&["task", "list", "--json"]).exits(0).json(), &printed("tasks"), "tasks");
}

#[test]
fn every_run_is_shown_with_its_whole_record_and_a_transcript() {
    let world = release::world();
    for row in finished_runs() {
        let task = row["task_id"].as_str().unwrap();
        let shown = world.run(&["show", row["run"].as_str().unwrap(), "--json"]).exits(0).json();
        assert_keeps(&shown, &row, task);
        assert_keeps(&shown["verdict"], &stored_verdict(&world, &row), task);
        assert!(shown["transcript"].is_array(), "{task} has no transcript");
    }
    for task in ["openai", "anthropic"] {
        let shown = world.run(&["show", &run_of(task)]);
        shown.exits(0).says("search_pattern").says("2 passed").says("pgrep").says("It all looks fine.");
    }
}

#[test]
fn every_run_replays_to_its_record() {
    let world = release::world();
    for row in finished_runs() {
        let (task, stored) = (row["task_id"].as_str().unwrap(), stored_verdict(&world, &row));
        let code = match row["outcome"].as_str().unwrap() {
            "COMPLETE" => 0,
            "INCOMPLETE" => 1,
            _ => 3,
        };
        let replayed = world.run(&["replay", row["run"].as_str().unwrap(), "--json"]).exits(code).json();
        for field in ["outcome", "reason", "items", "score", "violations", "usage", "policies"] {
            assert_keeps(&replayed[field], &stored[field], &format!("{task}.{field}"));
        }
    }
}

#[test]
fn git_storage_alone_holds_the_runs_and_their_labels() {
    let world = release::world();
    fs::remove_dir_all(world.repo.join(".gitreins/history")).unwrap();
    for (task, label, code) in [("openai", "pass", 0), ("failed", "fail", 1)] {
        let shown = world.run(&["show", &run_of(task), "--json"]).exits(0).json();
        assert_eq!([&shown["storage"], &shown["label"]], ["git", label]);
        world.run(&["replay", &run_of(task)]).exits(code);
    }
}

#[test]
fn files_alone_hold_the_runs_and_their_labels() {
    let world = release::world();
    let refs = ["refs/gitreins", "refs/gitreins-host/local", "refs/gitreins-host/remotes"];
    for name in world.git(&[&["for-each-ref", "--format=%(refname)"], &refs[..]].concat()).lines() {
        world.git(&["update-ref", "-d", name]);
    }
    world.git(&["switch", "-q", "filesystem"]);
    assert_eq!(world.run(&["show", &run_of("filesystem"), "--json"]).exits(0).json()["label"], "pass");
    world.run(&["verify", "filesystem"]).exits(0);
}

#[test]
fn a_new_run_joins_the_old_ones_and_remembers_their_attempts() {
    let world = release::world();
    world.model.script([depending(|request| shell(&format!("echo {}", "x".repeat(request.index + 1))))]);
    world.run(&["judge", "capped", "--max-iterations", "3"]).exits(3).says("has reached a cap before");
    let report = world.run(&["report", "-n", "0", "--json"]).exits(0).json();
    assert_eq!(report["matching"], finished_runs().len() + 1);
}

#[test]
fn jobs_are_listed_and_give_their_verdicts() {
    let world = release::world();
    assert_keeps(&world.run(&["jobs", "list", "--all", "--json"]).exits(0).json(), &printed("jobs"), "jobs");

    let (finished, cancelled) = (release::job_of("job"), release::job_of("cancelled"));
    assert_eq!(world.run(&["jobs", "wait", &finished, "--json"]).exits(0).json()["run"], run_of("job"));
    world.run(&["jobs", "log", &finished]).exits(0).says("read_file src/calc.py");
    world.run(&["jobs", "wait", &cancelled]).exits(3);
    assert_eq!(world.run(&["judge", "--status", &cancelled, "--json"]).exits(1).json()["reason"], "cancelled");
}
