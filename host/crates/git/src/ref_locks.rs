//! Finds the lock file that a killed git left on a ref, which would fail a write at the end of a run.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gitreins_core::change::Trees;

use super::Repo;
use super::change::SNAPSHOT_REFS;

/// Git holds a ref's lock for milliseconds.
const STALE_AFTER: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(10);

/// The lock on `reference`, if it is stale. A fresh one is waited for.
pub fn stale_lock(repo: &Repo, reference: &str) -> Option<PathBuf> {
    let lock = repo.common_dir.join(format!("{reference}.lock"));
    while lock.symlink_metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age < STALE_AFTER) {
        std::thread::sleep(POLL);
    }
    Some(lock)
}

/// Makes sure that the refs which keep `trees` can be written.
pub fn unlock_snapshots(repo: &Repo, trees: &Trees) -> Result<()> {
    if let Some(lock) = stale_lock(repo, "reftable/tables.list") {
        bail!("{} locks every ref; remove it if no git is running", lock.display());
    }
    // Such a ref is ours, and its name fixes its value, so removing its lock loses nothing.
    for lock in
        [&trees.base_tree, &trees.tree].iter().filter_map(|tree| stale_lock(repo, &format!("{SNAPSHOT_REFS}/{tree}")))
    {
        let removed = std::fs::remove_file(&lock).or_else(|error| if lock.exists() { Err(error) } else { Ok(()) });
        removed.with_context(|| format!("cannot remove the stale lock {}", lock.display()))?;
    }
    Ok(())
}
