//! Tells whether a source file defines a name, or only mentions it.

use super::Outcome;
use crate::Status;
use crate::source::{Language, mask};
use crate::text::{excerpt, listed};

const DEFINE: &str = "def defp defmodule class module fn func fun function struct enum union trait interface record \
    type mod macro_rules define";
/// Indented, these may declare a local variable.
const DECLARE: &str = "const static let var val";
const IMPORT: &str = "import from use using require";

#[derive(PartialEq)]
enum Use {
    Definition,
    Mention,
    /// Such as a field, a variant or a local variable.
    Unclear,
}

/// `None` leaves it to the model: the language is not known, the name is no plain one, or its use is unclear.
pub(super) fn check(path: &str, text: &str, name: &str) -> Option<Outcome> {
    let (language, name) = (Language::of(path)?, name.trim().trim_end_matches("()"));
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return None;
    }
    let (code, mut is_unclear) = (mask(text, language), false);
    for (at, _) in code.match_indices(name) {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        if before.ends_with(is_in_a_name) || after.starts_with(is_in_a_name) {
            continue;
        }
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        match use_of(&before[start..], after, language) {
            Use::Definition => {
                let (number, line) =
                    (before.matches('\n').count() + 1, text[start..].lines().next().unwrap_or_default());
                return Some((Status::Pass, format!("{path}:{number} reads `{}`", excerpt(line))));
            }
            other => is_unclear |= other == Use::Unclear,
        }
    }
    let verb = if text.contains(name) { "mentions `NAME`, but does not define it" } else { "does not define `NAME`" };
    (!is_unclear).then(|| (Status::Fail, format!("{path} {}", verb.replace("NAME", name))))
}

fn is_in_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$')
}

/// `before` is the start of the name's line, and `after` the rest of the file.
fn use_of(before: &str, after: &str, language: Language) -> Use {
    let (lead, next) = (before.trim_end_matches([' ', '\t', '*', '!']), after.trim_start_matches([' ', '\t']));
    let keyword = &lead[lead.trim_end_matches(is_in_a_name).len()..];
    // `&'static str`, `*const u8`, `x.type` and `f(record Record)` hold no keyword.
    let is_a_parameter = before.matches('(').count() > before.matches(')').count();
    let is_no_keyword = is_a_parameter || lead[..lead.len() - keyword.len()].ends_with(['\'', '*', '.']);
    let keyword = if is_no_keyword { "" } else { keyword };
    let is_outermost = !before.starts_with(char::is_whitespace);
    let is_assigned = next.starts_with('=') && !next.starts_with("==") && !next.starts_with("=>");
    let has_keywords = !matches!(language, Language::JavaScript | Language::CFamily | Language::Shell);
    let first_word = before.split_whitespace().find(|word| *word != "pub").unwrap_or_default();
    let names_a_type = language == Language::CFamily
        && listed("struct enum union", keyword)
        && !after.trim_start().starts_with(['{', ':']);
    let is_required = after.lines().next().is_some_and(|line| line.contains("require("));
    // At the start of an indented line, it may be a variant or a method of an interface.
    let is_a_call = next.starts_with('(')
        && language != Language::CFamily
        && (!lead.is_empty() || is_outermost || language == Language::Python);

    if listed(IMPORT, first_word) || (is_required && language == Language::JavaScript) {
        Use::Mention
    } else if (listed(DEFINE, keyword) && !names_a_type)
        || (listed(DECLARE, keyword) && is_outermost)
        || (before.is_empty() && (is_assigned || (language == Language::Python && next.starts_with(':'))))
        || (before.starts_with("func (")
            && lead.ends_with(')')
            && lead.matches('(').count() == 1
            && next.starts_with('('))
        || (before.ends_with('.')
            && listed(DEFINE, first_word)
            && !before.contains(['(', '=', '<'])
            && matches!(language, Language::Ruby | Language::Lua))
        || (is_assigned && ["exports.", "prototype."].iter().any(|owner| before.ends_with(owner)))
        || (!has_keywords && !before.contains(['.', '=', '(']) && !listed("new return", keyword) && opens_a_body(next))
    {
        Use::Definition
    } else if (before.ends_with('.') && !is_assigned) || is_a_call {
        Use::Mention
    } else {
        Use::Unclear
    }
}

/// Whether `text` is a list of parameters, perhaps a return type, and then a brace.
fn opens_a_body(text: &str) -> bool {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0
    });
    let rest = end.filter(|_| text.starts_with('(')).map(|end| &text[end + 1..]);
    rest.and_then(|rest| rest.split_once('{')).is_some_and(|(between, _)| {
        let between = between.trim();
        let is_a_signature = [":", "->", "throws ", "const"].iter().any(|start| between.starts_with(start));
        between.is_empty() || (is_a_signature && !between.contains([';', '(', ')', '=', '\n']))
    })
}
