//! A job's file: gitreins's fields, and ours beside them. A field may be added but never changed.

use std::fmt;

use gitreins_core::caps::Caps;
use gitreins_core::digest;
use gitreins_git::Repo;
use gitreins_judge::checks;
use gitreins_judge::{Judged, Order};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FORMAT_VERSION: u32 = 1;
const MAX_ID_BYTES: usize = 100;

/// An id that is safe as a file's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct JobId(String);

impl JobId {
    pub(super) fn fresh() -> Self {
        let seed = format!("{} {} {}", std::process::id(), now(), fastrand::u128(..));
        Self(format!("job-{}", &digest::sha256(seed)[..32]))
    }

    pub fn parse(typed: &str) -> Option<Self> {
        let id = typed.trim();
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        (is_plain && id.starts_with("job-") && id.len() <= MAX_ID_BYTES).then(|| Self(id.into()))
    }
}

impl TryFrom<String> for JobId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        Self::parse(&id).ok_or("not a job's id")
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Running,
    /// There is a verdict, which may be a failure.
    Complete,
    Error,
}

impl JobStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Complete => "complete",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub status: JobStatus,
    /// A copy of the status, for gitreins's readers.
    #[serde(default)]
    pub(super) running: bool,
    pub task_id: String,
    pub workdir: String,
    /// gitreins's judge result, or null.
    #[serde(default)]
    pub result: Value,
    pub error: Option<String>,
    /// Seconds since the epoch.
    pub started_at: f64,
    pub finished_at: Option<f64>,
    pub pid: Option<i32>,
    #[serde(default)]
    caps: Value,

    /// `None` in a file that gitreins wrote.
    format_version: Option<u32>,
    entry_point: Option<String>,
    /// A code for the error: one of the constants here, or the run's own.
    pub reason: Option<String>,
    /// Whether the file still says that this job runs, although its worker has died.
    #[serde(skip)]
    pub is_newly_dead: bool,
}

impl Job {
    pub const CANCELLED: &str = "cancelled";
    pub const WORKER_DIED: &str = "worker_died";

    /// A job that this process runs.
    pub(super) fn begin(id: JobId, repo: &Repo, order: &Order) -> Self {
        Self {
            id,
            status: JobStatus::Running,
            running: true,
            task_id: order.target.id().into(),
            workdir: repo.root.to_string_lossy().into(),
            result: Value::Null,
            error: None,
            started_at: now(),
            finished_at: None,
            pid: std::process::id().try_into().ok(),
            caps: Value::Null,
            format_version: Some(FORMAT_VERSION),
            entry_point: Some(order.entry_point.clone()),
            reason: None,
            is_newly_dead: false,
        }
    }

    pub fn is_ours(&self) -> bool {
        self.format_version.is_some()
    }

    pub fn passed(&self) -> bool {
        self.status == JobStatus::Complete && self.result["passed"] == true
    }

    /// gitreins also passes a task on a model's prose, with no finding or with a failing one.
    pub fn is_an_unfounded_pass(&self) -> bool {
        let items = self.result["items"].as_array().map_or(&[][..], Vec::as_slice);
        self.passed() && (items.is_empty() || items.iter().any(|item| item["status"] != "PASS"))
    }

    /// A run without a verdict makes an error, and still has its result.
    pub(super) fn conclude(&mut self, judged: &Judged) {
        let record = &judged.record;
        (self.result, self.caps) = (result(judged), caps(&record.caps));
        (self.status, self.running, self.finished_at) = (JobStatus::Complete, false, Some(now()));
        if record.verdict.is_none() {
            let message = record.message.as_deref().unwrap_or("a criterion is unverified");
            self.fail(record.reason.as_deref().unwrap_or("unverified"), format!("{}: {message}", record.outcome));
        }
    }

    pub(super) fn fail(&mut self, reason: &str, message: String) {
        (self.status, self.running, self.finished_at) = (JobStatus::Error, false, Some(now()));
        (self.reason, self.error) = (Some(reason.into()), Some(message));
    }

    pub(super) fn mark_dead(&mut self) {
        let advice = if self.is_ours() {
            let task = shlex::try_quote(&self.task_id).unwrap_or_default();
            format!("`gitreins-host judge {task} --resume` goes on from where it stopped")
        } else {
            "judge the task again".into()
        };
        self.fail(Self::WORKER_DIED, format!("the worker died before there was a verdict; {advice}"));
        (self.finished_at, self.is_newly_dead) = (None, true);
    }

    /// What gitreins's `judge.status` gives, and a little more.
    pub fn document(&self) -> Value {
        json!({
            "job_id": self.id,
            "status": self.status,
            "running": self.status == JobStatus::Running,
            "task_id": self.task_id,
            "workdir": self.workdir,
            "result": self.result,
            "error": self.error,
            "reason": self.reason,
            "pid": self.pid,
            "started_at": self.started_at,
            "finished_at": self.finished_at,
        })
    }
}

fn now() -> f64 {
    chrono::Utc::now().timestamp_micros() as f64 / 1e6
}

fn result(Judged { record, decision, folder, .. }: &Judged) -> Value {
    let model = record.model.as_ref();
    json!({
        "task_id": record.task_id,
        "passed": record.passed,
        "workdir": record.worktree,
        "tier1_passed": !decision.checks.iter().any(|check| check.stage == checks::TIER1 && check.blocks()),
        "verdict": record.verdict,
        "items": record.items,
        "summary": record.in_brief(),
        "model": model.map(|model| &model.model),
        "base_url_source": model.map(|model| &model.base_url_source),
        "api_key_source": model.map(|model| &model.api_key_source),

        "outcome": record.outcome,
        "reason": record.reason,
        "message": record.message,
        "next": record.next,
        "failed_checks": decision.checks.iter().filter(|check| check.blocks()).collect::<Vec<_>>(),
        "violations": record.violations,
        "rules": record.rules,
        "warnings": record.warnings,
        "usage": record.usage,
        "tree": record.trees.tree,
        "job_id": record.job_id,
        "run": record.run,
        "path": folder.as_ref().map(|folder| folder.to_string_lossy()),
    })
}

/// As gitreins spells them, with -1 for no cap.
fn caps(caps: &Caps) -> Value {
    let tokens = |cap: Option<u64>| cap.map_or(json!(-1), Value::from);
    json!({
        "max_iterations": caps.max_iterations.unwrap_or(-1.0),
        "max_seconds": caps.max_time_ms.map_or(-1.0, |ms| ms as f64 / 1e3),
        "max_input_tokens": tokens(caps.max_input_tokens),
        "max_output_tokens": tokens(caps.max_output_tokens),
        "tool_call_weight": caps.tool_call_weight,
    })
}
