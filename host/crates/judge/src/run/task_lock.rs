//! A task's place in a working tree's private state: the lock of its live run, and that run's journal.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_core::digest;
use gitreins_core::run::Recording;
use gitreins_core::stored::journal;
use gitreins_git::Repo;
use gitreins_system::disk::Lock;
use gitreins_system::input;

pub(super) struct TaskLock {
    pub journal: PathBuf,
    _held: Lock,
}

/// The refusal of a run while another holds the task with this id.
#[derive(Debug)]
pub struct Busy(String);

impl std::fmt::Display for Busy {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "task {} is already being judged; wait for that verdict (`jobs list` and `report` show the run)",
            self.0
        )
    }
}

impl std::error::Error for Busy {}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("runs")
}

/// Serialises looks at a task's lock, so that a reader's probe never makes a judge think that it is taken.
fn probe_lock(repo: &Repo) -> Result<Lock> {
    Lock::acquire(&folder(repo).join("glance.lock"))
}

impl TaskLock {
    pub fn claim(repo: &Repo, task_id: &str) -> Result<Self> {
        let journal = folder(repo).join(format!("{}.jsonl", &digest::sha256(task_id)[..32]));
        let _probing = probe_lock(repo)?;
        let held = Lock::try_acquire(&journal.with_extension("lock"))?.ok_or_else(|| Busy(task_id.into()))?;
        Ok(Self { journal, _held: held })
    }

    /// The journal of a run that ended without a record.
    pub fn left_behind(&self) -> Result<Option<Vec<u8>>> {
        input::read_bytes(&self.journal, journal::MAX_BYTES)
    }

    pub fn clear(&self) {
        let _ = fs::remove_file(&self.journal);
    }
}

/// A run that has no record yet.
pub struct Unfinished {
    /// Its journal so far.
    pub recording: Recording,
    /// If not, it was killed and can be resumed.
    pub is_running: bool,
}

/// Every such run of this working tree whose journal can be read.
pub fn unfinished(repo: &Repo) -> Vec<Unfinished> {
    let read = |journal: &Path| {
        let recording = Recording::parse(&input::read_bytes(journal, journal::MAX_BYTES).ok()??).ok()?;
        let _probing = probe_lock(repo);
        Some(Unfinished {
            recording,
            is_running: matches!(Lock::try_acquire(&journal.with_extension("lock")), Ok(None)),
        })
    };
    let files = fs::read_dir(folder(repo)).into_iter().flatten().flatten().map(|file| file.path());
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))
        .filter_map(|path| read(&path))
        .collect()
}
