//! The caps that one source sets: a call's flags, a stage, the environment or a section of the config.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::spelling::{self, shown};
use super::{CapFlags, setting};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cap {
    Iterations,
    Time,
    InputTokens,
    OutputTokens,
    Cost,
    PromptTokens,
    TokensPerCall,
    ToolCallWeight,
}

/// The parts of a combined cap, in their written order.
const COMBINED: [Cap; 4] = [Cap::Iterations, Cap::Time, Cap::InputTokens, Cap::OutputTokens];

impl Cap {
    pub const ALL: [Self; 8] = [
        Self::Iterations,
        Self::Time,
        Self::InputTokens,
        Self::OutputTokens,
        Self::Cost,
        Self::PromptTokens,
        Self::TokensPerCall,
        Self::ToolCallWeight,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Iterations => "max_iterations",
            Self::Time => "max_time",
            Self::InputTokens => "max_input_tokens",
            Self::OutputTokens => "max_output_tokens",
            Self::Cost => "max_cost",
            Self::PromptTokens => "max_prompt_tokens",
            Self::TokensPerCall => "max_tokens_per_call",
            Self::ToolCallWeight => "tool_call_weight",
        }
    }

    /// Time is in milliseconds, and a lifted cap is infinite.
    pub fn parse(self, typed: &str) -> Result<f64> {
        let lifted = spelling::lifts(typed);
        Ok(match self {
            Self::ToolCallWeight => spelling::fraction(typed)?,
            Self::Cost if spelling::money(typed).is_ok_and(|cost| cost == 0.0) => {
                bail!("0 could mean no spending or no cap; write an amount, or -1 for no cap")
            }
            Self::PromptTokens | Self::TokensPerCall if lifted => {
                bail!("this cap cannot be lifted; write a size such as 32k")
            }
            _ if lifted => f64::INFINITY,
            Self::Iterations => spelling::count(typed)?,
            Self::Time => spelling::parse_duration(typed)?.as_millis() as f64,
            Self::Cost => spelling::money(typed)?,
            Self::InputTokens | Self::OutputTokens | Self::PromptTokens | Self::TokensPerCall => {
                spelling::tokens(typed)? as f64
            }
        })
    }
}

/// A cap's amount and where it was set.
#[derive(Clone, Debug)]
pub struct Setting {
    pub amount: f64,
    pub source: String,
}

#[derive(Clone, Debug, Default)]
pub struct Layer(BTreeMap<Cap, Setting>);

impl Layer {
    pub fn get(&self, cap: Cap) -> Option<&Setting> {
        self.0.get(&cap)
    }

    /// The config's layers, strongest first.
    pub fn of_file(root: &Node) -> Result<Vec<Self>> {
        let section = |name| root.get(name).map(|node| Self::of_node(node, |_| false)).transpose();
        let combined = |section, key| {
            let read = |node: &Node| node.parsed(|typed| Self::combined(typed, &node.source()));
            setting(root, section, key).map(read).transpose()
        };
        let (cap, eval_cap) = (combined("evaluator", "cap")?, combined("guards", "eval_cap")?);
        Ok([section("evaluator")?, cap.or(eval_cap), section("defaults")?].into_iter().flatten().collect())
    }

    pub fn of_stage(stage: &Node) -> Result<Self> {
        Self::of_node(stage, spelling::is_negative)
    }

    fn of_node(node: &Node, inherits: fn(&str) -> bool) -> Result<Self> {
        let mut layer = Self::default();
        for cap in Cap::ALL {
            let unset = |typed: &str| typed.trim().is_empty() || inherits(typed);
            if let Some(value) = node.get(cap.name()).filter(|value| !value.scalar().is_some_and(unset)) {
                layer
                    .0
                    .insert(cap, Setting { amount: value.parsed(|typed| cap.parse(typed))?, source: value.source() });
            }
        }
        Ok(layer)
    }

