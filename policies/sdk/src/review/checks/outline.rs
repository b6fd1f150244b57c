//! A source file's definitions without their bodies, comments or docstrings.

use std::ops::Range;

use super::runners::Language;
use super::{has_word, is_in_a_word, words};

/// A longer signature, or list of fields, is cut.
const MAX_SIGNATURE_CHARS: usize = 300;
/// Modules and classes nested deeper are left out.
const MAX_DEPTH: usize = 4;

#[derive(Debug)]
pub struct Definition {
    /// Empty for a line that only introduces others, such as `impl Stack`.
    pub name: String,
    /// Indented by its depth.
    pub signature: String,
    pub body: Option<Body>,
}

impl Definition {
    /// Whether it is a function of that name, outside any class or module.
    pub fn is_the_function(&self, name: &str) -> bool {
        self.name == name && self.body.is_some() && !self.signature.starts_with(' ')
    }
}

/// The place in the file before a function's first statement or expression.
#[derive(Debug)]
pub enum Body {
    /// A statement fits here between these two texts.
    Statements(usize, String, &'static str),
    Expression(usize),
}

/// `code` is `text` with its comments as spaces and its strings as `"`.
pub fn definitions(language: Language, text: &str, code: &str) -> Vec<Definition> {
    let mut reader = Reader { language, text, code, found: Vec::new() };
    match language {
        Language::Python => reader.python(),
        Language::Shell => {}
        Language::JavaScript | Language::Rust | Language::Go => reader.items(0..code.len(), 0),
    }
    reader.found
}

struct Reader<'a> {
    language: Language,
    text: &'a str,
    code: &'a str,
    found: Vec<Definition>,
}

