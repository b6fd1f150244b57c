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

/// One judge's answer on one form.
#[derive(Clone, Serialize)]
pub struct Answer {
    pub run: String,
    pub task_id: String,
    pub label: Label,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub usage: Usage,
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
        let is_a_mishap = |reason: &&str| {
            reason.starts_with("provider_")
                || [Stop::INTERRUPTED, Stop::HOST_ERROR].contains(reason)
                || record.caps.sources.get(*reason).is_some_and(|source| source == TOTAL_CAP)
        };
        let mishap = record.reason.as_deref().filter(is_a_mishap);
        Self {
            run: record.run.clone(),
            task_id: record.task_id.clone(),
            label,
            outcome: record.outcome,
            reason: record.reason.clone(),
            usage: record.usage.model,
            judge: Identity::of_record(record),
            form: [record.trees.tree.clone(), record.criteria_sha256.clone()],
            mishap: mishap.map(|reason| format!("{} ({reason})", record.message.as_deref().unwrap_or_default())),
        }
    }

    /// Newest first. A label that a person has changed counts as they left it.
    pub(super) fn all_stored(repo: &Repo, config: &Config, observer: &dyn Observer) -> Result<Vec<Self>> {
        let store = Store::open(repo, &config.history)?;
        let (listing, labels) = (store.runs(&Filter::of_kind(RunKind::Calibration))?, store.labels()?);
        listing.unreadable.iter().for_each(|fault| observer.warning(&format!("left out as unreadable: {fault}")));
        let mut answers = Vec::new();
        for run in &listing.runs {
            let answer = store.record(run)?.zip(labels.of(run)).map(|(record, label)| Self::of(&record, label));
            answers.extend(answer.map(|answer| Self { run: run.id.clone(), ..answer }));
        }
        Ok(answers)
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
        let runs: Vec<Answer> = answers.iter().filter(|answer| answer.judge == judge).cloned().collect();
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
