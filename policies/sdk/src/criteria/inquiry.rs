//! The inquiry role of `standard`: settles the sentences that need trials, and grades those that need none.

use super::StandardCriteria;
use super::sentence::{self, Claim, Expected, Sentence, Tried};
use crate::excerpt::excerpt;
use crate::inquiry::{Conclusion, Grade, GradedFinding, Pending, Proof, RuleResult, RuleState, Stage};
use crate::suite::{Checked, Suite};
use crate::test_results::TestResults;
use crate::{Inquiry, Route, Run, Status};

impl StandardCriteria {
    /// The suite of the guard's test command, if there is one.
    pub fn suite(&mut self, run: &dyn Run) -> Option<&Suite> {
        let command = run.test_command()?;
        Some(self.suite_of(run, command.trim()))
    }

    /// The findings on the sentences that it settles, with their grades and proofs.
    pub fn findings(&mut self, run: &dyn Run) -> Result<Vec<GradedFinding>, Pending> {
        let mut findings = Vec::new();
        for (index, text) in run.task().criteria.iter().enumerate() {
            let criterion = index as u32 + 1;
            let (status, detail, proofs) = match (sentence::parse(text), self.settled.get(index)) {
                (Some(Sentence::Tried(tried)), _) => {
                    let Some(checked) = self.tried(run, criterion, tried)? else { continue };
                    let remedy = checked.remedy().map(|remedy| format!(". {remedy}")).unwrap_or_default();
                    (checked.status, checked.detail + &remedy, checked.proofs)
                }
                (sentence, Some(Some(Route::Decided(finding)))) => {
                    let step = match sentence {
                        Some(Sentence::Command(command, _)) => self.finished.place_of(command),
                        _ => None,
                    };
                    (finding.status, finding.detail.clone(), Vec::from_iter(step.map(Proof::Step)))
                }
                _ => continue,
            };
            findings.push(GradedFinding { proofs, ..GradedFinding::new(criterion, status, Grade::Checked, detail) });
        }
        Ok(findings)
    }

    /// `None` if it is about the guard's test command, and there is none.
    fn tried(&mut self, run: &dyn Run, criterion: u32, tried: Tried) -> Result<Option<Checked>, Pending> {
        if let Some(checked) = self.checked.get(&criterion) {
            return Ok(Some(checked.clone()));
        }
        let Some(command) = command_of(run, tried) else { return Ok(None) };
        let suite = self.suite_of(run, &command);
        let checked = match tried {
            Tried::TestsPass => suite.tests_pass(run)?,
            Tried::CommandFailsWithout(_) => suite.fails_without_the_change(run, false)?,
            Tried::NewTestsFailWithout => suite.fails_without_the_change(run, true)?,
            Tried::OldTestsPass => suite.old_tests_pass(run)?,
            Tried::EveryPartNoticed => suite.notices_every_part(run)?,
        };
        self.checked.insert(criterion, checked.clone());
        Ok(Some(checked))
    }

    fn suite_of(&mut self, run: &dyn Run, command: &str) -> &Suite {
        let new = || Suite::new(run, command, &allowed_paths(run), &self.settings);
        self.suites.entry(command.into()).or_insert_with(new)
    }

    /// A doubt for each test command that passed only under the change's own runner settings.
    fn doubts_on_runner_settings(&mut self, run: &dyn Run) -> Result<Vec<RuleResult>, Pending> {
        let passed = run.steps(0).into_iter().filter(|step| step.origin != "model" && step.exit_code == Some(0));
        let test_runs = passed.filter(|step| !TestResults::of_step(step).runners.is_empty());
        let mut doubts = Vec::new();
        for command in test_runs.filter_map(|step| step.call.command) {
            let checked = self.suite_of(run, command.trim()).settings_hide_nothing(run)?;
            doubts.extend(checked.filter(|it| it.status == Status::Fail).map(|it| it.into_rule("runner-settings")));
        }
        Ok(doubts)
    }
}

impl Inquiry for StandardCriteria {
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        let is_settled =
            |text: &str| matches!(sentence::parse(text), Some(Sentence::Tried(it)) if command_of(run, it).is_some());
        (1..).zip(run.task().criteria).filter(|(_, text)| is_settled(text)).map(|(number, _)| number).collect()
    }

    fn next(&mut self, run: &dyn Run, stage: Stage) -> Result<Conclusion, Pending> {
        if stage == Stage::AfterModel {
            return Ok(Conclusion::default());
        }
        let findings = self.findings(run)?;
        let state = if self.settings.doubt_test_runs { RuleState::Doubted } else { RuleState::Skipped };
        let mut rules = Vec::from_iter(guard_without_tests(run, state));
        if self.settings.doubt_test_runs {
            rules.extend(self.doubts_on_runner_settings(run)?);
        }
        Ok(Conclusion { findings, rules, conversation: None })
    }
}

/// Whether a criterion says what the work is to be or do, and so may call for a change to the tests. One that only
/// sets a bound on the change, or asks that a command succeeds, does not.
pub fn describes_the_work(criterion: &str) -> bool {
    match sentence::parse(criterion) {
        Some(Sentence::File(_, claim)) => !matches!(claim, Claim::Unchanged),
        None | Some(Sentence::Command(_, Expected::Output(_))) => true,
        Some(_) => false,
    }
}

fn command_of(run: &dyn Run, tried: Tried) -> Option<String> {
    match tried {
        Tried::CommandFailsWithout(command) => Some(command.into()),
        _ => run.test_command().map(|command| command.trim().into()),
    }
}

fn allowed_paths(run: &dyn Run) -> Vec<String> {
    let names = |text: &String| match sentence::parse(text) {
        Some(Sentence::MayChange(names)) => names.into_iter().map(String::from).collect(),
        _ => Vec::new(),
    };
    run.task().criteria.iter().flat_map(names).collect()
}

fn guard_without_tests(run: &dyn Run, state: RuleState) -> Option<RuleResult> {
    let steps = run.steps(0);
    let place = steps.iter().position(|step| step.origin == "guard" && step.call.tool == "tests")?;
    let (step, results) = (&steps[place], TestResults::of_step(&steps[place]));
    let command = excerpt(step.call.command.as_deref()?);
    let detail = format!("no test ran: `{command}` exited 0 ({results})");
    let rule = RuleResult::new("tests-ran", state, detail).with_proof(Proof::Step(place as u32));
    (step.exit_code == Some(0) && results.some_passed() == Some(false))
        .then(|| rule.with_remedy("Add a test, mend guards.test_command, or set guards.tests to false"))
}
