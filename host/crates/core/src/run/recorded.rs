//! Answers a machine's requests from a recording.

use std::borrow::Cow;
use std::collections::VecDeque;

use anyhow::Result;

use super::{Closing, Entry, Event, Machine, Recording, Request, TurnSetup, same_turn};
use crate::policy::Member;
use crate::redact::Redactor;
use crate::stop::Stop;
use crate::text;
use crate::tool::{ToolResult, ToolState};
use crate::trial::{Trial, TrialResult};

const PAST_THE_END: &str = "it would have gone on past the recording";

/// Runs what a recording lacks, on the recorded trees.
pub trait Rerun {
    fn command(&self, command: &str) -> Result<ToolResult>;
    fn trial(&self, trial: &Trial) -> Result<TrialResult>;
}

/// An entry, or why the recording has none for the request.
type Found<'a> = Result<Cow<'a, Entry>, String>;

pub(super) struct RecordedEvents<'a> {
    redactor: &'a Redactor,
    later_steps: bool,
    same_policies: bool,
    /// Commands, trials and questions, which other policies may want in another order or not at all.
    unordered: Vec<&'a Entry>,
    events: VecDeque<&'a Entry>,
    closed: Option<(&'a Entry, &'a Closing)>,
    pub prompt_differs: bool,
    /// What the latest request says against a reply, unless the recorded run said the same.
    pub complaint: Option<String>,
}

impl<'a> RecordedEvents<'a> {
    pub fn new(recording: &'a Recording, members: &[Member], redactor: &'a Redactor) -> Self {
        let mut recorded = Self {
            redactor,
            later_steps: recording.start.later_steps,
            same_policies: members.iter().map(Member::reference).eq(recording.start.policies.iter().cloned()),
            unordered: Vec::new(),
            events: VecDeque::new(),
            closed: None,
            prompt_differs: false,
            complaint: None,
        };
        for entry in &recording.entries {
            match &entry.event {
                Event::Ran { .. } | Event::Tried { .. } | Event::Asked { .. } => recorded.unordered.push(entry),
                Event::Closed(closing) => recorded.closed = Some((entry, closing)),
                _ => recorded.events.push_back(entry),
            }
        }
        recorded
    }

