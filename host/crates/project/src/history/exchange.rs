//! Decides what crosses between this history and a shared one.
//!
//! A verdict and its journal cross only if their work is committed and neither holds a secret. Of any other run, only
//! the verdict's outline and the label do. What comes in is untrusted: it is bounded and parsed first, and kept in a ref,
//! never as files. Nothing on either side is replaced but a label by a later one, and an outline by its verdict.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::change::{MAX_FILE_BYTES, Trees};
use gitreins_core::digest;
use gitreins_core::redact::Redactor;
use gitreins_core::stored::names::{JOURNAL_FILE, VERDICT_FILE};
use gitreins_core::task::Subject;
use gitreins_system::{input, secrets};
use serde_json::Value;

use super::commit::Draft;
use super::layout::{self, MAX_VERDICT_BYTES, Name};
use super::run::{Place, json_text};
use super::{Filter, Labels, Run, RunKind, Store, foreign, outline};
use crate::private::{Private, Search};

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
        Self { short, verdict_sha256: outline::whole_sha256(verdict).unwrap_or_else(|| digest::sha256(verdict)) }
    }
}

/// One of the two histories.
struct Side<'a> {
    names: HashSet<Name>,
    runs: HashMap<Identity, Name>,
    /// Those of `runs` of which it has only the outline.
    outlines: HashSet<Identity>,
    labels: Labels,
    draft: &'a mut Draft,
    added: Counts,
}

impl<'a> Side<'a> {
    fn new(names: HashSet<Name>, labels: Labels, draft: &'a mut Draft) -> Self {
        Self { names, runs: HashMap::new(), outlines: HashSet::new(), labels, draft, added: Counts::default() }
    }

    /// Notes that this side has `verdict`, which may be an outline.
    fn note(&mut self, identity: &Identity, name: &Name, verdict: &[u8]) {
        if !self.has_whole(identity) {
            self.runs.insert(identity.clone(), name.clone());
            match outline::whole_sha256(verdict) {
                Some(_) => self.outlines.insert(identity.clone()),
                None => self.outlines.remove(identity),
            };
        }
    }

    fn has_whole(&self, identity: &Identity) -> bool {
        self.runs.contains_key(identity) && !self.outlines.contains(identity)
    }

