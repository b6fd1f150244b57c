//! JSON as servers write it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// Text that is not JSON becomes a string.
pub(super) fn parse(text: &str) -> Value {
    let text = text.trim();
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&repair(text))).unwrap_or_else(|_| text.into())
}

/// The items of a list, or none if `value` is something else.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Replaces what Python servers write but JSON parsers refuse: NaN, infinities and halves of surrogate pairs.
fn repair(text: &str) -> String {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"?|NaN|-?Infinity"#).expect("a valid pattern"));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").expect("a valid pattern")
    });
    let escape = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    let token = |found: &Captures| match &found[0] {
        string if string.starts_with('"') => ESCAPE.replace_all(string, escape).into_owned(),
        _ => "null".to_owned(),
    };
    TOKEN.replace_all(text, token).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn python_json_is_read() {
        assert_eq!(
            parse(r#"["NaN \ud83d \ud83d\ude00 \\ud83d", NaN, -Infinity]"#),
            json!(["NaN \u{fffd} 😀 \\ud83d", null, null])
        );
    }

    #[test]
    fn anything_else_stays_text() {
        assert_eq!(parse("<html>"), json!("<html>"));
        assert!(parse(&"[".repeat(100_000)).is_string());
    }
}
