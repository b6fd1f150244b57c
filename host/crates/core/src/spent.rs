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
        let total = &mut self.model;
        self.turns += 1;
        total.input_tokens = total.input_tokens.saturating_add(reply.input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(reply.output_tokens);
        total.cache_read_tokens = total.cache_read_tokens.saturating_add(reply.cache_read_tokens);
        total.cache_write_tokens = total.cache_write_tokens.saturating_add(reply.cache_write_tokens);
        total.cost =
            total.cost.into_iter().chain(reply.cost.map(|cost| cost.max(0.0))).reduce(|a, b| (a + b).min(f64::MAX));
        total.estimated |= reply.estimated;
    }
}
