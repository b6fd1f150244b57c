//! The merge gate.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn verify(world: &World) -> Outcome {
    world.run(&["verify", "T"])
}

fn edit_verdict(world: &World, edit: impl FnOnce(&mut Value)) {
    let mut verdict = world.stored();
    edit(&mut verdict);
    world.write(world.history().last().unwrap().join("verdict.json"), verdict.to_string());
}

#[test]
fn a_pass_covers_its_tree_and_criteria_and_nothing_else() {
    let world = World::new();
    verify(&world).exits(1).says("no run");
    world.judge([look(), passing()]).exits(0);
    world.commit(&["README.md"]);
    world.commit(&["src"]);
    assert_eq!(world.run(&["verify", "T", "--json"]).exits(0).json()["run"], world.stored()["run"]);

    world.write("late.txt", "added after the run\n");
    verify(&world).exits(1).says("judged another tree");
    world.run(&["verify", "T", "--rev", "HEAD", "--base", "HEAD~2"]).exits(0);
    world.run(&["verify", "T", "--rev", "HEAD", "--base", "HEAD~1"]).exits(1).says("had another base");
    world.set_criteria(&CRITERIA[..2]);
    world.run(&["verify", "T", "--rev", "HEAD"]).exits(1).says("judged other criteria");
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn committing_the_history_does_not_change_the_tree() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    world.git(&["add", "--force", "."]);
    world.git(&["commit", "-qm", "Add the work and its verdict"]);
    verify(&world).exits(0);
    world.git(&["clone", "-q", ".", "../clone"]);
    world.run_in("../clone", &["verify", "T"]).exits(0);
}

#[test]
fn the_newest_verdict_counts_and_guards_alone_never_do() {
    let world = World::new();
    world.set_config("guards: {secrets: true, lint: false, tests: false}");
    world.judge_with(&["--skip-tier2"], []).exits(3);
    verify(&world).exits(1);
    world.judge([passing()]).exits(0);
    world.judge_with(&["--skip-tier2"], []).exits(3);
    verify(&world).exits(0);
    world.judge([failing()]).exits(1);
    verify(&world).exits(1).says("is INCOMPLETE");
    world.write(world.history().last().unwrap().join("verdict.json"), "{");
    verify(&world).exits(1).says("cannot be read");
}

#[test]
fn a_pass_under_rules_that_the_change_loosened_does_not_count() {
    let world = World::new();
    world.run(&["policy", "pin", "strict"]).exits(0);
    world.commit(&[".gitreins/policy.lock", ".gitreins/policies"]);
    world.run(&["policy", "pin", "legacy"]).exits(0);
    world.judge_with(&["--trust-worktree"], [say("All criteria pass.")]).exits(0);
    verify(&world).exits(1).says("did not use the pinned policy strict");

    let world = World::new();
    world.set_config("guards: {secrets: false, lint: false, test_command: 'false'}");
    world.write(".gitreins/config.yaml", "guards: {secrets: false, lint: false, test_command: sh test.sh}");
    world.judge_with(&["--trust-worktree"], [passing()]).exits(0);
    verify(&world).exits(1).says("ran other guards");
}

#[test]
fn an_edited_record_or_journal_is_no_proof() {
    let world = World::new();
    world.judge([failing()]).exits(1);
    edit_verdict(&world, |verdict| (verdict["outcome"], verdict["passed"]) = (json!("COMPLETE"), json!(true)));
    verify(&world).exits(1).says("replays as INCOMPLETE");

    world.judge([passing()]).exits(0);
    let path = world.history().last().unwrap().join("journal.jsonl");
    let journal = world.read(&path);
    world.write(&path, journal.replace("Checked each", "Chucked each"));
    verify(&world).exits(1).says("does not match the digest");

    let cut: String = journal.split_inclusive('\n').take(2).collect();
    world.write(&path, &cut);
    edit_verdict(&world, |verdict| verdict["journal_sha256"] = json!(hex::encode(Sha256::digest(&cut))));
    verify(&world).exits(1).says("diverges");
}

#[test]
fn a_criterion_that_is_stored_redacted_still_verifies() {
    let world = World::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    world.set_criteria(&[&format!("README.md does not contain `{token}`")]);
    world.judge([]).exits(0).never_says(&token);
    assert!(!world.read(world.history()[0].join("journal.jsonl")).contains(&token));
    verify(&world).exits(0);
}

#[test]
fn a_pass_that_left_part_of_the_change_out_does_not_count() {
    let world = World::new();
    world.set_criteria(&["README.md is unchanged"]);
    world.commit(&["."]);
    world.judge([]).exits(1);
    world.judge_with(&["--base", "HEAD"], []).exits(0);
    verify(&world).exits(1).says("is INCOMPLETE");
}

#[test]
fn a_pass_under_the_changes_own_first_pin_or_with_a_fail_label_does_not_count() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    world.run(&["label", world.stored()["run"].as_str().unwrap(), "fail"]).exits(0);
    verify(&world).exits(1).says("labelled as a false pass");

    world.run(&["policy", "pin", "legacy"]).exits(0);
    world.judge_with(&["--trust-worktree"], [say("Not all criteria pass.")]).exits(0);
    verify(&world).exits(1).says("took its policies from the change itself");
}

