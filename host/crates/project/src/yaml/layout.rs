//! What can be told about YAML text from its lines, without parsing it.

use std::collections::HashSet;

/// The number of spaces with which the line begins.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Whether the line holds more than space and a comment.
pub fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The column after the `- ` of a line that begins a list item.
pub fn after_dash(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches(' ').strip_prefix('-')?;
    let value = rest.trim_start_matches([' ', '\t']);
    (rest.is_empty() || value.len() < rest.len()).then_some(line.len() - value.len())
}

/// The offset just past the quote that closes the one with which `text` begins.
pub fn quotation_end(text: &str) -> Option<usize> {
    let mut chars = text.chars();
    let quote = chars.next()?;
    while let Some(c) = chars.next() {
        if (quote == '"' && c == '\\') || (quote == '\'' && c == quote && chars.as_str().starts_with(quote)) {
            chars.next();
        } else if c == quote {
            return Some(text.len() - chars.as_str().len());
        }
    }
    None
}

/// The line (from 1) and column of the space before each `#`.
pub fn comment_starts(text: &str) -> HashSet<(usize, usize)> {
    let mut starts = HashSet::new();
    for (text, line) in text.lines().zip(1..).filter(|(text, _)| has_content(text) && text.contains('#')) {
        let mut space = None;
        for (column, c) in text.chars().enumerate() {
            if matches!(c, ' ' | '\t') {
                space.get_or_insert(column);
            } else {
                starts.extend(space.take().filter(|_| c == '#').map(|column| (line, column)));
            }
        }
    }
    starts
}
