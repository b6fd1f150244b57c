//! Builds nodes and writes them as block YAML that YAML 1.1 and 1.2 readers take for the same values.

use std::fmt::Write;

use gitreins_core::text;

use super::{Node, Value};

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self { value: Value::Quoted(text.into()), ..Self::default() }
    }
}

impl FromIterator<Node> for Node {
    fn from_iter<I: IntoIterator<Item = Node>>(items: I) -> Self {
        Self { value: Value::List(items.into_iter().collect()), ..Self::default() }
    }
}

impl Node {
    /// This mapping with `key` set in its place or else at the end, or removed if `value` is `None`.
    pub fn with(&self, key: &str, value: Option<Node>) -> Self {
        let mut pairs = self.pairs().to_vec();
        match (pairs.iter().position(|(name, _)| name.name() == key), value) {
            (Some(at), Some(value)) => pairs[at].1 = value,
            (Some(at), None) => drop(pairs.remove(at)),
            (None, Some(value)) => pairs.push((key.into(), value)),
            (None, None) => {}
        }
        Self { value: Value::Map(pairs.into()), ..self.clone() }
    }

    /// Whole lines, `indent` spaces in. Nodes that hold the same data give the same text.
    pub fn to_yaml(&self, indent: usize) -> String {
        let mut yaml = " ".repeat(indent);
        self.write(&mut yaml, indent);
        yaml
    }

    /// Writes from the current column, which is `indent`, to the end of the node's last line.
    fn write(&self, yaml: &mut String, indent: usize) {
        let margin = |index: usize| " ".repeat(if index == 0 { 0 } else { indent });
        match &self.value {
            Value::List(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    *yaml += &format!("{}- ", margin(index));
                    item.write(yaml, indent + 2);
                }
            }
            Value::Map(pairs) if !pairs.is_empty() => {
                for (index, (key, value)) in pairs.iter().enumerate() {
                    *yaml += &format!("{}{}:", margin(index), key.inline());
                    let inner = match &value.value {
                        Value::List(items) if !items.is_empty() => Some(indent),
                        Value::Map(pairs) if !pairs.is_empty() => Some(indent + 2),
                        _ => None,
                    };
                    *yaml += &inner.map_or(" ".into(), |inner| format!("\n{}", " ".repeat(inner)));
                    value.write(yaml, inner.unwrap_or(indent));
                }
            }
            _ => *yaml += &format!("{}\n", self.inline()),
        }
    }

    /// A scalar or an empty collection, on one line.
    fn inline(&self) -> String {
        // Such text may be a number, date or boolean to its owner, and stays one only without quotes.
        let bare = |typed: &str| {
            typed.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:_~ ".contains(c))
                && !typed.ends_with([':', '-'])
                && !typed.contains(": ")
                && !typed.starts_with("- ")
        };
        match &self.value {
            Value::Empty => "null".into(),
            Value::Plain(typed) if bare(typed) => typed.to_string(),
            Value::Plain(typed) | Value::Quoted(typed) => quote(typed),
            Value::List(_) => "[]".into(),
            Value::Map(_) => "{}".into(),
        }
    }
}

/// `text` as a scalar on one line, in quotes unless no reader could take it for anything else.
fn quote(text: &str) -> String {
    const WORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let needs_escape = |c: char| {
        text::drives_a_terminal(c)
            || (c.is_whitespace() && c != ' ')
            || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if text.contains(needs_escape) {
        let mut quoted = String::from('"');
        for c in text.chars() {
            match c {
                '"' | '\\' | '\n' | '\t' => quoted.extend(c.escape_default()),
                _ if needs_escape(c) => drop(write!(quoted, "\\u{:04X}", c as u32)),
                _ => quoted.push(c),
            }
        }
        return quoted + "\"";
    }
    let plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', "''")) }
}
