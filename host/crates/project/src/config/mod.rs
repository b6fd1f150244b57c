//! `.gitreins/config.yaml`, the environment and per-call caps, resolved once into typed settings.
//!
//! A missing file, section or key gives the default. A value that cannot be read is an error with its line, even
//! where a stronger source would hide it. What `guards` and `pipeline` mean is settled in the judge's `checks`.

mod caps;
pub mod criteria;
mod describe;
mod history;
mod keys;
mod layer;
mod prices;
mod resolve;
mod spelling;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gitreins_core::change::Side;
use gitreins_git::{Change, Repo};
use gitreins_llm::Prices;
use gitreins_system::input;

pub use caps::*;
pub use history::History;
pub use spelling::{money as parse_money, parse_duration, tokens as parse_tokens};

use layer::Layer;

use crate::tasks::Prose;
use crate::yaml::{self, Node};

/// The config's place in a working tree.
pub const FILE: &str = ".gitreins/config.yaml";
/// The size of the largest config that is read.
pub const MAX_BYTES: usize = 1 << 20;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

/// The settings that come from the working tree.
#[derive(Clone, Debug)]
pub struct Config {
    /// Where and how runs are stored.
    pub history: History,
    /// By the model's name.
    pub prices: BTreeMap<String, Prices>,
    /// The limit for each command that the model or a criterion runs.
    pub command_timeout: Duration,
    /// For the user: keys that were ignored.
    pub warnings: Vec<String>,
    /// The parsed file, if there is one.
    pub document: Option<Node>,
    /// The file's caps, strongest first.
    layers: Vec<Layer>,
}

impl Config {
    /// Reads the working tree's config. A missing file gives the defaults.
    pub fn load(repo: &Repo) -> Result<Self> {
        let text = input::read(&repo.root.join(FILE), MAX_BYTES)?;
        let document = text.map(|text| parse(FILE, &text)).transpose()?;
        let root = document.clone().unwrap_or_default();
        let mut warnings = keys::warnings(&root)?;
        if document.is_none() && repo.root.join(FILE).with_extension("yml").exists() {
            warnings.push(format!(".gitreins/config.yml is not read; rename it to {FILE}"));
        }
        criteria::read(document.as_ref())?;
        model_network(&root)?;
        Ok(Self {
            history: History::read(repo, &root, &mut warnings)?,
            prices: prices::read(&root, &mut warnings)?,
            command_timeout: command_timeout(&root)?,
            layers: Layer::of_file(&root)?,
            warnings,
            document,
        })
    }

    /// Whether `evaluator.model_network` is on. The work must not grant it, so only the base's file counts.
    pub fn allows_model_network(&self, change: &Change, trust_worktree: bool) -> Result<bool> {
        let document = if trust_worktree { self.document.clone() } else { in_base(change)? };
        model_network(&document.unwrap_or_default())
    }

    /// This config with the caps, prices and command timeout of another.
    pub fn with_limits_of(&self, root: &Node) -> Result<Self> {
        let (prices, layers) = (prices::read(root, &mut Vec::new())?, Layer::of_file(root)?);
        Ok(Self { prices, command_timeout: command_timeout(root)?, layers, ..self.clone() })
    }
}

/// The base commit's config file, if it has one.
pub fn in_base(change: &Change) -> Result<Option<Node>> {
    let Some(bytes) = change.read(Side::Base, FILE)? else { return Ok(None) };
    let text = input::decode(&bytes).with_context(|| format!("cannot read {FILE}"))?;
    let document = parse(&format!("{}:{FILE}", change.trees.short_base()), &text)?;
    document.entries().map(drop)?;
    Ok(Some(document))
}

fn parse(name: &str, text: &str) -> Result<Node> {
    yaml::parse(name, &Prose::quote_criteria(text).text)
}

fn setting<'a>(root: &'a Node, section: &str, key: &str) -> Option<&'a Node> {
    root.get(section)?.get(key)
}

fn model_network(root: &Node) -> Result<bool> {
    setting(root, "evaluator", "model_network").map_or(Ok(false), Node::boolean)
}

fn command_timeout(root: &Node) -> Result<Duration> {
    setting(root, "evaluator", "command_timeout").map_or(Ok(COMMAND_TIMEOUT), |node| node.parsed(timeout))
}

fn timeout(typed: &str) -> Result<Duration> {
    let lifted = spelling::lifts(typed);
    ensure!(!lifted, "a command needs a time limit; write one such as `10m` or `2h`");
    parse_duration(typed)
}

#[cfg(test)]
mod tests;
