//! The `standard` policy: the SDK's standard criteria, budget and verdict.

use gitreins_policy::Policy;
use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::Grade;
use gitreins_policy::presets::Judge;
use gitreins_policy::review::{Options, Review};
use gitreins_policy::verdict::StandardVerdict;

gitreins_policy::settings_beside_standard! {
    struct Settings {}
}

struct Standard {
    criteria: Judge,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Standard {
    const NAME: &'static str = "standard";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "The default: the test rules, and a model's review whose evidence must be real";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (criteria, budget, verdict) = settings.of_roles();
        let options = Options::new(Self::NAME, Grade::Stated);
        Ok(Self {
            verdict: StandardVerdict::new(verdict)?.for_review(options.demands),
            criteria: Judge::new(StandardCriteria::new(criteria)?, Review::new(options)),
            budget: StandardBudget::new(budget)?,
        })
    }
}

gitreins_policy::delegate!(Standard: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Standard: criteria, budget, verdict, inquiry);
