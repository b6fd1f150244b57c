//! Small faults to put into the new code, one at a time.

use std::ops::Range;

use super::rust_items::after_group;
use super::sources::{Hunk, Source, is_import};
use crate::inquiry::{Edit, Splice};
use crate::source::Language;
use crate::text::{excerpt, listed};

/// More than any run tries.
const MAX_LINES: usize = 200;
const COMPARISONS: [(&str, &str); 10] = [
    (" == ", " != "),
    (" != ", " == "),
    (" === ", " !== "),
    (" !== ", " === "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" <= ", " > "),
    (" >= ", " < "),
    (" is not ", " is "),
    (" not in ", " in "),
];
const ARITHMETIC: [(&str, &str); 8] = [
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " - "),
    (" / ", " * "),
    (" // ", " * "),
    (" % ", " * "),
    (" += ", " -= "),
    (" -= ", " += "),
];
const LOGIC: [(&str, &str); 4] = [(" && ", " || "), (" || ", " && "), (" and ", " or "), (" or ", " and ")];
const BOOLEANS: [(&str, &str); 4] = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];

pub(super) struct Mutant {
    pub(super) edit: Edit,
    /// Such as ``calc.py:6 as `return a + b` ``.
    pub(super) description: String,
    /// Any fair test of the line catches it. The others may change nothing that matters.
    pub(super) is_gross: bool,
}

/// The mutants of a hunk, gross ones first, and otherwise a line at a time.
pub(super) fn of(source: &Source, hunk: &Hunk) -> Vec<Mutant> {
    let of_line = |number: usize| {
        let range = source.new.lines[number].clone();
        let (before, after) = (source.new.code[..range.start].trim_end(), source.new.code[range.end..].trim_start());
        let (code, text) = (source.new.code[range.clone()].trim_end(), &source.new.text[range.clone()]);
        let mut line = Line { code, text, language: source.language, before, after, faults: Vec::new() };
        line.find_faults();
        let mutant = |(place, with, is_gross): Fault| {
            let mutated = format!("{}{with}{}", text.get(..place.start)?, text.get(place.end..)?);
            let (start, end) = ((range.start + place.start) as u32, (range.start + place.end) as u32);
            let description = format!("{}:{} as `{}`", source.path, number + 1, excerpt(&mutated));
            Some(Mutant { edit: source.edit(vec![Splice { start, end, text: with }]), description, is_gross })
        };
        line.faults.into_iter().filter_map(mutant).collect()
    };
    let mut mutants = in_turns(hunk.added.clone().take(MAX_LINES).map(of_line).collect());
    mutants.sort_by_key(|mutant| !mutant.is_gross);
    mutants
}

/// The first of each list, then the second of each, and so on.
pub(super) fn in_turns(lists: Vec<Vec<Mutant>>) -> Vec<Mutant> {
    let mut all: Vec<_> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    all.sort_by_key(|(turn, _)| *turn);
    all.into_iter().map(|(_, mutant)| mutant).collect()
}

/// A part of a line, what replaces it, and whether that is gross.
type Fault = (Range<usize>, String, bool);

struct Line<'a> {
    code: &'a str,
    text: &'a str,
    language: Language,
    /// The code before this line, and after it.
    before: &'a str,
    after: &'a str,
    faults: Vec<Fault>,
}

