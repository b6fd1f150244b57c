//! Each task's earlier runs in this working tree, indexed so that a judge never has to read the whole history.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::digest;
use gitreins_core::finding::Outcome;
use gitreins_core::record::Record;
use gitreins_core::stored::label::DatedLabel;
use gitreins_core::stored::names::{LABEL_FILE, VERDICT_FILE};
use gitreins_core::task::{Attempt, EarlierRun};
use gitreins_git::{Change, Repo};
use gitreins_system::disk;
use serde::{Deserialize, Serialize};

use super::layout;
use crate::config::History;

/// As `wit/policy.wit` promises.
const MAX_ATTEMPTS: usize = 50;
/// As `wit/1.1/inquiry.wit` promises.
const RUNS_IN_DETAIL: usize = 5;
const MAX_CHANGED_PATHS: usize = 1_000;
const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Row {
    day: String,
    #[serde(flatten)]
    attempt: Attempt,
}

fn path(repo: &Repo, task_id: &str) -> PathBuf {
    repo.state_dir().join("attempts").join(format!("{}.jsonl", &digest::sha256(task_id)[..32]))
}

/// Newest first.
fn latest(repo: &Repo, task_id: &str) -> Vec<Row> {
    let index = fs::read_to_string(path(repo, task_id)).unwrap_or_default();
    index.lines().rev().take(MAX_ATTEMPTS).filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The records that can be read, newest first.
pub fn records(repo: &Repo, history: &History, task_id: &str) -> impl Iterator<Item = Record> {
    latest(repo, task_id).into_iter().filter_map(|row| record_in(&history.path.join(row.day).join(row.attempt.run)))
}

fn record_in(folder: &Path) -> Option<Record> {
    serde_json::from_slice(&layout::read_file(&folder.join(VERDICT_FILE), MAX_FILE_BYTES).ok()??).ok()
}

/// The id of a run that failed the same work after `pass`, and is not among `listed`: its record has been deleted.
pub fn deleted_failure(repo: &Repo, pass: &Record, listed: &[String]) -> Option<String> {
    let rows = latest(repo, &pass.task_id);
    let later = match rows.iter().position(|row| row.attempt.run == pass.run) {
        Some(place) => Vec::from_iter(&rows[..place]),
        // It ran on another machine, or long ago.
        None => rows.iter().filter(|row| row.day.as_str() >= pass.day()).collect(),
    };
    let is_on_the_same_work = |it: &Attempt| it.tree == pass.trees.tree && it.criteria_sha256 == pass.criteria_sha256;
    let mut failures = later.iter().map(|row| &row.attempt).filter(|it| it.outcome == Outcome::Incomplete);
    failures.find(|it| is_on_the_same_work(it) && !listed.contains(&it.run)).map(|it| it.run.clone())
}

/// Oldest first. Runs that have left the history are forgotten.
pub fn of_task(change: &Change, history: &History, task_id: &str) -> (Vec<Attempt>, Vec<EarlierRun>) {
    let (mut attempts, mut earlier_runs) = (Vec::new(), Vec::new());
    for Row { day, attempt } in latest(change.repo(), task_id) {
        let folder = history.path.join(day).join(&attempt.run);
        if folder.exists() {
            let more = earlier_run(change, &folder, &attempt, attempts.len() < RUNS_IN_DETAIL);
            earlier_runs.extend(more.filter(|more| more.label.is_some() || !more.items.is_empty()));
            attempts.push(attempt);
        }
    }
    attempts.reverse();
    earlier_runs.reverse();
    (attempts, earlier_runs)
}

/// A label or a record that cannot be read tells policies nothing.
fn earlier_run(change: &Change, folder: &Path, attempt: &Attempt, in_detail: bool) -> Option<EarlierRun> {
    let read = |file| layout::read_file(&folder.join(file), MAX_FILE_BYTES).ok().flatten();
    let label = read(LABEL_FILE).and_then(|bytes| DatedLabel::parse(&bytes).ok()?.label);
    let mut more = EarlierRun { run: attempt.run.clone(), label, ..EarlierRun::default() };
    if in_detail {
        let record = record_in(folder)?;
        let changed = change.objects.changes(&attempt.tree, &change.trees.tree).ok();
        let changed = changed.filter(|changed| changed.len() <= MAX_CHANGED_PATHS);
        more.changed_since = changed.map(|changed| changed.into_iter().map(|it| it.path).collect());
        (more.same_base, more.items) = (record.trees.base_tree == change.trees.base_tree, record.items);
    }
    Some(more)
}

/// The caller holds the task's lock.
pub(super) fn add(repo: &Repo, record: &Record) -> Result<()> {
    let attempt = Attempt {
        run: record.run.clone(),
        outcome: record.outcome,
        reason: record.reason.clone(),
        score: record.score,
        statuses: record.items.iter().map(|item| item.status).collect(),
        criteria_sha256: record.criteria_sha256.clone(),
        tree: record.trees.tree.clone(),
    };
    let path = path(repo, &record.task_id);
    let index = fs::read_to_string(&path).unwrap_or_default();
    let lines: Vec<&str> = index.split_inclusive('\n').collect();
    let row = serde_json::to_string(&Row { day: record.day().into(), attempt })?;
    if lines.last().is_some_and(|last| last.trim_end() == row) {
        return Ok(());
    }
    if lines.len() > 2 * MAX_ATTEMPTS {
        disk::write_atomic(&path, lines[lines.len() - MAX_ATTEMPTS..].concat().as_bytes())?;
    }
    disk::append_line(&path, &row)
}
