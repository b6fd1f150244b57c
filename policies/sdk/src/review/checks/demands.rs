//! Asks whether a criterion demands something that no call can show, such as a docstring.
//!
//! The model copies and labels each part in turn. A small model that labels a whole criterion sees only how it begins.

use crate::inquiry::Question;
use serde_json::Value;

use super::examples::is_only_an_example;
use super::questions::{last_object, object_schema};

/// A criterion with more parts is left to a reader.
const MAX_PARTS: usize = 40;
const MAX_HEADING_WORDS: usize = 2;

const LABEL: &str = r#"Label each part of a criterion of a coding task. Reply with one line of JSON.
"results": it describes the function: its inputs, rules, examples, or what it returns, raises or prints.
"technique": it names a language feature or library that the source must use or avoid, or a bound on its speed.
"documents": it asks for a docstring, comment, type annotation, test or document.
{"Write a function that sorts words":"results","has a docstring":"documents","you must ignore case":"results","found without a loop":"technique","load raises KeyError":"results"}"#;
const LABEL_SCHEMA: &str = r#"{"type":"string","enum":["results","technique","documents"]}"#;

/// A criterion's sentences and clauses, apart from bare examples and their headings.
pub struct Parts(Vec<String>);

impl Parts {
    /// `None` if there are too many.
    pub fn of(criterion: &str) -> Option<Self> {
        let all: Vec<&str> = criterion.lines().filter(|line| !line.trim().is_empty()).collect();
        // Left by itself, the heading of some calls would read as a demand for examples.
        let is_a_heading = |at: usize| {
            let heads_a_call = all.get(at + 1).is_some_and(|next| is_only_an_example(next) && next.contains('('));
            heads_a_call && all[at].split_whitespace().count() <= MAX_HEADING_WORDS
        };
        let prose = (0..all.len()).filter(|&at| !is_only_an_example(all[at]) && !is_a_heading(at));
        let prose: Vec<&str> = prose.map(|at| all[at]).collect();
        let lines = if prose.is_empty() { &all } else { &prose };
        let mut clauses: Vec<Vec<&str>> = Vec::new();
        for (place, word) in lines.iter().flat_map(|line| line.split_whitespace().enumerate()) {
            match clauses.last_mut() {
                Some(clause) if !starts_a_clause(clause[clause.len() - 1], word, place == 0) => clause.push(word),
                _ => clauses.push(vec![word]),
            }
        }
        let mut parts: Vec<String> = Vec::new();
        for clause in clauses {
            let text = clause.join(" ").trim_end_matches([',', '.', ';']).replace('"', "'");
            let is_new = parts.iter().all(|known| known.to_lowercase() != text.to_lowercase());
            parts.extend((is_new && text.contains(char::is_alphabetic)).then_some(text));
        }
        (parts.len() <= MAX_PARTS).then_some(Self(parts))
    }

    pub fn question(&self, number: u32) -> Question {
        let schema = object_schema(&Vec::from_iter(self.0.iter().map(|part| (part.as_str(), LABEL_SCHEMA))), &[]);
        let prompt = format!("Parts:\n{}", self.0.join("\n"));
        Question::new(format!("what criterion {number} asks for"), LABEL, prompt).with_schema(schema)
    }

    /// Whether a reply says of every part that calls can show it.
    pub fn are_all_results(&self, reply: &str) -> bool {
        let labels = match last_object(reply) {
            Some(Value::Object(labels)) => labels,
            _ => Default::default(),
        };
        labels.len() >= self.0.len() && labels.values().all(|label| label == "results")
    }
}

/// A line that starts in lower case goes on from the one before.
fn starts_a_clause(previous: &str, word: &str, starts_a_line: bool) -> bool {
    previous.ends_with(['.', ';'])
        || (previous.ends_with(',') && word.chars().all(char::is_alphabetic))
        || word == "and"
        || (starts_a_line && !word.starts_with(char::is_lowercase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_examples_are_left_out() {
        let criterion = "Pads \"text\" to\r\nthe width, fast and\ttyped. Fast\n- Forbidden: `ljust`\nFor example:\n\n>>> pad('a', 2)\n'a '\n\
            pad('', 1) == ' ' # no loop";
        let parts =
            ["Pads 'text' to the width", "fast", "and typed", "- Forbidden: `ljust` pad('', 1) == ' ' # no loop"];
        assert_eq!(Parts::of(criterion).unwrap().0, parts);
    }
}