impl Line<'_> {
    fn find_faults(&mut self) {
        let bare = self.code.trim_start();
        let first = bare.split(|c: char| !is_in_a_name(c)).next().unwrap_or_default();
        let declares = listed("def class fn func function pub impl where type interface package mod", first);
        let is_inert = ["__name__", "TYPE_CHECKING", "require("].iter().any(|word| bare.contains(word));
        if is_import(bare)
            || is_inert
            || bare.starts_with(['#', '@'])
            || (declares && bare.ends_with([':', '{', '(', ',']))
        {
            return;
        }
        if let Some(condition) = self.condition() {
            let (never, not) = match self.language {
                Language::Python => ("False and", "not "),
                Language::CFamily => ("1 == 0 &&", "!"),
                _ => ("false &&", "!"),
            };
            let text = self.text.get(condition.clone()).unwrap_or_default();
            self.faults.push((condition.clone(), format!("{never} ({text})"), true));
            self.faults.push((condition, format!("{not}({text})"), false));
            return self.swap(&LOGIC, false);
        }
        let result = self.result();
        let nothing = match self.language {
            Language::Python => Some(("None", true)),
            Language::JavaScript => Some(("undefined", true)),
            Language::Rust => Some(("Default::default()", false)),
            _ => None,
        };
        if let Some((result, (nothing, is_gross))) = result.clone().zip(nothing)
            && !listed("None null undefined False false 0 Ok(())", &self.code[result.clone()])
        {
            self.faults.push((result, nothing.into(), is_gross));
        }
        self.swap(&COMPARISONS, result.is_some());
        self.swap(&ARITHMETIC, result.is_some());
        self.swap(&LOGIC, false);
        self.change_literals(result.is_some());
        self.drop_statement(first);
    }

    fn indent(&self) -> usize {
        self.code.len() - self.code.trim_start().len()
    }

    /// The condition of an `if` that is all on this line.
    fn condition(&self) -> Option<Range<usize>> {
        let bare = self.code.trim_start().trim_start_matches("} ").trim_start_matches("else ");
        let rest = bare.strip_prefix("if ").or_else(|| bare.strip_prefix("elif "))?;
        let start = self.code.len() - rest.len();
        let range = match self.language {
            Language::Python => start..start + rest.strip_suffix(':')?.len(),
            Language::Rust if !rest.contains("let ") => start..start + rest.strip_suffix(" {")?.len(),
            Language::Go => start + rest.rfind("; ").map_or(0, |end| end + 2)..start + rest.strip_suffix(" {")?.len(),
            Language::JavaScript | Language::CFamily if rest.starts_with('(') => {
                start + 1..after_group(self.code, start) - 1
            }
            _ => return None,
        };
        self.code.get(range.clone()).is_some_and(|code| !code.is_empty() && is_balanced(code)).then_some(range)
    }

    /// The value that this line returns, if it is all on this line.
    fn result(&self) -> Option<Range<usize>> {
        let bare = self.code.trim_start();
        let is_tail = self.language == Language::Rust
            && self.before.ends_with([';', '{', '}'])
            && self.after.starts_with('}')
            && !bare.ends_with([';', ',', '}']);
        let value = bare.strip_prefix("return ").or(is_tail.then_some(bare))?;
        let start = self.code.len() - value.len();
        let value = value.trim_end_matches(';');
        let goes_on = self.after.starts_with(['.', '?', '+', '&', '|']) || value.ends_with(['\\', '&', '|', '+', '?']);
        let ends_in_a_string = value.ends_with('"') && self.text.len() == self.code.len() && !self.after.is_empty();
        (!value.is_empty() && is_balanced(value) && !goes_on && !ends_in_a_string).then_some(start..start + value.len())
    }

    fn swap(&mut self, pairs: &[(&str, &str)], is_gross: bool) {
        let found = pairs.iter().filter_map(|(from, to)| Some((self.code.find(from)?, from.len(), to))).min();
        self.faults.extend(found.map(|(at, length, to)| (at..at + length, (*to).into(), is_gross)));
    }

    fn change_literals(&mut self, is_result: bool) {
        let mut at = 0;
        for word in self.code.split(|c: char| !is_in_a_name(c) && c != '.') {
            let flipped = BOOLEANS.iter().find(|(from, _)| *from == word).map(|(_, to)| String::from(*to));
            let is_whole_result = is_result && flipped.is_some() && self.result() == Some(at..at + word.len());
            let changed = flipped.or_else(|| Some((u64::from(word.parse::<u32>().ok()?) + 1).to_string()));
            self.faults.extend(changed.map(|changed| (at..at + word.len(), changed, is_whole_result)));
            at += word.len() + 1;
        }
        let Some(quote) = self.code.find('"') else { return };
        let rest = &self.text.as_bytes()[quote..];
        if matches!(rest, [b'"' | b'\'' | b'`', next, ..] if *next != rest[0]) {
            self.faults.push((quote + 1..quote + 1, "XX".into(), false));
        }
    }

    /// Leaves out a call, or an assignment to something that exists.
    fn drop_statement(&mut self, first: &str) {
        let bare = self.code.trim_start();
        let target = bare.split(['(', '=']).next().unwrap_or(bare).trim_end();
        let is_simple = target.len() < bare.len() && !target.contains([' ', ':']) && !first.is_empty();
        let starts_a_statement = !self.before.ends_with([',', '(', '[', '=', '.', '\\']);
        if is_simple && starts_a_statement && is_balanced(bare) && !bare.ends_with([',', ':']) && self.indent() > 0 {
            let nothing = match self.language {
                Language::Python => "pass",
                Language::Shell => ":",
                _ => "",
            };
            self.faults.push((self.indent()..self.code.len(), nothing.into(), false));
        }
    }
}

pub(super) fn is_in_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_balanced(code: &str) -> bool {
    let depth = code.bytes().try_fold(0_u32, |depth, byte| match byte {
        b'(' | b'[' | b'{' => Some(depth + 1),
        b')' | b']' | b'}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
