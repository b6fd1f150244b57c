//! The inquiry role of `standard`: settles the sentences that need trials, and grades those that need none.

use super::checks::Standing;
use super::globs::Glob;
use super::sentence::{Claim, Expected, Sentence, Tried};
use super::{Criterion, StandardCriteria, add_up, settled};
use crate::inquiry::{Conclusion, Grade, GradedFinding, Proof, RuleResult, RuleState, Stage};
use crate::suite::{Checked, Suite};
use crate::test_results::TestResults;
use crate::text::excerpt;
use crate::{Inquiry, Origin, Run, Status};

impl StandardCriteria {
    /// The suite of `command`, with the leave that the criteria give.
    pub(crate) fn suite(&self, run: &dyn Run, command: &str) -> Suite {
        let sentences = self.criteria.iter().flat_map(|criterion| &criterion.reading.sentences);
        let names = sentences.flat_map(|it| if let Sentence::MayChange(names) = it { &names[..] } else { &[] });
        let allowed: Vec<_> = names.map(|name| Glob::new(name).map_or(name.clone(), |glob| glob.0)).collect();
        Suite::new(run, command.trim(), &allowed, &self.settings.of_suite())
    }

    /// The criteria that say what the work is to be or do, and so may call for a change to the tests. One that only
    /// sets a bound on the change, or asks that a command succeeds, does not.
    pub(crate) fn describing_the_work(&self) -> Vec<(u32, String)> {
        let describes = |sentence: &Sentence| match sentence {
            Sentence::File(_, claim) => !matches!(claim, Claim::Unchanged),
            other => matches!(other, Sentence::Command(_, Expected::Output(_))),
        };
        let criteria =
            self.criteria.iter().filter(|it| !it.reading.is_whole || it.reading.sentences.iter().any(describes));
        criteria.map(|criterion| (criterion.number, criterion.text.clone())).collect()
    }

    /// The findings on the criteria that their sentences settle, with grades and proofs.
    pub(crate) async fn findings(&mut self, run: &dyn Run) -> Vec<GradedFinding> {
        self.parse(run);
        let mut findings = Vec::new();
        for criterion in &self.criteria {
            findings.extend(self.finding(run, criterion).await);
        }
        findings
    }

    async fn finding(&self, run: &dyn Run, criterion: &Criterion) -> Option<GradedFinding> {
        let (sentences, mut standings) = (&criterion.reading.sentences, criterion.standings.clone());
        if standings.is_empty() {
            standings = vec![Standing::Unclear; sentences.len()];
        }
        let mut proofs = Vec::new();
        for (place, sentence) in sentences.iter().enumerate().take(standings.len()) {
            let has_failed = settled(&standings).any(|(status, _)| *status == Status::Fail);
            match sentence {
                Sentence::Tried(tried) if !has_failed => {
                    let Some(checked) = self.tried(run, tried).await else { continue };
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
        let (status, detail) = add_up(&standings, criterion.reading.is_whole)?;
        Some(GradedFinding { proofs, ..GradedFinding::new(criterion.number, status, Grade::Checked, detail) })
    }

    /// `None` if it is about the guard's test command, and there is none.
    async fn tried(&self, run: &dyn Run, tried: &Tried) -> Option<Checked> {
        let suite = self.suite(run, &command_of(run, tried)?);
        Some(match tried {
            Tried::TestsPass => suite.tests_pass(run).await,
            Tried::CommandFailsWithout(_) => suite.fails_without_the_change(run, false).await,
            Tried::NewTestsFailWithout => suite.fails_without_the_change(run, true).await,
            Tried::OldTestsPass => suite.old_tests_pass(run).await,
            Tried::EveryPartNoticed => suite.notices_every_part(run).await,
        })
    }

    /// A doubt for each test command that passed only under the change's own runner settings.
    async fn doubts_on_runner_settings(&self, run: &dyn Run) -> Vec<RuleResult> {
        let passed =
            run.steps(0).into_iter().filter(|step| step.origin() != Origin::Model && step.exit_code == Some(0));
        let test_runs = passed.filter(|step| !TestResults::of_step(step).runners.is_empty());
        let mut doubts = Vec::new();
        for command in test_runs.filter_map(|step| step.call.command) {
            let checked = self.suite(run, &command).settings_hide_nothing(run).await;
            doubts.extend(checked.filter(|it| it.status == Status::Fail).map(|it| it.into_rule("runner-settings")));
        }
        doubts
    }
}

impl Inquiry for StandardCriteria {
    fn settles(&mut self, run: &dyn Run) -> Vec<u32> {
        self.parse(run);
        let has_a_command = |it: &Sentence| !matches!(it, Sentence::Tried(tried) if command_of(run, tried).is_none());
        let is_settled = |Criterion { reading, standings, .. }: &&Criterion| {
            reading.is_whole
                && !standings.iter().any(|it| matches!(it, Standing::Unclear))
                && reading.sentences.iter().all(has_a_command)
                && reading.sentences.iter().any(|it| matches!(it, Sentence::Tried(_)))
        };
        self.criteria.iter().filter(is_settled).map(|criterion| criterion.number).collect()
    }

    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
        if stage == Stage::AfterModel {
            return Conclusion::default();
        }
        let findings = self.findings(run).await;
        let state = if self.settings.doubt_test_runs { RuleState::Doubted } else { RuleState::Skipped };
        let mut rules = Vec::from_iter(guard_without_tests(run, state));
        if self.settings.doubt_test_runs {
            rules.extend(self.doubts_on_runner_settings(run).await);
        }
        Conclusion { findings, rules, conversation: None }
    }
}

fn command_of(run: &dyn Run, tried: &Tried) -> Option<String> {
    match tried {
        Tried::CommandFailsWithout(command) => Some(command.clone()),
        _ => run.test_command(),
    }
}

fn guard_without_tests(run: &dyn Run, state: RuleState) -> Option<RuleResult> {
    let steps = run.steps(0);
    let place = steps.iter().position(|step| step.origin() == Origin::Guard && step.call.tool == "tests")?;
    let (step, results) = (&steps[place], TestResults::of_step(&steps[place]));
    let command = excerpt(step.call.command.as_deref()?);
    let detail = format!("no test ran: `{command}` exited 0 ({results})");
    let rule = RuleResult::new("tests-ran", state, detail).with_proof(Proof::Step(place as u32));
    (step.exit_code == Some(0) && results.some_passed() == Some(false))
        .then(|| rule.with_remedy("Add a test, mend guards.test_command, or set guards.tests to false"))
}
