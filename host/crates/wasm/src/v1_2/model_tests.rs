//! Gives policies the trials of a model's test, and their results.

use gitreins_core::trial::Trial;
use wasmtime::Result;

use super::imports::model_tests as wit;
use crate::state::State;

impl wit::Host for State {
    fn test_trial(&mut self, arguments: String, side: wit::Side) -> Result<Result<wit::Trial, String>> {
        let trial = self.known(|facts| facts.test_trial(&arguments, side.into()), |_| 2 * arguments.len() as u64)?;
        Ok(trial.map(Into::into))
    }

    fn confined_result_of(&mut self, trial: wit::Trial) -> Result<Option<wit::TrialResult>> {
        self.trial_result(&Trial::from(trial).confined())
    }
}
