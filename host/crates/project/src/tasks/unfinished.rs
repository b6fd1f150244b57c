//! Each started task as it was at its start, until it passes or is deleted.
//!
//! Whoever is judged can edit the tasks file, so the copy lives in the git folder.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gitreins_core::digest::sha256;
use gitreins_system::disk;
use serde::{Deserialize, Serialize};

use super::{Task, TaskStatus, Tasks};

#[derive(Serialize, Deserialize)]
struct Copy {
    id: String,
    title: String,
    criteria: Vec<String>,
    created_at: String,
}

fn read(path: PathBuf) -> Result<Task> {
    let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
    let Copy { id, title, criteria, created_at } =
        parse().with_context(|| format!("cannot read {}; remove it, and start the task again", path.display()))?;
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
        disk::write_atomic(&self.copy_of(&task.id), &serde_json::to_vec(&Copy { id, title, criteria, created_at })?)
    }

    /// Drops the copy of the task that was made at its start.
    pub fn forget_as_started(&self, id: &str) {
        // A task that was never started has no copy.
        let _ = fs::remove_file(self.copy_of(id));
    }
}
