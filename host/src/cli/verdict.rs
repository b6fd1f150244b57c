//! A verdict for people and for programs.

use std::path::Path;

use anstyle::Style;
use gitreins_core::change::Source;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::finding::{Grade, Item, Outcome, Status};
use gitreins_core::finding::{RuleResult, RuleState, Violation, tally};
use gitreins_core::overview::{Overview, Problem, Severity, Topic};
use gitreins_core::proof::Proof;
use gitreins_core::record::{Record, ShadowAnswer};
use gitreins_core::run::Decision;
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_judge::evidence::Evidence;
use serde_json::{Value, json};

use super::progress::tokens;
use super::{Exit, print};
use crate::secrets;

/// Rows' text starts in this column.
const INDENT: usize = 14;
const MAX_DETAIL_BYTES: usize = 2_000;
const MAX_DETAIL_LINES: usize = 20;
const PROOFS_SHOWN: usize = 3;

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Complete => Self::Yes,
            Outcome::Incomplete => Self::No,
            Outcome::Unobtained => Self::Undecided,
        }
    }
}

pub fn style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Complete => print::GOOD,
        Outcome::Incomplete => print::BAD,
        Outcome::Unobtained => print::DOUBT,
    }
}

/// A label, then `words` beside it on one line, or wrapped to fit a terminal.
fn row(style: Style, label: &str, words: &str) {
    spaced_row(style, label, &text::one_line(&secrets::redact(words)));
}

/// Like [`row`], for one redacted and inert line whose spaces may be part of a value.
fn spaced_row(style: Style, label: &str, words: &str) {
    let words = text::clip(words, MAX_DETAIL_BYTES);
    let room = print::width(&std::io::stdout()).map(|columns| columns.saturating_sub(INDENT).max(20));
    let lines = room.map_or_else(|| vec![words.clone()], |room| textwrap::wrap(&words, room));
    print::labelled(style, &format!("  {label:<0$}", INDENT - 2), &lines.join(&format!("\n{:INDENT$}", "")));
}

/// With `run`, each proof is followed by a command that runs it again.
fn print_proofs(proofs: &[Proof], run: Option<&str>) {
    let shown = if run.is_some() { proofs.len() } else { proofs.len().min(PROOFS_SHOWN) };
    for proof in &proofs[..shown] {
        row(Style::new(), "", &format!("proof: {proof}"));
        for line in
            run.iter().flat_map(|run| Vec::from_iter(secrets::redact(&proof.to_paste(run)).lines().map(String::from)))
        {
            say!("{:INDENT$}$ {line}", "");
        }
    }
    if shown < proofs.len() {
        row(Style::new(), "", &format!("`show` has {}", text::count(proofs.len() - shown, "more proof")));
    }
}

pub fn print_items(items: &[Item], run: Option<&str>) {
    for (number, item) in (1..).zip(items) {
        let style = match item.status {
            Status::Pass => print::GOOD,
            Status::Fail => print::BAD,
            Status::Unverified => print::DOUBT,
        };
        row(style, &item.status.to_string(), &format!("{number}. {}", item.criterion));
        if item.status == Status::Fail {
            print_detail(item.grade, secrets::redact(&item.detail).lines());
        } else if !item.detail.is_empty() {
            row(Style::new(), &item.grade.map(|grade| format!("({grade})")).unwrap_or_default(), &item.detail);
        }
        // The detail of a checkable sentence already names its command.
        if run.is_some() || item.proofs.iter().any(|proof| proof.number.is_some()) {
            print_proofs(&item.proofs, run);
        }
    }
}

pub fn print_rules(violations: &[Violation], rules: &[RuleResult], run: Option<&str>) {
    for rule in RuleResult::all(violations, rules) {
        let style = match rule.state {
            RuleState::Passed => print::GOOD,
            RuleState::Failed => print::BAD,
            RuleState::Doubted | RuleState::Skipped => print::DOUBT,
        };
        row(style, &rule.state.to_string(), &format!("rule {}: {}", rule.rule, rule.detail));
        if run.is_some() || rule.state != RuleState::Passed {
            rule.remedy.iter().for_each(|remedy| row(Style::new(), "", remedy));
            print_proofs(&rule.proofs, run);
        }
    }
}

