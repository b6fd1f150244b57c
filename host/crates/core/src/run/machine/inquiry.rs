//! The inquiries, before the model and after it: their trials, questions and conclusions.

use super::{Machine, Request, broken_rule};
use crate::finding::{RuleState, Violation};
use crate::model::{DEFAULT_MODEL, Reply, estimate_tokens};
use crate::policy::{Action, Conclusion, ConversationOptions, SendBack, Stage};
use crate::question::{Answer, Question};
use crate::stop::Stop;
use crate::trial::{Trial, TrialResult, TrialState};

#[derive(Default)]
pub(super) struct InquiryState {
    /// `None` until the criteria's commands have run.
    pub stage: Option<Stage>,
    /// Which of the inquiries is being asked.
    place: usize,
    /// What those before the model want of its conversation.
    options: ConversationOptions,
    /// How many of the decision's rules come from before the model.
    rules_before: usize,
    /// Why the world stopped the run. Nothing is run or asked after that.
    halt: Option<String>,
}

impl Machine {
    /// After each conversation every inquiry starts over, so that none has concluded on findings that no longer stand.
    pub(super) fn begin_stage(&mut self, stage: Stage) {
        if self.inquiry.stage == Some(Stage::BeforeModel) {
            self.inquiry.rules_before = self.decision.rules.len();
        }
        self.decision.rules.truncate(self.inquiry.rules_before);
        (self.inquiry.stage, self.inquiry.place) = (Some(stage), 0);
    }

    /// Asks the inquiries until there is a request for the world.
    pub(super) fn inquire(&mut self) -> Result<(), Stop> {
        while self.request == Request::Done {
            let Some(stage) = self.inquiry.stage else { break };
            self.before_asking()?;
            let standings = self.findings.standings(&self.facts.borrow());
            self.facts.borrow_mut().findings = standings;
            match self.stack.inquire(self.inquiry.place, stage)? {
                Some(Action::Run(trial)) => self.request_unless_halted(Request::Trial(trial)),
                Some(Action::Ask(question)) => self.put(question)?,
                Some(Action::SendBack(send_back)) => self.send_back(send_back)?,
                Some(Action::SetUp(setup)) => self.facts.borrow_mut().setups.push(setup),
                Some(Action::Done(conclusion)) => self.conclude(stage, conclusion)?,
                None => self.end_stage(stage)?,
            }
        }
        Ok(())
    }

    fn request_unless_halted(&mut self, request: Request) {
        match self.inquiry.halt.clone() {
            Some(why) => self.leave_unanswered(request, why),
            None => self.request = request,
        }
    }

    pub(super) fn halted(&mut self, pending: Request, stop: &Stop) {
        self.inquiry.halt = Some(stop.message.clone());
        self.leave_unanswered(pending, stop.message.clone());
    }

    fn leave_unanswered(&mut self, request: Request, why: String) {
        let mut facts = self.facts.borrow_mut();
        match request {
            Request::Trial(trial) => {
                facts.trials.push((trial.sha256(), trial, TrialResult::not_run(TrialState::Stopped, why)));
            }
            Request::Question { question, .. } => facts.questions.push((question, Answer::Stopped(why))),
            _ => return,
        }
        self.decision.inquiry_cut_short = true;
    }

    pub(super) fn tried(&mut self, trial: Trial, result: &TrialResult) -> Result<(), Stop> {
        self.decision.trials += u32::from(result.method.is_some() && !result.reused);
        self.decision.inquiry_cut_short |= result.state == TrialState::Stopped;
        self.facts.borrow_mut().trials.push((trial.sha256(), trial, result.clone()));
        if self.conversation.is_open {
            self.request = self.test_request().unwrap_or_else(|mistake| Request::Tool(Err(mistake)));
            return Ok(());
        }
        self.inquire()
    }

