//! Takes a prepared run to its record.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gitreins_core::finding::Outcome;
use gitreins_core::policy::Note;
use gitreins_core::record::{Ending, Record};
use gitreins_core::run::{Decision, Start};
use gitreins_git::Change;
use gitreins_project::history;
use gitreins_project::tasks::Tasks;
use gitreins_system::reactor;

use super::driver::Driver;
use super::journal::Journal;
use super::reuse::EarlierReplies;
use super::task_lock::TaskLock;
use super::{Observer, Prepared, advice, gate_edits};
use crate::policy::archive;

/// A finished run.
pub struct Judged {
    /// What the history stores.
    pub record: Record,
    /// The outcome, with the findings that it follows from.
    pub decision: Decision,
    /// Its history entry, unless none is kept.
    pub folder: Option<PathBuf>,
    /// Whether every reply of a model came from an earlier run, so that nothing was spent.
    pub reused: bool,
}

impl Prepared {
    /// What the user should know before the run begins.
    pub fn warnings(&self) -> Vec<String> {
        let notes = self.notes.iter().map(advice::describe_note);
        self.warnings.iter().cloned().chain(notes).collect()
    }

    /// An error means that the run has no record, and so no pass. Its journal stays for `--resume`.
    pub fn run(self, observer: &dyn Observer) -> Result<Judged> {
        self.run_and_report(observer, |_| Ok(()))
    }

    /// `report` gets the stored run. Only if it succeeds does a pass open the merge gate or complete the task.
    pub fn run_and_report(
        mut self,
        observer: &dyn Observer,
        report: impl FnOnce(&Judged) -> Result<()>,
    ) -> Result<Judged> {
        self.warnings().iter().for_each(|warning| observer.warning(warning));
        let judged = self.judge(observer)?;
        report(&judged)?;
        if self.order.persist_verdict {
            history::write_merge_gate(self.change.repo(), &judged.record, &self.redactor)?;
        }
        if let Some(task) = self.task.as_ref().filter(|_| self.order.complete && judged.record.passed) {
            Tasks::new(self.change.repo()).mark_complete(task)?;
        }
        Ok(judged)
    }

    fn judge(&mut self, observer: &dyn Observer) -> Result<Judged> {
        let mut journal = self.open_journal(observer)?;
        self.keeping_the_evidence(|run| {
            reactor::block_on(async { Driver::new(run, &mut journal, observer)?.drive().await })
        })?;

        let decision = self.machine.decision();
        let early =
            decision.cut_short.iter().map(|stop| format!("this pass rests on recorded findings: {}", stop.message));
        let overruled = gate_edits::earlier_fail(&self.start).filter(|_| decision.outcome() == Outcome::Complete);
        for warning in early.chain(overruled).chain(self.workspace.side_effects()) {
            observer.warning(&warning);
            self.warnings.push(warning);
        }
        let ending = Ending {
            shadows: self
                .selection
                .shadows
                .iter()
                .map(|shadow| self.ask_shadow(shadow, journal.bytes(), observer))
                .collect(),
            job_id: self.order.job_id.clone(),
            warnings: self.warnings(),
            ..self.ending(&self.start, &decision, &self.notes, &journal)
        };
        let mut record =
            Record { gate_warnings: self.gate_warnings.clone(), ..Record::new(&self.start, &decision, ending) };
        record.replies_from = self.reusable.as_ref().and_then(EarlierReplies::used_run);
        let folder = self
            .store(&mut record, &journal, observer)
            .context("the run has no verdict, because it cannot be stored")?;
        self.task_lock.iter().for_each(TaskLock::clear);
        let reused = self.reusable.as_ref().is_some_and(EarlierReplies::answered_everything);
        Ok(Judged { record, decision, folder, reused })
    }

    /// Saves what a replay will need while `work` goes on.
    fn keeping_the_evidence(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.order.ephemeral {
            return work(self);
        }
        let (repo, trees, stack) =
            (self.change.repo().clone(), self.change.trees.clone(), self.selection.stack.clone());
        stack.iter().try_for_each(|member| archive::keep(&repo, &member.policy))?;
        std::thread::scope(|scope| {
            let kept = scope.spawn(|| Change::keep(&repo, &trees));
            work(self)?;
            // Ctrl-C also reaches git, so a failure gets one more try.
            kept.join().ok().and_then(Result::ok).map_or_else(|| Change::keep(&repo, &trees), Ok)
        })
    }

    pub(super) fn ending<'a>(
        &'a self,
        start: &Start,
        decision: &Decision,
        notes: &[Note],
        journal: &'a Journal,
    ) -> Ending<'a> {
        Ending {
            at: journal.ended_at(),
            worktree: &self.change.repo().root,
            journal: journal.bytes(),
            next: advice::next(start, decision, notes),
            shadows: Vec::new(),
            job_id: None,
            warnings: Vec::new(),
        }
    }

    pub(super) fn store(
        &self,
        record: &mut Record,
        journal: &Journal,
        observer: &dyn Observer,
    ) -> Result<Option<PathBuf>> {
        if let Some((repo, label)) = &self.labelled {
            history::calibration::store(repo, record, journal.bytes(), *label, &self.redactor)?;
        }
        if self.order.ephemeral || !self.config.history.enabled {
            return Ok(None);
        }
        let stored = history::store(
            self.change.repo(),
            &self.config.history,
            record,
            journal.bytes(),
            journal.was_closed,
            &self.redactor,
        )?;
        stored.warnings.iter().for_each(|warning| observer.warning(warning));
        Ok(Some(stored.folder))
    }
}
