//! The `proven` policy: a pass comes with something that ran.

mod doubts;
mod task_checks;

use gitreins_policy::budget::{self, StandardBudget};
use gitreins_policy::criteria::{self, StandardCriteria};
use gitreins_policy::inquiry::{Conclusion, Pending, RuleState, Stage};
use gitreins_policy::verdict::{self, StandardVerdict};
use gitreins_policy::{Inquiry, Policy, Run, Status};
use serde::Deserialize;

use task_checks::TaskCheck;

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

struct Proven {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: StandardVerdict,
    /// Kept once they have all run.
    task_checks: Option<Vec<TaskCheck>>,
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
        let mut criteria = criteria::Settings::default();
        (criteria.test_paths, criteria.code_paths) = (settings.test_paths, settings.code_paths);
        (criteria.mutants, criteria.mutant_seconds) = (settings.mutants, settings.mutant_seconds);
        Ok(Self {
            criteria: StandardCriteria::new(criteria)?,
            task_checks: None,
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?,
        })
    }
}

impl Proven {
    /// The checkable sentences, and the checks for every task. No doubt is put to a model once something has failed.
    fn check(&mut self, run: &dyn Run) -> Result<Conclusion, Pending> {
        let findings = self.criteria.findings(run)?;
        let checks = match &mut self.task_checks {
            Some(checks) => checks,
            none => none.insert(task_checks::run_all(run, self.criteria.suite(run))?),
        };
        let mut has_failed = findings.iter().any(|finding| finding.status == Status::Fail);
        let mut rules = Vec::new();
        for check in checks {
            let result = if has_failed { check.result.clone() } else { doubts::weigh(run, check)? };
            has_failed |= result.state == RuleState::Failed;
            rules.push(result);
        }
        Ok(Conclusion { findings, rules, conversation: None })
    }
}

impl Inquiry for Proven {
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        self.criteria.settles(run)
    }

    fn next(&mut self, run: &dyn Run, stage: Stage) -> Result<Conclusion, Pending> {
        match stage {
            Stage::BeforeModel => self.check(run),
            Stage::AfterModel => Ok(Conclusion::default()),
        }
    }
}

gitreins_policy::delegate!(Proven: criteria, budget, verdict);
gitreins_policy::export!(Proven: criteria, budget, verdict, inquiry);
