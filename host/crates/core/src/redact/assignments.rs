//! Literal values given to secret names, such as `password = "…"`, `"api_key": "…"` and `TOKEN=…`.

use std::ops::Range;

use super::is_placeholder;
use super::names::{self, Holds};
use super::opaque::{has_few_words, is_opaque};
use super::shapes::{is_made_up, looks_random, run_length};

const SHORTEST_PASSWORD: usize = 6;
const SHORTEST_TOKEN: usize = 16;
/// Names in code that are this short may have few whole words, as `XMLHttpRequestToken` has.
const LONGEST_NAME: usize = 19;
/// What keys hold beside letters and digits.
const KEY_SYMBOLS: &str = "-_+/=.~";
/// Bounds the search for a value's end.
const LONGEST_VALUE: usize = 4096;
/// Bounds the search for the `=` after a type, as in `password: str = "…"`.
const LONGEST_TYPE: usize = 32;

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut scanned = 0;
    for at in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if at < scanned {
            continue;
        }
        let name = name_before(&text[..at]);
        let Some(holds) = names::holds(name) else { continue };
        let rest = from_value(&text[at..]);
        let start = text.len() - rest.len();
        let value = match quoted(rest) {
            Some(inner) => {
                Some(start + inner.start..start + inner.end).filter(|it| is_secret(holds, &text[it.clone()]))
            }
            None => {
                let is_in_a_shell = is_shell_assignment(name, &text[at..start]);
                let secret = unquoted_secret(holds, is_in_a_shell, &rest[..rest.floor_char_boundary(LONGEST_VALUE)]);
                scanned = start + secret.map_or_else(|| run_length(rest, KEY_SYMBOLS), str::len);
                secret.map(|_| start..scanned)
            }
        };
        found.extend(value);
    }
}

/// What the first quoted secret in `line` is, if it could hardly be anything else.
pub fn quoted_secret(line: &str) -> Option<Holds> {
    memchr::memchr2_iter(b'=', b':', line.as_bytes()).find_map(|at| {
        let holds = names::holds(name_before(&line[..at]))?;
        let rest = from_value(&line[at..]);
        let value = &rest[quoted(rest)?];
        let is_sure = match holds {
            Holds::Password => !has_another_use(value),
            Holds::Token => value.len() >= SHORTEST_TOKEN && looks_random(value),
        };
        (is_sure && is_secret(holds, value)).then_some(holds)
    })
}

/// Whether this is a route, selector, pattern, version or translation, which a `password` key often holds.
fn has_another_use(value: &str) -> bool {
    let is_version = value.split_once('.').is_some_and(|(major, _)| major.chars().all(|c| c.is_ascii_digit()));
    is_version
        || !value.is_ascii()
        || value.starts_with(['/', '#', '^', '~', '<', '>'])
        || ["://", ":*", "|", "[", "{"].iter().any(|sign| value.contains(sign))
}

/// `text`, which starts with `=` or `:`, from the assigned value on.
fn from_value(text: &str) -> &str {
    let (is_colon, after) = (text.starts_with(':'), &text[1..]);
    // `==` compares, and `::` is a path. `:=` and `=>` assign.
    let after = after.strip_prefix(if is_colon { '=' } else { '>' }).unwrap_or(after);
    let is_in_type = |byte: &u8| byte.is_ascii_alphabetic() || b" &'[]|?".contains(byte);
    let type_length = after.bytes().take(LONGEST_TYPE).take_while(is_in_type).count();
    let rest = after.trim_start_matches([' ', '\t']);
    let typed = after[type_length..].strip_prefix('=').map(|value| value.trim_start_matches(' '));
    typed.filter(|value| is_colon && quoted(rest).is_none() && quoted(value).is_some()).unwrap_or(rest)
}

pub fn name_before(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '\t']).trim_end_matches(['"', '\'', '\\', ']']);
    let length = text.bytes().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
    &text[text.len() - length..]
}

