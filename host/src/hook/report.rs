//! A run in the few words that an agent or its user needs.

use gitreins_core::check::CheckState;
use gitreins_core::finding::Outcome;
use gitreins_core::overview::{self, Overview, Problem, Severity, Topic};
use gitreins_core::record::Record;
use gitreins_core::redact::Redactor;
use gitreins_core::stop::Stop;
use gitreins_core::text;
use gitreins_judge::Judged;
use gitreins_project::config;
use serde::{Deserialize, Serialize};

use super::{Agent, requests};

/// Agents move a text of 10,000 characters to a file.
pub const MAX_DETAILS_BYTES: usize = 6_000;
const MAX_ROW_BYTES: usize = 3_000;
const MIN_ROW_BYTES: usize = 300;
/// The rule that only repeats that the tests guard failed.
const TESTS_RAN: &str = "tests-ran";
const DOCTOR: &str = "`gitreins-host doctor` checks the set-up.";

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    /// The run's outcome, but for the checks that failed before the agent began.
    pub outcome: Outcome,
    /// Redacted and inert: what failed, why there is no verdict, or the warnings on a pass.
    pub details: String,
    /// The stored run.
    pub run: Option<String>,
    /// Identifies each reason for the want of a verdict that the agent may be able to remove.
    #[serde(default)]
    pub doubts: Vec<String>,
    /// Nothing is in the way of a pass but doubts about the rules.
    #[serde(default)]
    pub has_only_doubts: bool,
    /// Nothing has failed but the user's request.
    #[serde(default)]
    pub fails_only_the_request: bool,
    /// The checks that failed before the agent began, in the form of `details`.
    #[serde(default)]
    pub old_failures: String,
    /// The tree against which the change was taken.
    #[serde(default)]
    pub base_tree: Option<String>,
}

/// Words a run for one agent's hook.
#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub agent: Agent,
    /// Bounds the details, in bytes.
    pub room: usize,
    pub redactor: &'a Redactor,
}

impl Report {
    /// For work that cannot be judged until the agent mends `cause`.
    pub fn of_refusal(cause: &str) -> Self {
        Self::plain(Outcome::Incomplete, format!("- It cannot be judged: {cause}"))
    }

    fn plain(outcome: Outcome, details: String) -> Self {
        let (run, doubts, has_only_doubts, fails_only_the_request, old_failures, base_tree) = Default::default();
        Self { outcome, details, run, doubts, has_only_doubts, fails_only_the_request, old_failures, base_tree }
    }

    /// A sentence on how to see the rest, after a space.
    pub fn pointer(&self) -> String {
        self.run.iter().map(|run| format!(" `gitreins-host show {run}` prints the whole run.")).collect()
    }
}

