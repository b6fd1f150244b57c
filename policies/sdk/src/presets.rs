//! The judge that `standard`, `strict` and `proven` share, and their common settings.

use crate::criteria::StandardCriteria;
use crate::inquiry::{Conclusion, GradedFinding, RuleResult, RuleState, Stage};
use crate::review::Review;
use crate::test_results;
use crate::{Inquiry, Run, Status};

/// The criteria and inquiry roles of a preset: checkable sentences first, then the test rules, then the review.
pub struct Judge {
    criteria: StandardCriteria,
    review: Review,
}

impl Judge {
    /// A judge of these parts.
    pub fn new(criteria: StandardCriteria, review: Review) -> Self {
        Self { criteria, review }
    }
}

crate::delegate!(Judge: criteria);

impl Inquiry for Judge {
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        if self.review.needs_no_model() {
            return (1..=run.task().criteria.len() as u32).collect();
        }
        self.criteria.settles(run)
    }

    async fn explain(&mut self, run: &dyn Run) -> Vec<RuleResult> {
        Vec::from_iter(test_results::explain_failures(run).await)
    }

    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
        let review = &mut self.review;
        if stage == Stage::AfterModel {
            return Conclusion { findings: review.after_model(run).await, ..Conclusion::default() };
        }
        let mut findings = self.criteria.findings(run).await;
        findings.extend(review.without_a_model(run, &open_criteria(run, &findings)).await);
        let suite_findings = self.criteria.test_rules(run).await;
        // No model is paid to weigh a doubt once something has failed.
        let may_ask = findings.iter().all(|finding| finding.status != Status::Fail)
            && suite_findings.iter().any(|finding| finding.questionable.is_some());
        let excuses = if may_ask { self.criteria.describing_the_work(run).await } else { Vec::new() };
        let rules = review.weigh_doubts(run, suite_findings, &excuses).await;
        // A failed rule ends the run.
        if rules.iter().any(|rule| rule.state == RuleState::Failed) {
            return Conclusion { findings, rules, conversation: None };
        }
        let conversation = review.before_model(run, &open_criteria(run, &findings)).await;
        Conclusion { findings, rules, conversation: Some(conversation) }
    }
}

fn open_criteria(run: &dyn Run, findings: &[GradedFinding]) -> Vec<u32> {
    let is_open = |number: &u32| findings.iter().all(|finding| finding.criterion != *number);
    (1..=run.task().criteria.len() as u32).filter(is_open).collect()
}

/// Declares a policy's `Settings`: these fields with their defaults, and those that `standard` has. It is one struct,
/// since serde cannot refuse unknown keys beside a flattened one.
#[doc(hidden)]
#[macro_export]
macro_rules! settings_beside_standard {
    (struct Settings { $($(#[$about:meta])* $name:ident: $kind:ty = $default:expr,)* }) => {
        #[derive(::serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Settings {
            $($(#[$about])* $name: $kind,)*
            retries: u32,
            stall_turns: u32,
            calls_per_turn: u32,
            test_rules: bool,
            test_paths: Vec<String>,
            code_paths: Vec<String>,
            mutants: u32,
            mutant_seconds: u32,
        }

        impl Default for Settings {
            fn default() -> Self {
                let $crate::criteria::Settings { test_rules, test_paths, code_paths, mutants, mutant_seconds, .. } =
                    Default::default();
                let $crate::budget::Settings { stall_turns, calls_per_turn, .. } = Default::default();
                let $crate::verdict::Settings { retries, .. } = Default::default();
                Self {
                    $($name: $default,)*
                    retries, stall_turns, calls_per_turn, test_rules, test_paths, code_paths, mutants, mutant_seconds,
                }
            }
        }

        impl Settings {
            /// Those of the three standard roles.
            fn of_roles(&self) -> ($crate::criteria::Settings, $crate::budget::Settings, $crate::verdict::Settings) {
                let mut criteria = $crate::criteria::Settings::default();
                criteria.test_rules = self.test_rules;
                (criteria.test_paths, criteria.code_paths) = (self.test_paths.clone(), self.code_paths.clone());
                (criteria.mutants, criteria.mutant_seconds) = (self.mutants, self.mutant_seconds);
                let mut budget = $crate::budget::Settings::default();
                (budget.stall_turns, budget.calls_per_turn) = (self.stall_turns, self.calls_per_turn);
                let mut verdict = $crate::verdict::Settings::default();
                verdict.retries = self.retries;
                (criteria, budget, verdict)
            }
        }
    };
}
