//! Faults to put into code, one at a time, to learn whether its tests notice.

mod expressions;
mod go;
mod javascript;
mod python;
mod rust;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::file::insert;
use super::{Function, Grammar, SourceFile};
use crate::Run;
use crate::inquiry::Splice;

/// The message with which a function fails after [`SourceFile::crash`].
pub const CRASH_MESSAGE: &str = "gitreins made this function fail";

/// One fault in one file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mutant {
    /// What is wrong.
    pub kind: MutantKind,
    /// In order. [`SourceFile::edit`] makes a trial's edit of them.
    pub splices: Vec<Splice>,
    /// Such as ``calc.py:6 as `return a + b` ``.
    pub description: String,
    /// From 1.
    pub line: u32,
    /// The name of the function that holds it.
    pub function: Option<String>,
    /// The function fails whenever it is called, so a test that asserts nothing catches it too.
    pub crashes: bool,
}

/// The kinds of mutant. Only `EmptyBody` is sure to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MutantKind {
    /// Whatever a function returns is wrong, but of the same type where that can be done, and never missing. In Rust
    /// and Go, only functions that return numbers, text, booleans or collections have one.
    WrongResult,
    /// The condition of an `if` is negated, or never holds.
    Condition,
    /// A comparison, or an arithmetic or logical operator, is another.
    Operator,
    /// A number, a boolean or a string is another.
    Literal,
    /// A call whose result is not used is left out.
    DroppedCall,
    /// A function returns at once, with nothing or a zero value. Where its type allows neither, it crashes.
    EmptyBody,
}

impl SourceFile {
    /// The mutants of the code in `ranges`, ordered by kind. Each function that they touch has at least one.
    pub fn mutants(&self, run: &dyn Run, ranges: &[Range<usize>]) -> Vec<Mutant> {
        let mut mutants = self.expression_mutants(run, ranges);
        for function in self.functions_at(ranges) {
            let (wrong_result, early_return) = match self.grammar {
                Grammar::Python => (python::wrong_result(self, function), Some(python::early_return(self, function))),
                Grammar::Rust => (rust::wrong_result(self, function), rust::early_return(self, function)),
                Grammar::Go => (go::wrong_result(self, function), Some(go::early_return(self, function))),
                _ => (javascript::wrong_result(self, function), javascript::early_return(self, function)),
            };
            let line = self.line_of(function.header.start);
            let mutant = |kind, mut splices: Vec<Splice>, fault: &str| {
                splices.sort_by_key(|splice| (splice.start, splice.end));
                let description = format!("{}:{line} with `{}` {fault}", self.path, function.name);
                Mutant { kind, splices, description, line, function: Some(function.name.clone()), crashes: false }
            };
            let wrong_result = wrong_result.filter(|_| function.returns_value);
            mutants
                .extend(wrong_result.map(|splices| mutant(MutantKind::WrongResult, splices, "giving a wrong value")));
            mutants.push(match early_return {
                Some(splices) => mutant(MutantKind::EmptyBody, splices, "doing nothing"),
                None => {
                    Mutant { crashes: true, ..mutant(MutantKind::EmptyBody, vec![self.crash(function)], "failing") }
                }
            });
        }
        mutants.sort_by_key(|mutant| mutant.kind);
        mutants
    }

    /// Makes `function` fail with [`CRASH_MESSAGE`] when it is called. The file still builds.
    pub fn crash(&self, function: &Function) -> Splice {
        match self.grammar {
            Grammar::Python => python::crash(self, function),
            Grammar::Rust => first_statement(function, &format!("if true {{ panic!(\"{CRASH_MESSAGE}\"); }}")),
            Grammar::Go => first_statement(function, &format!("if true {{ panic(\"{CRASH_MESSAGE}\") }};")),
            _ => javascript::crash(function),
        }
    }
}

/// Puts `statement` first in a body with braces.
fn first_statement(function: &Function, statement: &str) -> Splice {
    insert(function.preamble_end.unwrap_or(function.body.start + 1), format!(" {statement} "))
}
