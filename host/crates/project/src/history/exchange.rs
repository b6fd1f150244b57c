//! Decides what crosses between this history and a shared one.
//!
//! Only verdicts, labels and the journals of committed work cross. What comes in is untrusted: it is bounded and
//! parsed first, and kept in a ref, never as files. Nothing on either side is replaced but a label by a later one.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::change::MAX_FILE_BYTES;
use gitreins_core::digest;
use gitreins_core::stored::names::{JOURNAL_FILE, VERDICT_FILE};
use gitreins_system::input;

use super::commit::Draft;
use super::layout::{self, MAX_VERDICT_BYTES, Name};
use super::run::Place;
use super::{Filter, Labels, Run, Store};

/// All of a remote's verdicts together; some 200,000 runs.
const MAX_REMOTE_BYTES: usize = 2 << 30;
/// The digits of an id as a judge makes it. A run that must give way to a namesake gets as many more.
const ID_DIGITS: usize = 8;

/// How much a sync moved in one direction.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Counts {
    /// The number of verdicts.
    pub runs: usize,
    /// The number of journals.
    pub journals: usize,
    /// The number of labels.
    pub labels: usize,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Exchanged {
    pub received: Counts,
    pub sent: Counts,
    /// Journals that stay here because their work is uncommitted.
    pub withheld: usize,
    pub warnings: BTreeSet<String>,
}

impl Exchanged {
    /// What an earlier round received is kept, and what it meant to send is sent by this one.
    pub(super) fn add_round(&mut self, mut round: Self) {
        self.received.runs += round.received.runs;
        self.received.journals += round.received.journals;
        self.received.labels += round.received.labels;
        (self.sent, self.withheld) = (round.sent, round.withheld);
        self.warnings.append(&mut round.warnings);
    }
}

/// What makes two entries one run, under whichever name each side keeps it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    short: Name,
    verdict_sha256: String,
}

impl Identity {
    fn of(name: &Name, verdict: &[u8]) -> Self {
        let short = Name { day: name.day.clone(), id: name.id.chars().take(ID_DIGITS).collect() };
        Self { short, verdict_sha256: digest::sha256(verdict) }
    }
}

/// One of the two histories.
struct Side<'a> {
    names: HashSet<Name>,
    runs: HashMap<Identity, Name>,
    labels: Labels,
    draft: &'a mut Draft,
    added: Counts,
}

impl<'a> Side<'a> {
    fn new(names: HashSet<Name>, labels: Labels, draft: &'a mut Draft) -> Self {
        Self { names, runs: HashMap::new(), labels, draft, added: Counts::default() }
    }

    fn add_run(
        &mut self,
        name: &Name,
        identity: &Identity,
        verdict: &[u8],
        warnings: &mut BTreeSet<String>,
    ) -> Result<Name> {
        let id = format!("{}{}", identity.short.id, &identity.verdict_sha256[..ID_DIGITS]);
        let free =
            [name.clone(), Name { day: name.day.clone(), id }].into_iter().find(|name| !self.names.contains(name));
        let free = free.context("its id is taken by other runs")?;
        if free != *name {
            warnings.insert(format!("two different runs are named {name}; both are kept, one as {free}"));
        }
        self.draft.add(format!("{free}/{VERDICT_FILE}"), verdict)?;
        self.names.insert(free.clone());
        self.runs.insert(identity.clone(), free.clone());
        self.added.runs += 1;
        Ok(free)
    }

    fn add_journal(&mut self, name: &Name, run: &Run, journal: &[u8]) -> Result<()> {
        let limit = MAX_FILE_BYTES as usize;
        ensure!(journal.len() <= limit, "its journal is larger than the limit of {}", input::size(limit));
        ensure!(Some(digest::sha256(journal)) == run.journal_sha256, "its journal does not match its verdict");
        self.draft.add(format!("{name}/{JOURNAL_FILE}"), journal)?;
        self.added.journals += 1;
        Ok(())
    }

    fn take_later_labels(&mut self, other: &Side) -> Result<()> {
        for (identity, name) in &self.runs {
            let theirs = other.runs.get(identity).and_then(|name| other.labels.latest.get(name));
            if let Some(later) = theirs.filter(|theirs| Some(*theirs) > self.labels.latest.get(name)) {
                super::labels::add_to_draft(*later, self.draft, name)?;
                self.added.labels += 1;
            }
        }
        Ok(())
    }
}

struct Merge<'a> {
    store: &'a Store,
    here: Side<'a>,
    there: Side<'a>,
    /// Runs whose journal the remote has.
    journals_there: HashSet<Identity>,
    /// Runs that were received before their work was committed.
    journals_awaited: HashSet<Identity>,
    withheld: usize,
    /// What the ignored `.env` files hold now. A run may not have known it.
    private_values: Vec<String>,
    warnings: BTreeSet<String>,
}

