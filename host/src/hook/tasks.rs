//! Judges the tasks in progress at a stop.

use anyhow::{Context, Result};
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_judge::Target;
use gitreins_project::tasks::{OpenTask, OpenTasks, TaskStatus, Tasks};

use super::agent::Answer;
use super::memory::{Attempts, Memory};
use super::report::{self, MAX_DETAILS_BYTES};
use super::session::{self, Session};
use super::stop::{Fate, Stop};
use super::{checkpoint, requests};

impl Stop {
    /// Returns whether tasks account for the turn's work, so that nothing else is to be judged.
    pub(super) fn decide_tasks(&self, session: &mut Session, answer: &mut Answer) -> Result<bool> {
        let tasks = Tasks::new(&self.repo);
        let open = take_up_a_foreign_start(&tasks).and_then(|()| tasks.open());
        let OpenTasks { here, elsewhere } = open.unwrap_or_else(|error| {
            answer.for_user.push(report::not_judged("the task", &error, &self.redactor));
            OpenTasks::default()
        });
        for OpenTask { task, branch, .. } in &elsewhere {
            if session.is_news(&format!("task {} is elsewhere than {}", task.id, self.repo.branch())) {
                let place =
                    if branch.is_empty() { "another working tree".into() } else { format!("the branch {branch}") };
                answer
                    .for_user
                    .push(text::one_line(&format!("task {} belongs to {place}, and is not judged here.", task.id)));
            }
        }
        if here.is_empty() && !Memory::exists(&self.repo) {
            return Ok(false);
        }
        if let Some(why) = self.why_no_claim(session).filter(|_| !here.is_empty()) {
            answer.for_user.push(format!("the task in progress was not judged, since {why}."));
            self.pause_turn(session);
            return Ok(true);
        }

        let (listed, mut memory) = (tasks.list().unwrap_or_default(), Memory::open(&self.repo)?);
        memory.tasks.retain(|id, attempts| {
            let is_open = here.iter().chain(&elsewhere).any(|open| open.task.id == *id);
            if !is_open && listed.iter().all(|task| task.id != *id) && !attempts.failed_stops.is_empty() {
                answer.for_user.push(format!("task {} was deleted while it was NOT DONE.", text::one_line(id)));
            }
            is_open
        });
        for open in &here {
            let attempts = memory.tasks.entry(open.task.id.clone()).or_default();
            if !self.decide_task(open, MAX_DETAILS_BYTES / here.len(), attempts, answer) {
                memory.tasks.remove(&open.task.id);
            }
        }
        memory.save().context("cannot count the rounds")?;
        Ok(!answer.for_agent.is_empty() || here.iter().any(|open| self.covers_the_turn(open, session)))
    }

    /// Not every agent says that it may only plan. Its hints count only if the turn has changed nothing.
    fn why_no_claim(&self, session: &Session) -> Option<&'static str> {
        let why = if session.is_read_only || self.event.hints_at_a_plan() {
            "the agent seems only to have planned"
        } else if session.message.as_deref().is_some_and(requests::is_a_question) {
            "the agent has only asked a question"
        } else {
            return None;
        };
        let found = match session.works.get(&session::key(&self.repo)) {
            Some(work) => work.found.clone(),
            None => checkpoint::files_of(&self.repo, self.repo.commit("HEAD").as_deref()).ok()?,
        };
        (session.sent_back.is_none() && checkpoint::snapshot(&self.repo).ok()? == found).then_some(why)
    }

    /// A task that was started in the middle of the turn leaves out the commits before its start.
    fn covers_the_turn(&self, OpenTask { task, owner, .. }: &OpenTask, session: &Session) -> bool {
        let Some(work) = session.works.get(&session::key(&self.repo)).filter(|work| work.left.is_none()) else {
            return true;
        };
        let start = || owner.start_of(task).and_then(|start| start.commit);
        session.tasks_at_prompt.contains(&task.id)
            || start().zip(work.base.head.as_ref()).is_none_or(|(start, head)| self.repo.is_ancestor(&start, head))
    }

    /// Returns whether the task stays open.
    fn decide_task(&self, open: &OpenTask, room: usize, attempts: &mut Attempts, answer: &mut Answer) -> bool {
        let OpenTask { task, owner, .. } = open;
        let name = format!("task {}", text::one_line(&task.id));
        let criteria_sha256 = Subject::from(task).criteria_sha256();
        if attempts.criteria_sha256 != criteria_sha256 && !attempts.failed_stops.is_empty() {
            answer.for_user.push(format!("{name} was started again with other criteria, after it had failed."));
        }
        attempts.criteria_sha256 = criteria_sha256;

        let (order, last_terms) = (self.order(Target::Task(task.id.clone())), attempts.terms.clone());
        let report = match self.prepare(&self.repo, &order) {
            Ok(prepared) => self.judge(prepared, attempts, |judged| {
                let report = self.reporter(room).report(&judged, &[]);
                Ok((judged, report))
            }),
            Err(refusal) => {
                attempts.terms = report::cause(&refusal, &self.redactor);
                let start = owner.start_of(task).and_then(|start| start.commit).or_else(|| self.repo.commit("HEAD"));
                self.blame(refusal, &self.repo, &order, start.as_deref())
            }
        };
        let fate = match report {
            Ok(report) => self.conclude(&name, &report, attempts.terms != last_terms, attempts, answer),
            Err(error) => {
                answer.for_user.push(report::not_judged(&name, &error, &self.redactor));
                Fate::LeftOpen
            }
        };

        let listed = owner.list().unwrap_or_default();
        match listed.iter().find(|now| now.id == task.id && now.status == TaskStatus::InProgress) {
            Some(now) if now.criteria == task.criteria => {}
            Some(_) => answer.for_user.push(format!(
                "the criteria of {name} were edited after its start, and the hook keeps to the first ones. \
                 To change them, run `task create --force` and `task start`."
            )),
            // Taking a task out of the file's list does not spare it one last judgement.
            None if fate == Fate::SentBack => {
                answer.for_user.push(format!("{name} left the tasks in progress without a pass."));
            }
            None => {
                owner.forget_as_started(&task.id);
                answer.for_user.push(format!("{name} is no longer in progress, so it will not be judged again."));
                return false;
            }
        }
        true
    }
}

/// For a task that was set in progress by hand or by gitreins, the first sight of it stands for its start.
fn take_up_a_foreign_start(tasks: &Tasks) -> Result<()> {
    if tasks.unfinished()?.is_empty()
        && tasks.list()?.iter().any(|task| task.status == TaskStatus::InProgress)
        && let Some(only) = tasks.current().context("choose the agent's task with `task start ID`")?
        && tasks.inherited(&only.id)?.is_none()
    {
        tasks.keep_as_started(&tasks.require(&only.id)?)?;
    }
    Ok(())
}
