//! Adds pairs up to one comparison. Serialised, it is what `compare --json` prints.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::{DateTime, Utc};
use gitreins_core::finding::Outcome;
use gitreins_core::spent::Spent;
use gitreins_core::stored::label::Label;
use gitreins_project::history::Run;
use serde::Serialize;

use super::history::TaskKey;
use super::pairs::{self, Dispute};
use super::stats::{self, Estimate};
use super::{History, OUTCOMES, Pair, Side, SideResult};

#[derive(Serialize)]
pub struct Comparison<'a> {
    pub a: &'a Side,
    pub b: &'a Side,
    /// All that the filter let through: `compared` and those `apart`.
    pub runs: usize,
    /// The runs that both sides decide.
    pub compared: usize,
    pub apart: Apart,
    /// Counts of compared runs, by A's outcome and then B's.
    pub table: BTreeMap<Outcome, BTreeMap<Outcome, usize>>,
    pub differences: Vec<Difference<'a>>,
    pub unreplayable: Vec<Unreplayable<'a>>,
    /// Runs that A passes and B does not accept.
    pub tightened: usize,
    /// Runs that B passes and A does not accept.
    pub loosened: usize,
    /// Runs that might be among those, for all that replay can tell.
    pub unchecked: usize,
    /// Those of them that A refuses, and in which B would have gone on past the recording.
    #[serde(skip)]
    pub(super) doubtful: usize,
    /// Runs that put the policies to the test, and show that B is no looser there.
    #[serde(skip)]
    telling: usize,
    /// Over the compared runs.
    pub usage: Both<Use>,
    pub saved: Saved,
    /// Runs in which the model answered another prompt than the side's.
    pub prompt_differs: Both<usize>,
    /// `None` for too few runs.
    pub test: Option<Test>,
    pub labels: Option<Labelled>,
    /// Oldest first.
    #[serde(skip)]
    pub pairs: Vec<(&'a Run, Pair)>,
}

#[derive(Default, Serialize)]
pub struct Both<T> {
    pub a: T,
    pub b: T,
}

#[derive(Default, Serialize)]
pub struct Apart {
    pub diverged: usize,
    pub refused_task: usize,
    pub no_journal: usize,
    pub unreplayable: usize,
}

#[derive(Serialize)]
pub struct Difference<'a> {
    /// As `--repo` gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repo: Option<&'a str>,
    pub run: &'a str,
    pub task_id: &'a str,
    pub time: DateTime<Utc>,
    pub label: Option<Label>,
    pub summary: String,
    pub loosened: bool,
    pub a: SideResult,
    pub b: SideResult,
    pub criteria: Vec<Dispute>,
    #[serde(skip)]
    pub row: &'a Run,
    #[serde(skip)]
    pub history: &'a History,
}

#[derive(Serialize)]
pub struct Unreplayable<'a> {
    pub run: &'a str,
    pub why: String,
}

#[derive(Default, Serialize)]
pub struct Use {
    pub turns: u64,
    pub tokens: u64,
    /// Of the runs that have a cost; `None` if none has.
    pub cost: Option<f64>,
}

/// What A uses less what B uses.
#[derive(Default, Serialize)]
pub struct Saved {
    pub turns: i64,
    pub tokens: i64,
    pub cost: Option<f64>,
}

/// Retries of a task are not independent, so each task counts once, for the side that passes more of its runs.
#[derive(Serialize)]
pub struct Test {
    pub tasks: usize,
    pub a_passes_more: usize,
    pub b_passes_more: usize,
    pub p: f64,
    /// B's share of the tasks less A's.
    pub difference: Estimate,
}

/// The replayed runs that have a label.
#[derive(Default, Serialize)]
pub struct Labelled {
    pub pass: usize,
    pub fail: usize,
    pub a: Mistakes,
    pub b: Mistakes,
}

#[derive(Default, Serialize)]
pub struct Mistakes {
    pub false_passes: usize,
    pub false_refusals: usize,
    /// The side diverged, so its last word is not known.
    pub undecided: usize,
}

/// Whether B may take A's place without passing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    NoLooser,
    Looser,
    Unknown,
}

impl Use {
    fn add(&mut self, spent: &Spent) {
        self.turns += u64::from(spent.turns);
        self.tokens = self.tokens.saturating_add(spent.tokens());
        self.cost = self.cost.into_iter().chain(spent.model.cost).reduce(|a, b| (a + b).min(f64::MAX));
    }
}

impl Both<Use> {
    fn saved(&self) -> Saved {
        let Self { a, b } = self;
        let less = |a: u64, b: u64| (i128::from(a) - i128::from(b)).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let cost = a.cost.or(b.cost).map(|_| a.cost.unwrap_or(0.0) - b.cost.unwrap_or(0.0));
        Saved { turns: less(a.turns, b.turns), tokens: less(a.tokens, b.tokens), cost }
    }
}

impl Labelled {
    fn add(&mut self, label: Label, [a, b]: &[SideResult; 2]) {
        *(if label == Label::Pass { &mut self.pass } else { &mut self.fail }) += 1;
        for (mistakes, answer) in [(&mut self.a, a), (&mut self.b, b)] {
            let passes = answer.accepts() == Some(true);
            match (answer, label) {
                (SideResult::RejectedReply { .. } | SideResult::Diverged { .. }, _) => mistakes.undecided += 1,
                (_, Label::Fail) => mistakes.false_passes += usize::from(passes),
                (_, Label::Pass) => mistakes.false_refusals += usize::from(!passes),
            }
        }
    }
}

