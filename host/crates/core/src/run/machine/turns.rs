//! A conversation with the model: turns, tool calls and compaction.

use std::collections::VecDeque;
use std::mem;

use serde_json::Value;

use super::{Machine, Request};
use crate::change::Side;
use crate::model::{Call, DEFAULT_MODEL, Reply, ToolSpec};
use crate::model_test::{self, ModelTest};
use crate::policy::{CallDecision, ConversationOptions, Reading, Remark, Ruling, Stage};
use crate::run::conversation::Conversation;
use crate::run::{TurnSetup, prompt, steps};
use crate::sandbox::ModelShell;
use crate::stop::Stop;
use crate::tool::{self, ToolCall, ToolResult, ToolState};

/// Everything that belongs to one conversation with tools.
#[derive(Default)]
pub(super) struct ConversationState {
    /// From its beginning until it has a ruling.
    pub is_open: bool,
    /// Counted from 1.
    number: u32,
    model: String,
    number_results: bool,
    pub messages: Conversation,
    pub tools: Vec<ToolSpec>,
    pub schema: Option<Value>,
    /// What the next request carries beyond the messages so far.
    next: TurnSetup,
    /// The calls of the latest reply that still need a result.
    pub calls: VecDeque<Call>,
    /// The place of its first step among the run's.
    first_step: usize,
    has_a_reply: bool,
    /// Results that the model has not read yet.
    unread: usize,
    /// Prompts in a row that the provider has refused as too long.
    pub overflows: u32,
}

/// What the excerpt of the diff says of a file that it leaves out.
const NOT_SHOWN: &str = "[not shown]";

impl Machine {
    /// `open` holds each criterion's number and hints.
    pub(super) fn begin_conversation(
        &mut self,
        mut open: Vec<(u32, Vec<String>)>,
        options: ConversationOptions,
    ) -> Result<(), Stop> {
        for (number, hints) in &mut open {
            hints.extend(options.hints.iter().filter(|(of, _)| of == number).map(|(_, hint)| hint.clone()));
        }
        let mut facts = self.facts.borrow_mut();
        facts.open = open.iter().map(|(number, _)| *number).collect();
        (facts.claims, facts.asides, facts.final_messages) = Default::default();
        self.conversation = ConversationState {
            is_open: true,
            number: self.conversation.number + 1,
            model: facts.start.model_name(options.model.as_deref().unwrap_or(DEFAULT_MODEL)).into(),
            number_results: options.number_results,
            tools: tool::specs(options.finding_schema.as_ref()),
            next: TurnSetup { open: facts.open.clone(), ..TurnSetup::default() },
            first_step: facts.steps.len(),
            ..ConversationState::default()
        };
        self.conversation.tools.extend(facts.is_run_test(model_test::TOOL).then(model_test::spec));
        if facts.start.model_shell == Some(ModelShell::Withheld) {
            self.conversation.tools.retain(|tool| !tool.name.starts_with("run_"));
        }
        self.findings.put_to(&self.conversation.model, &facts.open);
        drop(facts);

        let (format, schema) = self.stack.format()?;
        let instructions = self.opening.prompt.as_deref().or(options.instructions.as_deref());
        let system = prompt::system(&self.task, &open, instructions, &format);
        self.conversation.schema = schema;
        self.begin_messages(&self.redactor.text(&system));
        self.conversation.next.system = Some(self.conversation.messages.system.clone());
        self.next_turn()
    }

    pub(super) fn end_conversation(&mut self, mut ruling: Ruling) {
        self.conversation.is_open = false;
        self.other_tree_steps.discount(&mut ruling, &self.facts.borrow());
        self.findings.add_ruling(ruling);
        self.begin_stage(Stage::AfterModel);
    }

    /// The first message, with the findings so far if there has been a reply.
    fn briefing(&self) -> String {
        let (facts, conversation) = (self.facts.borrow(), &self.conversation);
        let tokens = facts.start.caps.max_prompt_tokens;
        let mut briefing = prompt::briefing(&self.opening.checks, &facts.start.diff, tokens)
            + &prompt::additions(&facts.setups)
            + &prompt::claim(facts.start.claim.as_deref())
            + &prompt::question(&self.task, &facts.open, conversation.schema.is_some());
        if conversation.has_a_reply {
            let first = conversation.first_step;
            let numbered_from = conversation.number_results.then_some(first);
            briefing +=
                &prompt::recap(&facts.claims, &facts.steps[first..], numbered_from, conversation.unread, tokens);
        }
        self.redactor.text(&briefing).into()
    }

    /// Starts the messages anew from the findings so far.
    pub(super) fn compact(&mut self) {
        self.begin_messages(&self.conversation.messages.system.clone());
    }

    /// Each request pays for each tool, so `read_diff` is offered only once a message leaves part of the diff to it.
    fn begin_messages(&mut self, system: &str) {
        let (briefing, read_diff) = (self.briefing(), tool::read_diff());
        let is_needed =
            [system, &briefing].iter().any(|text| text.contains(read_diff.name) || text.contains(NOT_SHOWN));
        if is_needed && self.conversation.tools.iter().all(|tool| tool.name != read_diff.name) {
            self.conversation.tools.push(read_diff);
        }
        self.conversation.messages = Conversation::new(system, &briefing);
    }

