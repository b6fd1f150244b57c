//! The release's runs, labels and jobs are read from either storage.

use std::fs;

use crate::released::assert_keeps;
use crate::support::release::FIRST;
use crate::support::*;

#[test]
fn transcripts_show_the_tools_and_the_replies() {
    let world = FIRST.world();
    for task in ["openai", "anthropic"] {
        let shown = world.run(&["show", &FIRST.run_of(task)]);
        shown.exits(0).says("search_pattern").says("2 passed").says("pgrep").says("It all looks fine.");
    }
}

#[test]
fn git_storage_alone_holds_the_runs_and_their_labels() {
    let world = FIRST.world();
    fs::remove_dir_all(world.repo.join(".gitreins/history")).unwrap();
    for (task, label, code) in [("openai", "pass", 0), ("failed", "fail", 1)] {
        let shown = world.run(&["show", &FIRST.run_of(task), "--json"]).exits(0).json();
        assert_eq!([&shown["storage"], &shown["label"]], ["git", label]);
        world.run(&["replay", &FIRST.run_of(task)]).exits(code);
    }
}

#[test]
fn files_alone_hold_the_runs_and_their_labels() {
    let world = FIRST.world();
    let refs = ["refs/gitreins", "refs/gitreins-host/local", "refs/gitreins-host/remotes"];
    for name in world.git(&[&["for-each-ref", "--format=%(refname)"], &refs[..]].concat()).lines() {
        world.git(&["update-ref", "-d", name]);
    }
    world.git(&["switch", "-q", "filesystem"]);
    assert_eq!(world.run(&["show", &FIRST.run_of("filesystem"), "--json"]).exits(0).json()["label"], "pass");
    world.run(&["verify", "filesystem"]).exits(0);
}

#[test]
fn a_new_run_joins_the_old_ones_and_remembers_their_attempts() {
    let world = FIRST.world();
    world.model.script([depending(|request| shell(&format!("echo {}", "x".repeat(request.index + 1))))]);
    world.run(&["judge", "capped", "--max-iterations", "3"]).exits(3).says("has reached a cap before");
    let report = world.run(&["report", "-n", "0", "--json"]).exits(0).json();
    assert_eq!(report["matching"], FIRST.finished_runs().len() + 1);
}

#[test]
fn jobs_are_listed_and_give_their_verdicts() {
    let world = FIRST.world();
    assert_keeps(&world.run(&["jobs", "list", "--all", "--json"]).exits(0).json(), &FIRST.printed("jobs"), "jobs");

    let (finished, cancelled) = (FIRST.job_of("job"), FIRST.job_of("cancelled"));
    assert_eq!(world.run(&["jobs", "wait", &finished, "--json"]).exits(0).json()["run"], FIRST.run_of("job"));
    world.run(&["jobs", "log", &finished]).exits(0).says("read_file src/calc.py");
    world.run(&["jobs", "wait", &cancelled]).exits(3);
    assert_eq!(world.run(&["judge", "--status", &cancelled, "--json"]).exits(1).json()["reason"], "cancelled");
}
