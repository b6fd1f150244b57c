//! The folder of jobs. Files are private to the user, redacted, and replaced whole.

use std::fmt;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gitreins_core::{redact, text};
use gitreins_system::{input, places};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::{Job, JobId, JobStatus};
use crate::secrets;

/// Many times the result of the largest task.
const MAX_FILE_BYTES: usize = 32 << 20;

/// A job's files, by their ending.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Json,
    Log,
    /// What the worker printed: a line of JSON, then the same verdict as text.
    Verdict,
    /// Locked for as long as the worker lives.
    Alive,
    /// Its presence asks the worker to stop.
    Cancel,
}

#[derive(Debug)]
pub struct NotFound(String);

impl fmt::Display for NotFound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Job not found: {}", redact::clip(&text::one_line(&self.0), 200))
    }
}

impl std::error::Error for NotFound {}

#[derive(Clone)]
pub struct Store {
    pub(super) folder: PathBuf,
}

impl Store {
    pub fn open() -> Result<Self> {
        Ok(Self { folder: places::jobs().context("there is no place for jobs; set HOME or GITREINS_JOB_DIR")? })
    }

    pub(super) fn path(&self, id: &JobId, part: Part) -> PathBuf {
        let ending = match part {
            Part::Json => "json",
            Part::Log => "log",
            Part::Verdict => "verdict",
            Part::Alive => "alive",
            Part::Cancel => "cancel",
        };
        self.folder.join(format!("{id}.{ending}"))
    }

    /// Opens a file for appending, and makes it if need be.
    pub(super) fn create(&self, id: &JobId, part: Part) -> Result<File> {
        let path = self.path(id, part);
        let create = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            OpenOptions::new().create(true).append(true).mode(0o600).open(&path)
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(super) fn remove(&self, id: &JobId, parts: &[Part]) {
        parts.iter().for_each(|part| drop(fs::remove_file(self.path(id, *part))));
    }

    pub(super) fn save(&self, job: &Job) -> Result<()> {
        let path = self.path(&job.id, Part::Json);
        let mut value = serde_json::to_value(job)?;
        secrets::redactor().json(&mut value);
        let save = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(format!("{value:#}\n").as_bytes())?;
            file.as_file().sync_all()?;
            io::Result::Ok(file.persist(&path).map(drop)?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The job that a user names, or [`NotFound`].
    pub fn find(&self, typed: &str) -> Result<Job> {
        self.load(&JobId::parse(typed).ok_or_else(|| NotFound(typed.into()))?)
    }

    /// The job as it stands now. One whose worker has died is an error, whatever its file says.
    pub fn load(&self, id: &JobId) -> Result<Job> {
        let job = self.read(id)?;
        if job.status != JobStatus::Running || self.is_alive(&job) {
            return Ok(job);
        }
        // The worker may have finished between the two looks.
        let mut job = self.read(id)?;
        if job.status == JobStatus::Running {
            job.mark_dead();
        }
        Ok(job)
    }

    fn read(&self, id: &JobId) -> Result<Job> {
        let path = self.path(id, Part::Json);
        let text = input::read(&path, MAX_FILE_BYTES)?.ok_or_else(|| NotFound(id.to_string()))?;
        let job: Job = serde_json::from_str(&text).with_context(|| format!("{} is no job's file", path.display()))?;
        ensure!(job.id == *id, "{} is the file of another job, {}", path.display(), job.id);
        Ok(job)
    }

    fn is_alive(&self, job: &Job) -> bool {
        if job.is_ours() { is_locked(&self.path(&job.id, Part::Alive)) } else { job.pid.is_some_and(is_a_process) }
    }

    /// Writes a death down, so that gitreins no longer takes the task for a running one. Its own files are left to it.
    pub fn bury(&self, job: &Job) -> Result<()> {
        if job.is_newly_dead && job.is_ours() {
            self.save(job)?;
            self.remove(&job.id, &[Part::Alive, Part::Cancel]);
        }
        Ok(())
    }

    /// Every job, or why its file cannot be read, in no order.
    pub fn all(&self) -> Result<impl Iterator<Item = Result<Job>>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            listed => Some(listed.with_context(|| format!("cannot read {}", self.folder.display()))?),
        };
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        Ok(names.filter_map(|name| JobId::parse(name.to_str()?.strip_suffix(".json")?)).map(|id| self.load(&id)))
    }

    /// Asks the worker to stop and store what it has found.
    pub fn cancel(&self, job: &Job) -> Result<()> {
        ensure!(job.is_ours(), "{} is run by gitreins, which cannot cancel a job; end its process yourself", job.id);
        self.create(&job.id, Part::Cancel).map(drop)
    }

    /// The verdict as `judge` prints it, as JSON and as text. `None` unless one of our workers reached it.
    pub fn printed_verdict(&self, job: &Job) -> Option<(serde_json::Value, String)> {
        let printed = input::read(&self.path(&job.id, Part::Verdict), MAX_FILE_BYTES).ok()??;
        let (json, text) = printed.split_once('\n').filter(|_| !job.result.is_null())?;
        Some((serde_json::from_str(json).ok()?, text.into()))
    }
}

/// Readers share the lock, so that one never looks like a worker to another.
fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// gitreins's workers hold no lock, so the pid is all there is to go by.
fn is_a_process(pid: i32) -> bool {
    let exists = Pid::from_raw(pid.max(0)).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH));
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let is_zombie = stat.rsplit_once(") ").is_some_and(|(_, state)| state.starts_with('Z'));
    exists && !is_zombie
}
