//! Caps as they are given for one call.

use serde::{Deserialize, Serialize};

/// Caps for one call, as typed. They override every other source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CapFlags {
    pub max_iterations: Option<String>,
    pub max_time: Option<String>,
    pub max_input_tokens: Option<String>,
    pub max_output_tokens: Option<String>,
    pub max_cost: Option<String>,
    pub max_prompt_tokens: Option<String>,
    pub tool_call_weight: Option<String>,
    pub eval_cap: Option<String>,
}
