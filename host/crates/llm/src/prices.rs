//! What tokens cost, where the provider does not say.

use gitreins_core::model::Usage;

/// One model's configured prices, per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prices {
    /// For the prompt.
    pub input: f64,
    /// For the reply, with its reasoning.
    pub output: f64,
    /// For tokens read from a cache. Without it, they are priced as other input.
    pub cache_read: Option<f64>,
    /// For tokens written to a cache. Without it, they are priced as other input.
    pub cache_write: Option<f64>,
}

impl Prices {
    /// `None` if the prices give no finite amount.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        let uncached = usage.input_tokens.saturating_sub(usage.cache_read_tokens + usage.cache_write_tokens);
        let parts = [
            (uncached, self.input),
            (usage.cache_read_tokens, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write_tokens, self.cache_write.unwrap_or(self.input)),
            (usage.output_tokens, self.output),
        ];
        let cost = parts.iter().map(|&(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6;
        (cost.is_finite() && cost >= 0.0).then_some(cost)
    }

    /// The settings that are needed to price `usage` truly, and are not set.
    pub(super) fn lacking_for(&self, usage: &Usage) -> impl Iterator<Item = &'static str> + use<> {
        let read = (usage.cache_read_tokens > 0 && self.cache_read.is_none()).then_some("price_per_1m_cache_read");
        let write = (usage.cache_write_tokens > 0 && self.cache_write.is_none()).then_some("price_per_1m_cache_write");
        read.into_iter().chain(write)
    }
}
