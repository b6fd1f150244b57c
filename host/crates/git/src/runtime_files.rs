//! The files that gitreins and we write while running, and how they are kept out of a change.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::change::Kind;
use gitreins_core::stored::names;

use super::{Objects, Repo, TreeEntry};

/// What gitreins and we write under `.gitreins/` while running. A final `*` stands for any ending.
const RUNTIME_FILES: [&str; 13] = [
    "history",
    "verdicts",
    "logs",
    "tasks.yaml*",
    "usage.jsonl",
    "config.yaml.bak*",
    "quality.json",
    "qa-ledger.jsonl",
    "worktrees.json",
    "worktrees.lock",
    "disposable.json",
    "disposable.lock",
    ".tmp*",
];

/// Our own runtime files, which are never part of the work, whether git tracks them or not.
#[derive(Clone, Debug, Default)]
pub struct RuntimeFiles {
    /// The history folder, relative to the root, if it lies in the working tree.
    history: Option<PathBuf>,
    /// The folders of our journals, locks, records and labels, wherever they lie.
    pub folders: Vec<PathBuf>,
}

impl RuntimeFiles {
    /// The judge's files in `repo`, whose history folder is `history`.
    pub fn new(repo: &Repo, history: &Path) -> Self {
        let folders = vec![repo.shared_dir(), repo.state_dir(), history.into(), repo.root.join(".gitreins/verdicts")];
        Self { history: history.strip_prefix(&repo.root).ok().map(Path::to_path_buf), folders }
    }

    /// Whether `path`, from the root, lies in the history folder.
    pub(super) fn is_in_the_history(&self, path: &str) -> bool {
        self.history.as_ref().is_some_and(|history| Path::new(path).starts_with(history))
    }

    /// Ignore rules, so that git does not walk a long history. The config has refused one whose entries hold
    /// anything but records.
    pub(super) fn exclusions(&self) -> Vec<String> {
        let mut rules: Vec<_> = RUNTIME_FILES.iter().map(|name| format!("--exclude=/.gitreins/{name}")).collect();
        if let Some(folder) = self.history.as_deref().and_then(Path::to_str) {
            let literal: String = folder.chars().flat_map(|c| if c == '/' { vec![c] } else { vec!['\\', c] }).collect();
            rules.extend(names::entry_globs().map(|name| format!("--exclude=/{literal}/{name}")));
        }
        rules
    }

    /// The id of `tree` without these files.
    pub fn remove_from(&self, objects: &Objects, tree: &str) -> Result<String> {
        let is_runtime = |entry: &TreeEntry| {
            RUNTIME_FILES.iter().any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => entry.name.starts_with(start.as_bytes()),
                None => entry.name == pattern.as_bytes(),
            })
        };
        let tree = objects.without(tree, &[&named(b".gitreins"), &is_runtime])?;
        let Some(history) = &self.history else { return Ok(tree) };
        let folders: Vec<_> = history.iter().map(|name| named(name.as_bytes())).collect();
        let is_day = |entry: &TreeEntry| names::is_day(&entry.path());
        let is_run = |entry: &TreeEntry| names::is_run_id(&entry.path());
        let is_record = |entry: &TreeEntry| entry.kind() == Kind::File && names::is_record_file(&entry.path());
        let mut pattern: Vec<&dyn Fn(&TreeEntry) -> bool> = folders.iter().map(|test| test as _).collect();
        pattern.extend_from_slice(&[&is_day, &is_run, &is_record]);
        objects.without(&tree, &pattern)
    }
}

fn named(name: &[u8]) -> impl Fn(&TreeEntry) -> bool {
    move |entry| entry.name == name
}
