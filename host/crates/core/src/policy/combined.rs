//! Policies' answers once their shape is checked, and their order by strictness.

use anyhow::{Result, ensure};

use super::answers::{GivenFinding, GivenRoute, GivenRuling};
use super::facts::{Facts, Origin};
use crate::finding::{Grade, Status, Violation};
use crate::proof::Proof;
use crate::stop::Stop;

/// Commands that the criteria role may ask for in one run: two for each criterion of the largest task.
const MAX_COMMANDS: usize = 1_000;

/// One policy's finding on one criterion.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub status: Status,
    pub detail: String,
    pub policy: String,
    pub grade: Grade,
    pub proofs: Vec<Proof>,
    pub memo: String,
}

impl Finding {
    pub fn new(status: Status, detail: String, policy: &str, grade: Grade) -> Self {
        Self { status, detail, policy: policy.into(), grade, proofs: Vec::new(), memo: String::new() }
    }

    pub fn severity(&self) -> u8 {
        match self.status {
            Status::Pass => 0,
            Status::Unverified => 1,
            Status::Fail => 2,
        }
    }

    /// Puts `other` in the place of `held` if it is stricter.
    pub fn tighten(held: &mut Option<Self>, other: Self) {
        if held.as_ref().is_none_or(|held| other.severity() > held.severity()) {
            *held = Some(other);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Decided(Finding),
    Run(String),
    AskModel { hints: Vec<String> },
}

impl Route {
    /// A pass stands only if no policy wants more evidence.
    pub(super) fn and(self, other: Self) -> Self {
        let rank = |route: &Self| match route {
            Self::Decided(Finding { status: Status::Pass, .. }) => 0,
            Self::AskModel { .. } => 1,
            Self::Decided(Finding { status: Status::Unverified, .. }) => 2,
            Self::Run(_) => 3,
            Self::Decided(Finding { status: Status::Fail, .. }) => 4,
        };
        match (self, other) {
            (Self::AskModel { mut hints }, Self::AskModel { hints: more }) => {
                more.into_iter().for_each(|hint| push_new(&mut hints, hint));
                Self::AskModel { hints }
            }
            (first, second) if rank(&second) > rank(&first) => second,
            (first, _) => first,
        }
    }
}

pub struct Plan {
    pub routes: Vec<Route>,
    pub violations: Vec<Violation>,
}

/// Everything that the budget policies want before a turn.
#[derive(Default)]
pub struct TurnDecision {
    pub stop: Option<Stop>,
    pub compact: bool,
    pub concludes: bool,
    pub messages: Vec<String>,
    pub reply_tokens: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ruling {
    /// One place per criterion of the task.
    pub findings: Vec<Option<Finding>>,
    pub summary: String,
    pub score: Option<f64>,
    pub reason: Option<String>,
    pub message: Option<String>,
}

pub enum Reading {
    Decided(Ruling),
    AskAgain { messages: Vec<String>, reply_only: bool },
}

pub(super) fn push_new(texts: &mut Vec<String>, text: String) {
    if !text.trim().is_empty() && !texts.contains(&text) {
        texts.push(text);
    }
}

impl Ruling {
    pub fn tighten(&mut self, other: Self) {
        let worst = |ruling: &Self| ruling.findings.iter().flatten().map(Finding::severity).max();
        if worst(&other) > worst(self) {
            self.summary = other.summary;
        }
        self.findings.resize(other.findings.len().max(self.findings.len()), None);
        for (held, finding) in self.findings.iter_mut().zip(other.findings) {
            finding.into_iter().for_each(|finding| Finding::tighten(held, finding));
        }
        self.score = self.score.into_iter().chain(other.score).reduce(f64::min);
        if self.reason.is_none() {
            (self.reason, self.message) = (other.reason, other.message);
        }
    }
}

pub(super) fn index_of(criterion: u32, count: usize) -> Result<usize> {
    ensure!(
        (1..=count).contains(&(criterion as usize)),
        "it answered for criterion {criterion}, but the task has {count}"
    );
    Ok(criterion as usize - 1)
}

pub(super) fn checked_routes(routes: Vec<GivenRoute>, policy: &str, facts: &Facts) -> Result<Vec<Route>> {
    let (given, count) = (routes.len(), facts.criteria().len());
    ensure!(given == count, "it gave {given} routes, but the task has {count} criteria");
    let route = |(index, route)| match route {
        GivenRoute::Decided(GivenFinding { criterion, status, detail }) => {
            let place = index + 1;
            ensure!(index_of(criterion, count)? == index, "it answered for criterion {criterion} in place {place}");
            Ok(Route::Decided(Finding::new(status, detail, policy, Grade::Checked)))
        }
        GivenRoute::Run(command) => {
            let mut ran = facts.steps.iter().filter(|step| step.origin == Origin::Criteria);
            ensure!(ran.clone().count() < MAX_COMMANDS, "it asked for more than {MAX_COMMANDS} commands");
            let is_repeat = ran.any(|step| step.call.command.as_ref() == Some(&command));
            ensure!(!is_repeat, "it asked again for the command `{command}`");
            Ok(Route::Run(command))
        }
        GivenRoute::AskModel(hint) => Ok(Route::AskModel { hints: hint.into_iter().collect() }),
    };
    routes.into_iter().enumerate().map(route).collect()
}

/// An open criterion that the policy left out is unverified, whatever other policies say of it.
pub(super) fn checked_ruling(ruling: GivenRuling, policy: &str, facts: &Facts) -> Result<Ruling> {
    let GivenRuling { findings: given, summary, score, reason, message } = ruling;
    let stated = |status, detail| Finding::new(status, detail, policy, Grade::Stated);
    let mut findings = vec![None; facts.criteria().len()];
    for GivenFinding { criterion, status, detail } in given {
        let index = index_of(criterion, findings.len())?;
        let is_first = findings[index].replace(stated(status, detail)).is_none();
        ensure!(is_first, "it answered twice for criterion {criterion}");
    }
    for &number in &facts.open {
        findings[number as usize - 1]
            .get_or_insert_with(|| stated(Status::Unverified, "no finding was reached".into()));
    }
    ensure!(score.is_none_or(|score| (0.0..=1.0).contains(&score)), "its score is not between 0 and 1");
    Ok(Ruling { findings, summary, score, reason, message })
}
