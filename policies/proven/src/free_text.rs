//! The criteria that are no checkable sentence: settled by earlier runs and blind checks, or else read by a model.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use gitreins_policy::inquiry::{Conversation, Grade, GradedFinding, Hint, Pending, Proof, SendBack, Standing};
use gitreins_policy::{Policy, Run, Status};

use crate::Proven;
use crate::checks::{Check, Failure, Held, Prover, Refutation, Shown, Targets, Tried};
use crate::earlier::{Earlier, History, Memo};
use crate::models::{DEFAULT, Models};
use crate::reach::{affects_a_check, affects_a_reading};
use crate::reading::{Evidence, Item, Transcript, finding_schema};

pub struct FreeText {
    options: Options,
    targets: OnceCell<Targets>,
    history: OnceCell<History>,
    trials: Cell<u32>,
    /// What was found before the model, by criterion.
    before: BTreeMap<u32, Before>,
    /// The latest conversation's word on each criterion, and how often it had been sent back by then.
    read: BTreeMap<u32, (u32, Option<Item>)>,
}

pub struct Options {
    pub models: Models,
    pub lowest_grade: Grade,
    pub writes_checks: bool,
    pub reuses_findings: bool,
}

enum Before {
    Settled(GradedFinding),
    /// A model must read it, perhaps beside a check that shows a part.
    Open(Option<Held>, Option<String>),
}

/// A finding after the model, and why another look may change it.
struct Graded {
    finding: GradedFinding,
    doubt: Option<String>,
}

impl FreeText {
    pub fn new(options: Options) -> Self {
        let (targets, history, trials, before, read) = Default::default();
        Self { options, targets, history, trials, before, read }
    }

    pub fn models(&self) -> &Models {
        &self.options.models
    }

    /// Whether no model's word or check could reach the lowest grade.
    pub fn needs_no_model(&self) -> bool {
        self.options.lowest_grade == Grade::Checked
    }

    /// The findings on those of `numbers` that need no reading, and how the others are to be read.
    pub fn before_model(
        &mut self,
        run: &dyn Run,
        numbers: &[u32],
    ) -> Result<(Vec<GradedFinding>, Conversation), Pending> {
        let criteria = run.task().criteria;
        for &number in numbers {
            if !self.before.contains_key(&number) {
                let before = self.examine(&self.prover(run, number, &criteria))?;
                self.before.insert(number, before);
            }
        }
        let settled = self.before.values().filter_map(|before| match before {
            Before::Settled(finding) => Some(finding.clone()),
            Before::Open(..) => None,
        });
        Ok((settled.collect(), self.conversation(self.options.models.first(), Vec::new())))
    }

    /// Grades what a model has read, once the criteria in doubt have been sent back.
    pub fn after_model(&mut self, run: &dyn Run) -> Result<Vec<GradedFinding>, Pending> {
        let criteria = run.task().criteria;
        let standings: Vec<Standing> = run.findings().into_iter().filter(|it| it.model.is_some()).collect();
        let is_new = |it: &Standing, read: &BTreeMap<u32, (u32, _)>| {
            read.get(&it.criterion).is_none_or(|old| old.0 != it.sent_back)
        };
        if standings.iter().any(|standing| is_new(standing, &self.read)) {
            let messages: Vec<_> = run.final_messages().into_iter().map(|it| (it.turn, it.text)).collect();
            let mut items = Transcript::read(run, &messages).items;
            for standing in &standings {
                if is_new(standing, &self.read) {
                    self.read.insert(standing.criterion, (standing.sent_back, items.remove(&standing.criterion)));
                }
            }
        }
        let (mut findings, mut doubts) = (Vec::new(), Vec::new());
        // Another policy's verdict or FAIL is not this one's to grade or to send back.
        for standing in standings.iter().filter(|it| it.policy == Proven::NAME || it.status == Status::Pass) {
            let Graded { finding, doubt } = self.grade(&self.prover(run, standing.criterion, &criteria), standing)?;
            let doubt = doubt.filter(|_| standing.sent_back == 0 && Models::has_room_to_send_back(run));
            doubts.extend(doubt.map(|text| Hint { criterion: standing.criterion, text }));
            findings.push(finding);
        }
        if doubts.is_empty() {
            return Ok(findings);
        }
        let criteria = doubts.iter().map(|doubt| doubt.criterion).collect();
        Err(SendBack { criteria, conversation: self.conversation(self.options.models.for_doubts(run), doubts) }.into())
    }