/// The inside of the quotes that `text` starts with. They are escaped where code is quoted in JSON.
fn quoted(text: &str) -> Option<Range<usize>> {
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let inner = &text[quote.len()..text.floor_char_boundary(LONGEST_VALUE)];
    Some(quote.len()..quote.len() + inner[..inner.find(quote)?].trim_end_matches('\\').len())
}

/// A value with spaces is a message, or the code between two strings.
fn is_secret(holds: Holds, value: &str) -> bool {
    let has_the_form = match holds {
        Holds::Password => value.len() >= SHORTEST_PASSWORD && !is_label(value),
        Holds::Token => {
            (is_opaque(value) || (value.len() >= SHORTEST_TOKEN && looks_random(value))) && !value.contains("://")
        }
    };
    has_the_form && !value.contains(char::is_whitespace) && !is_placeholder(value)
}

/// Whether this reads as the name of a field or a type, such as `user_password` or `required`.
fn is_label(value: &str) -> bool {
    const LONGEST_WORD: usize = 10;
    let is_separator = |c| "_-./:".contains(c);
    let names_it =
        value.contains("Pass") || value.split(is_separator).any(|word| word.to_lowercase().starts_with("pass"));
    value.chars().all(|c| c.is_alphabetic() || is_separator(c))
        && (names_it || value.len() <= LONGEST_WORD || !value.is_ascii())
}

/// `NAME=value`, as in `.env` files and the output of `env`.
fn is_shell_assignment(name: &str, operator: &str) -> bool {
    operator == "=" && !name.contains(|c: char| c.is_ascii_lowercase())
}

/// The secret that `text` starts with. Without quotes it may be code, so it must be nothing like a name or a call.
fn unquoted_secret(holds: Holds, is_in_a_shell: bool, text: &str) -> Option<&str> {
    let ends_a_word = |c: char| c.is_whitespace() || "\"'`\\;,()[".contains(c);
    let (word, after) = text.split_at(text.find(ends_a_word).unwrap_or(text.len()));
    if word.starts_with('=') || after.starts_with(['(', '[']) {
        return None;
    }
    let is_chosen = (holds == Holds::Password || (is_in_a_shell && word.contains(char::is_alphabetic)))
        && is_secret(Holds::Password, word)
        && !reads_as_code(word, is_in_a_shell && !after.starts_with([',', ')']));
    if is_chosen {
        return Some(word);
    }
    let (key, after) = word.split_at(run_length(word, KEY_SYMBOLS));
    let key = key.trim_end_matches('.');
    let is_a_short_name = |word: &str| word.len() <= LONGEST_NAME && word.chars().all(char::is_alphabetic);
    let may_be_a_name =
        key.split(['.', '_']).all(is_a_short_name) && (key.len() < SHORTEST_TOKEN || !has_few_words(key));
    (is_opaque(key) && !may_be_a_name && !is_made_up(key) && !after.starts_with([':', '{', '!'])).then_some(key)
}

/// Whether this is a path, a type, or a variable's name. A shell marks its variables, so there letters are a value.
fn reads_as_code(word: &str, is_in_a_shell: bool) -> bool {
    let is_name = word.chars().all(|c| c.is_ascii_alphanumeric() || "_.:?<>|&*".contains(c));
    let is_one_name = word.chars().all(|c| c.is_ascii_alphanumeric());
    let ends_in_a_number = word.ends_with(|c: char| c.is_ascii_digit()) && !word.to_lowercase().contains("pass");
    let is_value = match is_in_a_shell {
        true => {
            word.contains(|c: char| c.is_ascii_digit()) || (!word.contains('.') && word.contains(char::is_lowercase))
        }
        false if is_name => is_one_name && ends_in_a_number,
        false => word.contains(|c: char| c.is_ascii_digit()) || word.matches('-').count() > 1,
    };
    word.starts_with(['/', '.', '~', '$', '@']) || !word.contains(char::is_alphanumeric) || !is_value
}
