//! What is known of a criterion, and of a whole run.

use std::fmt;

use crate::proof::Proof;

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

/// "2 checked, 1 cited": the grades of the items that passed, strongest first.
fn grade_mix(items: &[Item]) -> String {
    let count = |grade| items.iter().filter(|item| item.status == Status::Pass && item.grade == Some(grade)).count();
    let counts = [Grade::Checked, Grade::Proved, Grade::Cited, Grade::Stated].map(|grade| (count(grade), grade));
    let present = counts.iter().filter(|(count, _)| *count > 0);
    present.map(|(count, grade)| format!("{count} {grade}")).collect::<Vec<_>>().join(", ")
}

/// Such as "3 of 4 criteria passed (2 checked, 1 proved)".
pub fn tally(items: &[Item]) -> String {
    if items.is_empty() {
        return "no task was judged, only the checks and the rules".into();
    }
    let passed = items.iter().filter(|item| item.status == Status::Pass).count();
    let mix = Some(grade_mix(items)).filter(|mix| !mix.is_empty()).map(|mix| format!(" ({mix})"));
    format!("{passed} of {} criteria passed{}", items.len(), mix.unwrap_or_default())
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

impl RuleResult {
    /// An inquiry's `rules`, after those of the `violations` that came from the criteria role.
    pub fn all(violations: &[Violation], rules: &[Self]) -> Vec<Self> {
        let is_listed =
            |broken: &&Violation| rules.iter().any(|it| (&it.rule, &it.detail) == (&broken.rule, &broken.detail));
        let failed = |Violation { rule, detail }| Self {
            rule,
            state: RuleState::Failed,
            detail,
            remedy: None,
            proofs: Vec::new(),
            policy: String::new(),
        };
        violations
            .iter()
            .filter(|broken| !is_listed(broken))
            .cloned()
            .map(failed)
            .chain(rules.iter().cloned())
            .collect()
    }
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
