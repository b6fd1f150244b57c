//! YAML as a tree whose every node knows its file, line and key, so that any complaint can name them.
//!
//! A scalar keeps its text as typed (`007` stays `007`) until an accessor asks for a type. A key with no value
//! counts as absent. Booleans follow YAML 1.1, as gitreins reads them.

mod emit;
mod layout;
mod parse;

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use gitreins_core::{redact, text};
use gitreins_system::input;

pub(crate) use layout::{after_dash, has_content, indent, quotation_end};
pub use parse::{MAX_BYTES, parse};

/// One value. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Node {
    file: Arc<str>,
    /// The dotted keys that lead here.
    key: Arc<str>,
    line: usize,
    column: usize,
    before_comment: bool,
    value: Value,
}

#[derive(Clone, Debug, Default)]
enum Value {
    #[default]
    Empty,
    /// Unquoted, so it may stand for a number, a boolean or null.
    Plain(Arc<str>),
    Quoted(Arc<str>),
    List(Arc<[Node]>),
    /// Keys are scalars, and no two are equal.
    Map(Arc<[(Node, Node)]>),
}

impl Node {
    /// The line on which the value begins, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// In characters, from 0.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Whether this is unquoted text that a `#` on its line brought to an end.
    pub fn ends_at_comment(&self) -> bool {
        self.before_comment
    }

    /// Whether this is text without quotes.
    pub fn is_plain(&self) -> bool {
        matches!(self.value, Value::Plain(_))
    }

    /// `evaluator.max_time in .gitreins/config.yaml:7`.
    pub fn source(&self) -> String {
        format!("{} in {}:{}", self.key, self.file, self.line())
    }

    /// `.gitreins/config.yaml:7: evaluator.max_time: MESSAGE`.
    pub fn remark(&self, message: impl Display) -> String {
        let separator = if self.key.is_empty() { "" } else { ": " };
        format!("{}:{}: {}{separator}{message}", self.file, self.line(), self.key)
    }

    /// [`Node::remark`] as an error.
    pub fn error(&self, message: impl Display) -> Error {
        anyhow!(self.remark(message))
    }

    fn expected(&self, what: &str) -> Error {
        let found = match &self.value {
            Value::Empty => "nothing".into(),
            Value::Plain(typed) | Value::Quoted(typed) => format!("`{}`", text::one_line(&redact::clip(typed, 60))),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "`key: value` pairs".into(),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    /// Whether this is nothing, `~` or `null`.
    pub fn is_null(&self) -> bool {
        match &self.value {
            Value::Empty => true,
            Value::Plain(typed) => matches!(&**typed, "~" | "null" | "Null" | "NULL"),
            _ => false,
        }
    }

    /// Whether this is a mapping.
    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// A scalar as typed, less its quotes.
    pub fn scalar(&self) -> Option<&str> {
        match &self.value {
            Value::Empty => Some(""),
            Value::Plain(typed) | Value::Quoted(typed) => Some(typed),
            Value::List(_) | Value::Map(_) => None,
        }
    }

    /// This node's name as a key. PyYAML reads the key `on` as a boolean and writes it back as `true`.
    fn name(&self) -> &str {
        match &self.value {
            Value::Plain(typed) if matches!(&**typed, "true" | "True" | "TRUE" | "On" | "ON") => "on",
            Value::Empty => "null",
            _ => self.scalar().unwrap_or_default(),
        }
    }

    /// The key and value nodes of a mapping, in order; none for anything else.
    pub fn pairs(&self) -> &[(Node, Node)] {
        match &self.value {
            Value::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// The key's own node and its value, even a null one.
    pub fn pair(&self, key: &str) -> Option<&(Node, Node)> {
        self.pairs().iter().find(|(name, _)| name.name() == key)
    }

    /// The value of `key`, unless it is absent or null, or this is no mapping.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pair(key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// Like [`Node::get`], for a value that must be a mapping.
    pub fn section(&self, key: &str) -> Result<Option<&Node>> {
        self.get(key).map(|section| section.entries().map(|_| section)).transpose()
    }

    /// A mapping's entries in order; none for null.
    pub fn entries(&self) -> Result<impl Iterator<Item = (&str, &Node)>> {
        if !self.is_map() && !self.is_null() {
            return Err(self.expected("`key: value` lines, with a space after each colon"));
        }
        Ok(self.pairs().iter().map(|(key, value)| (key.name(), value)))
    }

    /// A list's items; none for null.
    pub fn items(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.expected("a list, with `- ` before each item")),
        }
    }

    /// A list's items, where a lone value counts as a list of one.
    pub fn one_or_many(&self) -> &[Node] {
        self.items().unwrap_or(std::slice::from_ref(self))
    }

    /// Any scalar as typed.
    pub fn text(&self) -> Result<&str> {
        self.scalar().ok_or_else(|| self.expected("text (put it in quotes)"))
    }

    /// `true`, `yes`, `on`, `1` and their opposites, in any case, quoted or not.
    pub fn boolean(&self) -> Result<bool> {
        match self.scalar().unwrap_or_default().trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// A scalar read by `parse`, whose complaint gains the file, line and key.
    pub fn parsed<T>(&self, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let typed = self.scalar().ok_or_else(|| self.expected("a single value"))?;
        parse(typed).map_err(|error| self.error(format!("{error:#}")))
    }

    /// A warning for each key of this mapping that is not among `known`, with the nearest one that is.
    pub fn unknown_keys(&self, known: &[&str]) -> Vec<String> {
        const MAX_WARNINGS: usize = 20;
        let accepted: HashSet<&str> = known.iter().copied().collect();
        let unknown = self.pairs().iter().map(|(key, _)| key).filter(|key| !accepted.contains(key.name()));
        let warn = |key: &Node| match input::nearest(key.name(), known.iter().copied()) {
            Some(meant) => key.remark(format!("unknown key, ignored; did you mean `{meant}`?")),
            None => key.remark("unknown key, ignored"),
        };
        unknown.take(MAX_WARNINGS).map(warn).collect()
    }

    /// The same data as JSON. An unquoted scalar is a number only if JSON would spell it so: `007` stays text.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Empty => serde_json::Value::Null,
            Value::Plain(_) if self.is_null() => serde_json::Value::Null,
            Value::Plain(typed) => match (typed.parse::<serde_json::Number>(), self.boolean()) {
                (Ok(number), _) => number.into(),
                (_, Ok(truth)) => truth.into(),
                _ => (**typed).into(),
            },
            Value::Quoted(typed) => (**typed).into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(pairs) => pairs.iter().map(|(key, value)| (key.name(), value.to_json())).collect(),
        }
    }
}

#[cfg(test)]
mod tests;
