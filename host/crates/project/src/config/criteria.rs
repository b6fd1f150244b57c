//! `criteria:`, the team's definition of done. It is part of the gate, so it comes from the base.

use anyhow::{Context, Result};
use gitreins_core::task::Subject;
use gitreins_git::Change;

use super::{Config, FILE, in_base};
use crate::tasks;
use crate::yaml::Node;

pub(super) fn read(document: Option<&Node>) -> Result<Vec<String>> {
    let items = document.and_then(|document| document.get("criteria")).map_or(&[][..], Node::one_or_many);
    items.iter().map(tasks::criterion).collect()
}

/// The criteria in force for every task, and a warning if the change edits them.
pub fn in_force(change: &Change, config: &Config, trust_worktree: bool) -> Result<(Vec<String>, Option<String>)> {
    let edited = read(config.document.as_ref())?;
    let base = if trust_worktree { None } else { in_base(change)? };
    let Some(base) = base else { return Ok((edited, None)) };
    let criteria = read(Some(&base)).context("cannot use the base commit's criteria; commit mended ones")?;
    let warning = (criteria != edited)
        .then(|| format!("the change edits `criteria` in {FILE}; such edits apply once they are in the base commit"));
    Ok((criteria, warning))
}

/// Adds those that `task` lacks after its own, and gives the warning of [`in_force`].
pub fn join(change: &Change, config: &Config, trust_worktree: bool, task: &mut Subject) -> Result<Option<String>> {
    let (criteria, warning) = in_force(change, config, trust_worktree)?;
    for criterion in criteria {
        if !task.criteria.contains(&criterion) {
            task.criteria.push(criterion);
        }
    }
    Ok(warning)
}
