//! Every process beneath the supervisor: reaps them as they exit, and ends them all at the last.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process_group, test_kill_process_group, wait};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout, timeout_at};

use crate::shell::protocol::GRACE;
use crate::shell::system;

/// How long to go on killing. Only a process that is stuck in the kernel, or is another user's, lasts so long.
const KILLING: Duration = Duration::from_secs(4);
/// The pause before looking for processes that were forked during a round of killing.
const ROUND: Duration = Duration::from_millis(20);

pub struct Family {
    child_exited: unix::Signal,
    exits: HashMap<Pid, oneshot::Sender<i32>>,
    /// The commands' process groups that still have members. Where orphans are not adopted, only these find them.
    groups: Vec<Pid>,
}

impl Family {
    pub fn new() -> io::Result<Self> {
        system::adopt_orphans()?;
        Ok(Self { child_exited: unix::signal(SignalKind::child())?, exits: HashMap::new(), groups: Vec::new() })
    }

    /// Gives the exit code of a child that leads a group.
    pub fn watch(&mut self, leader: Pid) -> oneshot::Receiver<i32> {
        let (sender, exit) = oneshot::channel();
        self.exits.insert(leader, sender);
        self.groups.push(leader);
        exit
    }

    /// Waits until a child exits, and reports it.
    pub async fn reap(&mut self) {
        self.child_exited.recv().await;
        self.any_left();
    }

    /// Reaps what has exited, and tells whether anything has not.
    fn any_left(&mut self) -> bool {
        let has_children = loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                    if let Some((exit, code)) = self.exits.remove(&pid).zip(code) {
                        let _ = exit.send(code);
                    }
                }
                Ok(None) => break true,
                Err(_) => break false,
            }
        };
        self.groups.retain(|&group| test_kill_process_group(group).is_ok());
        has_children || !self.groups.is_empty()
    }

    /// Sends TERM to everything, then KILL until nothing is left.
    pub async fn end(mut self) {
        if !self.any_left() {
            return;
        }
        self.signal(Signal::TERM);
        let _ = timeout(GRACE, self.all_gone()).await;
        let deadline = Instant::now() + KILLING;
        while self.any_left() && Instant::now() < deadline {
            self.signal(Signal::KILL);
            let _ = timeout_at(Instant::now() + ROUND, self.all_gone()).await;
        }
    }

    async fn all_gone(&mut self) {
        while self.any_left() {
            self.child_exited.recv().await;
        }
    }

    fn signal(&self, signal: Signal) {
        for &group in &self.groups {
            let _ = kill_process_group(group, signal);
        }
        for pid in system::descendants(getpid()) {
            // A second TERM makes many programs give up their tidy exit.
            if !rustix::process::getpgid(Some(pid)).is_ok_and(|group| self.groups.contains(&group)) {
                let _ = rustix::process::kill_process(pid, signal);
            }
        }
    }
}
