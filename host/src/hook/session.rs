//! What the hook remembers of one session of an agent, in all of a repository's working trees.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use gitreins_core::digest::sha256;
use gitreins_git::Repo;
use serde::{Deserialize, Serialize};

use super::Agent;
use super::checkpoint::Checkpoint;
use super::memory::Attempts;
use super::old_failures::Baseline;
use super::requests::Requests;

/// A session that has been silent for this long is forgotten.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub requests: Requests,
    /// By the root of each working tree that the agent has been in.
    pub works: BTreeMap<String, Work>,
    /// The roots of the linked working trees that were there at the latest prompt or stop; `None` before a prompt.
    pub linked_trees: Option<Vec<String>>,
    /// The roots of those that the agent has made, and in which it may go on working.
    pub own_trees: Vec<String>,
    /// The ids of the tasks that were open at the latest prompt.
    pub tasks_at_prompt: Vec<String>,
    /// The first line with which the latest stop was refused. Some agents bring that message back as a prompt.
    pub sent_back: Option<String>,
    /// The notices that the user has had, of those that are given once.
    pub told: BTreeSet<String>,
    /// Whether the project's settings ran the hook at the latest prompt.
    pub had_the_hook: bool,
    /// Whether the agent last said that it is in a mode without edits.
    pub is_read_only: bool,
    /// The agent's last message, where that is an event of its own.
    pub message: Option<String>,
    #[serde(skip)]
    path: PathBuf,
}

/// The agent's work in one working tree.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The files without the agent's changes that have yet to pass.
    pub base: Checkpoint,
    /// The files at the latest prompt.
    pub found: String,
    /// The files as the agent left them; `None` while it works.
    pub left: Option<String>,
    /// Files of which the user has had the verdict.
    pub settled: Option<String>,
    /// At the prompt, a merge was under way or no snapshot could be taken. A refusal is then not the agent's fault.
    pub was_obstructed: bool,
    pub baseline: Baseline,
    pub attempts: Attempts,
}

impl Work {
    pub fn since(base: Checkpoint) -> Self {
        Self { found: base.tree.clone(), base, ..Self::default() }
    }

    /// Work that begins after the files `tree`, at which the agent has stopped.
    pub fn after(repo: &Repo, tree: String) -> Self {
        Self { left: Some(tree.clone()), ..Self::since(Checkpoint::around(repo, tree)) }
    }
}

/// The key of a working tree in [`Session::works`].
pub fn key(repo: &Repo) -> String {
    repo.root.to_string_lossy().into()
}

impl Session {
    /// A damaged memory is an empty one, and the next stop says that no prompt was noted.
    pub fn open(repo: &Repo, agent: Agent, id: &str) -> Self {
        let name = &sha256(format!("{}\n{id}", agent.name()))[..32];
        let path = repo.shared_dir().join("sessions").join(name).with_extension("json");
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { path, ..stored.unwrap_or_default() }
    }

    /// The id under which its runs are stored.
    pub fn task_id(&self) -> String {
        format!("session:{:.8}", self.path.file_name().unwrap_or_default().to_string_lossy())
    }

    /// Whether another session has been in the working tree at `root`.
    pub fn is_anothers(&self, root: &str) -> bool {
        let files = self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let read = |path: PathBuf| serde_json::from_slice::<Self>(&fs::read(path).ok()?).ok();
        let others = files.map(|file| file.path()).filter(|path| *path != self.path);
        others.filter_map(read).any(|other| other.works.contains_key(root))
    }

    /// Whether this is the first time that the session comes to the notice `about` something.
    pub fn is_news(&mut self, about: &str) -> bool {
        self.told.insert(about.into())
    }

    /// Only its owner can read the file. It is not synced, since the user waits at every prompt.
    pub fn save(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let write = || {
            if !self.path.exists() {
                fs::create_dir_all(folder)?;
                forget_old(folder);
            }
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            anyhow::Ok(file.persist(&self.path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn forget_old(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = file.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > LIFETIME) {
            let _ = fs::remove_file(file.path());
        }
    }
}
