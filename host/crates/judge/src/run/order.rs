//! A request to judge, in a form that a job can store.

use std::time::Duration;

use anyhow::{Result, ensure};
use gitreins_core::change::Source;
use gitreins_core::redact::Redactor;
use gitreins_core::task::Subject;
use gitreins_core::{digest, text};
use gitreins_git::{Repo, StartPlace, TaskStart};
use gitreins_project::config::CapFlags;
use gitreins_project::tasks::{TaskStatus, Tasks};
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
    /// No task: the branch since it left its upstream. The subject has no criteria.
    Branch(Subject),
    /// No task: what a coding agent has changed since its user's prompt.
    Turn(Box<Turn>),
}

/// The work of a coding agent that was given a prompt and no task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    /// Its criterion is the user's request, if a model is to review the work. Otherwise it has none.
    pub subject: Subject,
    /// The user's words.
    pub request: String,
    /// The agent's last message.
    pub claim: Option<String>,
    /// A commit of the files as the agent found them.
    pub base: String,
    /// The branch that the agent found; empty for a detached HEAD.
    pub branch: String,
    /// When it began, in seconds since 1970.
    pub time: i64,
    /// The ignore rules that were in no tree then.
    pub excludes: Option<String>,
    /// The checks that fail at the base too. Their failure is no pass, but does not end the run.
    pub failing_at_base: Vec<String>,
}

impl Turn {
    pub(super) fn start(&self) -> TaskStart {
        let place = StartPlace { branch: self.branch.clone(), time: self.time };
        TaskStart { commit: Some(self.base.clone()), place: Some(place), excludes: self.excludes.clone() }
    }
}

impl Target {
    /// The ids of the runs of a [`Target::Branch`] begin so.
    pub const BRANCH_PREFIX: &str = "branch:";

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

    /// The branch that is checked out, with no task.
    pub fn branch(repo: &Repo) -> Self {
        let name = Some(repo.branch()).filter(|name| !name.is_empty()).unwrap_or_else(|| "HEAD".into());
        Self::Branch(Subject {
            id: format!("{}{name}", Self::BRANCH_PREFIX),
            title: "no task".into(),
            criteria: Vec::new(),
        })
    }

    /// What is meant where nothing is named: the task in progress, or else the branch, unless a task waits to be started.
    pub fn unnamed(repo: &Repo) -> Result<Self> {
        let tasks = Tasks::new(repo);
        if let Some(task) = tasks.current()? {
            return Ok(Self::Task(task.id));
        }
        ensure!(
            tasks.list()?.iter().all(|task| task.status != TaskStatus::Pending),
            "no task is in progress; name a task (`task list` shows them), run `task start ID`, or judge the branch \
             with `judge --no-task`"
        );
        Ok(Self::branch(repo))
    }

    /// The id under which the run is stored.
    pub fn id(&self) -> &str {
        match self {
            Self::Task(id) | Self::Given(Subject { id, .. }) | Self::Branch(Subject { id, .. }) => id,
            Self::Turn(turn) => &turn.subject.id,
        }
    }

    pub(super) fn turn(&self) -> Option<&Turn> {
        if let Self::Turn(turn) = self { Some(turn) } else { None }
    }

    /// Refuses criteria that cannot be judged. Work with no task needs none.
    pub(super) fn check(&self, subject: &Subject) -> Result<()> {
        let has_no_task = matches!(self, Self::Branch(_) | Self::Turn(_));
        if has_no_task && subject.criteria.is_empty() { Ok(()) } else { check_criteria(subject) }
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
    /// Take the model's replies from an earlier run on the same terms, while the requests are the same.
    #[serde(default)]
    pub reuse: bool,
    /// Take a started task as it was at its start, whatever the file now says.
    #[serde(default)]
    pub as_started: bool,
    /// Lowers the time cap to this.
    #[serde(default)]
    pub time_limit: Option<Duration>,
    /// The coding agent whose hook gives the order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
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
            agent: None,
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
