//! A model's review: of the criteria that are no checkable sentence, and of the test rules' doubts.

mod checks;
mod doubts;
mod earlier;
mod models;
mod reach;
mod reading;

use std::cell::Cell;
use std::collections::BTreeMap;

use self::checks::{Check, Failure, Held, Prover, Refutation, Shown, Targets, Tried};
use self::earlier::{Earlier, History, Memo};
pub use self::models::{DEFAULT, Models, STRONG};
use self::reach::{affects_a_check, affects_a_reading};
pub use self::reading::ReferencedVerdict;
use self::reading::{Evidence, Item, Transcript, finding_schema};
use crate::inquiry::{Conversation, Grade, GradedFinding, Hint, Proof, RuleResult, RuleState, SendBack, Standing};
use crate::suite::SuiteFinding;
use crate::{Run, Status};

/// The review of one run.
pub struct Review {
    options: Options,
    trials: Cell<u32>,
    /// What was found before the model, by criterion.
    before: BTreeMap<u32, Before>,
    /// The latest conversation's word on each criterion, and how often it had been sent back by then.
    read: BTreeMap<u32, (u32, Option<Item>)>,
}

/// What a preset asks of its [`Review`].
pub struct Options {
    /// The policy's name, by which it knows its own findings.
    pub policy: &'static str,
    /// Which model is asked what.
    pub models: Models,
    /// The lowest grade that may pass.
    pub lowest_grade: Grade,
    /// Have a model write blind checks.
    pub writes_checks: bool,
    /// Repeat an earlier PASS that the new change cannot affect.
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

impl Review {
    /// A review that has found nothing yet.
    pub fn new(options: Options) -> Self {
        Self { options, trials: Cell::default(), before: BTreeMap::new(), read: BTreeMap::new() }
    }

    /// Whether no model's word or check could reach the lowest grade.
    pub fn needs_no_model(&self) -> bool {
        self.options.lowest_grade == Grade::Checked
    }

    /// The rules' results, once a model has said of each doubt whether one of `criteria` calls for it.
    pub async fn weigh_doubts(
        &self,
        run: &dyn Run,
        findings: Vec<SuiteFinding>,
        criteria: &[(u32, String)],
    ) -> Vec<RuleResult> {
        let mut rules: Vec<RuleResult> = Vec::new();
        for finding in findings {
            rules.push(match rules.iter().any(|rule| rule.state == RuleState::Failed) {
                true => finding.result,
                false => doubts::weigh(run, self.options.models.for_doubts(run), &finding, criteria).await,
            });
        }
        rules
    }

    /// The findings on those of `numbers` that need no reading, and how the others are to be read.
    pub async fn before_model(&mut self, run: &dyn Run, numbers: &[u32]) -> (Vec<GradedFinding>, Conversation) {
        if !numbers.is_empty() {
            let (criteria, targets) = (run.task().criteria, Targets::new(run));
            for &number in numbers {
                let before = self.examine(&self.prover(run, number, &criteria, &targets)).await;
                self.before.insert(number, before);
            }
        }
        let settled = self.before.values().filter_map(|before| match before {
            Before::Settled(finding) => Some(finding.clone()),
            Before::Open(..) => None,
        });
        (settled.collect(), self.conversation(self.options.models.first(), Vec::new()))
    }

    /// Grades what a model has read, once the criteria in doubt have been sent back.
    pub async fn after_model(&mut self, run: &dyn Run) -> Vec<GradedFinding> {
        loop {
            let (findings, doubts) = self.grade_all(run).await;
            if doubts.is_empty() {
                return findings;
            }
            let criteria = doubts.iter().map(|doubt| doubt.criterion).collect();
            let conversation = self.conversation(self.options.models.for_doubts(run), doubts);
            run.send_back(SendBack { criteria, conversation }).await;
        }
    }

    /// The model's findings with their grades, and a hint for each that should be sent back.
    async fn grade_all(&mut self, run: &dyn Run) -> (Vec<GradedFinding>, Vec<Hint>) {
        let standings: Vec<Standing> = run.findings().into_iter().filter(|it| it.model.is_some()).collect();
        let (mut findings, mut doubts) = (Vec::new(), Vec::new());
        if standings.is_empty() {
            return (findings, doubts);
        }
        let messages: Vec<_> = run.final_messages().into_iter().map(|it| (it.turn, it.text)).collect();
        let mut items = Transcript::read(run, &messages).items;
        for standing in &standings {
            if self.read.get(&standing.criterion).is_none_or(|old| old.0 != standing.sent_back) {
                self.read.insert(standing.criterion, (standing.sent_back, items.remove(&standing.criterion)));
            }
        }
        let (criteria, targets) = (run.task().criteria, Targets::new(run));
        // Another policy's verdict or FAIL is not this one's to grade or to send back.
        for standing in standings.iter().filter(|it| it.policy == self.options.policy || it.status == Status::Pass) {
            let prover = self.prover(run, standing.criterion, &criteria, &targets);
            let Graded { finding, doubt } = self.grade(&prover, standing).await;
            let doubt = doubt.filter(|_| standing.sent_back == 0 && Models::has_room_to_send_back(run));
            doubts.extend(doubt.map(|text| Hint { criterion: standing.criterion, text }));
            findings.push(finding);
        }
        (findings, doubts)
    }

