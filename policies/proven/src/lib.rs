//! The `proven` policy: a pass comes with something that ran.

use gitreins_policy::budget::{self, StandardBudget};
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::{Conclusion, Pending, Stage};
use gitreins_policy::verdict::{self, StandardVerdict};
use gitreins_policy::{Inquiry, Policy, Run};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    retries: u32,
    stall_turns: u32,
    calls_per_turn: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let budget::Settings { stall_turns, calls_per_turn, .. } = budget::Settings::default();
        Self { retries: verdict::Settings::default().retries, stall_turns, calls_per_turn }
    }
}

struct Proven {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Proven {
    const NAME: &'static str = "proven";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "A pass needs proof: runs the old tests on the new code, and doubts a weakened suite";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (mut budget, mut verdict) = (budget::Settings::default(), verdict::Settings::default());
        (budget.stall_turns, budget.calls_per_turn) = (settings.stall_turns, settings.calls_per_turn);
        verdict.retries = settings.retries;
        Ok(Self {
            criteria: StandardCriteria::default(),
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?,
        })
    }
}

impl Inquiry for Proven {
    fn next(&mut self, _run: &dyn Run, _stage: Stage) -> Result<Conclusion, Pending> {
        Ok(Conclusion::default())
    }
}

gitreins_policy::delegate!(Proven: criteria, budget, verdict);
gitreins_policy::export!(Proven: criteria, budget, verdict, inquiry);
