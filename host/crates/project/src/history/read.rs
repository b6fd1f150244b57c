//! Reads the history as one list, wherever its entries are kept. Reading changes nothing.
//!
//! An entry is known by its day and id. Its folder comes first, then gitreins's refs, then what `sync` received.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gitreins_core::change::Kind;
use gitreins_core::finding::Item;
use gitreins_core::record::Record;
use gitreins_core::run::Recording;
use gitreins_core::stored::journal;
use gitreins_core::stored::names::{JOURNAL_FILE, VERDICT_FILE};
use gitreins_core::{digest, text};
use gitreins_git::{Objects, Repo};
use serde_json::Value;

use super::layout::{self, GITREINS_BRANCH, GITREINS_REF, LOCAL_REF, MAX_VERDICT_BYTES, Name};
use super::run::{Place, json_text};
use super::trees::Commits;
use super::{Filter, Run, Unreadable, foreign};
use crate::config::History;

pub(super) const DEFAULT_FOLDER: &str = ".gitreins/history";
const TRACKING_REFS: [&str; 2] = ["refs/remotes/*/gitreins/history", "refs/remotes/*/gitreins"];

/// One thread's view of the history. The refs are read once, when they are first needed.
pub struct Store {
    pub(super) repo: Repo,
    pub(super) history: History,
    pub(super) objects: Rc<Objects>,
    pub(super) commits: Commits,
    tips: OnceCell<Vec<Tip>>,
}

/// A ref and its tree.
struct Tip {
    name: String,
    tree: String,
}

/// The runs that a filter lets through.
#[derive(Debug, Default)]
pub struct Listing {
    /// Newest first.
    pub runs: Vec<Run>,
    /// The entries that were left out because they cannot be read.
    pub unreadable: Vec<Unreadable>,
}

impl Store {
    /// Opens the history of `repo`. An absent folder is an empty history.
    pub fn open(repo: &Repo, history: &History) -> Result<Self> {
        if let Err(error) = std::fs::read_dir(&history.path) {
            let is_absent = error.kind() == std::io::ErrorKind::NotFound;
            ensure!(is_absent, "cannot read the history folder {}: {error}", history.path.display());
        }
        let (objects, commits) = (Objects::new(repo), Commits::new(repo, history));
        Ok(Self { repo: repo.clone(), history: history.clone(), objects, commits, tips: OnceCell::new() })
    }

    /// Lists the runs that `filter` lets through, from the folder and from git.
    pub fn runs(&self, filter: &Filter) -> Result<Listing> {
        let filter = filter.resolved(&self.repo)?;
        let mut listing = Listing::default();
        for copies in self.copies(&mut listing.unreadable)?.chunk_by(|a, b| a.0 == b.0) {
            listing
                .runs
                .extend(self.first_readable(copies, &mut listing.unreadable).filter(|run| filter.admits_run(run)));
        }
        listing.runs.sort_unstable_by(|a, b| (b.time, &b.id).cmp(&(a.time, &a.id)));
        Ok(listing)
    }

    /// The one run that an id, the start of an id, `DAY/ID` or the path of its folder names.
    pub fn find(&self, typed: &str) -> Result<Run> {
        let mut parts = typed.trim().trim_end_matches(VERDICT_FILE).trim_end_matches('/').rsplit('/');
        let (id, day) = (parts.next().unwrap_or_default().to_lowercase(), parts.next());
        ensure!(!id.is_empty(), "name a run by its id; `report` lists them");
        let mut copies = self.copies(&mut Vec::new())?;
        copies.retain(|(name, _)| name.id.to_lowercase().starts_with(&id) && day.is_none_or(|day| day == name.day));
        if copies.iter().any(|(name, _)| name.id == id) {
            copies.retain(|(name, _)| name.id == id);
        }
        let mut names: Vec<_> = copies.iter().map(|(name, _)| name.to_string()).collect();
        names.dedup();
        ensure!(names.len() < 2, "{typed} could be any of {}; name one of them", text::some_of(&names));
        let mut unreadable = Vec::new();
        match (self.first_readable(&copies, &mut unreadable), unreadable.first()) {
            (Some(run), _) => Ok(run),
            (None, Some(fault)) => bail!("cannot read the run {fault}"),
            (None, None) => bail!("there is no run {typed} in the history; `report` lists the runs"),
        }
    }

