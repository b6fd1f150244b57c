//! Asks a shadow policy about a finished run. It reads the journal, so nothing that it does can reach the run.

use anyhow::{Result, anyhow};
use gitreins_core::finding::Status;
use gitreins_core::overview::Overview;
use gitreins_core::policy::Member;
use gitreins_core::record::ShadowAnswer;
use gitreins_core::run::{Decision, Recording, Replay, Replayed, Rerun};
use gitreins_core::stop::Stop;
use gitreins_core::text;

use super::{Observer, Prepared, Rerunner};
use crate::policy::select::Shadow;

/// The most of a shadow's message that the record keeps. `replay` shows all of its findings.
const MAX_MESSAGE_BYTES: usize = 600;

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
                answer.message = explanation(&decision, &self.machine.decision())
                    .map(|why| text::clip(&text::one_line(&self.redactor.text(&why)), MAX_MESSAGE_BYTES).into_owned());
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

/// What most stands in the way of the shadow's pass. Where nothing does, its finding on a criterion that the gate did
/// not pass, if there is one.
fn explanation(shadow: &Decision, gate: &Decision) -> Option<String> {
    let problems = Overview::of_decision(shadow, None).problems;
    if let Some((gravest, others)) = problems.split_first() {
        let count = if others.is_empty() { String::new() } else { format!(" (1 of {} problems)", problems.len()) };
        return Some(format!("{}{count}: {}", gravest.topic, gravest.detail));
    }
    if let Some(stop) = &shadow.stop {
        return Some(stop.message.clone());
    }
    let index = gate.items.iter().position(|item| item.status != Status::Pass)?;
    Some(format!("criterion {} passes: {}", index + 1, shadow.items.get(index)?.detail))
}
