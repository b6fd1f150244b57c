//! Runs that were killed under the release go on, or get their record.

use std::fs;

use super::*;

/// Resumes a branch's task, which must pass, verify and keep every line of the killed run's journal.
#[track_caller]
fn resume(task: &str, script: Vec<Step>) -> (World, Value) {
    let world = world_on(task);
    let killed = format!(".git/gitreins-host/runs/{}.jsonl", &gitreins_core::digest::sha256(task)[..32]);
    let so_far = world.read(killed);
    let requests = script.len();
    world.model.script(script);
    let resumed = world.run(&["judge", task, "--resume", "--sandbox", "off", "--json"]).exits(0).json();
    assert_eq!(world.model.requests().len(), requests);
    let journal = world.repo.join(resumed["path"].as_str().unwrap()).join("journal.jsonl");
    assert!(fs::read_to_string(journal).unwrap().starts_with(&so_far));
    world.run(&["verify", task]).exits(0);
    (world, resumed)
}

#[test]
fn a_run_that_was_killed_in_its_conversation_pays_for_no_turn_again() {
    let (world, resumed) = resume("killed", vec![passes_the_readme()]);
    assert_eq!([&resumed["usage"]["turns"], &resumed["usage"]["tool_calls"]], [3, 2]);
    let results = world.model.request(0).tool_results();
    assert!(results[0].contains("Use subtract") && results[1].contains("Ran 2 tests"), "{results:?}");
}

#[test]
fn a_run_that_was_killed_between_trials_runs_the_rest() {
    let (_, resumed) = resume("killed-between-trials", Vec::new());
    assert!(resumed["trials"].as_u64().unwrap() > 2, "{resumed}");
    assert_eq!([&resumed["policies"][0]["name"], &resumed["policies"][0]["version"]], ["proven", "1.0.0"]);
}

#[test]
fn a_run_that_was_killed_after_a_question_keeps_the_answer() {
    let (_, resumed) = resume("killed-after-a-question", vec![all_parts_ask_for_results()]);
    assert_eq!(resumed["items"][0]["grade"], "proved");
}

#[test]
fn a_killed_run_gets_its_record_when_a_new_one_begins() {
    let task = "killed-in-a-sandbox";
    let world = world_on(task);
    world.run(&["judge", task, "--skip-tier2"]).exits(3).never_says("cannot be recorded");
    let report = world.run(&["report", "--task", task, "--json"]).exits(0).json();
    assert_eq!(report["runs"][1]["reason"], "interrupted");
    assert_eq!(report["runs"][1]["statuses"], json!(["PASS", "PASS", "UNVERIFIED"]));
}
