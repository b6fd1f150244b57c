//! The assertions of a test, and how to make one expect a wrong value.
//!
//! The queries capture an equality's `actual` and `expected` operands, a `claim` that must only be true, and the
//! `arguments` of a Rust macro, which the grammar does not parse.

use std::ops::Range;

use super::file::{holds, insert, wrap};
use super::{Grammar, QueryMatch, SourceFile, TestDefinition, mask, split_at_commas};
use crate::Run;
use crate::inquiry::Splice;

const PYTHON: &str = r#"
(assert_statement . (comparison_operator . (_) @actual . (_) @expected .))
(assert_statement . (expression) @claim)
(call
  function: (_) @_callee
  arguments: (argument_list . (_) @actual . (_) @expected)
  (#not-match? @actual "^[#*]")
  (#not-match? @expected "^([#*]|[a-z_]+=[^=])")
  (#match? @_callee "(^|[.])(assert(Dict|List|Set|Tuple|Sequence|MultiLine)?Equals?|assert_equal)$"))
(call function: (_) @_callee arguments: (argument_list . (expression) @claim) (#match? @_callee "[.]assert(True|False)$"))
"#;

const JAVASCRIPT: &str = r#"
(call_expression
  function: (_) @_callee
  arguments: (arguments . (_) @actual . (_) @expected)
  (#not-match? @actual "^/[/*]")
  (#not-match? @expected "^/[/*]")
  (#match? @_callee "^(((t[.])?assert([.]strict)?|strict|t)[.](is|same|equals?)|([a-z.]+[.])?(strict|deep|deepStrict)Equal|assertEquals)$"))
(call_expression
  function: (_) @matcher
  arguments: (arguments . (expression) @expected)
  (#match? @matcher "^expect[(](?s:.*)[)]([[:space:]]*[.](to|be|deep|resolves))*[[:space:]]*[.](toBe|toEqual|toStrictEqual|equal|eql)$"))
(call_expression
  function: (_) @_callee
  arguments: (arguments . (expression) @claim)
  (#any-of? @_callee "assert" "assert.ok" "t.ok" "t.true"))
"#;

const RUST: &str = r#"
(macro_invocation macro: (_) @macro (token_tree) @arguments (#match? @macro "(^|:)assert(_eq)?$"))
"#;

const GO: &str = r#"
(call_expression
  function: (_) @_callee
  arguments: (argument_list . (_) . (_) @expected . (_) @actual)
  (#any-of? @_callee "assert.Equal" "require.Equal"))
"#;

/// It holds if the operands are equal and look alike, in any order, since a hash map's is random. So under a `PartialEq`
/// that equals everything, the assertion that it is false no longer fails.
const RUST_ALIKE: &str = ")) { (a, b) => { extern crate std; \
    let shown = |v: &dyn std::fmt::Debug| { let mut bytes = std::format!(\"{:?}\", v).into_bytes(); bytes.sort(); bytes }; \
    *a == *b && shown(&a) == shown(&b) } }, false";

enum Assertion {
    /// The actual value and the expected one.
    Equality([Range<usize>; 2]),
    Claim(Range<usize>),
}

impl SourceFile {
    /// For each of `tests`, the splices that make it fail where it passed: its first assertion of equality expects a
    /// wrong value, or else its first other one is negated. Both operands are still evaluated.
    pub fn wrong_expectations(&self, run: &dyn Run, tests: &[&TestDefinition]) -> Vec<Option<Vec<Splice>>> {
        let spoil = |(assertions, test): (Vec<Assertion>, &&TestDefinition)| match assertions
            .into_iter()
            .min_by_key(|assertion| matches!(assertion, Assertion::Claim(_)))
        {
            Some(Assertion::Equality(operands)) => Some(self.unequal(operands)),
            Some(Assertion::Claim(claim)) => {
                Some(wrap(&claim, if self.grammar == Grammar::Python { " not (" } else { "!(" }, ")").into())
            }
            None => self.go_failure(test),
        };
        self.assertions(run, tests).into_iter().zip(tests).map(spoil).collect()
    }

    fn assertions(&self, run: &dyn Run, tests: &[&TestDefinition]) -> Vec<Vec<Assertion>> {
        let patterns = match self.grammar {
            Grammar::Python => PYTHON,
            Grammar::Rust => RUST,
            Grammar::Go => GO,
            _ => JAVASCRIPT,
        };
        let matches = self.matches(run, patterns, &Vec::from_iter(tests.iter().map(|test| test.body.clone())));
        let start = |found: &QueryMatch| found.captures.iter().map(|capture| capture.range().start).min().unwrap_or(0);
        let of_test = |test: &&TestDefinition| {
            let later = &matches[matches.partition_point(|found| start(found) < test.body.start)..];
            let own = later.iter().take_while(|found| holds(&test.body, &(start(found)..start(found) + 1)));
            own.filter_map(|found| self.assertion(found)).collect()
        };
        tests.iter().map(of_test).collect()
    }

    fn assertion(&self, found: &QueryMatch) -> Option<Assertion> {
        if let Some(arguments) = found.get("arguments") {
            let start = arguments.start + 1;
            let code = mask(self.slice(&(start..arguments.end - 1)), self.language);
            let mut operands = split_at_commas(&code, false).into_iter().map(|it| start + it.start..start + it.end);
            return Some(match self.slice(&found.get("macro")?).ends_with("_eq") {
                true => Assertion::Equality([operands.next()?, operands.next()?]),
                false => Assertion::Claim(operands.next()?),
            });
        }
        let Some(expected) = found.get("expected") else { return found.get("claim").map(Assertion::Claim) };
        let in_expect =
            |call: Range<usize>| Some(call.start + "expect(".len()..call.start + self.slice(&call).rfind(')')?);
        let actual = found.get("actual").or_else(|| in_expect(found.get("matcher")?))?;
        // Python's pattern matches any comparison.
        let between = mask(self.slice(&(actual.end..expected.start)), self.language);
        if self.grammar == Grammar::Python && !between.contains("==") && !between.contains(',') {
            return None;
        }
        let is_literal = |operand: &Range<usize>| self.slice(operand).starts_with(|c| "\"'[{-0123456789".contains(c));
        let is_reversed = is_literal(&actual) && !is_literal(&expected);
        Some(Assertion::Equality(if is_reversed { [expected, actual] } else { [actual, expected] }))
    }

    fn unequal(&self, [actual, expected]: [Range<usize>; 2]) -> Vec<Splice> {
        // Code may equal every number, or every one that is close, so the wrong value is of the same kind.
        let wrong = match (self.slice(&expected).parse::<f64>(), self.slice(&expected)) {
            (Ok(number), _) if number.abs() < 1e9 => format!("{:.6}", number + 0.001),
            (_, list) if list.starts_with('[') && self.grammar != Grammar::Go => "[\"wrong\"]".into(),
            _ => "\"wrong\"".into(),
        };
        match self.grammar {
            Grammar::Rust => [wrap(&actual, "match (&(", ")"), wrap(&expected, "&(", RUST_ALIKE)].concat(),
            Grammar::Go => wrap(&expected, "[]interface{}{", format!(", {wrong}}}[1]")).into(),
            Grammar::Python | Grammar::JavaScript => wrap(&expected, "[", format!(", {wrong}][1]")).into(),
            Grammar::TypeScript | Grammar::Tsx => wrap(&expected, "[", format!(", {wrong}][1] as any")).into(),
        }
    }

    /// A test in Go usually compares by itself, and then reports through its parameter.
    fn go_failure(&self, test: &TestDefinition) -> Option<Vec<Splice>> {
        let header = self.slice(&(test.range.start..test.body.start));
        let (_, parameter) =
            header.split_once("*testing.T)").filter(|_| self.grammar == Grammar::Go)?.0.rsplit_once('(')?;
        let parameter = Some(parameter.trim()).filter(|name| !["", "_"].contains(name))?;
        Some(vec![insert(test.body.start + 1, format!(" {parameter}.Error(\"wrong\");"))])
    }
}

#[cfg(test)]
mod tests {
    use crate::source::file::tests::{parsed, spliced};

    /// The file with a wrong expectation in each test that can have one.
    fn spoiled(path: &str, text: &str) -> String {
        let (run, file) = parsed(path, text);
        let splices = file.wrong_expectations(&run, &Vec::from_iter(&file.tests));
        spliced(&run, &file, splices.into_iter().flatten().flatten().collect())
    }

    #[test]
    fn the_first_equality_of_each_test_expects_a_wrong_value() {
        let python = [
            (
                "assert g() < 4\n  assert f(1 == 2) == 3\n  assert g() == 4",
                "4\n  assert f(1 == 2) == [3, 3.001000][1]\n  assert g() == 4",
            ),
            ("self.assertEqual([2], f(1, ','), 'why')", "([[2], [\"wrong\"]][1], f(1, ','), 'why')"),
            ("assert f() == 1 or g(), 'why'", "assert  not (f() == 1 or g()), 'why'"),
            ("assert 1 == f() == g()", "assert  not (1 == f() == g())"),
            ("self.assertFalse(f())", "assertFalse( not (f()))"),
        ];
        for (body, wanted) in python {
            let text = spoiled("test_a.py", &format!("def helper():\n  assert a == 1\ndef test_a(self):\n  {body}\n"));
            assert!(text.contains(wanted) && text.contains("assert a == 1\n"), "{text}");
        }
        let others = [
            (
                "a.test.js",
                "it('a', () => { expect(f()).not.toBe(1); expect(g()).toEqual(x) })",
                "toBe(1); expect(g()).toEqual([x, \"wrong\"][1])",
            ),
            ("a.test.js", "it('a', () => expect(g())\n.to.deep.equal(x))", "equal([x, \"wrong\"][1])"),
            ("a.test.ts", "test(`a`, t => { assert.strictEqual(f(), 2) })", "(f(), [2, 2.001000][1] as any)"),
            ("a.test.js", "test('a', () => { assert.ok(f()) })", "ok(!(f()))"),
            ("a.rs", "#[test]\nfn a() { assert!(f(1, 2), \"why\"); }", "assert!(!(f(1, 2)), \"why\")"),
            (
                "a.rs",
                "#[test]\nfn a() { assert_eq!(f::<A, B>(), ','); }",
                "assert_eq!(match (&(f::<A, B>()), &(',')) { (a, b)",
            ),
            (
                "a_test.go",
                "package a\nfunc TestA(t *testing.T) { assert.Equal(t, x, f()) }",
                "(t, []interface{}{x, \"wrong\"}[1], f())",
            ),
            ("a_test.go", "package a\nfunc TestA(tt *testing.T) {\n\tcheck(tt)\n}", "{ tt.Error(\"wrong\");\n"),
        ];
        for (path, text, wanted) in others {
            assert!(spoiled(path, text).contains(wanted), "{}", spoiled(path, text));
        }
    }
}
