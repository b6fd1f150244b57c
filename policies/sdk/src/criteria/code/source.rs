//! The lines and names in the code of a source file.

use std::cell::Cell;
use std::ops::Range;

use super::stems::Stems;
use crate::source::{Language, STRING, mask};

/// Work is counted in bytes read. Both checks together stay within the fuel for one question.
const MAX_WORK: usize = 6 << 20;
/// What a line costs beyond its bytes.
const LINE_WORK: usize = 20;
/// What a name costs when the detailed rules look at it.
const NAME_WORK: usize = 150;

/// The work that a check may still do, so that it ends with an answer and not by running out of fuel.
pub(super) struct Allowance(Cell<Option<usize>>);

impl Allowance {
    pub(super) fn new() -> Self {
        Self(Cell::new(Some(MAX_WORK)))
    }

    /// False once it is used up.
    pub(super) fn spend(&self, work: usize) -> bool {
        self.0.update(|left| left?.checked_sub(work));
        !self.is_used_up()
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.0.get().is_none()
    }
}

pub(super) struct Source<'a> {
    pub(super) language: Language,
    text: &'a str,
    /// As long as the text, with comments as spaces, strings as [`STRING`] and other bytes past ASCII as `_`.
    pub(super) code: String,
    allowance: &'a Allowance,
}

/// A name with its qualifiers, such as `pytest.mark.skip`, and the code around it on its line, trimmed.
pub(super) struct Name<'a> {
    pub(super) offset: usize,
    pub(super) before: &'a str,
    pub(super) whole: &'a str,
    /// The part after the last dot.
    pub(super) last: &'a str,
    pub(super) after: &'a str,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, language: Language, allowance: &'a Allowance) -> Self {
        Self { language, text, code: mask(text, language), allowance }
    }

    /// The names on a line that hold one of the stems.
    pub(super) fn candidates<'b>(
        &'b self,
        offset: usize,
        line: &'b str,
        stems: &'b Stems,
    ) -> impl Iterator<Item = Name<'b>> {
        let line = if stems.occur_in(line) && self.allowance.spend(line.len()) { line } else { "" };
        names(offset, line).filter(|name| stems.occur_in(name.whole)).take_while(|_| self.allowance.spend(NAME_WORK))
    }

    /// Each line of code that is not blank and imports nothing, trimmed, with its offset.
    pub(super) fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut end = 0;
        self.code.split_inclusive('\n').take_while(|_| self.allowance.spend(LINE_WORK)).filter_map(move |line| {
            end += line.len();
            let offset = end - line.trim_ascii_start().len();
            let line = line.trim_ascii();
            let imports = ["import ", "from ", "use ", "using "].iter().any(|word| line.starts_with(word));
            let is_one_statement = || !line.trim_end_matches(';').contains(';');
            let is_ignored = line.is_empty() || (imports && is_one_statement());
            (!is_ignored).then_some((offset, line))
        })
    }

    /// Adds a range's text to `key`, without what a formatter changes: spaces, kinds of quote and trailing commas.
    pub(super) fn append(&self, range: Range<usize>, key: &mut Vec<u8>) {
        for (&code, &byte) in self.code.as_bytes()[range.clone()].iter().zip(&self.text.as_bytes()[range]) {
            match (code, byte) {
                (b' ' | b'\t' | b'\r' | b'\n' | b';' | b'\\', _) | (_, b'\r') => {}
                // Re-indenting a block also moves the lines of a string within it.
                (STRING, b' ' | b'\t') if key.last() == Some(&b'\n') => {}
                (STRING, b'\'') => key.push(b'"'),
                (b')' | b']' | b'}', _) => {
                    key.pop_if(|last| *last == b',');
                    key.push(byte);
                }
                _ => key.push(byte),
            }
        }
    }
}

/// The names on a line of code that starts at `offset`.
pub(super) fn names(offset: usize, line: &str) -> impl Iterator<Item = Name<'_>> {
    let (bytes, mut at) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|&byte| is_name_byte(byte))?;
        let mut last = start;
        at = start;
        while let Some(&byte) = bytes.get(at) {
            if byte == b'.' && bytes.get(at + 1).is_some_and(|&next| is_name_byte(next)) {
                last = at + 1;
            } else if !is_name_byte(byte) {
                break;
            }
            at += 1;
        }
        let (before, after) = (line[..start].trim_ascii_end(), line[at..].trim_ascii_start());
        Some(Name { offset: offset + start, before, whole: &line[start..at], last: &line[last..at], after })
    })
}

impl Name<'_> {
    /// The part before the first dot.
    pub(super) fn first(&self) -> &str {
        self.whole.split('.').next().unwrap_or_default()
    }

    pub(super) fn is_call(&self) -> bool {
        self.after.starts_with('(')
    }

    /// Whether it opens a statement and is not being assigned to, like Ruby's `skip` or Python's `assert`.
    pub(super) fn is_statement(&self) -> bool {
        (self.before.is_empty() || self.before.ends_with([':', ';', '{', '|', '&']) || self.before == "then")
            && !self.after.starts_with(['=', ',', ':', ')', '+', '|', '&'])
    }

    pub(super) fn is_being_defined(&self) -> bool {
        ["def", "defp", "fn", "func", "fun", "function", "void", "macro_rules!", "define"].iter().any(|word| {
            self.before.strip_suffix(word).is_some_and(|rest| !rest.bytes().next_back().is_some_and(is_name_byte))
        })
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
