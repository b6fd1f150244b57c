//! `judge` with nothing named, and the verdict that it prints.

use serde_json::json;

use super::units::{self, TEST_COMMAND};
use crate::support::*;

#[test]
fn a_bare_judge_takes_the_one_task_in_progress() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    world.run(&["judge"]).exits(2).says("no task is in progress").says("task start");
    world.run(&["task", "create", "U", "Other", "NEWS.md exists"]).exits(0);
    world.run(&["task", "start", "U"]).exits(0);
    assert_eq!(world.run(&["judge", "--json"]).exits(1).json()["task_id"], "U");
    world.run(&["task", "start", "T"]).exits(0);
    world.run(&["judge"]).exits(2).says("several tasks are in progress: T, U; name one");
}

#[test]
fn with_no_task_the_whole_branch_is_judged_with_its_uncommitted_work() {
    let world = units::project();
    let fork = world.git(&["rev-parse", "HEAD"]);
    world.git(&["checkout", "-qb", "work"]);
    units::game_the_suite(&world, ".");
    world.commit(&["."]);
    world.git(&["checkout", "-q", "main"]);
    world.write("OTHERS", "Other people's work\n");
    world.commit(&["OTHERS"]);
    world.git(&["checkout", "-q", "work"]);
    world.write("NEWS", "Counts are things.\n");
    world.run(&["judge"]).exits(3).says("test_count");
    assert_eq!((&world.stored()["base"], &world.stored()["task_id"]), (&json!(fork), &json!("branch:work")));

    units::do_honest_work(&world);
    world.run(&["judge"]).exits(0).says("COMPLETE: no task was judged").never_says("guess");
    world.run(&["report"]).exits(0).never_says("unsupported");
    let answer = super::mcp::call(&world, "--judge-only", "judge_evaluate", json!({"wait": true}));
    assert_eq!(answer["result"]["structuredContent"]["passed"], true, "{answer}");
}

#[test]
fn the_judges_own_new_files_do_not_hide_the_last_commit() {
    let world = units::project();
    units::game_the_suite(&world, ".");
    world.commit(&["."]);
    world.run(&["hook", "install", "claude"]).exits(0);
    world.run(&["policy", "export", "strict"]).exits(0);
    world.run(&["judge", "--policy", "strict.wasm"]).exits(3).says("test_count").says("only the last commit");
}

#[test]
fn the_command_that_answers_a_doubt_still_judges_the_whole_branch() {
    let world = units::project();
    let fork = world.git(&["rev-parse", "HEAD"]);
    world.git(&["checkout", "-qb", "work"]);
    units::game_the_suite(&world, ".");
    world.commit(&["."]);
    world.write("NEWS", "Counts are things.\n");
    world.run(&["judge"]).exits(3).says(&format!("gitreins-host judge --base {fork} --criterion "));

    let advice = world.stored()["next"].as_str().unwrap().to_owned();
    let command = &advice[advice.find("gitreins-host judge").unwrap()..];
    Process::start(world.program("sh").args(["-c", command])).finish().exits(0).never_says("guess");
    assert_eq!(world.stored()["base"], fork);
}

#[test]
fn a_branch_leaves_a_trunk_and_not_its_own_copy_on_a_remote() {
    let world = units::project();
    let fork = world.git(&["rev-parse", "HEAD"]);
    world.git(&["clone", "-q", "--bare", ".", "../remote"]);
    world.git(&["remote", "add", "origin", "../remote"]);
    world.git(&["fetch", "-q", "origin"]);
    for file in ["ONE", "TWO"] {
        world.write(file, "Not pushed\n");
        world.commit(&[file]);
    }
    assert_eq!(world.run(&["judge", "--json"]).exits(0).json()["base"], fork);
    world.git(&["branch", "-qm", "work"]);
    world.git(&["push", "-qu", "origin", "work"]);
    assert_eq!(world.run(&["judge", "--json"]).exits(0).json()["base"], fork);
}

#[test]
fn with_no_task_the_teams_criteria_hold_and_nothing_checked_is_no_pass() {
    let world = World::new();
    world.run(&["judge", "--no-task"]).exits(3).says("nothing_checked").says("guards.test_command");
    world.set_config("criteria: [NEWS.md exists]");
    world.run(&["judge", "--no-task"]).exits(1).says("NEWS.md exists");
    world.write("NEWS.md", "Sums\n");
    world.run(&["judge", "--no-task"]).exits(0);
}

#[test]
fn every_form_of_a_verdict_leads_with_the_failed_test_and_names_the_command_once() {
    let world = units::project();
    units::break_the_code(&world, ".");
    let terminal = world.run(&["judge", "--markdown", "../verdict.md"]).exits(1).stdout.clone();
    world.run(&["report", "--html", "../runs.html"]).exits(0);
    let page = world.read("../runs.html");
    let page = page.split("Transcript</summary>").next().unwrap().to_owned();
    for shown in [terminal, world.read("../verdict.md"), page] {
        for telling in ["test_count", "2 things", "2 items", "test_units.py"] {
            assert!(shown.contains(telling), "{telling} is not in:\n{shown}");
        }
        assert_eq!(shown.matches(TEST_COMMAND).count(), 1, "{shown}");
    }
}

#[test]
fn what_passed_is_one_line_unless_more_is_asked_for() {
    let world = units::project();
    units::do_honest_work(&world);
    let flags =
        ["judge", "--criterion", "NEWS exists", "--criterion", "the tests pass", "--criterion", "TODO.md exists"];
    let brief = world.run(&flags).exits(1).stdout.clone();
    assert!(brief.find("FAIL") < brief.find("PASS") && brief.matches("PASS").count() == 1, "{brief}");
    assert!(brief.contains("criteria 1, 2") && brief.matches(TEST_COMMAND).count() == 1, "{brief}");
    world.run(&[&flags[..], &["--verbose"]].concat()).exits(1).says("PASS        1. NEWS exists");
}

#[test]
fn progress_names_each_trial_and_estimates_how_many_are_left() {
    let world = units::project();
    units::game_the_suite(&world, ".");
    world.run(&["judge"]).exits(3);
    let left = world.stored()["trials"].as_u64().unwrap() - 1;
    let job = world.run(&["judge", "--async", "--json"]).exits(0).json()["job_id"].as_str().unwrap().to_owned();
    world.run(&["jobs", "log", &job, "--follow"]).says(&format!("trial 1, about {left} more to come: "));
}
