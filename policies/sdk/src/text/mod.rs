//! Helpers for text that every room uses: short quotations, lists and decoding.

mod word_list;

pub use self::word_list::is_one_of;
pub(crate) use self::word_list::listed;

/// The most paths or lines that one detail names.
pub(crate) const NAMED: usize = 5;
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

/// The words and names in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether `word` is one of the [`words`] of `text`, in any case.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    words(text).any(|other| other.eq_ignore_ascii_case(word))
}

/// The first few of `total` items, and how many are left out.
pub(crate) fn some_of(items: impl Iterator<Item = String>, total: usize) -> String {
    let named = items.take(NAMED).collect::<Vec<_>>().join(", ");
    if total > NAMED { format!("{named} and {} more", total - NAMED) } else { named }
}

/// A file's text, in UTF-8 or, after a byte order mark, UTF-16.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = rest.as_chunks::<2>().0.iter().map(|&pair| unit(pair));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    }
}

/// Without colour codes and the carriage returns of CRLF.
pub(crate) fn plain(output: &str) -> String {
    anstream::adapter::strip_str(output).to_string().replace("\r\n", "\n")
}
