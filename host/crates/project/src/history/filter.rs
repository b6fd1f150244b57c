//! Picks runs by task, commit, outcome, time, agent, branch and request.

use chrono::{DateTime, Utc};
use gitreins_core::finding::Outcome;
use gitreins_git::Repo;

use super::Run;

/// Whether a run judged real work, or a change that `calibrate` made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RunKind {
    /// Real work.
    #[default]
    Real,
    /// A change that `calibrate` made.
    Calibration,
    /// Either.
    Any,
}

/// The default lets every run of real work through.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// What the run judged.
    pub kind: RunKind,
    /// A task's id.
    pub task: Option<String>,
    /// A revision, or the start of an id.
    pub commit: Option<String>,
    /// How the run ended.
    pub outcome: Option<Outcome>,
    /// The earliest time at which the run ended.
    pub since: Option<DateTime<Utc>>,
    /// The latest time at which the run ended.
    pub until: Option<DateTime<Utc>>,
    /// The name of the coding agent whose hook asked for the run.
    pub agent: Option<String>,
    /// The branch that was checked out.
    pub branch: Option<String>,
    /// Text that the user's request holds, in any case.
    pub request: Option<String>,
}

impl Filter {
    /// Lets every run of this kind through.
    pub fn of_kind(kind: RunKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The same filter with `commit` as an id or the start of one. The commit itself may be gone.
    pub fn resolved(&self, repo: &Repo) -> anyhow::Result<Self> {
        let resolve = |typed: &str| {
            let is_hex = !typed.is_empty() && typed.bytes().all(|byte| byte.is_ascii_hexdigit());
            let id = repo.commit(typed).or_else(|| is_hex.then(|| typed.to_lowercase()));
            id.ok_or_else(|| anyhow::anyhow!("--commit {typed} names no commit in this repository"))
        };
        Ok(Self { commit: self.commit.as_deref().map(str::trim).map(resolve).transpose()?, ..self.clone() })
    }

    /// Whether a [`resolved`](Self::resolved) filter lets a run through. One that has not ended has no outcome.
    pub fn admits(&self, task_id: &str, commit: &str, outcome: Option<Outcome>, time: DateTime<Utc>) -> bool {
        self.task.as_ref().is_none_or(|task| task == task_id)
            && self.commit.as_ref().is_none_or(|start| commit.starts_with(start))
            && self.outcome.is_none_or(|wanted| Some(wanted) == outcome)
            && self.since.is_none_or(|since| since <= time)
            && self.until.is_none_or(|until| time <= until)
    }

    /// Whether it lets through a run for this agent, branch and request.
    pub fn admits_origin(&self, agent: Option<&str>, branch: &str, request: Option<&str>) -> bool {
        let holds = |words: &String| request.is_some_and(|it| it.to_lowercase().contains(&words.to_lowercase()));
        self.agent.as_deref().is_none_or(|wanted| Some(wanted) == agent)
            && self.branch.as_ref().is_none_or(|wanted| wanted == branch)
            && self.request.as_ref().is_none_or(holds)
    }

    pub(super) fn admits_run(&self, run: &Run) -> bool {
        (self.kind == RunKind::Any || (self.kind == RunKind::Calibration) == run.is_calibration())
            && self.admits(&run.task_id, &run.commit, Some(run.outcome), run.time)
            && self.admits_origin(run.agent.as_deref(), &run.branch, run.request.as_deref())
    }
}
