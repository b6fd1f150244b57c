//! A request to judge, in a form that a job can store.

use std::time::Duration;

use anyhow::{Result, ensure};
use gitreins_core::change::Source;
use gitreins_core::redact::Redactor;
use gitreins_core::task::Subject;
use gitreins_core::{digest, text};
use gitreins_project::config::CapFlags;
use gitreins_sandbox::shell::Isolation;
use serde::{Deserialize, Serialize};

use crate::checks::Scope;
use crate::policy::select::{CandidateFlags, PolicyFlags};

/// Far above real tasks, and small enough that the criteria fit any prompt.
const MAX_CRITERIA: usize = 500;
const MAX_CRITERIA_BYTES: usize = 128 << 10;
const MAX_SLUG_BYTES: usize = 48;

/// The flags that shape a run. A job stores them under these keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunFlags {
    /// The policies that are added to the gate.
    pub policy: PolicyFlags,
    /// The policies that are tried out.
    #[serde(rename = "trial")]
    pub candidates: CandidateFlags,
    /// `--base`: the revision that the change is measured from.
    pub base: Option<String>,
    /// `--rev`: a commit to judge in place of the working tree.
    pub rev: Option<String>,
    /// `--scope`; the working tree if it is not given.
    pub scope: Option<Scope>,
    /// Take the gate from the change itself, not from the base.
    pub trust_worktree: bool,
    /// Run the guards only.
    pub skip_tier2: bool,
    /// The limits on commands.
    pub isolation: Isolation,
    /// The caps that the call sets.
    pub caps: CapFlags,
}

impl RunFlags {
    /// Where the judged tree comes from.
    pub fn source(&self) -> Source {
        match (&self.rev, self.scope) {
            (Some(_), _) => Source::Revision,
            (None, Some(Scope::Staged)) => Source::Staged,
            (None, Some(Scope::WorkingTree) | None) => Source::WorkingTree,
        }
    }
}

/// What is to be judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A task of `tasks.yaml`, by id.
    Task(String),
    /// Criteria that were given with the call.
    Given(Subject),
}

impl Target {
    /// Without an id, one follows from the title, or else from the criteria. The first criterion stands in for a title.
    pub fn given(id: Option<String>, title: Option<String>, criteria: Vec<String>, redactor: &Redactor) -> Self {
        let id = id.unwrap_or_else(|| format!("adhoc:{}", slug(title.as_deref(), &criteria)));
        let title = title.unwrap_or_else(|| {
            let first = text::one_line(&redactor.text(criteria.first().map_or("", String::as_str)));
            let more = if criteria.len() > 1 { format!(" (and {} more)", criteria.len() - 1) } else { String::new() };
            format!("{}{more}", text::clip(&first, MAX_SLUG_BYTES))
        });
        Self::Given(Subject { id, title, criteria })
    }

    /// Criteria under the id that gitreins gives a run which it does not store.
    pub fn ephemeral(title: Option<String>, criteria: Vec<String>, redactor: &Redactor) -> Self {
        Self::given(Some(format!("ephemeral:{}", slug(title.as_deref(), &criteria))), title, criteria, redactor)
    }

    /// The id under which the run is stored.
    pub fn id(&self) -> &str {
        match self {
            Self::Task(id) | Self::Given(Subject { id, .. }) => id,
        }
    }
}

fn slug(title: Option<&str>, criteria: &[String]) -> String {
    let words = title.unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    slug.truncate(MAX_SLUG_BYTES);
    if slug.is_empty() { digest::sha256(criteria.join("\n"))[..8].into() } else { slug.trim_end_matches('-').into() }
}

/// A request for one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    /// What is judged.
    pub target: Target,
    /// How it is judged.
    pub flags: RunFlags,
    /// `cli`, `job`, `mcp` or `hook`.
    pub entry_point: String,
    /// The background job that carries the order out, if one does.
    pub job_id: Option<String>,
    /// Go on with the task's killed run.
    pub resume: bool,
    /// Leave no history, usage or journal.
    pub ephemeral: bool,
    /// Also write the verdict where gitreins's merge gate looks.
    pub persist_verdict: bool,
    /// Mark the task complete if it passes.
    pub complete: bool,
    /// Give the stored verdict on the same terms, if there is one.
    #[serde(default)]
    pub reuse: bool,
    /// Take a started task as it was at its start, whatever the file now says.
    #[serde(default)]
    pub as_started: bool,
    /// Lowers the time cap to this.
    #[serde(default)]
    pub time_limit: Option<Duration>,
}

impl Order {
    /// An order for a plain run: stored, and with no effect on the task.
    pub fn new(target: Target, flags: RunFlags, entry_point: &str) -> Self {
        let entry_point = entry_point.into();
        Self {
            target,
            flags,
            entry_point,
            job_id: None,
            resume: false,
            ephemeral: false,
            persist_verdict: false,
            complete: false,
            reuse: false,
            as_started: false,
            time_limit: None,
        }
    }
}

pub(crate) fn check_criteria(task: &Subject) -> Result<()> {
    let Subject { id, criteria, .. } = task;
    ensure!(
        !criteria.is_empty(),
        "task {id} has no criteria, so there is nothing to judge; add some in .gitreins/tasks.yaml, or pass --criterion"
    );
    if let Some(index) = criteria.iter().position(|criterion| criterion.trim().is_empty()) {
        anyhow::bail!("criterion {} of task {id} is blank; give it text or leave it out", index + 1);
    }
    ensure!(
        criteria.len() <= MAX_CRITERIA && criteria.iter().map(String::len).sum::<usize>() <= MAX_CRITERIA_BYTES,
        "task {id} has more than {MAX_CRITERIA} criteria or {} KiB of them; split it",
        MAX_CRITERIA_BYTES >> 10
    );
    Ok(())
}