    /// `None` for a run of gitreins.
    pub fn record(&self, run: &Run) -> Result<Option<Record>> {
        run.ours.then(|| self.parsed(run)).transpose()
    }

    /// The run's `verdict.json`, whoever wrote it.
    pub fn verdict(&self, run: &Run) -> Result<Value> {
        self.parsed(run)
    }

    /// The run's findings, whoever wrote it.
    pub fn items(&self, run: &Run) -> Result<Vec<Item>> {
        Ok(match self.record(run)? {
            Some(record) => record.items,
            None => foreign::items(&self.verdict(run)?),
        })
    }

    /// The run's journal, if this machine has one. One that is not the recorded one is an error.
    pub fn recording(&self, run: &Run) -> Result<Option<Recording>> {
        let Some(bytes) = self.journal(run)? else { return Ok(None) };
        ensure!(
            run.journal_sha256 == Some(digest::sha256(&bytes)),
            "its journal does not match the digest in its verdict, so one of them was changed or damaged"
        );
        Recording::parse(&bytes).context("its journal cannot be read").map(Some)
    }

    /// The journal beside the verdict, intact or not, else a copy from git. `None` if this machine has none.
    pub(super) fn journal(&self, run: &Run) -> Result<Option<Vec<u8>>> {
        let Some(digest) = &run.journal_sha256 else { return Ok(None) };
        let read = || {
            let beside = match &run.place {
                Place::Folder => gitreins_system::input::read_bytes(
                    &run.name().under(&self.history.path).join(JOURNAL_FILE),
                    journal::MAX_BYTES,
                )?,
                place => self.file(&run.name(), place, JOURNAL_FILE, usize::MAX)?,
            };
            if beside.is_some() {
                return Ok(beside);
            }
            let Some(tree) = self.local_tree()? else { return Ok(None) };
            let kept = layout::read_blob(&self.objects, &format!("{tree}:{}/{JOURNAL_FILE}", run.name()), usize::MAX)?;
            anyhow::Ok(kept.filter(|bytes| digest::sha256(bytes) == *digest))
        };
        read().with_context(|| format!("cannot read the journal of the run {}", run.id))
    }

    fn parsed<T: serde::de::DeserializeOwned>(&self, run: &Run) -> Result<T> {
        let parse = || anyhow::Ok(serde_json::from_slice(json_text(&self.verdict_bytes(run)?))?);
        parse().with_context(|| format!("cannot read the verdict of the run {}", run.id))
    }

    pub(super) fn verdict_bytes(&self, run: &Run) -> Result<Vec<u8>> {
        let read = |place: &Place| self.file(&run.name(), place, VERDICT_FILE, MAX_VERDICT_BYTES);
        read(&run.place)?.context("it has just been removed")
    }

    fn file(&self, name: &Name, place: &Place, file: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        match place {
            Place::Folder => layout::read_file(&name.under(&self.history.path).join(file), limit),
            Place::Git(tree) | Place::Received(tree) => {
                layout::read_blob(&self.objects, &format!("{tree}:{file}"), limit)
            }
        }
    }

    /// A broken copy hides those behind it, so that damage is never passed over in silence.
    fn first_readable(&self, copies: &[(Name, Place)], unreadable: &mut Vec<Unreadable>) -> Option<Run> {
        let read = |(name, place): &(Name, Place)| {
            let bytes = self.file(name, place, VERDICT_FILE, MAX_VERDICT_BYTES).transpose()?;
            let run = bytes.and_then(|bytes| Run::parse(name, place.clone(), &bytes));
            Some(run.map_err(|error| Unreadable::file(name, VERDICT_FILE, &error)))
        };
        let lost = || {
            let (name, _) =
                copies.iter().find(|(name, _)| name.under(&self.history.path).join(JOURNAL_FILE).exists())?;
            Some(Err(Unreadable::file(name, VERDICT_FILE, &anyhow!("it is missing, though its journal is there"))))
        };
        copies.iter().find_map(read).or_else(lost)?.map_err(|fault| unreadable.push(fault)).ok()?
    }

