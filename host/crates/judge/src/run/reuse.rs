//! The model's replies in an earlier run of the same work.
//!
//! A run that reuses them is an ordinary run. Its guards, commands and trials all run, and a reply stands in for the model
//! only where the request is the one that it answered, with every tool result in it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use gitreins_core::digest;
use gitreins_core::finding::Outcome;
use gitreins_core::model::{DEFAULT_MODEL, Finish, Message, Reply, Usage};
use gitreins_core::policy::Member;
use gitreins_core::redact::{self, Redactor};
use gitreins_core::run::{Event, Machine, Recording, Request, Start};
use gitreins_core::stored::label::Label;
use gitreins_git::Change;
use gitreins_llm::Prompt;
use gitreins_project::config::History;
use gitreins_project::history::{Filter, Run, Store, attempts};
use regex::Regex;
use serde_json::{Value, json};

use super::last_word::{Covering, last_word};
use super::start::TIME_LIMIT;
use super::{Prepared, models};

/// What differs from one run of a command to the next, and says nothing of the work: how long it took, the time of day,
/// and the name of our temporary folder.
const NOISE: &str = concat!(
    r"[0-9]+\.[0-9]+ ?(?:m?s|secs?|seconds?)(?-u:\b)|[^=:] [0-9]+ ?ms(?-u:\b)|\([0-9]+ ?m?s\)|duration_ms:? [0-9.]+",
    r"|[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?|/gr-[A-Za-z0-9]{8}",
);

/// The reasons for no verdict that the same replies would bring again, unlike a cap or an outage.
const NO_FINDING: [&str; 5] = ["doubt", "model_unsure", "unreadable_reply", "unsupported_evidence", "unverified"];

pub(super) struct EarlierReplies {
    /// The id of the run that first had them.
    run: String,
    noise: Regex,
    /// Each with the digest of its request. One that has been used is gone.
    replies: RefCell<Vec<(String, Reply)>>,
    has_answered: Cell<bool>,
    has_missed: Cell<bool>,
}

impl EarlierReplies {
    /// The reply that the model of this name gave to just this request. It costs nothing now.
    pub fn take(&self, model: &str, prompt: &Prompt<'_>) -> Option<Reply> {
        let wanted = self.digest(model, prompt.system, prompt.messages, prompt.schema);
        let mut replies = self.replies.borrow_mut();
        let found = replies.iter().position(|(request, _)| *request == wanted).map(|place| replies.remove(place).1);
        if found.is_some() { &self.has_answered } else { &self.has_missed }.set(true);
        found.map(|reply| Reply { usage: Usage { cost: reply.usage.cost.map(|_| 0.0), ..Usage::default() }, ..reply })
    }

    /// The earlier run, if any of its replies was used.
    pub fn used_run(&self) -> Option<String> {
        self.has_answered.get().then(|| self.run.clone())
    }

    /// Whether they have spared the run every request to a model.
    pub fn answered_everything(&self) -> bool {
        self.has_answered.get() && !self.has_missed.get()
    }

    fn digest(&self, model: &str, system: &str, messages: &[Message], schema: Option<&Value>) -> String {
        let messages = messages.iter().map(|message| match message {
            Message::User(content) | Message::ToolResult { content, .. } => self.noise.replace_all(content, "").into(),
            Message::Assistant(wire) => wire.clone(),
        });
        digest::sha256(json!([model, system, Value::from_iter(messages), schema]).to_string())
    }

    /// The journal keeps no requests, so the policies make them again from its events.
    fn gather(&self, mut machine: Machine, recording: &Recording, redactor: &Redactor) -> Result<()> {
        for entry in &recording.entries {
            let answered = match (machine.request(), &entry.event) {
                (Request::Turn(setup), Event::Replied { reply, .. }) => {
                    let (system, messages, _, schema) = machine.conversation();
                    let model = setup.model.as_deref().unwrap_or(DEFAULT_MODEL);
                    Some((self.digest(model, system, messages, schema.filter(|_| setup.constrained)), reply))
                }
                (Request::Question { question, model, .. }, Event::Asked { reply: Some(reply), .. }) => {
                    let messages = [Message::User(redactor.text(&question.prompt).into())];
                    Some((
                        self.digest(model, &redactor.text(&question.system), &messages, question.schema.as_ref()),
                        reply,
                    ))
                }
                _ => None,
            };
            // The caps may leave more room now, and a call that is stored redacted is not the one that the model made.
            let is_whole = |reply: &Reply| {
                reply.finish == Finish::Stop && reply.calls.iter().all(|call| !call.arguments.contains(redact::MARK))
            };
            let whole = answered.filter(|(_, reply)| is_whole(reply));
            self.replies.borrow_mut().extend(whole.map(|(request, reply)| (request, reply.clone())));
            machine.apply(entry)?;
        }
        Ok(())
    }
}

