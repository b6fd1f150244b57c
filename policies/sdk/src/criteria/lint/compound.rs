//! Several claims in one criterion, which then has one status for all of them.

use std::ops::Range;

use super::{Remark, Wording, is_claim, words};
use crate::text::{excerpt, listed, some_of};

pub(super) fn remark(wording: &Wording) -> Option<Remark> {
    let has_words = |part: &Range<usize>| words(&wording.main[part.clone()]).len() >= 2;
    let statements = cut(0..wording.main.len(), |at| hard_break(wording, at)).into_iter().filter(has_words);
    let claims: Vec<_> = statements.flat_map(|statement| clauses(&wording.main, statement)).collect();
    let quote =
        |claim: &Range<usize>| format!("\"{}\"", excerpt(wording.text[claim.clone()].trim_end_matches([' ', ','])));
    (claims.len() > 1).then(|| Remark {
        message: format!("It makes {} claims, so a failure will not say which one is unmet.", claims.len()),
        rewrite: format!("one criterion each: {}", some_of(claims.iter().map(quote), claims.len())),
    })
}

/// The length of a semicolon, a sentence's end or a capital AND at `at`.
fn hard_break(wording: &Wording, at: usize) -> Option<usize> {
    let (before, rest) = wording.main.as_bytes().split_at(at);
    let original = &wording.text.as_bytes()[at..];
    let is_abbreviation = || {
        matches!(before, [.., b'.' | b' '] | [.., b' ' | b'.', b'a'..=b'z'] | [.., b'v', b's'] | [.., b'e', b't', b'c'])
    };
    match (rest, original) {
        ([b';', b' ' | b'\n', ..], _) => Some(1),
        ([b'.', b' ' | b'\n', ..], [_, _, b'A'..=b'Z' | b'(', ..]) if !is_abbreviation() => Some(1),
        ([b'\n', b'-' | b'*', b' ', ..], _) => Some(2),
        _ if rest.starts_with(b" and ") && original.starts_with(b" AND ") => Some(4),
        _ => None,
    }
}

/// Splits at "and" or a comma where each side has its own subject and verb.
fn clauses(main: &str, statement: Range<usize>) -> Vec<Range<usize>> {
    let soft_break = |at: usize| {
        [", and ", " and ", ", "]
            .iter()
            .find(|joint| main.as_bytes()[at..].starts_with(joint.as_bytes()))
            .map(|joint| joint.len())
    };
    let mut clauses: Vec<Range<usize>> = Vec::new();
    let (mut has_claim, mut is_subordinate) = (false, false);
    for part in cut(statement, soft_break) {
        let words = words(&main[part.clone()]);
        // What follows "if" or "that" belongs to one claim, however many verbs it has.
        let main_words = words.split(|word| listed("if when unless that which while so or either", word)).next();
        let main_words = main_words.unwrap_or_default();
        let sets_the_scene = words.first().is_some_and(|word| listed("after before once given with", word));
        let claims = !sets_the_scene && is_claim(main_words);
        match clauses.last_mut() {
            Some(last) if !(has_claim && claims) || is_subordinate => last.end = part.end,
            _ => clauses.push(part),
        }
        has_claim |= claims;
        is_subordinate |= main_words.len() < words.len();
    }
    clauses
}

/// The parts of `range` between breaks. `break_at` gives the length of the break at an offset.
fn cut(range: Range<usize>, break_at: impl Fn(usize) -> Option<usize>) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), range.start);
    for at in range.clone() {
        if let Some(length) = break_at(at).filter(|length| at >= start && at + length <= range.end) {
            parts.push(start..at);
            start = at + length;
        }
    }
    parts.push(start..range.end);
    parts
}
