//! Runs a command with a limit on its time, and checks how it ended.

use std::fmt;
use std::fs;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Only a hang reaches this, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(5);

/// Returns once `condition` holds, and fails the test if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(POLL);
    }
}

/// A command that sleeps, and that no other test runs.
pub fn unique_sleep() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("sleep 600.{:08}{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

/// Whether a process has just this command line.
pub fn is_running(command: &str) -> bool {
    Command::new("pgrep").args(["-xf", command]).output().unwrap().status.success()
}

/// A suite started by `nohup` or with `&` ignores these, and its children would inherit that.
fn restore_default_signals() -> io::Result<()> {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        // SAFETY: the default disposition runs no code of ours.
        if unsafe { libc::signal(signal, libc::SIG_DFL) } == libc::SIG_ERR {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// A running command, in a process group of its own. Dropping it kills the process.
#[must_use = "dropping a process kills it"]
pub struct Process {
    pub child: Child,
    arguments: String,
    // Files, because a pipe would fill up, or stay open in a background job.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).process_group(0);
        // SAFETY: `signal` may be called between fork and exec.
        unsafe { command.pre_exec(restore_default_signals) };
        let arguments = format!("{:?}", command.get_args().collect::<Vec<_>>());
        Process { child: command.spawn().unwrap(), arguments, stdout, stderr }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        wait_until(&format!("{} ends", self.arguments), || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Outcome {
            arguments: self.arguments.clone(),
            code: status.code().or(status.signal().map(|signal| 128 + signal)).unwrap(),
            stdout: read(&self.stdout),
            stderr: read(&self.stderr),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// How a command ended. The checks chain, and each shows the whole outcome when it fails.
#[must_use = "check at least the exit code"]
pub struct Outcome {
    arguments: String,
    /// As a shell reports it: 128 plus the number of a signal that killed the process.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert!(self.code == code, "expected exit {code}\n{self}");
        self
    }

    /// Checks that stdout or stderr contains `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.contains(text), "expected {text:?} in the output\n{self}");
        self
    }

    /// Checks that neither stdout nor stderr contains `text`.
    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.contains(text), "expected no {text:?} in the output\n{self}");
        self
    }

    /// All of stdout as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }

    fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome { arguments, code, stdout, stderr } = self;
        write!(f, "{arguments} exited {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
