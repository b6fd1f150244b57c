//! Tells a file's tests from its code, and puts another file's tests in their place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::outline::{Regions, captured};
use super::{Function, SourceFile, TestDefinition, holds, insert, replace};
use crate::inquiry::Splice;
use crate::source::paths::is_test;
use crate::source::{Grammar, QueryMatch, split_at_commas};

/// A Python class, or a Rust `mod` or `impl`.
#[derive(Clone, Debug)]
pub struct Block {
    header: Range<usize>,
    body: Range<usize>,
}

impl SourceFile {
    /// Puts the test items of `other` in the place of this file's, each at the end of the module or `impl` that
    /// `other` has it in. `None` if this file lacks that block.
    pub fn with_tests_of(&self, other: &Self) -> Option<Vec<Splice>> {
        let mut added = BTreeMap::<usize, String>::new();
        for item in &other.test_items {
            let text = added.entry(self.end_of_block(&other.blocks_around(item))?).or_default();
            text.extend(["\n", other.slice(item), "\n"]);
        }
        let mut splices: Vec<_> = self.test_items.iter().map(|item| replace(item.clone(), "")).collect();
        splices.extend(added.into_iter().map(|(at, text)| insert(at, text)));
        splices.sort_by_key(|splice| (splice.start, splice.end));
        Some(splices)
    }

    /// The words of their headers, from the outermost.
    fn blocks_around(&self, range: &Range<usize>) -> Vec<&str> {
        let around = self.blocks.iter().filter(|block| holds(&block.body, range));
        around.flat_map(|block| self.slice(&block.header).split_whitespace()).collect()
    }

    fn end_of_block(&self, headers: &[&str]) -> Option<usize> {
        if headers.is_empty() {
            // `unittest.main()` finds only the tests above it.
            let main = self.statements.iter().rfind(|statement| self.slice(statement).starts_with("if __name__"));
            return Some(main.map_or(self.text.len(), |statement| statement.start));
        }
        let test_items = Regions(self.test_items.clone());
        // A block that is never closed may end with a test item.
        let kept = self.blocks.iter().filter(|block| !test_items.hold(&(block.body.end - 1..block.body.end)));
        let mut ending_so =
            kept.filter(|block| self.slice(&block.header).split_whitespace().last() == headers.last().copied());
        ending_so.find(|block| self.blocks_around(&block.body) == headers).map(|block| block.body.end - 1)
    }

    /// Also extends the range of each of Rust's `functions` over its attributes. `bodies` are those of `functions`.
    pub(super) fn read_tests(&mut self, matches: &[QueryMatch], functions: &mut [Function], bodies: &Regions) {
        let block = |(range, found): (Range<usize>, &QueryMatch)| {
            found.get("body").map(|body| Block { header: range.start..body.start, body })
        };
        self.blocks = captured(matches, "block").filter_map(block).collect();
        let statements = captured(matches, "statement").map(|(range, _)| range);
        self.statements = statements.filter(|range| !bodies.hold(range)).collect();
        if self.grammar == Grammar::Rust {
            return self.read_rust_tests(functions);
        }

        let in_test_file = is_test(&self.path);
        let called = captured(matches, "test").filter_map(|(range, found)| {
            Some(TestDefinition { name: self.name(found), range, body: found.get("body")? })
        });
        let defined = functions.iter().filter(|it| !bodies.hold(&it.range) && self.is_a_test(it, in_test_file));
        self.tests = defined.map(test_of).chain(called).collect();

        let groups: Vec<_> = captured(matches, "group").map(|(range, _)| range.start).collect();
        let is_for_tests = |statement: &&Range<usize>| {
            let next = self.tests.get(self.tests.partition_point(|test| test.range.start < statement.start));
            let first = next.filter(|test| holds(statement, &test.range));
            // Elsewhere, a statement that only holds a test may be a whole module in a closure.
            let is_own = |test: &TestDefinition| {
                in_test_file || test.range.start == statement.start || self.is_in_a_test_class(&test.range)
            };
            groups.binary_search(&statement.start).is_ok() || first.is_some_and(is_own)
        };
        self.test_items = self.statements.iter().filter(is_for_tests).cloned().collect();
    }

