//! What to do after a run that did not pass.

use gitreins_core::change::{Side, Source};
use gitreins_core::check::CheckState;
use gitreins_core::finding::RuleState;
use gitreins_core::finding::{Outcome, Status};
use gitreins_core::policy::Note;
use gitreins_core::proof::Proof;
use gitreins_core::run::{Decision, Start};
use gitreins_core::stop::Stop;
use gitreins_core::{redact, text};

const CAPS: [&str; 5] = ["max_iterations", "max_time", "max_input_tokens", "max_output_tokens", "max_cost"];

/// A lint note as one line.
pub fn describe_note(note: &Note) -> String {
    let rewrite = note.rewrite.as_ref().map(|rewrite| format!(" Try: {rewrite}")).unwrap_or_default();
    text::one_line(&format!("criterion {} ({}): {}{rewrite}", note.criterion, note.kind, note.message))
}

pub(super) fn next(start: &Start, decision: &Decision, notes: &[Note]) -> Option<String> {
    match decision.outcome() {
        Outcome::Complete => None,
        Outcome::Incomplete => Some(mend(decision)),
        Outcome::Unobtained => Some(obtain(start, decision, notes)),
    }
}

fn mend(decision: &Decision) -> String {
    let checks = decision.checks.iter().filter(|check| check.state == CheckState::Failed);
    let criteria = (1..).zip(&decision.items).filter(|(_, item)| item.status == Status::Fail);
    let failed: Vec<String> = (checks.map(|check| format!("the check `{}`", check.id)))
        .chain(decision.violations.iter().map(|violation| format!("the rule `{}`", violation.rule)))
        .chain(criteria.map(|(number, _)| format!("criterion {number}")))
        .collect();
    let remedy =
        decision.rules.iter().filter(|rule| rule.state == RuleState::Failed).find_map(|rule| rule.remedy.as_ref());
    let remedy = remedy.map(|remedy| format!(" {remedy}")).unwrap_or_default();
    let failures = decision.items.iter().filter(|item| item.status == Status::Fail);
    let is_a_failing_test =
        |proof: &Proof| proof.what.by_model && proof.what.side == Side::Snapshot && proof.exit_code != Some(0);
    let has_a_test = failures.flat_map(|item| &item.proofs).any(is_a_failing_test);
    let tests =
        if has_a_test { " `show --tests RUN` writes out the reviewer's tests, which will run again." } else { "" };
    format!("Change the work so that it meets {}, then judge again.{remedy}{tests}", text::some_of(&failed))
}

fn obtain(start: &Start, decision: &Decision, notes: &[Note]) -> String {
    let reason = decision.stop.as_ref().map_or("", |stop| &stop.reason);
    match reason {
        cap if CAPS.contains(&cap) => after_a_cap(cap, start, decision, notes),
        Stop::INTERRUPTED => "Judge again; `--async` keeps a run going after its caller has gone.".into(),
        Stop::WORK_CHANGED if start.source == Source::Revision => {
            "Your own files are untouched. Stop tests and builds from writing tracked files, then judge again.".into()
        }
        Stop::WORK_CHANGED => format!(
            "Keep the edits, or undo them with `git restore --source={} FILE`, then judge again. Have git ignore \
             files that tests or builds write. To go on working during a run, judge a commit with `--rev`.",
            start.trees.tree
        ),
        Stop::UNCERTAIN_TREE => {
            "Stash the edits that are not being judged with `git stash`, or use the sandbox, then judge again.".into()
        }
        Stop::DOUBT => (decision.doubt().and_then(|doubt| doubt.remedy.clone()))
            .unwrap_or_else(|| "Read that rule's detail, mend its cause, then judge again.".into()),
        "planted_evidence" => {
            "Check that the work passes without the model's edit, which is discarded. Then judge again.".into()
        }
        Stop::LOWERED_CAP => {
            "Undo that edit or put it in the base, then judge again. A flag can lower a cap for one run.".into()
        }
        Stop::POLICY_FAULT => "Mend or replace that policy, then judge again.".into(),
        Stop::HOST_ERROR | Stop::SNAPSHOT_UNREADABLE => {
            "Fix the cause of that error on this machine, then judge again.".into()
        }
        "provider_auth" | "provider_quota" | "unknown_cost" => {
            "Mend that setting, then judge again; `doctor` checks the endpoint.".into()
        }
        "provider_error" => "Judge again once the provider answers; `doctor` checks the endpoint.".into(),
        "provider_refusal" => "Judge with another model; asking this one again would not help.".into(),
        "context_overflow" => "Give the model a larger context window, or split the task.".into(),
        "guards_only" if start.guards_only => {
            "Judge without --skip-tier2 for a verdict, or use `guard` to run only the guards.".into()
        }
        "guards_only" => {
            "Give the pipeline an `ai_eval` step whose condition holds, so that the criteria are judged.".into()
        }
        Stop::NOTHING_CHECKED => "Set guards.test_command in .gitreins/config.yaml, then judge again.".into(),
        "check_not_run" => "Make that check run to its end, or switch it off in the config.".into(),
        "unreadable_reply" | "unsupported_evidence" => {
            "The model's reply is at fault, not the work. Judge again or use a stronger model; `show` has the reply."
                .into()
        }
        _ if decision.stopped_by_budget => format!("More budget would not help. {}", rewrite(decision, notes)),
        _ if decision.spent.turns == 0 => {
            "See the unverified criterion's detail, mend its cause, then judge again.".into()
        }
        _ if notes.is_empty() => "Read the transcript with `show`, then judge again or use a stronger model.".into(),
        _ => format!(
            "Read the transcript with `show`, then judge again or use a stronger model. {}",
            rewrite(decision, notes)
        ),
    }
}

/// A cap is worth lifting once. If the same criteria reach one again, their wording is the fault.
fn after_a_cap(cap: &str, start: &Start, decision: &Decision, notes: &[Note]) -> String {
    let same_task = start.attempts.iter().filter(|attempt| attempt.criteria_sha256 == start.criteria_sha256);
    let mut since_a_verdict = same_task.rev().take_while(|attempt| attempt.outcome == Outcome::Unobtained);
    if since_a_verdict.any(|attempt| attempt.reason.as_deref().is_some_and(|reason| CAPS.contains(&reason))) {
        return format!("This task has reached a cap before, so do not raise it. {}", rewrite(decision, notes));
    }
    let source = start.caps.sources.get(cap).map_or("the default", String::as_str);
    format!(
        "The run was still at work when it reached {cap} (from {source}). Lift it for one run with --{}.",
        cap.replace('_', "-")
    )
}

/// Names the criterion that used the budget: an open-ended one if lint found any, else the first left open.
fn rewrite(decision: &Decision, notes: &[Note]) -> String {
    let is_open = |number: &u32| decision.items[*number as usize - 1].status == Status::Unverified;
    let flagged = notes.iter().filter(|note| is_open(&note.criterion)).min_by_key(|note| !note.severe);
    let first_open = || (1..=decision.items.len() as u32).find(is_open);
    let Some(number) = flagged.map(|note| note.criterion).or_else(first_open) else {
        return "Shorten the guards or the pipeline's steps.".into();
    };
    let criterion = text::one_line(&decision.items[number as usize - 1].criterion);
    let example = flagged
        .and_then(|note| note.rewrite.as_deref())
        .unwrap_or("a checkable sentence such as \"`COMMAND` exits 0\"");
    format!(
        "Rewrite criterion {number} (\"{}\") so that checking it has an end. Try: {example}",
        redact::clip(&criterion, 200)
    )
}
