//! How a run stops, and what its findings then add up to.

use super::{Machine, Request};
use crate::check::CheckState;
use crate::finding::{Item, Outcome, Status};
use crate::policy::{Fault, Finding};
use crate::run::{Closing, Decision, steps};
use crate::stop::Stop;
use crate::tool::{ToolCall, ToolResult, ToolState};

impl Machine {
    pub(super) fn blocking_check(&self) -> Option<Stop> {
        let first = |state| self.decision.checks.iter().find(|check| check.state == state);
        match (first(CheckState::Failed), first(CheckState::Missing)) {
            (Some(check), _) => Some(Stop::new("guard_failed", format!("the check `{}` failed", check.id))),
            (_, Some(check)) => Some(Stop::new(
                "check_not_run",
                format!("the check `{}` gave no answer: {}", check.id, check.headline()),
            )),
            _ => None,
        }
    }

    pub(super) fn work_changed(&self) -> Option<Stop> {
        let altered = &self.decision.altered;
        let message = || format!("judged files changed during the run: {}", crate::text::some_of(altered));
        (!altered.is_empty()).then(|| Stop::new(Stop::WORK_CHANGED, message()))
    }

    /// Ends early, keeping whatever the verdict policies can make of the findings so far. While those could still add
    /// up to a pass, the inquiries have their say first.
    pub(super) fn stop(&mut self, mut stop: Stop) {
        if let Err(fault) = self.salvage(&stop)
            && !stop.rules_out_a_pass()
        {
            stop = fault.into();
        }
        let is_final = stop.rules_out_a_pass() || self.inquiry.stage.is_none() || !self.decision.violations.is_empty();
        if stop.rules_out_a_pass() || self.decision.stop.is_none() {
            self.decision.stop = Some(stop);
        }
        if is_final {
            self.request = Request::Close;
        } else if let Err(next) = self.inquire() {
            self.stop(next);
        }
    }

    fn salvage(&mut self, stop: &Stop) -> Result<(), Fault> {
        if self.conversation.is_open {
            self.settle_unanswered_calls();
            self.publish();
            self.conversation.is_open = false;
            let ruling = self.stack.salvage(stop)?;
            self.end_conversation(ruling);
        }
        Ok(())
    }

    /// Findings cost nothing, so they are still recorded. Commands become steps that timed out, since such a finding
    /// may count on one that never ran.
    fn settle_unanswered_calls(&mut self) {
        for call in std::mem::take(&mut self.conversation.calls) {
            let state = match ToolCall::parse(&call, self.task.criteria.len()) {
                Ok(ToolCall::Record { .. }) => ToolState::Done,
                Ok(ToolCall::Run { .. }) => ToolState::TimedOut,
                Err(_) if self.facts.borrow().is_run_test(&call.name) => ToolState::TimedOut,
                Err(_) if call.name == "record_finding" => ToolState::Error,
                _ => continue,
            };
            let result = ToolResult::new(state, "");
            steps::add_call(&mut self.facts.borrow_mut(), &call, &result, self.decision.spent.turns);
        }
    }

    /// Of all that may have stopped the run, the gravest is reported.
    pub(super) fn closed(&mut self, closing: &Closing) {
        self.decision.checks.extend(closing.checks.iter().cloned());
        self.decision.created.clone_from(&closing.created);
        let earlier = self.decision.stop.take();
        let gravest = self
            .work_changed()
            .or_else(|| earlier.clone().filter(Stop::rules_out_a_pass))
            .or_else(|| closing.halt.clone())
            .or_else(|| earlier.clone())
            .or_else(|| self.blocking_check());
        self.decision.stopped_by_budget &= gravest == earlier;
        self.decision.stop = gravest;
    }

    /// What stands at this point; final once the request is [`Request::Done`].
    pub fn decision(&self) -> Decision {
        let ruling = &self.findings.ruling;
        let items = (0..self.task.criteria.len()).map(|index| self.item(index)).collect();
        let mut decision =
            Decision { items, summary: ruling.summary.clone(), score: ruling.score, ..self.decision.clone() };
        if decision.outcome() == Outcome::Complete {
            decision.cut_short = decision.stop.take();
        } else if decision.stop.is_none() {
            decision.stop =
                self.unverified(&decision.items).or_else(|| doubted(&decision)).or_else(|| unchecked(&decision));
        }
        decision
    }

    fn unverified(&self, items: &[Item]) -> Option<Stop> {
        let (ruling, index) = (&self.findings.ruling, items.iter().position(|item| item.status == Status::Unverified)?);
        let message =
            ruling.message.clone().unwrap_or_else(|| format!("criterion {} could not be verified", index + 1));
        Some(Stop::new(ruling.reason.as_deref().unwrap_or("unverified"), message))
    }

    fn item(&self, index: usize) -> Item {
        let criterion = self.task.criteria[index].clone();
        match self.findings.of(index, &self.facts.borrow()) {
            Some(Finding { status: Status::Pass, detail, .. }) if !self.decision.altered.is_empty() => {
                let detail = format!("found to pass, but the work changed during the run: {detail}");
                Item::plain(criterion, Status::Unverified, detail)
            }
            Some(Finding { status, detail, policy, grade, proofs, memo }) => {
                let (policy, grade) = ((!policy.is_empty()).then_some(policy), Some(grade));
                let grade = grade.filter(|_| status != Status::Unverified);
                Item { criterion, status, detail, policy, grade, proofs, memo }
            }
            None => Item::plain(criterion, Status::Unverified, crate::overview::NOT_JUDGED.into()),
        }
    }
}

fn doubted(decision: &Decision) -> Option<Stop> {
    let doubt = decision.doubt().filter(|_| decision.outcome() == Outcome::Unobtained)?;
    Some(Stop::new(Stop::DOUBT, format!("the rule `{}` raised a doubt that is still unanswered", doubt.rule)))
}

fn unchecked(decision: &Decision) -> Option<Stop> {
    let message = "there are no criteria, and no test or lint command ran";
    decision.has_nothing_to_go_by().then(|| Stop::new(Stop::NOTHING_CHECKED, message))
}
