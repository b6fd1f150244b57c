//! Mutants of one condition, operator, literal or call.
//!
//! The queries capture each under its own name, and as `inert` whatever holds no behaviour, such as a type or an import.

use std::ops::Range;

use super::javascript::ALWAYS;
use super::{Mutant, MutantKind, rust};
use crate::Run;
use crate::inquiry::Splice;
use crate::source::file::{Regions, captured, holds, insert, overlap, replace, wrap};
use crate::source::{Grammar, QueryMatch, SourceFile};
use crate::text::excerpt;

/// Far more than any run tries.
const MAX_MUTANTS: usize = 1_000;
/// Of the line on each side of a fault, in its description.
const SHOWN_BYTES: usize = 80;

const PYTHON: &str = r#"
[(if_statement condition: (_) @condition) (elif_clause condition: (_) @condition)]
(conditional_expression "if" . (expression) @condition)
(if_clause (expression) @condition)
[(comparison_operator operators: _ @operator) (boolean_operator operator: _ @operator)
 (binary_operator operator: _ @operator) (augmented_assignment operator: _ @operator)] @operation
(integer) @number
[(true) (false)] @boolean
(string_start) @text
(expression_statement . [(call) (await)] .) @call
[(type) (expression_statement . [(string) (concatenated_string)] .) (format_specifier)] @inert
(if_statement condition: (_) @inert (#match? @inert "__name__|TYPE_CHECKING"))
"#;

const JAVASCRIPT: &str = r#"
[(if_statement condition: (parenthesized_expression (expression) @condition)) (ternary_expression condition: (_) @condition)]
[(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator)] @operation
(number) @number
[(true) (false)] @boolean
[(string) (template_string)] @text
(expression_statement [(call_expression) (await_expression)]) @call
[(import_statement) (expression_statement (string))] @inert
(export_statement source: (_) @inert)
(call_expression function: (_) @_callee (#any-of? @_callee "require" "import")) @inert
(expression_statement (call_expression function: (super))) @inert
"#;

const TYPESCRIPT: &str = "[(type_annotation) (literal_type)] @inert";

const RUST: &str = r#"
(if_expression condition: (_expression) @condition)
[(binary_expression operator: _ @operator) (compound_assignment_expr operator: _ @operator)] @operation
(integer_literal) @number
(boolean_literal) @boolean
(string_literal) @text
(expression_statement [(call_expression) (try_expression) (await_expression)]) @call
[(attribute_item) (inner_attribute_item) (array_type) (extern_modifier) (macro_definition)] @inert
(field_expression field: (integer_literal) @inert)
(array_expression length: (_) @inert)
"#;

const GO: &str = r#"
(if_statement condition: (_) @condition)
[(binary_expression operator: _ @operator) (assignment_statement operator: _ @operator)] @operation
(int_literal) @number
[(true) (false)] @boolean
(interpreted_string_literal) @text
(statement_list (expression_statement (call_expression function: (_) @_callee)) @call (#not-eq? @_callee "panic"))
[(import_declaration) (array_type)] @inert
(field_declaration tag: (_) @inert)
(expression_case value: (_) @inert)
"#;

/// Each operator, and the one that takes its place.
const COMPARISONS: [(&str, &str); 12] = [
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("<", ">="),
    (">", "<="),
    ("<=", ">"),
    (">=", "<"),
    ("is", "is not"),
    ("is not", "is"),
    ("not in", "in"),
    ("in", "not in"),
];
const ARITHMETIC: [(&str, &str); 8] =
    [("+", "-"), ("-", "+"), ("*", "+"), ("/", "*"), ("//", "*"), ("%", "*"), ("+=", "-="), ("-=", "+=")];
const LOGIC: [(&str, &str); 4] = [("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and")];
const BOOLEANS: [(&str, &str); 4] = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];

/// A kind of mutant, the code that it changes, and the splices of each way to change it.
type Faults = (MutantKind, Range<usize>, Vec<Vec<Splice>>);

impl SourceFile {
    pub(super) fn expression_mutants(&self, run: &dyn Run, ranges: &[Range<usize>]) -> Vec<Mutant> {
        let patterns = match self.grammar {
            Grammar::Python => PYTHON,
            Grammar::JavaScript => JAVASCRIPT,
            Grammar::TypeScript | Grammar::Tsx => &[JAVASCRIPT, TYPESCRIPT].concat(),
            Grammar::Rust => RUST,
            Grammar::Go => GO,
        };
        let matches = self.matches(run, patterns, ranges);
        let inert = captured(&matches, "inert").map(|(range, _)| range);
        let inert = Regions::outermost(inert.chain(self.test_items.iter().cloned()));
        let is_wanted = |(kind, place, _): &Faults| {
            // A long call may hold whole functions, and is the change's only if it starts there.
            let is_in = |range: &Range<usize>| match kind {
                MutantKind::DroppedCall => range.contains(&place.start),
                _ => overlap(range, place),
            };
            !inert.hold(place) && ranges.iter().any(is_in)
        };
        let faults = matches.iter().filter_map(|found| self.faults(found)).filter(is_wanted);
        let each = faults.flat_map(|(kind, place, ways)| ways.into_iter().map(move |way| (kind, place.clone(), way)));
        each.take(MAX_MUTANTS).map(|(kind, place, splices)| self.mutant(kind, &place, splices)).collect()
    }

    fn faults(&self, found: &QueryMatch) -> Option<Faults> {
        let capture = found.captures.iter().find(|capture| capture.name != "operation")?;
        let (place, text) = (capture.range(), self.slice(&capture.range()));
        let replaced = |with: &str| vec![vec![replace(place.clone(), with)]];
        let (kind, ways) = match capture.name.as_str() {
            "condition" => {
                let openers = match self.grammar {
                    Grammar::Python => [" not (".into(), " False and (".into()],
                    Grammar::Rust | Grammar::Go => [" !(".into(), " false && (".into()],
                    _ => [" !(".into(), format!(" !({ALWAYS}) && (")],
                };
                (MutantKind::Condition, openers.map(|opener: String| wrap(&place, opener, ")").into()).into())
            }
            "operator" => (MutantKind::Operator, replaced(self.other_operator(text, &found.get("operation")?)?)),
            // In the arguments of a Rust macro, a number after a dot is a tuple's field.
            "number" if self.slice(&(0..place.start)).ends_with('.') => return None,
            "number" => (MutantKind::Literal, replaced(&(u64::from(text.parse::<u32>().ok()?) + 1).to_string())),
            "boolean" => (MutantKind::Literal, replaced(swapped(&BOOLEANS, text)?)),
            "text" => {
                let start = if self.grammar == Grammar::Python { text.len() } else { text.find(['"', '\'', '`'])? + 1 };
                (MutantKind::Literal, vec![vec![insert(place.start + start, "XX")]])
            }
            "call" => {
                // The call stays, since a variable or an import that nothing uses may not build.
                let skipped = match self.grammar {
                    Grammar::Python => wrap(&place, "False and ", ""),
                    Grammar::Rust | Grammar::Go => wrap(&place, "if false { ", " }"),
                    _ => wrap(&place, format!("{{ if (!({ALWAYS})) "), " }"),
                };
                (MutantKind::DroppedCall, vec![skipped.into()])
            }
            _ => return None,
        };
        Some((kind, place, ways))
    }

    fn other_operator(&self, operator: &str, operation: &Range<usize>) -> Option<&'static str> {
        let comparison =
            swapped(&COMPARISONS, operator).filter(|_| operator != "in" || self.grammar == Grammar::Python);
        // `go test` vets the code first, and refuses `a == 1 && a == 2`.
        let logic = swapped(&LOGIC, operator).filter(|_| self.grammar != Grammar::Go);
        let arithmetic =
            || swapped(&ARITHMETIC, operator).filter(|_| !self.slice(operation).contains(['"', '\'', '`']));
        comparison.or(logic).or_else(arithmetic)
    }

    fn mutant(&self, kind: MutantKind, place: &Range<usize>, mut splices: Vec<Splice>) -> Mutant {
        let line = self.line_of(place.start);
        let fault = match kind {
            MutantKind::DroppedCall => format!("without `{}`", excerpt(self.slice(place))),
            _ => format!("as `{}`", excerpt(&self.line_with(line, place, &splices))),
        };
        let function = self.functions.iter().rfind(|function| holds(&function.body, place));
        if self.grammar == Grammar::Rust {
            splices.splice(..0, function.map(rust::allow_unused));
        }
        let (description, function) = (format!("{}:{line} {fault}", self.path), function.map(|it| it.name.clone()));
        Mutant { kind, splices, description, line, function, crashes: false }
    }

    /// The code around `place`, with `splices` made.
    fn line_with(&self, line: u32, place: &Range<usize>, splices: &[Splice]) -> String {
        let lines = self.lines(line..=self.line_of(place.end - 1));
        let mut at = self.text.floor_char_boundary(lines.start.max(place.start.saturating_sub(SHOWN_BYTES)));
        let mut shown = String::new();
        for splice in splices {
            shown.extend([self.slice(&(at..splice.start as usize)), &splice.text]);
            at = splice.end as usize;
        }
        shown + self.slice(&(at..self.text.floor_char_boundary(lines.end.min(place.end + SHOWN_BYTES))))
    }
}

fn swapped(pairs: &[(&str, &'static str)], text: &str) -> Option<&'static str> {
    pairs.iter().find(|(from, _)| *from == text).map(|(_, to)| *to)
}
