//! Tells the names of variables and fields that hold secrets from those that only speak of them.

/// Endings that need no separator before them, as in `PGPASSWORD`.
const ENDINGS: [&str; 8] =
    ["password", "passwd", "passphrase", "secret", "token", "apikey", "credential", "credentials"];
/// Endings that are also the ends of ordinary words, such as `bypass`.
const LAST_WORDS: [&str; 5] = ["pass", "pwd", "pat", "auth", "key"];
/// What makes a `key` in code a secret rather than an index.
const KINDS_OF_KEY: [&str; 9] =
    ["api", "secret", "access", "account", "private", "signing", "encryption", "auth", "master"];
/// What makes a variable's `key` a name that anyone may see. A tracker's is often the task's id too.
const PUBLIC_KEYS: [&str; 7] = ["public", "cache", "config", "issue", "ticket", "task", "story"];

/// Last words of variables that describe a secret or say where it is.
const ABOUT: [&str; 14] = [
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "header", "limit", "ttl", "store", "backend",
];

/// For a variable of the environment.
pub fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let (first_words, last_word) = name.rsplit_once('_').unwrap_or_default();
    let says_so = name.split('_').any(|word| ENDINGS.iter().any(|ending| word.ends_with(ending)))
        || LAST_WORDS.contains(&last_word)
        || first_words.ends_with("api_key");
    let is_public =
        last_word == "key" && first_words.rsplit('_').next().is_some_and(|kind| PUBLIC_KEYS.contains(&kind));
    says_so && !is_public && !ABOUT.contains(&last_word)
}

/// For a field of a settings file or of a connection string, in any spelling: `apiKey`, `api-key` or `Pwd`.
pub fn is_secret_field(name: &str) -> bool {
    let mut words = String::from("field_");
    for c in name.chars() {
        if c.is_ascii_uppercase() && words.ends_with(|last: char| last.is_ascii_lowercase()) {
            words.push('_');
        }
        words.push(if c == '-' { '_' } else { c });
    }
    is_secret(&words)
}

/// What a name in code or configuration says of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// Made by a machine if it is a secret at all: lexers have tokens too.
    Token,
}

pub fn holds(name: &str) -> Option<Holds> {
    let before = |name: &'_ str, ending: &str| {
        let at = name.len().checked_sub(ending.len())?;
        name.get(at..)?.eq_ignore_ascii_case(ending).then_some(at)
    };
    if ["password", "passwd", "passphrase"].iter().any(|ending| before(name, ending).is_some()) {
        return Some(Holds::Password);
    }
    let kind = before(name, "key").map(|at| name[..at].trim_end_matches(['_', '-']));
    let is_key = kind.is_some_and(|kind| KINDS_OF_KEY.iter().any(|ending| before(kind, ending).is_some()));
    (is_key || ["secret", "token"].iter().any(|ending| before(name, ending).is_some())).then_some(Holds::Token)
}
