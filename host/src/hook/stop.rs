//! Decides whether an agent may stop.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gitreins_core::caps::Caps;
use gitreins_core::finding::Outcome;
use gitreins_core::redact::Redactor;
use gitreins_core::spent::Spent;
use gitreins_core::{stop, text};
use gitreins_git::{self as git, Repo};
use gitreins_judge::{self as judge, Busy, Judged, Observer, Order, Prepared, RunFlags, Target};
use gitreins_project::config::{self, Config};

use super::agent::Answer;
use super::memory::Attempts;
use super::report::{self, Report, Reporter};
use super::session::Session;
use super::{Call, Event, requests};

/// Runs get this share of the agent's timeout. The rest is for the snapshot and the record.
const RUN_SHARE: f64 = 0.8;
/// How often a task that another run holds is tried again.
const BUSY_PAUSE: Duration = Duration::from_millis(200);

/// One attempt to stop.
pub struct Stop {
    pub repo: Repo,
    pub call: Call,
    pub event: Event,
    /// Whether the project's settings run the hook at prompts too; `None` if they do not hold the hook.
    pub notes_prompts: Option<bool>,
    /// Whether they run it at both, and do not switch it off.
    pub has_the_hook: bool,
    pub began: Instant,
    pub timeout: Duration,
    pub redactor: Redactor,
}

/// What has become of a piece of work at this stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    SentBack,
    /// It passed, or only the user can say that it should not have.
    Accepted,
    /// The agent may stop, though the work has not passed.
    LeftOpen,
}

impl Stop {
    pub fn decide(&self) -> Result<Answer> {
        let mut answer = Answer::default();
        if self.event.waits_for_a_subagent() {
            return Ok(answer);
        }
        let mut session = Session::open(&self.repo, self.call.agent, self.event.session());
        let message = self.event.message().map(|message| requests::kept_message(message, &self.redactor));
        session.message = message.or(session.message.take());
        if std::mem::take(&mut session.had_the_hook) && !self.has_the_hook {
            let (file, name) = (self.call.agent.file(), self.call.agent.name());
            answer.for_user.push(format!(
                "the hook was taken out of {file} or switched off during this turn, so later turns may not be judged. \
                 Undo that edit, or run `gitreins-host hook install {name}`."
            ));
        }
        if !self.event.claims_an_end() {
            self.pause_turn(&mut session);
        } else if self.decide_tasks(&mut session, &mut answer)? {
            self.close_turn_for_tasks(&mut session, &answer);
        } else {
            self.decide_turn(&mut session, &mut answer);
        }
        session.requests.answer(session.message.take());
        session.sent_back = answer.for_agent.first().and_then(|words| words.lines().next()).map(str::to_owned);
        // Rounds that cannot be counted would never end.
        session.save().context("cannot count the rounds")?;
        Ok(answer)
    }

