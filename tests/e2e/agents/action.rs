//! The GitHub Action's steps, run as a runner would with the guide's workflow, and a built binary for the install.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::runner;
use crate::manual::fenced;
use crate::support::web::{Server, ok, serve};
use crate::support::*;

pub const MET: &str =
    "## Acceptance criteria\n- [ ] `sh test.sh` exits 0\n- [ ] only files under src/ and README.md are changed\n";

/// The work as a pull request, whose base has moved on since the fork, with GitHub's refs for it.
pub fn pull_request() -> World {
    as_a_pull_request(World::new())
}

fn as_a_pull_request(world: World) -> World {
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

/// An API with these documents by path, which answers only a request that has the header `login`.
pub fn api(login: &'static str, documents: &[(&str, Value)]) -> Server {
    let documents: Vec<_> = documents.iter().map(|(path, document)| (path.to_string(), document.to_string())).collect();
    serve(move |head| match documents.iter().find(|(path, _)| head.split(' ').nth(1) == Some(path)) {
        Some((_, document)) if head.lines().any(|line| line == login) => ok(document.clone()),
        _ => ("404 Not Found".into(), Vec::new()),
    })
}

fn opened(title: &str, body: Option<&str>) -> Value {
    json!({"action": "opened", "number": 7, "pull_request": {"number": 7, "title": title, "body": body}})
}

fn job(world: &World, end: &str, fetch: &[&str], title: &str, body: Option<&str>) -> Job {
    job_for(world, end, fetch, &opened(title, body), &[])
}

/// Checks out `refs/pull/7/END` with these flags of `git fetch`, and runs the action's steps until one fails.
fn job_for(world: &World, end: &str, fetch: &[&str], event: &Value, documents: &[(&str, Value)]) -> Job {
    let api = api("Authorization: Bearer job-token", documents);
    let temporary = tempfile::tempdir_in(&world.home).unwrap().keep();
    let folder = temporary.join("checkout");
    let git = |words: &[&str]| world.git(&[&["-C", folder.to_str().unwrap()], words].concat());
    fs::create_dir(&folder).unwrap();
    git(&["init", "-q"]);
    git(&["remote", "add", "origin", &format!("file://{}", world.repo.display())]);
    git(&[&["fetch", "-q", "origin", &format!("refs/pull/7/{end}:refs/remotes/pull/7")], fetch].concat());
    git(&["checkout", "-q", "refs/remotes/pull/7"]);
    world.write(temporary.join("event.json"), event.to_string());

    let given = [("inputs.binary", BINARY), ("inputs.token", "job-token"), ("inputs.sandbox", "auto")];
    let steps = runner::steps();
    assert!(steps.iter().all(|step| !step["run"].to_string().contains("${{")), "an expression stands in a script");
    let mut last = None;
    for step in runner::steps_that_judge() {
        let mut bash = runner::command(world, &step, &temporary, &given);
        bash.env("GITHUB_API_URL", format!("http://{}", api.address)).current_dir(&folder);
        bash.envs(event["pull_request"].is_null().then_some(("GITHUB_BASE_REF", "")));
        let outcome = Process::start(&mut bash).finish();
        if step["id"] != "judge" && !outcome.stdout.is_empty() {
            return Job { commands: Vec::new(), outcome, summary: String::new(), outputs: String::new(), folder };
        }
        assert!(outcome.stderr.is_empty(), "{outcome}");
        last = Some(outcome);
    }

    let outcome = last.unwrap();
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
        assert_eq!(stored(&world, &job.folder)["base"], world.git(&["rev-parse", base]));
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
    let opening = "::error file=README.md,line=3,endLine=3,title=Criterion 1 failed::it is 100%25 `$(touch made)`";
    assert!(matches!(&failed.commands[..], [only] if only.starts_with(opening)), "{}", failed.outcome);
    assert!(!failed.folder.join("made").exists() && !failed.summary.contains("<img"), "{}", failed.summary);

    world.model.script([http(401, "{}")]);
    let undecided = job(&world, "merge", &["--depth=1"], title, Some(body));
    undecided.outcome.exits(3).says("::error title=No verdict::");
    let refused = job(&world, "merge", &["--depth=1"], title, Some("## Done when\n```\n- a.py exists\n```"));
    refused.outcome.exits(2).says("::error title=Not judged::");
    assert!(refused.summary.contains("it has no criteria") && refused.outputs.starts_with("result=REFUSED"));
}

const USUAL: &str = "## Summary\r\n\r\nAdds subtract. Closes #12, and **fixes:** other/calc#3.\r\n\
    <!-- Closes #999 -->\r\n\r\n## Test plan\r\n\r\n- [x] `sh test.sh` passes\r\n\r\n\
    🤖 Generated with [An Agent](https://agent.example)\r\n";

fn issue(author: &str, body: &str) -> Value {
    json!({"number": 12, "title": "Subtract is missing", "state": "open", "author_association": author, "body": body})
}

/// The verdict that a job stored.
fn stored(world: &World, folder: &std::path::Path) -> Value {
    let runs = world.run_in(folder, &["report", "--json"]).exits(0).json();
    world.run_in(folder, &["show", "--json", runs["runs"][0]["run"].as_str().unwrap()]).json()["verdict"].take()
}

#[test]
fn a_usual_pull_request_is_judged_by_its_issues_and_its_test_plan_and_commands_never_see_the_token() {
    if !has("jq") || !has("curl") {
        return;
    }
    let world = pull_request();
    let unseen = "`! (env; cat .git/config \"$RUNNER_TEMP\"/*.json) | grep job-toke[n]` exits 0";
    let issues = [
        ("/repos/owner/calc/issues/12", issue("MEMBER", &format!("## Done when\n- {unseen}\n"))),
        ("/repos/other/calc/issues/3", issue("NONE", "## Done when\n- `touch made` exits 0\n")),
    ];
    world
        .model
        .script([say(json!({"items": [{"criterion": 2, "status": "PASS", "detail": EVIDENCE[0]}]}).to_string())]);
    let job = job_for(&world, "merge", &["--depth=1"], &opened("Add subtract", Some(USUAL)), &issues);
    job.outcome.exits(0);
    let quoted = "The change does what other/calc#3 asks for: “Subtract is missing — Done when: `touch made` exits 0”";
    assert_eq!(stored(&world, &job.folder)["task_criteria"], json!([unseen, quoted, "`sh test.sh` passes"]));
    assert!(!job.folder.join("made").exists());
}

#[test]
fn an_issue_that_cannot_be_read_is_a_refusal_unless_the_body_has_criteria() {
    if !has("jq") || !has("curl") {
        return;
    }
    let world = pull_request();
    let refused = job(&world, "merge", &["--depth=1"], "Add subtract", Some(USUAL));
    refused.outcome.exits(2).says("it closes #12").says("404").says("issues: read");
    job(&world, "merge", &["--depth=1"], "Add subtract", Some(&format!("Closes #12\n\n{MET}"))).outcome.exits(0);
}

#[test]
fn with_no_criteria_to_read_the_guards_judge_and_what_an_import_leaves_out_is_a_warning() {
    if !has("jq") {
        return;
    }
    for (command, code) in [("sh test.sh", 0), ("grep -n subtract src/calc.py README.md; false", 1)] {
        let world = World::new();
        world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: '{command}'}}"));
        let job = job(&as_a_pull_request(world), "merge", &["--depth=1"], "Add subtract", None);
        job.outcome.exits(code);
        let annotation = "::error file=src/calc.py,line=5,endLine=5,title=Check tests failed::";
        assert_eq!(job.commands.iter().any(|it| it.starts_with(annotation)), code == 1, "{}", job.outcome);
    }
    let noted = job(&pull_request(), "merge", &["--depth=1"], "Add subtract", Some(&format!("{MET}### Notes\n- a")));
    noted.outcome.exits(0).says("::warning title=gitreins-host::line 4: Notes is left out");
}

