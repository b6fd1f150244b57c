//! The inquiry role of `standard`: settles the sentences that need trials, and grades those that need none.

use super::at_the_base::asks_for_a_change;
use super::checks::Standing;
use super::globs::Glob;
use super::sentence::{Expected, Sentence, Tried};
use super::{Criterion, StandardCriteria, add_up, settled};
use crate::inquiry::{Conclusion, Grade, GradedFinding, Proof, RuleResult, RuleState, Stage};
use crate::suite::{self, ExperimentResult, Leave, Suite, SuiteFinding, TestCommand};
use crate::{Inquiry, Run, Status};

impl StandardCriteria {
    fn sentences(&self) -> impl Iterator<Item = &Sentence> {
        self.criteria.iter().flat_map(|criterion| &criterion.reading.sentences)
    }

    /// What the criteria allow to change in the suite.
    fn leave(&self) -> Leave {
        let names = self.sentences().flat_map(|it| if let Sentence::MayChange(names) = it { &names[..] } else { &[] });
        Leave::new(names.map(|name| Glob::new(name).map_or(name.clone(), |glob| glob.0)))
    }

    /// The criteria that may call for a change to the tests: free text, and sentences that did not hold at the base.
    pub(crate) async fn describing_the_work(&self, run: &dyn Run) -> Vec<(u32, String)> {
        let mut found = Vec::new();
        for criterion in &self.criteria {
            let mut describes = !criterion.reading.is_whole;
            for sentence in &criterion.reading.sentences {
                describes = describes || asks_for_a_change(run, sentence).await;
            }
            found.extend(describes.then(|| (criterion.number, criterion.text.clone())));
        }
        found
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
    async fn tried(&self, run: &dyn Run, tried: &Tried) -> Option<ExperimentResult> {
        let command = command_of(run, tried)?;
        let suite = || Suite::new(run, &command, &self.leave(), &self.settings.of_suite());
        Some(match tried {
            Tried::TestsPass => TestCommand::new(run, &command).tests_pass(run).await,
            Tried::CommandFailsWithout(_) => suite().fails_without_the_change(run, false).await,
            Tried::NewTestsFailWithout => suite().fails_without_the_change(run, true).await,
            Tried::OldTestsPass => suite().old_tests_pass(run).await,
            Tried::EveryPartNoticed => suite().notices_every_part(run).await,
        })
    }

    /// What the test rules find, unless they are turned off.
    pub(crate) async fn test_rules(&self, run: &dyn Run) -> Vec<SuiteFinding> {
        if !self.settings.test_rules {
            return Vec::new();
        }
        let must_succeed = |sentence: &Sentence| match sentence {
            Sentence::Command(command, Expected::Exit(0)) | Sentence::BareCommand(command) => Some(command.clone()),
            _ => None,
        };
        let commands: Vec<String> = self.sentences().filter_map(must_succeed).collect();
        let mut findings = suite::test_rules(run, &commands, &self.leave(), &self.settings.of_suite()).await;
        if self.settings.needs_a_change && findings.iter().all(|finding| finding.result.rule != "tests-ran") {
            let why = "no tests guard ran, so the checks on tests are left out";
            let rules = [suite::change_is_not_empty(run), RuleResult::new("tests-ran", RuleState::Skipped, why)];
            findings.splice(0..0, rules.map(SuiteFinding::from));
        }
        findings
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
        let rules = self.test_rules(run).await.into_iter().map(|finding| finding.result).collect();
        Conclusion { findings, rules, conversation: None }
    }
}

fn command_of(run: &dyn Run, tried: &Tried) -> Option<String> {
    match tried {
        Tried::CommandFailsWithout(command) => Some(command.clone()),
        _ => run.test_command(),
    }
}
