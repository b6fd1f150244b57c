//! The outcome of a run. This is the only place that derives one, and it does so from findings and checks alone.

use std::collections::BTreeMap;

use serde_json::json;

use crate::check::{Check, CheckState, Eval};
use crate::finding::{Item, Outcome, RuleResult, RuleState, Status, Violation};
use crate::spent::Spent;
use crate::stop::Stop;

/// Everything that a run has established.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    /// One per criterion, in order.
    pub items: Vec<Item>,
    pub summary: String,
    pub score: Option<f64>,
    pub checks: Vec<Check>,
    /// The pipeline stage in which the criteria were judged, if they were.
    pub eval_stage: Option<String>,
    pub violations: Vec<Violation>,
    pub rules: Vec<RuleResult>,
    /// The run stopped before something that an inquiry asked for.
    pub inquiry_cut_short: bool,
    /// What cut the run short or left something unverified.
    pub stop: Option<Stop>,
    /// Whether a budget policy gave that stop.
    pub stopped_by_budget: bool,
    /// What ended a run that passed on its recorded findings.
    pub cut_short: Option<Stop>,
    pub altered: Vec<String>,
    pub created: Vec<String>,
    pub spent: Spent,
    pub spent_by_model: BTreeMap<String, Spent>,
    /// How many trials ran.
    pub trials: u32,
    /// Those of the journal's entries, each once.
    pub warnings: Vec<String>,
}

impl Decision {
    pub fn outcome(&self) -> Outcome {
        let is = |status| self.items.iter().any(|item| item.status == status);
        let check_is = |state| self.checks.iter().any(|check| check.state == state);
        if is(Status::Fail) || check_is(CheckState::Failed) || !self.violations.is_empty() {
            Outcome::Incomplete
        } else if self.has_nothing_to_go_by()
            || is(Status::Unverified)
            || check_is(CheckState::Missing)
            || self.doubt().is_some()
            || self.inquiry_cut_short
            || self.eval_stage.is_none()
            || !self.altered.is_empty()
            || self.stop.as_ref().is_some_and(Stop::rules_out_a_pass)
        {
            Outcome::Unobtained
        } else {
            Outcome::Complete
        }
    }

    /// Whether there is no criterion, and no check but the search for secrets has run a command and passed.
    pub fn has_nothing_to_go_by(&self) -> bool {
        let vouches = |it: &Check| it.state == CheckState::Passed && it.command.is_some() && it.id != "secrets";
        self.items.is_empty() && !self.checks.iter().any(vouches)
    }

    /// The first rule that is in doubt.
    pub fn doubt(&self) -> Option<&RuleResult> {
        self.rules.iter().find(|rule| rule.state == RuleState::Doubted)
    }

    /// The result that later pipeline steps see; `None` if there is no verdict.
    pub fn eval_passed(&self) -> Option<bool> {
        (self.outcome() != Outcome::Unobtained).then(|| self.outcome() == Outcome::Complete)
    }
}

impl From<&Decision> for Eval {
    fn from(decision: &Decision) -> Self {
        let all_pass = decision.items.iter().all(|item| item.status == Status::Pass);
        let verdict = Some(decision.outcome()).filter(|outcome| *outcome != Outcome::Unobtained);
        let rows = decision.items.iter().map(|item| format!("  {} {}: {}", item.status, item.criterion, item.detail));
        Self {
            passed: all_pass && decision.violations.is_empty() && verdict.is_some(),
            summary: rows.chain([decision.summary.clone()]).collect::<Vec<_>>().join("\n"),
            data: json!({"verdict": verdict, "items": decision.items, "summary": decision.summary}),
        }
    }
}
