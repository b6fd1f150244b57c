//! The secrets whose values we know: the model's key and the secret-named variables of our environment.

use std::ffi::OsStr;
use std::ops::Range;
use std::sync::Arc;

use super::{MARK, PrivateValues, PublicText, names};

/// Where the model's key may come from: our own variable, then the providers' in the order that they are tried.
pub const KEY_VARIABLES: [&str; 8] = [
    "GITREINS_LLM_API_KEY",
    "NEURALWATT_API_KEY",
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "DEEPSEEK_API_KEY",
    "KIMI_API_KEY",
    "GROQ_API_KEY",
    "OPENROUTER_API_KEY",
];

/// How the variables that describe models begin.
pub const MODEL_VARIABLES: &str = "GITREINS_LLM_";
/// Extra headers that only describe the client, with values that ordinary text holds too.
const PUBLIC_HEADERS: [&str; 8] = [
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "content-type",
    "http-referer",
    "referer",
    "user-agent",
    "x-title",
];

/// Shorter values turn up in ordinary text.
const SHORTEST: usize = 8;
/// A value of letters alone is taken for a word, such as `postgres`, unless it is this long.
const SHORTEST_WORD: usize = 12;

/// What local servers' manuals tell users to give as a key.
const DUMMY_KEYS: [&str; 8] = [
    "lm-studio",
    "not-needed",
    "no-key-required",
    "sk-no-key-required",
    "test-key",
    "dummy-key",
    "fake-key",
    "api-key",
];

/// Redacts what looks like a secret, and the values that it has learnt. The default has learnt none.
#[derive(Clone, Default)]
pub struct Redactor {
    keys: Vec<String>,
    others: Vec<String>,
    pub(super) private: Option<(Arc<PrivateValues>, Arc<dyn PublicText>)>,
}

impl Redactor {
    pub fn is_secret_name(name: &str) -> bool {
        names::is_secret(name)
    }

    /// Whether a value is unlike ordinary text. No other is learnt.
    pub fn is_distinctive(value: &str) -> bool {
        let is_a_word = value.chars().all(char::is_alphabetic);
        value.len() >= if is_a_word { SHORTEST_WORD } else { SHORTEST }
            && !DUMMY_KEYS.iter().any(|dummy| value.eq_ignore_ascii_case(dummy))
            && !MARK.contains(value)
            && !value.contains(MARK)
    }

    /// Learns a variable's value, if its name is that of a secret.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        if name.starts_with(MODEL_VARIABLES) && name.ends_with("_HEADERS") {
            unquoted(value).lines().filter_map(header).for_each(|(name, value)| self.learn_header(name, value));
        } else if is_key_variable(name.as_ref()) {
            self.learn_key(value);
        } else if names::is_secret(name) {
            self.learn_secret(value);
        }
    }

    /// Only a header that is named as a secret counts as a key, since any variable that holds a key is withheld.
    fn learn_header(&mut self, name: &str, value: &str) {
        let name = name.to_ascii_lowercase();
        if name.ends_with("authorization") || names::is_secret(&name.replace('-', "_")) {
            self.learn_key(value.rsplit(' ').next().unwrap_or(value));
        } else if !PUBLIC_HEADERS.contains(&name.as_str()) {
            self.learn_secret(value.strip_prefix("Bearer ").unwrap_or(value));
        }
    }

    fn learn_secret(&mut self, value: &str) {
        if Self::is_distinctive(value.trim()) {
            self.others.push(value.trim().into());
        }
    }

    /// Learns a model's key, without the quotes and the prefix that pasting leaves.
    pub fn learn_key(&mut self, typed: &str) {
        let key = unquoted(typed);
        let key = key.strip_prefix("Bearer ").unwrap_or(key).trim();
        if Self::is_distinctive(key) && !self.keys.iter().any(|known| known == key) {
            self.keys.push(key.into());
        }
    }

    /// Whether a model's key is in `text`.
    pub fn holds_key(&self, text: &str) -> bool {
        self.keys.iter().any(|key| text.contains(key))
    }

    pub(super) fn find_known(&self, text: &str, found: &mut Vec<Range<usize>>) {
        for secret in self.keys.iter().chain(&self.others).filter(|secret| text.contains(*secret)) {
            found.extend(text.match_indices(secret).map(|(start, _)| start..start + secret.len()));
        }
    }
}

/// Whether a model's key or its extra headers may come from this variable.
pub fn is_key_variable(name: &OsStr) -> bool {
    let name = name.to_str().unwrap_or_default();
    let is_ours = name.starts_with(MODEL_VARIABLES) && (name.ends_with("_API_KEY") || name.ends_with("_HEADERS"));
    is_ours || KEY_VARIABLES.contains(&name)
}

/// A variable's value without the white space and quotes that pasting and `.env` files leave.
pub fn unquoted(typed: &str) -> &str {
    typed.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}'))
}

/// The name and the value in a line such as `X-Team: tools`.
pub fn header(line: &str) -> Option<(&str, &str)> {
    line.split_once(':').map(|(name, value)| (name.trim(), unquoted(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dummy_keys_and_words_are_not_secrets() {
        let mut known = Redactor::default();
        for dummy in ["", "none", "test", "ollama", "EMPTY", "lm-studio", "not-needed", "placeholder"] {
            known.learn_variable("GITREINS_LLM_API_KEY", dummy);
        }
        known.learn_variable("POSTGRES_PASSWORD", "postgres");
        known.learn_variable("JIRA_ISSUE_KEY", "PROJ-1234");
        known.learn_variable("GITREINS_MAX_INPUT_TOKENS", "10000000");
        known.learn_variable("OPENAI_API_KEY", " made-up-0123\n");
        known.learn_variable("DB_PASSWORD", "made-up-4567");
        assert_eq!((known.keys, known.others), (vec!["made-up-0123".into()], vec!["made-up-4567".into()]));
    }

    #[test]
    fn a_name_that_only_ends_like_a_public_one_is_a_secret() {
        let mut known = Redactor::default();
        known.learn_variable("HISTORY_KEY", "made-up-0123");
        assert_eq!(known.others, ["made-up-0123"]);
    }
}