/// What two runs must share for their policies to make the same requests.
fn terms(start: &Start) -> Value {
    let Start { trees, criteria_sha256, gate_sha256, test_command, policies, trust_worktree, sandbox, .. } = start;
    json!([trees.tree, trees.base_tree, criteria_sha256, gate_sha256, test_command, policies, trust_worktree, sandbox])
}

fn messages(start: &Start) -> Vec<&str> {
    start.commits.iter().flatten().map(|commit| commit.message.as_str()).collect()
}

/// The replies of the last run that asked a model on the terms of `now`, unless a person has contradicted it. An error says
/// why the history cannot be relied on. If no model is configured, `now` gets that run's.
pub(super) fn find(
    now: &mut Start,
    stack: &[Member],
    change: &Rc<Change>,
    history: &History,
    redactor: &Redactor,
) -> Result<Option<EarlierReplies>> {
    let store = Store::open(change.repo(), history)?;
    let listing = store.runs(&Filter { task: Some(now.task.id.clone()), ..Filter::default() })?;
    let listed = Vec::from_iter(listing.runs.iter().map(|run| run.id.clone()));
    let asked_a_model = |run: &Run| run.usage.is_some_and(|usage| usage.turns > 0);
    let mut covering = Vec::new();
    for run in listing.runs.into_iter().filter(|run| asked_a_model(run) && run.tree.as_ref() == Some(&now.trees.tree)) {
        let then = recording(&store, &run)?.start;
        if terms(&then) == terms(now) && (now.model.is_none() || models::are_the_same(now, &then)) {
            covering.push(Covering { record: store.record(&run)?.context("a run has no record")?, run });
        }
    }
    let Some(Covering { run, record }) = last_word(change.repo(), &store, &covering) else { return Ok(None) };
    let labels = store.labels()?;
    let later = listing.unreadable.iter().filter(|fault| !fault.is_from_before(&run.day));
    if let Some(fault) = later.chain(labels.unreadable.iter().filter(|fault| fault.belongs_to(run))).next() {
        bail!("cannot read {fault}");
    }
    if let Some(deleted) = attempts::deleted_failure(change.repo(), record, &listed) {
        bail!("the record of the later run {deleted} has been deleted");
    }

    // A label is on the replies, which several runs may share.
    let origin_of = |it: &Covering| it.record.replies_from.clone().unwrap_or(it.run.id.clone());
    let origin = record.replies_from.clone().unwrap_or(run.id.clone());
    let label = covering.iter().filter(|it| origin_of(it) == origin).find_map(|it| labels.of(&it.run));
    let is_vouched_for = label == Some(Label::Pass);
    let stands = match run.outcome {
        Outcome::Complete => is_vouched_for || covering.iter().all(|it| labels.of(&it.run) != Some(Label::Fail)),
        Outcome::Incomplete => !is_vouched_for,
        // A user who judges again wants another try. The hook judges at every stop, and must not pay each time.
        Outcome::Unobtained => {
            now.entry_point == "hook" && run.reason.as_deref().is_some_and(|reason| NO_FINDING.contains(&reason))
        }
    };
    if !stands {
        return Ok(None);
    }

    // The stored criteria may be redacted.
    let Recording { start, entries } = recording(&store, run)?;
    let then = Recording { start: Start { task: now.task.clone(), ..start }, entries };
    let (replies, has_answered, has_missed) = Default::default();
    let earlier = EarlierReplies { run: origin, noise: Regex::new(NOISE)?, replies, has_answered, has_missed };
    let machine = Machine::start_again(&then.start, &then.entries, stack, change.clone(), redactor)?;
    earlier.gather(machine, &then, redactor)?;
    if now.model.is_none() {
        (now.model, now.named_models) = (then.start.model, then.start.named_models);
    }
    Ok(Some(earlier))
}

fn recording(store: &Store, run: &Run) -> Result<Recording> {
    store.recording(run)?.with_context(|| format!("the run {} has no journal on this machine", run.id))
}

impl Prepared {
    /// Whether an earlier run will stand in for this one.
    pub fn reuses_a_run(&self) -> bool {
        self.reusable.is_some()
    }

    /// Identifies all that could make this run end otherwise than an earlier one, the caps and the model included.
    pub fn terms_sha256(&self) -> String {
        let mut caps = self.start.caps.clone();
        if caps.sources.get("max_time").is_some_and(|source| source == TIME_LIMIT) {
            caps.max_time_ms = None;
        }
        let Start { model, named_models, .. } = &self.start;
        digest::sha256(json!([terms(&self.start), messages(&self.start), caps, model, named_models]).to_string())
    }
}
