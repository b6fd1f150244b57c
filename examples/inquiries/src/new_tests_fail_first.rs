//! The change's tests must fail on the base's code.

use gitreins_policy::inquiry::{Content, RuleResult, RuleState, Trial};
use gitreins_policy::{Run, Side};

const RULE: &str = "new-tests-fail-first";

pub async fn check(run: &dyn Run) -> RuleResult {
    let Some(command) = run.test_command() else {
        return RuleResult::new(RULE, RuleState::Skipped, "there is no test command");
    };
    let tests = run.changes().into_iter().filter(|change| change.path.starts_with("tests/"));
    let base = Trial::new("the new tests on the base's code", &command, Side::Base);
    let before =
        run.trial(&tests.fold(base, |trial, test| trial.with(test.path, Content::Copied(Side::Snapshot)))).await;
    // A command that fails in every trial shows nothing.
    let after = run.trial(&Trial::new("the tests on the new code", &command, Side::Snapshot)).await;
    let (state, detail) = match (after.succeeded(), before.failed()) {
        (true, true) => (RuleState::Passed, "fails on the base's code, and passes on the new"),
        (true, false) if before.succeeded() => (RuleState::Failed, "passes on the base's code too"),
        _ => (RuleState::Doubted, "gave no clear result in a trial"),
    };
    RuleResult::new(RULE, state, format!("`{command}` {detail}")).with_proof(before.proof()).with_proof(after.proof())
}
