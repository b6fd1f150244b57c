//! The `proven` policy: a pass comes with something that ran.

use gitreins_policy::Policy;
use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::presets::Judge;
use gitreins_policy::review::{self, Models, ReferencedVerdict, Review};

gitreins_policy::settings_beside_standard! {
    struct Settings {
        /// The lowest grade that may pass: `stated`, `cited`, `proved` or `checked`; `cited` by default.
        lowest_grade: String = "cited".into(),
        /// Have a model write blind checks; true by default.
        checks: bool = true,
        /// Repeat an earlier PASS that the new change cannot affect; true by default.
        reuse: bool = true,
        /// The named model that writes checks and reads; `default` by default.
        model: String = review::DEFAULT.into(),
        /// The named model for doubts, if the environment has it, else `model`; `strong` by default.
        doubt_model: String = review::STRONG.into(),
    }
}

struct Proven {
    criteria: Judge,
    budget: StandardBudget,
    verdict: ReferencedVerdict,
}

impl Policy for Proven {
    const NAME: &'static str = "proven";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "A pass needs proof: runs the old tests on the new code, and doubts a weakened suite";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let lowest_grade = review::lowest_grade(&settings.lowest_grade)?;
        let (mut criteria, budget, verdict) = settings.of_roles();
        criteria.needs_a_change = true;
        let review = Review::new(review::Options {
            policy: Self::NAME,
            models: Models::new(settings.model, settings.doubt_model)?,
            lowest_grade,
            writes_checks: settings.checks,
            reuses_findings: settings.reuse,
        });
        Ok(Self {
            criteria: Judge::new(StandardCriteria::new(criteria)?, Some(review)),
            budget: StandardBudget::new(budget)?,
            verdict: ReferencedVerdict::new(verdict.retries, lowest_grade)?,
        })
    }
}

gitreins_policy::delegate!(Proven: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Proven: criteria, budget, verdict, inquiry);
