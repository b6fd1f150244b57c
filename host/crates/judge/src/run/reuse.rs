//! The stored verdict that a run would only pay for again.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use gitreins_core::digest;
use gitreins_core::finding::{Item, Outcome};
use gitreins_core::policy::Member;
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Recording, Replay, Start};
use gitreins_core::stored::label::Label;
use gitreins_git::Change;
use gitreins_project::config::History;
use gitreins_project::history::{Filter, Run, Store};
use serde_json::{Value, json};

use super::last_word::{Covering, last_word};
use super::start::TIME_LIMIT;
use super::{Judged, Prepared};

/// What two runs must share for one's verdict to stand for the other.
fn terms(start: &Start) -> Value {
    let Start { trees, criteria_sha256, gate_sha256, test_command, policies, trust_worktree, sandbox, .. } = start;
    json!([trees.tree, trees.base_tree, criteria_sha256, gate_sha256, test_command, policies, trust_worktree, sandbox])
}

fn messages(start: &Start) -> Vec<&str> {
    start.commits.iter().flatten().map(|commit| commit.message.as_str()).collect()
}

/// The last run on the terms of `now`, if its verdict stands. An error says why the history cannot be relied on.
pub(super) fn find(
    now: &Start,
    stack: &[Member],
    change: &Rc<Change>,
    history: &History,
    redactor: &Redactor,
) -> Result<Option<Judged>> {
    let store = Store::open(change.repo(), history)?;
    let listing = store.runs(&Filter { task: Some(now.task.id.clone()), ..Filter::default() })?;
    let mut covering = Vec::new();
    for run in listing.runs.into_iter().filter(|run| !run.guards_only && run.tree.as_ref() == Some(&now.trees.tree)) {
        if terms(&recording(&store, &run)?.start) == terms(now) {
            covering.push(Covering { record: store.record(&run)?.context("a run has no record")?, run });
        }
    }
    let Some(Covering { run, record }) = last_word(change.repo(), &store, &covering) else { return Ok(None) };
    let labels = store.labels()?;
    let later = listing.unreadable.iter().filter(|fault| !fault.is_from_before(&run.day));
    if let Some(fault) = later.chain(labels.unreadable.iter().filter(|fault| fault.belongs_to(run))).next() {
        bail!("cannot read {fault}");
    }

    let Recording { start, entries } = recording(&store, run)?;
    let is_labelled = |label| covering.iter().any(|it| labels.of(&it.run) == Some(label));
    let stands = match run.outcome {
        // Committing the work changes nothing that was judged. Rewording a commit may.
        Outcome::Complete => {
            (labels.of(run) == Some(Label::Pass) || !is_labelled(Label::Fail))
                && messages(now).starts_with(&messages(&start))
        }
        // A new commit may be just what was missing, and finding out is free where no model was asked.
        Outcome::Incomplete => {
            labels.of(run) != Some(Label::Pass) && (record.usage.turns > 0 || messages(now) == messages(&start))
        }
        Outcome::Unobtained => false,
    };
    if !stands {
        return Ok(None);
    }

    // The record is only a claim, which the policies must bear out. The stored criteria may be redacted.
    let start = Start { task: now.task.clone(), commits: now.commits.clone(), ..start };
    let replay = Replay { recording: &Recording { start, entries }, files: change.clone(), redactor, rerun: None };
    let statuses = |items: &[Item]| items.iter().map(|item| item.status).collect::<Vec<_>>();
    let decision = replay.under(stack)?.result.ok().filter(|decision| {
        let outcome = decision.outcome();
        (record.outcome, record.passed) == (outcome, outcome == Outcome::Complete)
            && statuses(&decision.items) == statuses(&record.items)
    });
    let folder = Some(history.path.join(run.path())).filter(|folder| folder.exists());
    Ok(decision.map(|decision| Judged { record: record.clone(), decision, folder, reused: true }))
}

fn recording(store: &Store, run: &Run) -> Result<Recording> {
    store.recording(run)?.with_context(|| format!("the run {} has no journal on this machine", run.id))
}

impl Prepared {
    /// Whether an earlier run will stand in for this one.
    pub fn reuses_a_run(&self) -> bool {
        self.reusable.is_some()
    }

    /// Identifies all that could make this run end otherwise than an earlier one, the caps and the model included.
    pub fn terms_sha256(&self) -> String {
        let mut caps = self.start.caps.clone();
        if caps.sources.get("max_time").is_some_and(|source| source == TIME_LIMIT) {
            caps.max_time_ms = None;
        }
        let Start { model, named_models, .. } = &self.start;
        digest::sha256(json!([terms(&self.start), messages(&self.start), caps, model, named_models]).to_string())
    }
}
