//! Literal values given to secret names, such as `password = "…"`, `"api_key": "…"` and `TOKEN=…`.

use std::ops::Range;

use super::is_placeholder;
use super::names::{self, Holds};
use super::shapes::{looks_random, run_length};

const SHORTEST_PASSWORD: usize = 6;
const SHORTEST_TOKEN: usize = 16;
/// Bounds the search for a closing quote.
const LONGEST_QUOTED: usize = 512;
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
            None if holds == Holds::Password && is_shell_assignment(name, &text[at..start]) => {
                scanned = start + rest.find(|c: char| c.is_whitespace() || "\"'`\\".contains(c)).unwrap_or(rest.len());
                is_bare_password(&text[start..scanned]).then_some(start..scanned)
            }
            None => {
                scanned = start + run_length(rest, "-_+/=");
                is_bare_secret(&text[start..scanned], &text[scanned..]).then_some(start..scanned)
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
        (is_secret(holds, value) && (holds == Holds::Token || !has_another_use(value))).then_some(holds)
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

fn name_before(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '\t']).trim_end_matches(['"', '\'', '\\', ']']);
    let length = text.bytes().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
    &text[text.len() - length..]
}

/// The inside of the quotes that `text` starts with. They are escaped where code is quoted in JSON.
fn quoted(text: &str) -> Option<Range<usize>> {
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let inner = &text[quote.len()..text.floor_char_boundary(LONGEST_QUOTED)];
    Some(quote.len()..quote.len() + inner[..inner.find(quote)?].trim_end_matches('\\').len())
}

/// A value with spaces is a message, or the code between two strings.
fn is_secret(holds: Holds, value: &str) -> bool {
    let has_the_form = match holds {
        Holds::Password => value.len() >= SHORTEST_PASSWORD && !is_label(value),
        Holds::Token => value.len() >= SHORTEST_TOKEN && looks_random(value) && !value.contains("://"),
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

fn is_bare_password(value: &str) -> bool {
    let may_be_code = value.starts_with('=') || value.contains(['(', ')', '[', ',', ';']);
    !may_be_code && value.contains(|c: char| c.is_ascii_digit()) && is_secret(Holds::Password, value)
}

/// Without quotes the value may be code, so it must end the expression and be nothing like a name.
fn is_bare_secret(value: &str, after: &str) -> bool {
    let digit_runs = value.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let ends_there = after.chars().next().is_none_or(|c| c.is_whitespace() || "\"'&\\".contains(c));
    ends_there && digit_runs >= 3 && !value.starts_with(['/', '=']) && is_secret(Holds::Token, value)
}
