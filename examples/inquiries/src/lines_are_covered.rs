//! The tests must run each line that the change adds. The test command is expected to write `lcov.info`.

use gitreins_policy::criteria::changed_lines;
use gitreins_policy::inquiry::{RuleResult, RuleState, Trial};
use gitreins_policy::{Run, Side};

const RULE: &str = "lines-are-covered";

pub async fn check(run: &dyn Run) -> RuleResult {
    let Some(command) = run.test_command() else {
        return RuleResult::new(RULE, RuleState::Skipped, "there is no test command");
    };
    let tests =
        run.trial(&Trial::new("the tests, for their coverage", command, Side::Snapshot).reporting("lcov.info")).await;
    let Some(report) = tests.reports.first().filter(|_| tests.succeeded()) else {
        return RuleResult::new(RULE, RuleState::Doubted, "the tests failed, or wrote no lcov.info");
    };
    let mut missed = Vec::new();
    for change in run.changes() {
        let names_the_file = |line: &str| line.strip_prefix("SF:") == Some(&change.path);
        let Some(record) = report.text.split("end_of_record").find(|it| it.lines().any(names_the_file)) else {
            continue;
        };
        let added = changed_lines(run, &change.path).unwrap_or_default().added;
        let never_ran = added.iter().filter(|line| record.lines().any(|it| it == format!("DA:{},0", line.number)));
        missed.extend(never_ran.map(|line| format!("{}:{}", change.path, line.number)));
    }
    let detail =
        if missed.is_empty() { "each new line ran".into() } else { format!("no test runs {}", missed.join(", ")) };
    RuleResult::passed_if(missed.is_empty(), RULE, detail).with_proof(tests.proof())
}
