//! Finds a model's quote in a file or an output, whatever became of its layout on the way.

use crate::text::excerpt;
use crate::{Run, Side};

const MAX_QUOTE_LINES: usize = 200;
/// Between two words: white space, Markdown's marks, and the mark that starts a wrapped comment's next line.
const BETWEEN_WORDS: &str = r"(?:`|\*\*|\s)*(?:\n\s*(?:#|//[/!]?|\*|>)|\s)(?:`|\*\*|\s)*";

/// A regular expression for `text`, in which white space may differ.
pub(super) fn pattern(text: &str) -> String {
    let mut pattern = String::new();
    let (mut was_a_letter, mut had_space) = (None, false);
    for c in text.chars() {
        if c.is_whitespace() {
            had_space = true;
            continue;
        }
        let is_a_letter = !c.is_ascii_punctuation();
        pattern += match (was_a_letter.replace(is_a_letter), is_a_letter, std::mem::take(&mut had_space)) {
            (None, ..) | (Some(true), true, false) => "",
            (Some(true), true, true) => BETWEEN_WORDS,
            _ => r"[\s`]*",
        };
        pattern += &if is_a_letter { c.into() } else { format!("\\x{:02x}", c as u8) };
    }
    pattern
}

/// The pieces of a quoted line between its ellipses.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    line.split("...").flat_map(|piece| piece.split('…')).filter(|piece| piece.contains(char::is_alphanumeric))
}

/// A quoted line without the number and sign that the diff puts before it, and the quote marks that models add.
fn bare(line: &str) -> &str {
    let line = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    line.strip_prefix(['+', ':', '|']).unwrap_or(line).trim().trim_matches(['"', '\'', '`'])
}

/// The first and last line of a quote, whose pieces must be in the file in their order. It prefers a place from `near`.
pub(super) fn find(run: &dyn Run, side: Side, path: &str, quote: &str, near: u32) -> Result<(u32, u32), String> {
    let search = |piece: &str| run.search(side, path, &pattern(piece)).ok().filter(|lines| !lines.is_empty());
    let lacking = |text| format!("{path} does not have `{}`", excerpt(text));
    let mut places: Vec<Vec<u32>> = Vec::new();
    for line in quote.lines().take(MAX_QUOTE_LINES) {
        let found =
            [line, bare(line)].into_iter().find_map(|line| pieces(line).map(search).collect::<Option<Vec<_>>>());
        places.extend(found.ok_or_else(|| lacking(line))?);
    }
    let from = |start: u32| {
        let lines = places.iter().scan(start, |at, found| {
            *at = *found.iter().find(|line| **line >= *at)?;
            Some(*at)
        });
        let lines: Vec<u32> = lines.collect();
        (lines.len() == places.len()).then_some((*lines.first()?, *lines.last()?))
    };
    from(near).or_else(|| from(1)).ok_or_else(|| lacking(quote))
}

/// Whether `text` has each piece of each line of `quote`.
pub(super) fn is_within(quote: &str, text: &str) -> bool {
    let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || c == '`', "");
    let text = squeezed(text);
    quote.lines().all(|line| pieces(bare(line)).all(|piece| text.contains(&squeezed(piece))))
}

/// The start of a quote. As in Markdown, code that holds a backtick goes between longer runs of them.
pub(super) fn in_backticks(quote: &str) -> String {
    let code = excerpt(quote);
    match code.strip_prefix('`').and_then(|code| code.strip_suffix('`')) {
        Some(inside) if !inside.contains('`') => code,
        _ if code.contains('`') => format!("```` {code} ````"),
        _ => format!("`{code}`"),
    }
}
