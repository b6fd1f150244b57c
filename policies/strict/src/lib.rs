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
use gitreins_policy::budget::StandardBudget;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::presets::Judge;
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
    const SUMMARY: &'static str = "Standard, and the paths, quotes and commands behind each PASS must be real";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let (mut criteria, budget, verdict) = settings.of_roles();
        criteria.refuse_open_ended = settings.refuse_open_ended;
        Ok(Self {
            criteria: Judge::new(StandardCriteria::new(criteria)?, None),
            budget: StandardBudget::new(budget)?,
            verdict: StandardVerdict::new(verdict)?.with_rule(evidence::BorneOut::default()),
        })
    }
}

gitreins_policy::delegate!(Strict: criteria, budget, verdict, inquiry = criteria);
gitreins_policy::export!(Strict: criteria, budget, verdict, inquiry);
