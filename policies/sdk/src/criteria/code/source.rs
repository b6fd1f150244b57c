//! Source text with its comments and strings told apart from its code, by rules that most languages share.

use std::cell::Cell;
use std::ops::Range;

use super::stems::Stems;
use crate::criteria::listed;

/// Work is counted in bytes read. Both checks together stay within the fuel for one question.
const MAX_WORK: usize = 6 << 20;
/// What a line costs beyond its bytes.
const LINE_WORK: usize = 20;
/// What a name costs when the detailed rules look at it.
const NAME_WORK: usize = 150;

/// Stands for each byte of a string, quotes included.
pub(super) const STRING: u8 = b'"';

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Python,
    /// Also Elixir, Perl, R and Julia, which have the same comments and strings.
    Ruby,
    Shell,
    Lua,
    JavaScript,
    Go,
    Rust,
    /// The others with C's comments.
    CFamily,
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        const EXTENSIONS: [(Language, &str); 8] = [
            (Language::Python, "py pyx"),
            (Language::Ruby, "rb cr ex exs pl pm t r jl feature"),
            (Language::Shell, "sh bash bats zsh"),
            (Language::Lua, "lua"),
            (Language::JavaScript, "js jsx mjs cjs ts tsx mts cts vue svelte"),
            (Language::Go, "go"),
            (Language::Rust, "rs"),
            (Language::CFamily, "c h cc cpp cxx hpp m mm cs fs java kt kts scala groovy swift php dart zig sol"),
        ];
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        EXTENSIONS.iter().find(|(_, list)| listed(list, &extension)).map(|&(language, _)| language)
    }
}

/// The work that a check may still do, so that it ends with an answer and not by running out of fuel.
pub(super) struct Allowance(Cell<Option<usize>>);

impl Allowance {
    pub(super) fn new() -> Self {
        Self(Cell::new(Some(MAX_WORK)))
    }

    /// False once it is used up.
    pub(super) fn spend(&self, work: usize) -> bool {
        self.0.update(|left| left?.checked_sub(work));
        !self.is_used_up()
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.0.get().is_none()
    }
}

pub(super) struct Source<'a> {
    pub(super) language: Language,
    text: &'a str,
    /// As long as the text, with comments as spaces, strings as [`STRING`] and other bytes past ASCII as `_`.
    pub(super) code: String,
    allowance: &'a Allowance,
}

/// A name with its qualifiers, such as `pytest.mark.skip`, and the code around it on its line, trimmed.
pub(super) struct Name<'a> {
    pub(super) offset: usize,
    pub(super) before: &'a str,
    pub(super) whole: &'a str,
    /// The part after the last dot.
    pub(super) last: &'a str,
    pub(super) after: &'a str,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, language: Language, allowance: &'a Allowance) -> Self {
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
        Self { language, text, code: String::from_utf8(code).unwrap_or_default(), allowance }
    }

    /// The names on a line that hold one of the stems.
    pub(super) fn candidates<'b>(
        &'b self,
        offset: usize,
        line: &'b str,
        stems: &'b Stems,
    ) -> impl Iterator<Item = Name<'b>> {
        let line = if stems.occur_in(line) && self.allowance.spend(line.len()) { line } else { "" };
        names(offset, line).filter(|name| stems.occur_in(name.whole)).take_while(|_| self.allowance.spend(NAME_WORK))
    }

    /// Each line of code that is not blank and imports nothing, trimmed, with its offset.
    pub(super) fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let mut end = 0;
        self.code.split_inclusive('\n').take_while(|_| self.allowance.spend(LINE_WORK)).filter_map(move |line| {
            end += line.len();
            let offset = end - line.trim_ascii_start().len();
            let line = line.trim_ascii();
            let imports = ["import ", "from ", "use ", "using "].iter().any(|word| line.starts_with(word));
            let is_one_statement = || !line.trim_end_matches(';').contains(';');
            let is_ignored = line.is_empty() || (imports && is_one_statement());
            (!is_ignored).then_some((offset, line))
        })
    }

    /// Adds a range's text to `key`, without what a formatter changes: spaces, kinds of quote and trailing commas.
    pub(super) fn append(&self, range: Range<usize>, key: &mut Vec<u8>) {
        for (&code, &byte) in self.code.as_bytes()[range.clone()].iter().zip(&self.text.as_bytes()[range]) {
            match (code, byte) {
                (b' ' | b'\t' | b'\r' | b'\n' | b';' | b'\\', _) | (_, b'\r') => {}
                // Re-indenting a block also moves the lines of a string within it.
                (STRING, b' ' | b'\t') if key.last() == Some(&b'\n') => {}
                (STRING, b'\'') => key.push(b'"'),
                (b')' | b']' | b'}', _) => {
                    key.pop_if(|last| *last == b',');
                    key.push(byte);
                }
                _ => key.push(byte),
            }
        }
    }
}

/// As [`Source::code`].
pub(crate) fn mask(text: &str, language: Language) -> String {
    Source::new(text, language, &Allowance::new()).code
}

/// The names on a line of code that starts at `offset`.
pub(super) fn names(offset: usize, line: &str) -> impl Iterator<Item = Name<'_>> {
    let (bytes, mut at) = (line.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|&byte| is_name_byte(byte))?;
        let mut last = start;
        at = start;
        while let Some(&byte) = bytes.get(at) {
            if byte == b'.' && bytes.get(at + 1).is_some_and(|&next| is_name_byte(next)) {
                last = at + 1;
            } else if !is_name_byte(byte) {
                break;
            }
            at += 1;
        }
        let (before, after) = (line[..start].trim_ascii_end(), line[at..].trim_ascii_start());
        Some(Name { offset: offset + start, before, whole: &line[start..at], last: &line[last..at], after })
    })
}

impl Name<'_> {
    /// The part before the first dot.
    pub(super) fn first(&self) -> &str {
        self.whole.split('.').next().unwrap_or_default()
    }

    pub(super) fn is_call(&self) -> bool {
        self.after.starts_with('(')
    }

    /// Whether it opens a statement and is not being assigned to, like Ruby's `skip` or Python's `assert`.
    pub(super) fn is_statement(&self) -> bool {
        (self.before.is_empty() || self.before.ends_with([':', ';', '{', '|', '&']) || self.before == "then")
            && !self.after.starts_with(['=', ',', ':', ')', '+', '|', '&'])
    }

    pub(super) fn is_being_defined(&self) -> bool {
        ["def", "defp", "fn", "func", "fun", "function", "void", "macro_rules!", "define"].iter().any(|word| {
            self.before.strip_suffix(word).is_some_and(|rest| !rest.bytes().next_back().is_some_and(is_name_byte))
        })
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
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
