//! What the A/B tests and shadows of live runs have recorded. Serialised, it is what `compare --live --json` prints.
//!
//! The arm follows from the task, so the task is the unit: its outcome is that of its first run in the arm, which
//! no retry can improve, and its spend is that of all its runs there. Against the labels, a task is a mistake if any of
//! its labelled runs is one.

use std::collections::BTreeMap;

use gitreins_core::finding::Outcome;
use gitreins_core::record::ShadowAnswer;
use gitreins_core::spent::Spent;
use gitreins_core::stored::label::Label;
use gitreins_project::history::Run;
use serde::Serialize;

use super::conclusion::{self, ErrorGap, Errors};
use super::history::{History, TaskKey};
use super::stats::{self, Estimate};

/// Fewer tasks than this are too often alike by chance, which would give their mean a narrow interval.
const MIN_TASKS: usize = 6;

#[derive(Serialize)]
pub struct Live {
    pub runs: usize,
    pub tests: Vec<AbTest>,
    pub shadows: Vec<Shadow>,
    /// Why a verdict could not be read, for each such run.
    #[serde(skip)]
    pub unreadable: Vec<String>,
}

/// The runs that were split among the same arms.
#[derive(Serialize)]
pub struct AbTest {
    pub arms: Vec<Arm>,
    /// One for each two arms.
    pub differences: Vec<Gap>,
}

/// Arm B less arm A.
#[derive(Serialize)]
pub struct Gap {
    pub a: String,
    pub b: String,
    pub false_passes: ErrorGap,
    pub false_refusals: ErrorGap,
    pub pass: Option<Estimate>,
    pub turns: Option<Estimate>,
    pub tokens: Option<Estimate>,
    pub cost: Option<Estimate>,
    pub conclusion: String,
}

/// The estimates are `None` for an arm without tasks.
#[derive(Serialize)]
pub struct Arm {
    pub name: String,
    pub tasks: usize,
    pub runs: usize,
    pub pass: Option<Estimate>,
    pub fail: Option<Estimate>,
    pub unobtained: Option<Estimate>,
    pub turns: Option<Estimate>,
    pub tokens: Option<Estimate>,
    /// `None` too unless every run that used tokens has a cost.
    pub cost: Option<Estimate>,
    pub false_passes: Errors,
    pub false_refusals: Errors,
    #[serde(skip)]
    passes: usize,
    #[serde(skip)]
    spend: Spend,
}

/// Each task's totals.
struct Spend {
    turns: Vec<f64>,
    tokens: Vec<f64>,
    /// Empty if it is not known.
    cost: Vec<f64>,
}

/// How a shadow's answers stand to the gate's. The counts add up to `runs`.
#[derive(Default, Serialize)]
pub struct Shadow {
    pub name: String,
    pub runs: usize,
    /// Both pass the run, or neither does.
    pub agrees: usize,
    /// Only the shadow passes it.
    pub looser: usize,
    /// Only the gate does.
    pub stricter: usize,
    pub diverged: usize,
    pub errors: usize,
}

