//! Reads the fields of a case file. Any key that is not understood is an error, so that a slip can never make a case pass.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Result, anyhow, ensure};
use gitreins_project::yaml::Node;
use gitreins_system::input;
use serde::de::DeserializeOwned;

/// `node`, if it is a mapping with no keys but these.
pub fn only<'a>(node: &'a Node, known: &[&str]) -> Result<&'a Node> {
    let Some((key, value)) = node.entries()?.find(|(key, _)| !known.contains(key)) else { return Ok(node) };
    let hint = match input::nearest(key, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the keys here are {}", known.join(", ")),
    };
    Err(node.pair(key).map_or(value, |(key, _)| key).error(format!("unknown key; {hint}")))
}

pub fn required<'a>(node: &'a Node, key: &str) -> Result<&'a Node> {
    node.get(key).ok_or_else(|| node.error(format!("`{key}` is missing")))
}

/// A scalar's text. A `#` would cut it short without a word, so that needs quotes.
pub fn whole_text(node: &Node) -> Result<String> {
    ensure!(
        !node.ends_at_comment(),
        node.remark("a # ends this text; put it in quotes, or the comment on its own line")
    );
    Ok(node.text()?.into())
}

pub fn optional_text(node: &Node, key: &str) -> Result<Option<String>> {
    node.get(key).map(|value| Ok(value.text()?.into())).transpose()
}

/// An outcome or a status, in any case.
pub fn word<T: DeserializeOwned>(node: &Node) -> Result<T> {
    node.parsed(|word| Ok(serde_json::from_value(word.trim().to_uppercase().into())?))
}

pub fn typed<T: DeserializeOwned>(node: &Node) -> Result<T> {
    serde_json::from_value(node.to_json()).map_err(|error| node.error(error))
}

pub fn number<T: FromStr<Err: Display>>(node: &Node, key: &str) -> Result<Option<T>> {
    let parse = |digits: &str| digits.trim().parse().map_err(|error| anyhow!("expected a number: {error}"));
    node.get(key).map(|value| value.parsed(parse)).transpose()
}

pub fn flag(node: &Node, key: &str, default: bool) -> Result<bool> {
    node.get(key).map_or(Ok(default), Node::boolean)
}
