//! Removes the oldest entries' folders past `max_verdicts`. Refs are never pruned.
//!
//! Only a real folder with a day's name, a hexadecimal id and a readable verdict is counted or removed.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::Utc;
use gitreins_core::stored::names::{STAGING_PREFIX, VERDICT_FILE};
use gitreins_git::Repo;
use gitreins_system::disk::Lock;

use super::Run;
use super::layout::{self, MAX_VERDICT_BYTES, Name};
use super::run::Place;
use crate::config::History;

/// Staging takes milliseconds, so a folder this old was left by a kill.
const STALE_AFTER: Duration = Duration::from_secs(3600);
/// How far the clocks of machines that share a folder may differ.
const CLOCK_SKEW: Duration = Duration::from_secs(60);
/// Each entry's time, so that a verdict is read once and not on every run. It can be deleted at any time.
const TIMES_FILE: &str = "history-times";

/// `fresh` has just been written, and stays whatever the clocks say.
pub fn prune(repo: &Repo, history: &History, fresh: &Name) -> Result<()> {
    let root = &history.path;
    remove_stale_staging(root);
    let Some(limit) = history.max_verdicts.filter(|&limit| !surely_within(root, limit)) else { return Ok(()) };
    let _turn = Lock::acquire(&repo.state_dir().join("prune.lock"))?;
    let mut entries = by_time(root, &repo.state_dir().join(TIMES_FILE));
    // Runs from a clock that was ahead would otherwise outlast every real one.
    let latest = (Utc::now() + CLOCK_SKEW).timestamp_micros();
    entries.sort_by_key(|(time, _)| *time <= latest);
    let excess = entries.len().saturating_sub(limit);
    let all_but_newest = entries.iter().take(entries.len().saturating_sub(1)).map(|(_, name)| name);
    for name in all_but_newest.filter(|name| *name != fresh).take(excess) {
        remove(root, name).with_context(|| format!("cannot prune {}", name.under(root).display()))?;
        if name.day != fresh.day {
            // It fails unless the folder is empty.
            let _ = fs::remove_dir(root.join(&name.day));
        }
    }
    Ok(())
}

/// Most file systems give a folder two links and one for each folder in it, which spares listing it.
fn surely_within(root: &Path, limit: usize) -> bool {
    let at_most = |day: String| fs::metadata(root.join(day)).ok()?.nlink().checked_sub(2);
    layout::days(root).map(at_most).sum::<Option<u64>>().is_some_and(|entries| entries <= limit as u64)
}

/// Oldest first, with times in microseconds.
fn by_time(root: &Path, times_file: &Path) -> Vec<(i64, Name)> {
    let noted = fs::read_to_string(times_file).unwrap_or_default();
    let known: HashMap<_, _> = noted.lines().filter_map(parse_row).collect();
    let mut names = layout::in_folder(root);
    names.retain(|name| name.id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let mut learnt = Vec::new();
    let mut entries = Vec::with_capacity(names.len());
    for name in names {
        match known.get(&(name.day.as_str(), name.id.as_str())) {
            Some(&time) => entries.push((time, name)),
            None => learnt.extend(read_time(root, &name).map(|time| (time, name))),
        }
    }
    let rows =
        |entries: &[(i64, Name)]| entries.iter().map(|(time, name)| format!("{time} {name}\n")).collect::<String>();
    // A row that is lost or torn is only read again.
    let old_rows = if known.len() > 2 * entries.len() { rows(&entries) } else { noted };
    let _ = fs::write(times_file, old_rows + &rows(&learnt));
    entries.append(&mut learnt);
    entries.sort_unstable();
    entries
}

fn parse_row(row: &str) -> Option<((&str, &str), i64)> {
    let (time, name) = row.split_once(' ')?;
    Some((name.split_once('/')?, time.parse().ok()?))
}

fn read_time(root: &Path, name: &Name) -> Option<i64> {
    let bytes = layout::read_file(&name.under(root).join(VERDICT_FILE), MAX_VERDICT_BYTES).ok()??;
    Some(Run::parse(name, Place::Folder, &bytes).ok()??.time.timestamp_micros())
}

/// The entry leaves in one step, so no reader meets half of it.
fn remove(root: &Path, name: &Name) -> std::io::Result<()> {
    let bin = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(root)?;
    match fs::rename(name.under(root), bin.path()) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

fn remove_stale_staging(root: &Path) {
    let is_stale = |path: &Path| Some(fs::symlink_metadata(path).ok()?.modified().ok()?.elapsed().ok()? > STALE_AFTER);
    for folder in layout::folders(root).filter(|name| name.starts_with(STAGING_PREFIX)).map(|name| root.join(name)) {
        if is_stale(&folder) == Some(true) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
