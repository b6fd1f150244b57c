//! Caps as they are given for one call.

use serde::{Deserialize, Serialize};

/// Caps for one call, as typed. They override every other source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CapFlags {
    /// Turns of the model; `-1` lifts the cap.
    pub max_iterations: Option<String>,
    /// The length of the whole run, such as `30m`.
    pub max_time: Option<String>,
    /// Input tokens of the whole run, such as `200k`.
    pub max_input_tokens: Option<String>,
    /// Output tokens of the whole run.
    pub max_output_tokens: Option<String>,
    /// The cost of the whole run, in the unit of the prices.
    pub max_cost: Option<String>,
    /// The size of each prompt.
    pub max_prompt_tokens: Option<String>,
    /// The share of a turn that a tool call counts as.
    pub tool_call_weight: Option<String>,
    /// Iterations, time, input and output tokens in one, such as `100/30m/200k/50k`.
    pub eval_cap: Option<String>,
}
