//! A run's journal: one line of JSON for its start, then one for each event.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::label::Label;
use super::{JOURNAL_VERSION, upgrade};
use crate::caps::Caps;
use crate::change::{Source, Trees};
use crate::check::{Check, CheckState, Opening};
use crate::finding::{Item, Outcome, Status};
use crate::model::{Call, Finish, ModelInfo, Reply, Usage};
use crate::policy::{Arm, PolicyRef};
use crate::question::Question;
use crate::redact::Redactor;
use crate::run::{Closing, Entry, Event, Recording, Start, TurnSetup};
use crate::sandbox::{Enforced, ModelShell};
use crate::stop::Stop;
use crate::syntax::{Capture, Matches, SyntaxAnswer, SyntaxAnswers};
use crate::task::{Attempt, Commit, EarlierRun, Subject};
use crate::tool::{ToolResult, ToolState};
use crate::trial::{Method, Report, Trial, TrialResult};

/// Far more than the default caps let a run write.
pub const MAX_BYTES: usize = 512 << 20;

/// The line for a [`Start`] or an [`Entry`].
pub fn line(content: &impl Serialize, redactor: &Redactor) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(content)?;
    redactor.json(&mut value);
    let mut line = serde_json::to_vec(&value)?;
    line.push(b'\n');
    Ok(line)
}

/// The part of `bytes` that was written whole. A kill can tear the last line, and a power cut can garble it.
pub fn whole_lines(bytes: &[u8]) -> &[u8] {
    let up_to_a_break = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1);
    let whole = &bytes[..up_to_a_break(bytes)];
    let last = up_to_a_break(&whole[..whole.len().saturating_sub(1)]);
    if serde_json::from_slice::<serde::de::IgnoredAny>(&whole[last..]).is_ok() { whole } else { &whole[..last] }
}

impl Recording {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let text = str::from_utf8(whole_lines(bytes)).context("it is not UTF-8")?;
        let mut lines = text.lines();
        let first = lines.next().context("it is empty")?;
        let Versioned { format_version } = serde_json::from_str(first).context("line 1")?;
        ensure!(
            (1..=JOURNAL_VERSION).contains(&format_version),
            "it has format version {format_version}, and this host knows up to {JOURNAL_VERSION}; upgrade gitreins-host"
        );
        let entry = |(number, line)| serde_json::from_str(line).with_context(|| format!("line {number}"));
        let mut entries: Vec<Entry> = (2..).zip(lines.clone()).map(entry).collect::<Result<_>>()?;
        if format_version == 1 {
            upgrade::journal_from_1(&mut entries, lines.last().unwrap_or_default());
        }
        Ok(Self { start: serde_json::from_str(first).context("line 1")?, entries })
    }
}

stored_struct!(Start {
    "format_version" => format_version: u32,
    "host_version" => host_version: String,
    "started_at" => started_at: String,
    "entry_point" => entry_point: String,
    "task" => task: Subject,
    "criteria_sha256" => criteria_sha256: String,
    #[serde(flatten)] "trees" => trees: Trees,
    "source" => source: Source,
    "branch" => branch: String,
    #[serde(default, skip_serializing_if = "Option::is_none")] "agent" => agent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "request" => request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "claim" => claim: Option<String>,
    "policies" => policies: Vec<PolicyRef>,
    "arm" => arm: Option<Arm>,
    "gate_sha256" => gate_sha256: String,
    "later_steps" => later_steps: bool,
    "trust_worktree" => trust_worktree: bool,
    "guards_only" => guards_only: bool,
    "model" => model: Option<ModelInfo>,
    "caps" => caps: Caps,
    #[serde(default, skip_serializing_if = "Option::is_none")] "tree_method" => tree_method: Option<Method>,
    "sandbox" => sandbox: Option<Enforced>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "model_shell" => model_shell: Option<ModelShell>,
    "attempts" => attempts: Vec<Attempt>,
    "diff" => diff: String,
    #[serde(default)] "test_command" => test_command: Option<String>,
    #[serde(default)] "commits" => commits: Option<Vec<Commit>>,
    #[serde(default)] "named_models" => named_models: BTreeMap<String, ModelInfo>,
    #[serde(default)] "earlier_runs" => earlier_runs: Vec<EarlierRun>,
});

stored_struct!(Commit {
    "commit" => id: String,
    "message" => message: String,
});

