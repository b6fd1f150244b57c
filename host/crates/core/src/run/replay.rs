//! Decides a recorded run again, calling no model.
//!
//! The recording answers each request that the recorded run also made. At the first request that it did not make,
//! the replay has diverged, and nothing is guessed about what would have followed. With a [`Rerun`], commands and
//! trials that the recording lacks are run, and questions that it lacks stay unanswered.

use std::fmt;
use std::rc::Rc;

use crate::trial::{Trial, TrialResult};
use anyhow::{Result, bail};

use super::recorded::{RecordedEvents, Rerun};
use super::{Decision, Entry, Event, Machine, Recording, Request};
use crate::change::Files;
use crate::finding::Item;
use crate::policy::Member;
use crate::redact::Redactor;
use crate::spent::Spent;
use crate::stop::Stop;

/// Where and why the policies would have left the recorded conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    /// The turn that would have been different; 0 before the first.
    pub turn: u32,
    pub why: String,
    /// Whether a rerun would get past this point.
    pub needs_rerun: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replayed {
    pub result: Result<Decision, Divergence>,
    /// The model answered a system prompt other than the one that these policies give.
    pub prompt_differs: bool,
    /// Where each criterion stood, if the policies diverged by not accepting a reply.
    pub rejected: Option<Vec<Item>>,
}

/// The policies would never have begun this run.
#[derive(Debug)]
pub struct Refusal(String);

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

impl Recording {
    /// The recorded trials, in the order of their numbers.
    pub fn trials(&self) -> impl Iterator<Item = (&str, &Trial, &TrialResult)> {
        self.entries.iter().filter_map(|entry| match &entry.event {
            Event::Tried { sha256, trial, result } => Some((sha256.as_str(), trial, result)),
            _ => None,
        })
    }

    /// What the recorded run used.
    pub fn spent(&self) -> Spent {
        let mut spent = Spent { elapsed_ms: self.entries.last().map_or(0, |entry| entry.ms), ..Spent::default() };
        for entry in &self.entries {
            spent.model = spent.model.plus(&entry.discarded.unwrap_or_default());
            match &entry.event {
                Event::Replied { reply, .. } | Event::Asked { reply: Some(reply), .. } => spent.add_turn(&reply.usage),
                Event::Answered(_) => spent.tool_calls += 1,
                _ => {}
            }
        }
        spent
    }
}

/// A recorded run, and what is needed to decide it again.
pub struct Replay<'a> {
    pub recording: &'a Recording,
    pub files: Rc<dyn Files>,
    pub redactor: &'a Redactor,
    pub rerun: Option<&'a dyn Rerun>,
}

impl Replay<'_> {
    /// An error means that the run cannot be replayed under these policies at all: one refuses its settings or the
    /// task (a [`Refusal`]), the snapshot is not in this repository, or redaction has changed the criteria.
    pub fn under(&self, members: &[Member]) -> Result<Replayed> {
        let start = &self.recording.start;
        if start.task.criteria_sha256() != start.criteria_sha256 {
            bail!("its criteria held something like a secret and are stored redacted");
        }
        let started = Machine::start_again(start, &self.recording.entries, members, self.files.clone(), self.redactor);
        let mut machine = started.map_err(|error| Refusal(format!("{error:#}")))?;
        let mut recorded = RecordedEvents::new(self.recording, members, self.redactor);
        while *machine.request() != Request::Done {
            let why = match recorded.answer(&machine) {
                Ok(entry) => {
                    machine.apply(&entry)?;
                    continue;
                }
                Err(why) => why,
            };
            let Some(event) = self.run_now(machine.request())? else { return diverged(machine, recorded, why) };
            machine.apply(&Entry::at(0, event))?;
        }
        let decision = machine.decision();
        require_snapshot(&decision)?;
        Ok(Replayed { result: Ok(decision), prompt_differs: recorded.prompt_differs, rejected: None })
    }

    fn run_now(&self, request: &Request) -> Result<Option<Event>> {
        let Some(rerun) = self.rerun else { return Ok(None) };
        Ok(Some(match request.clone() {
            Request::Command(command) => Event::Ran { answer: rerun.command(&command)?, command },
            Request::Trial(trial) => Event::Tried { sha256: trial.sha256(), result: rerun.trial(&trial)?, trial },
            Request::Question { question, .. } => Event::Asked { sha256: question.sha256(), question, reply: None },
            _ => return Ok(None),
        }))
    }
}

fn diverged(machine: Machine, recorded: RecordedEvents, why: String) -> Result<Replayed> {
    // The recording may have ended here only because these policies could not read the snapshot.
    require_snapshot(&machine.decision())?;
    let is_turn = matches!(machine.request(), Request::Turn(_) | Request::Question { .. });
    let needs_rerun = matches!(machine.request(), Request::Command(_) | Request::Trial(_));
    let divergence = Divergence { turn: machine.spent().turns + u32::from(is_turn), why, needs_rerun };
    let rejected = recorded.complaint.map(|complaint| standing(machine, complaint)).transpose()?;
    Ok(Replayed { result: Err(divergence), prompt_differs: recorded.prompt_differs, rejected })
}

fn require_snapshot(decision: &Decision) -> Result<()> {
    match &decision.stop {
        Some(stop) if stop.reason == Stop::SNAPSHOT_UNREADABLE => bail!("{}", stop.message),
        _ => Ok(()),
    }
}

/// What the policies make of each criterion when their complaint about a reply gets no answer.
fn standing(mut machine: Machine, complaint: String) -> Result<Vec<Item>> {
    machine.apply(&Entry::at(0, Event::Halted(Stop::new("diverged", complaint))))?;
    Ok(machine.decision().items)
}