    fn next_turn(&mut self) -> Result<(), Stop> {
        self.before_asking()?;
        let mut turn = self.stack.before_turn()?;
        if turn.stop.is_none() && turn.compact && self.conversation.messages.turns > 0 {
            self.compact();
            self.conversation.next.compacted = true;
            if !turn.concludes {
                self.conversation.next.nudges.append(&mut turn.messages);
                return self.next_turn();
            }
        }
        if let Some(stop) = turn.stop {
            return Err(self.by_budget(stop));
        }
        let mut setup = mem::take(&mut self.conversation.next);
        setup.conversation = self.conversation.number - 1;
        setup.model = Some(self.conversation.model.clone()).filter(|name| name != DEFAULT_MODEL);
        setup.nudges.append(&mut turn.messages);
        setup.nudges.dedup();
        let most = self.facts.borrow().start.caps.max_tokens_per_call;
        setup.reply_tokens = turn.reply_tokens.unwrap_or(most).min(most).max(1);
        self.send(setup);
        Ok(())
    }

    pub(super) fn send(&mut self, setup: TurnSetup) {
        let messages = [setup.asked_again.as_slice(), &setup.nudges].concat();
        if !messages.is_empty() {
            self.conversation.messages.tell(&self.redactor.text(&messages.join("\n\n")));
        }
        self.request = Request::Turn(setup);
    }

    pub(super) fn replied(&mut self, reply: &Reply) -> Result<(), Stop> {
        self.add_turn(&self.conversation.model.clone(), &reply.usage);
        let conversation = &mut self.conversation;
        conversation.messages.hear(reply);
        (conversation.has_a_reply, conversation.unread, conversation.overflows) = (true, 0, 0);
        let remark = Remark { text: reply.text.clone(), turn: self.decision.spent.turns };
        if !reply.calls.is_empty() {
            self.facts.borrow_mut().asides.extend((!remark.text.trim().is_empty()).then_some(remark));
            conversation.calls = reply.calls.iter().cloned().collect();
            // A test runs as the journal holds it, so that a replay and a later run ask for the same trials.
            for call in conversation.calls.iter_mut().filter(|call| self.facts.borrow().is_run_test(&call.name)) {
                call.arguments = self.redactor.text(&call.arguments).into_owned();
            }
            return self.next_call();
        }
        self.facts.borrow_mut().final_messages.push(remark);
        self.before_asking()?;
        match self.stack.read(reply)? {
            Reading::Decided(ruling) => {
                self.end_conversation(ruling);
                self.inquire()
            }
            Reading::AskAgain { messages, reply_only } => {
                let conversation = &mut self.conversation;
                conversation.next.asked_again = messages;
                // Servers refuse a schema together with tools, and a history of tool calls without them.
                let used_a_tool = self.facts.borrow().steps.len() > conversation.first_step;
                conversation.next.constrained = reply_only && conversation.schema.is_some() && !used_a_tool;
                self.next_turn()
            }
        }
    }

    fn next_call(&mut self) -> Result<(), Stop> {
        self.before_asking()?;
        let Some(call) = self.conversation.calls.front() else { return self.next_turn() };
        let parsed = ToolCall::parse(call, self.task.criteria.len());
        let asked = steps::call(&self.facts.borrow(), call, &parsed);
        self.request = match self.stack.before_call(&asked)? {
            CallDecision::Proceed if self.facts.borrow().is_run_test(&asked.tool) => {
                self.test_request().unwrap_or_else(|mistake| Request::Tool(Err(mistake)))
            }
            CallDecision::Proceed => Request::Tool(parsed),
            CallDecision::Refuse(message) => Request::Refuse(message),
            CallDecision::Stop(stop) => return Err(self.by_budget(stop)),
        };
        Ok(())
    }

    /// For the waiting call of `run_test`: the first of its trials that has not run, or else its answer.
    pub(super) fn test_request(&self) -> Result<Request, String> {
        let facts = self.facts.borrow();
        let arguments = self.conversation.calls.front().map_or("", |call| &call.arguments);
        if facts.steps.iter().filter(|step| step.call.tool == model_test::TOOL).count() >= model_test::MAX_PER_RUN {
            return Err(format!("a run may try {} tests at most; give your verdict", model_test::MAX_PER_RUN));
        }
        let mut results = Vec::new();
        for side in [Side::Snapshot, Side::Base] {
            let trial = facts.test_trial(arguments, side)?;
            let Some((_, result)) = facts.result_of(&trial) else { return Ok(Request::Trial(trial)) };
            results.push(result);
        }
        Ok(Request::Answer(ModelTest::parse(arguments)?.result(results[0], results[1])))
    }

    pub(super) fn answered(&mut self, answer: &ToolResult) -> Result<(), Stop> {
        let conversation = &mut self.conversation;
        if let Some(call) = conversation.calls.pop_front() {
            let mut facts = self.facts.borrow_mut();
            let number = conversation.number_results.then_some(facts.steps.len());
            steps::add_call(&mut facts, &call, answer, self.decision.spent.turns);
            if answer.state == ToolState::OtherTree {
                let command = facts.steps.last().and_then(|step| step.call.command.clone());
                self.other_tree_steps.add(command.unwrap_or_default(), &answer.output, facts.steps.len());
            }
            let is_error = matches!(answer.state, ToolState::Error | ToolState::Refused);
            let result = prompt::result(answer, number, &facts.start);
            conversation.messages.answer(&call.id, result, is_error);
            conversation.unread += usize::from(call.name != "record_finding");
            self.decision.spent.tool_calls += 1;
            self.decision.spent_by_model.entry(conversation.model.clone()).or_default().tool_calls += 1;
        }
        self.next_call()
    }
}
