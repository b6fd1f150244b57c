//! The one route to a shell, for the model's commands, checkable criteria and guards.
//!
//! Promises: a command ends inside its time limit, its output is bounded and redacted, it never sees the model's
//! key, and nothing that it starts outlives the [`Shell`]. Commands are children of a supervisor process, which
//! cleans up even when the host is killed.

mod denial;
mod isolation;
mod link;
mod output;
mod protocol;
mod site;
mod skip;
mod supervisor;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unix.rs")]
mod system;
mod variables;

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use gitreins_core::redact::Redactor;
use gitreins_core::sandbox::Enforced;
use gitreins_core::tool::{ToolResult, ToolState};
use gitreins_git::Repo;
use gitreins_system::scratch::Folder;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

pub(crate) use self::isolation::setting;
pub use self::isolation::{Isolation, Mode};
use self::link::Link;
use self::protocol::{Invocation, Setup};
pub(crate) use self::site::holds_a_mount;
pub use self::site::{Mount, Owner, Site};

/// How a command ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    /// `None` if we ended it. Death by signal N is 128 + N.
    pub exit_code: Option<i32>,
    /// Standard output and error as they interleaved: redacted, and bounded to a head and a tail.
    pub output: String,
    /// Whether the middle of the output is left out.
    pub truncated: bool,
    /// The reason on the first `GITREINS_SKIP:` line, even if `output` leaves that line out.
    pub skip: Option<String>,
    /// Whether it was ended because its supervisor was killed, and not at its time limit.
    pub orphaned: bool,
    /// What it did in the site's `watched` folders.
    pub files: FileEvents,
}

/// What a command did to files, by their full paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileEvents {
    /// Removed, or renamed to something else.
    pub removed: Vec<OsString>,
    /// Opened for writing or replaced, and surely given new content at most once.
    pub written_once: Vec<OsString>,
}

impl From<Ran> for ToolResult {
    fn from(Ran { exit_code, output, truncated, orphaned, .. }: Ran) -> Self {
        let state = match exit_code {
            Some(_) => ToolState::Done,
            None if orphaned => ToolState::Lost,
            None => ToolState::TimedOut,
        };
        Self { state, exit_code, output, truncated }
    }
}

/// The commands of one run. Dropping it ends whatever they left running.
pub struct Shell {
    setup: Setup,
    redactor: Redactor,
    /// Started by the first command, and again if a command has killed it.
    supervisor: Mutex<Option<Arc<Link>>>,
    interrupted: watch::Sender<bool>,
    shown: usize,
    held: Option<Arc<Folder>>,
    kept: Mutex<Vec<Folder>>,
}

impl Shell {
    /// Fails if `isolation` demands more than this machine can enforce.
    pub fn new(repo: &Repo, isolation: &Isolation, redactor: &Redactor) -> Result<Self> {
        Self::at(Site::working_tree(repo), isolation.resolve(redactor)?, redactor)
    }

    /// A shell for another site than the working tree. Fails if the user lists paths that cannot be used.
    pub fn at(mut site: Site, enforced: Enforced, redactor: &Redactor) -> Result<Self> {
        site.added = isolation::listed_paths(isolation::WRITABLE)?;
        let readable = isolation::listed_paths(isolation::READABLE)?;
        site.readable.extend(readable.into_iter().filter(|_| site.owner == Owner::Model));
        Ok(Self {
            setup: Setup { site, enforced },
            redactor: redactor.clone(),
            supervisor: Mutex::default(),
            interrupted: watch::Sender::new(false),
            shown: output::SHOWN,
            held: None,
            kept: Mutex::default(),
        })
    }

    /// Keeps a folder that commands write in until they have ended.
    pub fn holding(self, folder: Arc<Folder>) -> Self {
        Self { held: Some(folder), ..self }
    }

    /// Keeps a folder that a server, which a command has left running, may still need.
    pub(crate) fn keep(&self, folder: Folder) {
        locked(&self.kept).push(folder);
    }

