//! What a person found to be true of a run. A label lies beside the verdict and never changes it.
//!
//! Clearing a label leaves a dated, empty one, so that the latest word wins wherever copies meet.

use std::collections::HashMap;

use anyhow::{Context, Result};
use chrono::{DateTime, TimeDelta, Utc};
use gitreins_core::change::Kind;
use gitreins_core::stored::label::{DatedLabel, Label};
use gitreins_core::stored::names::LABEL_FILE;
use gitreins_git::Objects;
use gitreins_system::disk;

use super::commit::{self, Draft};
use super::layout::{self, LOCAL_REF, Name};
use super::run::{Place, json_text};
use super::{Run, Store, Unreadable};

/// In a git tree, labels lie together, so that listing them opens no entry.
const TREE_FOLDER: &str = "labels";
const MAX_BYTES: usize = 4 << 10;

/// The latest label of each labelled run.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub(super) latest: HashMap<Name, DatedLabel>,
    /// The label files that were left out.
    pub unreadable: Vec<Unreadable>,
}

impl Labels {
    /// The run's label, unless it has none or the label was withdrawn.
    pub fn of(&self, run: &Run) -> Option<Label> {
        self.latest.get(&run.name())?.label
    }

    /// When a person last labelled the run, if one has.
    pub fn corrected_at(&self, run: &Run) -> Option<DateTime<Utc>> {
        Some(self.latest.get(&run.name())?.at).filter(|at| *at > DateTime::UNIX_EPOCH)
    }

    fn add(&mut self, name: Name, read: Result<Option<Vec<u8>>>) {
        match read.and_then(|bytes| bytes.as_deref().map(|bytes| DatedLabel::parse(json_text(bytes))).transpose()) {
            Ok(Some(dated)) if self.latest.get(&name) < Some(&dated) => drop(self.latest.insert(name, dated)),
            Ok(_) => {}
            Err(error) => self.unreadable.push(Unreadable::file(&name, LABEL_FILE, &error)),
        }
    }

    pub(super) fn in_tree(objects: &Objects, tree: &str) -> Result<Self> {
        let mut labels = Self::default();
        let folder = objects.find(tree, TREE_FOLDER, false)?.filter(|entry| entry.kind() == Kind::Directory);
        let Some(folder) = folder else { return Ok(labels) };
        for entry in objects.tree(&folder.id)?.iter() {
            let file = entry.path();
            let parts = file.strip_suffix(".json").and_then(|stem| stem.split_once('.'));
            if let Some(name) = parts.and_then(|(day, id)| Name::new(day, id)) {
                labels.add(name, layout::read_blob(objects, &entry.id, MAX_BYTES));
            }
        }
        Ok(labels)
    }
}

pub(super) fn add_to_draft(label: DatedLabel, draft: &mut Draft, name: &Name) -> Result<()> {
    draft.add(format!("{TREE_FOLDER}/{}.{}.json", name.day, name.id), &label.to_json()?)
}

impl Store {
    /// `None` clears the label. Either way it outranks every label seen so far, even one from a clock that is ahead.
    pub fn set_label(&self, run: &Run, label: Option<Label>) -> Result<()> {
        let name = run.name();
        let last = self.labels()?.latest.get(&name).map(|dated| dated.at);
        let after_last = last.and_then(|last| last.checked_add_signed(TimeDelta::microseconds(1)));
        let labelled_at = after_last.unwrap_or_default().max(Utc::now());
        let dated = DatedLabel { at: labelled_at, label };
        if run.place == Place::Folder {
            disk::write_inside(&self.repo.root, &name.under(&self.history.path).join(LABEL_FILE), &dated.to_json()?)?;
        }
        let mut draft = Draft::new(LOCAL_REF, &format!("label: {name}"));
        if self.history.git || run.place != Place::Folder {
            add_to_draft(dated, &mut draft, &name)?;
        }
        commit::append(&self.repo, [draft]).with_context(|| format!("cannot commit the label to {LOCAL_REF}"))
    }

    /// Reads the labels of all runs.
    pub fn labels(&self) -> Result<Labels> {
        let in_git = self.local_tree()?.map(|tree| Labels::in_tree(&self.objects, tree));
        let mut labels = in_git.transpose()?.unwrap_or_default();
        for name in layout::in_folder(&self.history.path) {
            let path = name.under(&self.history.path).join(LABEL_FILE);
            if path.symlink_metadata().is_ok() {
                labels.add(name, layout::read_file(&path, MAX_BYTES));
            }
        }
        Ok(labels)
    }
}
