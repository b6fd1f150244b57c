//! The `strict` policy: `standard`, and each PASS must be borne out by the record.

mod citations;
mod claims;
mod commands;
mod detail;
mod echo;
mod evidence;
mod matching;
mod quotation;
mod quotes;
mod record;
mod results;
mod runs;
mod shell;
mod sources;
mod stubs;
mod terms;
#[cfg(test)]
mod tests;

use gitreins_policy::Policy;
use gitreins_policy::budget::{self, StandardBudget};
use gitreins_policy::criteria::{self, StandardCriteria};
use gitreins_policy::verdict::{self, StandardVerdict};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    refuse_open_ended: bool,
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
        Self {
            refuse_open_ended: false,
            retries,
            stall_turns,
            calls_per_turn,
            test_paths,
            code_paths,
            mutants,
            mutant_seconds,
        }
    }
}

struct Strict {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Strict {
    const NAME: &'static str = "strict";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Standard, and the paths, quotes and commands behind each PASS must be real";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (mut criteria, mut verdict) = (criteria::Settings::default(), verdict::Settings::default());
        let mut budget = budget::Settings::default();
        (budget.stall_turns, budget.calls_per_turn) = (settings.stall_turns, settings.calls_per_turn);
        criteria.refuse_open_ended = settings.refuse_open_ended;
        criteria.doubt_test_runs = true;
        (criteria.test_paths, criteria.code_paths) = (settings.test_paths, settings.code_paths);
        (criteria.mutants, criteria.mutant_seconds) = (settings.mutants, settings.mutant_seconds);
        verdict.retries = settings.retries;
        Ok(Self {
            criteria: StandardCriteria::new(criteria)?,
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?.with_rule(evidence::BorneOut::default()),
        })
    }
}

gitreins_policy::delegate!(Strict: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Strict: criteria, budget, verdict, inquiry);
