//! Asks every policy that fills a role, checks each answer's shape, and takes the strictest.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::answers::{CallDecision, Note, TurnAction};
use super::combined::{Finding, Plan, Reading, Route, Ruling, TurnDecision};
use super::combined::{checked_routes, checked_ruling, index_of, push_new};
use super::facts::{Call, SharedFacts};
use super::inquiry::{Action, CheckedConclusion, Conclusion, Stage};
use super::member::Member;
use super::role::Role;
use super::running::{Fault, RunningPolicy};
use crate::finding::Status;
use crate::model::Reply;
use crate::stop::Stop;

/// Follows the instructions of policies that want replies of different shapes.
const SEVERAL_FORMATS: &str = "Several reply formats are given above. Give one reply that meets them all: a single \
    JSON object with the fields of each.";

/// The policies of one run, each with an instance of its own.
pub struct Stack {
    policies: Vec<RunningPolicy>,
    /// The instances that read a conversation after the first.
    fresh_readers: Option<Vec<RunningPolicy>>,
    facts: SharedFacts,
}

fn playing(policies: &mut [RunningPolicy], role: Role) -> impl Iterator<Item = &mut RunningPolicy> {
    policies.iter_mut().filter(move |policy| policy.plays(role))
}

impl Stack {
    /// Fails if a policy refuses its settings.
    pub fn start(members: &[Member], facts: &SharedFacts) -> Result<Self> {
        let policies = members.iter().map(|member| RunningPolicy::start(member, facts)).collect::<Result<_>>()?;
        Ok(Self { policies, fresh_readers: None, facts: facts.clone() })
    }

