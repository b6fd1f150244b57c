//! What is kept of a finished run. `stored::verdict` says how it is written.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::caps::Caps;
use crate::change::{Source, Trees};
use crate::check::Eval;
use crate::digest::sha256;
use crate::finding::{Item, Outcome, RuleResult, Violation, tally};
use crate::model::ModelInfo;
use crate::policy::{Arm, PolicyRef};
use crate::run::{Decision, Divergence, Start};
use crate::sandbox::{Enforced, ModelShell};
use crate::spent::Spent;
use crate::stored::{VERDICT_VERSION, stages};
use crate::trial::Method;

#[derive(Clone, Debug)]
pub struct Record {
    pub format_version: u32,
    /// The run's id, which is also its folder's name.
    pub run: String,
    pub task_id: String,
    pub task_title: String,
    pub task_criteria: Vec<String>,
    pub criteria_sha256: String,
    /// UTC without a zone, as gitreins writes it.
    pub evaluated_at: String,
    pub started_at: String,

    pub outcome: Outcome,
    pub passed: bool,
    /// `complete` if there is a verdict, else `error`.
    pub status: String,
    /// The outcome, unless it is UNOBTAINED.
    pub verdict: Option<Outcome>,
    /// A code for what cut the run short or left something unverified.
    pub reason: Option<String>,
    pub message: Option<String>,
    /// What to do next, unless it passed.
    pub next: Option<String>,
    pub items: Vec<Item>,
    pub score: Option<f64>,
    pub summary: String,
    pub violations: Vec<Violation>,
    pub rules: Vec<RuleResult>,
    /// The checks and the criteria in gitreins's shape.
    pub stages: Value,

    pub worktree: String,
    pub branch: String,
    /// The coding agent whose hook asked for the run.
    pub agent: Option<String>,
    /// What the user asked that agent for, in a run with no task. Such a run never leaves this machine.
    pub request: Option<String>,
    /// The commit that was checked out; empty before the first.
    pub commit: String,
    pub trees: Trees,
    pub tree_source: Source,
    /// `None` if commands ran in the working tree.
    pub tree_method: Option<Method>,
    pub altered_files: Vec<String>,
    pub created_files: Vec<String>,

    pub policies: Vec<PolicyRef>,
    pub arm: Option<Arm>,
    pub shadows: Vec<ShadowAnswer>,
    pub gate_sha256: String,
    pub trust_worktree: bool,
    pub guards_only: bool,
    pub model: Option<ModelInfo>,
    /// The other models that the environment named.
    pub named_models: BTreeMap<String, ModelInfo>,
    pub caps: Caps,
    pub usage: Spent,
    pub usage_by_model: BTreeMap<String, Spent>,
    /// The earlier run whose replies stood in for the model.
    pub replies_from: Option<String>,
    /// How many trials ran.
    pub trials: u32,
    pub sandbox: Option<Enforced>,
    /// `None` in runs of 0.1.0, whose model used the same shell as the guards.
    pub model_shell: Option<ModelShell>,
    /// `cli`, `job` or `mcp`.
    pub entry_point: String,
    pub job_id: Option<String>,
    pub warnings: Vec<String>,
    /// Those of `warnings` that say how the work may have loosened its own gate.
    pub gate_warnings: Vec<String>,
    pub journal_sha256: String,
    pub host_version: String,
}

/// What a shadow policy made of the run. Just one of `outcome`, `diverged` and `error` is set.
#[derive(Clone, Debug, Default)]
pub struct ShadowAnswer {
    pub name: String,
    pub policies: Vec<PolicyRef>,
    pub outcome: Option<Outcome>,
    pub reason: Option<String>,
    /// Why it has that outcome, for a person.
    pub message: Option<String>,
    pub items: Vec<Item>,
    pub diverged: Option<Divergence>,
    pub error: Option<String>,
}

/// What a record holds beyond a run's start and its decision.
pub struct Ending<'a> {
    pub at: DateTime<Utc>,
    pub worktree: &'a Path,
    pub journal: &'a [u8],
    pub next: Option<String>,
    pub shadows: Vec<ShadowAnswer>,
    pub job_id: Option<String>,
    pub warnings: Vec<String>,
}

impl Record {
    pub fn new(start: &Start, decision: &Decision, ending: Ending) -> Self {
        let outcome = decision.outcome();
        let verdict = (outcome != Outcome::Unobtained).then_some(outcome);
        let evaluated_at = ending.at.format("%Y-%m-%dT%H:%M:%S%.6f").to_string();
        Self {
            format_version: VERDICT_VERSION,
            run: sha256(format!("{}:{evaluated_at}", start.task.id))[..8].into(),
            task_id: start.task.id.clone(),
            task_title: start.task.title.clone(),
            task_criteria: start.task.criteria.clone(),
            criteria_sha256: start.criteria_sha256.clone(),
            evaluated_at,
            started_at: start.started_at.clone(),
            outcome,
            passed: outcome == Outcome::Complete,
            status: if verdict.is_some() { "complete" } else { "error" }.into(),
            verdict,
            reason: decision.stop.as_ref().map(|stop| stop.reason.clone()),
            message: decision.stop.as_ref().map(|stop| stop.message.clone()),
            next: ending.next,
            items: decision.items.clone(),
            score: decision.score,
            summary: decision.summary.clone(),
            violations: decision.violations.clone(),
            rules: decision.rules.clone(),
            stages: stages_of(decision),
            worktree: ending.worktree.to_string_lossy().into(),
            branch: start.branch.clone(),
            agent: start.agent.clone(),
            request: start.request.clone(),
            commit: start.trees.head.clone().unwrap_or_default(),
            trees: start.trees.clone(),
            tree_source: start.source,
            tree_method: start.tree_method,
            altered_files: decision.altered.clone(),
            created_files: decision.created.clone(),
            policies: start.policies.clone(),
            arm: start.arm.clone(),
            shadows: ending.shadows,
            gate_sha256: start.gate_sha256.clone(),
            trust_worktree: start.trust_worktree,
            guards_only: start.guards_only,
            model: start.model.clone(),
            caps: start.caps.clone(),
            named_models: start.named_models.clone(),
            usage: decision.spent,
            usage_by_model: decision.spent_by_model.clone(),
            replies_from: None,
            trials: decision.trials,
            sandbox: start.sandbox.clone(),
            model_shell: start.model_shell,
            entry_point: start.entry_point.clone(),
            job_id: ending.job_id,
            warnings: [ending.warnings, decision.warnings.clone()].concat(),
            gate_warnings: Vec::new(),
            journal_sha256: sha256(ending.journal),
            host_version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    /// The verdict policy's summary, or a count where it gave none, as when no model read anything.
    pub fn in_brief(&self) -> String {
        if self.summary.is_empty() { tally(&self.items) } else { self.summary.clone() }
    }

    /// The name of the day's folder.
    pub fn day(&self) -> &str {
        self.evaluated_at.get(..10).unwrap_or_default()
    }
}

fn stages_of(decision: &Decision) -> Value {
    let eval = Eval::from(decision);
    stages::stages(&decision.checks, decision.eval_stage.as_deref().map(|stage| (stage, &eval)))
}