impl Reporter<'_> {
    /// `old` are the ids of the checks that failed before the agent began.
    pub fn report(&self, Judged { record, decision, folder, .. }: &Judged, old: &[String]) -> Report {
        let run = folder.as_ref().map(|_| record.run.clone());
        let overview = Overview::of_decision(decision, run.as_deref());
        let (old_problems, problems): (Vec<_>, Vec<_>) = overview.problems.iter().partition(|it| is_old(it, old));
        let failed: Vec<_> = problems.iter().copied().filter(|it| it.severity == Severity::Failed).collect();
        let doubted: Vec<_> = problems.iter().copied().filter(|it| may_be_mended(it, record)).collect();
        let came_to_the_end = decision.eval_stage.is_some()
            && !decision.inquiry_cut_short
            && overview.unjudged.is_none()
            && !decision.stop.as_ref().is_some_and(Stop::rules_out_a_pass);
        let interfered =
            [Stop::WORK_CHANGED, Stop::LOWERED_CAP].contains(&record.reason.as_deref().unwrap_or_default());

        let mut doubts: Vec<String> = doubted.iter().map(|problem| identify(problem, record)).collect();
        let (outcome, mut rows) = if !failed.is_empty() {
            let worth_telling = problems.iter().filter(|it| it.severity <= Severity::Doubted);
            (Outcome::Incomplete, worth_telling.map(|problem| self.row(problem, record)).collect())
        } else if record.passed || (!old.is_empty() && problems.is_empty() && came_to_the_end) {
            (Outcome::Complete, record.warnings.iter().map(|it| format!("Warning: {}", self.line(it))).collect())
        } else {
            doubts.extend(record.reason.clone().filter(|_| interfered));
            let mut rows: Vec<_> = doubted.iter().map(|problem| self.row(problem, record)).collect();
            let reason = record.reason.as_deref().unwrap_or_default();
            if !old.is_empty() && ["guard_failed", "check_not_run"].contains(&reason) {
                // The run's own reason is an old failure, which the agent must not be told to mend.
                let others = problems.iter().filter(|problem| !may_be_mended(problem, record));
                rows.extend(others.map(|problem| self.row(problem, record)));
            } else if reason != Stop::DOUBT {
                rows.extend(record.message.iter().map(|message| self.line(message)));
                rows.push(self.line(&self.remedy(record)));
            }
            (Outcome::Unobtained, rows)
        };
        let skipped_tests =
            decision.checks.iter().filter(|it| it.id == overview::TESTS && it.state == CheckState::Skipped);
        rows.extend(skipped_tests.map(|check| format!("The tests did not run: {}", self.line(&check.headline()))));
        Report {
            run,
            doubts,
            has_only_doubts: came_to_the_end && problems.iter().all(|it| it.severity == Severity::Doubted),
            fails_only_the_request: failed.iter().all(|problem| is_the_request(problem, record)),
            old_failures: self.joined(old_problems.iter().map(|problem| self.row(problem, record)).collect()),
            base_tree: Some(record.trees.base_tree.clone()),
            ..Report::plain(outcome, self.joined(rows))
        }
    }

    fn line(&self, words: &str) -> String {
        text::one_line(&self.redactor.text(words))
    }

    fn joined(&self, rows: Vec<String>) -> String {
        let each = (self.room / rows.len().max(1)).clamp(MIN_ROW_BYTES, MAX_ROW_BYTES);
        let rows: Vec<_> = rows.iter().map(|row| text::head_and_tail(row, each)).collect();
        text::clip(&rows.join("\n"), self.room).into()
    }

    fn row(&self, problem: &Problem, record: &Record) -> String {
        let heading = match &problem.topic {
            _ if is_the_request(problem, record) => "The user's request".into(),
            Topic::Check(id) => format!("Check {id}"),
            Topic::Rule(name) => format!("Rule {name}"),
            Topic::Criterion(number, criterion) => format!("Criterion {number}: {criterion}"),
        };
        let remedy = problem.remedy.as_deref().filter(|remedy| suits_a_hook(remedy, record));
        let parts = [
            ("", Some(problem.detail.clone())),
            ("| ", Some(problem.output.join("\n"))),
            ("$ ", problem.command.clone()),
            ("For the user: ", remedy.map(str::to_owned)),
        ];
        let mut row = format!("- {}", self.line(&heading));
        for (mark, words) in parts {
            let words = text::inert(&self.redactor.text(&words.unwrap_or_default())).into_owned();
            row.extend(words.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("\n  {mark}{line}")));
        }
        row
    }

    /// What the user can do about a run with no verdict.
    fn remedy(&self, record: &Record) -> String {
        let reason = record.reason.as_deref().unwrap_or_default();
        match record.caps.sources.get(reason) {
            Some(source) if source == gitreins_judge::TIME_LIMIT => more_time(self.agent),
            Some(source) if source != "default" => format!("Raise {reason}, which comes from {source}."),
            _ if reason.starts_with("max_") => format!("Raise evaluator.{reason} in {}.", config::FILE),
            _ if reason == Stop::WORK_CHANGED => "Have git ignore the files that tests or builds write.".into(),
            _ if reason == Stop::LOWERED_CAP => format!("Undo that edit to {}.", config::FILE),
            _ => record.next.as_deref().filter(|next| suits_a_hook(next, record)).unwrap_or(DOCTOR).into(),
        }
    }
}

fn is_old(problem: &Problem, old: &[String]) -> bool {
    match &problem.topic {
        Topic::Check(id) => old.contains(id),
        Topic::Rule(name) => name == TESTS_RAN && old.iter().any(|id| id == overview::TESTS),
        Topic::Criterion(..) => false,
    }
}

fn is_the_request(problem: &Problem, record: &Record) -> bool {
    record.request.is_some()
        && matches!(&problem.topic, Topic::Criterion(1, text) if text.starts_with(requests::OPENING))
}

/// A doubt, or a command that hung or was not found.
fn may_be_mended(problem: &Problem, record: &Record) -> bool {
    let hung =
        |number: usize| record.items[number - 1].proofs.iter().any(|it| it.number.is_none() && it.exit_code.is_none());
    match (problem.severity, &problem.topic) {
        (Severity::Doubted, _) => true,
        _ if record.reason.as_deref() == Some(Stop::INTERRUPTED) => false,
        (Severity::NotRun, _) => problem.command.is_some(),
        (Severity::Unverified, Topic::Criterion(number, _)) => hung(*number),
        _ => false,
    }
}

/// A doubt stays the same while its remedy does. A command that hangs again on other files is news.
fn identify(problem: &Problem, record: &Record) -> String {
    let particulars = match (problem.severity, &problem.remedy) {
        (Severity::Doubted, Some(remedy)) => remedy,
        (Severity::Doubted, None) => &problem.detail,
        _ => &record.trees.tree,
    };
    gitreins_core::digest::sha256(format!("{}\n{particulars}", problem.topic))[..16].into()
}

/// A hook takes no flags of `judge`, and work with no task has no criteria to edit.
fn suits_a_hook(advice: &str, record: &Record) -> bool {
    let names_a_flag = advice.split([' ', '`']).any(|word| word.starts_with("--"));
    !names_a_flag && (record.request.is_none() || !advice.contains("criterion"))
}

pub fn more_time(agent: Agent) -> String {
    format!("`gitreins-host hook install {} --timeout 30m` gives the hook more time.", agent.name())
}

/// An error as one bounded, redacted line.
pub fn cause(error: &anyhow::Error, redactor: &Redactor) -> String {
    text::clip(&text::one_line(&redactor.text(&format!("{error:#}"))), MAX_DETAILS_BYTES).into()
}

/// For the user, when a run was refused.
pub fn not_judged(what: &str, error: &anyhow::Error, redactor: &Redactor) -> String {
    format!("{what} was NOT JUDGED: {}\n{DOCTOR}", cause(error, redactor))
}
