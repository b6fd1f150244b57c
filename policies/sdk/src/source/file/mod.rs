//! A parsed source file: its functions, definitions and tests.

mod outline;
mod patterns;
mod test_items;
#[cfg(test)]
pub(super) mod tests;

use std::ops::{Range, RangeInclusive};

pub(super) use self::outline::{Regions, captured};
use self::test_items::Block;
use super::{Grammar, Language, QueryMatch, SyntaxQuery};
use crate::inquiry::{Content, Edit, Splice, Spliced};
use crate::{Run, Side};

/// A file in Python, JavaScript, TypeScript, Rust or Go. Each range counts its bytes, and each list is in its order.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Relative to the repository's root.
    pub path: String,
    /// The tree that it is from.
    pub side: Side,
    /// `JavaScript` for TypeScript too.
    pub language: Language,
    /// A byte that is not UTF-8 is a `?` here, so that offsets are the file's.
    pub text: String,
    /// Whether some of it does not parse. The lists may then lack something.
    pub has_errors: bool,
    /// Named functions and methods, and the outermost anonymous ones. None is in a test item.
    pub functions: Vec<Function>,
    /// The names that it defines outside functions and test items.
    pub definitions: Vec<Definition>,
    /// Its tests, also those in classes, groups and modules.
    pub tests: Vec<TestDefinition>,
    /// The outermost statements that exist only for tests, such as a test class, a `describe` or a `#[cfg(test)]` item.
    pub test_items: Vec<Range<usize>>,
    pub(super) grammar: Grammar,
    /// Those of the file, and in Rust also those of its modules, traits and `impl` blocks.
    pub(super) statements: Vec<Range<usize>>,
    blocks: Vec<Block>,
    line_starts: Vec<usize>,
}

/// A function or a method.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// Without its class or module. An anonymous one has the name of the definition around it, or else `anonymous`.
    pub name: String,
    /// With its decorators or attributes.
    pub range: Range<usize>,
    /// With its braces, if it has any.
    pub body: Range<usize>,
    /// Whether it returns or yields something other than `None`, `undefined` or `()`.
    pub returns_value: bool,
    /// Whether the body does nothing, as that of an abstract method.
    pub is_empty: bool,
    /// From after its decorators or attributes up to its body.
    pub(super) header: Range<usize>,
    /// The body is one expression, as that of a lambda.
    pub(super) is_expression: bool,
    /// The end of what must stay first in the body, such as a docstring.
    pub(super) preamble_end: Option<usize>,
    /// The values that it returns or yields by a keyword.
    pub(super) returned: Vec<Range<usize>>,
    /// Its declared result.
    pub(super) result: Option<Range<usize>>,
    /// In Go, the name and the type of each result in brackets.
    pub(super) result_parts: Vec<(Option<Range<usize>>, Range<usize>)>,
}

/// A function, class, type, field, constant or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// Without its class or module.
    pub name: String,
    /// With its body or value.
    pub range: Range<usize>,
}

/// One test, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestDefinition {
    /// The function's name, or the title without its quotes.
    pub name: String,
    /// With its decorators or attributes.
    pub range: Range<usize>,
    /// With its braces, if it has any.
    pub body: Range<usize>,
}

impl SourceFile {
    /// `None` if there is no such file, no grammar for its extension, or it is past a limit of [`Run::syntax`].
    pub fn parse(run: &dyn Run, side: Side, path: &str) -> Option<Self> {
        let (grammar, language) = (Grammar::of(path)?, Language::of(path)?);
        let answer = run.syntax(&SyntaxQuery::new(side, path, grammar, patterns::of(grammar))).ok()?;
        let text = String::from_utf8(run.read(side, path).ok()?).unwrap_or_else(|error| {
            let chunks = error.as_bytes().utf8_chunks();
            chunks.map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect()
        });
        let mut file = Self {
            path: path.into(),
            side,
            language,
            has_errors: answer.has_errors,
            functions: Vec::new(),
            definitions: Vec::new(),
            tests: Vec::new(),
            test_items: Vec::new(),
            grammar,
            statements: Vec::new(),
            blocks: Vec::new(),
            line_starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
            text,
        };
        file.read_outline(&answer.matches);
        Some(file)
    }

    /// The bytes of these lines, which are numbered from 1. Lines past the end have none.
    pub fn lines(&self, lines: RangeInclusive<u32>) -> Range<usize> {
        let start_of = |index: u32| self.line_starts.get(index as usize).copied().unwrap_or(self.text.len());
        let start = start_of(lines.start().saturating_sub(1));
        start..start_of(*lines.end()).max(start)
    }

    /// The number, from 1, of the line that holds this byte.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The functions that one of `ranges` touches, other than only within a function nested in them.
    pub fn functions_at(&self, ranges: &[Range<usize>]) -> Vec<&Function> {
        let is_touched = |&(index, function): &(usize, &Function)| {
            let nested = || self.functions[index + 1..].iter().take_while(|it| it.range.start < function.range.end);
            ranges.iter().filter(|range| overlap(range, &function.range)).any(|range| {
                let touched = self.trimmed(range.start.max(function.range.start)..range.end.min(function.range.end));
                !nested().any(|inner| holds(&inner.range, &touched))
            })
        };
        self.functions.iter().enumerate().filter(is_touched).map(|(_, function)| function).collect()
    }

    /// This file with `splices`, as an edit of a trial. They must not overlap.
    pub fn edit(&self, mut splices: Vec<Splice>) -> Edit {
        splices.sort_by_key(|splice| (splice.start, splice.end));
        Edit { path: self.path.clone(), content: Content::Spliced(Spliced { side: self.side, splices }) }
    }

    /// The text of a range. One that the parser gave may split a character, and then has none.
    pub(super) fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// Where the line starts that holds this byte.
    pub(super) fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line_of(offset) as usize - 1]
    }

    /// Without the white space at its ends.
    pub(super) fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let text = self.slice(&range);
        let start = range.start + text.len() - text.trim_start().len();
        start..start + text.trim().len()
    }

    /// The matches of `patterns` that touch one of `ranges`.
    pub(super) fn matches(&self, run: &dyn Run, patterns: &str, ranges: &[Range<usize>]) -> Vec<QueryMatch> {
        if ranges.is_empty() {
            return Vec::new();
        }
        let query = SyntaxQuery::new(self.side, &self.path, self.grammar, patterns).within(ranges.iter().cloned());
        run.syntax(&query).map(|answer| answer.matches).unwrap_or_default()
    }
}

pub(super) fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(super) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

pub(super) fn replace(range: Range<usize>, text: impl Into<String>) -> Splice {
    Splice { start: range.start as u32, end: range.end as u32, text: text.into() }
}

pub(super) fn insert(at: usize, text: impl Into<String>) -> Splice {
    replace(at..at, text)
}

pub(super) fn wrap(range: &Range<usize>, before: impl Into<String>, after: impl Into<String>) -> [Splice; 2] {
    [insert(range.start, before), insert(range.end, after)]
}
