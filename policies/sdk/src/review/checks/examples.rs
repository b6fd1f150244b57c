//! Finds a case's values in the criterion. Models invent wrong expectations, so only a case that stands there binds.
//!
//! Values are compared by their literals, since `[1, 2]` in a criterion is `vec![1, 2]` or `[]int{1, 2}` in a call.

use super::{Case, Expected, is_in_a_word, words};

/// The most bytes between an example's arguments and its result, as in `) should return `.
const MAX_GAP: usize = 40;
/// A longer criterion is searched only this far.
const MAX_CRITERION_BYTES: usize = 16_000;
const QUOTES: [char; 3] = ['\'', '"', '`'];
const CONSTANTS: [&str; 5] = ["true", "false", "none", "null", "nil"];

#[derive(Debug, PartialEq)]
enum Literal {
    Text(String),
    /// A number, or one of [`CONSTANTS`] in lower case.
    Bare(String),
    EmptyList,
}

/// A call of a function by its name, whose arguments are the rest of the expression.
#[derive(Debug, PartialEq)]
pub struct Call<'a> {
    pub name: &'a str,
    arguments: Vec<Literal>,
}

impl<'a> Call<'a> {
    pub fn read(expression: &'a str) -> Option<Self> {
        let expression = expression.trim_start_matches("await ").trim_end_matches(".unwrap()");
        let open = expression.find('(').filter(|&open| closing(expression, open) == Some(expression.len() - 1))?;
        let path = &expression[..open];
        let name = words(path).last().filter(|_| path.chars().all(|c| is_in_a_word(c) || ".:".contains(c)))?;
        Some(Self { name, arguments: literals(&expression[open + 1..expression.len() - 1]) })
    }

    /// Whether the criterion has these arguments, and right after them `result`.
    fn is_followed_by(&self, criterion: &str, result: &[Literal]) -> bool {
        let criterion = &criterion[..criterion.floor_char_boundary(MAX_CRITERION_BYTES)];
        let bare_call = [Literal::Text(format!("{}()", self.name))];
        let arguments = if self.arguments.is_empty() { &bare_call[..] } else { &self.arguments };
        let is_this_function = |start: usize| {
            let before = criterion[..start].trim_end_matches(|c| is_punctuation(c) && c != '(');
            let callee =
                before.strip_suffix('(').map(|it| it.trim_end_matches('(').rsplit(|c| !is_in_a_word(c)).next());
            callee.flatten().is_none_or(|callee| callee.is_empty() || callee == self.name)
        };
        let starts = criterion.char_indices().map(|(start, _)| start);
        let mut ends =
            starts.filter_map(|start| run_at(criterion, start, arguments).filter(|_| is_this_function(start)));
        !result.is_empty()
            && ends.any(|end| {
                let gap = criterion[end..].char_indices().map(|(length, _)| &criterion[end..end + length]);
                gap.take_while(|gap| gap.len() <= MAX_GAP && !gap.contains(char::is_numeric))
                    .take_while(|gap| !gap.contains(&format!("{}(", self.name)))
                    .any(|gap| run_at(criterion, end + gap.len(), result).is_some())
            })
    }
}

