//! Follows one command: collects its output until it exits or is stopped.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::shell::output::{Capture, Captured};
use crate::shell::protocol::GRACE;
use crate::shell::system;

/// How long a background child that holds the pipe open may add to the output, as the `tee` in `> >(tee log)` does.
const LINGER: Duration = Duration::from_millis(50);
/// One read takes all that a pipe holds by default.
const PIPE_SIZE: usize = 64 * 1024;
/// Linux lets a pipe grow to this many times the default.
const MOST_PIPE_GROWTH: usize = 16;

/// The exit code, or `None` if the sender of `stop` was dropped first, and the output.
pub async fn follow(
    group: Pid,
    pipe: &Receiver,
    mut capture: Capture,
    mut exit: oneshot::Receiver<i32>,
    stop: oneshot::Receiver<()>,
) -> (Option<i32>, Captured) {
    let exit_code = tokio::select! {
        biased;
        code = &mut exit => code.ok(),
        _ = stop => None,
        never = async { read(pipe, |bytes| capture.push(bytes)).await; std::future::pending().await } => never,
    };
    if exit_code.is_some() {
        let _ = timeout(LINGER, read(pipe, |bytes| capture.push(bytes))).await;
    } else {
        end(group, async { drop(tokio::join!(exit, read(pipe, |bytes| capture.push(bytes)))) }).await;
    }
    take_the_rest(pipe, &mut capture);
    (exit_code, capture.finish())
}

/// Reads on for background children, which a full pipe would block and a closed one would kill.
pub async fn discard(pipe: &Receiver) {
    read(pipe, |_| ()).await;
}

/// Sends TERM, and KILL once `finished` resolves or the grace is over. Descendants that left the group, as `timeout`
/// does, are ended too. What earlier commands left running is spared.
async fn end(group: Pid, finished: impl Future<Output = ()>) {
    let strays: HashSet<Pid> = system::descendants(group).into_iter().collect();
    let send = |signal| {
        // An id that is still our descendant's has not passed to a stranger.
        let ours = system::descendants(getpid()).into_iter().filter(|pid| strays.contains(pid));
        for pid in ours.filter(|&pid| rustix::process::getpgid(Some(pid)) != Ok(group)) {
            let _ = kill_process(pid, signal);
        }
        let _ = kill_process_group(group, signal);
    };
    send(Signal::TERM);
    let _ = timeout(GRACE, finished).await;
    send(Signal::KILL);
}

/// Passes on what arrives until every writer has closed the pipe.
async fn read(pipe: &Receiver, mut sink: impl FnMut(&[u8])) {
    let mut buffer = Vec::with_capacity(PIPE_SIZE);
    while pipe.readable().await.is_ok() {
        buffer.clear();
        match pipe.try_read_buf(&mut buffer) {
            Ok(0) => return,
            Ok(_) => sink(&buffer),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(_) => return,
        }
        // A flood must leave room for timers and requests.
        tokio::task::coop::consume_budget().await;
    }
}

/// Takes what is in the pipe now, which a timer may have beaten on a loaded machine.
fn take_the_rest(pipe: &Receiver, capture: &mut Capture) {
    let mut buffer = Vec::with_capacity(PIPE_SIZE);
    for _ in 0..MOST_PIPE_GROWTH {
        buffer.clear();
        match rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut buffer)) {
            Ok(1..) => capture.push(&buffer),
            Ok(0) | Err(_) => return,
        }
    }
}
