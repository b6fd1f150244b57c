//! What becomes of a killed run: it goes on if nothing has changed, or gets its record when a new one begins.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::change::Source;
use gitreins_core::record::Record;
use gitreins_core::run::{Closing, Entry, Event, Machine, Recording, Request, Start};
use gitreins_core::stop::Stop;
use gitreins_core::stored::seal;
use gitreins_core::text;
use gitreins_git::Change;
use gitreins_project::config::CapFlags;

use super::journal::Journal;
use super::task_lock::TaskLock;
use super::{Observer, Order, Prepared, models};
use crate::checks::Scope;
use crate::policy::archive::Archive;

/// The journal of a run that was killed.
pub(super) struct Killed {
    pub bytes: Vec<u8>,
    pub recording: Recording,
}

impl Killed {
    /// Also gives `order` the flags that chose the killed run's change, so that they need not be typed again.
    pub fn find(task_lock: &TaskLock, order: &mut Order) -> Result<Self> {
        let id = order.target.id();
        let bytes = task_lock
            .left_behind()?
            .with_context(|| format!("task {id} has no killed run to resume; judge it without --resume"))?;
        let recording = unedited(&bytes).with_context(|| {
            format!("cannot resume from {}; judge again without --resume", task_lock.journal.display())
        })?;
        let (start, flags) = (&recording.start, &mut order.flags);
        flags.base = flags.base.take().or(start.trees.base.clone());
        flags.trust_worktree |= start.trust_worktree;
        match start.source {
            Source::Revision => flags.rev = flags.rev.take().or(start.trees.head.clone()),
            Source::Staged => flags.scope = Some(Scope::Staged),
            Source::WorkingTree => {}
        }
        Ok(Self { bytes, recording })
    }

    /// The run goes on under its own policies and caps, so flags may repeat them but not change them.
    pub fn check_same(&self, now: &Start, order: &Order, change: &Change) -> Result<()> {
        let then = &self.recording.start;
        if now.trees.tree != then.trees.tree {
            let paths = change.objects.changes(&then.trees.tree, &now.trees.tree).unwrap_or_default();
            let paths: Vec<String> = paths.into_iter().map(|changed| changed.path).collect();
            bail!(
                "cannot resume: the tree has changed since the run began ({}); judge again without --resume",
                text::some_of(&paths)
            );
        }
        let names_policies = !order.flags.policy.policies.is_empty() || !order.flags.policy.settings.is_empty();
        let names_caps = order.flags.caps != CapFlags::default();
        let compared = [
            ("base", now.trees.base_tree == then.trees.base_tree),
            ("criteria", now.criteria_sha256 == then.criteria_sha256),
            ("guards", now.gate_sha256 == then.gate_sha256),
            ("model", models::are_the_same(now, then)),
            (
                "sandbox",
                now.sandbox == then.sandbox && then.model_shell.is_none_or(|shell| now.model_shell == Some(shell)),
            ),
            ("policies", !names_policies || now.policies == then.policies),
            ("caps", !names_caps || now.caps == then.caps),
        ];
        for (what, same) in compared {
            ensure!(same, "cannot resume with a change to the run's {what}; undo it, or judge again without --resume");
        }
        Ok(())
    }
}

fn unedited(journal: &[u8]) -> Result<Recording> {
    let recording = Recording::parse(journal)?;
    seal::check(journal, recording.start.format_version).map(|()| recording)
}

impl Prepared {
    /// The journal that this run appends to: the one that it resumes, or a new one in place of any left behind.
    pub(super) fn open_journal(&self, observer: &dyn Observer) -> Result<Journal> {
        let path = self.task_lock.as_ref().map(|task_lock| task_lock.journal.as_path());
        if let Some(bytes) = &self.resumed {
            return Journal::reopen(path, bytes, &self.redactor);
        }
        if let Some(task_lock) = self.task_lock.as_ref().filter(|task_lock| task_lock.journal.exists()) {
            if let Err(error) = self.record_killed_run(task_lock, observer) {
                let aside =
                    task_lock.journal.with_extension(format!("{}.unread", chrono::Utc::now().timestamp_micros()));
                std::fs::rename(&task_lock.journal, &aside)
                    .with_context(|| format!("cannot move {}", task_lock.journal.display()))?;
                observer.warning(&format!(
                    "a killed run cannot be recorded, so its journal is kept as {}: {error:#}",
                    aside.display()
                ));
            }
            task_lock.clear();
        }
        Journal::create(path, &self.start, &self.redactor)
    }

    /// Gives a killed run that nobody resumed its record, before a new run takes its place.
    fn record_killed_run(&self, task_lock: &TaskLock, observer: &dyn Observer) -> Result<()> {
        let bytes = task_lock.left_behind()?.unwrap_or_default();
        let Recording { start, entries } = unedited(&bytes)?;
        let change = Rc::new(Change::recorded(&self.change.objects, start.trees.clone()));
        let mut machine = Machine::start_again(
            &start,
            &entries,
            &Archive::new(&self.runtime).stack(&change, &start.policies)?,
            change.clone(),
            &self.redactor,
        )?;
        entries.iter().try_for_each(|entry| machine.apply(entry))?;

        let mut journal = Journal::reopen(Some(&task_lock.journal), &bytes, &self.redactor)?;
        let killed = Stop::new(Stop::INTERRUPTED, "the run was killed, and a new one began in its place");
        while *machine.request() != Request::Done {
            let event = match machine.request() {
                Request::Close => Event::Closed(Closing { halt: Some(killed.clone()), ..Closing::default() }),
                _ => Event::Halted(killed.clone()),
            };
            let entry = Entry { syntax: machine.take_syntax_answers(), ..Entry::at(machine.spent().elapsed_ms, event) };
            journal.append(&entry)?;
            machine.apply(&entry)?;
        }
        let decision = machine.decision();
        let mut record = Record::new(&start, &decision, self.ending(&start, &decision, &[], &journal));
        self.store(&mut record, &journal, observer).map(drop)
    }
}
