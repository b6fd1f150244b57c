//! Finds the names that the change defines and its tests use. Such a test fails on the base whatever it checks.

use std::collections::BTreeSet;

use super::mutants::is_in_a_name;
use super::sources::{Hunk, Source};
use crate::source::Language;
use crate::source::paths::file_name;
use crate::text::listed;

const DEFINE: &str = "def class fn func function struct enum trait type interface static mod";
/// These also declare local variables, which no test can name.
const DECLARE: &str = "const let var export";

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_a_name(c)).filter(|word| !word.is_empty())
}

/// For each hunk of `source`, a new name that it defines and that is in `used`.
pub(super) fn used_in<'a>(source: &'a Source, used: &BTreeSet<&str>) -> Vec<Option<&'a str>> {
    let old: BTreeSet<_> = words(&source.old.code).collect();
    let module = words(file_name(&source.path)).next().filter(|_| source.old.text.is_empty());
    let first_used = |hunk: &Hunk| {
        let defined = source.added_code(hunk).filter_map(|line| defined_by(line, source.language));
        defined.chain(module).find(|name| used.contains(name) && !old.contains(name))
    };
    source.hunks.iter().map(first_used).collect()
}

pub(super) fn defined_by(line: &str, language: Language) -> Option<&str> {
    let (bare, is_outermost) = (line.trim(), !line.starts_with(char::is_whitespace));
    // A method's receiver comes before its name.
    if let Some((_, method)) = bare.strip_prefix("func (").and_then(|rest| rest.split_once(')')) {
        return words(method).next();
    }
    let head = bare.split(['(', '=', ':', '{', '<']).next()?;
    let is_assignment = bare[head.len()..].starts_with(['=', ':']);
    let head: Vec<_> = words(head).collect();
    match head[..] {
        [.., kind, name] if listed(DEFINE, kind) || (is_outermost && listed(DECLARE, kind)) => Some(name),
        [.., "exports" | "prototype", name] => Some(name),
        [name] if is_assignment && (is_outermost || !name.contains(char::is_lowercase)) => Some(name),
        [.., name] if bare.ends_with('{') && !listed("if for while switch catch else try do", name) => {
            matches!(language, Language::JavaScript | Language::CFamily | Language::Shell).then_some(name)
        }
        _ => None,
    }
}
