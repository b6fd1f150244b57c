//! The process that starts a run's commands and outlives them all.
//!
//! It has a session of its own, so commands have no terminal and a signal to the host's group misses it. When the
//! host's socket closes, for whatever reason, it ends every descendant and exits.

mod command;
mod family;
mod launcher;

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{LocalSet, spawn_local};

use self::family::Family;
use self::launcher::Launcher;
use super::output::Capture;
use super::protocol::{self, Greeting, Invocation, Reply, Request};
use super::{FileEvents, system};

/// What a shell exits with when it cannot execute a command.
const CANNOT_EXECUTE: i32 = 126;

pub fn main() -> Result<()> {
    rustix::process::setsid()?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut lines = BufReader::new(socket.try_clone()?).lines();
    let greeting: Greeting = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    let (setup, scratch) = greeting.into_parts();
    // Confinement comes before any thread starts, so that it holds for all of them.
    let confined = system::confine(&setup, &scratch);
    let watch = Rc::new(system::FileWatch::begin(&setup.site.watched));
    let launcher = confined.and_then(|variables| Launcher::start(setup, variables));

    let (sender, requests) = mpsc::unbounded_channel();
    std::thread::Builder::new().spawn(move || {
        let mut parsed = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
        parsed.try_for_each(|request| sender.send(request).ok())
    })?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    LocalSet::new().block_on(&runtime, async {
        survive_signals()?;
        let supervisor =
            Supervisor { socket: Rc::new(socket), launcher, watch, family: Family::new()?, stops: HashMap::new() };
        supervisor.serve(requests).await;
        Ok(())
    })
}

/// Outlasts `kill $PPID`. Handlers, unlike ignored signals, are not passed on to commands.
fn survive_signals() -> io::Result<()> {
    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2};
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP]
        .into_iter()
        .try_for_each(|number| signal(SignalKind::from_raw(number)).map(drop))
}

struct Supervisor {
    socket: Rc<UnixStream>,
    /// An error here is the answer to every command.
    launcher: Result<Launcher>,
    watch: Rc<system::FileWatch>,
    family: Family,
    /// Dropping a sender stops its command.
    stops: HashMap<u64, oneshot::Sender<()>>,
}

impl Supervisor {
    async fn serve(mut self, mut requests: mpsc::UnboundedReceiver<Request>) {
        loop {
            tokio::select! {
                () = self.family.reap() => self.stops.retain(|_, stop| !stop.is_closed()),
                request = requests.recv() => match request {
                    Some(Request::Run(id, invocation)) => {
                        if let Err(error) = self.start(id, invocation) {
                            reply(&self.socket, &Reply::Failed { id, reason: format!("{error:#}") });
                        }
                    }
                    Some(Request::Stop(id)) => drop(self.stops.remove(&id)),
                    None => break,
                },
            }
        }
        self.family.end().await;
    }

    fn start(&mut self, id: u64, invocation: Invocation) -> Result<()> {
        let launcher = self.launcher.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
        let (reader, writer) = io::pipe()?;
        let pipe = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
        let mut capture = Capture::new(invocation.shown);
        let group = match launcher.launch(invocation, writer)? {
            Ok(group) => group,
            Err(error) if is_the_commands_fault(&error) => {
                capture.push(format!("cannot start the command: {error}").as_bytes());
                let output = capture.finish();
                reply(
                    &self.socket,
                    &Reply::Ended { id, exit_code: Some(CANNOT_EXECUTE), output, files: FileEvents::default() },
                );
                return Ok(());
            }
            Err(error) => return Err(anyhow::Error::new(error).context("cannot start a shell in the repository")),
        };
        reply(&self.socket, &Reply::Started { id, group: group.as_raw_pid() });
        let (stop, stopped) = oneshot::channel();
        self.stops.insert(id, stop);
        let (socket, watch, exit) = (self.socket.clone(), self.watch.clone(), self.family.watch(group));
        spawn_local(async move {
            let (exit_code, output) = command::follow(group, &pipe, capture, exit, stopped).await;
            reply(&socket, &Reply::Ended { id, exit_code, output, files: watch.take() });
            command::discard(&pipe).await;
        });
        Ok(())
    }
}

/// A NUL in the command, or more text than `exec` takes.
fn is_the_commands_fault(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong)
}

/// A failure means that the host is gone, which the end of its requests tells too.
fn reply(socket: &UnixStream, reply: &Reply) {
    let _ = protocol::send(socket, reply);
}
