//! The GitHub Action's steps, run as a runner would with the guide's workflow, and a built binary for the install.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::runner;
use crate::manual::fenced;
use crate::support::*;

const MET: &str =
    "## Acceptance criteria\n- [ ] `sh test.sh` exits 0\n- [ ] only files under src/ and README.md are changed\n";

/// The work as a pull request, whose base has moved on since the fork, with GitHub's refs for it.
fn pull_request() -> World {
    let world = World::new();
    world.git(&["switch", "-qc", "work"]);
    world.commit(&["src"]);
    world.commit(&["README.md"]);
    world.git(&["switch", "-q", "main"]);
    world.write("later.txt", "someone else's work\n");
    world.commit(&["later.txt"]);
    world.git(&["switch", "-q", "--detach"]);
    world.git(&["merge", "-q", "--no-edit", "work"]);
    world.git(&["update-ref", "refs/pull/7/merge", "HEAD"]);
    world.git(&["update-ref", "refs/pull/7/head", "work"]);
    world
}

struct Job {
    outcome: Outcome,
    summary: String,
    outputs: String,
    /// The lines that the runner would obey.
    commands: Vec<String>,
    folder: PathBuf,
}

/// Checks out `refs/pull/7/END` with these flags of `git fetch`, and runs the action.
fn job(world: &World, end: &str, fetch: &[&str], title: &str, body: Option<&str>) -> Job {
    let temporary = tempfile::tempdir_in(&world.home).unwrap().keep();
    let folder = temporary.join("checkout");
    let git = |words: &[&str]| world.git(&[&["-C", folder.to_str().unwrap()], words].concat());
    fs::create_dir(&folder).unwrap();
    git(&["init", "-q"]);
    git(&["remote", "add", "origin", &format!("file://{}", world.repo.display())]);
    git(&[&["fetch", "-q", "origin", &format!("refs/pull/7/{end}:refs/remotes/pull/7")], fetch].concat());
    git(&["checkout", "-q", "refs/remotes/pull/7"]);
    let event = json!({"pull_request": {"number": 7, "title": title, "body": body}});
    world.write(temporary.join("event.json"), event.to_string());

    let given = [("inputs.binary", BINARY), ("inputs.token", "job-token"), ("inputs.sandbox", "auto")];
    let run =
        |step: &Value| Process::start(runner::command(world, step, &temporary, &given).current_dir(&folder)).finish();
    let steps = runner::steps();
    assert!(steps.iter().all(|step| !step["run"].to_string().contains("${{")), "an expression stands in a script");
    let outcome = steps.iter().filter(|step| step["if"].is_null()).map(run).reduce(|before, next| {
        before.exits(0);
        next
    });

    let outcome = outcome.unwrap();
    let (before, rest) = outcome.stdout.split_once("::stop-commands::").unwrap_or_else(|| panic!("{outcome}"));
    let after = rest.split_once(&format!("::{}::\n", rest.lines().next().unwrap())).unwrap().1;
    assert!(before.is_empty() && outcome.stderr.is_empty(), "{outcome}");
    let (summary, outputs) = (world.read(temporary.join("summary")), world.read(temporary.join("outputs")));
    Job { commands: after.lines().map(Into::into).collect(), outcome, summary, outputs, folder }
}

pub fn has(tool: &str) -> bool {
    let is_there = std::process::Command::new(tool).arg("--version").output().is_ok();
    if !is_there {
        skip_for_lack_of(tool);
    }
    is_there
}

#[test]
fn the_fork_point_is_the_base_of_a_merge_commit_and_of_a_head_however_deep_the_clone() {
    if !has("jq") {
        return;
    }
    let world = pull_request();
    for (end, fetch, base) in [
        ("merge", &["--depth=1"][..], "main"),
        ("merge", &["+refs/heads/*:refs/remotes/origin/*"], "main"),
        ("head", &["--depth=1"], "main~1"),
    ] {
        let job = job(&world, end, fetch, "Add subtract", Some(MET));
        job.outcome.exits(0);
        assert!(job.commands.is_empty() && job.summary.contains("COMPLETE"), "{}", job.outcome);
        assert!(job.outputs.starts_with("result=COMPLETE\njunit="), "{}", job.outputs);
        let runs = world.run_in(&job.folder, &["report", "--json"]).exits(0).json();
        let run = world.run_in(&job.folder, &["show", "--json", runs["runs"][0]["run"].as_str().unwrap()]).json();
        assert_eq!(run["verdict"]["base"], world.git(&["rev-parse", base]));
        assert!(!world.read(job.folder.join(".git/config")).contains("extraheader"));
    }
}

#[test]
fn failures_become_annotations_and_a_pull_requests_text_stays_text() {
    if !has("jq") {
        return;
    }
    let world = pull_request();
    let title = "--help\"; touch made; $(touch made)\n::error::forged";
    let body = "## Acceptance criteria\r\n- [x] it is 100% `$(touch made)` ##[error] <img src=x>\r\n";
    world.model.script([say(verdict(&[("FAIL", "README.md:3 has none\n::add-mask::a")]))]);
    let failed = job(&world, "merge", &["--depth=1"], title, Some(body));
    failed.outcome.exits(1);
    let opening = "::error file=README.md,line=3,title=Criterion 1 failed::it is 100%25 `$(touch made)`";
    assert!(matches!(&failed.commands[..], [only] if only.starts_with(opening)), "{}", failed.outcome);
    assert!(!failed.folder.join("made").exists() && !failed.summary.contains("<img"), "{}", failed.summary);

    world.model.script([http(401, "{}")]);
    let undecided = job(&world, "merge", &["--depth=1"], title, Some(body));
    undecided.outcome.exits(3).says("::error title=No verdict::");
    let refused = job(&world, "merge", &["--depth=1"], title, None);
    refused.outcome.exits(2).says("::error title=Not judged::");
    assert!(refused.summary.contains("it has no criteria") && refused.outputs.starts_with("result=REFUSED"));
}

#[test]
fn actionlint_accepts_the_guides_workflow_with_this_action() {
    if !has("actionlint") {
        return;
    }
    let world = World::new();
    let workflow = fenced("gate-a-pull-request.md", "yaml").remove(0);
    assert!(workflow.contains("OWNER/gitreins-host@COMMIT"));
    world.write(".github/workflows/judge.yml", workflow.replace("OWNER/gitreins-host@COMMIT", "./"));
    world.write("action.yml", fs::read(checkout().join("action.yml")).unwrap());
    Process::start(&mut world.program("actionlint")).finish().exits(0);
}
