//! Judges what an agent with no task has changed since its user's prompt.

use std::fs;

use anyhow::Result;
use chrono::{DateTime, Utc};
use gitreins_core::finding::Outcome;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::{Judged, Order, Target, Turn};
use gitreins_llm::Endpoint;

use super::agent::Answer;
use super::checkpoint::{self, Checkpoint};
use super::old_failures::Baseline;
use super::report::{self, MAX_DETAILS_BYTES, Report};
use super::session::{self, Session, Work};
use super::stop::{self, Fate, Silent, Stop};
use super::{linked_trees, requests};

const NAME: &str = "the work";

impl Stop {
    /// Judges the working tree that the agent is in, and those that it has been in since the prompt.
    pub(super) fn decide_turn(&self, session: &mut Session, answer: &mut Answer) {
        if let Err(error) = self.find_the_start(session, answer).and_then(|()| self.find_new_trees(session, answer)) {
            return answer.for_user.push(report::not_judged(NAME, &error, &self.redactor));
        }
        let (here, mut fates) = (session::key(&self.repo), Vec::new());
        for (root, mut work) in std::mem::take(&mut session.works) {
            let repo = match root == here {
                true => Some(self.repo.clone()),
                false => linked_trees::open(&root),
            };
            let Some(repo) = repo else { continue };
            if root == here || work.left.is_none() {
                let name = if root == here { NAME.into() } else { format!("{NAME} in {root}") };
                fates.extend(self.decide_work(&repo, &name, &mut work, session, answer).unwrap_or_else(|error| {
                    answer.for_user.push(report::not_judged(&name, &error, &self.redactor));
                    leave_open(&repo, &mut work, None);
                    Some(Fate::LeftOpen)
                }));
            }
            session.works.insert(root, work);
        }
        if !fates.is_empty() && fates.iter().all(|fate| *fate == Fate::Accepted) {
            session.requests.clear();
        }
    }

    /// Notes where an agent that claims nothing has left the files, so that later edits are the user's.
    pub(super) fn pause_turn(&self, session: &mut Session) {
        if let Some(work) = session.works.get_mut(&session::key(&self.repo)) {
            work.left = checkpoint::snapshot(&self.repo).ok();
        }
    }

    /// What a task's verdict has covered is not judged again once the task is closed.
    pub(super) fn close_turn_for_tasks(&self, session: &mut Session, answer: &Answer) {
        if answer.for_agent.is_empty()
            && self.notes_prompts != Some(false)
            && (self.notes_prompts.is_some() || !session.works.is_empty())
            && let Ok(tree) = checkpoint::snapshot(&self.repo)
        {
            session.requests.clear();
            session.works.insert(session::key(&self.repo), Work::after(&self.repo, tree));
        }
    }

    /// Gives the session a start in this working tree, unless the hook is not run at prompts.
    fn find_the_start(&self, session: &mut Session, answer: &mut Answer) -> Result<()> {
        let (repo, here) = (&self.repo, session::key(&self.repo));
        if session.works.contains_key(&here) {
            return Ok(());
        }
        let base = match session.works.values().max_by_key(|work| work.base.time) {
            Some(elsewhere) => elsewhere.base.in_another_tree(repo)?,
            None if self.notes_prompts == Some(true) => {
                let base = Checkpoint::around(repo, checkpoint::files_of(repo, repo.commit("HEAD").as_deref())?);
                answer.for_user.push(format!(
                    "no prompt of this session was noted, so all uncommitted work counts as the agent's. If this \
                     goes on, {}.",
                    self.call.agent.consent()
                ));
                base
            }
            None => {
                if session.is_news("no prompts") {
                    answer.for_user.push(format!(
                        "no task is in progress, and the hook is not run at prompts, so nothing was judged. \
                         `gitreins-host hook install {}` has it judge every turn.",
                        self.call.agent.name()
                    ));
                }
                return Ok(());
            }
        };
        session.works.insert(here, Work::since(base));
        Ok(())
    }

    /// Gives the session a start in each working tree that the agent has made. The user hears of other new ones.
    fn find_new_trees(&self, session: &mut Session, answer: &mut Answer) -> Result<()> {
        let start = session.works.get(&session::key(&self.repo)).map(|work| work.base.clone());
        let (Some(start), Some(known)) = (start, session.linked_trees.clone()) else { return Ok(()) };
        let roots = linked_trees::roots(&self.repo);
        for root in roots.iter().filter(|root| !known.contains(root)) {
            if session.works.contains_key(root) || session.is_anothers(root) {
                continue;
            }
            let is_own = self.event.transcript().is_some_and(|path| linked_trees::was_made_by(&path, root));
            if let Some(tree) = linked_trees::open(root).filter(|_| is_own) {
                session.works.insert(root.clone(), Work::since(start.in_another_tree(&tree)?));
                session.own_trees.push(root.clone());
            } else {
                answer.for_user.push(format!(
                    "the new working tree {} was NOT JUDGED, since it may be somebody else's. `gitreins-host judge \
                     --no-task` in that folder judges it.",
                    text::one_line(root)
                ));
            }
        }
        session.linked_trees = Some(roots);
        Ok(())
    }