    /// A question is a turn, so the budget policies may forbid it, or lower the cap on its reply.
    fn put(&mut self, question: Question) -> Result<(), Stop> {
        let mut facts = self.facts.borrow_mut();
        let model = facts.start.model_name(&question.model).to_owned();
        let prompt_tokens = estimate_tokens(question.system.len() + question.prompt.len());
        if !facts.start.model_names().contains(&model) || prompt_tokens > facts.start.caps.max_prompt_tokens {
            facts.questions.push((question, Answer::Unavailable));
            return Ok(());
        }
        (facts.next_prompt_tokens, facts.conversation_turns) = (prompt_tokens, 0);
        let most = facts.start.caps.max_tokens_per_call;
        drop(facts);

        let turn = self.stack.before_turn()?;
        let reply_tokens = turn.reply_tokens.into_iter().chain(question.reply_tokens).fold(most, u64::min).max(1);
        let request = Request::Question { question, model, reply_tokens };
        match turn.stop {
            Some(stop) => {
                self.leave_unanswered(request, stop.message.clone());
                let stop = self.by_budget(stop);
                self.decision.stop.get_or_insert(stop);
            }
            None => self.request_unless_halted(request),
        }
        Ok(())
    }

    pub(super) fn asked(&mut self, question: Question, model: &str, reply: Option<&Reply>) -> Result<(), Stop> {
        reply.into_iter().for_each(|reply| self.add_turn(model, &reply.usage));
        let given = |reply: &Reply| Answer::Given { text: reply.text.clone(), finish: reply.finish };
        self.facts.borrow_mut().questions.push((question, reply.map_or(Answer::Unavailable, given)));
        self.inquire()
    }

    fn send_back(&mut self, SendBack { criteria, conversation }: SendBack) -> Result<(), Stop> {
        let open = self.findings.open().into_iter().filter(|(number, _)| criteria.contains(number));
        let Some(why) = self.inquiry.halt.clone() else {
            self.stack.renew_readers()?;
            return self.begin_conversation(open.collect(), conversation);
        };
        let numbers: Vec<u32> = open.map(|(number, _)| number).collect();
        self.findings.put_to(DEFAULT_MODEL, &numbers);
        self.findings.leave_unjudged(&numbers, &why);
        self.decision.inquiry_cut_short = true;
        self.begin_stage(Stage::AfterModel);
        Ok(())
    }

    fn conclude(&mut self, stage: Stage, conclusion: Conclusion) -> Result<(), Stop> {
        let conclusion = self.stack.conclude(self.inquiry.place, stage, conclusion)?;
        self.inquiry.place += 1;
        self.decision.rules.extend(conclusion.rules);
        match stage {
            Stage::Explanation => {}
            Stage::BeforeModel => {
                self.findings.route(self.stack.routes());
                self.inquiry.options.add(conclusion.conversation);
            }
            Stage::AfterModel => {
                conclusion.findings.into_iter().for_each(|(index, found)| self.findings.add_afterwards(index, found));
            }
        }
        Ok(())
    }

    fn end_stage(&mut self, stage: Stage) -> Result<(), Stop> {
        if stage == Stage::Explanation {
            (self.inquiry.stage, self.inquiry.rules_before) = (None, self.decision.rules.len());
            return self.after_guards();
        }
        let failed = self.decision.rules.iter().filter(|rule| rule.state == RuleState::Failed);
        self.decision.violations =
            failed.map(|rule| Violation { rule: rule.rule.clone(), detail: rule.detail.clone() }).collect();
        self.decision.violations.first().map(broken_rule).map_or(Ok(()), Err)?;
        let open = self.findings.open();
        match stage {
            Stage::BeforeModel if !open.is_empty() && self.inquiry.halt.is_none() => {
                let options = std::mem::take(&mut self.inquiry.options);
                return self.begin_conversation(open, options);
            }
            Stage::BeforeModel => self.begin_stage(Stage::AfterModel),
            Stage::Explanation | Stage::AfterModel => self.request = Request::Close,
        }
        Ok(())
    }
}
