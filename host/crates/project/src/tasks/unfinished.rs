//! Each started task as it was at its start, until it passes or is deleted.
//!
//! Whoever is judged can edit the tasks file, so the copy lives in the git folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::digest::sha256;
use gitreins_git::StartPlace;
use gitreins_system::disk;
use serde::{Deserialize, Serialize};

use super::{Task, TaskStatus, Tasks};

#[derive(Serialize, Deserialize)]
struct Copy {
    id: String,
    title: String,
    criteria: Vec<String>,
    created_at: String,
    /// The branch of the latest `task start`, and its time in seconds since 1970.
    #[serde(default)]
    place: Option<(String, i64)>,
}

fn read_copy(path: &Path) -> Result<Copy> {
    let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    parse().with_context(|| format!("cannot read {}; remove it, and start the task again", path.display()))
}

fn read(path: PathBuf) -> Result<Task> {
    let Copy { id, title, criteria, created_at, .. } = read_copy(&path)?;
    Ok(Task { id, title, criteria, created_at, status: TaskStatus::InProgress, ..Task::default() })
}

impl Tasks {
    fn copies(&self) -> PathBuf {
        self.repo.state_dir().join("unfinished")
    }

    fn copy_of(&self, id: &str) -> PathBuf {
        self.copies().join(sha256(id)).with_extension("json")
    }

    /// The task as it was started here, whatever the file now says.
    pub fn as_started(&self, id: &str) -> Result<Option<Task>> {
        Some(self.copy_of(id)).filter(|path| path.exists()).map(read).transpose()
    }

    /// Every task that [`Tasks::as_started`] knows, by id.
    pub fn unfinished(&self) -> Result<Vec<Task>> {
        let paths = fs::read_dir(self.copies()).into_iter().flatten().flatten().map(|file| file.path());
        let copies = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json"));
        let mut tasks = copies.map(read).collect::<Result<Vec<_>>>()?;
        tasks.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(tasks)
    }

    /// Starting the same task again does not take up edits to its criteria, once it has any.
    pub fn keep_as_started(&self, task: &Task) -> Result<()> {
        let Task { id, title, criteria, created_at, .. } = task.clone();
        let criteria = self.criteria_at_start(task).filter(|first| !first.is_empty()).unwrap_or(criteria);
        let place = Some((self.repo.branch(), chrono::Utc::now().timestamp()));
        let copy = Copy { id, title, criteria, created_at, place };
        disk::write_atomic(&self.copy_of(&task.id), &serde_json::to_vec(&copy)?)
    }

    /// Where and when the task was last started, if that is known.
    pub(super) fn place_of(&self, task: &Task) -> Option<StartPlace> {
        let latest = read_copy(&self.copy_of(&task.id)).ok().and_then(|copy| copy.place);
        latest.map(|(branch, time)| StartPlace { branch, time }).or_else(|| self.start_of(task)?.place)
    }

    /// Drops the copy of the task that was made at its start.
    pub fn forget_as_started(&self, id: &str) {
        // A task that was never started has no copy.
        let _ = fs::remove_file(self.copy_of(id));
    }
}
