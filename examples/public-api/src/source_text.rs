//! Source text that compares equal whatever its layout, comments and function bodies.

use std::cmp::Reverse;
use std::ops::Range;

/// What becomes of a range of a file. Of two marks on one range, the earlier here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Shown as `…`, within a definition.
    Body,
    /// Left out: a comment, or a definition that is compared by itself.
    Omitted,
    /// Shown as `…` in a signature, and compared apart from it.
    Value,
    /// One token, with its spaces.
    String,
}

/// Part of a file, as tokens.
#[derive(Clone, Default)]
pub struct SourceText {
    pub tokens: Vec<String>,
    /// The same on one line, for people.
    pub shown: String,
}

impl SourceText {
    /// This text, and then `other`.
    pub fn followed_by(mut self, other: Self) -> Self {
        self.tokens.extend(other.tokens);
        self.shown = format!("{} {}", self.shown, other.shown).trim().into();
        self
    }

    fn push_code(&mut self, code: &str) {
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter));
            let (token, after) = rest.split_at(word.unwrap_or(rest.len()).max(first.len_utf8()));
            // Formatters add and drop semicolons and last commas, and an omitted field leaves its comma behind.
            let last = self.tokens.last().map_or("", String::as_str);
            let is_idle = token == ";" || (token == "," && ["", "{", ","].contains(&last));
            if last == "," && [")", "]", "}", ">"].contains(&token) {
                self.tokens.pop();
            }
            if !is_idle {
                self.tokens.push(token.into());
            }
            rest = after.trim_start();
        }
        self.shown += code;
    }

    fn push_token(&mut self, token: &str) {
        self.tokens.push(token.replace('\'', "\""));
        self.shown += token;
    }
}

/// A file with its marks.
pub struct MarkedFile<'a> {
    text: &'a str,
    marks: Vec<(Range<usize>, Mark)>,
}

impl<'a> MarkedFile<'a> {
    pub fn new(text: &'a str, mut marks: Vec<(Range<usize>, Mark)>) -> Self {
        marks.sort_by_key(|(range, mark)| (range.start, Reverse(range.end), *mark));
        Self { text, marks }
    }

    /// A definition or a value, without the definitions in it.
    pub fn part(&self, part: &Range<usize>) -> SourceText {
        self.read(part, |range, mark| range != part || matches!(mark, Mark::Body | Mark::String))
    }

    /// What lies outside all definitions. Bodies stay, since one that runs as the file loads can define anything.
    pub fn rest(&self) -> SourceText {
        self.read(&(0..self.text.len()), |_, mark| matches!(mark, Mark::Omitted | Mark::String))
    }

    fn read(&self, part: &Range<usize>, applies: impl Fn(&Range<usize>, Mark) -> bool) -> SourceText {
        let mut text = SourceText::default();
        let mut position = part.start;
        let first = self.marks.partition_point(|(range, _)| range.start < part.start);
        for (range, mark) in self.marks[first..].iter().take_while(|(range, _)| range.start < part.end) {
            if range.start < position || range.end > part.end || !applies(range, *mark) {
                continue;
            }
            text.push_code(&self.text[position..range.start]);
            match mark {
                Mark::Omitted => {}
                Mark::Body | Mark::Value => text.push_token("…"),
                Mark::String => text.push_token(&self.text[range.clone()]),
            }
            position = range.end;
        }
        text.push_code(&self.text[position..part.end]);
        text.shown = text.shown.split_whitespace().collect::<Vec<_>>().join(" ");
        text
    }
}
