//! The effective settings in words, each with where it came from.

use gitreins_core::caps::Caps;
use gitreins_core::model::DEFAULT_MODEL;

use super::layer::Cap;
use super::resolve::BUILT_IN;
use super::spelling::{show_duration, show_tokens};
use super::{Config, prices, setting};
use crate::yaml::Node;

impl Config {
    /// The name, value and source of every setting.
    pub fn describe(&self, caps: &Caps) -> Vec<(String, String, String)> {
        let limit = |shown: Option<String>| shown.unwrap_or_else(|| "unlimited".into());
        let cap_rows = Cap::ALL.map(|cap| {
            let source = caps.sources.get(cap.name()).map_or(BUILT_IN, String::as_str);
            (cap.name().to_owned(), limit(amount(caps, cap)), source.to_owned())
        });
        let price = |price: Option<f64>| price.map_or("not set".into(), |price| price.to_string());
        let (history, default_prices) = (&self.history, self.prices.get(DEFAULT_MODEL));
        let file_rows = [
            ("evaluator", "command_timeout", show_duration(self.command_timeout.as_millis() as u64)),
            ("history", "enabled", history.enabled.to_string()),
            ("history", "path", history.path.display().to_string()),
            ("history", "storage", if history.git { "git" } else { "filesystem" }.into()),
            ("history", "max_verdicts", limit(history.max_verdicts.map(|count| count.to_string()))),
            ("usage", "price_per_1m_input", price(default_prices.map(|prices| prices.input))),
            ("usage", "price_per_1m_output", price(default_prices.map(|prices| prices.output))),
        ]
        .map(|(section, key, value)| {
            let node = self.document.as_ref().and_then(|root| setting(root, section, key));
            (format!("{section}.{key}"), value, node.map_or(BUILT_IN.into(), Node::source))
        });
        cap_rows.into_iter().chain(file_rows).chain(self.document.iter().flat_map(prices::describe_others)).collect()
    }
}

fn amount(caps: &Caps, cap: Cap) -> Option<String> {
    match cap {
        Cap::Iterations => caps.max_iterations.map(|turns| turns.to_string()),
        Cap::Time => caps.max_time_ms.map(show_duration),
        Cap::InputTokens => caps.max_input_tokens.map(show_tokens),
        Cap::OutputTokens => caps.max_output_tokens.map(show_tokens),
        Cap::Cost => caps.max_cost.map(|cost| cost.to_string()),
        Cap::PromptTokens => Some(show_tokens(caps.max_prompt_tokens)),
        Cap::TokensPerCall => Some(show_tokens(caps.max_tokens_per_call)),
        Cap::ToolCallWeight => Some(caps.tool_call_weight.to_string()),
    }
}
