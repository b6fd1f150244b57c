//! Fuzz targets. Each takes any bytes, and panics if the code under test panics or breaks a promise.
//!
//! The script `run` puts one under libFuzzer, and a test runs each on seeded changes to its samples.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use gitreins_core::run::Recording;
use gitreins_core::stored::journal::whole_lines;
use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::test_results::TestResults;
use gitreins_policy::testing::FakeRun;
use gitreins_policy::verdict::{ScoredVerdict, StandardVerdict};
use gitreins_policy::{Criteria, Finding, Reading, Reply, Route, Ruling, Status, Stop, Verdict};

/// Something to fuzz.
pub struct Target {
    /// What `run` calls it.
    pub name: &'static str,
    /// Tries one input.
    pub check: fn(&[u8]),
    /// The folder of its samples, from the repository's root.
    folder: &'static str,
}

/// Every target.
pub const TARGETS: [Target; 5] = [
    Target { name: "criterion", check: criterion, folder: "tests/fuzz/samples/criterion" },
    Target { name: "journal", check: journal, folder: "tests/fixtures/release-0.1.0/git-folder/runs" },
    Target { name: "reply", check: reply, folder: "tests/fuzz/samples/reply" },
    Target { name: "source", check: source, folder: "tests/fuzz/samples/source" },
    Target { name: "test-results", check: test_results, folder: "policies/sdk/src/test_results/tests" },
];

impl Target {
    /// Realistic inputs to start from, in a fixed order.
    pub fn samples(&self) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(self.folder);
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().filter(|path| path.is_file()).map(|path| fs::read(path).unwrap()).collect()
    }
}

fn work(criteria: &[&str]) -> FakeRun {
    FakeRun::new(criteria)
        .file("src/calc.py", "def add(a, b):\n    return a + b\n")
        .written("src/calc.py", "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return a - b\n")
        .written("README.md", "# Calc\n\nUse subtract(a, b) to take b from a.\n")
        .ran("model", "pytest -q", 0, "2 passed in 0.01s\n")
}

/// A model's final message gives at most one finding for each criterion, and none for another.
fn reply(input: &[u8]) {
    let run = work(&["subtract takes b from a", "the tests of subtract pass"]);
    let reply = Reply { text: String::from_utf8_lossy(input).into(), finish: "stop".into() };
    let check = |Ruling { findings, score, .. }| {
        let mut open = BTreeSet::from([1, 2]);
        assert!(findings.iter().all(|finding| open.remove(&finding.criterion)), "{findings:?}");
        assert!(score.is_none_or(|score| (0.0..=1.0).contains(&score)), "{score:?}");
    };
    let policies: [&mut dyn Verdict; 2] = [&mut StandardVerdict::default(), &mut ScoredVerdict::default()];
    for policy in policies {
        check(match policy.read(&run, &reply) {
            Reading::Decided(ruling) => ruling,
            Reading::AskAgain(_) => policy.salvage(&run, &Stop { reason: "time_cap".into(), message: String::new() }),
        });
    }
}

/// A criterion gets one route, and lint speaks of no other.
fn criterion(input: &[u8]) {
    let (run, mut policy) = (work(&[&String::from_utf8_lossy(input)]), StandardCriteria::default());
    assert!(policy.lint(&run).iter().all(|note| note.criterion == 1));
    assert_eq!(policy.plan(&run).expect("the default settings refuse no task").routes.len(), 1);
}

/// A new source file removes no assertion, and a deleted one adds no skip marker.
fn source(input: &[u8]) {
    for path in ["test_calc.py", "calc.rs", "calc.test.js", "calc_test.go"] {
        let added = FakeRun::new(&["no assertions are removed", "no skip markers are added"]).written(path, input);
        let deleted = FakeRun::new(&["no skip markers are added", "no assertions are removed"]).file(path, input);
        for run in [added, deleted.deleted(path)] {
            let routes = StandardCriteria::default().plan(&run).expect("the default settings refuse no task").routes;
            assert!(!matches!(routes[0], Route::Decided(Finding { status: Status::Fail, .. })), "{path}: {routes:?}");
        }
    }
}

/// A test runner's output or report can be read and summed up.
fn test_results(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for (output, truncated, report) in [(&*text, false, ""), (&text, true, ""), ("", false, &text)] {
        let results = TestResults::read("make test", output, truncated, &[report]);
        assert!(!results.to_string().is_empty());
        assert!(!results.only_missing_names || results.some_failed());
    }
}

/// A journal is read or refused. One that is read has an entry for each whole line after the first.
fn journal(input: &[u8]) {
    if let Ok(recording) = Recording::parse(input) {
        let lines = whole_lines(input).iter().filter(|byte| **byte == b'\n').count();
        assert_eq!(recording.entries.len() + 1, lines);
    }
}
