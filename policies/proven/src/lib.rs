//! The `proven` policy: a pass comes with something that ran.

mod checks;
mod doubts;
mod earlier;
mod free_text;
mod models;
mod reach;
mod reading;
mod task_checks;

use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::{Conclusion, Pending, RuleState, Stage};
use gitreins_policy::{Inquiry, Policy, Run, Status};

use free_text::{FreeText, GRADES};
use models::Models;
use reading::ReferencedVerdict;
use task_checks::TaskCheck;

gitreins_policy::settings_beside_standard! {
    struct Settings {
        /// The lowest grade that may pass: `stated`, `cited`, `proved` or `checked`; `cited` by default.
        lowest_grade: String = "cited".into(),
        /// Have a model write blind checks; true by default.
        checks: bool = true,
        /// Repeat an earlier PASS that the new change cannot affect; true by default.
        reuse: bool = true,
        /// The named model that writes checks and reads; `default` by default.
        model: String = models::DEFAULT.into(),
        /// The named model for doubts, if the environment has it, else `model`; `strong` by default.
        doubt_model: String = models::STRONG.into(),
    }
}

struct Proven {
    criteria: StandardCriteria,
    budget: StandardBudget,
    verdict: ReferencedVerdict,
    free_text: FreeText,
    /// Kept once they have all run.
    task_checks: Option<Vec<TaskCheck>>,
}

impl Policy for Proven {
    const NAME: &'static str = "proven";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "A pass needs proof: runs the old tests on the new code, and doubts a weakened suite";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let lowest_grade = GRADES.into_iter().find(|&grade| free_text::name(grade) == settings.lowest_grade);
        let lowest_grade = lowest_grade.ok_or_else(|| {
            format!(
                "lowest_grade is {:?}, but must be one of {}",
                settings.lowest_grade,
                GRADES.map(free_text::name).join(", ")
            )
        })?;
        let (criteria, budget, verdict) = settings.of_roles();
        let models = Models::new(settings.model, settings.doubt_model)?;
        let options = free_text::Options {
            models,
            lowest_grade,
            writes_checks: settings.checks,
            reuses_findings: settings.reuse,
        };
        Ok(Self {
            criteria: StandardCriteria::new(criteria)?,
            task_checks: None,
            budget: StandardBudget::new(budget)?,
            verdict: ReferencedVerdict::new(verdict.retries, lowest_grade)?,
            free_text: FreeText::new(options),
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
            let result = if has_failed {
                check.result.clone()
            } else {
                doubts::weigh(run, self.free_text.models().for_doubts(run), check)?
            };
            has_failed |= result.state == RuleState::Failed;
            rules.push(result);
        }
        Ok(Conclusion { findings, rules, conversation: None })
    }

    /// A failed rule ends the run, so no model is paid for the other criteria then.
    fn before_model(&mut self, run: &dyn Run) -> Result<Conclusion, Pending> {
        let mut conclusion = self.check(run)?;
        if conclusion.rules.iter().all(|rule| rule.state != RuleState::Failed) {
            let is_free = |number: &u32| conclusion.findings.iter().all(|finding| finding.criterion != *number);
            let free: Vec<u32> = (1..=run.task().criteria.len() as u32).filter(is_free).collect();
            let (findings, conversation) = self.free_text.before_model(run, &free)?;
            conclusion.findings.extend(findings);
            conclusion.conversation = Some(conversation);
        }
        Ok(conclusion)
    }
}

impl Inquiry for Proven {
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        if self.free_text.needs_no_model() {
            return (1..=run.task().criteria.len() as u32).collect();
        }
        self.criteria.settles(run)
    }

    fn next(&mut self, run: &dyn Run, stage: Stage) -> Result<Conclusion, Pending> {
        match stage {
            Stage::BeforeModel => self.before_model(run),
            Stage::AfterModel => Ok(Conclusion { findings: self.free_text.after_model(run)?, ..Conclusion::default() }),
        }
    }
}

gitreins_policy::delegate!(Proven: criteria, budget, verdict);
gitreins_policy::export!(Proven: criteria, budget, verdict, inquiry);
