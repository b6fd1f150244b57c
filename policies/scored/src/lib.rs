//! The `scored` policy: one answer and a score for the whole task, and no new attempt once the scores stand still.

#[cfg(test)]
mod tests;

use gitreins_policy::criteria::StandardCriteria;
use gitreins_policy::verdict::ScoredVerdict;
use gitreins_policy::{Attempt, Criteria, Note, Outcome, Policy, Routing, Run};
use serde::Deserialize;

/// The host tells a policy of no more attempts than this.
const MAX_ATTEMPTS: usize = 50;
/// Keeps 0.55 - 0.5 within a delta of 0.05.
const ROUNDING: f64 = 1e-9;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// How many failed scores make a plateau; 0 turns the stop off; 3 by default.
    plateau_attempts: usize,
    /// How far apart the highest and lowest of them may be; 0.05 by default.
    plateau_delta: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { plateau_attempts: 3, plateau_delta: 0.05 }
    }
}

struct Scored {
    settings: Settings,
    criteria: StandardCriteria,
    verdict: ScoredVerdict,
}

impl Policy for Scored {
    const NAME: &'static str = "scored";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const SUMMARY: &'static str = "One pass and score for the whole task; refuses another attempt when scores plateau";

    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self, String> {
        let Settings { plateau_attempts, plateau_delta } = settings;
        if plateau_attempts == 1 || plateau_attempts > MAX_ATTEMPTS {
            return Err(format!(
                "plateau_attempts is {plateau_attempts}, but must be 0 (off) or from 2 to {MAX_ATTEMPTS}"
            ));
        }
        if !(0.0..=1.0).contains(&plateau_delta) {
            return Err(format!("plateau_delta is {plateau_delta}, but must be from 0 to 1"));
        }
        Ok(Self { settings, criteria: StandardCriteria::default(), verdict: ScoredVerdict::default() })
    }
}

impl Scored {
    /// The scores of the latest failures, oldest first, if they have stopped moving.
    ///
    /// A pass or a change of criteria starts the count again. A run without a score is passed over.
    fn plateau(&self, attempts: &[Attempt]) -> Option<Vec<f64>> {
        let Settings { plateau_attempts, plateau_delta } = self.settings;
        let streak =
            attempts.iter().rev().take_while(|attempt| attempt.same_criteria && attempt.outcome() != Outcome::Complete);
        let failures = streak.filter(|attempt| attempt.outcome() == Outcome::Incomplete);
        let mut scores: Vec<f64> = failures.filter_map(|attempt| attempt.score).take(plateau_attempts).collect();
        scores.reverse();
        let spread = scores.iter().copied().reduce(f64::max)? - scores.iter().copied().reduce(f64::min)?;
        (scores.len() == plateau_attempts && spread <= plateau_delta + ROUNDING).then_some(scores)
    }
}

impl Criteria for Scored {
    fn lint(&mut self, run: &dyn Run) -> Vec<Note> {
        self.criteria.lint(run)
    }

    fn plan(&mut self, run: &dyn Run) -> Result<Routing, String> {
        let Some(scores) = self.plateau(&run.attempts()) else { return self.criteria.plan(run) };
        let listed = scores.iter().map(f64::to_string).collect::<Vec<_>>().join(", ");
        Err(format!(
            "the score has reached a plateau: the last {} attempts failed with {listed}, all within {} of each other. \
             Rewrite or split the criteria, or set plateau_attempts to 0 (with `policy pin`, if this policy is pinned)",
            scores.len(),
            self.settings.plateau_delta,
        ))
    }
}

gitreins_policy::delegate!(Scored: verdict);
gitreins_policy::export!(Scored: criteria, verdict);
