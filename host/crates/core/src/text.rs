//! Keeps text from users, models and commands inert and bounded.

use std::borrow::Cow;

/// A file's content as text: UTF-8, unless a byte order mark says UTF-16. What does not decode is replaced.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Characters that move the cursor, start an escape sequence or reorder what is shown.
pub fn drives_a_terminal(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Spells out control characters, keeping line breaks and tabs.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(drives_a_terminal) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if drives_a_terminal(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// Inert text on one line, so that it cannot pose as another row of output.
pub fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` bytes from the start, with an ellipsis if anything was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    Cow::Owned(format!("{}…", &text[..end]))
}

/// About `limit` bytes: the start and the end, with a line that says how much lay between.
pub fn head_and_tail(text: &str, limit: usize) -> Cow<'_, str> {
    let Some((start, end)) = ends(text, limit) else { return Cow::Borrowed(text) };
    Cow::Owned(format!("{start}\n[{} bytes left out]\n{end}", text.len() - start.len() - end.len()))
}

/// The start and the end of a text that is longer than `limit` bytes, which they share.
pub fn ends(text: &str, limit: usize) -> Option<(&str, &str)> {
    (text.len() > limit).then(|| {
        (&text[..text.floor_char_boundary(limit / 2)], &text[text.ceil_char_boundary(text.len() - limit / 2)..])
    })
}

/// "1 turn", "2 turns".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        n => format!("{n} {noun}s"),
    }
}

/// "a, b, c, d, e and 4 more".
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(inert("a\x1b[2J\r\nb\rc\u{9b}\u{202e}"), "a\\u{1b}[2J\nb\\rc\\u{9b}\\u{202e}");
        assert_eq!(one_line("FAIL\n  PASS\t1"), "FAIL PASS 1");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("ääää", 6), "ä…");
        assert_eq!(head_and_tail("ääää", 6), "ä\n[4 bytes left out]\nä");
    }
}