    pub fn answer(&mut self, machine: &Machine) -> Found<'a> {
        match machine.request() {
            Request::Close => self.closing(machine),
            Request::Turn(wanted) => self.turn(wanted).map(Cow::Borrowed),
            Request::Command(wanted) => {
                let wanted = self.redactor.text(wanted);
                let found = self.take(|event| matches!(event, Event::Ran { command, .. } if *command == wanted));
                found.ok_or_else(|| lacking(&format!("run `{wanted}`")))
            }
            Request::Trial(trial) => {
                let wanted = trial.sha256();
                let found = self.take(|event| matches!(event, Event::Tried { sha256, .. } if *sha256 == wanted));
                found.ok_or_else(|| lacking(&format!("run a trial ({})", trial.purpose)))
            }
            Request::Question { question, .. } => {
                let wanted = question.sha256();
                let found = self.take(|event| matches!(event, Event::Asked { sha256, .. } if *sha256 == wanted));
                found.ok_or_else(|| lacking(&format!("asked a model ({})", question.purpose)))
            }
            request => {
                let next = self.events.pop_front().ok_or(PAST_THE_END)?;
                match (request, &next.event) {
                    (_, Event::Halted(_)) | (Request::Open, Event::Opened(_)) => {}
                    (Request::Tool(_) | Request::Refuse(_) | Request::Answer(_), Event::Answered(answer)) => {
                        self.same_call(request, answer)?
                    }
                    _ => return Err(PAST_THE_END.into()),
                }
                Ok(Cow::Borrowed(next))
            }
        }
    }

    fn take(&mut self, is_wanted: impl Fn(&Event) -> bool) -> Option<Cow<'a, Entry>> {
        let entry = match self.unordered.iter().position(|entry| is_wanted(&entry.event)) {
            Some(at) => self.unordered.remove(at),
            // A halt does not say what it cut short, so only the recorded policies are sure to have met it here.
            None => self.events.pop_front_if(|next| self.same_policies && matches!(next.event, Event::Halted(_)))?,
        };
        Some(Cow::Borrowed(entry))
    }

    fn turn(&mut self, wanted: &TurnSetup) -> Result<&'a Entry, String> {
        let Some(next) = self.events.pop_front() else { return Err(self.unrecorded(wanted)) };
        match &next.event {
            Event::Replied { setup, reply } => {
                self.prompt_differs |= wanted.system != setup.system;
                self.complaint = same_turn::differing(&wanted.asked_again, &setup.asked_again, self.redactor);
                same_turn::check(wanted, setup, reply, self.redactor)?;
            }
            // The halt may have fallen among commands that these policies do not run.
            Event::Halted(_) if wanted.system.is_some() && !self.unordered.is_empty() => {
                return Err(self.unrecorded(wanted));
            }
            // Neither says what the failed request held, so other policies may have sent another.
            Event::Halted(_) | Event::Overflowed { .. } => {
                if !self.same_policies && same_turn::addition(wanted, &TurnSetup::default(), self.redactor).is_some() {
                    return Err(self.unrecorded(wanted));
                }
            }
            _ => return Err(self.unrecorded(wanted)),
        }
        Ok(next)
    }

    /// Why there is no answer to a turn that the recorded run never took.
    fn unrecorded(&mut self, wanted: &TurnSetup) -> String {
        self.complaint = same_turn::differing(&wanted.asked_again, &[], self.redactor);
        let nothing = TurnSetup::default();
        let added =
            || same_turn::addition(wanted, &nothing, self.redactor).map(|added| format!("it would have {added}"));
        same_turn::newly_open(wanted, &nothing).or_else(added).unwrap_or_else(|| PAST_THE_END.into())
    }

    fn same_call(&self, request: &Request, recorded: &ToolResult) -> Result<(), String> {
        match (request, recorded.state == ToolState::Refused) {
            (Request::Refuse(message), refused) if !refused || self.redactor.text(message) != recorded.output => {
                Err(format!("it would have refused a tool call: {}", text::one_line(message)))
            }
            (Request::Tool(_) | Request::Answer(_), true) => {
                Err("it would have run a tool call that the recorded run refused".into())
            }
            _ => Ok(()),
        }
    }

    fn closing(&self, machine: &Machine) -> Found<'a> {
        let Some((entry, recorded)) = self.closed else { return Err("the recording was never finished".into()) };
        let eval_passed = machine.decision().eval_passed();
        let is_cut_short = self.events.is_empty() && recorded.halt.as_ref().is_some_and(Stop::rules_out_a_pass);
        let mut closing = recorded.clone();
        if eval_passed != recorded.eval_passed {
            if self.later_steps && eval_passed == Some(true) && !is_cut_short {
                let why = "it would have passed the criteria, and the later pipeline steps did not run on a pass";
                return Err(why.into());
            }
            closing.checks.clear();
        }
        if self.events.is_empty() {
            return Ok(Cow::Owned(Entry { event: Event::Closed(closing), ..entry.clone() }));
        }
        // An earlier end never meets a later signal. What altered the work later is known only if the command's
        // own audit found it; otherwise it may have been left running from before, and still counts.
        let blamed = self.events.iter().any(|later| !later.altered.is_empty());
        let altered = if blamed { Vec::new() } else { entry.altered.clone() };
        Ok(Cow::Owned(Entry { altered, ..Entry::at(0, Event::Closed(Closing { halt: None, ..closing })) }))
    }
}

fn lacking(action: &str) -> String {
    format!("it would have {}, which the recorded run did not", text::one_line(action))
}