/// The calls with literal arguments that the criterion writes out, of the functions that `is_defined` accepts.
pub fn written_calls(criterion: &str, is_defined: impl Fn(&str) -> bool) -> Vec<&str> {
    let criterion = &criterion[..criterion.floor_char_boundary(MAX_CRITERION_BYTES)];
    let call_at = |(open, _)| {
        let name = criterion[..open].rsplit(|c| !is_in_a_word(c)).next().filter(|name| is_defined(name))?;
        let call = &criterion[open - name.len()..=closing(criterion, open)?];
        let (found, has_names) = scan(&call[name.len() + 1..call.len() - 1]);
        (!name.is_empty() && !found.is_empty() && !has_names).then_some(call)
    };
    let mut calls = Vec::new();
    for call in criterion.match_indices('(').filter_map(call_at) {
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls
}

/// Whether a line has no word but values and the name of the function that it calls, as in `>>> pad('a', 2)`.
pub fn is_only_an_example(line: &str) -> bool {
    let from_its_first_word = line.trim_start_matches(|c| !is_in_a_word(c) && !QUOTES.contains(&c));
    let after_it = from_its_first_word.trim_start_matches(is_in_a_word);
    let is_a_value = !literals(&from_its_first_word[..from_its_first_word.len() - after_it.len()]).is_empty();
    let values = after_it.strip_prefix('(').or((is_a_value || after_it == from_its_first_word).then_some(line));
    values.map(scan).is_some_and(|(values, has_names)| !values.is_empty() && !has_names)
}

/// Whether the criterion gives both the case's input and what it expects.
pub fn spells_out(criterion: &str, case: &Case) -> bool {
    let is_followed_by = |result: &[_]| Call::read(&case.input).is_some_and(|it| it.is_followed_by(criterion, result));
    match &case.expected {
        Expected::Returns(value) => match literals(value) {
            none if none.is_empty() => is_followed_by(&[Literal::Text(value.clone())]) && !value.is_empty(),
            result => is_followed_by(&result),
        },
        Expected::Raises(error) => !error.is_empty() && is_followed_by(&[Literal::Text(error.clone())]),
        Expected::Prints(_, text) | Expected::Includes(_, text) => {
            let has_word = |word: &str| has_exactly(criterion, word);
            let arguments = case.input.split_whitespace().skip(1).filter(|word| !word.contains('/'));
            !text.is_empty() && has_exactly(criterion, text) && arguments.into_iter().all(has_word)
        }
    }
}

/// Whether `text` has `part`, apart from white space and the kind of quote mark.
pub fn has_exactly(text: &str, part: &str) -> bool {
    squeezed(text).contains(&squeezed(part))
}

/// Whether two texts are the same, apart from white space and the kind of quote mark.
pub fn is_exactly(one: &str, other: &str) -> bool {
    squeezed(one) == squeezed(other)
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<String>().replace('"', "'")
}

fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || QUOTES.contains(&c) || "()[]{}".contains(c)
}

/// Where these literals end, if they start at `start` and are not just a part of a longer list.
fn run_at(text: &str, start: usize, literals: &[Literal]) -> Option<usize> {
    let (first, others) = literals.split_first()?;
    let mut end = literal_at(text, start, first)?;
    for literal in others {
        end = (end..end + separator_length(&text[end..]) + 1)
            .filter(|&at| text.is_char_boundary(at))
            .find_map(|at| literal_at(text, at, literal))?;
    }
    let is_a_value = |c: char| c.is_numeric() || "'\"[]-".contains(c);
    let before = text[..start].trim_end_matches(|c| is_punctuation(c) && !")]}".contains(c));
    let after = text[end..].trim_start_matches(['\'', '"', ']', '}', ' ']);
    let goes_on = before.strip_suffix(',').is_some_and(|before| before.ends_with(is_a_value))
        || after.strip_prefix(',').is_some_and(|after| after.trim_start_matches(' ').starts_with(is_a_value));
    (!goes_on).then_some(end)
}

/// Punctuation, and the names of arguments as in `, width = `.
fn separator_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c| is_punctuation(c) || ",:".contains(c));
        let after_name = rest.trim_start_matches(is_in_a_word);
        match after_name.trim_start().strip_prefix('=').filter(|it| !it.starts_with(['=', '>'])) {
            Some(value) if rest.starts_with(char::is_alphabetic) => rest = value,
            _ => return text.len() - rest.len(),
        }
    }
}

fn literal_at(text: &str, at: usize, literal: &Literal) -> Option<usize> {
    let (before, rest) = text.split_at(at);
    let length = match literal {
        Literal::EmptyList => ["[]", "{}"].iter().find(|empty| rest.starts_with(**empty))?.len(),
        Literal::Text(inside) => {
            let is_quoted = |quote| {
                let after = rest.strip_prefix(quote).and_then(|rest| rest.strip_prefix(inside.as_str()));
                after.is_some_and(|after| after.starts_with(quote))
            };
            let quoted = QUOTES.into_iter().any(is_quoted).then_some(inside.len() + 2);
            let may_be_bare = inside.starts_with(is_in_a_word) && !before.ends_with(['\'', '"']);
            quoted.or((may_be_bare && rest.starts_with(inside)).then_some(inside.len()))?
        }
        Literal::Bare(word) => rest.get(..word.len()).filter(|found| found.eq_ignore_ascii_case(word))?.len(),
    };
    let after = &rest[length..];
    let is_a_part = before.ends_with(|c| is_in_a_word(c) || "-.".contains(c))
        || after.starts_with(is_in_a_word)
        || after.strip_prefix('.').is_some_and(|after| after.starts_with(char::is_numeric));
    (!is_a_part).then_some(at + length)
}

fn literals(code: &str) -> Vec<Literal> {
    scan(code).0
}

