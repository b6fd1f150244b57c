//! What to do after a run that did not pass.

use std::collections::BTreeSet;

use gitreins_core::change::{Side, Source};
use gitreins_core::check::CheckState;
use gitreins_core::finding::{Outcome, RuleResult, RuleState, Status};
use gitreins_core::policy::Note;
use gitreins_core::proof::Proof;
use gitreins_core::run::{Decision, Start};
use gitreins_core::stop::Stop;
use gitreins_core::{redact, text};

use super::Target;

const CAPS: [&str; 5] = ["max_iterations", "max_time", "max_input_tokens", "max_output_tokens", "max_cost"];
/// In the remedy of a test rule, these words lead to the criterion that would allow the change.
const OFFER: &str = "add the criterion: ";

/// A lint note as one line.
pub fn describe_note(note: &Note) -> String {
    let rewrite = note.rewrite.as_ref().map(|rewrite| format!(" Try: {rewrite}")).unwrap_or_default();
    text::one_line(&format!("criterion {} ({}): {}{rewrite}", note.criterion, note.kind, note.message))
}

pub(super) fn next(start: &Start, decision: &Decision, notes: &[Note]) -> Option<String> {
    match decision.outcome() {
        Outcome::Complete => None,
        Outcome::Incomplete => Some(mend(start, decision)),
        Outcome::Unobtained => Some(obtain(start, decision, notes)),
    }
}

fn mend(start: &Start, decision: &Decision) -> String {
    let checks = decision.checks.iter().filter(|check| check.state == CheckState::Failed);
    let criteria = (1..).zip(&decision.items).filter(|(_, item)| item.status == Status::Fail);
    let failed: Vec<String> = (checks.map(|check| format!("the check `{}`", check.id)))
        .chain(decision.violations.iter().map(|violation| format!("the rule `{}`", violation.rule)))
        .chain(criteria.map(|(number, _)| format!("criterion {number}")))
        .collect();
    let mut failed_rules = decision.rules.iter().filter(|rule| rule.state == RuleState::Failed);
    let remedy = failed_rules.find_map(|rule| remedy_of(rule, start, decision));
    let remedy = remedy.map(|remedy| format!(" {remedy}")).unwrap_or_default();
    let failures = decision.items.iter().filter(|item| item.status == Status::Fail);
    let is_a_failing_test =
        |proof: &Proof| proof.what.by_model && proof.what.side == Side::Snapshot && proof.exit_code != Some(0);
    let has_a_test = failures.flat_map(|item| &item.proofs).any(is_a_failing_test);
    let tests = if has_a_test {
        " The next run tries the model's failing test first. `show --tests RUN` saves that test in your working tree."
    } else {
        ""
    };
    format!("Fix the work so that it passes {}, then judge again.{tests}{remedy}", text::some_of(&failed))
}

/// A run with no task has nowhere to add a criterion, so it gets a whole command. That command names the base, since
/// `--criterion` alone would measure from HEAD and leave the branch's commits unjudged.
fn remedy_of(rule: &RuleResult, start: &Start, decision: &Decision) -> Option<String> {
    if !start.task.id.starts_with(Target::BRANCH_PREFIX) || offered_criterion(rule).is_none() {
        return rule.remedy.clone();
    }
    let mut words = vec!["gitreins-host", "judge"];
    if let Some(base) = &start.trees.base {
        words.extend(["--base", base.as_str()]);
    }
    match (start.source, &start.trees.head) {
        (Source::Revision, Some(head)) => words.extend(["--rev", head.as_str()]),
        (Source::Staged, _) => words.extend(["--scope", "staged"]),
        _ => {}
    }
    let open = decision.rules.iter().filter(|it| matches!(it.state, RuleState::Doubted | RuleState::Failed));
    let criteria: BTreeSet<&str> = open.filter_map(offered_criterion).collect();
    for criterion in criteria {
        words.extend(["--criterion", criterion]);
    }
    let command = shlex::try_join(words).ok()?;
    Some(format!("If the change is intended, run this, with any --policy or --set that you gave: {command}"))
}

