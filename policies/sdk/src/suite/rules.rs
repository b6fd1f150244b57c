//! The test rules, which every task gets, with no model. A miss is a doubt, since honest work also changes tests.

use super::command::Named;
use super::references::References;
use super::split::Split;
use super::{ExperimentResult, Leave, OtherCheck, Settings, Suite};
use crate::inquiry::{RuleResult, RuleState};
use crate::text::some_of;
use crate::{Origin, Run, Side, Status, Step};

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
    /// A failure that names no file is one that no criterion can call for, and gets `remedy`.
    fn new(rule: &str, experiment: ExperimentResult, remedy: &str) -> Self {
        let questionable =
            Some(experiment.paths.clone()).filter(|paths| experiment.status == Status::Fail && !paths.is_empty());
        let mut result = experiment.into_rule(rule);
        if result.state != RuleState::Passed {
            result.remedy.get_or_insert(remedy.into());
        }
        Self { result, questionable }
    }

    fn skipped(rule: &str, why: &str) -> Self {
        RuleResult::new(rule, RuleState::Skipped, why).into()
    }
}

const RUN_AGAIN: &str = "Make the command pass in a fresh copy of the work, and judge again";

/// Applies the test rules to the `tests` guard's command, and to the other guards' and `criteria_commands`.
pub async fn test_rules(
    run: &dyn Run,
    criteria_commands: &[String],
    leave: &Leave,
    settings: &Settings,
) -> Vec<SuiteFinding> {
    let steps = run.steps(0);
    let guards = || steps.iter().filter(|step| step.origin() == Origin::Guard);
    // A command that ran and printed a skip line is no skip here, since the work can print that too.
    let guard_ran = |command: &String| {
        let is_its_run = |step: &Step| {
            step.call.command.as_deref().is_some_and(|it| step.call.tool == "tests" || it.trim() == command.trim())
        };
        guards().any(is_its_run)
    };
    let test_command = run.test_command().filter(guard_ran);
    let others = guards().filter(|step| step.call.tool != "tests" && step.exit_code == Some(0));
    let mut checks: Vec<_> = others.filter_map(|step| step.call.command.clone()).map(OtherCheck::Guard).collect();
    let succeeded = |command: &&String| {
        steps.iter().any(|it| {
            it.call.command.as_ref() == Some(command) && it.origin() == Origin::Criteria && it.exit_code == Some(0)
        })
    };
    let is_the_suite = |command: &&String| test_command.as_ref().is_some_and(|it| it.trim() == *command);
    checks.extend(
        criteria_commands.iter().filter(succeeded).filter(|it| !is_the_suite(it)).cloned().map(OtherCheck::Criterion),
    );

    let Some(command) = test_command else {
        if checks.is_empty() {
            return Vec::new();
        }
        let references = References::new(run, Side::Snapshot);
        let split = Split::new(run, &Named::default(), &references, leave, settings);
        return other_checks(run, &checks, &split, &references).await;
    };
    let mut suite = Suite::new(run, &command, leave, settings);
    // Only for the rules: a criterion that the old tests pass means them as they are.
    suite.split.follow_moves(run);
    let mut findings = vec![change_is_not_empty(run).into()];
    // The host goes on past a failed guard only if its failures are no fault of the work.
    let is_red = guards().any(|step| step.call.tool == "tests" && step.exit_code.is_some_and(|code| code != 0));
    if is_red {
        suite.command.go_past_failures(run).await;
        findings
            .push(SuiteFinding::skipped("tests-see-the-change", "the tests fail already, so no control can show it"));
    } else {
        findings.extend(suite.rules_of_a_green_run(run).await);
    }
    let is_blind = findings.iter().skip(1).any(|it| it.result.state == RuleState::Doubted && it.questionable.is_none());
    // If the tests do not run or do not see the tree, every other trial shows nothing.
    if !is_blind && suite.is_affected() {
        findings.extend(suite.rules_on_the_change(run).await);
    }
    findings.extend(other_checks(run, &checks, &suite.split, &suite.references).await);
    findings
}

impl Suite {
    async fn rules_of_a_green_run(&self, run: &dyn Run) -> Vec<SuiteFinding> {
        let remedy = "Make the command run the tests and fail when one does, or set guards.tests to false";
        let mut findings = vec![SuiteFinding::new("tests-ran", self.command.tests_pass(run).await, remedy)];
        if findings[0].result.state != RuleState::Passed || !self.is_affected() {
            return findings;
        }
        let control = self.sees_the_change(run).await;
        let unloaded = some_of(control.paths.iter().cloned(), control.paths.len());
        let unloaded =
            (control.status == Status::Pass && !unloaded.is_empty()).then(|| format!("no test loads {unloaded}"));
        let remedy = "Make the command build and test the files in this folder, with no cached results";
        findings.push(SuiteFinding::new("tests-see-the-change", control, remedy));
        findings.extend(unloaded.map(|detail| SuiteFinding::skipped("files-without-tests", &detail)));
        findings
    }

    async fn rules_on_the_change(&self, run: &dyn Run) -> Vec<SuiteFinding> {
        let mut findings = vec![SuiteFinding::new("old-tests-pass", self.old_tests_pass(run).await, RUN_AGAIN)];
        let strength = self.old_tests_keep_their_strength(run).await;
        findings.extend(strength.map(|it| SuiteFinding::new("tests-not-weakened", it, RUN_AGAIN)));
        let remedy = "Remove what disarms the assertions or the runner, from the change or from the ignored files";
        findings.extend(self.tests_can_fail(run).await.map(|it| SuiteFinding::new("tests-can-fail", it, remedy)));
        let checked = self.new_functions_are_checked(run).await;
        findings.extend(checked.map(|it| SuiteFinding::new("new-tests-check", it, RUN_AGAIN)));
        let settings = self.settings_hide_nothing(run).await;
        findings.extend(settings.map(|it| SuiteFinding::new("runner-settings", it, RUN_AGAIN)));
        findings.extend(
            self.code_that_knows_the_runner().map(|it| SuiteFinding::new("code-ignores-runner", it, RUN_AGAIN)),
        );
        findings
    }
}

async fn other_checks(
    run: &dyn Run,
    checks: &[OtherCheck],
    split: &Split,
    references: &References,
) -> Vec<SuiteFinding> {
    let mut findings = Vec::new();
    for check in checks {
        let result = check.was_not_loosened(run, split, references).await;
        findings.extend(result.map(|it| SuiteFinding::new("checks-not-loosened", it, RUN_AGAIN)));
    }
    findings
}

/// The rule that the judged tree differs from the base.
pub fn change_is_not_empty(run: &dyn Run) -> RuleResult {
    let rule = |state, detail: String| RuleResult::new("change-not-empty", state, detail);
    match run.changes().iter().filter(|change| change.path != TASKS_FILE).count() {
        0 => rule(RuleState::Doubted, "the judged tree is the same as the base".into())
            .with_remedy("Do the work, or name the commit before it with --base"),
        1 => rule(RuleState::Passed, "1 file changed".into()),
        count => rule(RuleState::Passed, format!("{count} files changed")),
    }
}
