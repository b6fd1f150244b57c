//! The caller's side of a job: starts a worker, and waits until it has taken its snapshot or refused.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use gitreins_judge::Order;
use gitreins_system::environment;
use gitreins_system::places::{JOBS_VARIABLE, own_executable};
use serde::{Deserialize, Serialize};

use super::{JobId, Store};

/// What a worker reads from its standard input. It is never stored.
#[derive(Serialize, Deserialize)]
pub(super) struct Brief {
    pub order: Order,
    pub secrets: Vec<String>,
}

/// What a worker answers, unless it refuses.
#[derive(Serialize, Deserialize)]
pub struct Dispatched {
    pub id: JobId,
    /// If not, the same order was already running under this job.
    pub is_new: bool,
    pub warnings: Vec<String>,
}

/// A worker that is yet to start.
pub struct Launch {
    /// Takes the worker's folder, variables and flags. Relative paths in the order start at that folder.
    pub command: Command,
    /// Keys that are not in the worker's environment, and that it must still redact.
    pub secrets: Vec<String>,
}

impl Launch {
    pub fn new() -> Result<Self> {
        let mut command = Command::new(own_executable().context("cannot find this program's executable")?);
        command.arg0(env!("CARGO_PKG_NAME")).args(["jobs", "work"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        if environment::value(JOBS_VARIABLE).is_some() {
            // A relative path would mean another store in another folder.
            command.env(JOBS_VARIABLE, Store::open()?.folder);
        }
        // SAFETY: `detach` makes only calls that are allowed between fork and exec.
        unsafe { command.pre_exec(detach) };
        Ok(Self { command, secrets: Vec::new() })
    }

    /// An error is a refusal, and leaves no job.
    pub fn dispatch(mut self, order: Order) -> Result<Dispatched> {
        let brief = serde_json::to_vec(&Brief { order, secrets: self.secrets })?;
        let mut child = self.command.spawn().context("cannot start the job's worker")?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        // This is the worker's parent, which has already exited. It fails only if children are reaped unasked.
        let _ = child.wait();
        let (mut input, output) = pipes.context("the job's worker has no pipes")?;
        let sent = input.write_all(&brief);
        drop(input);
        let mut line = String::new();
        let heard = BufReader::new(output).read_line(&mut line);
        let answer: Result<Dispatched, String> = (sent.and(heard).ok())
            .and_then(|_| serde_json::from_str(&line).ok())
            .context("the job's worker ended before it took the job; judge in the foreground to see why")?;
        answer.map_err(|refusal| anyhow!(refusal))
    }
}

/// Forks once more and leads a new session, so that no signal to the caller's group or descendants reaches the worker.
fn detach() -> io::Result<()> {
    // SAFETY: the process has one thread, and both calls are async-signal-safe.
    unsafe {
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            _ => libc::_exit(0),
        }
    }
    Ok(rustix::process::setsid().map(drop)?)
}
