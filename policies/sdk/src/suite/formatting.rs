//! Source text without what a formatter changes, so that two versions of it can be compared.

use crate::source::{Language, mask};

/// Without white space, semicolons, kinds of quote, and commas before a closing bracket. What strings hold is kept.
pub(super) fn squeezed(text: &str, language: Language) -> String {
    squeezed_by(text, &mask(text, language))
}

/// Each line that says something, [`squeezed`], if `is_wanted` holds for its [`mask`].
pub(super) fn squeezed_lines(text: &str, language: Language, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let (code, mut end) = (mask(text, language), 0);
    let squeeze = |line: &str| {
        end += line.len();
        let code = &code[end - line.len()..end];
        is_wanted(code).then(|| squeezed_by(line, code))
    };
    text.split_inclusive('\n').filter_map(squeeze).filter(|line| line.contains(char::is_alphanumeric)).collect()
}

fn squeezed_by(text: &str, code: &str) -> String {
    let (mut squeezed, mut at) = (String::new(), 0);
    for bytes in code.as_bytes().chunk_by(|one, next| (*one == b'"') == (*next == b'"')) {
        let piece = text.get(at..at + bytes.len()).unwrap_or_default();
        at += bytes.len();
        if bytes[0] == b'"' {
            let inner = piece.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
            squeezed += &inner.map_or(piece.into(), |inner| format!("\"{inner}\""));
        } else {
            let piece: String = piece.split_ascii_whitespace().collect();
            squeezed += &piece.replace(",)", ")").replace(",]", "]").replace(",}", "}").replace(';', "");
        }
    }
    squeezed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_goes_and_what_strings_hold_stays() {
        let same = |one, other| squeezed(one, Language::JavaScript) == squeezed(other, Language::JavaScript);
        assert!(same("f('é B', [1, 2]);", "f(\n  \"é B\",\n  [1, 2,],\n)"));
        for other in ["f('5B')", "f('5 B;')", "f(\"'5 B'\")", "f('5  B')"] {
            assert!(!same("f('5 B')", other), "{other}");
        }
    }

    #[test]
    fn lines_keep_their_places_after_a_string_of_several() {
        let lines =
            squeezed_lines("a = \'\'\'\n b c\n\'\'\'\n# d\ne = 1\n", Language::Python, |code| !code.trim().is_empty());
        assert_eq!(lines[1..], [" b c\n", "e=1"]);
    }
}