    /// `None` if there is nothing to judge.
    fn decide_work(
        &self,
        repo: &Repo,
        name: &str,
        work: &mut Work,
        session: &Session,
        answer: &mut Answer,
    ) -> Result<Option<Fate>> {
        let (files, mut base) = (checkpoint::snapshot(repo), work.base.clone());
        if let Ok(files) = &files {
            if *files == base.tree || Some(files) == work.settled.as_ref() {
                answer.for_user.extend(work.left.is_none().then(|| unseen_work(repo, work)).flatten());
                work.left = Some(files.clone());
                work.attempts.failed_stops.clear();
                return Ok(None);
            }
            base = base.or_its_commit(repo)?.followed(repo, files)?;
            if *files == base.tree {
                answer.for_user.extend(unseen_work(repo, work));
                *work = Work::after(repo, base.tree);
                return Ok(None);
            }
        }
        let (commit, last_terms) = (base.commit(repo)?, work.attempts.terms.clone());
        let mut turn = self.turn(&base, &commit, session, answer);
        turn.failing_at_base.clone_from(&work.baseline.failing);
        let order = self.order_for(&turn);
        let report = match self.prepare(repo, &order) {
            Ok(prepared) => self
                .judge(prepared, &mut work.attempts, |judged| self.report_on(repo, turn, judged, &mut work.baseline))?,
            Err(refusal) => self.blame(refusal, repo, &order, (!work.was_obstructed).then_some(&commit))?,
        };

        let waits_for_the_user = report.outcome == Outcome::Incomplete
            && report.fails_only_the_request
            && session.message.as_deref().is_some_and(requests::is_a_question);
        let fate = if waits_for_the_user {
            let (details, pointer) = (&report.details, report.pointer());
            answer.for_user.push(format!("{name} is NOT DONE, and the agent has a question.{pointer}\n{details}"));
            Fate::LeftOpen
        } else {
            self.conclude(name, &report, work.attempts.terms != last_terms, &mut work.attempts, answer)
        };
        match fate {
            Fate::SentBack => work.left = None,
            // The guards may have left files, which are nobody's work.
            Fate::Accepted => *work = Work::after(repo, checkpoint::snapshot(repo).or(files)?),
            Fate::LeftOpen => leave_open(repo, work, report.base_tree),
        }
        Ok(Some(fate))
    }

    fn turn(&self, base: &Checkpoint, commit: &str, session: &Session, answer: &mut Answer) -> Turn {
        let criterion = session.requests.criterion().filter(|_| match Endpoint::from_env() {
            Ok(model) => model.is_some(),
            Err(error) => {
                answer.for_user.push(report::not_judged("your request", &error, &self.redactor));
                false
            }
        });
        let criteria = Vec::from_iter(criterion);
        Turn {
            subject: Subject { id: session.task_id(), title: session.requests.title(), criteria },
            request: session.requests.words(),
            claim: session.message.clone(),
            base: commit.into(),
            branch: base.branch.clone(),
            time: base.time,
            excludes: base.excludes.clone(),
            failing_at_base: Vec::new(),
        }
    }

    /// The hook remembers a failed review itself, since the agent's new message would make it a new request to the model.
    fn order_for(&self, turn: &Turn) -> Order {
        Order { reuse: false, ..self.order(Target::Turn(turn.clone().into())) }
    }

    /// If only old failures have ended the run, the work is judged again and past them, so that they hide nothing.
    fn report_on(&self, repo: &Repo, turn: Turn, judged: Judged, baseline: &mut Baseline) -> Result<(Judged, Report)> {
        let Judged { record, decision, .. } = &judged;
        let checks_at_base = || {
            let base = record.trees.base.as_ref().unwrap_or(&turn.base);
            let mut order = stop::at_base(&self.order_for(&turn), base);
            order.flags.skip_tier2 = true;
            Ok(self.prepare(repo, &order)?.run(&Silent)?.decision.checks)
        };
        let old = match record.reason.as_deref() == Some("max_time") {
            true => Vec::new(),
            false => baseline.old_failures(decision, &record.trees.base_tree, checks_at_base),
        };
        let blocking = decision.checks.iter().filter(|check| check.blocks()).count();
        if old.len() == blocking && old.iter().any(|id| !turn.failing_at_base.contains(id)) {
            baseline.failing = [turn.failing_at_base.clone(), old].concat();
            let turn = Turn { failing_at_base: baseline.failing.clone(), ..turn };
            let again = self.prepare(repo, &self.order_for(&turn))?.run(&Silent)?;
            return self.report_on(repo, turn, again, baseline);
        }
        let report = self.reporter(MAX_DETAILS_BYTES).report(&judged, &old);
        Ok((judged, report))
    }
}

/// What the user should know of a turn that has left the files as it found them.
fn unseen_work(repo: &Repo, work: &Work) -> Option<String> {
    let moved = fs::metadata(repo.git_dir.join("logs/HEAD")).and_then(|log| log.modified());
    let is_unmoved = moved.is_ok_and(|time| DateTime::<Utc>::from(time).timestamp() < work.base.time);
    let left = (!is_unmoved).then(|| repo.branch_left_since(work.base.time, &work.base.tips).ok()?).flatten();
    match left.map(|branch| text::one_line(&branch)) {
        Some(branch) => Some(format!(
            "the agent committed to the branch {branch} and left it, so that was NOT JUDGED. `gitreins-host judge \
             --no-task --rev {}` judges it.",
            shlex::try_quote(&branch).unwrap_or_default()
        )),
        None => (!work.attempts.failed_stops.is_empty())
            .then(|| "the agent was sent back, and has taken its whole change back.".into()),
    }
}

/// The work stays the agent's, and is judged again once it changes.
fn leave_open(repo: &Repo, work: &mut Work, base_tree: Option<String>) {
    if let Some(tree) = base_tree {
        work.base = Checkpoint::around(repo, tree);
    }
    work.left = checkpoint::snapshot(repo).ok();
    work.settled.clone_from(&work.left);
}
