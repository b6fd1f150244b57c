//! What the task's earlier runs found, so that a model is paid only for what the new change can affect.

use crate::inquiry::{EarlierFinding, EarlierRun, Grade};
use crate::{Attempt, Run, Status};
use serde::{Deserialize, Serialize};

use crate::review::checks::Check;

/// As the interface allows.
const MAX_MEMO_BYTES: usize = 16 << 10;
/// The most earlier inputs that a memo and a question hold.
const MAX_SEEN: usize = 16;
/// The judge's own files are no part of the work.
const OWN_FOLDER: &str = ".gitreins/";

/// What a finding leaves for later runs.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Memo {
    /// The check that held, or the cases that failed.
    pub check: Option<Check>,
    /// What the failed cases gave.
    pub results: Vec<String>,
    /// The files that a PASS rests on. Empty if it also rests on something else, such as a command.
    pub files: Vec<String>,
    /// The inputs of earlier checks, which the agent may have read.
    pub seen: Vec<String>,
    /// A FAIL whose counter-example did not hold up.
    pub is_refuted: bool,
}

impl Memo {
    fn of(finding: &EarlierFinding) -> Self {
        serde_json::from_str(&finding.memo).unwrap_or_default()
    }

    pub fn to_text(&self) -> String {
        let text = |memo: &Self| serde_json::to_string(memo).ok().filter(|text| text.len() <= MAX_MEMO_BYTES);
        text(self).or_else(|| text(&Self { seen: Vec::new(), ..self.clone() })).unwrap_or_default()
    }
}

/// An earlier finding on a criterion.
pub struct Earlier {
    run: String,
    pub status: Status,
    pub grade: Grade,
    detail: String,
    pub memo: Memo,
    /// It is this policy's, so any counter-example has been run.
    pub is_own: bool,
    /// `None` if that is not known, or the base differs.
    pub changed_since: Option<Vec<String>>,
}

impl Earlier {
    pub fn is_of_this_tree(&self) -> bool {
        self.changed_since.as_ref().is_some_and(Vec::is_empty)
    }

    /// Its detail, for a finding that repeats it.
    pub fn repeated(&self) -> String {
        if self.detail.starts_with("As in run ") {
            return self.detail.clone();
        }
        let remedy =
            if self.status == Status::Fail { ", which stands until the work changes or is labelled" } else { "" };
        format!("As in run {}{remedy}: {}", self.run, self.detail)
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }
}

/// The task's earlier runs, the newest first.
pub struct History(Vec<(Attempt, EarlierRun)>);

impl History {
    pub fn read(run: &dyn Run) -> Self {
        let mut runs: Vec<_> = run.attempts().into_iter().zip(run.earlier_runs()).rev().collect();
        for (attempt, more) in &mut runs {
            more.changed_since.iter_mut().for_each(|paths| paths.retain(|path| !path.starts_with(OWN_FOLDER)));
            if attempt.same_tree && more.findings.is_empty() {
                // Of an older run only the statuses are known, and not its base.
                (more.changed_since, more.same_base) = (Some(Vec::new()), true);
            }
        }
        Self(runs)
    }

    /// A FAIL on this same tree, if one stands, and else this policy's latest finding that a person has not overruled.
    pub fn last_word(&self, number: u32, criterion: &str, policy: &str) -> Option<Earlier> {
        let all = || self.0.iter().filter_map(|run| Some((finding(run, number, criterion, policy)?, &run.1)));
        let is_overruled = |(earlier, run): &(Earlier, &EarlierRun)| {
            let label = if earlier.status == Status::Fail { "pass" } else { "fail" };
            let is_of_that_tree = |other: &EarlierRun| {
                other.run == run.run || (other.changed_since.is_some() && other.changed_since == run.changed_since)
            };
            self.0.iter().any(|(_, other)| other.label.as_deref() == Some(label) && is_of_that_tree(other))
        };
        // Another policy's PASS may be a second throw of the dice, so it refutes nothing.
        let mut on_this_tree = all().filter(|(it, _)| it.is_of_this_tree() && (it.is_own || it.status == Status::Fail));
        let failure = on_this_tree.next().filter(|(earlier, _)| earlier.status == Status::Fail);
        let last = failure.or_else(|| all().find(|(earlier, _)| earlier.is_own))?;
        (!is_overruled(&last) && !last.0.memo.is_refuted).then_some(last.0)
    }

    /// The inputs of the checks that earlier runs of other trees have shown.
    pub fn seen(&self, criterion: &str) -> Vec<String> {
        let mut seen: Vec<String> = Vec::new();
        for (_, run) in &self.0 {
            for memo in run.findings.iter().filter(|finding| finding.criterion == criterion).map(Memo::of) {
                let is_of_this_tree = run.changed_since.as_ref().is_some_and(Vec::is_empty);
                let shown = memo.check.into_iter().filter(|_| !is_of_this_tree).flat_map(|check| check.cases);
                for input in shown.map(|case| case.input).chain(memo.seen) {
                    seen.extend((!seen.contains(&input) && seen.len() < MAX_SEEN).then_some(input));
                }
            }
        }
        seen
    }
}

fn finding((attempt, run): &(Attempt, EarlierRun), number: u32, criterion: &str, policy: &str) -> Option<Earlier> {
    let changed_since = run.changed_since.clone().filter(|_| run.same_base);
    let (status, grade, detail, memo, is_own) = match run.findings.iter().find(|it| it.criterion == criterion) {
        Some(it) => (it.status, it.grade, it.detail.clone(), Memo::of(it), it.policy.as_deref() == Some(policy)),
        None if run.findings.is_empty() && attempt.same_criteria && attempt.same_tree => {
            let status = *attempt.statuses.get(number as usize - 1)?;
            (status, None, "see that run for the reason".into(), Memo::default(), true)
        }
        None => return None,
    };
    let (run, grade) = (run.run.clone(), grade.unwrap_or(Grade::Stated));
    (status != Status::Unverified).then_some(Earlier { run, status, grade, detail, memo, is_own, changed_since })
}