/// An arm's runs by task, oldest first, with their labels.
type Tasks<'a> = BTreeMap<TaskKey<'a>, Vec<(&'a Run, Option<Label>)>>;

impl Live {
    pub fn of(histories: &[History]) -> Self {
        let mut tests = BTreeMap::<&[String], BTreeMap<&str, Tasks>>::new();
        let (mut shadows, mut unreadable) = (BTreeMap::<String, Shadow>::new(), Vec::new());
        for history in histories {
            for run in history.runs.iter().filter(|run| !run.guards_only) {
                if let Some(arm) = &run.arm {
                    let empty_arms = || arm.among.iter().map(|name| (name.as_str(), Tasks::new())).collect();
                    let tasks = tests.entry(&arm.among).or_insert_with(empty_arms).entry(&arm.name).or_default();
                    tasks.entry(history.task(run)).or_default().push((run, history.labels.of(run)));
                }
                let record = history.store.record(run).map_err(|error| unreadable.push(format!("{error:#}")));
                for answer in record.iter().flatten().flat_map(|record| &record.shadows) {
                    let name = shadow_name(answer);
                    let shadow = shadows.entry(name.clone()).or_insert(Shadow { name, ..Shadow::default() });
                    shadow.add(run.outcome, answer);
                }
            }
        }
        let runs = histories.iter().map(|history| history.runs.len()).sum();
        Self {
            runs,
            tests: tests.values().map(AbTest::of).collect(),
            shadows: shadows.into_values().collect(),
            unreadable,
        }
    }
}

impl AbTest {
    fn of(tasks: &BTreeMap<&str, Tasks>) -> Self {
        let arms: Vec<Arm> = tasks.iter().map(|(name, tasks)| Arm::of(name, tasks)).collect();
        let pairs = arms.iter().enumerate().flat_map(|(at, a)| arms[at + 1..].iter().map(move |b| Gap::between(a, b)));
        let differences = pairs.collect();
        Self { arms, differences }
    }
}

impl Gap {
    fn between(a: &Arm, b: &Arm) -> Self {
        let fewest = a.tasks.min(b.tasks);
        let spend = |a: &[f64], b: &[f64]| {
            let difference = stats::mean_difference(a, b)?;
            Some(Estimate { interval: difference.interval.filter(|_| fewest >= MIN_TASKS), ..difference })
        };
        let false_passes = ErrorGap::between(a.false_passes, b.false_passes);
        let false_refusals = ErrorGap::between(a.false_refusals, b.false_refusals);
        let (tokens, cost) = (spend(&a.spend.tokens, &b.spend.tokens), spend(&a.spend.cost, &b.spend.cost));
        let price = if cost.is_some() { (cost, "costs less") } else { (tokens, "uses fewer tokens") };
        Self {
            conclusion: conclusion::sentence([a.name.as_str(), b.name.as_str()], &false_passes, &false_refusals, price),
            a: a.name.clone(),
            b: b.name.clone(),
            false_passes,
            false_refusals,
            pass: (fewest > 0).then(|| stats::proportion_difference((a.passes, a.tasks), (b.passes, b.tasks))),
            turns: spend(&a.spend.turns, &b.spend.turns),
            tokens,
            cost,
        }
    }
}

/// One policy under two settings is two shadows.
fn shadow_name(answer: &ShadowAnswer) -> String {
    match answer.policies.first().filter(|policy| !policy.settings.is_empty()) {
        Some(policy) => format!("{} {}", answer.name, serde_json::Value::from(policy.settings.clone())),
        None => answer.name.clone(),
    }
}

impl Spend {
    fn of(tasks: &Tasks) -> Self {
        let totals = |used: fn(Spent) -> f64| -> Vec<f64> {
            tasks.values().map(|runs| runs.iter().filter_map(|(run, _)| run.usage).map(used).sum::<f64>()).collect()
        };
        let all = || tasks.values().flatten().filter_map(|(run, _)| run.usage);
        let is_priced = all().any(|spent| spent.model.cost.is_some())
            && all().all(|spent| spent.model.cost.is_some() || spent.tokens() == 0);
        Self {
            turns: totals(|spent| spent.turns.into()),
            tokens: totals(|spent| spent.tokens() as f64),
            cost: if is_priced { totals(|spent| spent.model.cost.unwrap_or(0.0)) } else { Vec::new() },
        }
    }
}

impl Arm {
    fn of(name: &str, tasks: &Tasks) -> Self {
        let firsts = || tasks.values().filter_map(|runs| runs.first());
        let count = |outcome: Outcome| firsts().filter(|(run, _)| run.outcome == outcome).count();
        let rate = |outcome: Outcome| stats::proportion(count(outcome), tasks.len());
        let mean = |totals: &[f64]| {
            let mean = stats::mean(totals)?;
            let interval = mean.interval.filter(|_| tasks.len() >= MIN_TASKS);
            Some(Estimate { interval: interval.map(|[low, high]| [low.max(0.0), high]), ..mean })
        };
        let errors = |truth: Label| {
            let is_wrong = |run: &Run| (run.outcome == Outcome::Complete) != (truth == Label::Pass);
            let labelled = tasks.values().filter(|runs| runs.iter().any(|(_, label)| *label == Some(truth))).count();
            let wrong =
                tasks.values().filter(|runs| runs.iter().any(|(run, label)| *label == Some(truth) && is_wrong(run)));
            Errors::new(wrong.count(), labelled)
        };
        let spend = Spend::of(tasks);
        Self {
            name: name.into(),
            tasks: tasks.len(),
            runs: tasks.values().map(Vec::len).sum(),
            pass: rate(Outcome::Complete),
            fail: rate(Outcome::Incomplete),
            unobtained: rate(Outcome::Unobtained),
            turns: mean(&spend.turns),
            tokens: mean(&spend.tokens),
            cost: mean(&spend.cost),
            false_passes: errors(Label::Fail),
            false_refusals: errors(Label::Pass),
            passes: count(Outcome::Complete),
            spend,
        }
    }
}

impl Shadow {
    fn add(&mut self, gate: Outcome, answer: &ShadowAnswer) {
        self.runs += 1;
        *match (answer.outcome.map(|own| own == Outcome::Complete), gate == Outcome::Complete) {
            (Some(true), false) => &mut self.looser,
            (Some(false), true) => &mut self.stricter,
            (Some(_), _) => &mut self.agrees,
            (None, _) if answer.diverged.is_some() => &mut self.diverged,
            (None, _) => &mut self.errors,
        } += 1;
    }
}
