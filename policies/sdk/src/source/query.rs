//! Tree-sitter queries, which [`Run::syntax`](crate::Run::syntax) answers. `wit/1.2/policy.wit` documents each field.

use std::ops::Range;

use crate::Side;
pub use crate::bindings::v1_2::gitreins::policy1_2_0::syntax::{Capture, QueryMatch, Span, SyntaxAnswer, SyntaxQuery};

/// A grammar that every host has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Grammar {
    Python,
    /// With JSX.
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
}

impl Grammar {
    /// By the extension of `path`.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript => "javascript",
            Self::TypeScript => "typescript",
            Self::Tsx => "tsx",
            Self::Rust => "rust",
            Self::Go => "go",
        }
    }
}

impl SyntaxQuery {
    /// `patterns` on the whole of a file.
    pub fn new(side: Side, path: impl Into<String>, grammar: Grammar, patterns: impl Into<String>) -> Self {
        Self { side, path: path.into(), grammar: grammar.name().into(), patterns: patterns.into(), within: Vec::new() }
    }

    /// Keeps only the matches with a capture that overlaps one of these ranges of bytes.
    #[must_use]
    pub fn within(self, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let span = |range: Range<usize>| Span { start: range.start as u32, end: range.end as u32 };
        Self { within: ranges.into_iter().map(span).collect(), ..self }
    }
}

impl QueryMatch {
    /// The bytes of the first capture with this name.
    pub fn get(&self, name: &str) -> Option<Range<usize>> {
        self.captures.iter().find(|capture| capture.name == name).map(Capture::range)
    }
}

impl Capture {
    /// Its bytes.
    pub fn range(&self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }
}
