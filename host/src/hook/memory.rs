//! What the hook remembers of a working tree's tasks from one stop to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use gitreins_git::Repo;
use gitreins_system::disk::{self, Lock};
use serde::{Deserialize, Serialize};

use super::report::Report;

pub struct Memory {
    pub tasks: BTreeMap<String, Attempts>,
    path: PathBuf,
    stored: Vec<u8>,
    /// A second session waits, and then finds the verdict of the first.
    _held: Lock,
}

/// The stops so far on one task, or on one piece of work with no task.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    pub criteria_sha256: String,
    /// For each session, how often in a row it has tried to stop on failing work.
    pub failed_stops: BTreeMap<String, u32>,
    /// Identifies all that the last stop was judged on.
    pub terms: String,
    /// The last result, if it is no pass and is worth no second try on those terms.
    pub standing: Option<Report>,
    /// The [`Report::doubts`] that an agent has heard of, each with its session.
    pub doubts: BTreeSet<(String, String)>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("hook.json")
}

impl Memory {
    pub fn exists(repo: &Repo) -> bool {
        path(repo).exists()
    }

    /// Losing the memory costs a few more rounds, so a damaged one is an empty one.
    pub fn open(repo: &Repo) -> Result<Self> {
        let path = path(repo);
        let held = Lock::acquire(&path.with_extension("lock"))?;
        let stored = fs::read(&path).unwrap_or_default();
        Ok(Self { tasks: serde_json::from_slice(&stored).unwrap_or_default(), path, stored, _held: held })
    }

    pub fn save(&self) -> Result<()> {
        let bytes = serde_json::to_vec(&self.tasks)?;
        if bytes == self.stored { Ok(()) } else { disk::write_atomic(&self.path, &bytes) }
    }
}