fn offered_criterion(rule: &RuleResult) -> Option<&str> {
    let (_, criterion) = rule.remedy.as_deref()?.split_once(OFFER)?;
    Some(criterion)
}

fn obtain(start: &Start, decision: &Decision, notes: &[Note]) -> String {
    let reason = decision.stop.as_ref().map_or("", |stop| &stop.reason);
    match reason {
        cap if CAPS.contains(&cap) => after_a_cap(cap, start, decision, notes),
        Stop::INTERRUPTED => {
            "Judge again. With `--async`, the run continues even if your terminal or agent exits.".into()
        }
        Stop::WORK_CHANGED if start.source == Source::Revision => {
            "Your own files are untouched. Stop tests and builds from writing tracked files, then judge again.".into()
        }
        Stop::WORK_CHANGED => format!(
            "Judge again to include those edits, or first undo them with `git restore --source={} FILE`. If tests or \
             builds wrote the files, add them to .gitignore. To keep working during a run, judge a commit with \
             `--rev`.",
            start.trees.tree
        ),
        Stop::UNCERTAIN_TREE => {
            "Stash the edits that are not being judged with `git stash`, or use the sandbox, then judge again.".into()
        }
        Stop::DOUBT => (decision.doubt().and_then(|doubt| remedy_of(doubt, start, decision)))
            .unwrap_or_else(|| "Fix the problem that the DOUBT row describes, then judge again.".into()),
        "planted_evidence" => {
            "The model edited its own copy of the files, not yours. Check that the work is right without that edit, \
             then judge again."
                .into()
        }
        Stop::LOWERED_CAP => {
            "Restore the cap in .gitreins/config.yaml, or commit the lower cap before the work starts, then judge \
             again. To lower a cap for one run, use a flag such as --max-time."
                .into()
        }
        Stop::POLICY_FAULT => "Fix or replace the policy that the error names, then judge again.".into(),
        Stop::HOST_ERROR | Stop::SNAPSHOT_UNREADABLE => {
            "Fix the cause of that error on this machine, then judge again.".into()
        }
        "provider_auth" => "Check the model's API key, then judge again; `doctor` checks the endpoint.".into(),
        "provider_quota" => "Add credit or raise the quota at the provider, then judge again.".into(),
        "unknown_cost" => {
            "Set the model's prices under `usage` in .gitreins/config.yaml, or drop max_cost, then judge again.".into()
        }
        "provider_error" => "Judge again once the provider answers; `doctor` checks the endpoint.".into(),
        "provider_refusal" => "Judge with another model; asking this one again would not help.".into(),
        "context_overflow" => "Give the model a larger context window, or split the task.".into(),
        "guards_only" if start.guards_only => {
            "Judge without --skip-tier2 for a verdict, or use `guard` to run only the guards.".into()
        }
        "guards_only" => {
            "Only an `ai_eval` step judges the criteria. Add one to `pipeline` in .gitreins/config.yaml, or fix its \
             `condition`."
                .into()
        }
        Stop::NOTHING_CHECKED => "Set guards.test_command in .gitreins/config.yaml, then judge again.".into(),
        "check_not_run" => {
            "Install the tool that the check needs. Or raise its timeout or switch it off in .gitreins/config.yaml, \
             and commit that before the work."
                .into()
        }
        "unreadable_reply" | "unsupported_evidence" => {
            "The model's reply was unusable, so the work has neither passed nor failed. Judge again or use a \
             stronger model; `show` has the reply."
                .into()
        }
        _ if decision.stopped_by_budget => format!("More budget would not help. {}", rewrite(decision, notes)),
        _ if decision.spent.turns == 0 => {
            "Fix the problem that is shown under the UNVERIFIED criterion, then judge again.".into()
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
        return format!(
            "This task has reached a cap before, so a higher cap is unlikely to help. {}",
            rewrite(decision, notes)
        );
    }
    let source = start.caps.sources.get(cap).map_or("the default", String::as_str);
    format!(
        "The run had not finished when it reached {cap} (from {source}). Raise that cap for one run with --{}.",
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
        "Rewrite criterion {number} (\"{}\") to name specific cases, so that the model can tell when it has checked \
         enough. Try: {example}",
        redact::clip(&criterion, 200)
    )
}
