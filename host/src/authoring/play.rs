//! Drives the run's state machine with a case's answers. Where the case has none, nothing is made up.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use anyhow::Result;
use gitreins_core::check::{CheckState, Opening};
use gitreins_core::policy::Member;
use gitreins_core::run::{self, Closing, Entry, Event, Machine, Request, Start, TurnSetup};
use gitreins_core::task::Attempt;
use gitreins_core::tool::{ToolCall, ToolResult, ToolState};
use gitreins_git::Change;
use gitreins_judge::describe_note;
use gitreins_judge::tools::{self, Dispatched, FileTools};

use super::case::Case;
use super::case::ScriptedTurn;
use super::inquiry::ScriptedInquiry;
use super::played::{Ending, Played};
use crate::secrets;

impl Case {
    /// The case's settings go to the first policy of `stack`. An error is this machine's, not the policy's.
    pub fn run(&self, stack: &[Member]) -> Result<Played> {
        let mut stack = stack.to_vec();
        stack.iter_mut().take(1).for_each(|first| first.settings.extend(self.settings.clone()));
        self.play(&stack, &self.files.store()?.change)
    }

    pub(super) fn play(&self, stack: &[Member], change: &Rc<Change>) -> Result<Played> {
        let mut script = Script::new(self, change);
        let (ending, stderr) = match Machine::start(&self.start(change)?, stack, change.clone(), &secrets::redactor()) {
            Err(refusal) => (Ending::Refused(format!("{refusal:#}")), String::new()),
            Ok(mut machine) => match Machine::lint(&self.task, stack) {
                Ok(notes) => {
                    script.remarks.extend(notes.iter().map(|note| format!("lint: {}", describe_note(note))));
                    (script.drive(&mut machine)?, machine.stderr())
                }
                Err(fault) => (Ending::Stuck(format!("lint: {fault:#}")), String::new()),
            },
        };
        let played = Played { ending, remarks: script.remarks, stderr, differences: Vec::new() };
        Ok(Played { differences: self.expect.differences(&played), ..played })
    }

    fn start(&self, change: &Change) -> Result<Start> {
        let placed = |attempt: &Attempt| match attempt.tree.as_str() {
            "" => Attempt { tree: change.trees.tree.clone(), ..attempt.clone() },
            _ => attempt.clone(),
        };
        let tests = self.guards.iter().find(|check| check.id == "tests");
        Ok(self.inquiry.add_facts(Start {
            test_command: tests.and_then(|check| check.command.clone()),
            task: self.task.clone(),
            criteria_sha256: self.task.criteria_sha256(),
            trees: change.trees.clone(),
            caps: self.caps.clone(),
            attempts: self.attempts.iter().map(placed).collect(),
            diff: tools::excerpt(change, run::diff_budget(self.caps.max_prompt_tokens), &secrets::redactor())?,
            ..Start::default()
        }))
    }
}

/// The part of a case that the run has not used yet.
struct Script<'a> {
    case: &'a Case,
    turns: std::slice::Iter<'a, ScriptedTurn>,
    /// For the calls of the latest reply.
    outputs: std::slice::Iter<'a, Option<ToolResult>>,
    commands: HashMap<&'a str, VecDeque<&'a ToolResult>>,
    inquiry: ScriptedInquiry,
    files: FileTools,
    elapsed_ms: u64,
    remarks: Vec<String>,
}

/// An event, or what the case lacks for one.
type Scripted = Result<Event, String>;

impl<'a> Script<'a> {
    fn new(case: &'a Case, change: &Rc<Change>) -> Self {
        let mut commands: HashMap<_, VecDeque<_>> = HashMap::new();
        case.commands
            .iter()
            .for_each(|(command, answer)| commands.entry(command.trim()).or_default().push_back(answer));
        let (turns, outputs, files) = (case.turns.iter(), [].iter(), FileTools::new(change, &secrets::redactor()));
        Self {
            case,
            turns,
            outputs,
            commands,
            inquiry: case.inquiry.clone(),
            files,
            elapsed_ms: 0,
            remarks: Vec::new(),
        }
    }

    fn drive(&mut self, machine: &mut Machine) -> Result<Ending> {
        loop {
            let scripted = match machine.request().clone() {
                Request::Done => return Ok(Ending::Decided(Box::new(machine.decision()))),
                Request::Open => Ok(self.opening()),
                Request::Command(command) => self.command(&command).map(|answer| Event::Ran { command, answer }),
                Request::Turn(setup) => self.turn(setup),
                Request::Tool(call) => self.tool(call)?,
                Request::Answer(answer) => {
                    self.outputs.next();
                    Ok(Event::Answered(answer))
                }
                Request::Refuse(message) => {
                    self.outputs.next();
                    self.remarks.push(format!("refused a call: {message}"));
                    Ok(Event::Answered(ToolResult::new(ToolState::Refused, message)))
                }
                Request::Trial(trial) => {
                    self.remarks.push(format!("trial: {}", trial.purpose));
                    self.inquiry.run(trial)
                }
                Request::Question { question, .. } => {
                    self.remarks.push(format!("asked: {}", question.purpose));
                    self.inquiry.answer(question)
                }
                Request::Close => {
                    Ok(Event::Closed(Closing { eval_passed: machine.decision().eval_passed(), ..Closing::default() }))
                }
            };
            match scripted {
                Ok(event) => machine.apply(&Entry::at(self.elapsed_ms, event))?,
                Err(lack) => return Ok(Ending::Stuck(lack)),
            }
        }
    }

    fn opening(&self) -> Event {
        let checks = self.case.guards.clone();
        let eval_stage = checks.iter().all(|check| check.state == CheckState::Passed).then(|| "criteria".into());
        Event::Opened(Opening { checks, eval_stage, prompt: None })
    }

    /// A command's steps are used in order, and its last one stands for any further runs.
    fn command(&mut self, command: &str) -> Result<ToolResult, String> {
        let results = self.commands.get_mut(command.trim());
        let result = results.and_then(|left| if left.len() > 1 { left.pop_front() } else { left.front().copied() });
        result.cloned().ok_or_else(|| format!("the run needs the result of `{command}`; add it to `steps`"))
    }

    fn turn(&mut self, setup: TurnSetup) -> Scripted {
        self.remarks.extend(setup.asked_again.iter().map(|message| format!("asked again: {message}")));
        self.remarks.extend(setup.nudges.iter().map(|message| format!("told the model: {message}")));
        let wanted = self.case.turns.len() + 1;
        let turn = self.turns.next().ok_or_else(|| format!("the run needs reply {wanted}; add it to `replies`"))?;
        (self.outputs, self.elapsed_ms) = (turn.outputs.iter(), turn.elapsed_ms);
        Ok(turn.reply.clone().map_or_else(Event::Halted, |reply| Event::Replied { setup, reply }))
    }

    fn tool(&mut self, call: Result<ToolCall, String>) -> Result<Scripted> {
        let answer = match (call, self.outputs.next().cloned().flatten()) {
            (Err(mistake), _) => ToolResult::new(ToolState::Error, mistake),
            (Ok(ToolCall::Run { .. }), Some(given)) => ToolResult { exit_code: Some(0), ..given },
            (Ok(_), Some(given)) => given,
            (Ok(call), None) => match self.files.dispatch(call)? {
                Dispatched::Answered(answer) => answer,
                Dispatched::Command(command) => return Ok(self.command(&command).map(Event::Answered)),
            },
        };
        Ok(Ok(Event::Answered(answer)))
    }
}
