//! The task under judgement, and its earlier runs.

use crate::digest::sha256;
use crate::finding::{Item, Outcome, Status};
use crate::stored::label::Label;

/// The task as it was judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub id: String,
    pub title: String,
    pub criteria: Vec<String>,
}

impl Subject {
    /// Identifies the criteria even where redaction has changed their stored text.
    pub fn criteria_sha256(&self) -> String {
        sha256(serde_json::json!(self.criteria).to_string())
    }
}

/// An earlier run of the same task.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub run: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub score: Option<f64>,
    pub statuses: Vec<Status>,
    pub criteria_sha256: String,
    pub tree: String,
}

/// More about an [`Attempt`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EarlierRun {
    pub run: String,
    pub label: Option<Label>,
    pub same_base: bool,
    /// The paths that differ between its tree and the snapshot, if they are known and few.
    pub changed_since: Option<Vec<String>>,
    pub items: Vec<Item>,
}

/// One of the task's commits.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub id: String,
    pub message: String,
}
