//! A journal as a conversation for people to read. The texts are as recorded, so whoever shows them escapes them.

use std::collections::VecDeque;

use serde::Serialize;

use crate::check::{Check, CheckState};
use crate::model::{Finish, Reply};
use crate::run::{Event, Recording, TurnSetup};
use crate::stop::Stop;
use crate::tool::{ToolResult, ToolState};
use crate::trial::{Trial, TrialResult, TrialState};

/// Whose words a part holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The host or a policy.
    Host,
    Model,
    /// A tool, a guard or a command.
    Tool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Part {
    pub role: Role,
    /// Such as `Turn 2: call read_file`. It may hold a name that the model or the config chose.
    pub heading: String,
    pub text: String,
}

#[derive(Default)]
struct Writer<'a> {
    parts: Vec<Part>,
    turn: u32,
    trials: u32,
    /// The tools whose results are still to come.
    unanswered: VecDeque<&'a str>,
}

pub fn transcript(recording: &Recording) -> Vec<Part> {
    let mut writer = Writer::default();
    for entry in &recording.entries {
        writer.event(&entry.event, &recording.start.diff);
        if !entry.altered.is_empty() {
            writer.add(Role::Host, "Judged files were altered", entry.altered.join("\n"));
        }
    }
    writer.parts
}

impl<'a> Writer<'a> {
    fn add(&mut self, role: Role, heading: impl Into<String>, text: impl Into<String>) {
        self.parts.push(Part { role, heading: heading.into(), text: text.into() });
    }

    fn add_to_turn(&mut self, role: Role, what: &str, text: &str) {
        self.add(role, format!("Turn {}: {what}", self.turn), text);
    }

    fn event(&mut self, event: &'a Event, diff: &str) {
        match event {
            Event::Opened(opening) => opening.checks.iter().for_each(|check| self.check(check)),
            Event::Ran { command, answer } => {
                self.add(Role::Tool, format!("Command{}", ending(answer)), format!("$ {command}\n{}", answer.output));
            }
            Event::Replied { setup, reply } => {
                self.turn += 1;
                self.setup(setup, diff);
                self.reply(reply);
            }
            Event::Answered(answer) => {
                let tool = self.unanswered.pop_front().unwrap_or("a tool");
                self.add_to_turn(Role::Tool, &format!("result of {tool}{}", ending(answer)), &answer.output);
            }
            Event::Tried { trial, result, .. } => self.trial(trial, result),
            Event::Asked { question, reply, .. } => {
                self.turn += u32::from(reply.is_some());
                let heading = format!("Question ({})", question.purpose);
                self.add(Role::Host, heading, format!("{}\n\n{}", question.system, question.prompt));
                reply.iter().for_each(|reply| self.reply(reply));
            }
            Event::Overflowed { window } => {
                let size = window.map(|tokens| format!("It holds {tokens} tokens."));
                self.add(Role::Host, "The prompt did not fit the model's window", size.unwrap_or_default());
            }
            Event::Halted(stop) => self.halt(stop),
            Event::Closed(closing) => {
                closing.checks.iter().for_each(|check| self.check(check));
                closing.halt.iter().for_each(|stop| self.halt(stop));
            }
        }
    }

    fn trial(&mut self, trial: &Trial, result: &TrialResult) {
        self.trials += 1;
        let ending = match (result.exit_code, result.state) {
            (Some(code), _) => format!("exit {code}"),
            (None, TrialState::TimedOut) => "timed out".into(),
            (None, _) => "not run".into(),
        };
        let heading = format!("Trial {}: {} ({ending})", self.trials, trial.purpose);
        self.add(Role::Tool, heading, format!("$ {}\n{}", trial.command, result.output));
    }

    fn halt(&mut self, stop: &Stop) {
        self.add(Role::Host, format!("Halted ({})", stop.reason), &stop.message);
    }

    fn check(&mut self, check: &Check) {
        let state = match check.state {
            CheckState::Passed => "passed",
            CheckState::Failed => "failed",
            CheckState::Skipped => "skipped",
            CheckState::Missing => "not run",
        };
        let command = check.command.as_ref().map(|command| format!("$ {command}\n")).unwrap_or_default();
        self.add(Role::Tool, format!("Check {} ({state})", check.id), command + &check.output);
    }

    fn setup(&mut self, setup: &TurnSetup, diff: &str) {
        if let Some(system) = &setup.system {
            self.add(Role::Host, "System prompt", system);
            self.add(Role::Host, "Diff", diff);
        }
        if setup.compacted {
            self.add_to_turn(Role::Host, "the conversation starts again from the findings", "");
        }
        setup.asked_again.iter().for_each(|words| self.add_to_turn(Role::Host, "asked again", words));
        setup.nudges.iter().for_each(|words| self.add_to_turn(Role::Host, "nudge", words));
    }

    fn reply(&mut self, reply: &'a Reply) {
        let what = match reply.finish {
            Finish::Stop => "reply",
            Finish::Length => "reply (cut off)",
            Finish::Refusal => "reply (refusal)",
        };
        if !reply.text.trim().is_empty() || reply.calls.is_empty() {
            self.add_to_turn(Role::Model, what, &reply.text);
        }
        for call in &reply.calls {
            self.add_to_turn(Role::Model, &format!("call {}", call.name), &call.arguments);
        }
        self.unanswered = reply.calls.iter().map(|call| call.name.as_str()).collect();
    }
}

fn ending(answer: &ToolResult) -> String {
    match (answer.state, answer.exit_code) {
        (ToolState::Error, _) => " (error)".into(),
        (ToolState::Refused, _) => " (refused)".into(),
        (ToolState::TimedOut, _) => " (timed out)".into(),
        (ToolState::Lost, _) => " (no result)".into(),
        (ToolState::OtherTree, _) => " (no evidence)".into(),
        (ToolState::Done, code) => code.map(|code| format!(" (exit {code})")).unwrap_or_default(),
    }
}
