//! The two things that stop a run from outside: a signal and the clock.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::{FutureExt, select_all};
use gitreins_core::stop::Stop;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Ends a run that has no time cap, should its budget policy never do so.
const BACKSTOP: Duration = Duration::from_secs(12 * 60 * 60);

pub(super) struct Alarm {
    signals: Vec<(Signal, &'static str)>,
    pub deadline: Instant,
    at_deadline: Stop,
    pub rung: Option<Stop>,
}

/// A hang-up that is already ignored, as under `nohup`, stays so.
fn listen() -> Result<Vec<(Signal, &'static str)>> {
    // SAFETY: `sigaction` is plain data, and with no new action the call only reads the present one into it.
    let ignores_hangup = unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
    };
    let always = [(SignalKind::interrupt(), "SIGINT"), (SignalKind::terminate(), "SIGTERM")];
    let kinds = always.into_iter().chain((!ignores_hangup).then_some((SignalKind::hangup(), "SIGHUP")));
    kinds.map(|(kind, name)| Ok((signal(kind)?, name))).collect()
}

impl Alarm {
    pub fn set(began: Instant, max_time_ms: Option<u64>) -> Result<Self> {
        let (deadline, message) = match max_time_ms.and_then(|ms| began.checked_add(Duration::from_millis(ms))) {
            Some(deadline) => (deadline, "the run reached its time cap"),
            None => (began + BACKSTOP, "the run reached the 12 hours allowed without a time cap"),
        };
        Ok(Self { signals: listen()?, deadline, at_deadline: Stop::new("max_time", message), rung: None })
    }

    pub async fn ring(&mut self) -> Stop {
        if let Some(stop) = &self.rung {
            return stop.clone();
        }
        let signalled =
            select_all(self.signals.iter_mut().map(|(signal, name)| Box::pin(signal.recv().map(|_| *name))));
        let deadline = self.deadline;
        // A timer lags by up to a millisecond, in which queued calls would still be answered.
        let time_up = async {
            if Instant::now() < deadline {
                tokio::time::sleep_until(deadline.into()).await;
            }
        };
        let stop = tokio::select! {
            biased;
            (name, ..) = signalled => Stop::new(Stop::INTERRUPTED, format!("the run was interrupted by {name}")),
            () = time_up => self.at_deadline.clone(),
        };
        self.rung.insert(stop).clone()
    }

    /// Whether it has rung by now. Yielding lets the runtime take in signals even if no request ever waits.
    pub async fn check(&mut self) -> Option<Stop> {
        tokio::task::yield_now().await;
        tokio::select! {
            biased;
            stop = self.ring() => Some(stop),
            () = std::future::ready(()) => None,
        }
    }

    /// Runs commands to their end. If the alarm rings they are ended, and what they have printed is kept.
    pub async fn guard<T>(&mut self, interrupt: impl FnOnce(), commands: impl Future<Output = T>) -> T {
        let mut commands = pin!(commands);
        tokio::select! {
            biased;
            _ = self.ring() => interrupt(),
            done = &mut commands => return done,
        }
        commands.await
    }
}
