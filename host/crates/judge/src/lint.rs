//! What the policies have to say about criteria before anything is judged. It asks no model and stores nothing.

use anyhow::Result;
use gitreins_core::policy::Note;
use gitreins_core::run::Machine;
use gitreins_core::task::Subject;
use gitreins_git::{Bounds, Change, Repo};
use serde_json::json;

use crate::policy::Runtime;
use crate::policy::select::{CandidateFlags, Pinned, PolicyFlags, Selection};
use crate::run::check_criteria;

/// What is known of a task's criteria before a run.
pub struct Report {
    /// The policies' remarks on their wording.
    pub notes: Vec<Note>,
    /// The numbers of those that no check can pass, so that a model must.
    pub needs_model: Vec<u32>,
}

/// The remarks of the policies that would judge the task.
pub fn notes(repo: Option<&Repo>, task: &Subject, flags: &PolicyFlags) -> Result<Vec<Note>> {
    Machine::lint(task, &selection(repo, task, flags)?.stack)
}

/// Refuses the criteria that a run would refuse for their number or size.
pub fn report(repo: Option<&Repo>, task: &Subject, flags: &PolicyFlags) -> Result<Report> {
    let id = if task.id.is_empty() { "(unnamed)" } else { &task.id };
    check_criteria(&Subject { id: id.into(), ..task.clone() })?;
    let selection = selection(repo, task, flags)?;
    let notes = Machine::lint(task, &selection.stack)?;
    let mut needs_model = Machine::left_to_a_model(task, &selection.stack)?;
    // With no work to look at, a checkable part fails such a criterion before its other parts are reached.
    needs_model.extend(notes.iter().filter(|note| note.kind == "compound").map(|note| note.criterion));
    needs_model.sort_unstable();
    needs_model.dedup();
    Ok(Report { notes, needs_model })
}

/// Outside a repository, nothing is pinned.
fn selection(repo: Option<&Repo>, task: &Subject, flags: &PolicyFlags) -> Result<Selection> {
    let has_commit = |repo: &&Repo| repo.commit("HEAD").is_some();
    let bounds = Bounds { base: Some("HEAD"), ..Bounds::default() };
    let change = repo.filter(has_commit).map(|repo| Change::of_working_tree(repo, &bounds)).transpose()?;
    let pinned = change.as_ref().map(|change| Pinned::of(change, false)).transpose()?;
    Selection::choose(&Runtime::new(repo)?, pinned.as_ref(), &task.id, flags, &CandidateFlags::default())
}

/// The JSON of `lint` and of the MCP tool.
pub fn document(task: &Subject, Report { notes, needs_model }: &Report) -> serde_json::Value {
    let row = |note: &Note| {
        let Note { criterion, kind, severe, message, rewrite } = note;
        let text = &task.criteria[*criterion as usize - 1];
        json!({"criterion": criterion, "text": text, "kind": kind, "severe": severe, "message": message, "rewrite": rewrite})
    };
    json!({"passed": !notes.iter().any(|note| note.severe), "notes": notes.iter().map(row).collect::<Vec<_>>(), "needs_model": needs_model})
}
