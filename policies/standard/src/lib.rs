//! The `standard` policy: the SDK's standard criteria, budget and verdict.

use gitreins_policy::Policy;
use gitreins_policy::budget::{self, StandardBudget};
use gitreins_policy::criteria::{self, StandardCriteria};
use gitreins_policy::verdict::{self, StandardVerdict};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    retries: u32,
    stall_turns: u32,
    calls_per_turn: u32,
    test_paths: Vec<String>,
    code_paths: Vec<String>,
    mutants: u32,
    mutant_seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let budget::Settings { stall_turns, calls_per_turn, .. } = budget::Settings::default();
        let criteria::Settings { test_paths, code_paths, mutants, mutant_seconds, .. } = criteria::Settings::default();
        let retries = verdict::Settings::default().retries;
        Self { retries, stall_turns, calls_per_turn, test_paths, code_paths, mutants, mutant_seconds }
    }
}

struct Standard {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Standard {
    const NAME: &'static str = "standard";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str =
        "The default: one finding with evidence per criterion; forgives formatting, never doubt";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (mut budget, mut verdict) = (budget::Settings::default(), verdict::Settings::default());
        (budget.stall_turns, budget.calls_per_turn) = (settings.stall_turns, settings.calls_per_turn);
        verdict.retries = settings.retries;
        let mut criteria = criteria::Settings::default();
        (criteria.test_paths, criteria.code_paths) = (settings.test_paths, settings.code_paths);
        (criteria.mutants, criteria.mutant_seconds) = (settings.mutants, settings.mutant_seconds);
        Ok(Self {
            criteria: StandardCriteria::new(criteria)?,
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?,
        })
    }
}

gitreins_policy::delegate!(Standard: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Standard: criteria, budget, verdict, inquiry);
