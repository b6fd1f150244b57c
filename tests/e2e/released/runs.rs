//! Every finished run of every release is listed, shown and replayed.

use serde_json::Value;

use super::assert_keeps;
use crate::support::release::{FIRST, SECOND};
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
    for release in [FIRST, SECOND] {
        let world = release.world();
        let report = world.run(&["report", "-n", "0", "--json"]).exits(0).never_says("warning").json();
        for field in ["runs", "matching", "unreadable"] {
            assert_keeps(&report[field], &release.printed("report")[field], field);
        }
        assert_keeps(&world.run(&["task", "list", "--json"]).exits(0).json(), &release.printed("tasks"), "tasks");
    }
}

#[test]
fn every_run_is_shown_with_its_whole_record_and_a_transcript() {
    for release in [FIRST, SECOND] {
        let world = release.world();
        for row in release.finished_runs() {
            let task = row["task_id"].as_str().unwrap();
            let shown = world.run(&["show", row["run"].as_str().unwrap(), "--json"]).exits(0).json();
            assert_keeps(&shown, &row, task);
            assert_keeps(&shown["verdict"], &stored_verdict(&world, &row), task);
            assert!(shown["transcript"].is_array(), "{task} has no transcript");
        }
    }
}

#[test]
fn every_run_replays_to_its_record() {
    for release in [FIRST, SECOND] {
        let world = release.world();
        for row in release.finished_runs() {
            let (task, stored) = (row["task_id"].as_str().unwrap(), stored_verdict(&world, &row));
            let code = match row["outcome"].as_str().unwrap() {
                "COMPLETE" => 0,
                "INCOMPLETE" => 1,
                _ => 3,
            };
            let replayed = world.run(&["replay", row["run"].as_str().unwrap(), "--json"]).exits(code).json();
            let fields = ["outcome", "reason", "items", "score", "violations", "rules", "usage", "policies"];
            for field in fields.into_iter().filter(|field| stored.get(field).is_some()) {
                assert_keeps(&replayed[field], &stored[field], &format!("{task}.{field}"));
            }
        }
    }
}