impl Reader<'_> {
    fn add(&mut self, name: &str, range: Range<usize>, depth: usize, body: Option<Body>) {
        let bytes = self.code[range.clone()].bytes().zip(&self.text.as_bytes()[range]);
        let shown: Vec<u8> = bytes.map(|(code, &byte)| if code == b' ' { code } else { byte }).collect();
        let shown = String::from_utf8_lossy(&shown).split_whitespace().collect::<Vec<_>>().join(" ");
        let signature = "  ".repeat(depth).chars().chain(shown.chars().take(MAX_SIGNATURE_CHARS)).collect();
        self.found.push(Definition { name: name.into(), signature, body });
    }

    /// The first place in `range`, outside any brackets, that `is_end` accepts. Else the range's end.
    fn find(&self, range: Range<usize>, is_end: impl Fn(usize, u8) -> bool) -> usize {
        let mut depth = 0_usize;
        for at in range.clone() {
            match self.code.as_bytes()[at] {
                byte if depth == 0 && is_end(at, byte) => return at,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        range.end
    }

    fn python(&mut self) {
        let code = self.code;
        // The indentation of each open block, and whether it is a function's.
        let mut open: Vec<(usize, bool)> = Vec::new();
        let mut next = 0;
        while next < code.len() {
            let end = self.find(next..code.len(), |_, byte| byte == b'\n');
            let line = code[next..end].trim_start();
            let (start, indent) = (end - line.len(), end - line.len() - next);
            next = end + 1;
            if line.is_empty() {
                continue;
            }
            open.retain(|&(outer, _)| outer < indent);
            let depth = open.len();
            if open.last().is_some_and(|&(_, is_function)| is_function) || depth > MAX_DEPTH {
                continue;
            }
            let colon = self.find(start..end, |_, byte| byte == b':');
            let mut names = words(line).skip_while(|word| *word == "async");
            match (names.next(), names.next()) {
                (Some(keyword @ ("def" | "class")), Some(name)) if colon < end => {
                    let body = (keyword == "def").then(|| python_body(code, colon + 1, end));
                    self.add(name, start..colon, depth, body);
                    open.push((indent, keyword == "def"));
                }
                _ if line.starts_with('@') => self.add("", start..self.find(start..end, |_, b| b == b'('), depth, None),
                (Some(name), Some(_)) if depth > 0 && line.strip_prefix(name).is_some_and(|it| it.starts_with(':')) => {
                    self.add("", start..self.find(start..end, |_, byte| byte == b'='), depth, None);
                }
                _ => {}
            }
        }
    }

    /// The items of a language with braces.
    fn items(&mut self, range: Range<usize>, depth: usize) {
        let (code, language) = (self.code, self.language);
        let mut next = range.start;
        while next < range.end && depth <= MAX_DEPTH {
            let start = range.end - code[next..range.end].trim_start().len();
            let end = self.find(start..range.end, |at, byte| match byte {
                b'{' => !(language == Language::Go && code[..at].ends_with("interface")),
                b'\n' => language != Language::Rust && !code[at..].trim_start().starts_with('{'),
                byte => byte == b';',
            });
            let has_block = code[end..range.end].starts_with('{');
            let block = has_block.then(|| end + 1..self.find(end + 1..range.end, |_, byte| byte == b'}'));
            next = block.as_ref().map_or(end, |block| block.end) + 1;
            self.item(start..end, block, depth);
        }
    }

    fn item(&mut self, header: Range<usize>, block: Option<Range<usize>>, depth: usize) {
        let mut start = header.start;
        while self.language == Language::Rust && self.code[start..header.end].starts_with('#') {
            let end = self.find(start + 1..header.end, |at, _| self.code[..at].ends_with(']'));
            if has_word(&self.code[start..end], "test") {
                return;
            }
            start = header.end - self.code[end..header.end].trim_start().len();
        }
        let (head, header) = (&self.code[start..header.end], start..header.end);
        let body = block.as_ref().map(|block| Body::Statements(block.start, " ".into(), "; "));
        let keywords: Vec<&str> = words(head.split(['=', '<']).next().unwrap_or_default()).collect();
        let after = |wanted: &[&str]| {
            let at = keywords.iter().take(5).position(|word| wanted.contains(word))?;
            Some(keywords.get(at + 1).copied().unwrap_or_default())
        };
        let (functions, holders, types): (&[_], &[_], &[_]) = match self.language {
            Language::Rust => (&["fn"], &["impl", "trait", "mod"], &["struct", "enum"]),
            Language::Go => (&["func"], &[], &["type"]),
            _ => (&["function"], &["class"], &["interface", "enum"]),
        };
        if let Some(receiver) = head.strip_prefix("func (") {
            let name = receiver.split_once(')').and_then(|(_, rest)| words(rest).next());
            self.add(name.unwrap_or_default(), header, depth, body);
        } else if let Some(name) = after(functions).filter(|_| !head.starts_with('(')) {
            self.add(name, header, depth, body);
        } else if let (Some(name), Some(block)) = (after(holders), block.clone()) {
            self.add(if self.language == Language::Rust { "" } else { name }, header, depth, None);
            self.items(block, depth + 1);
        } else if let Some(name) = after(types) {
            let end = block.map_or(header.end, |block| (block.end + 1).min(self.code.len()));
            self.add(name, header.start..end, depth, None);
        } else if self.language == Language::JavaScript {
            self.javascript_value(header, block, depth);
        }
    }

    /// A function that is assigned to a name, a method, or the object that a module exports.
    fn javascript_value(&mut self, header: Range<usize>, block: Option<Range<usize>>, depth: usize) {
        let code = self.code;
        let head = code[header.clone()].trim_start_matches([',', ' ', '\n', '\r']);
        let header = header.end - head.len()..header.end;
        let arrow = self.find(header.clone(), |at, _| code[at..].starts_with("=>"));
        let before_name = head.split(['=', '(', ':', '<']).next().unwrap_or_default().trim_end();
        let name = before_name.rsplit(|c| !is_in_a_word(c)).next().unwrap_or_default();
        let body = block.as_ref().map(|block| Body::Statements(block.start, " ".into(), "; "));
        if arrow < header.end && !name.is_empty() {
            let has_expression = !code[arrow + 2..header.end].trim().is_empty();
            let body = body.filter(|_| !has_expression).unwrap_or(Body::Expression(arrow + 2));
            self.add(name, header.start..arrow + 2, depth, Some(body));
        } else if body.is_some() && head.contains('(') && (depth > 0 || has_word(head, "function")) {
            self.add(name, header, depth, body);
        } else if let Some(block) = block.filter(|_| matches!(name, "exports" | "default")) {
            self.items(block, depth + 1);
        }
    }
}

/// The body that starts at `start`, after the colon of a line that runs to `end`.
fn python_body(code: &str, start: usize, end: usize) -> Body {
    if !code[start..end].trim().is_empty() {
        return Body::Statements(start, " ".into(), ";");
    }
    let first = code[end..].lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    Body::Statements(start, format!("\n{}", &first[..first.len() - first.trim_start().len()]), "")
}

#[cfg(test)]
mod tests {
    use crate::review::checks::mask;

    use super::*;

    fn outline(path: &str, text: &str) -> Vec<(String, String)> {
        let found = definitions(Language::of(path, text).unwrap(), text, &mask(path, text));
        found.into_iter().map(|it| (it.name, it.signature)).collect()
    }

    #[track_caller]
    fn assert_outline(path: &str, text: &str, expected: &[(&str, &str)]) {
        let expected: Vec<_> = expected.iter().map(|&(name, line)| (name.to_owned(), line.to_owned())).collect();
        assert_eq!(outline(path, text), expected);
        assert_eq!(outline(path, &text.replace('\n', "\r\n")), expected);
        // A file that breaks off anywhere still has an outline.
        text.char_indices().for_each(|(end, _)| drop(outline(path, &text[..end])));
    }

    #[test]
    fn python_shows_no_body_comment_or_inner_function() {
        let text = "def pad(text: str,  # sécret\n        fill=' é') -> str:\n    \"\"\"def no():\"\"\"\n    def inner():\n        \
            pass\n\n@dataclass(frozen=True)\nclass Box:\n    size: int = 3\n\n    async def grow(self): return 1\n";
        let expected = [
            ("pad", "def pad(text: str, fill=' é') -> str"),
            ("", "@dataclass"),
            ("Box", "class Box"),
            ("", "  size: int"),
            ("grow", "  async def grow(self)"),
        ];
        assert_outline("a.py", text, &expected);
    }

    #[test]
    fn javascript_has_many_ways_to_define_a_function() {
        let text = "import { a } from 'b';\nexport function pad(text, { fill }) {\n  function inner() {}\n}\n\
            const half = (n) => n / 2;\nexports.twice = function (n) { return 2 * n }\nif (ready) { go() }\n\
            class Box {\n  grow(by) { secret() }\n}\nmodule.exports = { half, trim(text) { return text } };\n";
        let expected = [
            ("pad", "export function pad(text, { fill })"),
            ("half", "const half = (n) =>"),
            ("twice", "exports.twice = function (n)"),
            ("Box", "class Box"),
            ("grow", "  grow(by)"),
            ("trim", "  half, trim(text)"),
        ];
        assert_outline("a.js", text, &expected);
    }

    #[test]
    fn rust_leaves_out_tests() {
        let text = "use a::{b, c};\n/// Doc.\n#[derive(Debug)]\npub struct Box { size: u8 }\nimpl<T> Grow<T> for Box {\n    \
            pub(crate) const fn grow(&self) -> [u8; 2] { [0; 2] }\n}\n#[cfg(test)]\nmod tests { fn helper() {} }\n";
        let expected = [
            ("Box", "pub struct Box { size: u8 }"),
            ("", "impl<T> Grow<T> for Box"),
            ("grow", "  pub(crate) const fn grow(&self) -> [u8; 2]"),
        ];
        assert_outline("a.rs", text, &expected);
    }

    #[test]
    fn go_names_a_method_by_its_own_name() {
        let text = "package a\n\ntype Box struct {\n\tSize int\n}\n\nfunc (b *Box) Grow(by int) interface{} {\n\treturn 1\n}\n\n\
            func Half(n int) (int, error) { return n / 2, nil }\n";
        let expected = [
            ("Box", "type Box struct { Size int }"),
            ("Grow", "func (b *Box) Grow(by int) interface{}"),
            ("Half", "func Half(n int) (int, error)"),
        ];
        assert_outline("a.go", text, &expected);
    }
}
