//! `verdict.json`: gitreins's fields, and ours beside them.

use std::collections::BTreeMap;

use crate::proof::Proof;
use serde_json::Value;

use crate::caps::Caps;
use crate::change::{Source, Trees};
use crate::finding::{Grade, Item, Outcome, RuleResult, Status, Violation};
use crate::model::{ModelInfo, Usage};
use crate::policy::{Arm, PolicyRef};
use crate::record::{Record, ShadowAnswer};
use crate::redact::Redactor;
use crate::run::Divergence;
use crate::sandbox::{Enforced, ModelShell};
use crate::spent::Spent;
use crate::trial::Method;

/// The file's bytes.
pub fn to_json(record: &Record, redactor: &Redactor) -> anyhow::Result<Vec<u8>> {
    let mut value = serde_json::to_value(record)?;
    redactor.json(&mut value);
    Ok(format!("{value:#}\n").into_bytes())
}

stored_struct!(Record {
    "format_version" => format_version: u32,
    "run" => run: String,
    "task_id" => task_id: String,
    "task_title" => task_title: String,
    "task_criteria" => task_criteria: Vec<String>,
    "criteria_sha256" => criteria_sha256: String,
    "evaluated_at" => evaluated_at: String,
    "started_at" => started_at: String,
    "outcome" => outcome: Outcome,
    "passed" => passed: bool,
    "status" => status: String,
    "verdict" => verdict: Option<Outcome>,
    "reason" => reason: Option<String>,
    "message" => message: Option<String>,
    "next" => next: Option<String>,
    "items" => items: Vec<Item>,
    "score" => score: Option<f64>,
    "summary" => summary: String,
    "violations" => violations: Vec<Violation>,
    #[serde(default)] "rules" => rules: Vec<RuleResult>,
    "stages" => stages: Value,
    "worktree" => worktree: String,
    "branch" => branch: String,
    #[serde(default, skip_serializing_if = "Option::is_none")] "agent" => agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "request" => request: Option<String>,
    "commit" => commit: String,
    #[serde(flatten)] "trees" => trees: Trees,
    "tree_source" => tree_source: Source,
    "altered_files" => altered_files: Vec<String>,
    "created_files" => created_files: Vec<String>,
    "policies" => policies: Vec<PolicyRef>,
    "arm" => arm: Option<Arm>,
    "shadows" => shadows: Vec<ShadowAnswer>,
    "gate_sha256" => gate_sha256: String,
    "trust_worktree" => trust_worktree: bool,
    "guards_only" => guards_only: bool,
    "model" => model: Option<ModelInfo>,
    #[serde(default)] "named_models" => named_models: BTreeMap<String, ModelInfo>,
    "caps" => caps: Caps,
    "usage" => usage: Spent,
    #[serde(default)] "usage_by_model" => usage_by_model: BTreeMap<String, Spent>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "replies_from" => replies_from: Option<String>,
    #[serde(default)] "trials" => trials: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")] "tree_method" => tree_method: Option<Method>,
    "sandbox" => sandbox: Option<Enforced>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "model_shell" => model_shell: Option<ModelShell>,
    "entry_point" => entry_point: String,
    "job_id" => job_id: Option<String>,
    "warnings" => warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "gate_warnings" => gate_warnings: Vec<String>,
    "journal_sha256" => journal_sha256: String,
    "host_version" => host_version: String,
});

stored_struct!(Item {
    "criterion" => criterion: String,
    "status" => status: Status,
    "detail" => detail: String,
    "policy" => policy: Option<String>,
    #[serde(default)] "grade" => grade: Option<Grade>,
    #[serde(default)] "proofs" => proofs: Vec<Proof>,
    #[serde(default, skip_serializing_if = "String::is_empty")] "memo" => memo: String,
});

stored_struct!(Violation {
    "rule" => rule: String,
    "detail" => detail: String,
});

stored_struct!(Spent {
    #[serde(default)] "turns" => turns: u32,
    #[serde(default)] "tool_calls" => tool_calls: u32,
    #[serde(flatten)] "model" => model: Usage,
    #[serde(default)] "elapsed_ms" => elapsed_ms: u64,
});

stored_struct!(ShadowAnswer {
    "name" => name: String,
    "policies" => policies: Vec<PolicyRef>,
    "outcome" => outcome: Option<Outcome>,
    "reason" => reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "message" => message: Option<String>,
    "items" => items: Vec<Item>,
    "diverged" => diverged: Option<Divergence>,
    "error" => error: Option<String>,
});

stored_struct!(Divergence {
    "turn" => turn: u32,
    "why" => why: String,
    #[serde(default)] "needs_rerun" => needs_rerun: bool,
});
