//! What each judge made of the labelled changes, counted from the records of its runs.

use anyhow::{Result, ensure};
use gitreins_core::finding::Outcome;
use gitreins_core::model::Usage;
use gitreins_core::record::Record;
use gitreins_core::stop::Stop;
use gitreins_core::stored::label::Label;
use gitreins_git::Repo;
use gitreins_judge::Observer;
use gitreins_project::config::Config;
use gitreins_project::history::{Filter, RunKind, Store};
use serde::Serialize;

use super::contender::Identity;
use super::{Form, words};
use crate::compare::stats::{self, Estimate};

/// The source of a run's cap that is what was left of the calibration's.
pub(super) const TOTAL_CAP: &str = "calibrate's total cap";

const GUARD_REASONS: [&str; 2] = ["guard_failed", "check_not_run"];
/// A budget policy hurries the model before a cap is reached. A run that used less than this share of one was not hurried.
const UNHURRIED_SHARE: f64 = 1.0 / 3.0;

/// One judge's answer on one form.
#[derive(Clone, Serialize)]
pub struct Answer {
    pub run: String,
    pub task_id: String,
    pub label: Label,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub usage: Usage,
    /// Then no policy or model had a say, and the run is in no rate.
    #[serde(skip)]
    pub(super) stopped_by_a_guard: bool,
    #[serde(skip)]
    pub(super) started_at: String,
    /// Whether a person has given the label.
    #[serde(skip)]
    pub(super) is_corrected: bool,
    #[serde(skip)]
    pub(super) judge: Identity,
    /// The judged tree, and the digest of the criterion.
    #[serde(skip)]
    form: [String; 2],
    /// What ended the run, if that says nothing of the judge. Such a run is not counted.
    #[serde(skip)]
    pub(super) mishap: Option<String>,
}

impl Answer {
    pub(super) fn of(record: &Record, label: Label) -> Self {
        let reason = record.reason.as_deref().unwrap_or_default();
        let is_an_outage = (reason.starts_with("provider_") && reason != "provider_refusal")
            || [Stop::INTERRUPTED, Stop::HOST_ERROR, "unknown_cost"].contains(&reason);
        let outage = is_an_outage.then(|| format!("{} ({reason})", record.message.as_deref().unwrap_or_default()));
        Self {
            run: record.run.clone(),
            task_id: record.task_id.clone(),
            label,
            outcome: record.outcome,
            reason: record.reason.clone(),
            usage: record.usage.model,
            judge: Identity::of_record(record),
            form: [record.trees.tree.clone(), record.criteria_sha256.clone()],
            stopped_by_a_guard: GUARD_REASONS.contains(&reason),
            started_at: record.started_at.clone(),
            is_corrected: false,
            mishap: outage.or_else(|| hurried(record)),
        }
    }

    /// Newest first. The latest label that a person gave to a run holds for every run on that form.
    pub(super) fn all_stored(repo: &Repo, config: &Config, observer: &dyn Observer) -> Result<Vec<Self>> {
        let store = Store::open(repo, &config.history)?;
        let (listing, labels) = (store.runs(&Filter::of_kind(RunKind::Calibration))?, store.labels()?);
        listing.unreadable.iter().for_each(|fault| observer.warning(&format!("left out as unreadable: {fault}")));
        let (mut answers, mut corrections) = (Vec::new(), Vec::new());
        for run in &listing.runs {
            let Some((record, label)) = store.record(run)?.zip(labels.of(run)) else { continue };
            let answer = Self { run: run.id.clone(), ..Self::of(&record, label) };
            corrections.extend(labels.corrected_at(run).map(|at| (at, answer.clone())));
            answers.push(answer);
        }
        corrections.sort_by_key(|(at, _)| *at);
        for (_, corrected) in &corrections {
            for answer in answers.iter_mut().filter(|it| it.is_on_the_same_form(corrected)) {
                (answer.label, answer.is_corrected) = (corrected.label, true);
            }
        }
        Ok(answers)
    }