    fn prover<'a>(&'a self, run: &'a dyn Run, number: u32, criteria: &'a [String]) -> Prover<'a> {
        let (targets, criterion) = (self.targets.get_or_init(|| Targets::new(run)), &criteria[number as usize - 1]);
        Prover { run, models: &self.options.models, targets, number, criterion, trials: &self.trials }
    }

    fn history(&self, run: &dyn Run) -> &History {
        self.history.get_or_init(|| History::read(run))
    }

    /// `doubts` are those of a send-back, which is told only of its own criteria.
    fn conversation(&self, model: &str, doubts: Vec<Hint>) -> Conversation {
        let is_asked = |number: &u32| doubts.is_empty() || doubts.iter().any(|doubt| doubt.criterion == *number);
        let hints =
            self.before.iter().filter(|(number, _)| is_asked(number)).filter_map(|(&criterion, before)| match before {
                Before::Open(_, Some(text)) => Some(Hint { criterion, text: text.clone() }),
                _ => None,
            });
        Conversation {
            model: (model != DEFAULT || !doubts.is_empty()).then(|| model.into()),
            hints: hints.chain(doubts.iter().cloned()).collect(),
            number_results: true,
            finding_schema: Some(finding_schema()),
            ..Conversation::default()
        }
    }

    fn examine(&self, prover: &Prover) -> Result<Before, Pending> {
        if self.needs_no_model() {
            return Ok(Before::Settled(self.too_weak(prover.number, "it is no checkable sentence")));
        }
        let history = self.history(prover.run);
        let earlier = history.last_word(prover.number, prover.criterion, Proven::NAME);
        let earlier = earlier.filter(|earlier| self.options.reuses_findings || earlier.status == Status::Fail);
        if let Some(finding) = earlier.as_ref().map(|earlier| self.reuse(prover, earlier)).transpose()?.flatten() {
            return Ok(Before::Settled(finding));
        }
        let objection = earlier.filter(|it| it.status == Status::Fail && it.is_of_this_tree() && !it.is_own);
        let shown = match self.options.writes_checks {
            true => prover.write(&history.seen(prover.criterion), objection.as_ref().map(Earlier::detail))?,
            false => Shown::Nothing(None),
        };
        Ok(match (shown, objection) {
            (Shown::Fails(failure), _) => Before::Settled(self.failed(prover, failure)),
            (Shown::Holds(held), _) if held.is_whole && held.stands_alone => Before::Settled(self.proved(prover, held)),
            (_, Some(objection)) => Before::Settled(repeat(prover.number, &objection, Vec::new())),
            (Shown::Holds(held), None) if held.is_whole || self.options.lowest_grade < Grade::Proved => {
                let hint = held.hint();
                Before::Open(Some(held), Some(hint))
            }
            (Shown::Nothing(hint), None) if self.options.lowest_grade < Grade::Proved => Before::Open(None, hint),
            _ => Before::Settled(self.too_weak(prover.number, "no check shows all of it")),
        })
    }

    /// What an earlier finding settles with no model.
    fn reuse(&self, prover: &Prover, earlier: &Earlier) -> Result<Option<GradedFinding>, Pending> {
        let tried = earlier.memo.check.as_ref().map(|check| prover.try_known(check)).transpose()?;
        if let Some(Tried::Fails(failure)) = tried {
            // A model found the earlier result wrong. That says nothing of another, since its own may be wrong too.
            if failure.grade < Grade::Proved
                && earlier.status == Status::Fail
                && failure.results != earlier.memo.results
            {
                return Ok(None);
            }
            return Ok(Some(self.failed(prover, failure)));
        }
        let Some(changed) = &earlier.changed_since else { return Ok(None) };
        if earlier.status == Status::Fail {
            let stands = earlier.is_of_this_tree() && earlier.is_own && !matches!(tried, Some(Tried::Holds(_)));
            return Ok(stands.then(|| repeat(prover.number, earlier, Vec::new())));
        }
        let is_unaffected = match &earlier.memo.check {
            Some(check) if earlier.grade == Grade::Proved && !check.is_of_commands() => {
                !affects_a_check(prover.run, changed, &check.file)
            }
            _ => !earlier.memo.files.is_empty() && !affects_a_reading(changed, &earlier.memo.files, prover.criterion),
        };
        if !is_unaffected || earlier.grade < self.options.lowest_grade {
            return Ok(None);
        }
        Ok(match earlier.memo.check.as_ref().map(|check| prover.control_known(check)).transpose()? {
            None => Some(repeat(prover.number, earlier, Vec::new())),
            Some(Shown::Holds(held)) => Some(repeat(prover.number, earlier, held.proofs)),
            Some(_) => None,
        })
    }

    fn grade(&self, prover: &Prover, standing: &Standing) -> Result<Graded, Pending> {
        let (run, number) = (prover.run, standing.criterion);
        let item = self.read[&number].1.as_ref().filter(|item| item.status == Some(standing.status));
        let evidence = Evidence::look_up(run, item.map_or(&[], |item| &item.references));
        let held = match self.before.get(&number) {
            Some(Before::Open(held, _)) => held.as_ref(),
            // Another policy wanted the model too.
            Some(Before::Settled(finding)) if finding.status == standing.status => {
                return Ok(Graded { finding: finding.clone(), doubt: None });
            }
            _ => None,
        };
        let mut finding = GradedFinding::new(number, standing.status, evidence.grade(), &standing.detail);
        finding.proofs.clone_from(&evidence.proofs);
        let mut memo = self.memo(prover, None);
        let models = &self.options.models;
        let for_a_second = |doubt: &str| models.has_a_second(run).then(|| doubt.to_owned());
        let doubt = match (standing.status, item.and_then(|item| item.counterexample.as_ref())) {
            (Status::Pass, _) => {
                memo.files = evidence.only_files().unwrap_or_default().to_vec();
                if let Some(held) = held {
                    finding.grade = if held.is_whole { Grade::Proved } else { finding.grade };
                    finding.detail = format!("{}. {}", finding.detail, held.detail);
                    finding.proofs.extend(&held.proofs);
                    memo.check = Some(held.check.clone());
                }
                if finding.grade < self.options.lowest_grade {
                    finding = self.too_weak(number, &format!("it is only {}: {}", name(finding.grade), finding.detail));
                }
                let is_in_doubt = held.is_some_and(|held| held.is_in_doubt);
                for_a_second("Nobody could say whether those results are right").filter(|_| is_in_doubt)
            }
            (Status::Fail, example) => match example.map(|example| prover.try_known(example)).transpose()? {
                Some(Tried::Fails(failure)) => {
                    finding.detail = format!("{}. Its counter-example ran: {}", finding.detail, failure.detail);
                    finding.grade = finding.grade.max(failure.grade);
                    finding.proofs.extend(failure.proofs);
                    (memo.check, memo.results) = (Some(failure.check), failure.results);
                    None
                }
                Some(Tried::Holds(Refutation { detail, proof })) => {
                    finding.detail = format!("{}. But its counter-example shows no fault: {detail}", finding.detail);
                    finding.proofs.push(proof);
                    memo.is_refuted = true;
                    Some(format!("Another reader failed this: {}. Judge it anew", finding.detail))
                }
                Some(Tried::Unusable) | None => {
                    for_a_second(&format!("Another reader failed this: {}", standing.detail))
                        .filter(|_| held.is_some_and(|held| held.is_whole))
                }
            },
            (Status::Unverified, _) => for_a_second("Another reader could not decide this"),
        };
        finding.memo = memo.to_text();
        Ok(Graded { finding, doubt })
    }

    fn memo(&self, prover: &Prover, check: Option<Check>) -> Memo {
        Memo { check, seen: self.history(prover.run).seen(prover.criterion), ..Memo::default() }
    }

    fn proved(&self, prover: &Prover, Held { check, detail, proofs, .. }: Held) -> GradedFinding {
        let memo = Memo { files: vec![check.file.clone()], ..self.memo(prover, Some(check)) }.to_text();
        GradedFinding { proofs, memo, ..GradedFinding::new(prover.number, Status::Pass, Grade::Proved, detail) }
    }

    fn failed(&self, prover: &Prover, Failure { check, grade, results, mut detail, proofs }: Failure) -> GradedFinding {
        if grade < Grade::Proved {
            detail += ". A model set that expectation; if it is wrong, label this run `pass`";
        }
        let memo = Memo { results, ..self.memo(prover, Some(check)) }.to_text();
        GradedFinding { proofs, memo, ..GradedFinding::new(prover.number, Status::Fail, grade, detail) }
    }

    fn too_weak(&self, number: u32, why: &str) -> GradedFinding {
        let detail = format!("Not verified: lowest_grade is {}, and {why}", name(self.options.lowest_grade));
        GradedFinding::new(number, Status::Unverified, Grade::Stated, detail)
    }
}

fn repeat(number: u32, earlier: &Earlier, proofs: Vec<Proof>) -> GradedFinding {
    let memo = earlier.memo.to_text();
    GradedFinding { proofs, memo, ..GradedFinding::new(number, earlier.status, earlier.grade, earlier.repeated()) }
}

pub const GRADES: [Grade; 4] = [Grade::Stated, Grade::Cited, Grade::Proved, Grade::Checked];

pub fn name(grade: Grade) -> &'static str {
    match grade {
        Grade::Stated => "stated",
        Grade::Cited => "cited",
        Grade::Proved => "proved",
        Grade::Checked => "checked",
    }
}
