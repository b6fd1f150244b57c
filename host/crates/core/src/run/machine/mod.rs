//! The order of a run: guards, the criteria's commands, the inquiries, turns of the model, the inquiries again, and
//! then the closing steps.

mod ending;
mod findings;
mod inquiry;
mod other_tree;
mod overflow;
mod turns;
mod usage;

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use self::findings::Findings;
use self::inquiry::InquiryState;
use self::other_tree::OtherTreeSteps;
use self::turns::ConversationState;
use super::{Decision, Entry, Event, Start, TurnSetup, steps};
use crate::change::Files;
use crate::check::{CheckState, Opening};
use crate::finding::Violation;
use crate::model::{Message, ToolSpec};
use crate::policy::{CreatedFile, Facts, Member, Note, Route, SharedFacts, Stack, Stage};
use crate::question::Question;
use crate::redact::Redactor;
use crate::spent::Spent;
use crate::stop::Stop;
use crate::syntax::{SyntaxAnswers, SyntaxLog};
use crate::task::Subject;
use crate::tool::{ToolCall, ToolResult};
use crate::trial::Trial;

/// What the machine needs next. [`Event::Halted`] answers any but the last two.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Run the guards.
    Open,
    /// Run a command for a criterion.
    Command(String),
    Trial(Trial),
    /// Put a policy's question to the model of this name, with this cap on the reply.
    Question {
        question: Question,
        model: String,
        reply_tokens: u64,
    },
    /// Send [`Machine::conversation`] to the model.
    Turn(TurnSetup),
    /// Carry out a tool call, or tell the model why it makes no sense.
    Tool(Result<ToolCall, String>),
    /// Answer a tool call with a budget policy's refusal.
    Refuse(String),
    /// Answer a call of `run_test` with what its trials gave.
    Answer(ToolResult),
    /// Run the later steps, end all commands and audit the tree.
    Close,
    Done,
}

pub struct Machine {
    task: Subject,
    facts: SharedFacts,
    stack: Stack,
    redactor: Redactor,
    request: Request,
    opening: Opening,
    needs_a_model: Option<u32>,
    conversation: ConversationState,
    inquiry: InquiryState,
    findings: Findings,
    other_tree_steps: OtherTreeSteps,
    decision: Decision,
}

impl Machine {
    /// Fails if a policy refuses its settings or the task. A policy that breaks is an outcome, not an error.
    pub fn start(start: &Start, members: &[Member], files: Rc<dyn Files>, redactor: &Redactor) -> Result<Self> {
        Self::start_again(start, &[], members, files, redactor)
    }

