//! Has git ignore the journals, which hold all that a model read, so that `git add -A` never takes one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gitreins_core::stored::names::JOURNAL_FILE;
use gitreins_git::Repo;
use gitreins_system::disk;

use super::layout;
use super::read::DEFAULT_FOLDER;
use crate::config::History;

const FILE: &str = ".gitignore";
/// The name and content of the file in an entry whose verdict and summary quote the user's prompts too.
pub(super) const FOR_A_WHOLE_ENTRY: (&str, &[u8]) = (FILE, b"# This run quotes the user's prompts.\n*\n");

/// Also covers a history that was left in the default place. A rule beside the journals outranks any further up.
pub fn keep_journals_out_of_git(repo: &Repo, history: &History) -> Result<()> {
    let default = repo.root.join(DEFAULT_FOLDER);
    let is_real =
        |folder: &Path| folder.is_dir() && folder.canonicalize().is_ok_and(|real| real.starts_with(&repo.root));
    for root in [Some(&history.path), Some(&default).filter(|it| **it != history.path)].into_iter().flatten() {
        // The user's own ignore file stays as it is.
        if is_real(root) && !ignore_journals_below(repo, root)? {
            layout::days(root).try_for_each(|day| ignore_journals_below(repo, &root.join(day)).map(drop))?;
        }
    }
    Ok(())
}

/// Writes the folder's ignore file unless it has one. Says whether that file ignores journals.
fn ignore_journals_below(repo: &Repo, folder: &Path) -> Result<bool> {
    let path = folder.join(FILE);
    if path.symlink_metadata().is_ok() {
        return Ok(!path.is_symlink() && fs::read(&path).is_ok_and(|rules| rules.ends_with(rule().as_bytes())));
    }
    let rules = format!("# Written by gitreins-host. Journals hold all that a model read.\n/{FILE}{}", rule());
    disk::write_inside(&repo.root, &path, rules.as_bytes()).context("cannot have git ignore the journals")?;
    Ok(true)
}

fn rule() -> String {
    format!("\n{JOURNAL_FILE}\n")
}