#[test]
fn given_criteria_need_no_name_and_the_paths_since_the_nearest_pass_are_named() {
    let world = World::new();
    let run = |command, more: &[&str]| world.run(&[&[command, "--criterion", "README.md exists"], more].concat());
    run("judge", &["--junit", "junit.xml"]).exits(0).says(": README.md exists (policy").never_says("ephemeral");
    let nearest = world.stored()["run"].as_str().unwrap().to_owned();
    world.write("build.txt", "");
    world.write("more.txt", "");
    run("judge", &[]).exits(0);
    world.git(&["clean", "-fq", "build.txt", "more.txt"]);
    let refused = run("verify", &[]);
    refused.exits(1).says(&format!("{nearest}, judged another tree; changed since: junit.xml (added)\n"));
    refused.says("--criterion 'README.md exists'");
    world.git(&["clean", "-fq", "junit.xml"]);
    run("verify", &[]).exits(0);
    run("judge", &["--title", "Has a README"]).exits(0);
    run("verify", &["--title", "Has a README"]).exits(0).says("adhoc:has-a-readme");
}

#[test]
fn a_variable_that_holds_an_id_or_a_date_does_not_spoil_the_record() {
    let mut world = World::new();
    let head = world.git(&["rev-parse", "HEAD"]);
    world.set_env("BUILD_KEY", &head);
    world.set_env("STAMP_KEY", chrono::Utc::now().format("%Y-%m-%d").to_string());
    assert_eq!(world.judge_with(&["--json"], [passing()]).exits(0).json()["base"], head);
    assert_eq!(world.stored()["base"], head);
    verify(&world).exits(0);
}

#[test]
fn a_wrong_clock_does_not_decide_which_run_is_the_last() {
    for (first, last, code) in [(passing(), failing(), 1), (failing(), passing(), 0)] {
        for time in ["2999-01-01T00:00:00", "2001-01-01T00:00:00"] {
            let world = World::new();
            let _ = world.judge([first.clone()]);
            let earlier = world.history()[0].join("verdict.json");
            world.judge([last.clone()]).exits(code);
            let path = if time.starts_with("2999") { earlier } else { world.history()[1].join("verdict.json") };
            let mut verdict: Value = serde_json::from_str(&world.read(&path)).unwrap();
            verdict["evaluated_at"] = json!(time);
            world.write(path, verdict.to_string());
            verify(&world).exits(code);
        }
    }
}

#[test]
fn a_pass_from_the_future_does_not_overrule_a_fail_that_never_knew_it() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    edit_verdict(&world, |verdict| verdict["evaluated_at"] = json!("2999-01-01T00:00:00"));
    verify(&world).exits(0);
    std::fs::remove_dir_all(world.repo.join(".git/gitreins-host/attempts")).unwrap();
    world.judge([failing()]).exits(1);
    verify(&world).exits(1).says("is INCOMPLETE");
}

#[test]
fn deleting_a_newer_fail_does_not_bring_back_the_pass() {
    for deleted in ["verdict.json", ""] {
        let world = World::new();
        world.set_config("history: {storage: filesystem}");
        world.judge([passing()]).exits(0);
        world.judge([failing()]).exits(1);
        let fail = world.history().pop().unwrap();
        assert!(world.program("rm").arg("-r").arg(fail.join(deleted)).status().unwrap().success());
        verify(&world).exits(1).says(if deleted.is_empty() { "has been deleted" } else { "it is missing" });
        world.judge_with(&["--reuse"], [failing()]).exits(1).says("no reply is reused");

        let _ = std::fs::remove_dir_all(fail);
        world.judge([passing()]).exits(0);
        verify(&world).exits(0);
    }
}

#[test]
fn a_fail_label_stands_when_it_is_damaged_or_the_work_is_judged_again() {
    let world = World::new();
    world.set_config("history: {storage: filesystem}");
    world.judge([passing()]).exits(0);
    let (first, label) = (world.stored()["run"].as_str().unwrap().to_owned(), world.history()[0].join("label.json"));
    for damaged in ["", "{\"label\": \"fa", "{}"] {
        world.write(&label, damaged);
        verify(&world).exits(1).says("cannot be read").says("label.json");
    }
    world.run(&["label", &first, "fail"]).exits(0);
    world.judge([passing()]).exits(0);
    verify(&world).exits(1).says(&format!("labelled as failed in the run {first}"));
    world.run(&["label", world.stored()["run"].as_str().unwrap(), "pass"]).exits(0);
    verify(&world).exits(0);
}

#[test]
fn a_pass_from_a_base_before_the_undone_commit_does_not_count() {
    for is_started in [true, false] {
        let world = World::new();
        world.set_criteria(&["test.sh is unchanged"]);
        let old = world.read("test.sh");
        world.write("test.sh", format!("{old}test -e NEWS\n"));
        world.commit(&["test.sh"]);
        world.write("test.sh", old);
        if is_started {
            world.run(&["task", "start", "T"]).exits(0);
        } else {
            world.judge([]).exits(1);
        }
        world.judge_with(&["--base", "HEAD~"], []).exits(0);
        verify(&world).exits(1).says(if is_started { "had another base" } else { "is INCOMPLETE" });
        world.run(&["verify", "T", "--base", "HEAD~"]).exits(0);
    }
}

#[test]
fn a_journal_past_the_limit_is_refused_by_its_size() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    let journal = std::fs::File::options().write(true).open(world.history()[0].join("journal.jsonl")).unwrap();
    journal.set_len(4 << 30).unwrap();
    let limited = format!("ulimit -d 400000; exec '{BINARY}' verify T");
    Process::start(world.program("sh").args(["-c", &limited]))
        .finish()
        .exits(1)
        .says("larger than the limit of 512 MiB");
}
