//! Tells whether a recorded pass holds on this machine, by running its commands again.

use std::cell::RefCell;

use anyhow::{Result, bail, ensure};
use gitreins_core::check::{Check, Eval, Opening};
use gitreins_core::finding::{Outcome, Status};
use gitreins_core::policy::Member;
use gitreins_core::proof::{self, Proof};
use gitreins_core::run::{Decision, Event, Recording, Replay, Rerun, Start};
use gitreins_core::tool::{ToolCall, ToolResult, ToolState};
use gitreins_core::trial::{Trial, TrialResult, TrialState};
use gitreins_system::reactor;

use super::Rerunner;
use crate::checks::{Context, Gate};

/// Remembers how each command has ended on this machine.
struct Noting<'a> {
    rerunner: &'a Rerunner<'a>,
    endings: RefCell<Vec<(String, Option<i32>)>>,
}

impl Rerun for Noting<'_> {
    fn command(&self, command: &str) -> Result<ToolResult> {
        self.rerunner.command(command).inspect(|ran| self.endings.borrow_mut().push((command.into(), ran.exit_code)))
    }

    fn trial(&self, trial: &Trial) -> Result<TrialResult> {
        self.rerunner.trial(trial)
    }
}

/// `passed` is what `stack` decides from `recording`. The error says what no longer holds.
pub(super) fn reprove(
    rerunner: &Rerunner,
    gate: &Gate,
    recording: &Recording,
    stack: &[Member],
    passed: &Decision,
) -> Result<()> {
    let on_check = |id: &str| (rerunner.progress)(&format!("check {id}"));
    let context = context(rerunner, &recording.start, &on_check)?;
    let opening = reactor::block_on(gate.open(&context))?;
    require_no_failure(&opening.checks)?;
    let endings = opening.checks.iter().filter_map(|check| Some((check.command.clone()?, check.exit_code)));
    let rerun = Noting { rerunner, endings: RefCell::new(endings.collect()) };

    // The policies read what comes out now, since an exit code alone does not say that a test ran.
    let fresh = without_results(recording, &opening);
    let replay =
        Replay { recording: &fresh, files: rerunner.change.clone(), redactor: rerunner.redactor, rerun: Some(&rerun) };
    let decided = replay.under(stack)?.result;

    let proofs =
        passed.items.iter().flat_map(|item| &item.proofs).chain(passed.rules.iter().flat_map(|rule| &rule.proofs));
    for proof in proofs {
        require_same_ending(proof, &rerun, recording)?;
    }
    // What a model was asked about other output stays unanswered now, so then the proofs alone must do.
    let asked_a_model = recording.entries.iter().any(|entry| matches!(entry.event, Event::Asked { .. }));
    if let Ok(now) = decided
        && (now.outcome() == Outcome::Incomplete || (now.outcome() == Outcome::Unobtained && !asked_a_model))
    {
        let item = (1..).zip(&now.items).find(|(_, item)| item.status != Status::Pass);
        let cause = item.map(|(number, item)| format!("criterion {number}: {}", item.detail));
        bail!("it is {}: {}", now.outcome(), cause.or(now.stop.map(|stop| stop.message)).unwrap_or_default());
    }
    rerunner.confirm_the_tree(&opening.checks)?;
    require_no_failure(&reactor::block_on(gate.close(&context, &opening, Some(&Eval::from(passed))))?)
}

fn context<'a>(rerunner: &'a Rerunner, start: &'a Start, on_check: &'a dyn Fn(&str)) -> Result<Context<'a>> {
    Ok(Context {
        shell: rerunner.shell()?,
        change: &rerunner.change,
        task_id: &start.task.id,
        title: &start.task.title,
        criteria: &start.task.criteria,
        caps: &start.caps,
        skip_eval: false,
        failing_at_base: &[],
        command_timeout: rerunner.config.command_timeout,
        on_check,
    })
}

fn require_no_failure(checks: &[Check]) -> Result<()> {
    let blocking = checks.iter().find(|check| check.blocks());
    blocking.map_or(Ok(()), |check| bail!("the check `{}` does not pass: {}", check.id, check.headline()))
}

/// The recording with these results of the guards, and none of commands, trials or syntax queries.
fn without_results(recording: &Recording, opening: &Opening) -> Recording {
    let mut fresh = recording.clone();
    fresh.entries.retain(|entry| !matches!(entry.event, Event::Ran { .. } | Event::Tried { .. }));
    for entry in &mut fresh.entries {
        entry.syntax.clear();
        if let Event::Opened(recorded) = &mut entry.event {
            recorded.clone_from(opening);
        }
    }
    fresh
}

/// A proof holds if it succeeds where it succeeded, and fails where it failed. A timeout or a missing tool is neither.
fn require_same_ending(proof: &Proof, rerun: &Noting, recording: &Recording) -> Result<()> {
    let endings = if proof.number.is_some() {
        let result = rerun.trial(&proof.what)?;
        let could_not_run = result.state == TrialState::Unavailable && proof.method.is_some();
        ensure!(!could_not_run, "the trial of {} cannot run: {}", proof.what.purpose, result.output);
        vec![result.exit_code]
    } else {
        command_endings(&proof.what.command, rerun, recording)?
    };
    let kind = |code: Option<i32>| code.map(|code| (code == 0, matches!(code, 126 | 127)));
    let holds = proof.exit_code.is_none() || endings.iter().any(|now| kind(*now) == kind(proof.exit_code));
    ensure!(holds, "{proof}, but now it {}", proof::ending(endings.last().copied().flatten()));
    Ok(())
}

/// A command of the model may rest on its earlier ones, so they all run, in their order.
fn command_endings(command: &str, rerun: &Noting, recording: &Recording) -> Result<Vec<Option<i32>>> {
    let known =
        || Vec::from_iter(rerun.endings.borrow().iter().filter(|(ran, _)| ran == command).map(|(_, code)| *code));
    if known().is_empty() {
        let calls = recording.entries.iter().flat_map(|entry| match &entry.event {
            Event::Replied { reply, .. } => reply.calls.as_slice(),
            _ => &[],
        });
        for call in calls {
            if let Ok(ToolCall::Run { command }) = ToolCall::parse(call, 0) {
                let ran = rerun.rerunner.models_command(&command)?;
                rerun.endings.borrow_mut().push((command, ran.exit_code.filter(|_| ran.state == ToolState::Done)));
            }
        }
    }
    if known().is_empty() {
        rerun.command(command)?;
    }
    Ok(known())
}
