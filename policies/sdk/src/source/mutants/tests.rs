//! What the mutants are. `tests/e2e/mutants.rs` builds and runs them.

use super::MutantKind::{self, Condition, DroppedCall, EmptyBody, Literal, Operator, WrongResult};
use crate::source::file::tests::{parsed, spliced};

/// The mutants of these lines, each with its description.
fn mutants(path: &str, text: &str, lines: std::ops::RangeInclusive<u32>) -> Vec<(MutantKind, String)> {
    let (run, file) = parsed(path, text);
    let mutants = file.mutants(&run, &[file.lines(lines)]);
    for mutant in &mutants {
        let mutated = spliced(&run, &file, mutant.splices.clone());
        assert!(mutated != text && !parsed(path, &mutated).1.has_errors, "{mutated}");
    }
    mutants.into_iter().map(|mutant| (mutant.kind, mutant.description.replace(path, ""))).collect()
}

#[test]
fn the_changed_lines_have_mutants_of_every_kind() {
    let text = "def f(a: Literal[7]):\n    'Adds.'\n    if a is not None:\n        log('a')\n    return a + 1\n\ndef g():\n    return 2\n";
    let wanted = [
        (WrongResult, ":1 with `f` giving a wrong value"),
        (Condition, ":3 as `if not (a is not None):`"),
        (Condition, ":3 as `if False and (a is not None):`"),
        (Operator, ":3 as `if a is None:`"),
        (Operator, ":5 as `return a - 1`"),
        (Literal, ":4 as `log('XXa')`"),
        (Literal, ":5 as `return a + 2`"),
        (DroppedCall, ":4 without `log('a')`"),
        (EmptyBody, ":1 with `f` doing nothing"),
    ];
    assert_eq!(mutants("a.py", text, 1..=6), wanted.map(|(kind, text)| (kind, text.to_owned())));
}

#[test]
fn each_language_has_mutants_of_every_kind() {
    let script = "function f(a) { if (a > 1) log(a); return a; }";
    let files = [
        ("a.js", script),
        ("a.ts", script),
        ("a.tsx", script),
        ("a.rs", "fn f(a: u8) -> u8 { if a > 1 { log(a); } a }"),
        ("a.go", "package a\nfunc f(a int) int { if a > 1 { log(a) }; return a }\n"),
    ];
    for (path, text) in files {
        let kinds: Vec<_> = mutants(path, text, 1..=2).into_iter().map(|(kind, _)| kind).collect();
        assert_eq!(kinds, [WrongResult, Condition, Condition, Operator, Literal, DroppedCall, EmptyBody], "{path}");
    }
}

#[test]
fn imports_types_and_tests_have_no_mutants() {
    let files = [
        ("a.py", "import a\nif __name__ == '__main__':\n    pass\ndef test_a():\n    assert f(1) == 2\n"),
        ("a.ts", "import a from 'a';\nconst b = require('b');\ntype C = 'c' | 1;\nit('a', () => { f(1); });\n"),
        ("a.rs", "#[doc = \"a\"]\nstruct A([u8; 4]);\n#[cfg(test)]\nmod tests { fn f() -> u8 { 1 } }\n"),
        ("a.go", "package a\nimport \"os\"\ntype A struct { B [4]int \"tag\" }\n"),
    ];
    for (path, text) in files {
        assert_eq!(mutants(path, text, 1..=9), [], "{path}");
    }
}

#[test]
fn a_rust_function_with_no_known_value_crashes() {
    let (run, file) = parsed("a.rs", "fn f() -> Total { make() }\nfn g() -> Option<Total> { make() }\n");
    let found: Vec<_> = file.mutants(&run, &[file.lines(1..=2)]).iter().map(|it| (it.kind, it.crashes)).collect();
    assert_eq!(found, [(EmptyBody, true), (EmptyBody, false)]);
}
