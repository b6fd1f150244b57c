//! The inquiry role of `standard`: settles the sentences that need trials, and grades those that need none.

use super::checks::Standing;
use super::clauses::{self, Reading};
use super::globs::Glob;
use super::sentence::{Claim, Expected, Sentence, Tried};
use super::{StandardCriteria, add_up, settled};
use crate::excerpt::excerpt;
use crate::inquiry::{Conclusion, Grade, GradedFinding, Pending, Proof, RuleResult, RuleState, Stage};
use crate::suite::{Checked, Suite};
use crate::test_results::TestResults;
use crate::{Inquiry, Run, Status};

impl StandardCriteria {
    /// The suite of the guard's test command, if there is one.
    #[doc(hidden)]
    pub fn suite(&mut self, run: &dyn Run) -> Option<&Suite> {
        let command = run.test_command()?;
        Some(self.suite_of(run, command.trim()))
    }

    /// The findings on the sentences that it settles, with their grades and proofs.
    #[doc(hidden)]
    pub fn findings(&mut self, run: &dyn Run) -> Result<Vec<GradedFinding>, Pending> {
        let mut findings = Vec::new();
        for (criterion, text) in (1..).zip(&run.task().criteria) {
            if self.free_text.contains_key(&criterion) {
                continue;
            }
            let Reading { sentences, is_whole } = clauses::read(text);
            let mut standings = self.standings.get(&criterion).cloned().unwrap_or_default();
            if standings.is_empty() {
                standings = Vec::from_iter(
                    sentences
                        .iter()
                        .map(|it| if let Sentence::Tried(_) = it { Standing::NeedsTrials } else { Standing::Unclear }),
                );
            }
            let mut proofs = Vec::new();
            for (place, sentence) in sentences.iter().enumerate().take(standings.len()) {
                let has_failed = settled(&standings).any(|(status, _)| *status == Status::Fail);
                match *sentence {
                    Sentence::Tried(tried) if !has_failed => {
                        let Some(checked) = self.tried(run, (criterion, place), tried)? else { continue };
                        let remedy = checked.remedy().map(|remedy| format!(". {remedy}")).unwrap_or_default();
                        standings[place] = Standing::Settled((checked.status, checked.detail + &remedy));
                        proofs.extend(checked.proofs);
                    }
                    Sentence::Command(command, _) | Sentence::BareCommand(command) => {
                        proofs.extend(self.finished.place_of(command).map(Proof::Step));
                    }
                    _ => {}
                }
            }
            let Some((status, detail)) = add_up(&standings, is_whole) else { continue };
            findings.push(GradedFinding { proofs, ..GradedFinding::new(criterion, status, Grade::Checked, detail) });
        }
        Ok(findings)
    }

    /// `None` if it is about the guard's test command, and there is none.
    fn tried(&mut self, run: &dyn Run, place: (u32, usize), tried: Tried) -> Result<Option<Checked>, Pending> {
        if let Some(checked) = self.checked.get(&place) {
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
        self.checked.insert(place, checked.clone());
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
        let is_settled = |(criterion, text): &(u32, String)| {
            let Reading { sentences, is_whole } = clauses::read(text);
            let has_a_command =
                |it: &Sentence| !matches!(it, Sentence::Tried(tried) if command_of(run, *tried).is_none());
            let is_unclear =
                self.standings.get(criterion).into_iter().flatten().any(|it| matches!(it, Standing::Unclear));
            is_whole
                && !is_unclear
                && sentences.iter().all(has_a_command)
                && sentences.iter().any(|it| matches!(it, Sentence::Tried(_)))
        };
        let with_sentences = (1..).zip(run.task().criteria).filter(|(number, _)| !self.free_text.contains_key(number));
        with_sentences.filter(is_settled).map(|(number, _)| number).collect()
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
    let Reading { sentences, is_whole } = clauses::read(criterion);
    let describes = |sentence: &Sentence| match sentence {
        Sentence::File(_, claim) => !matches!(claim, Claim::Unchanged),
        other => matches!(other, Sentence::Command(_, Expected::Output(_))),
    };
    !is_whole || sentences.iter().any(describes)
}

fn command_of(run: &dyn Run, tried: Tried) -> Option<String> {
    match tried {
        Tried::CommandFailsWithout(command) => Some(command.into()),
        _ => run.test_command().map(|command| command.trim().into()),
    }
}

fn allowed_paths(run: &dyn Run) -> Vec<String> {
    let criteria = run.task().criteria;
    let sentences = criteria.iter().flat_map(|text| clauses::read(text).sentences);
    let names = sentences.flat_map(|it| if let Sentence::MayChange(names) = it { names } else { Vec::new() });
    names.map(|name| Glob::new(name).map_or(name.into(), |glob| glob.0)).collect()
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
