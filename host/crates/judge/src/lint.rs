//! What the policies have to say about criteria before anything is judged. It asks no model and stores nothing.

use anyhow::Result;
use gitreins_core::policy::Note;
use gitreins_core::run::Machine;
use gitreins_core::task::Subject;
use gitreins_git::{Bounds, Change, Repo};
use serde_json::json;

use crate::policy::Runtime;
use crate::policy::select::{CandidateFlags, Pinned, PolicyFlags, Selection};

/// Asks the policies that would judge the task. Outside a repository, nothing is pinned.
pub fn notes(repo: Option<&Repo>, task: &Subject, flags: &PolicyFlags) -> Result<Vec<Note>> {
    let has_commit = |repo: &&Repo| repo.commit("HEAD").is_some();
    let bounds = Bounds { base: Some("HEAD"), ..Bounds::default() };
    let change = repo.filter(has_commit).map(|repo| Change::of_working_tree(repo, &bounds)).transpose()?;
    let pinned = change.as_ref().map(|change| Pinned::of(change, false)).transpose()?;
    let selection =
        Selection::choose(&Runtime::new(repo)?, pinned.as_ref(), &task.id, flags, &CandidateFlags::default())?;
    Machine::lint(task, &selection.stack)
}

/// The JSON of `lint` and of the MCP tool.
pub fn document(task: &Subject, notes: &[Note]) -> serde_json::Value {
    let row = |note: &Note| {
        let Note { criterion, kind, severe, message, rewrite } = note;
        let text = &task.criteria[*criterion as usize - 1];
        json!({"criterion": criterion, "text": text, "kind": kind, "severe": severe, "message": message, "rewrite": rewrite})
    };
    json!({"passed": !notes.iter().any(|note| note.severe), "notes": notes.iter().map(row).collect::<Vec<_>>()})
}
