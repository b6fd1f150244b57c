//! Decides whether an agent may stop.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use gitreins_core::caps::Caps;
use gitreins_core::finding::Outcome;
use gitreins_core::redact::Redactor;
use gitreins_core::spent::Spent;
use gitreins_core::stop::Stop;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::{self as judge, Judged, Observer, Order, RunFlags, Target};
use gitreins_project::tasks::{Task, TaskStatus, Tasks};
use serde_json::Value;

use super::agent::{Agent, Answer, Event};
use super::memory::{Memory, TaskMemory};
use super::report::Report;
use super::settings::Settings;

pub const DEFAULT_ROUNDS: u32 = 3;
/// With less, little but the start of a run fits.
pub(super) const MIN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
/// Runs get this share of the agent's timeout. The rest is for the snapshot and the record.
const RUN_SHARE: f64 = 0.8;
/// After this share, the hook answers even if a run has not ended.
const ANSWER_SHARE: f64 = 0.95;
/// Agents move a text of 10,000 characters to a file.
const MAX_DETAILS_BYTES: usize = 6_000;
/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Reads the agent's event from standard input. Gives the document for the agent, and the lines for the user.
///
/// The process should exit soon after, since a run may still be going.
pub fn answer(agent: Agent, rounds: u32, redactor: &Redactor) -> (Value, Vec<String>) {
    let answer = answer_in_time(agent, rounds, redactor).unwrap_or_else(|error| Answer {
        for_user: vec![not_judged("the work", &error, redactor)],
        ..Answer::default()
    });
    (agent.document(&answer), answer.for_user)
}

fn not_judged(what: &str, error: &anyhow::Error, redactor: &Redactor) -> String {
    let cause = text::one_line(&redactor.text(&format!("{error:#}")));
    format!("{what} was NOT JUDGED: {}", text::clip(&cause, MAX_DETAILS_BYTES))
}

fn answer_in_time(agent: Agent, rounds: u32, redactor: &Redactor) -> Result<Answer> {
    let began = Instant::now();
    let event = Event::read(io::stdin().lock())?;
    if !event.claims_an_end() {
        return Ok(Answer::default());
    }
    let repo = project(Repo::discover(&event.folder())?, agent);
    // Cursor runs Claude Code's hooks as well as its own.
    if agent == Agent::Claude && event.cursor_version.is_some() && has_hook(&repo, Agent::Cursor) {
        return Ok(Answer::default());
    }
    let timeout = Settings::open(&repo, agent).map_or(agent.default_timeout(), |settings| settings.timeout());
    let timeout = timeout.min(MAX_TIMEOUT);

    let turn_end = TurnEnd { repo, event, rounds, began, timeout, redactor: redactor.clone() };
    let (sender, answered) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drop(sender.send(turn_end.decide())))?;
    answered.recv_timeout(timeout.mul_f64(ANSWER_SHARE).saturating_sub(began.elapsed())).map_err(|why| match why {
        RecvTimeoutError::Timeout => anyhow!("the hook's {timeout:?} ran out; `hook install --timeout` gives it more"),
        RecvTimeoutError::Disconnected => anyhow!("the judge crashed"),
    })?
}

fn has_hook(repo: &Repo, agent: Agent) -> bool {
    Settings::with_our_hook(repo, agent).is_ok_and(|settings| settings.is_some())
}

/// The repository whose hook this is, though the agent has stepped into a submodule or a clone within it. A linked
/// working tree has tasks of its own. A hook in the home folder is the user's, for every project, even if that folder
/// is a repository.
fn project(innermost: Repo, agent: Agent) -> Repo {
    let (mut repo, home) =
        (innermost.clone(), gitreins_system::places::home().and_then(|home| home.canonicalize().ok()));
    while !has_hook(&repo, agent) {
        let outer = repo.root.parent().filter(|_| repo.git_dir == repo.common_dir).map(Repo::discover);
        match outer {
            Some(Ok(outer)) if outer.root != repo.root && Some(&outer.root) != home.as_ref() => repo = outer,
            _ => return innermost,
        }
    }
    repo
}

/// One attempt to stop.
struct TurnEnd {
    repo: Repo,
    event: Event,
    rounds: u32,
    began: Instant,
    timeout: Duration,
    redactor: Redactor,
}

