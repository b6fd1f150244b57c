//! The GitLab template's jobs, run as a runner would, against a mock of the API.

use std::fs;

use gitreins_project::yaml;
use serde_json::{Value, json};

use super::action::{MET, api, has, pull_request};
use super::checkout;
use crate::support::*;

const MERGE_REQUEST: &str = "/api/v4/projects/5/merge_requests/7";
const LONGEST_VARIABLE: usize = 2_700;

/// Runs the jobs in `world` until one fails. `variables` override those of a detached pipeline with `description`.
fn pipeline(world: &World, description: &str, variables: &[(&str, &str)], documents: &[(&str, Value)]) -> Outcome {
    let text = fs::read_to_string(checkout().join("examples/gitlab-ci.yml")).unwrap();
    let template = yaml::parse("gitlab-ci.yml", &text).unwrap().to_json();
    let api = api("PRIVATE-TOKEN: read-token", documents);
    let folder = std::path::Path::new(BINARY).parent().unwrap();
    let predefined = [
        ("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())),
        ("CI_API_V4_URL", format!("http://{}/api/v4", api.address)),
        ("CI_SERVER_URL", format!("http://{}", api.address)),
        ("CI_JOB_TOKEN", "job-token".into()),
        ("CI_MERGE_REQUEST_IID", "7".into()),
        ("CI_MERGE_REQUEST_PROJECT_ID", "5".into()),
        ("CI_MERGE_REQUEST_PROJECT_PATH", "group/calc".into()),
        ("CI_MERGE_REQUEST_TITLE", "--help $(touch made)".into()),
        ("CI_MERGE_REQUEST_DESCRIPTION", description.chars().take(LONGEST_VARIABLE).collect()),
        ("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED", (description.len() > LONGEST_VARIABLE).to_string()),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", world.git(&["merge-base", "main", "work"])),
        ("GITREINS_SANDBOX", "auto".into()),
    ];
    let run = |name: &str| {
        let (job, mut shell) = (&template[name], world.program("sh"));
        shell.args(["-ec", job["script"][0].as_str().unwrap()]).envs(predefined.clone());
        shell.envs((job["environment"]["name"] == "gitreins-read").then_some(("GITREINS_GITLAB_TOKEN", "read-token")));
        Process::start(shell.envs(variables.iter().copied())).finish()
    };
    let _ = fs::remove_dir_all(world.repo.join("gitreins-reports"));
    let read = run("read-merge-request");
    if !read.stdout.is_empty() || !read.stderr.is_empty() {
        return read;
    }
    let judged = run("judge");
    for report in template["judge"]["artifacts"]["reports"].as_object().unwrap().values() {
        assert!(world.repo.join(report.as_str().unwrap()).is_file() || world.history().is_empty(), "{judged}");
    }
    judged
}

fn merge_request() -> Option<World> {
    let world = (has("jq") && has("curl")).then(pull_request)?;
    world.git(&["switch", "-q", "--detach", "work"]);
    Some(world)
}

#[test]
fn each_kind_of_pipeline_judges_only_the_merge_requests_change() {
    let Some(world) = merge_request() else { return };
    pipeline(&world, MET, &[], &[]).exits(0);
    assert_eq!(world.read("gitreins-reports/code-quality.json"), "[]\n");
    assert!(world.read("gitreins-reports/junit.xml").contains(r#"failures="0""#) && !world.repo.join("made").exists());

    world.git(&["switch", "-q", "--detach", "refs/pull/7/merge"]);
    pipeline(&world, MET, &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &world.git(&["rev-parse", "main"]))], &[]).exits(0);
}

#[test]
fn failures_are_reported_by_file_and_line() {
    let Some(world) = merge_request() else { return };
    world.model.script([say(verdict(&[("FAIL", "README.md:3 has no example, nor has src/calc.py:5-6")]))]);
    pipeline(&world, "## Done when\n- subtract has an example\n", &[], &[]).exits(1);
    let report: Value = serde_json::from_str(&world.read("gitreins-reports/code-quality.json")).unwrap();
    let place = |path, begin, end| json!({"path": path, "lines": {"begin": begin, "end": end}});
    assert_eq!(
        [&report[0]["location"], &report[1]["location"]],
        [&place("README.md", 3, 3), &place("src/calc.py", 5, 6)]
    );
    assert_eq!([&report[0]["check_name"], &report[0]["severity"]], ["gitreins-host: Criterion 1 failed", "blocker"]);
    assert!(
        report[0]["description"].to_string().contains("no example")
            && report[0]["fingerprint"] != report[1]["fingerprint"]
    );
}

#[test]
fn a_description_that_was_cut_is_fetched_whole_or_not_judged() {
    let Some(world) = merge_request() else { return };
    let long = format!("{MET}<!-- {} -->\n- NEWS.md exists\n", "x".repeat(LONGEST_VARIABLE));
    pipeline(&world, &long, &[], &[]).exits(2).says("may be cut");
    pipeline(&world, MET, &[("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED", "")], &[]).exits(2).says("may be cut");
    pipeline(&world, &long, &[], &[(MERGE_REQUEST, json!({"iid": 7, "description": long}))]).exits(1).says("NEWS.md");
}

#[test]
fn closed_issues_give_the_criteria_and_their_token_never_reaches_the_work() {
    let Some(world) = merge_request() else { return };
    let description = "Closes #12, docs#3 and group/calc#14.\n";
    pipeline(&world, description, &[("GITREINS_GITLAB_TOKEN", "read-token")], &[]).exits(2).says("Limit the variable");
    pipeline(&world, description, &[], &[]).exits(2).says("it closes group/calc#12").says("GITREINS_GITLAB_TOKEN");

    let issue = |author: u32, name: &str| json!({"title": "Docs", "author": {"id": author}, "description": format!("## Done when\n- {name} exists")});
    let documents = [
        ("/api/v4/projects/group%2Fcalc/issues/12", issue(1, "README.md")),
        ("/api/v4/projects/group%2Fcalc/issues/14", issue(1, "test.sh")),
        ("/api/v4/projects/group%2Fdocs/issues/3", issue(2, "NEWS.md")),
        ("/api/v4/projects/5/members/all/1", json!({"id": 1, "access_level": 30})),
        ("/api/v4/projects/5/members/all/2", json!({"id": 2, "access_level": 10})),
    ];
    world.model.script([say(json!({"items": [{"criterion": 3, "status": "FAIL", "detail": "No news."}]}).to_string())]);
    pipeline(&world, description, &[], &documents).exits(1);
    let quoted = "The change does what group/docs#3 asks for: “Docs — Done when: NEWS.md exists”";
    assert_eq!(world.stored()["task_criteria"], json!(["README.md exists", "test.sh exists", quoted]));
}
