//! What a policy answers in the inquiry role, and the checks on its shape.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::combined::{Finding, index_of};
use super::facts::Facts;
use crate::finding::{Grade, RuleResult, RuleState, Status};
use crate::proof::Proof;
use crate::question::Question;
use crate::trial::Trial;

/// Trials in one run, and likewise questions.
const MAX_REQUESTS: usize = 500;
const MAX_SETUPS: usize = 32;
const MAX_BRIEFING_BYTES: usize = 32 << 10;
const MAX_MEMO_BYTES: usize = 16 << 10;
/// Times that one criterion may be sent back.
const MAX_SEND_BACKS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The `tests` guard has failed, and the inquiries may say why.
    Explanation,
    BeforeModel,
    AfterModel,
}

pub enum Action {
    Run(Trial),
    Ask(Question),
    SendBack(SendBack),
    SetUp(Setup),
    Done(Conclusion),
}

/// What a policy adds to each of the run's conversations.
pub struct Setup {
    /// The names of further tools. One that this host lacks is ignored.
    pub tools: Vec<String>,
    /// Follows the diff in the first message.
    pub briefing: String,
}

pub struct SendBack {
    pub criteria: Vec<u32>,
    pub conversation: ConversationOptions,
}

/// How a conversation with tools is held.
#[derive(Clone, Debug, Default)]
pub struct ConversationOptions {
    pub model: Option<String>,
    pub instructions: Option<String>,
    /// Each with its criterion.
    pub hints: Vec<(u32, String)>,
    pub number_results: bool,
    pub finding_schema: Option<Value>,
}

#[derive(Default)]
pub struct Conclusion {
    pub findings: Vec<GradedFinding>,
    pub rules: Vec<RuleAnswer>,
    pub conversation: ConversationOptions,
}

pub struct GradedFinding {
    pub criterion: u32,
    pub status: Status,
    pub detail: String,
    pub grade: Grade,
    pub proofs: Vec<ProofRef>,
    pub memo: String,
}

pub struct RuleAnswer {
    pub rule: String,
    pub state: RuleState,
    pub detail: String,
    pub remedy: Option<String>,
    pub proofs: Vec<ProofRef>,
}

/// Something that ran: a trial by its number, or a step by its place.
#[derive(Clone, Copy)]
pub enum ProofRef {
    Trial(u32),
    Step(u32),
}

impl ConversationOptions {
    /// The first policy to set a field sets it.
    pub fn add(&mut self, later: Self) {
        self.model = self.model.take().or(later.model);
        self.instructions = self.instructions.take().or(later.instructions);
        self.hints.extend(later.hints);
        self.number_results |= later.number_results;
        self.finding_schema = self.finding_schema.take().or(later.finding_schema);
    }
}

impl Action {
    pub(super) fn check(&self, stage: Stage, policy: &str, facts: &Facts) -> Result<()> {
        match self {
            Self::Run(trial) => {
                ensure!(facts.trials.len() < MAX_REQUESTS, "it asked for more than {MAX_REQUESTS} trials");
                ensure!(facts.result_of(trial).is_none(), "it asked again for the trial `{}`", trial.purpose);
                trial.check()
            }
            Self::Ask(question) => {
                ensure!(stage != Stage::Explanation, "it asked a model to explain a failed guard");
                ensure!(facts.questions.len() < MAX_REQUESTS, "it asked more than {MAX_REQUESTS} questions");
                ensure!(facts.answer_to(question).is_none(), "it asked the question `{}` again", question.purpose);
                Ok(())
            }
            Self::SendBack(SendBack { criteria, .. }) => {
                ensure!(stage == Stage::AfterModel, "it sent criteria back before the model had judged them");
                ensure!(!criteria.is_empty(), "it sent no criterion back");
                criteria.iter().try_for_each(|&number| check_send_back(number, policy, facts))
            }
            Self::SetUp(Setup { briefing, .. }) => {
                ensure!(stage == Stage::BeforeModel, "it set up the conversation after the model");
                ensure!(facts.setups.len() < MAX_SETUPS, "it set up the conversation more than {MAX_SETUPS} times");
                ensure!(briefing.len() <= MAX_BRIEFING_BYTES, "its briefing is over {} KiB", MAX_BRIEFING_BYTES >> 10);
                Ok(())
            }
            Self::Done(_) => Ok(()),
        }
    }
}

fn check_send_back(number: u32, policy: &str, facts: &Facts) -> Result<()> {
    let standing = facts.findings.iter().find(|standing| standing.criterion == number && standing.model.is_some());
    let standing = standing.with_context(|| format!("it sent back criterion {number}, which no model has judged"))?;
    ensure!(standing.sent_back < MAX_SEND_BACKS, "it sent criterion {number} back more than {MAX_SEND_BACKS} times");
    ensure!(
        standing.status != Status::Fail || standing.policy == policy,
        "it sent back criterion {number}, which {} has failed",
        standing.policy
    );
    Ok(())
}

/// A [`Conclusion`] whose proofs have been looked up.
pub struct CheckedConclusion {
    /// Each with its criterion's index.
    pub findings: Vec<(usize, Finding)>,
    pub rules: Vec<RuleResult>,
    pub conversation: ConversationOptions,
}

impl Conclusion {
    pub(super) fn checked(self, policy: &str, facts: &Facts) -> Result<CheckedConclusion> {
        let mut findings: Vec<(usize, Finding)> = Vec::new();
        for GradedFinding { criterion, status, detail, grade, proofs, memo } in self.findings {
            let index = index_of(criterion, facts.criteria().len())?;
            ensure!(findings.iter().all(|(other, _)| *other != index), "it answered twice for criterion {criterion}");
            ensure!(memo.len() <= MAX_MEMO_BYTES, "its memo is larger than {} KiB", MAX_MEMO_BYTES >> 10);
            let proofs = look_up(&proofs, facts)?;
            findings.push((index, Finding { proofs, memo, ..Finding::new(status, detail, policy, grade) }));
        }
        let rule = |RuleAnswer { rule, state, detail, remedy, proofs }| {
            Ok(RuleResult { rule, state, detail, remedy, proofs: look_up(&proofs, facts)?, policy: policy.into() })
        };
        let rules = self.rules.into_iter().map(rule).collect::<Result<_>>()?;
        Ok(CheckedConclusion { findings, rules, conversation: self.conversation })
    }
}

fn look_up(proofs: &[ProofRef], facts: &Facts) -> Result<Vec<Proof>> {
    let proof = |reference: &ProofRef| match *reference {
        ProofRef::Trial(number) => facts.trial_proof(number).with_context(|| format!("there is no trial {number}")),
        ProofRef::Step(place) => facts.step_proof(place).with_context(|| format!("step {place} ran no command")),
    };
    proofs.iter().map(proof).collect::<Result<_>>().context("it named a proof that does not exist")
}
