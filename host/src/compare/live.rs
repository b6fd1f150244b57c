//! What the A/B tests and shadows of live runs have recorded. Serialised, it is what `compare --live --json` prints.
//!
//! The arm follows from the task, so the task is the unit: its outcome is that of its first run in the arm, which
//! no retry can improve, and its spend is that of all its runs there.

use std::collections::BTreeMap;

use gitreins_core::finding::Outcome;
use gitreins_core::record::ShadowAnswer;
use gitreins_runtime::history::{Run, Store};
use serde::Serialize;

use super::stats::{self, Estimate};

/// Fewer tasks than this are too often alike by chance, which would give their mean a narrow interval.
const MIN_TASKS: usize = 6;

#[derive(Serialize)]
pub struct Live {
    pub runs: usize,
    pub tests: Vec<Trial>,
    pub shadows: Vec<Shadow>,
    /// Why a verdict could not be read, for each such run.
    #[serde(skip)]
    pub unreadable: Vec<String>,
}

/// The runs that were split among the same arms.
#[derive(Serialize)]
pub struct Trial {
    pub arms: Vec<Arm>,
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

/// An arm's runs by task, oldest first.
type Tasks<'a> = BTreeMap<&'a str, Vec<&'a Run>>;

impl Live {
    /// `runs` are oldest first.
    pub fn of(store: &Store, runs: &[Run]) -> Self {
        let mut trials = BTreeMap::<&[String], BTreeMap<&str, Tasks>>::new();
        let (mut shadows, mut unreadable) = (BTreeMap::<String, Shadow>::new(), Vec::new());
        for run in runs.iter().filter(|run| !run.guards_only) {
            if let Some(arm) = &run.arm {
                let empty_arms = || arm.among.iter().map(|name| (name.as_str(), Tasks::new())).collect();
                let arms = trials.entry(&arm.among).or_insert_with(empty_arms);
                arms.entry(&arm.name).or_default().entry(&run.task_id).or_default().push(run);
            }
            let record = store.record(run).map_err(|error| unreadable.push(format!("{error:#}"))).ok().flatten();
            for answer in record.iter().flat_map(|record| &record.shadows) {
                let name = shadow_name(answer);
                shadows.entry(name.clone()).or_insert(Shadow { name, ..Shadow::default() }).add(run.outcome, answer);
            }
        }
        let trial = |arms: BTreeMap<&str, Tasks>| Trial {
            arms: arms.iter().map(|(name, tasks)| Arm::of(name, tasks)).collect(),
        };
        let tests = trials.into_values().map(trial).collect();
        Self { runs: runs.len(), tests, shadows: shadows.into_values().collect(), unreadable }
    }
}

/// One policy under two settings is two shadows.
fn shadow_name(answer: &ShadowAnswer) -> String {
    match answer.policies.first().filter(|policy| !policy.settings.is_empty()) {
        Some(policy) => format!("{} {}", answer.name, serde_json::Value::from(policy.settings.clone())),
        None => answer.name.clone(),
    }
}

impl Arm {
    fn of(name: &str, tasks: &Tasks) -> Self {
        let firsts = || tasks.values().filter_map(|runs| runs.first());
        let rate = |outcome| stats::proportion(firsts().filter(|run| run.outcome == outcome).count(), tasks.len());
        let mean = |used: fn(gitreins_core::spent::Spent) -> f64| {
            let totals = tasks.values().map(|runs| runs.iter().filter_map(|run| run.usage).map(used).sum());
            let mean = stats::mean(&totals.collect::<Vec<f64>>())?;
            let interval = mean.interval.filter(|_| tasks.len() >= MIN_TASKS);
            Some(Estimate { interval: interval.map(|[low, high]| [low.max(0.0), high]), ..mean })
        };
        Self {
            name: name.into(),
            tasks: tasks.len(),
            runs: tasks.values().map(Vec::len).sum(),
            pass: rate(Outcome::Complete),
            fail: rate(Outcome::Incomplete),
            unobtained: rate(Outcome::Unobtained),
            turns: mean(|spent| spent.turns.into()),
            tokens: mean(|spent| spent.tokens() as f64),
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
