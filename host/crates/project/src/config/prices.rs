//! Each model's prices: the default one's under `usage`, and a named one's under `usage.models.NAME`.

use std::collections::BTreeMap;

use anyhow::Result;
use gitreins_core::model::DEFAULT_MODEL;
use gitreins_llm::Prices;

use super::spelling;
use crate::yaml::Node;

const KEYS: [&str; 4] =
    ["price_per_1m_input", "price_per_1m_output", "price_per_1m_cache_read", "price_per_1m_cache_write"];

/// By the model's name. No model takes another's.
pub(super) fn read(root: &Node, warnings: &mut Vec<String>) -> Result<BTreeMap<String, Prices>> {
    let mut prices = BTreeMap::new();
    let Some(usage) = root.section("usage")? else { return Ok(prices) };
    prices.extend(of_model(usage, warnings)?.map(|found| (DEFAULT_MODEL.to_owned(), found)));
    for (name, section) in usage.section("models")?.map(Node::entries).transpose()?.into_iter().flatten() {
        section.entries().map(drop)?;
        warnings.extend(section.unknown_keys(&KEYS));
        prices.extend(of_model(section, warnings)?.map(|found| (name.to_lowercase(), found)));
    }
    Ok(prices)
}

fn of_model(section: &Node, warnings: &mut Vec<String>) -> Result<Option<Prices>> {
    let nodes = KEYS.map(|key| section.get(key));
    let [input, output, cache_read, cache_write] =
        nodes.map(|node| node.map(|it| it.parsed(spelling::money)).transpose());
    let (cache_read, cache_write) = (cache_read?, cache_write?);
    let prices = input?.zip(output?).map(|(input, output)| Prices { input, output, cache_read, cache_write });
    if let (None, Some(lone)) = (prices, nodes.into_iter().flatten().next()) {
        warnings.push(lone.remark("ignored; a cost needs both price_per_1m_input and price_per_1m_output"));
    }
    Ok(prices)
}

/// The name, value and source of each price beyond the default model's two that the file sets.
pub(super) fn describe_others(root: &Node) -> Vec<(String, String, String)> {
    let Some(usage) = root.get("usage") else { return Vec::new() };
    let named = usage.get("models").and_then(|models| models.entries().ok()).into_iter().flatten();
    let named = named.map(|(name, section)| (format!("usage.models.{name}"), section, &KEYS[..]));
    let mut rows = Vec::new();
    for (place, section, keys) in [("usage".to_owned(), usage, &KEYS[2..])].into_iter().chain(named) {
        for (key, node) in keys.iter().filter_map(|key| Some((key, section.get(key)?))) {
            rows.push((format!("{place}.{key}"), node.scalar().unwrap_or_default().to_owned(), node.source()));
        }
    }
    rows
}