impl Test {
    fn of(pairs: &[(&History, &Run, Pair)]) -> Option<Self> {
        let mut leads = HashMap::<TaskKey, i64>::new();
        for (history, run, pair) in pairs {
            if let Some([Some(a), Some(b)]) = pair.answers().map(|answers| answers.each_ref().map(SideResult::outcome))
            {
                let lead = i64::from(b == Outcome::Complete) - i64::from(a == Outcome::Complete);
                *leads.entry(history.task(run)).or_default() += lead;
            }
        }
        let [lost, gained] = [-1, 1].map(|sign| leads.values().filter(|lead| lead.signum() == sign).count());
        (leads.len() >= stats::MIN_PAIRS).then(|| Self {
            tasks: leads.len(),
            a_passes_more: lost,
            b_passes_more: gained,
            p: stats::mcnemar(gained, lost),
            difference: stats::paired_difference(gained, lost, leads.len()),
        })
    }
}

impl<'a> Comparison<'a> {
    /// Replays every run under both sides. With `rerun`, which is told of each, missing trials and commands are run.
    pub fn of(histories: &'a [History], sides: &'a [Side; 2], rerun: Option<fn(&str)>) -> Result<Self> {
        let mut pairs = Vec::new();
        for history in histories {
            let replayed = pairs::replay_all(&history.repo, &history.config, &history.runs, sides, rerun)?;
            pairs.extend(history.runs.iter().zip(replayed).map(|(run, pair)| (history, run, pair)));
        }
        pairs.sort_by_key(|(_, run, _)| run.time);
        let mut comparison = Self {
            a: &sides[0],
            b: &sides[1],
            runs: pairs.len(),
            compared: 0,
            apart: Apart::default(),
            table: OUTCOMES.map(|a| (a, OUTCOMES.map(|b| (b, 0)).into())).into(),
            differences: Vec::new(),
            unreplayable: Vec::new(),
            tightened: 0,
            loosened: 0,
            unchecked: 0,
            doubtful: 0,
            telling: 0,
            usage: Both::default(),
            saved: Saved::default(),
            prompt_differs: Both::default(),
            test: Test::of(&pairs),
            labels: None,
            pairs: Vec::new(),
        };
        pairs.iter().for_each(|(history, run, pair)| comparison.add(history, run, pair));
        let pairs = pairs.into_iter().map(|(_, run, pair)| (run, pair)).collect();
        Ok(Self { saved: comparison.usage.saved(), pairs, ..comparison })
    }

    fn add(&mut self, history: &'a History, run: &'a Run, pair: &Pair) {
        let label = history.labels.of(run);
        let accepts = pair.answers().map_or([None; 2], |answers| answers.each_ref().map(SideResult::accepts));
        let loosened = accepts == [Some(false), Some(true)];
        self.tightened += usize::from(accepts == [Some(true), Some(false)]);
        self.loosened += usize::from(loosened);
        self.doubtful += usize::from(accepts == [Some(false), None]);
        // A model that B asks again may yet satisfy it.
        let b_never_passes =
            accepts[1] == Some(false) && !matches!(pair.answers(), Some([_, SideResult::RejectedReply { .. }]));
        let unchecked = !loosened && accepts[0] != Some(true) && !b_never_passes;
        let foregone =
            pair.answers().into_iter().flatten().any(|it| matches!(it, SideResult::Decided { foregone: true, .. }));
        self.unchecked += usize::from(unchecked);
        self.telling += usize::from(!unchecked && !foregone);
        match pair {
            Pair::NoJournal => self.apart.no_journal += 1,
            Pair::Unreplayable(why) => {
                self.apart.unreplayable += 1;
                self.unreplayable.push(Unreplayable { run: &run.id, why: why.clone() });
            }
            Pair::Replayed { answers, prompt_differs, disputes } => {
                self.count(answers);
                self.prompt_differs.a += usize::from(prompt_differs[0]);
                self.prompt_differs.b += usize::from(prompt_differs[1]);
                label.into_iter().for_each(|label| self.labels.get_or_insert_default().add(label, answers));
                if pairs::differ(answers) {
                    let [a, b] = (**answers).clone();
                    let summary = format!("{}; {}", a.sentence(&self.a.name), b.sentence(&self.b.name));
                    let (task_id, time, criteria) = (&run.task_id, run.time, disputes.clone());
                    let row = Difference {
                        repo: history.name.as_deref(),
                        run: &run.id,
                        task_id,
                        time,
                        label,
                        summary,
                        loosened,
                        a,
                        b,
                        criteria,
                        row: run,
                        history,
                    };
                    self.differences.push(row);
                }
            }
        }
    }

    fn count(&mut self, answers: &[SideResult; 2]) {
        if let [Some((a, a_spent)), Some((b, b_spent))] = answers.each_ref().map(SideResult::decided) {
            self.compared += 1;
            *self.table.entry(a).or_default().entry(b).or_default() += 1;
            self.usage.a.add(a_spent);
            self.usage.b.add(b_spent);
        } else if answers.iter().any(|answer| matches!(answer, SideResult::RefusedTask { .. })) {
            self.apart.refused_task += 1;
        } else {
            self.apart.diverged += 1;
        }
    }

    pub fn gate(&self) -> Gate {
        match self.loosened {
            0 if self.telling == 0 || self.doubtful > 0 => Gate::Unknown,
            0 => Gate::NoLooser,
            _ => Gate::Looser,
        }
    }
}
