//! Short, one-line quotations of text of any size.

/// Enough to recognise a command or a line of code.
const EXCERPT_CHARS: usize = 120;
/// Enough for a test runner's summary.
const ENDING_CHARS: usize = 300;

/// The start of `text`, on one line.
pub fn excerpt(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth(EXCERPT_CHARS) {
        Some((cut, _)) => one_line(&text[..cut]) + "…",
        None => one_line(text),
    }
}

/// The end of `text`, on one line.
pub fn ending(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().nth_back(ENDING_CHARS) {
        Some((cut, _)) => format!("…{}", one_line(&text[cut..])),
        None => one_line(text),
    }
}

fn one_line(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
