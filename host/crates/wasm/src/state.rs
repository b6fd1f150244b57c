//! The host's side of an instance: what it may read, and what it has used. Each question is asked under fresh limits.

use std::collections::VecDeque;

use anyhow::anyhow;
use gitreins_core::change::{Files, Side, TooLarge};
use gitreins_core::policy::{Facts, SharedFacts, Trace};
use wasmtime::{Engine, Result, Store, Trap};

use crate::limits::{self, Limiter};

/// What a call is charged beyond its bytes: one that answers from memory, and one that asks git.
pub const CALL_BYTES: u64 = 1 << 10;
const GIT_CALL_BYTES: u64 = 8 << 10;

pub struct State {
    pub facts: SharedFacts,
    pub missing_fact: bool,
    pub trace: Option<Trace>,
    /// The latest pattern searched for, which costs nothing to use again.
    pub pattern: Option<String>,
    limiter: Limiter,
    fetched: u64,
    stderr: VecDeque<u8>,
}

/// What a list is charged: its items' text, and a little for each.
pub fn weight<T>(items: &[T], text: impl Fn(&T) -> usize) -> u64 {
    items.iter().map(|item| text(item) as u64 + 64).sum()
}

impl State {
    pub fn store(engine: &Engine, facts: SharedFacts, trace: Option<Trace>) -> Store<Self> {
        let (limiter, stderr) = (Limiter::default(), VecDeque::new());
        let state = Self { facts, missing_fact: false, trace, pattern: None, limiter, fetched: 0, stderr };
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.limiter);
        store.set_hostcall_fuel(limits::ANSWER_BYTES);
        store
    }

    pub fn charge(&mut self, bytes: u64) -> Result<()> {
        self.fetched += bytes;
        wasmtime::ensure!(
            self.fetched <= limits::FETCHED_BYTES,
            "it called the host too often, or fetched more than {} MiB; it may be in an endless loop",
            limits::FETCHED_BYTES >> 20
        );
        Ok(())
    }

    pub fn print(&mut self, bytes: impl Iterator<Item = u8>) {
        self.stderr.extend(bytes);
        self.stderr.drain(..self.stderr.len().saturating_sub(limits::STDERR_BYTES));
    }

    /// The end of what the policy has printed.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.stderr.clone())).trim().to_owned()
    }

    pub fn known<T>(&mut self, get: impl FnOnce(&Facts) -> T, size: impl FnOnce(&T) -> u64) -> Result<T> {
        let answer = get(&self.facts.borrow());
        self.charge(CALL_BYTES + size(&answer))?;
        Ok(answer)
    }

    /// A repository that cannot answer ends the question: a policy must never take that for an absent file.
    pub fn stored<T>(&mut self, absent: T, get: impl FnOnce(&dyn Files) -> anyhow::Result<T>) -> Result<T> {
        self.charge(GIT_CALL_BYTES)?;
        self.uncharged(absent, get)
    }

    /// A file's bytes, or why the policy cannot have them. Nothing is charged.
    pub fn file(&mut self, side: Side, path: &str) -> Result<Result<Vec<u8>, String>> {
        let read = self.uncharged(Ok(None), |files| within_limit(files.read(side, path)))?;
        Ok(read.and_then(|bytes| bytes.ok_or_else(|| format!("there is no file {path}"))))
    }

    fn uncharged<T>(&mut self, absent: T, get: impl FnOnce(&dyn Files) -> anyhow::Result<T>) -> Result<T> {
        let files = self.facts.borrow().files.clone();
        files.map_or(Ok(absent), |files| get(&*files)).map_err(|error| {
            self.missing_fact = true;
            wasmtime::format_err!("the snapshot cannot be read: {error:#}")
        })
    }
}

/// Being too large is an answer for the policy; any other error is the repository's.
pub fn within_limit<T>(read: anyhow::Result<T>) -> anyhow::Result<Result<T, String>> {
    match read {
        Err(error) if error.is::<TooLarge>() => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

/// Runs guest code under fresh limits, and explains a failure.
pub fn limited<T>(store: &mut Store<State>, work: impl FnOnce(&mut Store<State>) -> Result<T>) -> anyhow::Result<T> {
    store.set_fuel(limits::FUEL)?;
    store.data_mut().fetched = 0;
    work(store).map_err(|error| {
        let cause = match error.downcast_ref::<Trap>() {
            Some(Trap::OutOfFuel) => "it ran out of fuel; it may be in an endless loop".into(),
            Some(Trap::StackOverflow) => "its stack overflowed; it may recurse without end".into(),
            // Compiled languages keep a second stack in their own memory, and run off its end.
            Some(Trap::MemoryOutOfBounds) => "it reached outside its memory; it may recurse without end".into(),
            Some(trap) => format!("it stopped with a {trap}"),
            None => match format!("{error:#}") {
                text if text.contains("hostcall") => {
                    format!("its answer is larger than {} MiB", limits::ANSWER_BYTES >> 20)
                }
                text => text,
            },
        };
        match store.data().printed() {
            stderr if stderr.is_empty() => anyhow!(cause),
            stderr => anyhow!("{cause}. It printed: {stderr}"),
        }
    })
}
