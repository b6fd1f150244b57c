//! What the hook remembers of a working tree from one stop to the next.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use gitreins_git::Repo;
use gitreins_system::disk::{self, Lock};
use serde::{Deserialize, Serialize};

use super::report::Report;

pub struct Memory {
    pub tasks: BTreeMap<String, TaskMemory>,
    path: PathBuf,
    /// A second session waits, and then finds the verdict of the first.
    _held: Lock,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskMemory {
    pub criteria_sha256: String,
    /// For each session, how often in a row it has tried to stop on failing work.
    pub failed_stops: BTreeMap<String, u32>,
    /// Identifies all that the last stop was judged on.
    pub terms: String,
    /// The last result, if it stands for those terms and the history would not give it again.
    pub standing: Option<Report>,
}

impl Memory {
    /// Losing the memory costs a few more rounds, so a damaged one is an empty one.
    pub fn open(repo: &Repo) -> Result<Self> {
        let path = repo.state_dir().join("hook.json");
        let held = Lock::acquire(&path.with_extension("lock"))?;
        let tasks = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        Ok(Self { tasks, path, _held: held })
    }

    pub fn save(&self) -> Result<()> {
        disk::write_atomic(&self.path, &serde_json::to_vec(&self.tasks)?)
    }
}
