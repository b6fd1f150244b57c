//! The readers in the SDK.

use std::collections::BTreeSet;

use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::inquiry::Grade;
use gitreins_policy::test_results::TestResults;
use gitreins_policy::testing::FakeRun;
use gitreins_policy::verdict::{Demands, ScoredVerdict, StandardVerdict};
use gitreins_policy::{Criteria, Finding, Reading, Reply, Route, Ruling, Status, Stop, Verdict};

pub fn work(criteria: &[&str]) -> FakeRun {
    FakeRun::new(criteria)
        .file("src/calc.py", "def add(a, b):\n    return a + b\n")
        .written("src/calc.py", "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    return a - b\n")
        .written("README.md", "# Calc\n\nUse subtract(a, b) to take b from a.\n")
        .ran("model", "pytest -q", 0, "2 passed in 0.01s\n")
}

/// A model's final message gives at most one finding for each criterion, and none for another.
pub fn reply(input: &[u8]) {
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

/// A verdict has one finding for each criterion. None is cited where there is no file and no step to refer to, and the
/// criteria have no word whose absence could matter.
pub fn evidence(input: &[u8]) {
    let reply = Reply { text: String::from_utf8_lossy(input).into(), finish: "stop".into() };
    let findings = |run: FakeRun| {
        let mut policy =
            StandardVerdict::default().for_review(Demands { allows_tests: false, ..Demands::at_least(Grade::Cited) });
        match policy.read(&run, &reply) {
            Reading::Decided(ruling) => ruling.findings,
            Reading::AskAgain(_) => {
                policy.salvage(&run, &Stop { reason: "time_cap".into(), message: String::new() }).findings
            }
        }
    };
    let criteria = ["subtract takes b from a", "the tests of subtract pass"];
    assert!(findings(work(&criteria)).iter().map(|finding| finding.criterion).eq([1, 2]));
    assert!(findings(FakeRun::new(&["?", "!"])).iter().all(|finding| finding.status != gitreins_policy::Status::Pass));
}

/// A criterion gets one route, and lint speaks of no other.
pub fn criterion(input: &[u8]) {
    let (run, mut policy) = (work(&[&String::from_utf8_lossy(input)]), StandardCriteria::default());
    assert!(policy.lint(&run).iter().all(|note| note.criterion == 1));
    assert_eq!(policy.plan(&run).expect("the default settings refuse no task").routes.len(), 1);
}

/// A new source file removes no assertion, and a deleted one adds no skip marker.
pub fn source(input: &[u8]) {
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
pub fn test_results(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for (output, truncated, report) in [(&*text, false, ""), (&text, true, ""), ("", false, &text)] {
        let results = TestResults::read("make test", output, truncated, &[report]);
        assert!(!results.to_string().is_empty());
        assert!(!results.only_missing_names || results.some_failed());
    }
}
