//! Asks a shadow policy about a finished run. It reads the journal, so nothing that it does can reach the run.

use anyhow::{Result, anyhow};
use gitreins_core::policy::Member;
use gitreins_core::record::ShadowAnswer;
use gitreins_core::run::{Decision, Recording, Replay, Replayed, Rerun};
use gitreins_core::stop::Stop;

use super::{Observer, Prepared, Rerunner};
use crate::policy::select::Shadow;

impl Prepared {
    pub(super) fn ask_shadow(&self, shadow: &Shadow, journal: &[u8], observer: &dyn Observer) -> ShadowAnswer {
        let policies = shadow.stack.iter().flatten().map(Member::reference).collect();
        let mut answer = ShadowAnswer { name: shadow.name.clone(), policies, ..ShadowAnswer::default() };
        match self.replay_under(shadow, journal, observer).map(|replayed| replayed.result) {
            Ok(Ok(Decision { stop: Some(stop), .. })) if stop.reason == Stop::POLICY_FAULT => {
                answer.error = Some(stop.message)
            }
            Ok(Ok(decision)) => {
                answer.outcome = Some(decision.outcome());
                answer.reason = decision.stop.map(|stop| stop.reason);
                answer.items = decision.items;
            }
            Ok(Err(divergence)) => answer.diverged = Some(divergence),
            Err(error) => answer.error = Some(format!("{error:#}")),
        }
        answer
    }

    fn replay_under(&self, shadow: &Shadow, journal: &[u8], observer: &dyn Observer) -> Result<Replayed> {
        let stack = shadow.stack.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let recording = &Recording { start: self.start.clone(), ..Recording::parse(journal)? };
        let progress = |doing: &str| {
            observer.progress(&format!("shadow {}: {doing}", shadow.name), &self.machine.spent(), &self.start.caps);
        };
        let rerunner = Rerunner::new(&self.change, &self.config, &self.redactor, &progress);
        let rerunner = rerunner.within_a_run(&self.order.flags.isolation);
        let rerun = shadow.runs_trials.then_some(&rerunner as &dyn Rerun);
        Replay { recording, files: self.change.clone(), redactor: &self.redactor, rerun }.under(stack)
    }
}