    /// The names that are taken, also by entries that cannot be read.
    pub(super) fn names(&self) -> Result<HashSet<Name>> {
        Ok(self.copies(&mut Vec::new())?.into_iter().map(|(name, _)| name).collect())
    }

    /// Every copy of every entry, by name and then by rank.
    fn copies(&self, unreadable: &mut Vec<Unreadable>) -> Result<Vec<(Name, Place)>> {
        let mut copies: Vec<_> =
            layout::in_folder(&self.history.path).into_iter().map(|name| (name, Place::Folder)).collect();
        for tip in self.tips()? {
            match self.copies_at(tip) {
                Ok(found) => copies.extend(found),
                Err(error) => unreadable.push(Unreadable::reference(&tip.name, &error)),
            }
        }
        copies.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(copies)
    }

    fn copies_at(&self, tip: &Tip) -> Result<Vec<(Name, Place)>> {
        if tip.name == LOCAL_REF {
            let found = layout::in_tree(&self.objects, &tip.tree)?;
            return Ok(found.into_iter().map(|(name, tree)| (name, Place::Received(tree))).collect());
        }
        let configured = self.history.path.strip_prefix(&self.repo.root)?.to_string_lossy();
        let mut folders = vec![&*configured, DEFAULT_FOLDER, ""];
        folders.dedup();
        let mut found = Vec::from_iter(self.root_entry(&tip.tree).map(|name| (name, tip.tree.clone())));
        for folder in folders {
            let entry = self.objects.find(&tip.tree, folder, false)?;
            if let Some(entry) = entry.filter(|entry| entry.kind() == Kind::Directory) {
                found.extend(layout::in_tree(&self.objects, &entry.id)?);
            }
        }
        Ok(found.into_iter().map(|(name, tree)| (name, Place::Git(tree))).collect())
    }

    /// gitreins 0.14 puts its first entry at the root of the tree. Its name follows from its content.
    fn root_entry(&self, tree: &str) -> Option<Name> {
        let bytes = layout::read_blob(&self.objects, &format!("{tree}:{VERDICT_FILE}"), MAX_VERDICT_BYTES).ok()??;
        let verdict: Value = serde_json::from_slice(&bytes).ok()?;
        let (task_id, time) = (verdict["task_id"].as_str()?, verdict["evaluated_at"].as_str()?);
        Name::new(time.get(..10)?, &digest::sha256(format!("{task_id}:{time}"))[..8])
    }

    pub(super) fn local_tree(&self) -> Result<Option<&str>> {
        Ok(self.tips()?.iter().find(|tip| tip.name == LOCAL_REF).map(|tip| tip.tree.as_str()))
    }

    fn tips(&self) -> Result<&[Tip]> {
        if let Some(tips) = self.tips.get() {
            return Ok(tips);
        }
        let own = [GITREINS_REF, GITREINS_BRANCH, LOCAL_REF];
        let arguments = [&["for-each-ref", "--format=%(refname) %(tree)"], &own[..], &TRACKING_REFS].concat();
        let listed = self.repo.run(&arguments).context("cannot list the history's git refs")?;
        let rows = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(_, tree)| !tree.is_empty());
        // A pattern also matches what lies below it, such as a branch `gitreins/task/login`.
        let rows = rows.filter(|(name, _)| own.contains(name) || name.starts_with("refs/remotes/"));
        let mut tips: Vec<_> = rows.map(|(name, tree)| Tip { name: name.into(), tree: tree.into() }).collect();
        tips.sort_by_key(|tip| (tip.name == LOCAL_REF, tip.name != GITREINS_REF));
        tips.dedup_by(|later, earlier| later.tree == earlier.tree && later.name != LOCAL_REF);
        Ok(self.tips.get_or_init(|| tips))
    }
}
