//! The changed source files, line by line, and their hunks.

use std::collections::BTreeSet;
use std::ops::Range;

use super::split::{File, text};
use crate::inquiry::{Content, Edit, Splice, Spliced};
use crate::source::{Language, SourceFile, changed_lines, mask};
use crate::{ChangeKind, Run, Side};

/// One side of a source file.
#[derive(Debug)]
pub(super) struct Version {
    pub(super) text: String,
    /// As long as the text, with strings as `"`, and with comments, docstrings and tests as spaces.
    pub(super) code: String,
    pub(super) lines: Vec<Range<usize>>,
    tests: Vec<Range<usize>>,
}

/// Lines that are next to each other, from 0.
#[derive(Debug)]
pub(super) struct Hunk {
    removed: Range<usize>,
    pub(super) added: Range<usize>,
}

#[derive(Debug)]
pub(super) struct ChangedSource {
    pub(super) path: String,
    pub(super) old: Version,
    pub(super) new: Version,
    /// Those that change more than comments, layout and imports.
    pub(super) hunks: Vec<Hunk>,
}

impl Version {
    fn new(text: String, language: Language, parsed: Option<&SourceFile>) -> Self {
        let mut code = mask(&text, language).into_bytes();
        let tests = parsed.map(|source| source.test_items.clone()).unwrap_or_default();
        let docstrings = if language == Language::Python { docstrings(&text, &code) } else { Vec::new() };
        tests.iter().chain(&docstrings).for_each(|range| code[range.clone()].fill(b' '));
        let mut end = 0;
        let line = |line: &str| {
            end += line.len();
            end - line.len()..end
        };
        let lines = text.split_inclusive('\n').map(line).collect();
        Self { code: String::from_utf8(code).unwrap_or_default(), text, lines, tests }
    }

    pub(super) fn is_in_a_test(&self, line: usize) -> bool {
        let overlaps =
            |line: &Range<usize>| self.tests.iter().any(|test| test.start < line.end && line.start < test.end);
        self.lines.get(line).is_some_and(overlaps)
    }

    fn code_lines(&self, lines: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        lines.filter(|&line| !self.is_in_a_test(line)).map(|line| self.lines[line].clone())
    }

    /// What these lines do, without what a formatter changes.
    fn meaning(&self, lines: Range<usize>, language: Language) -> Vec<u8> {
        let mut meaning = Vec::new();
        for line in self.lines[lines].iter().filter(|line| !is_import(&self.code[(*line).clone()])) {
            let (code, text) = (&self.code[line.clone()], &self.text.as_bytes()[line.clone()]);
            if language == Language::Python && !code.trim().is_empty() {
                meaning.extend(code.bytes().take_while(u8::is_ascii_whitespace));
            }
            meaning
                .extend(code.bytes().zip(text).filter(|(code, _)| !code.is_ascii_whitespace()).map(|(_, byte)| byte));
        }
        meaning
    }
}

pub(super) fn is_import(line: &str) -> bool {
    ["import ", "from ", "use ", "using ", "#include "].iter().any(|word| line.trim_start().starts_with(word))
}

/// Strings in triple quotes that open a file or a block.
pub(super) fn docstrings(text: &str, code: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at, mut previous) = (Vec::new(), 0, b':');
    while let Some(&byte) = code.get(at) {
        let length = code[at..].iter().take_while(|&&next| byte == b'"' && next == byte).count().max(1);
        let is_long = matches!(text.as_bytes()[at..], [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]);
        if byte == b'"' && previous == b':' && is_long {
            found.push(at..at + length);
        }
        let is_a_prefix = matches!(code[at..], [b'r' | b'R', b'"', ..]);
        previous = if byte.is_ascii_whitespace() || is_a_prefix { previous } else { byte };
        at += length;
    }
    found
}

impl ChangedSource {
    /// `None` for a file that is deleted, or is no text in a known language.
    pub(super) fn read(run: &dyn Run, file: &File) -> Option<Self> {
        let (path, language) = (file.path.clone(), Language::of(&file.path)?);
        let old = if file.kind == ChangeKind::Added { String::new() } else { text(run, Side::Base, &path)? };
        let (old, new) = (
            Version::new(old, language, file.old.as_ref()),
            Version::new(text(run, Side::Snapshot, &path)?, language, file.new.as_ref()),
        );
        let changed = changed_lines(run, &path).ok()?;
        let numbers = |lines: &[crate::source::Line]| lines.iter().map(|line| line.number as usize - 1).collect();
        let mut hunks = hunks(&numbers(&changed.removed), old.lines.len(), &numbers(&changed.added), new.lines.len());
        hunks.retain(|hunk| old.meaning(hunk.removed.clone(), language) != new.meaning(hunk.added.clone(), language));
        Some(Self { path, old, new, hunks })
    }

    /// Puts the base's lines back in the snapshot.
    pub(super) fn undo(&self, hunk: &Hunk) -> Edit {
        let splice =
            |range: Range<usize>| Splice { start: range.start as u32, end: range.end as u32, text: String::new() };
        let mut splices: Vec<_> = self.new.code_lines(hunk.added.clone()).map(splice).collect();
        splices.dedup_by(|next, last| (last.end == next.start).then(|| last.end = next.end).is_some());
        if splices.is_empty() {
            let at = self.new.lines.get(hunk.added.start).map_or(self.new.text.len(), |line| line.start);
            splices.push(splice(at..at));
        }
        splices[0].text = self.old.code_lines(hunk.removed.clone()).map(|line| &self.old.text[line]).collect();
        self.edit(splices)
    }

    fn edit(&self, splices: Vec<Splice>) -> Edit {
        Edit { path: self.path.clone(), content: Content::Spliced(Spliced { side: Side::Snapshot, splices }) }
    }

    /// Such as `calc.py:6-9`.
    pub(super) fn place(&self, hunk: &Hunk) -> String {
        match hunk.added.len() {
            0 => format!("the removal at {}:{}", self.path, hunk.added.start + 1),
            1 => format!("{}:{}", self.path, hunk.added.end),
            _ => format!("{}:{}-{}", self.path, hunk.added.start + 1, hunk.added.end),
        }
    }

    /// The bytes of the snapshot that a hunk adds. For a removal, it is the empty range where the lines were.
    pub(super) fn bytes(&self, hunk: &Hunk) -> Range<usize> {
        let start_of = |line: usize| self.new.lines.get(line).map_or(self.new.text.len(), |line| line.start);
        start_of(hunk.added.start)..start_of(hunk.added.end)
    }
}

fn hunks(removed: &BTreeSet<usize>, old_lines: usize, added: &BTreeSet<usize>, new_lines: usize) -> Vec<Hunk> {
    let (mut hunks, mut old, mut new) = (Vec::new(), 0, 0);
    while old <= old_lines && new <= new_lines {
        let old_end = (old..old_lines).find(|line| !removed.contains(line)).unwrap_or(old_lines);
        let new_end = (new..new_lines).find(|line| !added.contains(line)).unwrap_or(new_lines);
        if old_end > old || new_end > new {
            hunks.push(Hunk { removed: old..old_end, added: new..new_end });
        }
        (old, new) = (old_end + 1, new_end + 1);
    }
    hunks
}
