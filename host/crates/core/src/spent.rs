//! What a run has used. It only grows.

use crate::model::Usage;

/// What a whole run used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    pub turns: u32,
    pub tool_calls: u32,
    pub model: Usage,
    pub elapsed_ms: u64,
}

impl Spent {
    pub fn tokens(&self) -> u64 {
        self.model.input_tokens.saturating_add(self.model.output_tokens)
    }

    pub(crate) fn add_turn(&mut self, reply: &Usage) {
        self.turns += 1;
        self.model = self.model.plus(reply);
    }
}

impl Usage {
    pub fn plus(&self, more: &Usage) -> Usage {
        let costs = self.cost.into_iter().chain(more.cost.map(|cost| cost.max(0.0)));
        Usage {
            input_tokens: self.input_tokens.saturating_add(more.input_tokens),
            output_tokens: self.output_tokens.saturating_add(more.output_tokens),
            cache_read_tokens: self.cache_read_tokens.saturating_add(more.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(more.cache_write_tokens),
            cost: costs.reduce(|a, b| (a + b).min(f64::MAX)),
            estimated: self.estimated || more.estimated,
        }
    }
}
