//! The repositories that releases left behind. Each fixture's README lists its branches and tasks.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{World, files_under, in_tests};

/// Where a repository keeps the components that have judged its runs.
pub const COMPONENTS: &str = ".git/gitreins-host/policies";

pub const FIRST: Release = Release("release-0.1.0-81ee252");
pub const SECOND: Release = Release("release-0.1.0-b88795d");

/// A release, by the name of its fixture's folder.
pub struct Release(&'static str);

impl Release {
    pub fn folder(&self) -> PathBuf {
        in_tests("fixtures").join(self.0)
    }

    /// A world with all that the release stored, on the branch `main`.
    pub fn world(&self) -> World {
        let world = World::empty();
        let bundle = self.folder().join("repository.bundle");
        world.git(&["fetch", "-q", "--update-head-ok", bundle.to_str().unwrap(), "refs/*:refs/*"]);

        fs::create_dir_all(world.repo.join(COMPONENTS)).unwrap();
        world.git(&["--work-tree", COMPONENTS, "checkout", "-q", "components", "--", "."]);
        world.git(&["reset", "-q", "--hard"]);

        let places = [
            ("gitreins", world.repo.join(".gitreins")),
            ("git-folder", world.repo.join(".git/gitreins-host")),
            ("jobs", world.home.join(".local/share/gitreins/jobs")),
        ];
        for (from, to) in places.iter().filter(|(from, _)| self.folder().join(from).exists()) {
            for (path, content) in files_under(&self.folder().join(from)) {
                world.write(to.join(path), content);
            }
        }
        world
    }

    /// The JSON that the release printed for `report`, `jobs` or `tasks`.
    pub fn printed(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.folder().join(format!("printed/{name}.json"))).unwrap()).unwrap()
    }

    /// The rows that the release's `report` gave for its finished runs, newest first.
    pub fn finished_runs(&self) -> Vec<Value> {
        let report = self.printed("report");
        report["runs"].as_array().unwrap().iter().filter(|row| row["state"] == "finished").cloned().collect()
    }

    /// The id of a task's newest run.
    #[track_caller]
    pub fn run_of(&self, task: &str) -> String {
        let row = self.finished_runs().into_iter().find(|row| row["task_id"] == task).expect("the task has no run");
        row["run"].as_str().unwrap().into()
    }

    /// The id of a task's one job.
    #[track_caller]
    pub fn job_of(&self, task: &str) -> String {
        let listed = self.printed("jobs");
        let row = listed["jobs"].as_array().unwrap().iter().find(|row| row["task_id"] == task);
        row.expect("the task has no job")["job_id"].as_str().unwrap().into()
    }
}