/// The literals in some code, and whether it also names something other than an argument.
fn scan(code: &str) -> (Vec<Literal>, bool) {
    let (mut found, mut has_names, mut rest) = (Vec::new(), false, code);
    while let Some(first) = rest.chars().next() {
        let is_a_number = rest.strip_prefix('-').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let length = if let Some(length) = string_length(rest) {
            found.push(Literal::Text(rest[1..length - 1].into()));
            length
        } else if is_a_number {
            let length = rest.len() - rest[1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len();
            found.push(Literal::Bare(rest[..length].trim_end_matches('.').into()));
            rest.len() - rest[length..].trim_start_matches(is_in_a_word).len()
        } else if is_in_a_word(first) {
            let after = rest.trim_start_matches(is_in_a_word);
            let word = rest[..rest.len() - after.len()].to_lowercase();
            if CONSTANTS.contains(&word.as_str()) {
                found.push(Literal::Bare(word));
            } else {
                has_names |= !after.trim_start().starts_with(['=', ':']);
            }
            rest.len() - after.len()
        } else {
            let is_empty = rest.starts_with("{}") || rest.strip_prefix("[]").is_some_and(|it| !starts_a_type(it));
            found.extend(is_empty.then_some(Literal::EmptyList));
            has_names |= rest.starts_with("...");
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    (found, has_names)
}

/// As after the first brackets of Go's `[][]int`.
fn starts_a_type(code: &str) -> bool {
    code.starts_with(|c| is_in_a_word(c) || "[*".contains(c))
}

/// The length of the string that `code` starts with, quotes included.
pub fn string_length(code: &str) -> Option<usize> {
    let mut characters = code.char_indices();
    let (_, quote) = characters.next().filter(|(_, c)| QUOTES.contains(c))?;
    while let Some((at, c)) = characters.next() {
        if c == quote {
            return Some(at + 1);
        } else if c == '\\' {
            characters.next();
        }
    }
    None
}

/// The place of the parenthesis that closes the one at `open`.
fn closing(code: &str, open: usize) -> Option<usize> {
    let (mut depth, mut at) = (0, open);
    while let Some(c) = code[at..].chars().next() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        if depth == 0 {
            return Some(at);
        }
        at += string_length(&code[at..]).unwrap_or(c.len_utf8());
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn returns(criterion: &str, call: &str, value: &str) -> bool {
        spells_out(criterion, &Case { input: call.into(), expected: Expected::Returns(value.into()) })
    }

    #[test]
    fn an_example_is_found_in_any_notation() {
        assert!(returns("pad('é', 2) gives \"é \"", "pad(\"é\", 2)", "'é '"));
        assert!(returns(">>> depth('(()) ()')\n[2, 1]\n>>> depth('')\n[]", "depth('(()) ()')", "[2, 1]"));
        assert!(returns("depth('') => []", "depth('')", "[]"));
        assert!(returns("For xs = [1, -2], k = 3, the result is true.", "has(&vec![1, -2], 3u8)", "true"));
        assert!(returns("Sum of [1, 2] is 3", "Sum([]int{1, 2})", "3"));
        assert!(returns("`version()` returns 1.5", "version()", "1.5"));
    }

    #[test]
    fn values_that_only_occur_nearby_are_no_example() {
        let criterion = "top([1, 2, 3]) is [3, 2]; top([4]) is [4]; low([7]) is 10.5";
        assert!(returns(criterion, "top([1, 2, 3])", "[3, 2]"));
        for (call, value) in [
            ("top([2, 3])", "[3, 2]"),
            ("top([1, 2])", "[3]"),
            ("top([1, 2, 3])", "[3]"),
            ("top([1, 2, 3])", "[2]"),
            ("top([1, 2, 3])", "[4]"),
            ("top([7])", "10.5"),
            ("low([7])", "10"),
            ("low([7])", "-10.5"),
            ("len(top([4]))", "4"),
        ] {
            assert!(!returns(criterion, call, value), "{call} {value}");
        }
        assert!(!returns("up('a b') is 'A B'", "up('a  b')", "'A B'"));
        assert!(!returns("up('a b') is 'A B'", "up('a b')", "'A'"));
    }

    #[test]
    fn only_calls_with_literal_arguments_are_written_out() {
        let criterion =
            "pad(text, 2) pads: pad(')', width=2), pad(')', width=2), pad(), pad(1, ...) and len('a') (so pad(";
        assert_eq!(written_calls(criterion, |name| name == "pad"), ["pad(')', width=2)"]);
    }
}