    fn prover<'a>(&'a self, run: &'a dyn Run, number: u32, criteria: &'a [String], targets: &'a Targets) -> Prover<'a> {
        let criterion = &criteria[number as usize - 1];
        Prover { run, models: &self.options.models, targets, number, criterion, trials: &self.trials }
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

    async fn examine(&self, prover: &Prover<'_>) -> Before {
        if self.needs_no_model() {
            return Before::Settled(self.too_weak(prover.number, "it is no checkable sentence"));
        }
        let history = History::read(prover.run);
        let earlier = history.last_word(prover.number, prover.criterion, self.options.policy);
        let earlier = earlier.filter(|earlier| self.options.reuses_findings || earlier.status == Status::Fail);
        if let Some(earlier) = &earlier
            && let Some(finding) = self.reuse(prover, earlier).await
        {
            return Before::Settled(finding);
        }
        let objection = earlier.filter(|it| it.status == Status::Fail && it.is_of_this_tree() && !it.is_own);
        let shown = match self.options.writes_checks {
            true => prover.write(&history.seen(prover.criterion), objection.as_ref().map(Earlier::detail)).await,
            false => Shown::Nothing(None),
        };
        match (shown, objection) {
            (Shown::Fails(failure), _) => Before::Settled(self.failed(prover, failure)),
            (Shown::Holds(held), _) if held.is_whole && held.stands_alone => Before::Settled(self.proved(prover, held)),
            (_, Some(objection)) => Before::Settled(repeat(prover.number, &objection, Vec::new())),
            (Shown::Holds(held), None) if held.is_whole || self.options.lowest_grade < Grade::Proved => {
                let hint = held.hint();
                Before::Open(Some(held), Some(hint))
            }
            (Shown::Nothing(hint), None) if self.options.lowest_grade < Grade::Proved => Before::Open(None, hint),
            _ => Before::Settled(self.too_weak(prover.number, "no check shows all of it")),
        }
    }

    /// What an earlier finding settles with no model.
    async fn reuse(&self, prover: &Prover<'_>, earlier: &Earlier) -> Option<GradedFinding> {
        let tried = match &earlier.memo.check {
            Some(check) => Some(prover.try_known(check).await),
            None => None,
        };
        if let Some(Tried::Fails(failure)) = tried {
            // A model found the earlier result wrong. That says nothing of another, since its own may be wrong too.
            if failure.grade < Grade::Proved
                && earlier.status == Status::Fail
                && failure.results != earlier.memo.results
            {
                return None;
            }
            return Some(self.failed(prover, failure));
        }
        let Some(changed) = &earlier.changed_since else { return None };
        if earlier.status == Status::Fail {
            let stands = earlier.is_of_this_tree() && earlier.is_own && !matches!(tried, Some(Tried::Holds(_)));
            return stands.then(|| repeat(prover.number, earlier, Vec::new()));
        }
        let is_unaffected = match &earlier.memo.check {
            Some(check) if earlier.grade == Grade::Proved && !check.is_of_commands() => {
                !affects_a_check(prover.run, changed, &check.file)
            }
            _ => !earlier.memo.files.is_empty() && !affects_a_reading(changed, &earlier.memo.files, prover.criterion),
        };
        if !is_unaffected || earlier.grade < self.options.lowest_grade {
            return None;
        }
        let Some(check) = &earlier.memo.check else { return Some(repeat(prover.number, earlier, Vec::new())) };
        match prover.control_known(check).await {
            Shown::Holds(held) => Some(repeat(prover.number, earlier, held.proofs)),
            _ => None,
        }
    }

    async fn grade(&self, prover: &Prover<'_>, standing: &Standing) -> Graded {
        let (run, number) = (prover.run, standing.criterion);
        let item = self.read[&number].1.as_ref().filter(|item| item.status == Some(standing.status));
        let evidence = Evidence::look_up(run, item.map_or(&[], |item| &item.references));
        let held = match self.before.get(&number) {
            Some(Before::Open(held, _)) => held.as_ref(),
            // Another policy wanted the model too.
            Some(Before::Settled(finding)) if finding.status == standing.status => {
                return Graded { finding: finding.clone(), doubt: None };
            }
            _ => None,
        };
        let mut finding = GradedFinding::new(number, standing.status, evidence.grade(), &standing.detail);
        finding.proofs.clone_from(&evidence.proofs);
        let mut memo = self.memo(prover, None);
        let models = &self.options.models;
        let for_a_second = |doubt: &str| models.has_a_second(run).then(|| doubt.to_owned());
        let tried = match item.and_then(|item| item.counterexample.as_ref()) {
            Some(example) if standing.status == Status::Fail => Some(prover.try_known(example).await),
            _ => None,
        };
        let doubt = match standing.status {
            Status::Pass => {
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
            Status::Fail => match tried {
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
            Status::Unverified => for_a_second("Another reader could not decide this"),
        };
        finding.memo = memo.to_text();
        Graded { finding, doubt }
    }

    fn memo(&self, prover: &Prover, check: Option<Check>) -> Memo {
        Memo { check, seen: History::read(prover.run).seen(prover.criterion), ..Memo::default() }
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

const GRADES: [Grade; 4] = [Grade::Stated, Grade::Cited, Grade::Proved, Grade::Checked];

/// The grade that the setting `lowest_grade` names.
pub fn lowest_grade(setting: &str) -> Result<Grade, String> {
    let names = || GRADES.map(name).join(", ");
    let grade = GRADES.into_iter().find(|&grade| name(grade) == setting);
    grade.ok_or_else(|| format!("lowest_grade is {setting:?}, but must be one of {}", names()))
}

fn name(grade: Grade) -> &'static str {
    match grade {
        Grade::Stated => "stated",
        Grade::Cited => "cited",
        Grade::Proved => "proved",
        Grade::Checked => "checked",
    }
}
