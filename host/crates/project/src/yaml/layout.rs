//! What can be told about YAML text from its lines, without parsing it.

use std::collections::HashSet;

use super::MAX_BYTES;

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

/// The offset just past the bracket that closes the one with which `text` begins.
fn bracket_end(text: &str) -> Option<usize> {
    let (mut at, mut depth, mut value_begins) = (0, 0_usize, true);
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth <= 1 => return Some(at + 1),
            b']' | b'}' => depth -= 1,
            b'"' | b'\'' if value_begins => at += quotation_end(&text[at..])? - 1,
            b'#' if text[..at].ends_with(char::is_whitespace) => at += text[at..].find('\n')?,
            _ => {}
        }
        if !byte.is_ascii_whitespace() && byte != b'#' {
            value_begins = b"[{,:".contains(&byte);
        }
        at += 1;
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

/// Indents the later lines of each value in brackets or quotes, where space means nothing. YAML wants them
/// indented beyond their key; PyYAML does not, and people close a bracket under the key that opened it.
/// `None` if there is no such value.
pub fn indent_continuations(text: &str) -> Option<String> {
    let (mut indented, mut rest) = (String::new(), text);
    let mut block_scalar_parent = None;
    while let Some(line) = rest.split_inclusive('\n').next() {
        let mut end = line.len();
        let mut margin = 0;
        if has_content(line) && block_scalar_parent.is_none_or(|parent| indent(line) <= parent) {
            let (parent, value) = value_start(line);
            block_scalar_parent = line[value..].starts_with(['|', '>']).then_some(parent);
            let length = match line.as_bytes().get(value) {
                Some(b'[' | b'{') => bracket_end(&rest[value..])?,
                Some(b'"' | b'\'') => quotation_end(&rest[value..])?,
                _ => 0,
            };
            let close = value + length;
            end = rest[close..].find('\n').map_or(rest.len(), |at| close + at + 1);
            margin = parent + 1;
        }
        for (at, part) in rest[..end].split_inclusive('\n').enumerate() {
            indented += &" ".repeat(if at == 0 { 0 } else { margin.saturating_sub(indent(part)) });
            indented += part;
            if indented.len() > MAX_BYTES {
                return None;
            }
        }
        rest = &rest[end..];
    }
    (indented != text).then_some(indented)
}

/// The column of the key or dash that the line's value belongs to, and the offset of that value.
fn value_start(line: &str) -> (usize, usize) {
    let line = line.trim_end();
    let start = after_dash(line).unwrap_or(indent(line));
    let is_value = line[start..].starts_with(['[', '{', '"', '\'']);
    match line[start..].split_once(": ").filter(|_| !is_value) {
        Some((_, value)) => (start, line.len() - value.trim_start().len()),
        None => (indent(line), start),
    }
}