    /// Adds `verdict` if the run is new here, or if it is the whole of an outline. Gives the run's name on this side.
    fn add_run(
        &mut self,
        name: &Name,
        identity: &Identity,
        verdict: &[u8],
        warnings: &mut BTreeSet<String>,
    ) -> Result<Name> {
        if let Some(known) = self.runs.get(identity).cloned() {
            if !self.has_whole(identity) && outline::whole_sha256(verdict).is_none() {
                self.draft.add(format!("{known}/{VERDICT_FILE}"), verdict)?;
                self.note(identity, &known, verdict);
            }
            return Ok(known);
        }
        let id = format!("{}{}", identity.short.id, &identity.verdict_sha256[..ID_DIGITS]);
        let free =
            [name.clone(), Name { day: name.day.clone(), id }].into_iter().find(|name| !self.names.contains(name));
        let free = free.context("its id is taken by other runs")?;
        if free != *name {
            warnings.insert(format!("two different runs are named {name}; both are kept, one as {free}"));
        }
        self.draft.add(format!("{free}/{VERDICT_FILE}"), verdict)?;
        self.names.insert(free.clone());
        self.note(identity, &free, verdict);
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
    /// The secrets and private values of this moment. A run may not have known them.
    redactor: Redactor,
    private: Private,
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
    let listing = store.runs(&Filter::of_kind(RunKind::Any))?;
    let mut merge = Merge {
        store,
        here: Side::new(store.names()?, store.labels()?, incoming),
        there: Side::new(entries.iter().map(|(name, _)| name.clone()).collect(), labels, outgoing),
        journals_there: HashSet::new(),
        journals_awaited: HashSet::new(),
        withheld: 0,
        redactor: secrets::in_environment(),
        private: Search::begin(&store.repo, &store.history.path).finish(&store.objects)?,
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
        let verdict = self.store.verdict_bytes(run).ok()?;
        let identity = Identity::of(&run.name(), &verdict);
        self.here.note(&identity, &run.name(), &verdict);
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
        self.there.note(&identity, name, verdict);
        let has_journal = self.has_journal(tree);
        if has_journal {
            self.journals_there.insert(identity.clone());
        }
        let is_news = !self.here.runs.contains_key(&identity)
            || (has_journal && self.journals_awaited.remove(&identity))
            || (self.there.has_whole(&identity) && !self.here.has_whole(&identity));
        if !is_news {
            return Ok(());
        }
        let Some(run) = Run::parse(name, Place::Received(tree.into()), verdict)? else { bail!("it is no verdict") };
        let ours = self.here.add_run(name, &identity, verdict, &mut self.warnings)?;
        let journal = layout::read_blob(&self.store.objects, &format!("{tree}:{JOURNAL_FILE}"), usize::MAX)?;
        journal.map_or(Ok(()), |journal| self.here.add_journal(&ours, &run, &journal))
    }

    fn send(&mut self, run: &Run, identity: &Identity) -> Result<()> {
        let lacks_verdict = !self.there.runs.contains_key(identity)
            || (self.here.has_whole(identity) && !self.there.has_whole(identity));
        let lacks_journal =
            run.ours && !self.journals_there.contains(identity) && !self.journals_awaited.contains(identity);
        if !lacks_verdict && !lacks_journal {
            return Ok(());
        }
        let verdict = self.store.verdict_bytes(run)?;
        let fields: Value = serde_json::from_slice(json_text(&verdict))?;
        // Its criteria are the user's prompts.
        if !fields["request"].is_null() {
            return Ok(());
        }
        let is_held = |tree: &String| run.committed || self.store.commits.hold(&self.store.objects, tree);
        let is_committed = run.tree.as_ref().is_none_or(is_held);
        let redactor = self.redactor_for(run, &fields, is_committed);
        let cleared = if is_committed { self.clear(run, fields, &redactor) } else { Ok(None) };

        let is_whole = is_committed && cleared.is_ok();
        let sent = if is_whole || !self.here.has_whole(identity) { verdict } else { outline::of(&verdict, &redactor)? };
        let theirs = self.there.add_run(&run.name(), identity, &sent, &mut self.warnings)?;
        self.withheld += usize::from(lacks_journal && !is_committed);
        let journal = cleared?.filter(|_| lacks_journal);
        journal.map_or(Ok(()), |journal| self.there.add_journal(&theirs, run, &journal))
    }

    /// What the run's task spells out is public, and so is what its work does, once that is committed.
    fn redactor_for(&self, run: &Run, verdict: &Value, is_committed: bool) -> Redactor {
        let tree = |field: &str| verdict[field].as_str().filter(|_| is_committed).unwrap_or_default().to_owned();
        let trees = Trees { tree: tree("tree"), base_tree: tree("base_tree"), ..Trees::default() };
        let task =
            Subject { id: run.task_id.clone(), title: run.task_title.clone(), criteria: foreign::criteria(verdict) };
        let mut redactor = self.redactor.clone();
        self.private.teach(&mut redactor, &trees, &task);
        redactor
    }

    /// The run's journal, if this machine has it. An error if it or the verdict holds a secret.
    fn clear(&self, run: &Run, mut verdict: Value, redactor: &Redactor) -> Result<Option<Vec<u8>>> {
        let journal = self.store.journal(run)?;
        let lines = journal.iter().flat_map(|journal| journal.split(|&byte| byte == b'\n'));
        let mut events = lines
            .map(|line| serde_json::from_slice(line).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(line))));
        ensure!(
            !redactor.json(&mut verdict) && !events.any(|mut event| redactor.json(&mut event)),
            "it holds a secret, or a value of a variable or an ignored file, so only its outcome is shared"
        );
        Ok(journal)
    }
}
