//! Runs a check, and reads what came of each case.
//!
//! Every runner prints `MARK ready`, and then `MARK N STATE: what happened` for each case.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::inquiry::{Trial, TrialResult};
use crate::{Run, Side};

use super::{Check, Target, runners};
use crate::text::{ending, excerpt};

/// What happened in the first case that gave no result.
pub const HANGS: &str = "hangs or ends the process";

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Holds,
    /// What happened instead, such as `returns 4`.
    Fails(String),
    /// The error of a name in the case that does not exist.
    Missing(String),
    /// Why the case itself could not run.
    Broken(String),
}

pub struct Results {
    pub trial: TrialResult,
    /// One per case. Empty if the check did not compile or load.
    pub outcomes: Vec<Outcome>,
}

/// A check as a trial, which may be altered before it runs.
pub struct Prepared {
    pub trial: Trial,
    mark: String,
    cases: usize,
}

impl Prepared {
    pub fn new(run: &dyn Run, purpose: String, target: &Target, check: &Check, side: Side) -> Self {
        // The mark depends on the code under test, so that code cannot hold a ready-made report.
        let mut hasher = DefaultHasher::new();
        (check, &target.text).hash(&mut hasher);
        let mark = format!("check-{:06x}", hasher.finish() >> 40);
        let trial = runners::trial(run, target, check, &mark, Trial::new(purpose, "", side));
        Self { trial, mark, cases: check.cases.len() }
    }

    pub async fn run(&self, run: &dyn Run) -> Results {
        let trial = run.trial(&self.trial).await;
        let said: Vec<&str> = trial.output.lines().filter_map(|line| line.strip_prefix(&self.mark)).collect();
        let has_started = said.contains(&" ready") && matches!(trial.state.as_str(), "done" | "timed-out");
        let mut outcomes = Vec::new();
        let mut has_ended = false;
        for number in (1..=self.cases).filter(|_| has_started) {
            let prefix = format!(" {number} ");
            let lines: Vec<_> = said.iter().filter_map(|line| line.strip_prefix(&prefix)?.split_once(':')).collect();
            outcomes.push(match lines[..] {
                [("holds", _)] => Outcome::Holds,
                [("fails", what)] => Outcome::Fails(what.trim().into()),
                [("missing", what)] => Outcome::Missing(excerpt(what)),
                [(_, what)] => Outcome::Broken(excerpt(what)),
                [] if !has_ended && !trial.truncated => Outcome::Fails(HANGS.into()),
                _ => Outcome::Broken("it gave no single result".into()),
            });
            has_ended |= lines.is_empty();
        }
        Results { trial, outcomes }
    }
}

impl Results {
    pub fn all_hold(&self) -> bool {
        self.trial.succeeded() && !self.outcomes.is_empty() && self.outcomes.iter().all(|it| *it == Outcome::Holds)
    }

    pub fn some_fail(&self) -> bool {
        self.trial.exit_code != Some(0) && self.outcomes.iter().any(|it| matches!(it, Outcome::Fails(_)))
    }

    /// Why nothing ran: a compiler's first errors, or else the end of the output.
    pub fn complaint(&self) -> String {
        let is_an_error = |line: &&str| line.starts_with("error") || line.contains("_test.go:");
        let errors: Vec<_> = self.trial.output.lines().filter(is_an_error).take(3).map(excerpt).collect();
        if errors.is_empty() { ending(&self.trial.output) } else { errors.join("; ") }
    }
}
