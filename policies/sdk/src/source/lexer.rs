//! Tells the comments and strings of a source file from its code, by rules that most languages share.

use super::Language;

/// Stands for each byte of a string, quotes included.
pub(crate) const STRING: u8 = b'"';

/// As long as `text`, with comments as spaces, each byte of a string as `"`, and other bytes past ASCII as `_`.
pub fn mask(text: &str, language: Language) -> String {
    let mut lexer = Lexer { text: text.as_bytes(), language, unclosed: Vec::new() };
    let (mut code, mut at) = (text.as_bytes().to_vec(), 0);
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\'' | b'`' | b'/' | b'#' | b'-' | b'\\' | 0x80..);
    while let Some(plain) = code[at..].iter().position(is_special) {
        at += plain;
        let (end, fill) =
            if code[at].is_ascii() { lexer.span(at).unwrap_or((at + 1, code[at])) } else { (at + 1, b'_') };
        code[at..end].fill(fill);
        at = end;
    }
    String::from_utf8(code).unwrap_or_default()
}

struct Lexer<'a> {
    text: &'a [u8],
    language: Language,
    /// Closers that the rest of the text lacks. Looking again would take quadratic time.
    unclosed: Vec<&'static [u8]>,
}

impl Lexer<'_> {
    /// The end of the comment or string that starts at `at`, and the byte that stands for it.
    fn span(&mut self, at: usize) -> Option<(usize, u8)> {
        use Language::{CFamily, Go, JavaScript, Lua, Python, Ruby, Rust, Shell};
        let (before, rest) = self.text.split_at(at);
        let comment = |end| (end, b' ');
        let line_end = || at + rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len());
        let string_end = match (self.language, rest) {
            (Python | Ruby, [b'#', ..]) | (Lua, [b'-', b'-', ..]) => return Some(comment(line_end())),
            (Shell | CFamily, [b'#', next, ..]) if before.last().is_none_or(u8::is_ascii_whitespace) => {
                return (self.language == Shell || *next == b' ').then(|| comment(line_end()));
            }
            (JavaScript | Go | Rust | CFamily, [b'/', b'/', ..]) => return Some(comment(line_end())),
            (JavaScript | Go | Rust | CFamily, [b'/', b'*', ..]) => {
                return self.close(at + 2, b"*/", false).map(comment);
            }
            // An escape outside a string is in a regular expression or a shell word.
            (_, [b'\\', b'"' | b'\'' | b'`' | b'/' | b'#' | b'\\', ..]) => at + 2,
            (Python | Ruby | CFamily, [b'"', b'"', b'"', ..]) => self.close(at + 3, b"\"\"\"", true)?,
            (Python, [b'\'', b'\'', b'\'', ..]) => self.close(at + 3, b"'''", true)?,
            (JavaScript | Go, [b'`', ..]) => self.close(at + 1, b"`", self.language == JavaScript)?,
            (Rust, [b'"', ..]) if before.ends_with(b"r##") => self.close(at + 1, b"\"##", false)?,
            (Rust, [b'"', ..]) if before.ends_with(b"r#") => self.close(at + 1, b"\"#", false)?,
            (Rust, [b'"', ..]) => self.close(at + 1, b"\"", !before.ends_with(b"r"))?,
            // Any other apostrophe in Rust starts a lifetime.
            (Rust, [b'\'', b'\\', _, b'\'', ..]) => at + 4,
            (Rust, [b'\'', _, b'\'', ..]) => at + 3,
            (Rust, _) => return None,
            (_, [quote @ (b'"' | b'\''), ..]) => self.close_on_line(at + 1, *quote),
            _ => return None,
        };
        Some((string_end, STRING))
    }

    fn close(&mut self, mut at: usize, closer: &'static [u8], escapes: bool) -> Option<usize> {
        if self.unclosed.contains(&closer) {
            return None;
        }
        while let Some(&byte) = self.text.get(at) {
            if byte == closer[0] && self.text[at..].starts_with(closer) {
                return Some(at + closer.len());
            }
            at += 1 + usize::from(escapes && byte == b'\\');
        }
        self.unclosed.push(closer);
        None
    }

    /// A quote that is no string's, as in a regular expression, hides the rest of its line at most.
    fn close_on_line(&self, mut at: usize, quote: u8) -> usize {
        while let Some(&byte) = self.text.get(at).filter(|&&byte| byte != b'\n') {
            at += 1 + usize::from(byte == b'\\');
            if byte == quote {
                break;
            }
        }
        at.min(self.text.len())
    }
}
