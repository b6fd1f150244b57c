//! Starts shells from one thread of the supervisor.
//!
//! Landlock binds a thread and its children. All commands descend from this thread, so they can signal each other
//! (one may stop the server that another started) but not the supervisor's main thread or anything outside.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use anyhow::{Context, Result};
use gitreins_system::environment;
use rustix::process::Pid;

use crate::shell::protocol::{Invocation, Setup, VariableEdits};
use crate::shell::system;

/// The command reaches the shell in a variable. Among the arguments, `pgrep -f` in the command would find it.
const COMMAND: &str = "GITREINS_COMMAND";

pub struct Launcher {
    orders: mpsc::Sender<(Invocation, PipeWriter)>,
    launched: mpsc::Receiver<io::Result<Pid>>,
}

impl Launcher {
    pub fn start(setup: Setup, variables: VariableEdits) -> Result<Self> {
        let ((orders, ordered), (report, launched)) = (mpsc::channel(), mpsc::channel());
        let (confined, ready) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let _ = confined.send(system::confine_signals(&setup.enforced));
            let shell = shell();
            for (invocation, output) in ordered {
                let _ = report.send(spawn(&shell, &setup.site.root, &variables, invocation, output));
            }
        })?;
        ready.recv()??;
        Ok(Self { orders, launched })
    }

    /// Starts a shell as the leader of a new process group. The caller reaps it.
    pub fn launch(&self, invocation: Invocation, output: PipeWriter) -> Result<io::Result<Pid>> {
        let _ = self.orders.send((invocation, output));
        self.launched.recv().context("the thread that starts commands has ended")
    }
}

/// Models write bash. The system's own comes before `PATH`, which may lead into the repository.
fn shell() -> PathBuf {
    let path = environment::value("PATH").unwrap_or_default();
    let folders = ["/bin", "/usr/bin"].map(PathBuf::from).into_iter().chain(std::env::split_paths(&path));
    let mut candidates = folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join("bash"));
    candidates.find(|bash| bash.is_file()).unwrap_or_else(|| "/bin/sh".into())
}

fn spawn(
    shell: &Path,
    root: &Path,
    variables: &VariableEdits,
    invocation: Invocation,
    output: PipeWriter,
) -> io::Result<Pid> {
    let mut command = Command::new(shell);
    command.arg0(shell.file_name().unwrap_or_default()).args(["-c", &format!("eval \"unset {COMMAND}; ${COMMAND}\"")]);
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.current_dir(root).envs(invocation.env).env(COMMAND, invocation.command).process_group(0);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    command.spawn().map(|child| Pid::from_child(&child))
}