    fn is_a_test(&self, function: &Function, in_test_file: bool) -> bool {
        match self.grammar {
            Grammar::Python if function.name.starts_with("test") && !function.is_expression => {
                // Code has names such as `test_connection` too.
                let is_placed =
                    || self.is_in_a_test_class(&function.range) || self.blocks_around(&function.range).is_empty();
                in_test_file || (self.slice(&function.body).contains("assert") && is_placed())
            }
            Grammar::Go if self.path.ends_with("_test.go") && function.name != "TestMain" => {
                let rest = ["Test", "Fuzz", "Example"].iter().find_map(|start| function.name.strip_prefix(start));
                rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
            }
            _ => false,
        }
    }

    fn is_in_a_test_class(&self, range: &Range<usize>) -> bool {
        self.blocks
            .iter()
            .find(|block| holds(&block.body, range))
            .is_some_and(|it| self.slice(&it.header).contains("Test"))
    }

    fn read_rust_tests(&mut self, functions: &mut [Function]) {
        let (mut items, mut attributes) = (Vec::new(), Vec::<Range<usize>>::new());
        // By where each item starts without its attributes: where it starts with them, and whether it is a test.
        let mut marked = BTreeMap::new();
        for statement in &self.statements {
            let text = self.slice(statement);
            if text.starts_with("#[") {
                attributes.push(statement.clone());
                continue;
            }
            let start = attributes.first().unwrap_or(statement).start;
            let has = |is_wanted: fn(&str) -> bool| attributes.iter().any(|it| is_wanted(self.slice(it)));
            let is_a_test = has(marks_a_test);
            let is_a_macro = text.split_once('!').is_some_and(|(name, _)| !name.contains([' ', '\n', '(']));
            if is_a_test || has(is_only_for_tests) || (is_a_macro && text.contains("#[test]")) {
                let semicolon = self.text.as_bytes().get(statement.end) == Some(&b';');
                items.push(self.with_doc_comments(start)..statement.end + usize::from(semicolon));
            }
            marked.insert(statement.start, (start, is_a_test));
            attributes.clear();
        }
        self.test_items = Regions::outermost(items.into_iter()).0;
        for function in functions {
            let Some(&(start, is_a_test)) = marked.get(&function.range.start) else { continue };
            function.range.start = start;
            self.tests.extend(is_a_test.then(|| test_of(function)));
        }
    }

    /// A doc comment that is left with no item does not build.
    fn with_doc_comments(&self, mut start: usize) -> usize {
        loop {
            let before = self.slice(&(0..start)).trim_end();
            let line = self.line_start(before.len());
            if !before[line..].trim_start().starts_with("///") {
                return start;
            }
            start = line;
        }
    }
}

fn test_of(function: &Function) -> TestDefinition {
    TestDefinition { name: function.name.clone(), range: function.range.clone(), body: function.body.clone() }
}

/// Such as `#[test]`, `#[tokio::test(flavor = "multi_thread")]` or `#[rstest]`.
fn marks_a_test(attribute: &str) -> bool {
    let path = attribute[2..].split(['(', ']', '=']).next().unwrap_or_default().trim();
    let name = path.rsplit(':').next().unwrap_or(path);
    name.ends_with("_test") || ["test", "rstest", "proptest", "test_case", "quickcheck"].contains(&name)
}

/// Such as `#[cfg(test)]` or `#[cfg(all(unix, test))]`.
fn is_only_for_tests(attribute: &str) -> bool {
    let attribute: String = attribute.split_whitespace().collect();
    let conditions = attribute.strip_prefix("#[cfg(all(").and_then(|rest| rest.strip_suffix("))]")).unwrap_or_default();
    attribute == "#[cfg(test)]"
        || split_at_commas(conditions, false).into_iter().any(|part| &conditions[part] == "test")
}
