//! The `strict` policy: `standard`, and each PASS of a model needs a real reference.

use gitreins_policy::Policy;
use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::Grade;
use gitreins_policy::presets::Judge;
use gitreins_policy::review::{Options, Review};
use gitreins_policy::verdict::StandardVerdict;

gitreins_policy::settings_beside_standard! {
    struct Settings {
        refuse_open_ended: bool = false,
    }
}

struct Strict {
    criteria: Judge,
    budget: StandardBudget,
    verdict: StandardVerdict,
}

impl Policy for Strict {
    const NAME: &'static str = "strict";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "Standard, and a model's PASS needs a real reference";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (mut criteria, budget, verdict) = settings.of_roles();
        criteria.refuse_open_ended = settings.refuse_open_ended;
        let options = Options::new(Self::NAME, Grade::Cited);
        Ok(Self {
            verdict: StandardVerdict::new(verdict)?.for_review(options.demands),
            criteria: Judge::new(StandardCriteria::new(criteria)?, Review::new(options)),
            budget: StandardBudget::new(budget)?,
        })
    }
}

gitreins_policy::delegate!(Strict: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Strict: criteria, budget, verdict, inquiry);
