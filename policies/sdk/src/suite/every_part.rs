//! Checks that the tests notice each hunk of the change, and gross faults in its new lines.

use std::rc::Rc;

use super::mutants::{self, Mutant};
use super::ran::Ran;
use super::{Checked, Settings, Suite, limited};
use crate::inquiry::{Content, Edit};
use crate::text::some_of;
use crate::{ChangeKind, Run, Side, Status};

/// With their repeats, and the mutants, they stay within the trials that one policy may ask for.
const MAX_HUNKS: usize = 100;

/// What one sentence may still spend on faulty trees.
pub(super) struct Allowance {
    mutants: usize,
    /// Mutants that do not build are not counted among those tried, up to as many again.
    attempts: usize,
    time_ms: u64,
}

impl Allowance {
    pub(super) fn new(settings: &Settings) -> Self {
        let mutants = settings.mutants as usize;
        Self { mutants, attempts: mutants * 2, time_ms: u64::from(settings.mutant_seconds) * 1000 }
    }

    pub(super) fn has_time(&self) -> bool {
        self.time_ms > 0
    }

    pub(super) fn has_a_mutant_left(&self, tried: usize) -> bool {
        self.has_time() && self.attempts > 0 && tried < self.mutants
    }
}

impl Suite {
    /// Undoing any one hunk of source makes the command fail, and so does each of a few mutants.
    pub async fn notices_every_part(&self, run: &dyn Run) -> Checked {
        let parts = self.parts(run);
        if parts.is_empty() {
            return Checked::new(Status::Fail, "the change holds no code for the tests to notice".into(), &[]);
        }
        let control = self.control(run).await;
        if let Some(unusable) = self.unusable(&control) {
            return unusable;
        }
        let (mut allowance, mut results) = (Allowance::new(&self.settings), Vec::new());
        for (place, edit) in parts.iter().take(MAX_HUNKS) {
            if allowance.has_time() {
                let fault = format!("{place} undone");
                results.push((self.try_fault(run, &fault, edit, &control, &mut allowance).await, fault));
            }
        }
        let undone = results.len();
        let hunks =
            self.sources(run).iter().flat_map(|source| source.hunks.iter().map(|hunk| mutants::of(source, hunk)));
        let mutants: Vec<_> = mutants::in_turns(hunks.collect()).into_iter().filter(|mutant| mutant.is_gross).collect();
        let all_noticed = results.iter().all(|(ran, _)| ran.failed());
        for mutant in mutants.iter().filter(|_| all_noticed) {
            if allowance.has_a_mutant_left(results.len() - undone) {
                let ran = self.try_mutant(run, mutant, &control, &mut allowance).await;
                if !ran.failed() || ran.shows_a_failing_test(&control) {
                    results.push((ran, mutant.description.clone()));
                }
            }
        }
        let tried = results.len() - undone;
        let tally = format!("{undone} of {} hunks undone, {tried} of {} mutants tried", parts.len(), mutants.len());
        let (missed, faults): (Vec<&Ran>, Vec<_>) =
            results.iter().filter(|(ran, _)| ran.passed()).map(|(ran, fault)| (&**ran, fault.clone())).unzip();
        if let Some(first) = missed.first() {
            let detail =
                format!("{} still passes with {} ({tally})", self.name(), some_of(faults.into_iter(), missed.len()));
            return self
                .if_own_tree_ran(run, first, &self.code_paths(), Checked::new(Status::Fail, detail, &missed))
                .await;
        }
        if let Some((ran, fault)) = results.iter().find(|(ran, _)| !ran.failed()) {
            return Checked::new(Status::Unverified, format!("with {fault}, {} {ran}", self.name()), &[ran]);
        }
        if undone < parts.len() {
            let detail = format!("the change is too large for mutant_seconds, or for {MAX_HUNKS} hunks ({tally})");
            return Checked::new(Status::Unverified, detail, &[]);
        }
        let runs: Vec<&Ran> = [&*control].into_iter().chain(results.iter().map(|(ran, _)| &**ran)).collect();
        Checked::new(Status::Pass, format!("{} {control}, and failed each time: {tally}", self.name()), &runs)
    }

    /// Each hunk of source with the edit that undoes it. Other files count, whole, only where no source changed.
    fn parts(&self, run: &dyn Run) -> Vec<(String, Edit)> {
        let sources = self.sources(run);
        let hunks =
            sources.iter().flat_map(|source| source.hunks.iter().map(|hunk| (source.place(hunk), source.undo(hunk))));
        let mut parts: Vec<_> = hunks.collect();
        let has_hunks = !parts.is_empty();
        for file in self.split.code().filter(|file| sources.iter().all(|source| source.path != file.path)) {
            let is_unread_source =
                file.kind != ChangeKind::Deleted && crate::source::Language::of(&file.path).is_some();
            if is_unread_source || !has_hunks {
                parts.push((file.path.clone(), Edit { path: file.path.clone(), content: Content::Copied(Side::Base) }));
            }
        }
        parts
    }

    pub(super) async fn try_mutant(
        &self,
        run: &dyn Run,
        mutant: &Mutant,
        control: &Ran,
        allowance: &mut Allowance,
    ) -> Rc<Ran> {
        allowance.attempts -= 1;
        self.try_fault(run, &mutant.description, &mutant.edit, control, allowance).await
    }

    async fn try_fault(
        &self,
        run: &dyn Run,
        fault: &str,
        edit: &Edit,
        control: &Ran,
        allowance: &mut Allowance,
    ) -> Rc<Ran> {
        let trial = self.trial(&format!("the tests with {fault}"), Side::Snapshot, [edit.clone()]);
        let ran = self.confirmed(run, &limited(trial, control)).await;
        allowance.time_ms = allowance.time_ms.saturating_sub(ran.spent_ms);
        ran
    }
}
