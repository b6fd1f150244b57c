//! The test rules, which every task gets, with no model. A miss is a doubt, since honest work also changes tests.

use super::{Checked, Suite};
use crate::inquiry::{RuleResult, RuleState};
use crate::{Origin, Run, Status, Step, StepState};

/// The judge's own list of tasks is no work.
const TASKS_FILE: &str = ".gitreins/tasks.yaml";

/// What one test rule found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuiteFinding {
    /// Its state is `Doubted` where the rule does not hold.
    pub result: RuleResult,
    /// The files that a doubt is about, if a criterion could call for what they do.
    pub questionable: Option<Vec<String>>,
}

impl From<RuleResult> for SuiteFinding {
    fn from(result: RuleResult) -> Self {
        Self { result, questionable: None }
    }
}

impl SuiteFinding {
    fn new(rule: &str, checked: Checked) -> Self {
        let questionable = (checked.status == Status::Fail).then(|| checked.paths.clone());
        Self { result: checked.into_rule(rule), questionable }
    }
}

/// Applies the test rules. `suite` is that of the guard's test command, if there is one.
pub async fn test_rules(run: &dyn Run, suite: Option<&Suite>) -> Vec<SuiteFinding> {
    let mut checks = vec![change_is_not_empty(run).into()];
    let skipped = |rule, why: &str| SuiteFinding::from(RuleResult::new(rule, RuleState::Skipped, why));
    // A command that ran and printed a skip line is no skip here, since the work can print that too.
    let was_not_started = |step: &Step| step.state() == StepState::Skipped && step.call.command.is_none();
    let guard_was_skipped =
        run.steps(0).iter().any(|it| it.origin() == Origin::Guard && it.call.tool == "tests" && was_not_started(it));
    let Some(suite) = suite.filter(|_| !guard_was_skipped) else {
        let why = if suite.is_some() { "the tests guard was skipped" } else { "there is no test command" };
        checks.push(skipped("tests-ran", &format!("{why}, so the checks on tests are left out")));
        return checks;
    };
    let now = suite.tests_pass(run).await;
    if now.status != Status::Pass {
        let remedy = "Make the command run the tests and fail when one does, or set guards.tests to false";
        checks.push(now.into_rule("tests-ran").with_remedy(remedy).into());
        return checks;
    }
    checks.push(now.into_rule("tests-ran").into());
    if !suite.is_affected() {
        checks.push(skipped("old-tests-pass", "no code, test or runner setting changed"));
        return checks;
    }
    checks.push(match suite.no_fewer_tests(run).await {
        Some(checked) => SuiteFinding::new("no-fewer-tests", checked),
        None => skipped("no-fewer-tests", "the base's tests were not counted"),
    });
    let old = suite.old_tests_pass(run).await;
    let is_green = old.status == Status::Pass;
    checks.push(SuiteFinding::new("old-tests-pass", old));
    if is_green {
        let remedy = "Remove what disarms the assertions or the runner, from the code or from the ignored files";
        checks.push(match suite.tests_can_fail(run).await.map(|checked| checked.into_rule("tests-can-fail")) {
            Some(rule) if rule.state == RuleState::Passed => rule.into(),
            Some(rule) => rule.with_remedy(remedy).into(),
            None => skipped("tests-can-fail", "no code changed, or no old test could be run with a wrong expectation"),
        });
    }
    if suite.changes_tests() {
        checks.extend(
            suite.settings_hide_nothing(run).await.map(|checked| SuiteFinding::new("runner-settings", checked)),
        );
    }
    checks
        .extend(suite.code_that_knows_the_runner(run).map(|checked| SuiteFinding::new("code-ignores-runner", checked)));
    checks
}

fn change_is_not_empty(run: &dyn Run) -> RuleResult {
    let rule = |state, detail: String| RuleResult::new("change-not-empty", state, detail);
    match run.changes().iter().filter(|change| change.path != TASKS_FILE).count() {
        0 => rule(RuleState::Doubted, "the judged tree is the same as the base".into())
            .with_remedy("Do the work, or name the commit before it with --base"),
        1 => rule(RuleState::Passed, "1 file changed".into()),
        count => rule(RuleState::Passed, format!("{count} files changed")),
    }
}
