//! The worker's side of a job: prepares the run, answers its caller, and takes the run to its end alone.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;

use anyhow::{Context, Result, ensure};
use gitreins_core::caps::Caps;
use gitreins_core::digest;
use gitreins_core::spent::Spent;
use gitreins_core::stop::Stop;
use gitreins_git::Repo;
use gitreins_judge::{self as judge, Judged, Observer, Order, Prepared};
use gitreins_system::disk::Lock;
use rustix::process::{Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};

use super::dispatch::Brief;
use super::store::Part;
use super::{Dispatched, Job, JobId, JobStatus, POLL, Store};
use crate::secrets;

/// A task's newest job. It is kept with the working tree, so that starting a job never reads the whole store.
#[derive(Serialize, Deserialize)]
struct Latest {
    id: JobId,
    /// A digest of what was asked for.
    terms: String,
    completes: bool,
}

/// A job that this process has taken.
pub struct Worker {
    store: Store,
    job: Job,
    prepared: Prepared,
    alive: File,
    /// The standard output and error to be.
    outputs: [File; 2],
}

impl Worker {
    /// Reads the order and answers the caller. With a worker, standard output is now the job's verdict file, and
    /// standard error its log.
    pub fn accept() -> Result<Option<Self>> {
        close_inherited_files();
        let (answer, worker) = match Self::take() {
            Ok((dispatched, worker)) => (Ok(dispatched), worker),
            Err(refusal) => (Err(format!("{refusal:#}")), None),
        };
        // A caller that has gone is no reason to stop. Unbuffered, the answer cannot end up in the verdict's file.
        let _ =
            File::from(rustix::io::dup(io::stdout())?).write_all(format!("{}\n", serde_json::json!(answer)).as_bytes());
        if let Some(Self { outputs: [verdict, log], .. }) = &worker {
            rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
            rustix::stdio::dup2_stdout(verdict)?;
            rustix::stdio::dup2_stderr(log)?;
        }
        Ok(worker)
    }

    fn take() -> Result<(Dispatched, Option<Self>)> {
        let Brief { mut order, secrets } =
            serde_json::from_reader(io::stdin().lock()).context("cannot read the job's order")?;
        secrets.iter().for_each(|secret| secrets::remember(secret));
        let (store, repo) = (Store::open()?, Repo::here()?);
        let pointer = repo.state_dir().join("jobs").join(&digest::sha256(order.target.id())[..32]);
        // Held until the job is written, so that the second of two callers finds the first one's job.
        let _turn = Lock::acquire(&pointer.with_extension("lock"))?;
        let latest = Latest { id: JobId::fresh(), terms: terms(&repo, &order)?, completes: order.complete };

        let earlier: Option<Latest> = fs::read(&pointer).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if let Some((job, earlier)) = earlier.and_then(|earlier| Some((store.load(&earlier.id).ok()?, earlier))) {
            if job.status == JobStatus::Running {
                return Ok((join(job, &earlier, &latest)?, None));
            }
            store.bury(&job)?;
        }

        order.job_id = Some(latest.id.to_string());
        let job = Job::begin(latest.id.clone(), &repo, &order);
        let prepared = judge::prepare(&repo, order, secrets::redactor())?;
        fs::write(&pointer, serde_json::to_vec(&latest)?)
            .with_context(|| format!("cannot write {}", pointer.display()))?;
        let dispatched = Dispatched { id: latest.id, is_new: true, warnings: prepared.warnings() };
        let worker = Self::register(store.clone(), job, prepared)
            .inspect_err(|_| store.remove(&dispatched.id, &[Part::Alive, Part::Verdict, Part::Log]))?;
        Ok((dispatched, Some(worker)))
    }

    /// The job's file comes last, so that no reader finds it without a live worker's lock.
    fn register(store: Store, job: Job, prepared: Prepared) -> Result<Self> {
        let alive = store.create(&job.id, Part::Alive)?;
        alive.lock().with_context(|| format!("cannot lock a file in {}", store.folder.display()))?;
        let outputs = [store.create(&job.id, Part::Verdict)?, store.create(&job.id, Part::Log)?];
        store.save(&job)?;
        Ok(Self { store, job, prepared, alive, outputs })
    }

    /// Runs the job and stores how it ended. `present` writes all that must be there once the job counts as finished.
    pub fn run(self, observer: &dyn Observer, present: impl FnOnce(&Judged) -> Result<()>) -> Result<()> {
        let Self { store, mut job, prepared, alive: _alive, outputs: _ } = self;
        let watcher = Watcher { observer, request: store.path(&job.id, Part::Cancel), started: Once::new() };
        let ended = prepared.run(&watcher).and_then(|judged| {
            job.conclude(&judged);
            present(&judged)
        });
        if let Err(error) = &ended {
            job.fail(Stop::HOST_ERROR, format!("{error:#}"));
        } else if job.reason.as_deref() == Some(Stop::INTERRUPTED) && watcher.request.exists() {
            job.fail(Job::CANCELLED, "the job was cancelled before there was a verdict".into());
        }
        store.save(&job)?;
        store.remove(&job.id, &[Part::Alive, Part::Cancel]);
        ended
    }
}

/// All that decides what a job judges and writes. The worker's own flags name its reports.
fn terms(repo: &Repo, order: &Order) -> Result<String> {
    let flags: Vec<_> = std::env::args_os().skip(1).collect();
    Ok(digest::sha256(serde_json::to_vec(&(
        judge::fingerprint(repo, order)?,
        &order.flags,
        order.persist_verdict,
        flags,
    ))?))
}

/// A running job stands in for a new one only if it does all that the new one would.
fn join(job: Job, running: &Latest, wanted: &Latest) -> Result<Dispatched> {
    ensure!(
        running.terms == wanted.terms && (running.completes || !wanted.completes),
        "task {} is already being judged by {}, which was started with other options, criteria or files; wait for that job or cancel it",
        job.task_id,
        job.id
    );
    Ok(Dispatched { id: job.id, is_new: false, warnings: Vec::new() })
}

/// A pipe or a lock of the caller's, left open here, would keep others waiting for the whole run.
fn close_inherited_files() {
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let descriptors: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: whatever this process has opened itself is close-on-exec, so nothing owns one without that flag.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
}

/// Passes a run's news on, and turns a request to cancel into a SIGTERM to this very process.
struct Watcher<'a> {
    observer: &'a dyn Observer,
    request: PathBuf,
    started: Once,
}

impl Observer for Watcher<'_> {
    fn warning(&self, message: &str) {
        self.observer.warning(message);
    }

    fn progress(&self, doing: &str, spent: &Spent, caps: &Caps) {
        // A run handles signals by its first step. An earlier one would end it without a record.
        self.started.call_once(|| {
            let request = self.request.clone();
            std::thread::spawn(move || {
                while !request.exists() {
                    std::thread::sleep(POLL);
                }
                kill_process(getpid(), Signal::TERM)
            });
        });
        self.observer.progress(doing, spent, caps);
    }
}
