//! What the models have used, in all and by model.

use super::{Machine, Request};
use crate::model::{DEFAULT_MODEL, Usage};
use crate::run::Entry;
use crate::spent::Spent;

impl Machine {
    pub(super) fn add_turn(&mut self, model: &str, usage: &Usage) {
        self.decision.spent.add_turn(usage);
        self.decision.spent_by_model.entry(model.into()).or_default().add_turn(usage);
    }

    /// Takes in what the pending request left besides its answer. Discarded attempts are spend, but no turns.
    pub(super) fn note_report(&mut self, entry: &Entry) {
        let decision = &mut self.decision;
        for warning in &entry.warnings {
            if !decision.warnings.contains(warning) {
                decision.warnings.push(warning.clone());
            }
        }
        let Some(discarded) = &entry.discarded else { return };
        let model = match &self.request {
            Request::Question { model, .. } => model,
            Request::Turn(setup) => setup.model.as_deref().unwrap_or(DEFAULT_MODEL),
            _ => DEFAULT_MODEL,
        };
        for spent in [&mut decision.spent, decision.spent_by_model.entry(model.into()).or_default()] {
            spent.model = spent.model.plus(discarded);
        }
    }

    /// While any model's cost is unknown, so is the run's, and no cap on it can be kept.
    pub(super) fn spent_for_policies(&self) -> Spent {
        let mut spent = self.decision.spent;
        if self.decision.spent_by_model.values().any(|part| part.turns > 0 && part.model.cost.is_none()) {
            spent.model.cost = None;
        }
        spent
    }
}
