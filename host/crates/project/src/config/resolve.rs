//! Picks each cap from the strongest source that sets it.

use std::collections::BTreeMap;

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_system::environment;

use super::layer::{Cap, Layer, Setting};
use super::{CapFlags, Config};
use crate::yaml::Node;

/// The source of a setting that nobody made.
pub const BUILT_IN: &str = "built-in default";

impl Config {
    /// The caps of one run: the call's, else the tightest that `stages` come to, else the environment's, else the
    /// file's, else the built-in ones.
    pub fn caps(&self, call: &CapFlags, stages: &[&Node]) -> Result<Caps> {
        self.caps_under(&Layer::of_environment(environment::text)?, call, stages)
    }

    pub(super) fn caps_under(&self, environment: &Layer, call: &CapFlags, stages: &[&Node]) -> Result<Caps> {
        let call = Layer::of_call(call)?;
        let stages = stages.iter().map(|stage| Layer::of_stage(stage)).collect::<Result<Vec<_>>>()?;
        let mut sources = BTreeMap::new();
        let mut pick = |cap: Cap, built_in: Option<f64>| {
            let built_in = Setting { amount: built_in.unwrap_or(f64::INFINITY), source: BUILT_IN.into() };
            let below = [environment].into_iter().chain(&self.layers).find_map(|layer| layer.get(cap));
            let inherited = below.unwrap_or(&built_in);
            let staged = stages.iter().map(|stage| stage.get(cap).unwrap_or(inherited));
            let chosen = call.get(cap).or_else(|| tightest(cap, staged)).unwrap_or(inherited);
            sources.insert(cap.name().to_owned(), chosen.source.clone());
            Some(chosen.amount).filter(|amount| amount.is_finite())
        };
        let base = Caps::default();
        let mut whole = |cap, built_in: Option<u64>| pick(cap, built_in.map(|n| n as f64)).map(|n| n as u64);
        Ok(Caps {
            max_time_ms: whole(Cap::Time, base.max_time_ms),
            max_input_tokens: whole(Cap::InputTokens, base.max_input_tokens),
            max_output_tokens: whole(Cap::OutputTokens, base.max_output_tokens),
            max_prompt_tokens: whole(Cap::PromptTokens, Some(base.max_prompt_tokens)).unwrap_or(base.max_prompt_tokens),
            max_tokens_per_call: whole(Cap::TokensPerCall, Some(base.max_tokens_per_call))
                .unwrap_or(base.max_tokens_per_call),
            max_iterations: pick(Cap::Iterations, base.max_iterations),
            max_cost: pick(Cap::Cost, base.max_cost),
            tool_call_weight: pick(Cap::ToolCallWeight, Some(base.tool_call_weight)).unwrap_or(base.tool_call_weight),
            sources,
        })
    }
}

/// The setting that allows least. A heavier tool call leaves fewer turns.
fn tightest<'a>(cap: Cap, settings: impl Iterator<Item = &'a Setting>) -> Option<&'a Setting> {
    let allowance = |setting: &Setting| if cap == Cap::ToolCallWeight { -setting.amount } else { setting.amount };
    settings.min_by(|a, b| allowance(a).total_cmp(&allowance(b)))
}