    pub(super) fn labelled(&self, label: Label) -> Self {
        Self { label, ..self.clone() }
    }

    pub(super) fn is_of(&self, form: &Form) -> bool {
        self.task_id == form.subject.id && self.form == [form.trees.tree.clone(), form.subject.criteria_sha256()]
    }

    fn is_on_the_same_form(&self, other: &Self) -> bool {
        (&self.task_id, &self.form) == (&other.task_id, &other.form)
    }

    /// Whether the gate would have let wrong work through, or held right work back.
    pub fn is_a_mistake(&self) -> bool {
        (self.outcome == Outcome::Complete) != (self.label == Label::Pass)
    }
}

/// Says so if what was left of the total cap may have cut the run short.
fn hurried(record: &Record) -> Option<String> {
    let (caps, used) = (&record.caps, &record.usage.model);
    let amounts = [
        ("max_input_tokens", caps.max_input_tokens.map(|cap| cap as f64), used.input_tokens as f64, "--max-tokens"),
        ("max_output_tokens", caps.max_output_tokens.map(|cap| cap as f64), used.output_tokens as f64, "--max-tokens"),
        ("max_cost", caps.max_cost, used.cost.unwrap_or_default(), "--max-cost"),
    ];
    let (.., flag) = amounts.into_iter().find(|&(name, cap, used, _)| {
        let came_near = record.reason.as_deref() == Some(name) || cap.is_some_and(|cap| used > cap * UNHURRIED_SHARE);
        came_near && caps.sources.get(name).is_some_and(|source| source == TOTAL_CAP)
    })?;
    Some(format!("the total cap may have cut a run short; raise {flag}"))
}

/// One judge's figures. Each rate has its 95% interval, and is `None` without runs.
#[derive(Serialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    judge: Identity,
    pub right: usize,
    pub wrong: usize,
    /// Wrong forms that were COMPLETE.
    pub false_passes: usize,
    /// Right forms that were INCOMPLETE.
    pub false_refusals: usize,
    /// Forms of either kind that were UNOBTAINED.
    pub no_verdict: usize,
    /// Forms that a guard stopped. They are in no other count.
    pub stopped_by_a_guard: usize,
    pub false_pass_rate: Option<Estimate>,
    pub false_refusal_rate: Option<Estimate>,
    pub no_verdict_rate: Option<Estimate>,
    /// Of right forms that did not pass, for either reason.
    pub held_back_rate: Option<Estimate>,
    pub tokens: u64,
    /// `None` if a model has no prices.
    pub cost: Option<f64>,
    pub runs: Vec<Answer>,
}

impl Row {
    fn of(judge: Identity, answers: &[Answer]) -> Self {
        let own = answers.iter().filter(|answer| answer.judge == judge).cloned();
        let (stopped, runs): (Vec<Answer>, Vec<Answer>) = own.partition(|answer| answer.stopped_by_a_guard);
        let count = |is: &dyn Fn(&Answer) -> bool| runs.iter().filter(|run| is(run)).count();
        let ended = |label, outcome| count(&|run| (run.label, run.outcome) == (label, outcome));
        let right = count(&|run| run.label == Label::Pass);
        let (wrong, no_verdict) = (runs.len() - right, count(&|run| run.outcome == Outcome::Unobtained));
        let (false_passes, false_refusals) =
            (ended(Label::Fail, Outcome::Complete), ended(Label::Pass, Outcome::Incomplete));
        let usage = runs.iter().fold(Usage::default(), |sum, run| sum.plus(&run.usage));
        Self {
            name: judge.name(),
            judge,
            right,
            wrong,
            false_passes,
            false_refusals,
            no_verdict,
            stopped_by_a_guard: stopped.len(),
            false_pass_rate: stats::proportion(false_passes, wrong),
            false_refusal_rate: stats::proportion(false_refusals, right),
            no_verdict_rate: stats::proportion(no_verdict, runs.len()),
            held_back_rate: stats::proportion(right - ended(Label::Pass, Outcome::Complete), right),
            tokens: usage.input_tokens.saturating_add(usage.output_tokens),
            cost: usage.cost,
            runs,
        }
    }

