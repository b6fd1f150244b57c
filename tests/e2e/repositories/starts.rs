//! What a task's start survives.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::sh;
use crate::support::*;

const TASKS: &str = ".gitreins/tasks.yaml";

/// A task that fails only as long as its start is known.
fn world() -> World {
    let world = World::new();
    world.set_criteria(&["test.sh is unchanged"]);
    world.git(&["commit", "-qam", "Earlier"]);
    world
}

const WORK: &str = "edit test.sh; edit README.md";

#[test]
fn a_start_is_known_in_every_working_tree_also_once_its_own_is_removed() {
    let world = world();
    sh(&world, &format!("git worktree add -q ../first; cp {TASKS} ../first/.gitreins"));
    world.run_in("../first", &["task", "start", "T"]).exits(0);
    sh(
        &world,
        &format!(
            "cd ../first; {WORK}; git worktree add -q ../second; cp {TASKS} ../second/.gitreins; cp {TASKS} ../repo/.gitreins"
        ),
    );
    world.run_in("../second", &["task", "start", "T"]).exits(0);
    world.run_in("../second", &["judge", "T"]).exits(1).never_says("guess");
    sh(&world, "git worktree remove --force ../first; git merge -q first");
    world.judge([]).exits(1).never_says("guess");
}

#[test]
fn a_pending_task_starts_afresh_in_another_working_tree() {
    let world = world();
    world.write(TASKS, world.read(TASKS) + "  created_at: '2026-01-02T03:04:05+00:00'\n");
    let pending = world.read(TASKS);
    world.run(&["task", "start", "T"]).exits(0);
    sh(&world, &format!("{WORK}; git worktree add -q ../second"));
    world.write(format!("../second/{TASKS}"), pending);
    world.run_in("../second", &["task", "start", "T"]).exits(0);
    world.run_in("../second", &["judge", "T"]).exits(0);
    world.judge([]).exits(1);
}

#[test]
fn a_start_survives_a_stash_of_the_tasks_file() {
    let world = world();
    sh(&world, &format!("git add -f {TASKS}; git commit -qm Tasks"));
    world.run(&["task", "start", "T"]).exits(0);
    sh(&world, &format!("{WORK}; git stash -q"));
    assert!(!world.read(TASKS).contains("created_at"));
    world.judge([]).exits(1);
    world.run(&["task", "start", "T"]).exits(0);
    world.judge([]).exits(1);
}

#[test]
fn the_start_commit_survives_amend_and_gc_until_the_task_is_deleted() {
    let world = world();
    let start = world.git(&["rev-parse", "HEAD"]);
    let collect = "git reflog expire --expire=now --all; git gc -q --prune=now";
    world.run(&["task", "start", "T"]).exits(0);
    sh(&world, &format!("echo more >> test.sh; git commit -qa --amend -m Other; edit README.md; {collect}"));
    world.judge([]).exits(1);
    assert_eq!(world.stored()["base"], start);
    world.run(&["task", "delete", "T"]).exits(0);
    sh(&world, &format!("{collect}; if git cat-file -e {start}; then exit 1; fi"));
}

#[test]
fn a_start_that_holds_only_a_commit_stays_at_that_commit() {
    let world = world();
    let (created_at, start) = ("2026-01-02T03:04:05+00:00", world.git(&["rev-parse", "HEAD"]));
    world.write(TASKS, format!("{}  created_at: '{created_at}'\n", world.read(TASKS)));
    let record = json!({"created_at": created_at, "commit": start}).to_string();
    world.write(format!(".git/gitreins-host/starts/{}", hex::encode(Sha256::digest("T"))), record);
    sh(&world, &format!("git branch work; edit theirs; git checkout -q work; {WORK}; git merge -q --no-edit main"));
    world.judge([]).exits(1).says("history was merged or rewritten");
    assert_eq!(world.stored()["base"], start);
    sh(&world, &format!("git worktree add -q ../linked; cp {TASKS} ../linked/.gitreins"));
    world.run_in("../linked", &["judge", "T"]).exits(1).never_says("guess");
}
