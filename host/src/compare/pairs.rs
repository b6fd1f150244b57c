//! Replays runs under both sides. Each thread holds one journal at a time and keeps one `git cat-file`.

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::Result;
use gitreins_core::finding::Status;
use gitreins_core::redact::Redactor;
use gitreins_core::run::Replay;
use gitreins_core::run::Rerun;
use gitreins_git::{Change, Repo};
use gitreins_judge::Rerunner;
use gitreins_project::config::Config;
use gitreins_project::history::{Run, Store};
use serde::Serialize;

use super::answer::{Reading, short};
use super::{Finding, Side, SideResult};

/// Each thread costs a journal and the policies' memories.
const MAX_THREADS: usize = 8;

/// A criterion on which the sides do not agree.
#[derive(Clone, Debug, Serialize)]
pub struct Dispute {
    /// From 1.
    pub number: usize,
    pub criterion: String,
    pub a: Option<Finding>,
    pub b: Option<Finding>,
}

pub enum Pair {
    NoJournal,
    Unreplayable(String),
    Replayed { answers: Box<[SideResult; 2]>, prompt_differs: [bool; 2], disputes: Vec<Dispute> },
}

impl Pair {
    pub fn answers(&self) -> Option<&[SideResult; 2]> {
        if let Self::Replayed { answers, .. } = self { Some(answers) } else { None }
    }
}

/// Whether a side decides the run, and the other does not decide it alike.
pub(super) fn differ([a, b]: &[SideResult; 2]) -> bool {
    a.outcome() != b.outcome()
}

/// One pair for each run, in order. With `rerun`, which is told of each, missing trials and commands are run.
pub(super) fn replay_all(
    repo: &Repo,
    config: &Config,
    runs: &[Run],
    sides: &[Side; 2],
    rerun: Option<fn(&str)>,
) -> Result<Vec<Pair>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker {
            store: Store::open(repo, &config.history)?,
            change: None,
            config,
            redactor: crate::secrets::redactor(),
            rerun,
        };
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let own = indexes.map_while(|index| Some((index, runs.get(index)?)));
        let unreplayable = |error: anyhow::Error| Pair::Unreplayable(short(&format!("{error:#}")));
        anyhow::Ok(Vec::from_iter(
            own.map(|(index, run)| (index, worker.pair(run, sides).unwrap_or_else(unreplayable))),
        ))
    };
    // Suites that run side by side may clash over ports and time limits.
    let most = if rerun.is_some() { 1 } else { MAX_THREADS };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(most).min(runs.len());
    let mut pairs = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut pairs = work()?;
        for other in others {
            pairs.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        anyhow::Ok(pairs)
    })?;
    pairs.sort_unstable_by_key(|(index, _)| *index);
    Ok(pairs.into_iter().map(|(_, pair)| pair).collect())
}

struct Worker<'a> {
    config: &'a Config,
    redactor: Redactor,
    rerun: Option<fn(&str)>,
    store: Store,
    /// The latest, whose diff a retry on the same trees can use again.
    change: Option<Rc<Change>>,
}

impl Worker<'_> {
    fn pair(&mut self, run: &Run, sides: &[Side; 2]) -> Result<Pair> {
        let Some(recording) = self.store.recording(run)? else { return Ok(Pair::NoJournal) };
        let latest = self.change.take().filter(|change| change.trees == recording.start.trees);
        let change = &*self.change.insert(latest.map_or_else(|| self.store.change(&recording), Ok)?);
        let progress = |doing: &str| self.rerun.iter().for_each(|tell| tell(&format!("{}: {doing}", run.id)));
        let rerunner = self.rerun.map(|_| Rerunner::new(change, self.config, &self.redactor, &progress));
        let rerun = rerunner.as_ref().map(|rerunner| rerunner as &dyn Rerun);
        let replay = Replay { recording: &recording, files: change.clone(), redactor: &self.redactor, rerun };
        let read = |side: &Side| Reading::of(&replay, &side.members);
        let (a, b) = (read(&sides[0])?, read(&sides[1])?);

        let dispute = |(index, criterion): (usize, &String)| {
            let items = [a.items.get(index), b.items.get(index)];
            let statuses = items.map(|item| item.map_or(Status::Pass, |item| item.status));
            (statuses[0] != statuses[1]).then(|| {
                let [a, b] = items.map(|item| item.map(Finding::from));
                Dispute { number: index + 1, criterion: short(criterion), a, b }
            })
        };
        let answers = Box::new([a.answer.clone(), b.answer.clone()]);
        let criteria = if differ(&answers) { recording.start.task.criteria.as_slice() } else { &[] };
        let disputes = criteria.iter().enumerate().filter_map(dispute).collect();
        Ok(Pair::Replayed { answers, prompt_differs: [a.prompt_differs, b.prompt_differs], disputes })
    }
}
