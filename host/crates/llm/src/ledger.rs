//! Prices what a model uses, and keeps its discarded usage and its warnings until the driver takes them.

use std::mem;

use gitreins_core::model::{DEFAULT_MODEL, Usage};

use super::prices::Prices;
use super::request::Report;

pub(super) struct Ledger {
    /// What policies call the model.
    name: String,
    prices: Option<Prices>,
    /// The provider's latest cost for each token, for a broken stream that ended before its own cost came.
    cost_per_token: Option<f64>,
    discarded: Vec<Usage>,
    warnings: Vec<String>,
    warnings_taken: usize,
}

impl Ledger {
    pub fn new(name: &str, prices: Option<Prices>) -> Ledger {
        let (discarded, warnings) = Default::default();
        Ledger { name: name.into(), prices, cost_per_token: None, discarded, warnings, warnings_taken: 0 }
    }

    pub fn warn(&mut self, warning: &str) {
        let warning =
            if self.name == DEFAULT_MODEL { warning.to_owned() } else { format!("{} model: {warning}", self.name) };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// `usage` with the provider's cost, or else with the one that the prices give.
    pub fn priced(&mut self, usage: Usage) -> Usage {
        if let Some(cost) = usage.cost {
            self.cost_per_token = Some(cost / tokens(&usage).max(1.0));
            return usage;
        }
        let Some(prices) = self.prices else { return usage };
        for setting in prices.lacking_for(&usage) {
            self.warn(&format!("cached tokens were priced as other input; set {setting} for the true cost"));
        }
        Usage { cost: prices.cost(&usage), ..usage }
    }

    pub fn discard(&mut self, usage: Usage) {
        self.discarded.push(usage);
    }

    /// What the discarded attempts at the present request have used.
    pub fn discarded(&self) -> Option<Usage> {
        self.total(self.discarded.iter())
    }

    /// The same, should the next attempt use as much as the latest.
    pub fn discarded_with_another(&self) -> Option<Usage> {
        self.total(self.discarded.iter().chain(self.discarded.last()))
    }

    fn total<'a>(&self, attempts: impl Iterator<Item = &'a Usage>) -> Option<Usage> {
        let at_the_latest_rate = |usage: &Usage| self.cost_per_token.map(|rate| (rate * tokens(usage)).min(f64::MAX));
        let priced = attempts.map(|usage| Usage { cost: usage.cost.or_else(|| at_the_latest_rate(usage)), ..*usage });
        priced.reduce(|total, usage| total.plus(&usage))
    }

    pub fn take_report(&mut self) -> Report {
        let taken = mem::replace(&mut self.warnings_taken, self.warnings.len());
        let report = Report { discarded: self.discarded(), warnings: self.warnings[taken..].to_vec() };
        self.discarded.clear();
        report
    }
}

fn tokens(usage: &Usage) -> f64 {
    usage.input_tokens as f64 + usage.output_tokens as f64
}
