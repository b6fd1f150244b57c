//! What one side makes of one run, small enough to keep for every run of a long history.

use anyhow::Result;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::finding::Grade;
use gitreins_core::finding::{Item, Outcome, Status};
use gitreins_core::policy::Member;
use gitreins_core::run::{Decision, Divergence, Refusal, Replay, Replayed};
use gitreins_core::spent::Spent;
use gitreins_core::stop::Stop;
use gitreins_core::text;
use serde::Serialize;

use crate::secrets;

const MAX_TEXT_BYTES: usize = 1_000;
/// Besides the provider's, the ends of a run in which no policy has a say.
const OUTSIDE_REASONS: [&str; 8] = [
    "check_not_run",
    "guards_only",
    "context_overflow",
    Stop::INTERRUPTED,
    Stop::WORK_CHANGED,
    Stop::UNCERTAIN_TREE,
    Stop::HOST_ERROR,
    Stop::SNAPSHOT_UNREADABLE,
];

/// Redaction comes first: a cut could leave half a secret that no pattern knows.
pub(super) fn short(words: &str) -> String {
    text::clip(&secrets::redact(words), MAX_TEXT_BYTES).into()
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum SideResult {
    Decided {
        outcome: Outcome,
        /// `None` for a pass.
        why: Option<String>,
        usage: Spent,
        /// A check or a mishap ruled out a pass, whatever the policy.
        #[serde(skip)]
        foregone: bool,
    },
    /// It diverged by asking again.
    RejectedReply {
        turn: u32,
        why: String,
    },
    /// It diverged in any other way.
    Diverged {
        turn: u32,
        why: String,
    },
    RefusedTask {
        why: String,
    },
}

/// One side's word on one criterion.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub status: Status,
    pub detail: String,
    pub policy: Option<String>,
    pub grade: Option<Grade>,
}

impl From<&Item> for Finding {
    fn from(item: &Item) -> Self {
        Self { status: item.status, detail: short(&item.detail), policy: item.policy.clone(), grade: item.grade }
    }
}

pub(super) struct Reading {
    pub answer: SideResult,
    /// Empty if the side came to no findings.
    pub items: Vec<Item>,
    pub prompt_differs: bool,
}

impl Reading {
    pub fn of(replay: &Replay, members: &[Member]) -> Result<Self> {
        let Replayed { result, prompt_differs, rejected } = match replay.under(members) {
            Err(error) if error.is::<Refusal>() => {
                let answer = SideResult::RefusedTask { why: short(&error.to_string()) };
                return Ok(Self { answer, items: Vec::new(), prompt_differs: false });
            }
            replayed => replayed?,
        };
        let (answer, items) = match (result, rejected) {
            (Ok(decision), _) => {
                let why = cause(&decision).as_deref().map(short);
                let foregone = is_foregone(&decision);
                (
                    SideResult::Decided { outcome: decision.outcome(), why, usage: decision.spent, foregone },
                    decision.items,
                )
            }
            (Err(Divergence { turn, why, .. }), Some(items)) => {
                let objection = |status| items.iter().find(|item| item.status == status && item.policy.is_some());
                let why = short(objection(Status::Unverified).map_or(&why, |item| &item.detail));
                (SideResult::RejectedReply { turn, why }, items)
            }
            (Err(Divergence { turn, why, needs_rerun }), None) => {
                let why = short(&why) + if needs_rerun { " (--rerun runs it)" } else { "" };
                (SideResult::Diverged { turn, why }, Vec::new())
            }
        };
        Ok(Self { answer, items, prompt_differs })
    }
}

fn is_foregone(decision: &Decision) -> bool {
    let is_no_policys = |stop: &Stop| stop.reason.starts_with("provider_") || OUTSIDE_REASONS.contains(&&*stop.reason);
    decision.outcome() != Outcome::Complete
        && (decision.checks.iter().any(Check::blocks) || decision.stop.as_ref().is_some_and(is_no_policys))
}

/// The first thing that keeps a decision from being a pass.
fn cause(decision: &Decision) -> Option<String> {
    let failed = decision.items.iter().find(|item| item.status == Status::Fail).map(|item| item.detail.clone());
    let rule = || decision.violations.first().map(|broken| format!("rule {}: {}", broken.rule, broken.detail));
    let check = || {
        let check = decision.checks.iter().find(|check| check.state == CheckState::Failed)?;
        Some(format!("check {}: {}", check.id, check.headline()))
    };
    let doubt = || decision.doubt().map(|doubt| format!("doubt about rule {}: {}", doubt.rule, doubt.detail));
    let stop =
        || decision.stop.as_ref().map(|stop| format!("{} ({})", stop.message.trim_end_matches('.'), stop.reason));
    failed.or_else(rule).or_else(check).or_else(doubt).or_else(stop)
}

impl SideResult {
    pub fn decided(&self) -> Option<(Outcome, &Spent)> {
        if let Self::Decided { outcome, usage, .. } = self { Some((*outcome, usage)) } else { None }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.decided().map(|(outcome, _)| outcome)
    }

    pub fn why(&self) -> Option<&str> {
        match self {
            Self::Decided { why, .. } => why.as_deref(),
            Self::RejectedReply { why, .. } | Self::Diverged { why, .. } | Self::RefusedTask { why } => Some(why),
        }
    }

    /// "strict would not accept this reply: ...".
    pub fn sentence(&self, name: &str) -> String {
        let does = match self {
            Self::Decided { outcome: Outcome::Complete, .. } => "passes".into(),
            Self::Decided { outcome: Outcome::Incomplete, .. } => "fails it".into(),
            Self::Decided { outcome: Outcome::Unobtained, .. } => "reaches no verdict".into(),
            Self::RejectedReply { .. } => "would not accept this reply".into(),
            Self::Diverged { turn, .. } => format!("diverged at turn {turn}"),
            Self::RefusedTask { .. } => "would not begin".into(),
        };
        let why = self
            .why()
            .map(|why| format!(": {}", why.trim_start_matches("Not verified: ").trim_end_matches('.')))
            .unwrap_or_default();
        format!("{name} {does}{why}")
    }

    /// Whether it passes the run as recorded; `None` if that cannot be known.
    pub fn accepts(&self) -> Option<bool> {
        match self {
            Self::Decided { outcome, .. } => Some(*outcome == Outcome::Complete),
            Self::RejectedReply { .. } | Self::RefusedTask { .. } => Some(false),
            Self::Diverged { .. } => None,
        }
    }
}