    /// The folder in which commands start.
    pub(crate) fn root(&self) -> &Path {
        &self.setup.site.root
    }

    /// Sets how many bytes of a command's output are kept.
    pub(crate) fn showing(self, shown: usize) -> Self {
        Self { shown, ..self }
    }

    /// What removes secrets from the commands' output.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// What is in force. A command that cannot be confined so is not run.
    pub fn enforced(&self) -> Enforced {
        self.setup.enforced.clone()
    }

    /// Runs `command` in the repository's root, with `env` added to its environment. Several may run at once, and
    /// dropping the future ends the command. Whatever the command does, the result is `Ok`.
    pub async fn run(&self, command: &str, env: &[(String, String)], timeout: Duration) -> Result<Ran> {
        if *self.interrupted.borrow() {
            return Ok(Ran::default());
        }
        let env =
            env.iter().filter(|(name, value)| !variables::is_withheld(name.as_ref(), value.as_ref(), &self.redactor));
        let invocation = Invocation { command: command.into(), env: env.cloned().collect(), shown: self.shown };
        let stop = async {
            let _ = tokio::time::timeout(timeout, self.interruption()).await;
        };
        let mut ran = self.link()?.run(invocation, stop).await?;
        denial::explain(&mut ran, command, &self.setup.enforced, &self.setup.site, &self.redactor);
        Ok(ran)
    }

    /// Makes every running and later [`run`](Self::run) end promptly, with its output so far.
    pub fn interrupt(&self) {
        self.interrupted.send_replace(true);
    }

    /// Resolves once [`interrupt`](Self::interrupt) has been called.
    pub async fn interruption(&self) {
        let _ = self.interrupted.subscribe().wait_for(|&interrupted| interrupted).await;
    }

    /// Ends everything that the commands started, and waits until it is gone.
    pub async fn close(&self) {
        let link = locked(&self.supervisor).take();
        if let Some(link) = link {
            link.close().await;
        }
    }

    fn link(&self) -> Result<Arc<Link>> {
        let mut supervisor = locked(&self.supervisor);
        match &*supervisor {
            Some(link) if link.is_alive() => Ok(link.clone()),
            _ => {
                Ok(supervisor.insert(Arc::new(Link::start(&self.setup, self.held.as_deref(), &self.redactor)?)).clone())
            }
        }
    }
}

/// Fails if the site's mounts cannot be made. Only trying tells.
pub(crate) fn try_mounts(site: &Site, redactor: &Redactor) -> Result<()> {
    let mut input = tempfile::tempfile()?;
    protocol::send(&input, &site.clone().convert::<OsString>())?;
    input.rewind()?;
    let ended = link::helper(protocol::PROBE_MOUNTS, redactor)?.stdin(input).stdout(Stdio::piped()).output()?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stdout));
    Ok(())
}

fn probe_mounts() -> Result<()> {
    let site: Site<OsString> = serde_json::from_reader(std::io::stdin().lock())?;
    system::mount(&site.convert()).inspect_err(|error| drop(write!(std::io::stdout(), "{error:#}")))
}

/// The first call of the process. If it was started as a supervisor or a stand-in, does that work and gives the exit code.
pub fn divert() -> Option<ExitCode> {
    if let Some(code) = crate::runners::divert() {
        return Some(code);
    }
    // SAFETY: nothing has started a thread yet.
    unsafe { variables::conceal_key(&gitreins_system::secrets::in_environment()) };
    let role = std::env::args_os().nth(1)?;
    let done = match role.to_str()? {
        protocol::SUPERVISE => supervisor::main(),
        protocol::PROBE_NETWORK => system::leave_network(),
        protocol::PROBE_MOUNTS => probe_mounts(),
        _ => return None,
    };
    Some(if done.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// No update under these locks can be left half done, so a poisoned one is still sound.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