    pub(super) fn reporter(&self, room: usize) -> Reporter<'_> {
        Reporter { agent: self.call.agent, room, redactor: &self.redactor }
    }

    pub(super) fn order(&self, target: Target) -> Order {
        let agent = Some(self.call.agent.name().into());
        Order { reuse: true, as_started: true, agent, ..Order::new(target, RunFlags::default(), "hook") }
    }

    /// Waits for a run that holds the task.
    pub(super) fn prepare(&self, repo: &Repo, order: &Order) -> Result<Prepared> {
        loop {
            let left = self.timeout.mul_f64(RUN_SHARE).saturating_sub(self.began.elapsed());
            match judge::prepare(repo, Order { time_limit: Some(left), ..order.clone() }, self.redactor.clone()) {
                Err(error) if error.is::<Busy>() && !left.is_zero() => std::thread::sleep(BUSY_PAUSE),
                prepared => return prepared,
            }
        }
    }

    /// Runs `prepared` and has `word` make the report, unless the last one still stands.
    pub(super) fn judge(
        &self,
        prepared: Prepared,
        attempts: &mut Attempts,
        word: impl FnOnce(Judged) -> Result<(Judged, Report)>,
    ) -> Result<Report> {
        let terms = format!("{} {:?}", prepared.terms_sha256(), self.timeout);
        if let Some(report) = attempts.standing.as_ref().filter(|_| attempts.terms == terms && !prepared.reuses_a_run())
        {
            return Ok(report.clone());
        }
        let (judged, report) = word(prepared.run(&Silent)?)?;
        (attempts.terms, attempts.standing) = (terms, stands(&judged, &report).then(|| report.clone()));
        Ok(report)
    }

    /// Turns a refusal into a report for the agent, if the same order would not be refused at the commit `base`.
    pub(super) fn blame(&self, error: anyhow::Error, repo: &Repo, order: &Order, base: Option<&str>) -> Result<Report> {
        let is_the_works = |base: &str| match Config::load(repo) {
            Ok(_) => self.prepare(repo, &at_base(order, base)).is_ok(),
            // Every run reads the working tree's config.
            Err(_) => {
                let then = git::output(repo.git().args(["cat-file", "blob", &format!("{base}:{}", config::FILE)]));
                then.ok() != fs::read(repo.root.join(config::FILE)).ok()
            }
        };
        match !error.is::<Busy>() && base.is_some_and(is_the_works) {
            true => Ok(Report::of_refusal(&report::cause(&error, &self.redactor))),
            false => Err(error),
        }
    }

    /// Sends the agent back or tells the user. `is_new` if the work is not what the last stop was judged on.
    pub(super) fn conclude(
        &self,
        name: &str,
        report: &Report,
        is_new: bool,
        attempts: &mut Attempts,
        answer: &mut Answer,
    ) -> Fate {
        let (details, pointer, session) = (&report.details, report.pointer(), self.event.session());
        let (fate, for_user) = match report.outcome {
            Outcome::Complete => {
                (attempts.failed_stops, attempts.doubts) = Default::default();
                let found = if report.old_failures.is_empty() { "is COMPLETE" } else { "adds no failure" };
                (Fate::Accepted, format!("{name} {found}.{pointer}\n{details}"))
            }
            Outcome::Incomplete => match self.next_round(is_new, attempts) {
                Some(round) => {
                    attempts.doubts.extend(report.doubts.iter().map(|doubt| (doubt.clone(), session.into())));
                    answer.for_agent.push(format!(
                        "The judge finds {name} INCOMPLETE ({round}). What failed:\n{details}\nChange the work so that \
                         it meets these, and leave the criteria and the checks as they are. If that cannot be done, \
                         tell the user why.{pointer}"
                    ));
                    return Fate::SentBack;
                }
                None => {
                    let rounds = text::count(self.call.rounds, "round");
                    let words = format!("{name} is NOT DONE, and the agent was let go after {rounds}.");
                    (Fate::LeftOpen, format!("{words}{pointer}\n{details}"))
                }
            },
            Outcome::Unobtained if report.doubts.is_empty() => {
                (Fate::LeftOpen, format!("{name} has NO VERDICT.{pointer}\n{details}"))
            }
            Outcome::Unobtained => {
                let heard = attempts.doubts.len();
                attempts.doubts.extend(report.doubts.iter().map(|doubt| (doubt.clone(), session.into())));
                if let Some(round) =
                    (attempts.doubts.len() > heard).then(|| self.next_round(is_new, attempts)).flatten()
                {
                    answer.for_agent.push(format!(
                        "The judge finds {name} IN DOUBT ({round}):\n{details}\nMend this if it is a fault of the \
                         work. If the user asked for just this, or the cause lies elsewhere, say so and stop, and the \
                         user will be told.{pointer}"
                    ));
                    return Fate::SentBack;
                }
                let fate = if report.has_only_doubts { Fate::Accepted } else { Fate::LeftOpen };
                (
                    fate,
                    format!("{name} is IN DOUBT, and the agent was let go. Check this yourself.{pointer}\n{details}"),
                )
            }
        };
        answer.for_user.push(for_user.trim_end().into());
        if !report.old_failures.is_empty() {
            answer
                .for_user
                .push(format!("This failure is not the agent's, but it rules out a pass:\n{}", report.old_failures));
        }
        fate
    }

    /// "round 1 of 3", unless the rounds are used up.
    fn next_round(&self, is_new: bool, attempts: &mut Attempts) -> Option<String> {
        let (stops, rounds) = (attempts.failed_stops.entry(self.event.session().into()).or_default(), self.call.rounds);
        // Once it has been let go, an agent gets new rounds only for new work on a new prompt.
        let starts_over = *stops > rounds && self.event.follows_a_prompt() && is_new;
        *stops = if starts_over { 1 } else { stops.saturating_add(1) };
        (*stops <= rounds).then(|| format!("round {stops} of {rounds}"))
    }
}

/// `order` for the commit `base` alone. It leaves no record.
pub fn at_base(order: &Order, base: &str) -> Order {
    let flags = RunFlags { rev: Some(base.into()), base: Some(base.into()), ..order.flags.clone() };
    Order { flags, ephemeral: true, reuse: false, ..order.clone() }
}

/// Whether a run that is no pass is worth no second try on the same terms: it paid a model or took all the time, and
/// the history will not give it again.
fn stands(Judged { record, folder, .. }: &Judged, report: &Report) -> bool {
    let reason = record.reason.as_deref().unwrap_or_default();
    let may_pass_by =
        reason.starts_with("provider_") || [stop::Stop::INTERRUPTED, stop::Stop::HOST_ERROR].contains(&reason);
    match report.outcome {
        Outcome::Complete => false,
        Outcome::Incomplete => record.usage.turns > 0 && (folder.is_none() || record.request.is_some()),
        Outcome::Unobtained => !may_pass_by && (record.usage.turns > 0 || reason == "max_time"),
    }
}

/// Warnings reach the user through the record.
pub struct Silent;

impl Observer for Silent {
    fn warning(&self, _: &str) {}

    fn progress(&self, _: &str, _: &Spent, _: &Caps) {}
}
