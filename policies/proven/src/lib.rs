//! The `proven` policy: a pass comes with something that ran.

use gitreins_policy::Policy;
use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::Grade;
use gitreins_policy::presets::Judge;
use gitreins_policy::review::{self, Models, Options, Review};
use gitreins_policy::verdict::{Demands, StandardVerdict};

gitreins_policy::settings_beside_standard! {
    struct Settings {
        /// The lowest grade that may pass: `stated`, `cited`, `proved` or `checked`. By default `proved`, and `cited` for
        /// a criterion about text.
        lowest_grade: Option<String> = None,
        /// Let the model try the change with tests of its own; true by default. Without them, `cited` is enough.
        checks: bool = true,
        /// Repeat an earlier PASS that the new change cannot affect; true by default.
        reuse: bool = true,
        /// The named model that reviews; `default` by default.
        model: String = review::DEFAULT.into(),
        /// The named model for doubts, if the environment has it, else `model`; `strong` by default.
        doubt_model: String = review::STRONG.into(),
    }
}

struct Proven {
    criteria: Judge,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Proven {
    const NAME: &'static str = "proven";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Strict, and a model's PASS on behaviour needs a test that proves it";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let demands = match settings.lowest_grade.as_deref().map(review::lowest_grade).transpose()? {
            Some(grade) => Demands { lowest_grade_for_text: grade, ..Demands::at_least(grade) },
            None => Demands::at_least(if settings.checks { Grade::Proved } else { Grade::Cited }),
        };
        let demands = Demands { allows_tests: settings.checks, ..demands };
        let (mut criteria, budget, verdict) = settings.of_roles();
        criteria.needs_a_change = true;
        let review = Review::new(Options {
            policy: Self::NAME,
            models: Models::new(settings.model, settings.doubt_model)?,
            demands,
            reuses_passes: settings.reuse,
            repeats_failures: true,
        });
        Ok(Self {
            criteria: Judge::new(StandardCriteria::new(criteria)?, review),
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?.for_review(demands),
        })
    }
}

gitreins_policy::delegate!(Proven: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Proven: criteria, budget, verdict, inquiry);
