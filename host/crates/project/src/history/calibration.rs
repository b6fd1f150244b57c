//! The runs of `calibrate`. Each is stored with its label in the local ref alone, so that neither the working tree nor
//! gitreins's history holds one, and a [`Filter`](super::Filter) lets them through only if it is asked to.

use anyhow::{Context, Result};
use chrono::DateTime;
use gitreins_core::record::Record;
use gitreins_core::redact::Redactor;
use gitreins_core::stored::label::{DatedLabel, Label};
use gitreins_core::stored::names::{JOURNAL_FILE, VERDICT_FILE};
use gitreins_core::stored::verdict;
use gitreins_git::Repo;

use super::commit::{self, Draft};
use super::labels;
use super::layout::{LOCAL_REF, Name};

/// What marks such a run in its record.
pub const ENTRY_POINT: &str = "calibrate";

/// Stores the verdict, the journal and the label in one commit. The label has the earliest date, so that any which a
/// person gives is later.
pub fn store(repo: &Repo, record: &Record, journal: &[u8], label: Label, redactor: &Redactor) -> Result<()> {
    let name = Name { day: record.day().into(), id: record.run.clone() };
    let mut draft = Draft::new(LOCAL_REF, &format!("calibrate: {name}"));
    draft.add(format!("{name}/{VERDICT_FILE}"), &verdict::to_json(record, redactor)?)?;
    draft.add(format!("{name}/{JOURNAL_FILE}"), journal)?;
    labels::add_to_draft(DatedLabel { at: DateTime::UNIX_EPOCH, label: Some(label) }, &mut draft, &name)?;
    commit::append(repo, [draft]).with_context(|| format!("cannot commit to {LOCAL_REF}"))
}