/// Each check with its command, and with its whole output if it stands in the way of a pass.
pub fn print_checks(checks: &[Check]) {
    for check in checks {
        let (style, label) = match check.state {
            CheckState::Passed => (print::GOOD, "PASS"),
            CheckState::Failed => (print::BAD, "FAIL"),
            CheckState::Skipped => (print::DOUBT, "SKIPPED"),
            CheckState::Missing => (print::DOUBT, "NOT RUN"),
        };
        row(style, label, &format!("check {}: {}", check.id, check.headline()));
        if check.blocks() && check.output.trim().contains('\n') {
            secrets::redact(&check.output).lines().for_each(|line| marked('|', line));
        }
        check.command.iter().for_each(|command| marked('$', command));
    }
}

/// Lines that are not wrapped, so that they can be copied. The mark keeps them from posing as rows.
fn marked(mark: char, lines: &str) {
    secrets::redact(lines).lines().for_each(|line| say!("{:INDENT$}{mark} {line}", ""));
}

/// The lines of a redacted detail, after its grade.
fn print_detail<'a>(grade: Option<Grade>, lines: impl Iterator<Item = &'a str>) {
    let mut grade = grade.map(|grade| format!("({grade})"));
    for line in lines.take(MAX_DETAIL_LINES) {
        spaced_row(Style::new(), &grade.take().unwrap_or_default(), &text::inert(line.trim()));
    }
}

fn print_problem(problem: &Problem) {
    let style = if problem.severity == Severity::Failed { print::BAD } else { print::DOUBT };
    let detail = secrets::redact(&problem.detail);
    let mut details = detail.lines().filter(|line| !line.trim().is_empty());
    let heading = match &problem.topic {
        Topic::Criterion(number, criterion) => format!("{number}. {criterion}"),
        topic => format!("{topic}: {}", details.next().unwrap_or_default()),
    };
    row(style, &problem.severity.to_string(), &heading);
    print_detail(problem.grade, details);
    problem.output.iter().for_each(|line| marked('|', line));
    problem.command.iter().for_each(|command| marked('$', command));
    problem.remedy.iter().for_each(|remedy| row(Style::new(), "", remedy));
}

/// What stands in the way of a pass, and then the rest in a few lines.
fn print_overview(overview: &Overview) {
    overview.problems.iter().for_each(print_problem);
    overview.passed.iter().for_each(|passed| row(print::GOOD, "PASS", passed));
    overview.skipped.iter().for_each(|skipped| row(print::DOUBT, "SKIPPED", skipped));
    overview.unjudged.iter().for_each(|unjudged| row(print::DOUBT, "NOT JUDGED", unjudged));
    overview.test_command.iter().for_each(|command| row(Style::new(), "tests", command));
}

/// Every check, rule and criterion, then the outcome.
pub fn print_in_full(decision: &Decision) {
    print_checks(&decision.checks);
    print_rules(&decision.violations, &decision.rules, None);
    print_items(&decision.items, None);
    print_outcome(decision);
}

fn print_outcome(decision: &Decision) {
    let mut rest = format!(": {}", tally(&decision.items));
    rest.extend(decision.score.map(|score| format!(", score {score}")));
    rest.extend(decision.stop.iter().map(|stop| {
        format!("; {} ({})", text::one_line(stop.message.trim_end_matches('.')), text::one_line(&stop.reason))
    }));
    say!("");
    print::labelled(style(decision.outcome()), &decision.outcome().to_string(), &rest);
}

/// "2 turns, 3.1k tokens, cost 0.0012, 4.2 s".
pub fn spending(spent: &Spent) -> String {
    let mut parts = match spent.turns {
        0 => vec!["no model calls".into()],
        turns => {
            let about = if spent.model.estimated { "about " } else { "" };
            vec![text::count(turns, "turn"), format!("{about}{} tokens", tokens(spent.tokens()))]
        }
    };
    parts.extend(spent.model.cost.map(|cost| format!("cost {cost:.4}")));
    parts.push(format!("{:.1} s", spent.elapsed_ms as f64 / 1e3));
    parts.join(", ")
}

