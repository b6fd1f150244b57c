//! Builds the tree from the parser's events, within bounds that keep time and memory linear in the file.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};
use gitreins_core::redact;
use gitreins_system::input;
use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Span, StrInput, Tag};

use super::{Node, Value, layout};

/// The largest document: some ten thousand tasks.
pub const MAX_BYTES: usize = 8 << 20;
const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 1_000_000;
/// Bounds the dotted key that messages show.
const MAX_KEY_BYTES: usize = 120;

/// Parses one document. `name` is how messages refer to the file. An empty document is a null node.
pub fn parse(name: &str, text: &str) -> Result<Node> {
    ensure!(text.len() <= MAX_BYTES, "{name} is larger than the limit of {}", input::size(MAX_BYTES));
    let mut builder = Builder {
        file: name.into(),
        text,
        events: Parser::new_from_str(text),
        comments: layout::comment_starts(text),
        anchors: HashMap::new(),
        size: Size::default(),
    };
    let mut document = Node { file: name.into(), line: 1, ..Node::default() };
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(document),
            (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
            first => match builder.node(first, &Arc::default(), 0)? {
                node if node.is_null() => {}
                node if document.is_null() => document = node,
                node => return Err(node.error("a second YAML document begins here; remove the `---` above it")),
            },
        }
    }
}

/// How much a tree holds once its aliases are spelled out.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

