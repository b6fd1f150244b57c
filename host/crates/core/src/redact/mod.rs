//! Removes the model's key, this machine's private values and other secret-looking values from text.
//!
//! Promises: the work is linear in the text, and ordinary code, digests and ids pass unchanged.

mod assignments;
mod known;
mod names;
mod opaque;
mod pem;
mod private;
mod settings;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub use self::known::{KEY_VARIABLES, MODEL_VARIABLES, Redactor, header, is_key_variable, unquoted};
pub use self::private::{PrivateValue, PrivateValues, PublicText};
pub use self::values::Collector;

/// What stands in place of a secret.
pub const MARK: &str = "[REDACTED]";
/// Replacing one secret can reveal the start of another that touched it. Real text settles in one pass.
const MOST_PASSES: usize = 8;

impl Redactor {
    /// Replaces each secret with `[REDACTED]`. Redacting twice gives the same text as redacting once.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MOST_PASSES {
            let found = self.secrets(&text);
            if found.is_empty() {
                return text;
            }
            text = Cow::Owned(replace(&text, found));
        }
        Cow::Owned(MARK.into())
    }

    /// Redacts every string in a JSON value but our own ids, digests and times. Returns whether anything changed.
    pub fn json(&self, value: &mut Value) -> bool {
        self.strings(value, true)
    }

    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<_> = shapes::tokens(text).into_iter().map(|(_, place)| place).collect();
        assignments::find(text, &mut found);
        self.find_known(text, &mut found);
        self.find_private(text, &mut found);
        pem::find(text, &mut found);
        shapes::url_passwords(text, &mut found);
        shapes::header_values(text, &mut found);
        found
    }

    /// `is_ours` while the field names are this program's, and not a user's.
    fn strings(&self, value: &mut Value, is_ours: bool) -> bool {
        match value {
            Value::String(string) => match self.text(string) {
                Cow::Borrowed(_) => false,
                Cow::Owned(clean) => {
                    *string = clean;
                    true
                }
            },
            Value::Array(items) => items.iter_mut().fold(false, |changed, item| self.strings(item, is_ours) | changed),
            Value::Object(fields) => {
                let open = fields.iter_mut().filter(|(name, value)| !(is_ours && identifies(name, value)));
                open.fold(false, |changed, (name, value)| self.strings(value, is_ours && name != "settings") | changed)
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

/// Shortens typed text for a message. The cut falls between words, since whoever redacts the message later would not
/// recognise half of a secret.
pub fn clip(words: &str, limit: usize) -> String {
    let words = Redactor::default().text(words);
    if words.len() <= limit {
        return words.into();
    }
    let start = &words[..words.floor_char_boundary(limit.saturating_sub('…'.len_utf8()))];
    let whole = start.trim_end_matches(|c: char| !c.is_whitespace());
    // No secret that is known by its value is shorter than 8 bytes.
    format!("{}…", &start[..start.floor_char_boundary(whole.len() + 4)])
}

/// Secrets that overlap become one mark. One of several lines leaves a mark on each, so line numbers stay true.
fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            clean.push_str(&text[done..secret.start]);
            clean.push_str(MARK);
            done = secret.start;
        }
        let end = secret.end.max(done);
        for _ in text[done..end].matches('\n') {
            clean.push('\n');
            clean.push_str(MARK);
        }
        done = end;
    }
    clean + &text[done..]
}

/// Whether a value only stands where a secret would: a template, a mask or a manual's sample.
fn is_placeholder(value: &str) -> bool {
    const SAMPLES: [&str; 7] = ["example", "changeme", "placeholder", "your-", "your_", "xxxx", "****"];
    let lower = value.to_ascii_lowercase();
    let is_variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_'));
    matches!(&*lower, "" | "password" | "pass" | "secret" | "%s" | "..." | "***")
        || is_variable
        || [('<', '>'), ('{', '}')].iter().any(|&(open, close)| value.starts_with(open) && value.ends_with(close))
        || value.starts_with("%(")
        || value.contains(MARK)
        || SAMPLES.iter().any(|sample| lower.contains(sample))
}

/// The kind of secret in a line of code, if it holds one beyond reasonable doubt. Stricter than redaction, since a
/// false alarm here refuses good work: passwords, which tests are full of, do not count.
pub fn find_secret(line: &str) -> Option<&'static str> {
    let token = shapes::tokens(line).into_iter().map(|(kind, _)| kind).find(|kind| shapes::is_conclusive(kind));
    token.or_else(|| pem::opens_a_key(line).then_some("private key"))
}

/// The kind of secret that a line of code assigns in quotes, as `password = "…"` does. Tests and manuals make such
/// values up, so this says nothing about them.
pub fn find_assigned_secret(line: &str) -> Option<&'static str> {
    assignments::quoted_secret(line).map(|holds| match holds {
        names::Holds::Password => "quoted password",
        names::Holds::Token => "quoted key or token",
    })
}

/// A variable such as `BUILD_KEY` may hold a commit's id or a date, and a record that lacks those proves nothing.
fn identifies(field: &str, value: &Value) -> bool {
    const IDS: [&str; 8] = ["base", "base_tree", "commit", "head", "job_id", "rev", "run", "tree"];
    let consists_of = |fits: fn(char) -> bool| value.as_str().is_some_and(|text| text.chars().all(fits));
    if IDS.contains(&field) || field.ends_with("sha256") {
        consists_of(|c| c.is_ascii_hexdigit())
    } else {
        field.ends_with("_at") && consists_of(|c| c.is_ascii_digit() || "-:.+TZ".contains(c))
    }
}
