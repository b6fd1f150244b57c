//! What happens to a run. `stored::journal` says how these are written.

use std::collections::BTreeMap;

use crate::caps::Caps;
use crate::change::{Source, Trees};
use crate::check::{Check, Opening};
use crate::model::{DEFAULT_MODEL, ModelInfo, Reply, Usage};
use crate::policy::{Arm, PolicyRef};
use crate::question::Question;
use crate::sandbox::{Enforced, ModelShell};
use crate::stop::Stop;
use crate::syntax::SyntaxAnswers;
use crate::task::{Attempt, Commit, EarlierRun, Subject};
use crate::tool::ToolResult;
use crate::trial::{Method, Trial, TrialResult};

/// A journal's first line: everything that was settled before any spend.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub format_version: u32,
    pub host_version: String,
    /// RFC 3339, in UTC.
    pub started_at: String,
    /// `cli`, `job` or `mcp`.
    pub entry_point: String,
    pub task: Subject,
    pub criteria_sha256: String,
    pub trees: Trees,
    pub source: Source,
    pub branch: String,
    /// The coding agent whose hook asked for the run.
    pub agent: Option<String>,
    /// What the user asked that agent for, in a run with no task. Such a run never leaves this machine.
    pub request: Option<String>,
    /// That agent's last message.
    pub claim: Option<String>,
    pub policies: Vec<PolicyRef>,
    pub arm: Option<Arm>,
    /// Identifies the guards and the pipeline.
    pub gate_sha256: String,
    /// Whether the pipeline has steps that may depend on the verdict.
    pub later_steps: bool,
    pub trust_worktree: bool,
    pub guards_only: bool,
    pub model: Option<ModelInfo>,
    pub caps: Caps,
    pub sandbox: Option<Enforced>,
    /// `None` in runs of 0.1.0, whose model used the same shell as the guards.
    pub model_shell: Option<ModelShell>,
    /// `None` if commands run in the working tree.
    pub tree_method: Option<Method>,
    pub attempts: Vec<Attempt>,
    /// The excerpt of the diff for the first prompt.
    pub diff: String,
    /// The command of the `tests` guard.
    pub test_command: Option<String>,
    /// The task's commits since the base, oldest first; `None` if they are too many, or were not recorded.
    pub commits: Option<Vec<Commit>>,
    /// The models other than the default that the environment names.
    pub named_models: BTreeMap<String, ModelInfo>,
    /// More about some of `attempts`.
    pub earlier_runs: Vec<EarlierRun>,
}

impl Start {
    /// The model that answers to `name`, which is the default one unless the environment names another so.
    pub fn model_name<'a>(&self, name: &'a str) -> &'a str {
        if self.named_models.contains_key(name) { name } else { DEFAULT_MODEL }
    }

    /// The names of the models that can be asked.
    pub fn model_names(&self) -> Vec<String> {
        let default = self.model.as_ref().map(|_| DEFAULT_MODEL.to_owned());
        default.into_iter().chain(self.named_models.keys().cloned()).collect()
    }
}

/// What the policies put into one request to the model. Replay compares it to tell whether another policy would
/// have had the same conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnSetup {
    /// The system prompt, on the first turn.
    pub system: Option<String>,
    /// The criteria that are put to the model, on the first turn.
    pub open: Vec<u32>,
    /// The model to ask, unless it is the default one.
    pub model: Option<String>,
    /// 0 for the first conversation, and one more for each time that criteria are sent back.
    pub conversation: u32,
    /// A budget policy started a new conversation.
    pub compacted: bool,
    /// Complaints about the last reply.
    pub asked_again: Vec<String>,
    /// Nudges, and demands for the verdict.
    pub nudges: Vec<String>,
    /// The reply is held to the policy's schema.
    pub constrained: bool,
    pub reply_tokens: u64,
}

/// Everything that follows the criteria.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Closing {
    /// The criteria's result as the later steps were told it.
    pub eval_passed: Option<bool>,
    pub checks: Vec<Check>,
    /// The first of the files that commands left behind. They are no evidence.
    pub created: Vec<String>,
    /// A signal or the time cap that fell during the last steps.
    pub halt: Option<Stop>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The guards have run.
    Opened(Opening),
    /// A command for a criterion has run.
    Ran {
        command: String,
        answer: ToolResult,
    },
    Replied {
        setup: TurnSetup,
        reply: Reply,
    },
    /// The result of the next unanswered tool call.
    Answered(ToolResult),
    /// A policy's trial has run. The digest identifies it.
    Tried {
        sha256: String,
        trial: Trial,
        result: TrialResult,
    },
    /// A policy's question was put. There is no reply if it did not fit the window, or no model may be asked.
    Asked {
        sha256: String,
        question: Question,
        reply: Option<Reply>,
    },
    /// The prompt did not fit the model's window.
    Overflowed {
        window: Option<u64>,
    },
    /// The world stopped the run: a signal, the clock, the provider or the machine.
    Halted(Stop),
    Closed(Closing),
}

/// One line of a journal after the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Since the run began, not counting time between a kill and its resume.
    pub ms: u64,
    pub event: Event,
    /// Judged files that differed once the event's commands had run.
    pub altered: Vec<String>,
    /// Files outside the judged tree, and not ignored, that appeared with the event's commands.
    pub created: Vec<String>,
    /// Those of such files, from earlier events, that are gone again.
    pub removed: Vec<String>,
    /// What the request used in attempts whose answers were thrown away.
    pub discarded: Option<Usage>,
    /// What the request had to do without, and the like.
    pub warnings: Vec<String>,
    /// The answers to the queries that policies made since the entry before.
    pub syntax: SyntaxAnswers,
}

impl Entry {
    /// An event that changed no file.
    pub fn at(ms: u64, event: Event) -> Self {
        let (altered, created, removed, warnings, syntax) = Default::default();
        Self { ms, event, altered, created, removed, discarded: None, warnings, syntax }
    }
}

/// A journal as read back.
#[derive(Clone, Debug)]
pub struct Recording {
    pub start: Start,
    pub entries: Vec<Entry>,
}
