//! The caps of one run. Enforcing them is the budget policy's job.

use std::collections::BTreeMap;

/// Resolved caps; `None` is unlimited.
#[derive(Clone, Debug, PartialEq)]
pub struct Caps {
    pub max_iterations: Option<f64>,
    pub tool_call_weight: f64,
    pub max_time_ms: Option<u64>,
    pub max_input_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub max_prompt_tokens: u64,
    pub max_tokens_per_call: u64,
    /// Where each was set, by setting name: `max_time` might give `evaluator.max_time in .gitreins/config.yaml:7`.
    pub sources: BTreeMap<String, String>,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            max_iterations: Some(100.0),
            tool_call_weight: 0.1,
            max_time_ms: None,
            max_input_tokens: Some(10_000_000),
            max_output_tokens: Some(131_072),
            max_cost: None,
            max_prompt_tokens: 64_000,
            max_tokens_per_call: 16_384,
            sources: BTreeMap::new(),
        }
    }
}