#[test]
fn in_a_merge_queue_only_the_last_pull_request_is_judged_and_other_events_are_refused() {
    if !has("jq") || !has("curl") {
        return;
    }
    let world = pull_request();
    // The commit that adds later.txt is now a pull request ahead in the queue.
    let ahead = world.git(&["rev-parse", "main"]);
    world.git(&["update-ref", "refs/heads/main", "main~1"]);
    let event = json!({"action": "checks_requested", "merge_group": {
        "head_sha": world.git(&["rev-parse", "HEAD"]), "head_ref": format!("refs/heads/gh-readonly-queue/main/pr-7-{ahead}"),
        "base_sha": ahead, "base_ref": "refs/heads/main",
    }});
    let queued =
        |body: &str| [("/repos/owner/calc/pulls/7", json!({"number": 7, "title": "Add subtract", "body": body}))];
    let job = job_for(&world, "merge", &["--depth=1"], &event, &queued(MET));
    job.outcome.exits(0);
    let verdict = stored(&world, &job.folder);
    assert_eq!([&verdict["base"], &verdict["task_id"]], [&ahead, "pr-7"]);

    job_for(&world, "merge", &["--depth=1"], &event, &queued("## Done when\n- NEWS.md exists")).outcome.exits(1);
    job_for(&world, "merge", &["--depth=1"], &event, &[]).outcome.exits(2).says("pull-requests: read");
    job_for(&world, "merge", &["--depth=1"], &json!({"ref": "refs/heads/main"}), &[])
        .outcome
        .exits(2)
        .says("install-only");
}

#[test]
fn every_action_that_ours_or_our_workflows_use_is_named_by_commit() {
    let read = |file: &str| fs::read_to_string(checkout().join(file)).unwrap();
    let files =
        ["action.yml", ".github/workflows/release.yml", "examples/github-actions.yml", "docs/gate-a-pull-request.md"];
    for text in files.map(read) {
        let references: Vec<_> =
            text.split("uses: ").skip(1).filter_map(|rest| rest.split(['@', ' ', '\n']).nth(1)).collect();
        let is_a_commit =
            |it: &&str| *it == "COMMIT" || (it.len() == 40 && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        assert!(!references.is_empty() && references.iter().all(is_a_commit), "{references:?}");
    }
}

#[test]
fn actionlint_accepts_the_guides_and_the_examples_workflow_with_this_action() {
    if !has("actionlint") {
        return;
    }
    let world = World::new();
    let workflow = fenced("gate-a-pull-request.md", "yaml").remove(0);
    assert!(workflow.contains("OWNER/gitreins-host@COMMIT"));
    world.write(".github/workflows/judge.yml", workflow.replace("OWNER/gitreins-host@COMMIT", "./"));
    let example = fs::read_to_string(checkout().join("examples/github-actions.yml")).unwrap();
    world.write(".github/workflows/tasks.yml", example.replace("OWNER/gitreins-host@COMMIT", "./"));
    world.write("action.yml", fs::read(checkout().join("action.yml")).unwrap());
    Process::start(&mut world.program("actionlint")).finish().exits(0);
}