    pub fn of_environment(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut layer = Self::default();
        for cap in COMBINED.into_iter().chain([Cap::Cost, Cap::PromptTokens]) {
            let name = format!("GITREINS_{}", cap.name().to_uppercase());
            layer.set(cap, variable(&name).as_deref(), name)?;
        }
        Ok(layer)
    }

    pub fn of_call(call: &CapFlags) -> Result<Self> {
        let combined = call.eval_cap.as_deref().map(|typed| Self::combined(typed, "--eval-cap"));
        let mut layer = combined.transpose().context("--eval-cap")?.unwrap_or_default();
        for (cap, typed) in [
            (Cap::Iterations, &call.max_iterations),
            (Cap::Time, &call.max_time),
            (Cap::InputTokens, &call.max_input_tokens),
            (Cap::OutputTokens, &call.max_output_tokens),
            (Cap::Cost, &call.max_cost),
            (Cap::PromptTokens, &call.max_prompt_tokens),
            (Cap::ToolCallWeight, &call.tool_call_weight),
        ] {
            layer.set(cap, typed.as_deref(), format!("--{}", cap.name().replace('_', "-")))?;
        }
        Ok(layer)
    }

    fn set(&mut self, cap: Cap, typed: Option<&str>, source: String) -> Result<()> {
        if let Some(typed) = typed.filter(|typed| !typed.trim().is_empty()) {
            let amount = cap.parse(typed).with_context(|| source.clone())?;
            self.0.insert(cap, Setting { amount, source });
        }
        Ok(())
    }

    /// `100/30m/200k/50k`, or some of those parts.
    pub fn combined(typed: &str, source: &str) -> Result<Self> {
        let parts: Vec<&str> = typed.split('/').map(str::trim).collect();
        let in_order = |parts: &[&str]| COMBINED.iter().zip(parts).all(|(cap, part)| cap.parse(part).is_ok());
        let named = match parts[..] {
            [""] => Vec::new(),
            [all] if spelling::lifts(all) => COMBINED.map(|cap| (cap, all)).into(),
            [_, _, _, _] if in_order(&parts) => COMBINED.into_iter().zip(parts).collect(),
            _ => by_shape(parts).with_context(|| {
                format!("write {} as ITERATIONS/TIME/INPUT/OUTPUT, such as 100/30m/200k/50k", shown(typed))
            })?,
        };
        let read = |(cap, part): (Cap, &str)| Ok((cap, Setting { amount: cap.parse(part)?, source: source.into() }));
        named.into_iter().map(read).collect::<Result<_>>().map(Self)
    }
}

/// Tells the parts apart as gitreins does: `30m` is time and `30M` is tokens, and a lone token count is output.
fn by_shape(mut parts: Vec<&str>) -> Result<Vec<(Cap, &str)>> {
    /// A plain number from here up, beside another count, is surely tokens and not iterations.
    const SURELY_TOKENS: f64 = 10_000.0;
    let is_time = |part: &&str| part.ends_with(|c: char| c.is_lowercase()) && spelling::parse_duration(part).is_ok();
    let time = parts.iter().position(is_time);
    let mut named = Vec::from_iter(time.map(|at| (Cap::Time, parts.remove(at))));
    if let Some(number) = parts.first().and_then(|first| Cap::Iterations.parse(first).ok()) {
        if parts.len() != 2 || time == Some(1) {
            named.push((Cap::Iterations, parts.remove(0)));
        } else {
            let tokens = (SURELY_TOKENS..f64::INFINITY).contains(&number);
            ensure!(tokens, "{} could be iterations or input tokens", shown(parts[0]));
        }
    }
    match parts[..] {
        [] => {}
        [output] => named.push((Cap::OutputTokens, output)),
        [input, output] => named.extend([(Cap::InputTokens, input), (Cap::OutputTokens, output)]),
        _ => bail!("its parts cannot be told apart"),
    }
    named.iter().try_for_each(|(cap, part)| cap.parse(part).map(drop))?;
    Ok(named)
}
