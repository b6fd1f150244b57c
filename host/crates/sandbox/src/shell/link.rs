//! The host's end of a supervisor. No wait here is open-ended, even if the supervisor is killed or stopped.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use gitreins_core::redact::Redactor;
use gitreins_system::environment;
use gitreins_system::scratch::Folder;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::protocol::{self, Greeting, Invocation, Reply, Request, Setup};
use super::{Mount, Owner, Ran, locked, system, variables};

/// How long a supervisor may take over something that needs only [`protocol::GRACE`], on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(8);
/// A socket's path holds about 100 bytes, so a longer `TMPDIR` is passed over for `/tmp`, lest ours take the room.
const LONGEST_TMPDIR: usize = 20;
/// Without it Python leaves `__pycache__`, and the working tree is no longer the one that was judged.
const NO_BYTECODE: &str = "PYTHONDONTWRITEBYTECODE";

/// This executable in one of its hidden roles, without the variables that commands must not see.
pub fn helper(role: &str, redactor: &Redactor) -> Result<Command> {
    let mut helper =
        Command::new(gitreins_system::places::own_executable().context("cannot find this program's executable")?);
    // Under another name, it survives a `pkill` aimed at the host and cleans up after it.
    helper.arg0("supervisor").arg(role).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    for (name, value) in environment::all() {
        if variables::is_withheld(&name, &value, redactor) {
            helper.env_remove(name);
        }
    }
    if environment::value(NO_BYTECODE).is_none() {
        helper.env(NO_BYTECODE, "1");
    }
    Ok(helper)
}

/// A running supervisor.
pub struct Link {
    socket: Mutex<UnixStream>,
    shared: Arc<Shared>,
    next_id: AtomicU64,
    /// Both are closed once the supervisor has been reaped: one to await, and one to block on in `drop`.
    gone: watch::Receiver<()>,
    gone_blocking: Mutex<mpsc::Receiver<()>>,
    scratch: Folder,
}

/// What the thread that reads replies has in common with the callers.
struct Shared {
    process: Mutex<Child>,
    redactor: Redactor,
    /// `None` once the supervisor has hung up.
    waiting: Mutex<Option<HashMap<u64, Waiter>>>,
}

struct Waiter {
    answer: oneshot::Sender<Result<Ran>>,
    group: Option<Pid>,
}

impl Link {
    /// If the host is killed, the folder `held` stays until the commands have ended.
    pub fn start(setup: &Setup, held: Option<&Folder>, redactor: &Redactor) -> Result<Self> {
        Self::spawn(setup, held, redactor).context("cannot start the supervisor of commands")
    }

    fn spawn(setup: &Setup, held: Option<&Folder>, redactor: &Redactor) -> Result<Self> {
        let covered = || setup.site.mounts.iter().map(Mount::target).chain(&setup.site.fenced);
        let scratch = Folder::unless(|parent| {
            parent.as_os_str().len() > LONGEST_TMPDIR || covered().any(|folder| parent.starts_with(folder))
        })?;
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let replies = socket.try_clone()?;
        let mut supervisor = helper(protocol::SUPERVISE, redactor)?;
        supervisor.envs(
            setup.site.env.iter().filter(|(name, value)| !variables::is_withheld(name, value, redactor)).cloned(),
        );
        if setup.site.owner == Owner::Model {
            // Commands can read the supervisor's own variables, so it must not have them either.
            let kept =
                environment::all().filter(|(name, value)| variables::is_kept_from_the_model(name, value, redactor));
            for (name, _) in kept {
                supervisor.env_remove(name);
            }
        }
        let process = supervisor
            .stdin(OwnedFd::from(theirs))
            .stdout(scratch.hold()?)
            .stderr(held.unwrap_or(&scratch).hold()?)
            .spawn()?;
        let shared = Arc::new(Shared {
            process: Mutex::new(process),
            redactor: redactor.clone(),
            waiting: Mutex::new(Some(HashMap::new())),
        });
        let ((alive, gone), (alive_blocking, gone_blocking)) = (watch::channel(()), mpsc::channel());
        let reader = shared.clone();
        std::thread::Builder::new().spawn(move || {
            reader.read_replies(replies);
            drop((alive, alive_blocking));
        })?;
        let link = Self {
            socket: Mutex::new(socket),
            shared,
            next_id: AtomicU64::new(0),
            gone,
            gone_blocking: Mutex::new(gone_blocking),
            scratch,
        };
        protocol::send(&*locked(&link.socket), &Greeting::new(setup, link.scratch.path()))?;
        Ok(link)
    }