stored_struct!(EarlierRun {
    "run" => run: String,
    "label" => label: Option<Label>,
    "same_base" => same_base: bool,
    "changed_since" => changed_since: Option<Vec<String>>,
    "items" => items: Vec<Item>,
});

stored_struct!(Subject {
    "id" => id: String,
    "title" => title: String,
    "criteria" => criteria: Vec<String>,
});

stored_struct!(Attempt {
    "run" => run: String,
    "outcome" => outcome: Outcome,
    "reason" => reason: Option<String>,
    "score" => score: Option<f64>,
    "statuses" => statuses: Vec<Status>,
    "criteria_sha256" => criteria_sha256: String,
    "tree" => tree: String,
});

stored_struct!(Entry {
    "ms" => ms: u64,
    "event" => event: Event,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "altered" => altered: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "created" => created: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "removed" => removed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "discarded" => discarded: Option<Usage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "warnings" => warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")] "syntax" => syntax: SyntaxAnswers,
});

stored_enum!(SyntaxAnswer { "found" => Found(Matches), "failed" => Failed(String) });

stored_struct!(Matches {
    "names" => names: Vec<String>,
    "matches" => matches: Vec<(u32, Vec<Capture>)>,
    "has_errors" => has_errors: bool,
});

stored_enum!(Event {
    "opened" => Opened(Opening),
    "ran" => Ran { "command" => command: String, "answer" => answer: ToolResult },
    "replied" => Replied { "cue" => setup: TurnSetup, "reply" => reply: Reply },
    "answered" => Answered(ToolResult),
    "tried" => Tried { "sha256" => sha256: String, "trial" => trial: Trial, "result" => result: TrialResult },
    "asked" => Asked { "sha256" => sha256: String, "question" => question: Question, "reply" => reply: Option<Reply> },
    "overflowed" => Overflowed { "window" => window: Option<u64> },
    "halted" => Halted(Stop),
    "closed" => Closed(Closing),
});

stored_struct!(Opening {
    "checks" => checks: Vec<Check>,
    "eval_stage" => eval_stage: Option<String>,
    "prompt" => prompt: Option<String>,
});

stored_struct!(Check {
    "stage" => stage: String,
    "id" => id: String,
    "state" => state: CheckState,
    "command" => command: Option<String>,
    "exit_code" => exit_code: Option<i32>,
    "output" => output: String,
    "truncated" => truncated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "reports" => reports: Vec<Report>,
});

stored_struct!(TurnSetup {
    #[serde(default, skip_serializing_if = "Option::is_none")] "system" => system: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] "open" => open: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")] "model" => model: Option<String>,
    #[serde(default)] "conversation" => conversation: u32,
    #[serde(default)] "compacted" => compacted: bool,
    #[serde(default)] "asked_again" => asked_again: Vec<String>,
    #[serde(default)] "nudges" => nudges: Vec<String>,
    #[serde(default)] "constrained" => constrained: bool,
    #[serde(default)] "reply_tokens" => reply_tokens: u64,
});

stored_struct!(Reply {
    "text" => text: String,
    "calls" => calls: Vec<Call>,
    "finish" => finish: Finish,
    "usage" => usage: Usage,
    "wire" => wire: Value,
});

stored_struct!(Call {
    "id" => id: String,
    "name" => name: String,
    "arguments" => arguments: String,
});

stored_struct!(ToolResult {
    "state" => state: ToolState,
    "exit_code" => exit_code: Option<i32>,
    "output" => output: String,
    "truncated" => truncated: bool,
});

stored_struct!(Stop {
    "reason" => reason: String,
    "message" => message: String,
});

stored_struct!(Closing {
    "eval_passed" => eval_passed: Option<bool>,
    "checks" => checks: Vec<Check>,
    "created" => created: Vec<String>,
    "halt" => halt: Option<Stop>,
});

stored_enum!(CheckState { "passed" => Passed, "failed" => Failed, "skipped" => Skipped, "missing" => Missing });
stored_enum!(Finish { "stop" => Stop, "length" => Length, "refusal" => Refusal });
stored_enum!(ToolState {
    "done" => Done,
    "error" => Error,
    "refused" => Refused,
    "timed_out" => TimedOut,
    "lost" => Lost,
    "other_tree" => OtherTree,
});
