use super::notes;

#[track_caller]
fn check(expected: &[&str], criteria: &[&str]) {
    for text in criteria {
        let notes = notes(1, text);
        assert_eq!(notes.iter().map(|note| &note.kind).collect::<Vec<_>>(), expected, "{text}");
        assert!(notes.iter().all(|note| note.rewrite.is_some() && note.severe == (note.kind == "open-ended")));
    }
}

#[test]
fn orders_without_an_end_are_open_ended() {
    check(
        &["open-ended"],
        &[
            "write an audit table",
            "Produce a short report on the slow queries.",
            "measure wall clock before/after",
            "Benchmark the parser",
            "run the suite and make sure tests pass",
            "Make sure all tests pass",
            "Run tests",
            "investigate why the build is slow",
            "review error logs",
            "Audit all error handling",
            "improve performance",
            "the app is production ready",
            "Clean up the module",
            "the parser handles all edge cases",
            "start-up is as fast as possible",
        ],
    );
}

#[test]
fn several_claims_are_compound() {
    check(
        &["compound"],
        &[
            "a known id returns the user; an unknown id returns 404",
            "subtract works and the README describes it",
            "The flag is parsed. It appears in the help.",
            "grep finds the flag AND make succeeds",
            "suite green, types clean",
        ],
    );
    let rewrite = notes(1, "add(1; 2) returns 3, and the README shows `a; b`").remove(0).rewrite.unwrap();
    assert_eq!(rewrite, "one criterion each: \"add(1; 2) returns 3\", \"the README shows `a; b`\"");
    let rewrite = notes(1, "top returns [1, 2; 3], and the README shows it").remove(0).rewrite.unwrap();
    assert_eq!(rewrite, "one criterion each: \"top returns [1, 2; 3]\", \"the README shows it\"");
}

#[test]
fn other_systems_are_external() {
    check(
        &["external"],
        &[
            "the commit is pushed to origin/main",
            "CI is green",
            "The PR is merged",
            "the service is deployed to staging",
            "the package is published on PyPI",
            "https://example.com/health returns 200",
            "/home/ana/data/big.csv loads",
        ],
    );
}

#[test]
fn bounded_single_claims_are_left_alone() {
    check(
        &[],
        &[
            "subtract returns the difference of its two arguments",
            "the test suite passes",
            "run `make test` and make sure it passes",
            "audit log records each login",
            ".profile exports EDITOR for login shells",
            "Audit trail entries carry the user id",
            "Measure latency in the handler and export it as a histogram",
            "evaluate returns 0 for an empty list",
            "profile page displays the avatar",
            "compare(a, b) orders by date",
            "review comments are sorted by date",
            "create a report endpoint",
            "write a summary to docs/summary.md",
            "refactor the parser into two modules",
            "the error says 'Run the suite first; it is quick'",
            "--help exits 0 and prints usage",
            "the reader and the writer use one constant",
            "after make clean, the cache is empty",
            "if the file is missing, the command exits 2",
            "the trailer names J. Smith, e.g. J. Smith <j@example.com>",
            "README.md links to https://example.com/docs",
            "http://localhost:8080/health returns 200",
            "the CI file is valid YAML",
        ],
    );
}

#[test]
fn a_pipe_that_hides_the_exit_code_is_noted() {
    let rewrite = |command| super::hidden_exit(1, command).and_then(|note| note.rewrite);
    for command in ["pytest 2>&1 | tail -1", "pytest || true"] {
        assert_eq!(rewrite(command).as_deref(), Some("`pytest` exits 0"));
    }
    for command in ["pytest", "calc | grep -q 3", "set -o pipefail; pytest | tail", "grep -E 'a|b' log"] {
        assert_eq!(rewrite(command), None, "{command}");
    }
}
