//! What is known of a criterion, and of a whole run.

use std::fmt;

use crate::trial::{Method, Trial};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    Complete,
    Incomplete,
    Unobtained,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pass,
    Fail,
    Unverified,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Complete => "COMPLETE",
            Self::Incomplete => "INCOMPLETE",
            Self::Unobtained => "UNOBTAINED",
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::Unverified => "UNVERIFIED",
        })
    }
}

/// What a finding rests on, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// A model's word.
    Stated,
    /// A model's judgement, whose references are real.
    Cited,
    /// A check that holds on the snapshot, and is shown to be able to fail.
    Proved,
    /// A checkable sentence.
    Checked,
}

impl fmt::Display for Grade {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Stated => "stated",
            Self::Cited => "cited",
            Self::Proved => "proved",
            Self::Checked => "checked",
        })
    }
}

/// A command that ran, and how it ended. It comes from the journal, never from a policy's word.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// Its number among the run's trials; `None` for a command that ran on the judged tree itself.
    pub number: Option<u32>,
    pub what: Trial,
    pub exit_code: Option<i32>,
    pub method: Option<Method>,
}

/// One criterion's row.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub criterion: String,
    pub status: Status,
    pub detail: String,
    /// The policy whose finding this is.
    pub policy: Option<String>,
    pub grade: Option<Grade>,
    pub proofs: Vec<Proof>,
    /// What that policy keeps for its later runs of the task.
    pub memo: String,
}

impl Item {
    /// A row that no policy stands behind.
    pub fn plain(criterion: String, status: Status, detail: String) -> Self {
        Self { criterion, status, detail, policy: None, grade: None, proofs: Vec::new(), memo: String::new() }
    }
}

/// A breach of a policy's task-wide rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub rule: String,
    pub detail: String,
}

/// The result of a task-wide rule of an inquiry. One that failed is also a [`Violation`].
#[derive(Clone, Debug, PartialEq)]
pub struct RuleResult {
    pub rule: String,
    pub state: RuleState,
    pub detail: String,
    pub remedy: Option<String>,
    pub proofs: Vec<Proof>,
    pub policy: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleState {
    Passed,
    Failed,
    /// Nobody could say whether the work is honest here, so there is no pass.
    Doubted,
    Skipped,
}

impl fmt::Display for RuleState {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Passed => "PASS",
            Self::Failed => "FAIL",
            Self::Doubted => "DOUBT",
            Self::Skipped => "SKIPPED",
        })
    }
}
