//! The tests in a Python or JavaScript file whose path says nothing of them.

use std::ops::Range;

use super::sources::is_import;
use crate::inquiry::Splice;
use crate::source::{Language, mask};

const JAVASCRIPT_TESTS: [&str; 4] = ["describe(\"", "test(\"", "it(\"", "if (import.meta.vitest)"];

pub(super) struct TestItems<'a> {
    text: &'a str,
    /// Each outermost test or group of tests, with the line that names it.
    tests: Vec<(&'a str, Range<usize>)>,
    /// Whether the file does more than import, and start its tests.
    pub(super) has_code: bool,
    /// Where a further test belongs.
    end: usize,
}

impl<'a> TestItems<'a> {
    pub(super) fn read(text: &'a str, language: Language) -> Self {
        let mut file = Self { text, tests: Vec::new(), has_code: false, end: text.len() };
        let code = mask(text, language);
        let mut decorated = None;
        for range in statements(&code) {
            let statement = &code[range.clone()];
            if statement.starts_with('@') {
                decorated = decorated.or(Some(range.start));
                continue;
            }
            let start = decorated.take().unwrap_or(range.start);
            if is_a_test(statement, language) {
                let length = statement.find('\n').unwrap_or(statement.len());
                file.tests.push((text.get(range.start..range.start + length).unwrap_or_default(), start..range.end));
            } else if statement.starts_with("if __name__") {
                file.end = start;
            } else {
                file.has_code |=
                    !is_import(statement) && !statement.starts_with('"') && !statement.contains("= require(");
            }
        }
        file
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.tests.iter().map(|(_, range)| range.clone())
    }

    /// The tests without their layout.
    pub(super) fn words(&self) -> Vec<&'a str> {
        self.ranges().flat_map(|range| self.text[range].split_whitespace()).collect()
    }

    /// Puts the tests of `other` in the place of this file's.
    pub(super) fn replaced_by(&self, other: &Self) -> Vec<Splice> {
        let mut unplaced = other.tests.clone();
        let mut splices = Vec::new();
        for (name, range) in &self.tests {
            let namesake = unplaced.iter().position(|(other, _)| other == name).map(|at| unplaced.remove(at).1);
            let text = namesake.map_or("", |range| &other.text[range]).into();
            splices.push(Splice { start: range.start as u32, end: range.end as u32, text });
        }
        let text: String = unplaced.into_iter().flat_map(|(_, range)| ["\n", &other.text[range], "\n"]).collect();
        splices.extend((!text.is_empty()).then_some(Splice { start: self.end as u32, end: self.end as u32, text }));
        splices
    }
}

fn is_a_test(statement: &str, language: Language) -> bool {
    match language {
        Language::Python => {
            let header = statement.lines().next().unwrap_or_default().trim_start_matches("async ");
            let is_a_group = header.starts_with("class ") && header.contains("Test") && statement.contains(" def test");
            (header.starts_with("def test") || is_a_group) && statement.contains("assert")
        }
        Language::JavaScript => JAVASCRIPT_TESTS.iter().any(|start| statement.starts_with(start)),
        _ => false,
    }
}

/// Each statement that starts at the left margin, without the space and comments after it.
fn statements(code: &str) -> Vec<Range<usize>> {
    let (mut found, mut depth, mut previous) = (Vec::<Range<usize>>::new(), 0_u32, b'\n');
    for (at, byte) in code.bytes().enumerate() {
        match found.last_mut() {
            _ if byte.is_ascii_whitespace() => {}
            Some(last) if depth > 0 || previous != b'\n' => last.end = at + 1,
            _ => found.push(at..at + 1),
        }
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = byte;
    }
    found
}