    /// Starts a run that has a journal. Its `entries` answer the policies' syntax queries, and none is applied yet.
    pub fn start_again(
        start: &Start,
        entries: &[Entry],
        members: &[Member],
        files: Rc<dyn Files>,
        redactor: &Redactor,
    ) -> Result<Self> {
        let syntax = SyntaxLog::recorded(entries.iter().flat_map(|entry| entry.syntax.clone()).collect());
        let facts = Facts { start: start.clone(), files: Some(files), syntax, ..Facts::default() }.shared();
        let mut machine = Self {
            task: start.task.clone(),
            stack: Stack::start(members, &facts)?,
            facts,
            redactor: redactor.clone(),
            request: Request::Open,
            opening: Opening::default(),
            needs_a_model: None,
            conversation: ConversationState::default(),
            inquiry: InquiryState::default(),
            findings: Findings::new(start.task.criteria.len()),
            other_tree_steps: OtherTreeSteps::default(),
            decision: Decision::default(),
        };
        if !start.guards_only {
            let planned =
                machine.stack.plan().and_then(|plan| Ok((plan, machine.stack.left_to_a_model()?.first().copied())));
            match planned {
                Ok((plan, needs_a_model)) => {
                    machine.findings.route(plan.map_err(|refusal| anyhow!(refusal))?.routes);
                    machine.needs_a_model = needs_a_model;
                }
                Err(fault) => machine.stop(fault.into()),
            }
        }
        Ok(machine)
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The system prompt, the messages, the tools and the reply's schema.
    pub fn conversation(&self) -> (&str, &[Message], &[ToolSpec], Option<&Value>) {
        let ConversationState { messages, tools, schema, .. } = &self.conversation;
        (&messages.system, &messages.messages, tools, schema.as_ref())
    }

    pub fn opening(&self) -> &Opening {
        &self.opening
    }

    pub fn spent(&self) -> Spent {
        self.decision.spent
    }

    /// The answers to syntax queries that the journal's next entry must hold.
    pub fn take_syntax_answers(&self) -> SyntaxAnswers {
        self.facts.borrow_mut().syntax.take_unwritten()
    }

    /// What the policies have printed.
    pub fn stderr(&self) -> String {
        self.stack.stderr()
    }

    /// The first criterion that only a model can judge, as far as is known before any spend.
    pub fn needs_a_model(&self) -> Option<u32> {
        self.needs_a_model
    }

    /// Why that criterion needs a model although some policy has an answer of its own. `None` if none has.
    pub fn why_unsettled(&self) -> Option<String> {
        self.stack.why_unsettled(self.needs_a_model?)
    }

    /// Whether a criterion has a command or goes to a model, as far as is known before any spend.
    pub fn may_run_commands(&self) -> bool {
        self.needs_a_model.is_some() || self.findings.have_commands()
    }

    /// Uses instances of their own, so that asking cannot change the run.
    pub fn lint(task: &Subject, members: &[Member]) -> Result<Vec<Note>> {
        Ok(Stack::start(members, &Facts::of_wording(task))?.lint()?)
    }

    /// The criteria that a model would judge, as far as their wording tells, in a project that has a test command.
    pub fn left_to_a_model(task: &Subject, members: &[Member]) -> Result<Vec<u32>> {
        let facts = Facts::of_wording(task);
        facts.borrow_mut().start.test_command = Some("true".into());
        let mut stack = Stack::start(members, &facts)?;
        // A policy that refuses the task plans no routes. Its notes say why.
        Ok(if stack.plan()?.is_ok() { stack.left_to_a_model()?.into_iter().collect() } else { Vec::new() })
    }

    /// Fails only if `entry` does not answer the present request.
    pub fn apply(&mut self, entry: &Entry) -> Result<()> {
        self.decision.spent.elapsed_ms = self.decision.spent.elapsed_ms.max(entry.ms);
        if self.decision.altered.is_empty() {
            self.decision.altered.clone_from(&entry.altered);
        }
        self.note_files(entry);
        self.note_report(entry);
        let advanced = match (mem::replace(&mut self.request, Request::Done), &entry.event) {
            (Request::Open, Event::Opened(opening)) => self.opened(opening),
            (Request::Command(command), Event::Ran { answer, .. }) => {
                self.facts.borrow_mut().steps.push(steps::of_command(&command, answer));
                self.plan()
            }
            (Request::Trial(trial), Event::Tried { sha256, result, .. }) if *sha256 == trial.sha256() => {
                self.tried(trial, result)
            }
            (Request::Question { question, model, .. }, Event::Asked { sha256, reply, .. })
                if *sha256 == question.sha256() =>
            {
                self.asked(question, &model, reply.as_ref())
            }
            (Request::Turn(_), Event::Replied { reply, .. }) => self.replied(reply),
            (Request::Turn(setup), Event::Overflowed { window }) => self.overflowed(setup, *window),
            (Request::Tool(_) | Request::Refuse(_) | Request::Answer(_), Event::Answered(answer)) => {
                self.answered(answer)
            }
            (Request::Close, Event::Closed(closing)) => {
                self.closed(closing);
                Ok(())
            }
            (request @ (Request::Close | Request::Done), _) => return self.reject(request),
            (request, Event::Halted(stop)) => {
                self.halted(request, stop);
                Err(stop.clone())
            }
            (request, _) => return self.reject(request),
        };
        advanced.unwrap_or_else(|stop| self.stop(stop));
        Ok(())
    }

    fn reject(&mut self, request: Request) -> Result<()> {
        self.request = request;
        bail!("an event after turn {} does not follow from those before it", self.decision.spent.turns)
    }

    /// Given the files that commands have left by now: those that are new to the run, and those that are gone.
    pub fn files_unlike(&self, present: Vec<String>) -> (Vec<String>, Vec<String>) {
        let known: BTreeSet<_> = self.facts.borrow().created.iter().map(|file| file.path.clone()).collect();
        let present = BTreeSet::from_iter(present);
        (present.difference(&known).cloned().collect(), known.difference(&present).cloned().collect())
    }

    /// Files go to the last step that `entry` brings, or else to the last before it.
    fn note_files(&self, entry: &Entry) {
        let mut facts = self.facts.borrow_mut();
        let brought = match &entry.event {
            Event::Opened(opening) => opening.checks.len(),
            Event::Ran { .. } | Event::Answered(_) => 1,
            _ => 0,
        };
        let step = (facts.steps.len() + brought).saturating_sub(1) as u32;
        let removed: BTreeSet<_> = entry.removed.iter().collect();
        facts.created.retain(|file| !removed.contains(&file.path));
        facts.created.extend(entry.created.iter().map(|path| CreatedFile { step, path: path.clone() }));
    }

    fn opened(&mut self, opening: &Opening) -> Result<(), Stop> {
        self.opening = opening.clone();
        self.decision.checks.clone_from(&opening.checks);
        self.facts.borrow_mut().steps.extend(opening.checks.iter().map(steps::of_guard));
        self.facts.borrow_mut().reports = opening.checks.iter().map(|check| check.reports.clone()).collect();
        let has_failed_tests = opening.checks.iter().any(|it| it.state == CheckState::Failed && !it.reports.is_empty());
        if has_failed_tests && !self.facts.borrow().start.guards_only {
            self.begin_stage(Stage::Explanation);
            return self.inquire();
        }
        self.after_guards()
    }

    fn after_guards(&mut self) -> Result<(), Stop> {
        if self.opening.eval_stage.is_some() && !self.facts.borrow().start.guards_only {
            self.decision.eval_stage.clone_from(&self.opening.eval_stage);
            return self.plan();
        }
        Err(self
            .blocking_check()
            .unwrap_or_else(|| Stop::new("guards_only", "only the guards ran; no criterion was judged")))
    }

    /// Brings the policies' view up to date, unless the work has changed under the run.
    fn before_asking(&mut self) -> Result<(), Stop> {
        self.publish();
        self.work_changed().map_or(Ok(()), Err)
    }

    fn publish(&self) {
        let mut facts = self.facts.borrow_mut();
        facts.spent = self.spent_for_policies();
        facts.next_prompt_tokens = self.conversation.messages.tokens();
        facts.conversation_turns = self.conversation.messages.turns;
    }

    /// Notes that a stop is a budget policy's.
    fn by_budget(&mut self, stop: Stop) -> Stop {
        self.decision.stopped_by_budget |= self.decision.stop.is_none();
        stop
    }

    fn plan(&mut self) -> Result<(), Stop> {
        self.before_asking()?;
        let plan = self.stack.plan()?.map_err(|refusal| Stop::new(Stop::POLICY_FAULT, refusal))?;
        let command = plan
            .routes
            .iter()
            .find_map(|route| if let Route::Run(command) = route { Some(command.clone()) } else { None });
        self.findings.route(plan.routes);
        if let Some(command) = command {
            self.request = Request::Command(command);
            return Ok(());
        }
        self.decision.violations = plan.violations;
        self.decision.violations.first().map(broken_rule).map_or(Ok(()), Err)?;
        self.begin_stage(Stage::BeforeModel);
        self.inquire()
    }
}

fn broken_rule(violation: &Violation) -> Stop {
    Stop::new("rule_violated", format!("the change breaks the rule `{}`", violation.rule))
}
