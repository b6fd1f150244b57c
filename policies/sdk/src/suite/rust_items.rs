//! Splits a Rust file into its tests and its code, item by item.

use std::ops::Range;

use crate::inquiry::Splice;
use crate::source::{Language, mask};
use crate::text::listed;

/// Tests in modules nested deeper stay with the code.
const MAX_DEPTH: usize = 16;

pub(super) struct RustFile<'a> {
    text: &'a str,
    /// Each item that exists only for tests, with the headers of the blocks around it.
    tests: Vec<(String, Range<usize>)>,
    /// The file and each `mod` or `impl` in it, by the same headers, with the offset at which it closes.
    blocks: Vec<(String, usize)>,
}

impl<'a> RustFile<'a> {
    pub(super) fn read(text: &'a str) -> Self {
        let mut file = Self { text, tests: Vec::new(), blocks: Vec::new() };
        file.read_block(&mask(text, Language::Rust), 0..text.len(), "", 0);
        file
    }

    fn read_block(&mut self, code: &str, block: Range<usize>, parent: &str, depth: usize) {
        self.blocks.push((parent.into(), block.end));
        let code = &code[..block.end];
        let mut at = skip_space(code, block.start);
        while at < code.len() {
            let (mut start, mut is_test) = (at, false);
            while code[at..].starts_with('#') {
                let open = code[at..].find('[').map_or(code.len(), |open| at + open);
                let (is_inner, end) = (code[at..].starts_with("#!"), after_group(code, open));
                is_test |= !is_inner && marks_a_test(&code[open..end]);
                at = skip_space(code, end);
                start = if is_inner { at } else { start };
            }
            let (body, end) = item_end(code, at);
            let header = code[at..body.unwrap_or(end)].split_whitespace().collect::<Vec<_>>().join(" ");
            if is_test || (header.ends_with('!') && code[at..end].contains("#[test]")) {
                self.tests.push((parent.into(), self.with_doc_comments(start)..end));
            } else if let Some(body) = body.filter(|&body| depth < MAX_DEPTH && body + 1 < end)
                && listed("mod impl", keyword(&header))
            {
                self.read_block(code, body + 1..end - 1, &format!("{parent}/{header}"), depth + 1);
            }
            at = skip_space(code, end);
        }
    }

    fn with_doc_comments(&self, mut start: usize) -> usize {
        loop {
            let before = self.text[..start].trim_end();
            let line = before.rfind('\n').map_or(0, |end| end + 1);
            if !before[line..].trim_start().starts_with("///") {
                return start;
            }
            start = line;
        }
    }

    pub(super) fn test_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.tests.iter().map(|(_, range)| range.clone())
    }

    /// Whether `splice` lies within a test.
    pub(super) fn has_in_a_test(&self, splice: &Splice) -> bool {
        self.test_ranges().any(|range| range.contains(&(splice.start as usize)))
    }

    /// The tests without their layout.
    pub(super) fn test_words(&self) -> Vec<&'a str> {
        self.test_ranges().flat_map(|range| self.text[range].split_whitespace()).collect()
    }

    /// Everything else, likewise.
    pub(super) fn code_words(&self) -> Vec<&'a str> {
        let starts = [0].into_iter().chain(self.test_ranges().map(|range| range.end));
        let ends = self.test_ranges().map(|range| range.start).chain([self.text.len()]);
        starts.zip(ends).flat_map(|(start, end)| self.text[start..end].split_whitespace()).collect()
    }

    /// Whether this file has a block for each of the tests of `other`.
    pub(super) fn has_room_for(&self, other: &Self) -> bool {
        other.tests.iter().all(|(parent, _)| self.blocks.iter().any(|(block, _)| block == parent))
    }

    /// Puts the tests of `other` in the place of this file's.
    pub(super) fn with_tests_of(&self, other: &Self) -> Vec<Splice> {
        let splice = |range: Range<usize>, text| Splice { start: range.start as u32, end: range.end as u32, text };
        let mut splices: Vec<_> = self.test_ranges().map(|range| splice(range, String::new())).collect();
        for tests in other.tests.chunk_by(|a, b| a.0 == b.0) {
            let Some(&(_, close)) = self.blocks.iter().find(|(block, _)| *block == tests[0].0) else { continue };
            let text: String = tests.iter().map(|(_, range)| format!("\n{}\n", &other.text[range.clone()])).collect();
            match splices.iter_mut().find(|splice| splice.end as usize == close) {
                Some(last) => last.text += &text,
                None => splices.push(splice(close..close, text)),
            }
        }
        splices.sort_by_key(|splice| splice.start);
        splices
    }
}

fn marks_a_test(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    let path = attribute.trim_start_matches('[').split(['(', ']']).next().unwrap_or_default();
    attribute == "[cfg(test)]"
        || attribute.starts_with("[cfg(all(test,")
        || (attribute.starts_with("[cfg(all(") && attribute.ends_with(",test))]") && !attribute.contains("any("))
        || listed("test rstest test_case quickcheck", path.rsplit(':').next().unwrap_or(path))
}

/// The first word after the visibility, but `fn` for a `const fn`.
fn keyword(header: &str) -> &str {
    let words = header.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut words =
        words.filter(|word| !word.is_empty() && !listed("pub crate super self in unsafe async extern", word));
    match (words.next(), words.next()) {
        (Some("const"), Some("fn")) => "fn",
        (first, _) => first.unwrap_or_default(),
    }
}

/// Where the body of the item at `start` opens, and where the item ends.
fn item_end(code: &str, start: usize) -> (Option<usize>, usize) {
    let mut at = start;
    while let Some(found) = code[at..].find([';', '{', '(', '[']) {
        at += found;
        match code.as_bytes()[at] {
            b';' => return (None, at + 1),
            b'{' if !listed("use const static type", keyword(&code[start..at])) => {
                return (Some(at), after_group(code, at));
            }
            _ => at = after_group(code, at),
        }
    }
    (None, code.len())
}

/// The offset after the bracket that closes the one at `open`.
pub(super) fn after_group(code: &str, open: usize) -> usize {
    let mut depth = 0;
    for (at, byte) in code.bytes().enumerate().skip(open) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth <= 1 => return at + 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    code.len()
}

fn skip_space(code: &str, at: usize) -> usize {
    code.len() - code[at..].trim_start().len()
}