impl TurnEnd {
    fn decide(&self) -> Result<Answer> {
        let tasks = Tasks::new(&self.repo);
        let listed = tasks.list();
        let is_in_progress = |task: &&Task| task.status == TaskStatus::InProgress;
        if tasks.unfinished()?.is_empty() && tasks.list()?.iter().any(|task| is_in_progress(&task)) {
            // It was set in progress by hand or by gitreins, so this first sight of it stands for its start.
            let only = tasks.in_progress().context("choose the agent's task with `task start ID`")?;
            tasks.keep_as_started(&tasks.require(&only.id)?)?;
        }
        let (unfinished, listed) = (tasks.unfinished()?, listed.unwrap_or_default());
        let in_file = |id: &str| listed.iter().find(|task| task.id == id);

        let (mut answer, mut memory) = (Answer::default(), Memory::open(&self.repo)?);
        memory.tasks.retain(|id, remembered| {
            let is_open = unfinished.iter().any(|task| task.id == *id);
            if !is_open && in_file(id).is_none() && !remembered.failed_stops.is_empty() {
                answer.for_user.push(format!("task {} was deleted while it was NOT DONE.", text::one_line(id)));
            }
            is_open
        });
        for task in &unfinished {
            let (remembered, sent_back) = (memory.tasks.entry(task.id.clone()).or_default(), answer.for_agent.len());
            let name = format!("task {}", text::one_line(&task.id));
            let criteria_sha256 = Subject::from(task).criteria_sha256();
            if remembered.criteria_sha256 != criteria_sha256 && !remembered.failed_stops.is_empty() {
                answer.for_user.push(format!("{name} was started again with other criteria, after it had failed."));
            }
            remembered.criteria_sha256 = criteria_sha256;
            let room = MAX_DETAILS_BYTES / unfinished.len();
            if let Err(error) = self.decide_task(task, &name, room, remembered, &mut answer) {
                answer.for_user.push(not_judged(&name, &error, &self.redactor));
            }

            match in_file(&task.id).filter(is_in_progress) {
                Some(now) if now.criteria == task.criteria => {}
                Some(_) => answer.for_user.push(format!(
                    "the criteria of {name} were edited after its start, and the hook keeps to the first ones. \
                     To change them, run `task create --force` and `task start`."
                )),
                // Taking a task out of the file's list does not spare it one last judgement.
                None if answer.for_agent.len() == sent_back => {
                    tasks.forget_as_started(&task.id);
                    memory.tasks.remove(&task.id);
                    answer.for_user.push(format!("{name} is no longer in progress, so it will not be judged again."));
                }
                None => answer.for_user.push(format!("{name} left the tasks in progress without a pass.")),
            }
        }
        // Rounds that cannot be counted would never end.
        memory.save().context("cannot count the rounds")?;
        Ok(answer)
    }

    fn decide_task(
        &self,
        task: &Task,
        name: &str,
        room: usize,
        memory: &mut TaskMemory,
        answer: &mut Answer,
    ) -> Result<()> {
        let last_terms = memory.terms.clone();
        let report = self.judge(task, room, memory)?;
        let (details, pointer, rounds) = (&report.details, report.pointer(), self.rounds);
        let for_user = match report.outcome {
            Outcome::Complete => {
                memory.failed_stops.clear();
                format!("{name} is COMPLETE.{pointer}\n{details}")
            }
            Outcome::Unobtained if !report.doubted => format!("{name} has NO VERDICT.{pointer}\n{details}"),
            Outcome::Incomplete | Outcome::Unobtained => {
                let (found, left) = if report.doubted { ("IN DOUBT", "IN DOUBT") } else { ("INCOMPLETE", "NOT DONE") };
                let stops = memory.failed_stops.entry(self.event.session().into()).or_default();
                // Once it has been let go, an agent gets new rounds only for new work on a new prompt.
                let starts_over = *stops > rounds && self.event.follows_a_prompt() && memory.terms != last_terms;
                *stops = if starts_over { 1 } else { stops.saturating_add(1) };
                if *stops <= rounds {
                    answer.for_agent.push(format!(
                        "The judge finds {name} {found} (round {stops} of {rounds}). What failed:\n{details}\n\
                         Change the work so that it meets these, and leave the criteria and the checks as they are. \
                         If that cannot be done, tell the user why.{pointer}"
                    ));
                    return Ok(());
                }
                let rounds = text::count(rounds, "round");
                format!("{name} is {left}, and the agent was let go after {rounds}.{pointer}\n{details}")
            }
        };
        answer.for_user.push(for_user.trim_end().into());
        Ok(())
    }

    fn judge(&self, task: &Task, room: usize, memory: &mut TaskMemory) -> Result<Report> {
        let order = Order {
            reuse: true,
            as_started: true,
            time_limit: Some(self.timeout.mul_f64(RUN_SHARE).saturating_sub(self.began.elapsed())),
            ..Order::new(Target::Task(task.id.clone()), RunFlags::default(), "hook")
        };
        let prepared = judge::prepare(&self.repo, order, self.redactor.clone())?;
        let terms = format!("{} {:?}", prepared.terms_sha256(), self.timeout);
        if let Some(report) = memory.standing.as_ref().filter(|_| memory.terms == terms && !prepared.reuses_a_run()) {
            return Ok(report.clone());
        }
        let judged = prepared.run(&Silent)?;
        let mut report = Report::new(&judged, room, &self.redactor);
        if judged.reused && report.outcome == Outcome::Incomplete {
            report.details += "\nThe files are the same as in that run. If its cause lay elsewhere, such as in a \
                               missing dependency, mend that and run `gitreins-host judge`.";
        }
        (memory.terms, memory.standing) = (terms, stands(&judged).then(|| report.clone()));
        Ok(report)
    }
}

/// Whether a run is worth no second try on the same terms, though the history will not give it again.
fn stands(Judged { record, folder, .. }: &Judged) -> bool {
    let reason = record.reason.as_deref().unwrap_or_default();
    let may_pass_by = reason.starts_with("provider_") || [Stop::INTERRUPTED, Stop::HOST_ERROR].contains(&reason);
    match record.outcome {
        Outcome::Complete | Outcome::Incomplete => folder.is_none(),
        Outcome::Unobtained => !may_pass_by && (record.usage.turns > 0 || reason == "max_time"),
    }
}

/// Warnings reach the user through the record.
struct Silent;

impl Observer for Silent {
    fn warning(&self, _: &str) {}

    fn progress(&self, _: &str, _: &Spent, _: &Caps) {}
}
