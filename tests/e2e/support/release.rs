//! The repository that release 0.1.0 left behind. The fixture's README lists its branches and tasks.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{World, files_under, in_tests};

/// Where a repository keeps the components that have judged its runs.
pub const COMPONENTS: &str = ".git/gitreins-host/policies";

pub fn folder() -> PathBuf {
    in_tests("fixtures/release-0.1.0")
}

/// A world with all that the release stored, on the branch `main`.
pub fn world() -> World {
    let world = World::empty();
    let bundle = folder().join("repository.bundle");
    world.git(&["fetch", "-q", "--update-head-ok", bundle.to_str().unwrap(), "refs/*:refs/*"]);

    fs::create_dir_all(world.repo.join(COMPONENTS)).unwrap();
    world.git(&["--work-tree", COMPONENTS, "checkout", "-q", "components", "--", "."]);
    world.git(&["reset", "-q", "--hard"]);

    for (from, to) in [
        ("gitreins", world.repo.join(".gitreins")),
        ("git-folder", world.repo.join(".git/gitreins-host")),
        ("jobs", world.home.join(".local/share/gitreins/jobs")),
    ] {
        for (path, content) in files_under(&folder().join(from)) {
            world.write(to.join(path), content);
        }
    }
    world
}

/// The JSON that the release printed for `report`, `jobs` or `tasks`.
pub fn printed(name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder().join(format!("printed/{name}.json"))).unwrap()).unwrap()
}

/// The rows that the release's `report` gave for its finished runs.
pub fn finished_runs() -> Vec<Value> {
    printed("report")["runs"].as_array().unwrap().iter().filter(|row| row["state"] == "finished").cloned().collect()
}

/// The id of a task's one run.
#[track_caller]
pub fn run_of(task: &str) -> String {
    let row = finished_runs().into_iter().find(|row| row["task_id"] == task).expect("the task has no run");
    row["run"].as_str().unwrap().into()
}

/// The id of a task's one job.
#[track_caller]
pub fn job_of(task: &str) -> String {
    let listed = printed("jobs");
    let row = listed["jobs"].as_array().unwrap().iter().find(|row| row["task_id"] == task);
    row.expect("the task has no job")["job_id"].as_str().unwrap().into()
}