struct Builder<'a> {
    file: Arc<str>,
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    comments: HashSet<(usize, usize)>,
    anchors: HashMap<usize, (Node, Size)>,
    size: Size,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let event = self.events.next_event().with_context(|| format!("{} ends early", self.file))?;
        event.map_err(|error| self.syntax_error(&error))
    }

    fn error(&self, at: Marker, message: impl Display) -> Error {
        anyhow!("{}:{}: {message}", self.file, at.line())
    }

    fn too_deep(&self, at: Marker) -> Error {
        self.error(at, format!("nested deeper than the limit of {MAX_DEPTH} levels"))
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        // The scanner looks far ahead in brackets, and so may meet its own limit before we meet ours.
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.too_deep(*error.marker());
        }
        // A fault often shows only on the line after it.
        let lines = self.text.lines().take(error.marker().line()).filter(|line| !line.trim().is_empty());
        let (previous, line) = lines.fold(("", ""), |(_, previous), line| (previous, line));
        let odd_space = |line: &str| {
            let lead = line.split(|c: char| !c.is_whitespace() && c != '-').next().unwrap_or_default();
            lead.contains(|c| c != ' ' && c != '-') || line.contains(":\u{a0}")
        };
        let hint = if odd_space(line) || odd_space(previous) {
            "use plain spaces, not tabs or no-break spaces"
        } else if line.starts_with("```") || previous.starts_with("```") {
            "remove the lines of the Markdown code fence"
        } else if self.text.lines().any(|line| line.starts_with("<<<<<<< ")) {
            "the file has an unresolved merge conflict"
        } else if error.info().contains("escape") {
            "put text with backslashes in single quotes"
        } else {
            "check the indentation, close every bracket and quote, and put text with punctuation in quotes"
        };
        let near = redact::clip(line.trim(), 80);
        self.error(*error.marker(), format!("not valid YAML near `{near}`: {}; {hint}", error.info()))
    }

    fn grow(&mut self, more: Size, at: Marker) -> Result<()> {
        self.size.nodes += more.nodes;
        self.size.bytes += more.bytes;
        self.size.depth = self.size.depth.max(more.depth);
        if self.size.depth > MAX_DEPTH {
            return Err(self.too_deep(at));
        }
        if self.size.nodes > MAX_NODES || self.size.bytes > MAX_BYTES {
            let limit = format!("{MAX_NODES} values or {}", input::size(MAX_BYTES));
            return Err(self.error(at, format!("too large: with its aliases expanded it passes the limit of {limit}")));
        }
        Ok(())
    }

    /// The node that `event` begins, `depth` levels down.
    fn node(&mut self, (event, span): (Event<'a>, Span), key: &Arc<str>, depth: usize) -> Result<Node> {
        let before = self.size;
        self.size.depth = 0;
        self.grow(Size { nodes: 1, bytes: 0, depth }, span.start)?;
        let (value, anchor) = match event {
            Event::Scalar { value: typed, style, anchor_id: anchor, tag, .. } => {
                self.grow(Size { nodes: 0, bytes: typed.len(), depth }, span.start)?;
                (self.scalar(&typed, style, tag.as_deref(), span.start)?, anchor)
            }
            Event::SequenceStart { anchor_id: anchor, .. } => (self.list(key, depth)?, anchor),
            Event::MappingStart { anchor_id: anchor, .. } => (self.map(key, depth)?, anchor),
            Event::Alias { anchor_id: anchor, .. } => {
                let found = self.anchors.get(&anchor).cloned();
                let (node, size) = found.ok_or_else(|| self.error(span.start, "this alias refers to itself"))?;
                self.grow(Size { depth: depth + size.depth, ..size }, span.start)?;
                (node.value, 0)
            }
            _ => return Err(self.error(span.start, "not valid YAML: a value is missing")),
        };
        let before_comment =
            matches!(value, Value::Plain(_)) && self.comments.contains(&(span.end.line(), span.end.col()));
        let (line, column) = (span.start.line(), span.start.col());
        let node = Node { file: self.file.clone(), key: key.clone(), line, column, before_comment, value };
        if anchor != 0 {
            let Size { nodes, bytes, depth: deepest } = self.size;
            let size = Size { nodes: nodes - before.nodes, bytes: bytes - before.bytes, depth: deepest - depth };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.size.depth = self.size.depth.max(before.depth);
        Ok(node)
    }

    fn scalar(&self, typed: &str, style: ScalarStyle, tag: Option<&Tag>, at: Marker) -> Result<Value> {
        Ok(match tag {
            // Dropping the `!` of `run: ! grep TODO` would turn the command into its opposite.
            Some(tag) if !tag.is_yaml_core_schema() => {
                return Err(self.error(at, "a value that begins with `!` is a YAML tag; put the whole text in quotes"));
            }
            Some(tag) if tag.suffix() == "str" => Value::Quoted(typed.into()),
            _ if !style.is_plain() => Value::Quoted(typed.into()),
            _ if style.is_omitted() => Value::Empty,
            _ => Value::Plain(typed.into()),
        })
    }

    fn list(&mut self, key: &Arc<str>, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items.into())),
                first => items.push(self.node(first, key, depth + 1)?),
            }
        }
    }

    fn map(&mut self, parent: &Arc<str>, depth: usize) -> Result<Value> {
        let (mut pairs, mut merges) = (Vec::new(), Vec::new());
        loop {
            let mut key = match self.next()? {
                (Event::MappingEnd { .. }, _) => return merged(pairs, &merges),
                first => self.node(first, parent, depth + 1)?,
            };
            if key.scalar().is_none() {
                return Err(key.error("text that begins with `{` or `[` must be in quotes"));
            }
            if key.is_plain() && key.name().starts_with(char::is_whitespace) {
                return Err(key.error("indent with plain spaces, not no-break spaces"));
            }
            let separator = if parent.is_empty() { "" } else { "." };
            let dotted = format!("{parent}{separator}{}", key.name());
            key.key = if dotted.len() > MAX_KEY_BYTES { redact::clip(&dotted, MAX_KEY_BYTES) } else { dotted }.into();
            let first = self.next()?;
            let value = self.node(first, &key.key, depth + 1)?;
            if key.is_plain() && key.name() == "<<" {
                merges.push(value);
            } else {
                pairs.push((key, value));
            }
        }
    }
}

/// A mapping's own pairs, then those of its `<<` keys that it does not set itself.
fn merged(own: Vec<(Node, Node)>, merges: &[Node]) -> Result<Value> {
    let mut lines = HashMap::new();
    for (key, _) in &own {
        if let Some(first) = lines.insert(key.name(), key.line()) {
            return Err(key.error(format!("duplicate key, also on line {first}; keep one of the two")));
        }
    }
    let mut inherited = Vec::new();
    let mut seen = HashSet::new();
    for source in merges.iter().flat_map(Node::one_or_many) {
        if !source.is_map() {
            return Err(source.expected("a mapping to merge"));
        }
        let fresh = source.pairs().iter().filter(|(key, _)| !lines.contains_key(key.name()) && seen.insert(key.name()));
        inherited.extend(fresh.cloned());
    }
    Ok(Value::Map(own.into_iter().chain(inherited).collect()))
}