    /// What the policies have printed, for their authors.
    pub fn stderr(&self) -> String {
        let all = self.policies.iter().chain(self.fresh_readers.iter().flatten());
        all.map(|policy| policy.instance.stderr()).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub fn lint(&mut self) -> Result<Vec<Note>, Fault> {
        let (count, mut all) = (self.facts.borrow().criteria().len(), Vec::new());
        for policy in playing(&mut self.policies, Role::Criteria) {
            let notes = policy.ask(|instance, _| {
                let notes = instance.lint()?;
                notes.iter().try_for_each(|note| index_of(note.criterion, count).map(drop))?;
                Ok(notes)
            })?;
            let fresh: Vec<_> = notes.into_iter().filter(|note| !all.contains(note)).collect();
            all.extend(fresh);
        }
        all.sort_by_key(|note| note.criterion);
        Ok(all)
    }

    /// The inner error is a policy's refusal of the task.
    pub fn plan(&mut self) -> Result<Result<Plan, String>, Fault> {
        let mut violations = Vec::new();
        for policy in playing(&mut self.policies, Role::Criteria) {
            let answer = policy.ask(|instance, name| match instance.plan()? {
                Ok(given) => Ok(Ok((checked_routes(given.routes, name, &self.facts.borrow())?, given.violations))),
                Err(why) => Ok(Err(format!("the policy {name} refuses this task: {why}"))),
            })?;
            let (routes, broken) = match answer {
                Ok(own) => own,
                Err(refusal) => return Ok(Err(refusal)),
            };
            policy.routes = routes.into_iter().map(Some).collect();
            let fresh: Vec<_> = broken.into_iter().filter(|new| !violations.contains(new)).collect();
            violations.extend(fresh);
        }
        Ok(Ok(Plan { routes: self.routes(), violations }))
    }

    /// The strictest route for each criterion. One for which no policy has any goes to the model, and one that a policy
    /// has taken over and decided does not.
    pub fn routes(&self) -> Vec<Route> {
        let strictest = |index: usize| {
            let is_taken_over = self.policies.iter().any(|policy| {
                policy.takes_over(index as u32 + 1) && matches!(policy.routes[index], Some(Route::Decided(_)))
            });
            let own = self.policies.iter().filter_map(|policy| policy.routes[index].clone());
            let own = own.filter(|route| !(is_taken_over && matches!(route, Route::AskModel { .. })));
            own.reduce(Route::and).unwrap_or(Route::AskModel { hints: Vec::new() })
        };
        (0..self.facts.borrow().criteria().len()).map(strictest).collect()
    }

    /// Asks the inquiries what they will settle. Gives the criteria that some policy leaves to the model, that its own
    /// inquiry does not settle, and that no other takes over.
    pub fn left_to_a_model(&mut self) -> Result<BTreeSet<u32>, Fault> {
        let (routes, mut needed) = (self.routes(), BTreeSet::new());
        let is_open = |route: &Route| matches!(route, Route::AskModel { .. });
        for policy in &mut self.policies {
            let own = (1..).zip(policy.routes.iter().zip(&routes));
            let open = own.filter(|(_, (own, all))| own.as_ref().is_some_and(is_open) && is_open(all));
            let mut open: Vec<u32> = open.map(|(number, _)| number).collect();
            if policy.plays(Role::Inquiry) && (!open.is_empty() || policy.instance.takes_over()) {
                policy.settled = policy.ask(|instance, _| instance.settles())?;
                open.retain(|number| !policy.settled.contains(number));
            }
            needed.extend(open);
        }
        needed.retain(|&number| !self.policies.iter().any(|policy| policy.takes_over(number)));
        Ok(needed)
    }

    /// Why a criterion is left to the model although some policy has an answer of its own. `None` if none has.
    pub fn why_unsettled(&self, number: u32) -> Option<String> {
        self.policies.iter().find_map(|policy| {
            let (name, settles) = (&policy.member.policy.about.name, policy.settled.contains(&number));
            let route = &policy.routes[number as usize - 1];
            if settles && policy.member.only_adds {
                Some(format!("{name} settles it, but can only add to the gate until the base commit pins it"))
            } else if settles || matches!(route, Some(Route::Decided(_))) {
                Some(format!(
                    "{name} answers it, but another policy wants a model; only `settles`, in an inquiry of interface \
                     1.2 or later, takes a criterion over"
                ))
            } else {
                None
            }
        })
    }

    pub fn before_turn(&mut self) -> Result<TurnDecision, Fault> {
        let mut turn = TurnDecision::default();
        for policy in playing(&mut self.policies, Role::Budget) {
            let (action, reply_tokens) = policy.ask(|instance, _| instance.before_turn())?;
            turn.reply_tokens = turn.reply_tokens.into_iter().chain(reply_tokens).min();
            match action {
                TurnAction::Proceed => {}
                TurnAction::Nudge(message) => push_new(&mut turn.messages, message),
                TurnAction::Compact => turn.compact = true,
                TurnAction::Conclude(message) => {
                    turn.concludes = true;
                    push_new(&mut turn.messages, message);
                }
                TurnAction::Stop(stop) => turn.stop = turn.stop.or(Some(stop)),
            }
        }
        Ok(turn)
    }

    pub fn before_call(&mut self, call: &Call) -> Result<CallDecision, Fault> {
        let mut strictest = CallDecision::Proceed;
        for policy in playing(&mut self.policies, Role::Budget) {
            match (&strictest, policy.ask(|instance, _| instance.before_call(call))?) {
                (CallDecision::Proceed, new) | (CallDecision::Refuse(_), new @ CallDecision::Stop(_)) => {
                    strictest = new
                }
                _ => {}
            }
        }
        Ok(strictest)
    }

    fn readers(&mut self) -> impl Iterator<Item = &mut RunningPolicy> {
        playing(self.fresh_readers.as_mut().unwrap_or(&mut self.policies), Role::Verdict)
    }

    /// From now on, new instances of the verdict policies are asked, which know nothing of earlier replies.
    pub fn renew_readers(&mut self) -> Result<(), Fault> {
        let fresh =
            playing(&mut self.policies, Role::Verdict).map(|old| RunningPolicy::start(&old.member, &self.facts));
        let fresh = fresh.collect::<Result<_>>();
        self.fresh_readers = Some(fresh.map_err(|error| Fault { message: format!("{error:#}"), missing_fact: false })?);
        Ok(())
    }

    /// Every policy's instructions, and the reply's schema if they all give the same.
    pub fn format(&mut self) -> Result<(String, Option<Value>), Fault> {
        let (mut instructions, mut schemas) = (Vec::new(), Vec::new());
        for policy in self.readers() {
            let (text, schema) = policy.ask(|instance, _| {
                let format = instance.format()?;
                let schema = format.schema.as_deref().map(serde_json::from_str::<Value>).transpose();
                Ok((format.instructions, schema.context("its reply schema is not JSON")?))
            })?;
            push_new(&mut instructions, text);
            schemas.push(schema);
        }
        schemas.dedup();
        if schemas.len() > 1 {
            instructions.push(SEVERAL_FORMATS.into());
        }
        Ok((instructions.join("\n\n"), schemas.pop().flatten().filter(|_| schemas.is_empty())))
    }

    /// The model gets another try only while no policy has found fault, so one policy's patience can never
    /// undo another's refusal.
    pub fn read(&mut self, reply: &Reply) -> Result<Reading, Fault> {
        let (facts, mut ruling, mut waiting) = (self.facts.clone(), Ruling::default(), Vec::new());
        for policy in self.readers() {
            let reading = policy.ask(|instance, name| match instance.read(reply)? {
                Ok(own) => checked_ruling(own, name, &facts.borrow()).map(Ok),
                Err(retry) => {
                    ensure!(!retry.message.trim().is_empty(), "it asked again with no message");
                    Ok(Err(retry))
                }
            })?;
            match reading {
                Ok(own) => ruling.tighten(own),
                Err(retry) => waiting.push((policy, retry)),
            }
        }
        if !waiting.is_empty() && ruling.findings.iter().flatten().all(|finding| finding.status == Status::Pass) {
            let (mut messages, reply_only) = (Vec::new(), waiting.iter().all(|(_, retry)| retry.reply_only));
            waiting.into_iter().for_each(|(_, retry)| push_new(&mut messages, retry.message));
            return Ok(Reading::AskAgain { messages, reply_only });
        }
        let stop = Stop::new("decided", "another policy has decided the run");
        salvage(waiting.into_iter().map(|(policy, _)| policy), &stop, &facts, ruling).map(Reading::Decided)
    }

    pub fn salvage(&mut self, stop: &Stop) -> Result<Ruling, Fault> {
        let facts = self.facts.clone();
        salvage(self.readers(), stop, &facts, Ruling::default())
    }

    /// What the inquiry at `place`, counted among the inquiries, wants next. `None` past the last.
    pub fn inquire(&mut self, place: usize, stage: Stage) -> Result<Option<Action>, Fault> {
        let Some(policy) = playing(&mut self.policies, Role::Inquiry).nth(place) else { return Ok(None) };
        policy.ask(|instance, name| {
            let action = instance.next(stage)?;
            action.check(stage, name, &self.facts.borrow())?;
            Ok(Some(action))
        })
    }

    /// Takes the conclusion of the inquiry at `place`. Before the model, its findings join that policy's own routes.
    pub fn conclude(&mut self, place: usize, stage: Stage, given: Conclusion) -> Result<CheckedConclusion, Fault> {
        let policy = playing(&mut self.policies, Role::Inquiry).nth(place).expect("that inquiry has just answered");
        let conclusion = policy.ask(|_, name| given.checked(name, &self.facts.borrow()))?;
        for (index, finding) in conclusion.findings.iter().filter(|_| stage == Stage::BeforeModel) {
            let is_stricter = |own: &Finding| own.severity() > finding.severity();
            if !matches!(&policy.routes[*index], Some(Route::Decided(own)) if is_stricter(own)) {
                policy.routes[*index] = Some(Route::Decided(finding.clone()));
            }
        }
        Ok(conclusion)
    }
}

fn salvage<'a>(
    policies: impl Iterator<Item = &'a mut RunningPolicy>,
    stop: &Stop,
    facts: &SharedFacts,
    mut ruling: Ruling,
) -> Result<Ruling, Fault> {
    for policy in policies {
        ruling.tighten(policy.ask(|instance, name| checked_ruling(instance.salvage(stop)?, name, &facts.borrow()))?);
    }
    Ok(ruling)
}
