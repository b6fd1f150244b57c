//! Remembers where each task was started.
//!
//! gitreins drops unknown keys from the tasks file, so the record lives in the git folder. It holds the task's
//! creation time, which a later task with the same id does not share. Each working tree has its own records, and a copy
//! in the shared folder serves the others, also once the first is removed. A ref keeps the commit from `git gc`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::digest::sha256;
use gitreins_git::{Objects, Repo, StartPlace, TaskStart};
use gitreins_system::disk;
use serde::{Deserialize, Serialize};

use super::{Task, TaskStatus};

const REFS: &str = "refs/gitreins-host/starts";

#[derive(Serialize, Deserialize)]
struct Start {
    created_at: String,
    /// `None` in a repository that had no commit yet.
    commit: Option<String>,
    /// Empty for a detached HEAD.
    branch: Option<String>,
    /// Seconds since 1970.
    time: Option<i64>,
    excludes: Option<String>,
    criteria: Option<Vec<String>>,
    /// Set if the start itself gave the task its creation time, which `git stash` takes back where the file is tracked.
    title: Option<String>,
}

impl Start {
    fn is_of(&self, task: &Task) -> bool {
        // PyYAML respells an unquoted time: `T` becomes a space, `Z` becomes `+00:00`.
        let digits = |time: &str| time.replace(|c: char| !c.is_ascii_digit(), "").trim_end_matches('0').to_owned();
        match task.created_at.as_str() {
            "" => self.title.as_ref() == Some(&task.title) && self.criteria.as_ref() == Some(&task.criteria),
            created_at => digits(&self.created_at) == digits(created_at),
        }
    }
}

fn own_path(git_dir: &Path, id: &str) -> PathBuf {
    git_dir.join("gitreins-host/starts").join(sha256(id))
}

/// Holds a copy of each start of a task with this id, named by its time.
fn shared_folder(repo: &Repo, id: &str) -> PathBuf {
    repo.shared_dir().join("shared-starts").join(sha256(id))
}

/// Named by the commit too, since working trees may start one task at different ones.
fn keeping_ref(task: &Task, start: &Start) -> Option<String> {
    let key = sha256(format!("{}\n{}", task.id, start.created_at));
    Some(format!("{REFS}/{}-{}", &key[..16], start.commit.as_ref()?))
}

fn read(path: &Path, task: &Task) -> Option<Start> {
    serde_json::from_slice(&fs::read(path).ok()?).ok().filter(|start: &Start| start.is_of(task))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// This working tree's record, or else the earliest of another's. Earlier releases made no shared copy.
fn find(repo: &Repo, task: &Task) -> Option<Start> {
    read(&own_path(&repo.git_dir, &task.id), task).or_else(|| {
        let git_dirs = [vec![repo.common_dir.clone()], children(&repo.common_dir.join("worktrees"))].concat();
        let mut paths = children(&shared_folder(repo, &task.id));
        paths.extend(git_dirs.iter().map(|git_dir| own_path(git_dir, &task.id)));
        let start = paths.iter().find_map(|path| read(path, task))?;
        // The moves of another working tree's detached HEAD are not in this one's reflog.
        Some(Start { branch: start.branch.clone().filter(|branch| !branch.is_empty()), ..start })
    })
}

/// Records HEAD, unless the task was started before: here, or in any working tree if it is not pending. Returns the task's
/// creation time, which is `now` for a task that has none.
pub fn record(repo: &Repo, task: &Task, now: String) -> Result<String> {
    let own = own_path(&repo.git_dir, &task.id);
    let earlier = if task.status != TaskStatus::Pending { find(repo, task) } else { read(&own, task) };
    let (is_new, is_unstamped) = (earlier.is_none(), task.created_at.is_empty());
    let started = chrono::Utc::now();
    let start = earlier.unwrap_or_else(|| Start {
        created_at: if is_unstamped { now } else { task.created_at.clone() },
        commit: repo.commit("HEAD"),
        branch: Some(repo.branch()),
        time: Some(started.timestamp()),
        excludes: Some(Objects::new(repo).excludes()),
        criteria: Some(task.criteria.clone()),
        title: is_unstamped.then(|| task.title.clone()),
    });
    if let Some((name, commit)) = keeping_ref(task, &start).zip(start.commit.as_ref().and_then(|id| repo.commit(id))) {
        repo.run(&["update-ref", &name, &commit]).context("cannot keep the commit at which the task starts")?;
    }
    if is_new {
        let bytes = serde_json::to_vec(&start)?;
        disk::write_atomic(&shared_folder(repo, &task.id).join(started.timestamp_micros().to_string()), &bytes)?;
        disk::write_atomic(&own, &bytes)?;
    }
    Ok(if is_unstamped { start.created_at } else { task.created_at.clone() })
}

pub fn of(repo: &Repo, task: &Task) -> Option<TaskStart> {
    let Start { commit, branch, time, excludes, .. } = find(repo, task)?;
    Some(TaskStart { commit, place: branch.zip(time).map(|(branch, time)| StartPlace { branch, time }), excludes })
}

pub fn criteria(repo: &Repo, task: &Task) -> Option<Vec<String>> {
    find(repo, task)?.criteria
}

/// Removes this working tree's record of the task, with its copy and its ref. Whatever stays matches no task with another
/// creation time.
pub fn forget(repo: &Repo, task: &Task) {
    let own = own_path(&repo.git_dir, &task.id);
    let Some((start, bytes)) = read(&own, task).zip(fs::read(&own).ok()) else { return };
    let copies = children(&shared_folder(repo, &task.id));
    let is_copy = |path: &&PathBuf| fs::read(path).is_ok_and(|copy| copy == bytes);
    for path in copies.iter().find(is_copy).into_iter().chain([&own]) {
        let _ = fs::remove_file(path);
    }
    if let Some(name) = keeping_ref(task, &start).filter(|_| find(repo, task).is_none()) {
        let _ = repo.run(&["update-ref", "-d", &name]);
    }
}
