//! Turns the matches of the outline's query into functions and definitions.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Definition, Function, SourceFile, holds};
use crate::source::{Grammar, QueryMatch, mask};

/// Each capture of this name, with its match.
pub fn captured<'a>(matches: &'a [QueryMatch], name: &'a str) -> impl Iterator<Item = (Range<usize>, &'a QueryMatch)> {
    matches.iter().filter_map(move |found| Some((found.get(name)?, found)))
}

/// Ranges that do not overlap, in order.
pub struct Regions(pub Vec<Range<usize>>);

impl Regions {
    /// Those of `ranges` that lie in no other.
    pub fn outermost(ranges: impl Iterator<Item = Range<usize>>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|range| (range.start, usize::MAX - range.end));
        ranges.dedup_by(|later, earlier| later.start < earlier.end);
        Self(ranges)
    }

    pub fn hold(&self, range: &Range<usize>) -> bool {
        let begun = self.0.partition_point(|region| region.start <= range.start);
        self.0[..begun].last().is_some_and(|region| holds(region, range))
    }
}

impl SourceFile {
    pub(super) fn read_outline(&mut self, matches: &[QueryMatch]) {
        let mut functions = self.all_functions(matches);
        let bodies = Regions::outermost(functions.iter().map(|function| function.body.clone()));
        self.read_tests(matches, &mut functions, &bodies);
        let test_items = Regions(self.test_items.clone());
        let is_outside = |range: &Range<usize>| !bodies.hold(range) && !test_items.hold(range);

        let named = functions.iter().filter(|function| !function.name.is_empty());
        let named = named.map(|function| Definition { name: function.name.clone(), range: function.range.clone() });
        let others = captured(matches, "definition").map(|(range, found)| Definition { name: self.name(found), range });
        self.definitions = named.chain(others).filter(|definition| is_outside(&definition.range)).collect();
        self.definitions.sort_by_key(|definition| definition.range.start);
        // A variable or a field whose value is a function is found twice.
        self.definitions.dedup();

        functions.retain(|function| match function.name.as_str() {
            // A closure in Rust declares no result, so no mutant of it is sure to build.
            "" => self.grammar != Grammar::Rust && is_outside(&function.range),
            _ => !test_items.hold(&function.range),
        });
        for function in functions.iter_mut().filter(|function| function.name.is_empty()) {
            let around = self.definitions.iter().rfind(|definition| holds(&definition.range, &function.range));
            function.name = around.map_or("anonymous", |definition| &definition.name).into();
        }
        functions.sort_by_key(|function| function.range.start);
        self.functions = functions;
    }

    /// The text of a match's `name`, without any quotes around it.
    pub(super) fn name(&self, found: &QueryMatch) -> String {
        let name = found.get("name").map_or("", |range| self.slice(&range));
        let unquoted = |quote: &str| {
            let inner = name.strip_prefix(quote)?.strip_suffix(quote)?;
            Some(inner.replace(&format!("\\{quote}"), quote))
        };
        ["\"", "'", "`"].into_iter().find_map(unquoted).unwrap_or_else(|| name.into())
    }

    /// Tests and closures too, in the order of their bodies. An anonymous one has an empty name.
    fn all_functions(&self, matches: &[QueryMatch]) -> Vec<Function> {
        let labels: BTreeMap<_, _> = captured(matches, "labelled").map(|(range, found)| (range.start, found)).collect();
        let function = |(range, found): (Range<usize>, &QueryMatch)| {
            let (body, label) = (found.get("body")?, labels.get(&range.start));
            let is_expression = match self.grammar {
                Grammar::Python => found.get("name").is_none(),
                _ => !self.slice(&body).starts_with('{'),
            };
            Some(Function {
                name: self.name(label.filter(|label| label.get("name").is_some()).unwrap_or(&found)),
                header: range.start..body.start,
                range: label.and_then(|label| label.get("whole")).unwrap_or(range),
                result: found.get("result"),
                is_expression,
                body,
                ..Function::default()
            })
        };
        let mut functions: Vec<_> = captured(matches, "function").filter_map(function).collect();
        functions.sort_by_key(|function| function.body.start);

        for (value, _) in captured(matches, "returned") {
            let is_nothing = ["None", "undefined"].contains(&self.slice(&value));
            if let Some(function) = innermost(&mut functions, &value).filter(|_| !is_nothing) {
                function.returned.push(value);
            }
        }
        for (preamble, _) in captured(matches, "preamble") {
            innermost(&mut functions, &preamble).into_iter().for_each(|it| it.preamble_end = Some(preamble.end));
        }
        for (part, found) in captured(matches, "part") {
            let next = functions.partition_point(|function| function.body.start < part.end);
            let names = found.captures.iter().filter(|capture| capture.name == "name");
            let names: Vec<_> = names.map(|name| Some(name.range())).collect();
            let names = if names.is_empty() { vec![None] } else { names };
            if let Some(function) = functions.get_mut(next) {
                function.result_parts.extend(names.into_iter().map(|name| (name, part.clone())));
            }
        }
        for function in &mut functions {
            function.returns_value = match self.grammar {
                Grammar::Rust | Grammar::Go => {
                    function.result.as_ref().is_some_and(|result| !["()", "!"].contains(&self.slice(result)))
                }
                _ => function.is_expression || !function.returned.is_empty(),
            };
            function.is_empty = !function.is_expression && self.does_nothing(function);
        }
        functions
    }

    fn does_nothing(&self, function: &Function) -> bool {
        let rest = self.slice(&(function.preamble_end.unwrap_or(function.body.start)..function.body.end));
        // Nested bodies are read once for each function around them, so a long one is not read at all.
        rest.len() < 1_000
            && ["", "pass", "..."].contains(&mask(rest, self.language).trim_matches(|c| " \t\r\n{};".contains(c)))
    }
}

/// The function whose own body holds `range`. `functions` are in the order of their bodies.
fn innermost<'a>(functions: &'a mut [Function], range: &Range<usize>) -> Option<&'a mut Function> {
    let begun = functions.partition_point(|function| function.body.start <= range.start);
    functions[..begun].iter_mut().rfind(|function| holds(&function.body, range))
}