pub fn shadow_line(shadow: &ShadowAnswer) -> String {
    let answer = match (&shadow.outcome, &shadow.diverged) {
        // An older record has only the code.
        (Some(outcome), _) => match shadow.message.as_ref().or(shadow.reason.as_ref()) {
            Some(why) => format!("{outcome}: {why}"),
            None => outcome.to_string(),
        },
        (_, Some(divergence)) if divergence.needs_rerun => {
            format!("diverged: {}; it needs trials, which `policy pin --shadow NAME --trials` allows", divergence.why)
        }
        (_, Some(divergence)) => format!("diverged at turn {}: {}", divergence.turn, divergence.why),
        _ => format!("no answer: {}", shadow.error.as_deref().unwrap_or_default()),
    };
    text::one_line(&format!("Shadow {}: {answer}", shadow.name))
}

/// With `verbose`, what passed has its details too.
pub fn print_run(record: &Record, decision: &Decision, folder: Option<&Path>, verbose: bool) {
    let policies: Vec<&str> = record.policies.iter().map(|policy| policy.name.as_str()).collect();
    let arm = record.arm.as_ref().map(|arm| format!("; arm {}", arm.name)).unwrap_or_default();
    say!(
        "{}\n",
        text::one_line(&format!("{}: {} (policy {}{arm})", record.task_id, record.task_title, policies.join(" + ")))
    );
    if verbose {
        print_in_full(decision);
    } else {
        print_overview(&Overview::of_decision(decision, folder.map(|_| record.run.as_str())));
        print_outcome(decision);
    }
    if !record.created_files.is_empty() {
        say!(
            "Commands left new files, which are no evidence: {}",
            text::one_line(&text::some_of(&record.created_files))
        );
    }
    record.shadows.iter().for_each(|shadow| say!("{}", shadow_line(shadow)));
    record.next.iter().for_each(|next| say!("Next: {}", text::one_line(next)));
    match folder.map(|folder| folder.strip_prefix(&record.worktree).unwrap_or(folder)) {
        Some(folder) => say!(
            "Run {}: {}. Saved in {}",
            record.run,
            spending(&record.usage),
            text::one_line(&folder.to_string_lossy())
        ),
        None => say!("Not saved: {}", spending(&record.usage)),
    }
}

/// gitreins's evidence document, with the record's own fields beside its.
pub fn document(record: &Record, ephemeral: bool, folder: Option<&Path>) -> anyhow::Result<Value> {
    let scope = if record.tree_source == Source::Staged { "staged" } else { "working-tree" };
    let summary = format!("{}: {}", record.outcome, record.message.clone().unwrap_or_else(|| record.in_brief()));
    let mut evidence = Evidence::new("judge", scope, Some(record.passed), &summary)
        .field("subject", json!({"taskId": record.task_id, "title": record.task_title, "ephemeral": ephemeral}))
        .metadata("criterionCount", record.items.len())
        .metadata("ephemeral", ephemeral)
        .metadata("historyPersisted", folder.is_some())
        .field("path", folder.map(|folder| folder.to_string_lossy()))
        .field("result", record.outcome.to_string());
    if record.outcome == Outcome::Unobtained {
        evidence = evidence.outcome("error");
    }
    for (number, item) in (1..).zip(&record.items) {
        let passed = (item.status != Status::Unverified).then_some(item.status == Status::Pass);
        evidence =
            evidence.check(&format!("criterion-{number}"), passed, &format!("{}: {}", item.criterion, item.detail));
    }
    for (id, stage) in record.stages.as_object().into_iter().flatten() {
        evidence = evidence.check(
            &format!("stage-{id}"),
            stage["passed"].as_bool(),
            stage["summary"].as_str().unwrap_or_default(),
        );
    }
    let whole = serde_json::to_value(record)?;
    let ours = [
        "run",
        "task_id",
        "status",
        "verdict",
        "reason",
        "message",
        "next",
        "items",
        "score",
        "violations",
        "rules",
        "policies",
        "arm",
        "shadows",
        "base",
        "tree",
        "model",
        "usage",
        "usage_by_model",
        "trials",
        "warnings",
    ];
    Ok(ours.iter().fold(evidence, |evidence, key| evidence.field(key, whole[key].clone())).finish(&secrets::redactor()))
}