    pub fn is_alive(&self) -> bool {
        locked(&self.shared.waiting).is_some()
    }

    /// Runs a command to its end, or until `stop` resolves.
    pub async fn run(&self, invocation: Invocation, stop: impl Future<Output = ()>) -> Result<Ran> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (answer, mut answered) = oneshot::channel();
        if let Some(waiting) = &mut *locked(&self.shared.waiting) {
            waiting.insert(id, Waiter { answer, group: None });
        } else {
            return Ok(orphaned());
        }
        self.send(&Request::Run(id, invocation));
        let running = StopOnDrop { link: self, id };
        tokio::select! {
            biased;
            answer = &mut answered => return answer.unwrap_or_else(|_| Ok(orphaned())),
            () = stop => drop(running),
        }
        let answer = match timeout(PATIENCE, &mut answered).await {
            Ok(answer) => answer,
            Err(_) => {
                self.shared.kill();
                answered.await
            }
        };
        // Its time was up before the supervisor went.
        answer.unwrap_or_else(|_| Ok(Ran::default()))
    }

    pub async fn close(&self) {
        self.hang_up();
        if timeout(PATIENCE, self.gone.clone().changed()).await.is_err() {
            self.shared.kill();
        }
    }

    fn hang_up(&self) {
        let _ = locked(&self.socket).shutdown(Shutdown::Write);
    }

    /// A supervisor that takes no requests is ended, which answers everyone who waits for it.
    fn send(&self, request: &Request) {
        let sent = protocol::send(&*locked(&self.socket), request);
        if sent.is_err_and(|error| error.kind() != std::io::ErrorKind::BrokenPipe) {
            self.shared.kill();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.hang_up();
        if locked(&self.gone_blocking).recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            self.shared.kill();
        }
    }
}

struct StopOnDrop<'a> {
    link: &'a Link,
    id: u64,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        if locked(&self.link.shared.waiting).as_ref().is_some_and(|waiting| waiting.contains_key(&self.id)) {
            self.link.send(&Request::Stop(self.id));
        }
    }
}

impl Shared {
    fn read_replies(&self, socket: UnixStream) {
        let lines = BufReader::new(socket).lines().map_while(Result::ok);
        for reply in lines.map_while(|line| serde_json::from_str(&line).ok()) {
            self.deliver(reply);
        }
        let abandoned = locked(&self.waiting).take().unwrap_or_default();
        for group in abandoned.values().filter_map(|waiter| waiter.group) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let mut process = locked(&self.process);
        let _ = process.kill();
        if !process.wait().is_ok_and(|status| status.success()) {
            kill_descendants(&process);
        }
    }

    fn deliver(&self, reply: Reply) {
        let mut waiting = locked(&self.waiting);
        let Some(waiting) = &mut *waiting else { return };
        let (id, answer) = match reply {
            Reply::Started { id, group } => {
                waiting.entry(id).and_modify(|waiter| waiter.group = Pid::from_raw(group));
                return;
            }
            Reply::Ended { id, exit_code, output, files } => {
                (id, Ok(Ran { files, ..output.into_ran(exit_code, &self.redactor) }))
            }
            Reply::Failed { id, reason } => (id, Err(anyhow!("cannot run a command: {reason}"))),
        };
        if let Some(waiter) = waiting.remove(&id) {
            let _ = waiter.answer.send(answer);
        }
    }

    /// Ends a supervisor that no longer answers, and first everything beneath it.
    fn kill(&self) {
        let mut process = locked(&self.process);
        if let Ok(None) = process.try_wait() {
            kill_descendants(&process);
            let _ = process.kill();
        }
    }
}

fn kill_descendants(supervisor: &Child) {
    for pid in system::descendants(Pid::from_child(supervisor)) {
        let _ = kill_process(pid, Signal::KILL);
    }
}

/// The result of a command whose supervisor died under it.
fn orphaned() -> Ran {
    Ran {
        output: "the command was ended because its parent process was killed".into(),
        orphaned: true,
        ..Ran::default()
    }
}
