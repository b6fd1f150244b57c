//! Finds the linked working trees that an agent has made, though its events name only the folder where it started.

use std::fs;
use std::path::Path;

use gitreins_git::Repo;
use gitreins_system::input;

use super::session;

const MAX_TRANSCRIPT_BYTES: usize = 256 << 20;

/// The root of each of the repository's linked working trees, in the form of [`session::key`].
pub fn roots(repo: &Repo) -> Vec<String> {
    let root = |entry: fs::DirEntry| -> Option<String> {
        let link = entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim_end());
        Some(link.parent()?.canonicalize().ok()?.to_string_lossy().into_owned())
    };
    fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten().filter_map(root).collect()
}

/// The working tree at `root`, if it is still there.
pub fn open(root: &str) -> Option<Repo> {
    Repo::discover(Path::new(root)).ok().filter(|repo| session::key(repo) == root)
}

/// Whether the agent's transcript shows the command that made the working tree. Any other may be another agent's, whose
/// half-done work this one must not be told to mend.
pub fn was_made_by(transcript: &Path, root: &str) -> bool {
    let bytes = input::read_bytes(transcript, MAX_TRANSCRIPT_BYTES).ok().flatten().unwrap_or_default();
    let name = root.rsplit('/').next().unwrap_or(root);
    let names_it = |rest: &str| {
        let command = rest.split(['\n', ';', '&', '|']).next().unwrap_or_default();
        command.split([' ', '/', '"', '\'', '\\']).take(32).any(|word| word == name)
    };
    String::from_utf8_lossy(&bytes).split("worktree add ").skip(1).any(names_it)
}
