//! Remembers the commit at which each task was started.
//!
//! gitreins drops unknown keys from the tasks file, so the record lives in the git folder. It holds the task's
//! creation time, which a later task with the same id does not share.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use gitreins_core::digest;
use serde::{Deserialize, Serialize};

use super::Task;
use crate::disk;
use crate::git::{NO_COMMIT, Repo};

#[derive(Serialize, Deserialize)]
struct Start {
    created_at: String,
    /// `None` in a repository that had no commit yet.
    commit: Option<String>,
}

fn path(repo: &Repo, id: &str) -> PathBuf {
    repo.state_dir().join("starts").join(digest::sha256(id))
}

fn read(repo: &Repo, task: &Task) -> Option<Start> {
    // PyYAML respells an unquoted time: `T` becomes a space, `Z` becomes `+00:00`.
    let digits = |time: &str| time.replace(|c: char| !c.is_ascii_digit(), "").trim_end_matches('0').to_owned();
    let start: Start = serde_json::from_slice(&fs::read(path(repo, &task.id)).ok()?).ok()?;
    (!task.created_at.is_empty() && digits(&start.created_at) == digits(&task.created_at)).then_some(start)
}

/// Records HEAD, unless this task was started before.
pub fn record(repo: &Repo, task: &Task) -> Result<()> {
    if read(repo, task).is_some() {
        return Ok(());
    }
    let start = Start { created_at: task.created_at.clone(), commit: repo.commit("HEAD") };
    disk::write_atomic(&path(repo, &task.id), &serde_json::to_vec(&start)?)
}

pub fn commit(repo: &Repo, task: &Task) -> Option<String> {
    Some(read(repo, task)?.commit.unwrap_or_else(|| NO_COMMIT.into()))
}

pub fn forget(repo: &Repo, id: &str) {
    // Most often there is no record, and one that stays matches no task with another creation time.
    let _ = fs::remove_file(path(repo, id));
}