/// Fills the drafts with what each side lacks. `tip` is the shared ref's commit.
pub fn exchange(store: &Store, tip: Option<&str>, incoming: &mut Draft, outgoing: &mut Draft) -> Result<Exchanged> {
    let (entries, labels) = match tip {
        Some(tip) => {
            let tree = store.objects.commit(tip)?.context("its shared ref is no commit")?.tree;
            (layout::in_tree(&store.objects, &tree)?, Labels::in_tree(&store.objects, &tree)?)
        }
        None => Default::default(),
    };
    let listing = store.runs(&Filter::default())?;
    let mut merge = Merge {
        store,
        here: Side::new(store.names()?, store.labels()?, incoming),
        there: Side::new(entries.iter().map(|(name, _)| name.clone()).collect(), labels, outgoing),
        journals_there: HashSet::new(),
        journals_awaited: HashSet::new(),
        withheld: 0,
        private_values: crate::dotenv::private_values(&store.repo, &store.history.path, ""),
        warnings: BTreeSet::new(),
    };
    let unsent =
        listing.unreadable.iter().chain(&merge.here.labels.unreadable).map(|fault| format!("not sent: {fault}"));
    merge
        .warnings
        .extend(unsent.chain(merge.there.labels.unreadable.iter().map(|fault| format!("not received: {fault}"))));

    let ours: Vec<_> = listing.runs.iter().filter_map(|run| Some((run, merge.identify(run)?))).collect();
    merge.receive_all(&entries)?;
    for (run, identity) in ours {
        if let Err(error) = merge.send(run, &identity) {
            merge.warnings.insert(format!("not sent in full: {}: {error:#}", run.path()));
        }
    }
    let Merge { mut here, mut there, withheld, warnings, .. } = merge;
    here.take_later_labels(&there)?;
    there.take_later_labels(&here)?;
    Ok(Exchanged { received: here.added, sent: there.added, withheld, warnings })
}

impl Merge<'_> {
    /// `None` if the run has been pruned since it was listed.
    fn identify(&mut self, run: &Run) -> Option<Identity> {
        let identity = Identity::of(&run.name(), &self.store.verdict_bytes(run).ok()?);
        self.here.runs.insert(identity.clone(), run.name());
        if matches!(&run.place, Place::Received(tree) if !self.has_journal(tree)) {
            self.journals_awaited.insert(identity.clone());
        }
        Some(identity)
    }

    fn has_journal(&self, tree: &str) -> bool {
        self.store.objects.find(tree, JOURNAL_FILE, false).is_ok_and(|entry| entry.is_some())
    }

    fn receive_all(&mut self, entries: &[(Name, String)]) -> Result<()> {
        let mut bytes = 0;
        for (name, tree) in entries {
            let object = self.store.objects.get(&format!("{tree}:{VERDICT_FILE}"))?;
            let Some(object) = object else { continue };
            bytes += object.size;
            ensure!(
                bytes <= MAX_REMOTE_BYTES as u64,
                "its verdicts exceed the limit of {}",
                input::size(MAX_REMOTE_BYTES)
            );
            let verdict = object.bytes.filter(|bytes| bytes.len() <= MAX_VERDICT_BYTES);
            let verdict =
                verdict.with_context(|| format!("it is larger than the limit of {}", input::size(MAX_VERDICT_BYTES)));
            if let Err(error) = verdict.and_then(|verdict| self.receive(name, tree, &verdict)) {
                self.warnings.insert(format!("not received in full: {name}: {error:#}"));
            }
        }
        Ok(())
    }

    fn receive(&mut self, name: &Name, tree: &str, verdict: &[u8]) -> Result<()> {
        let identity = Identity::of(name, verdict);
        self.there.runs.insert(identity.clone(), name.clone());
        let has_journal = self.has_journal(tree);
        if has_journal {
            self.journals_there.insert(identity.clone());
        }
        let known = self.here.runs.get(&identity).cloned();
        if known.is_some() && !(has_journal && self.journals_awaited.remove(&identity)) {
            return Ok(());
        }
        let Some(run) = Run::parse(name, Place::Received(tree.into()), verdict)? else { bail!("it is no verdict") };
        let ours = known.map_or_else(|| self.here.add_run(name, &identity, verdict, &mut self.warnings), Ok)?;
        let journal = layout::read_blob(&self.store.objects, &format!("{tree}:{JOURNAL_FILE}"), usize::MAX)?;
        journal.map_or(Ok(()), |journal| self.here.add_journal(&ours, &run, &journal))
    }

    fn send(&mut self, run: &Run, identity: &Identity) -> Result<()> {
        let theirs = match self.there.runs.get(identity) {
            Some(name) => name.clone(),
            None => self.there.add_run(&run.name(), identity, &self.store.verdict_bytes(run)?, &mut self.warnings)?,
        };
        let Some(tree) = &run.tree else { return Ok(()) };
        if self.journals_there.contains(identity) || self.journals_awaited.contains(identity) {
            return Ok(());
        }
        if !run.committed && !self.store.commits.hold(&self.store.objects, tree) {
            self.withheld += 1;
            return Ok(());
        }
        let Some(journal) = self.store.journal(run)? else { return Ok(()) };
        for value in &self.private_values {
            let quoted = serde_json::to_string(value)?;
            let escaped = &quoted[1..quoted.len() - 1];
            if memchr::memmem::find(&journal, escaped.as_bytes()).is_some() {
                let task = format!("{} {} {}", run.task_id, run.task_title, self.store.verdict(run)?["task_criteria"]);
                ensure!(task.contains(escaped), "its journal holds a value from an ignored .env file");
            }
        }
        self.there.add_journal(&theirs, run, &journal)
    }
}