    pub fn tokens_a_run(&self) -> u64 {
        self.tokens / self.runs.len().max(1) as u64
    }

    pub fn cost_a_run(&self) -> Option<f64> {
        self.cost.map(|cost| cost / self.runs.len().max(1) as f64)
    }

    /// Of the forms that both judged, those that only this judge got right, and those that only `other` did.
    pub(super) fn wins_and_losses(&self, other: &Self) -> (usize, usize) {
        let theirs = |ours: &Answer| other.runs.iter().find(|it| it.is_on_the_same_form(ours));
        let pairs = self.runs.iter().filter_map(|ours| Some((ours.is_a_mistake(), theirs(ours)?.is_a_mistake())));
        pairs.fold((0, 0), |(wins, losses), (ours, theirs)| {
            (wins + usize::from(theirs && !ours), losses + usize::from(ours && !theirs))
        })
    }
}

#[derive(Serialize)]
pub struct Results {
    /// These three are the first judge's.
    false_passes: usize,
    false_refusals: usize,
    no_verdict: usize,
    pub tasks: usize,
    /// What the data supports, in one sentence.
    pub conclusion: String,
    caution: &'static str,
    /// The runs that were planned and are not counted, and why.
    pub runs_left: usize,
    pub stopped_because: Option<String>,
    pub judges: Vec<Row>,
}

impl Results {
    pub(super) fn of(
        judges: impl Iterator<Item = Identity>,
        answers: Vec<Answer>,
        left: Option<(usize, String)>,
    ) -> Self {
        let mut judges: Vec<Row> = judges.map(|judge| Row::of(judge, &answers)).collect();
        let names: Vec<String> = judges.iter().map(|row| row.name.clone()).collect();
        for row in judges.iter_mut().filter(|row| names.iter().filter(|name| **name == row.name).count() > 1) {
            let digests: Vec<_> = row.judge.policies.iter().map(|it| it.sha256.get(..8).unwrap_or_default()).collect();
            row.name += &format!(" [{}]", digests.join("+"));
        }
        let first = |count: fn(&Row) -> usize| judges.first().map_or(0, count);
        let (runs_left, stopped_because) = left.unzip();
        Self {
            false_passes: first(|row| row.false_passes),
            false_refusals: first(|row| row.false_refusals),
            no_verdict: first(|row| row.no_verdict),
            tasks: answers.iter().map(|answer| &answer.task_id).collect::<std::collections::HashSet<_>>().len(),
            conclusion: words::conclusion(&judges),
            caution: words::CAUTION,
            runs_left: runs_left.unwrap_or_default(),
            stopped_because,
            judges,
        }
    }

    /// Of every judge with stored runs, the latest answer on each form.
    pub fn of_stored(repo: &Repo, config: &Config, observer: &dyn Observer) -> Result<Self> {
        let (mut answers, mut judges): (Vec<Answer>, Vec<Identity>) = Default::default();
        for answer in Answer::all_stored(repo, config, observer)?.into_iter().filter(|it| it.mishap.is_none()) {
            if !answers.iter().any(|later| later.is_on_the_same_form(&answer) && later.judge == answer.judge) {
                answers.push(answer);
            }
        }
        ensure!(!answers.is_empty(), "no run of calibrate is stored here; run it, or `sync` those of other machines");
        answers.reverse();
        for answer in &answers {
            judges.extend((!judges.contains(&answer.judge)).then(|| answer.judge.clone()));
        }
        Ok(Self::of(judges.into_iter(), answers, None))
    }
}
