//! A run as people read it: what stands in the way of a pass, and then the rest in a few words.
//!
//! The terminal, the hook's message, Markdown and HTML all render this one value.

mod excerpt;

use std::fmt;

pub use self::excerpt::failure_lines;
use crate::check::{Check, CheckState};
use crate::finding::{Grade, Item, RuleResult, RuleState, Status};
use crate::proof::Proof;
use crate::record::Record;
use crate::run::Decision;
use crate::stored::stages;
use crate::text;

/// The id of the guard that runs the tests.
pub const TESTS: &str = "tests";
/// The rule by which a policy says which tests made that guard fail, and whether each is the work's fault.
pub const NO_NEW_FAILURES: &str = "no-new-failures";
/// The detail of a criterion that the run never came to.
pub const NOT_JUDGED: &str = "not judged";

/// How a [`Problem`] stands in the way of a pass, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Failed,
    Doubted,
    /// A check gave no answer.
    NotRun,
    /// A criterion got no finding that counts.
    Unverified,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Failed => "FAIL",
            Self::Doubted => "DOUBT",
            Self::NotRun => "NOT RUN",
            Self::Unverified => "UNVERIFIED",
        })
    }
}

/// What a [`Problem`] is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    /// A guard or a step of the pipeline, by id.
    Check(String),
    /// A policy's rule, by name.
    Rule(String),
    /// A criterion, by its number from 1, with its text.
    Criterion(usize, String),
}

impl fmt::Display for Topic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Check(id) => write!(out, "check {id}"),
            Self::Rule(name) => write!(out, "rule {name}"),
            Self::Criterion(number, criterion) => write!(out, "criterion {number}: {criterion}"),
        }
    }
}

/// One thing that stands in the way of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub severity: Severity,
    pub topic: Topic,
    /// What a criterion's finding rests on.
    pub grade: Option<Grade>,
    /// What was found. It may have several lines.
    pub detail: String,
    /// The lines of a command's output that tell most about the failure.
    pub output: Vec<String>,
    /// One command that shows it.
    pub command: Option<String>,
    /// What its policy advises.
    pub remedy: Option<String>,
}

/// The findings of a run, in the order in which a reader needs them.
#[derive(Clone, Debug, PartialEq)]
pub struct Overview {
    /// Gravest first.
    pub problems: Vec<Problem>,
    /// Such as "checks lint, tests; 4 rules; criteria 1, 3". `None` if nothing passed.
    pub passed: Option<String>,
    /// Each check and rule that was left out, and why.
    pub skipped: Vec<String>,
    /// Such as "criteria 1, 2": those that the run never came to.
    pub unjudged: Option<String>,
    /// The command of the tests guard, unless a problem shows it.
    pub test_command: Option<String>,
    /// That command, wherever it is shown.
    tests_guard: Option<String>,
}

impl Overview {
    /// `run` is the id of the stored run, without which no trial can be repeated.
    pub fn of_decision(decision: &Decision, run: Option<&str>) -> Self {
        Self::new(&decision.checks, &RuleResult::all(&decision.violations, &decision.rules), &decision.items, run)
    }

    /// The overview of a stored run.
    pub fn of_record(record: &Record) -> Self {
        let rules = RuleResult::all(&record.violations, &record.rules);
        Self::new(&stages::checks(&record.stages), &rules, &record.items, Some(&record.run))
    }

    /// For findings from any source.
    pub fn new(checks: &[Check], rules: &[RuleResult], items: &[Item], run: Option<&str>) -> Self {
        let test_command = checks.iter().find(|check| check.id == TESTS).and_then(|check| check.command.as_deref());
        let wording = Wording { test_command, run };
        let (explanation, rules): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| rule.rule == NO_NEW_FAILURES);
        let numbered = || (1..).zip(items);
        let was_judged = |item: &Item| item.status != Status::Unverified || item.detail != NOT_JUDGED;
        let mut problems: Vec<Problem> = (checks
            .iter()
            .filter_map(|check| of_check(check, explanation.first().copied())))
        .chain(rules.iter().filter_map(|rule| wording.of_rule(rule)))
        .chain(numbered().filter(|(_, it)| was_judged(it)).filter_map(|(number, it)| wording.of_item(number, it)))
        .collect();
        problems.sort_by_key(|problem| problem.severity);
        let mut commands = Vec::new();
        for problem in &mut problems {
            problem.command.take_if(|command| commands.contains(command));
            commands.extend(problem.command.clone());
        }

        let criteria = |wanted: &dyn Fn(&Item) -> bool| {
            let numbers: Vec<usize> = numbered().filter(|(_, item)| wanted(item)).map(|(number, _)| number).collect();
            listed(["criterion", "criteria"], numbers.len(), &ranges(&numbers))
        };
        let checks_in = |state| checks.iter().filter(move |check| check.state == state);
        let rules_in = |state| rules.iter().copied().filter(move |rule| rule.state == state);
        let passed_checks: Vec<String> = checks_in(CheckState::Passed).map(with_its_totals).collect();
        let passed_rules: Vec<&str> = rules_in(RuleState::Passed).map(|rule| rule.rule.as_str()).collect();
        let passed = [
            listed(["check", "checks"], passed_checks.len(), &passed_checks.join(", ")),
            listed(["rule", "rules"], passed_rules.len(), &passed_rules.join(", ")),
            criteria(&|item| item.status == Status::Pass),
        ];
        let passed = Vec::from_iter(passed.into_iter().flatten()).join("; ");
        let skipped = (checks_in(CheckState::Skipped).map(|check| format!("check {}: {}", check.id, check.headline())))
            .chain(rules_in(RuleState::Skipped).map(|it| format!("rule {}: {}", it.rule, wording.detail(&it.detail))));
        Self {
            problems,
            passed: Some(passed).filter(|passed| !passed.is_empty()),
            skipped: skipped.collect(),
            unjudged: criteria(&|item| !was_judged(item)),
            test_command: test_command.map(str::to_owned).filter(|command| !commands.contains(command)),
            tests_guard: test_command.map(str::to_owned),
        }
    }

    /// A finding's detail as a problem would have it, with the test command named and not quoted.
    pub fn reworded(&self, detail: &str) -> String {
        Wording { test_command: self.tests_guard.as_deref(), run: None }.detail(detail)
    }
}

/// A runner's last line tells how many tests passed, which may be none.
fn with_its_totals(check: &Check) -> String {
    match check.id == TESTS && !check.output.trim().is_empty() {
        true => format!("{TESTS} ({})", check.headline().trim_matches(['=', ' '])),
        false => check.id.clone(),
    }
}

/// The tests that a policy names, with their values, stand in for the output of the tests guard.
fn of_check(check: &Check, explanation: Option<&RuleResult>) -> Option<Problem> {
    let explanation = explanation.filter(|_| check.id == TESTS);
    let (severity, detail, output) = match check.state {
        CheckState::Passed | CheckState::Skipped => return None,
        CheckState::Failed => {
            let ending = check.exit_code.filter(|&code| code != 0).map(|code| format!("exit {code}"));
            let ending = ending.unwrap_or_else(|| "failed".into());
            match explanation {
                Some(RuleResult { state: RuleState::Passed | RuleState::Failed, detail, .. }) => {
                    (Severity::Failed, detail.clone(), "")
                }
                Some(unsure) => (Severity::Failed, format!("{ending}; {}", unsure.detail), check.output.as_str()),
                None => (Severity::Failed, ending, check.output.as_str()),
            }
        }
        CheckState::Missing => {
            (Severity::NotRun, check.headline(), check.output.split_once('\n').map_or("", |(_, rest)| rest))
        }
    };
    Some(Problem {
        severity,
        topic: Topic::Check(check.id.clone()),
        grade: None,
        detail,
        output: excerpt::of_failure(output),
        command: check.command.clone(),
        remedy: None,
    })
}

/// Words the findings of policies.
struct Wording<'a> {
    test_command: Option<&'a str>,
    run: Option<&'a str>,
}

impl Wording<'_> {
    fn of_rule(&self, rule: &RuleResult) -> Option<Problem> {
        let severity = match rule.state {
            RuleState::Passed | RuleState::Skipped => return None,
            RuleState::Failed => Severity::Failed,
            RuleState::Doubted => Severity::Doubted,
        };
        let problem = self.problem(severity, Topic::Rule(rule.rule.clone()), &rule.detail, &rule.proofs);
        Some(Problem { remedy: rule.remedy.clone(), ..problem })
    }

    fn of_item(&self, number: usize, item: &Item) -> Option<Problem> {
        let severity = match item.status {
            Status::Pass => return None,
            Status::Fail => Severity::Failed,
            Status::Unverified => Severity::Unverified,
        };
        let topic = Topic::Criterion(number, item.criterion.clone());
        Some(Problem { grade: item.grade, ..self.problem(severity, topic, &item.detail, &item.proofs) })
    }

    fn problem(&self, severity: Severity, topic: Topic, detail: &str, proofs: &[Proof]) -> Problem {
        let failing = || proofs.iter().filter(|proof| proof.exit_code != Some(0));
        let on_the_work = failing().find(|proof| proof.what.side == crate::change::Side::Snapshot);
        let proof = on_the_work.or(failing().next()).or(proofs.first());
        let proof = proof.filter(|proof| proof.number.is_none() || self.run.is_some());
        let command = proof.map(|proof| proof.to_paste(self.run.unwrap_or_default()));
        Problem { severity, topic, grade: None, detail: self.detail(detail), output: Vec::new(), command, remedy: None }
    }

    /// Policies quote the test command, whole or cut short, wherever they speak of it.
    fn detail(&self, detail: &str) -> String {
        let Some(command) = self.test_command.map(text::one_line) else { return detail.into() };
        let is_the_command = |quoted: &str| match quoted.split_once('…') {
            Some((start, end)) => !start.is_empty() && command.starts_with(start) && command.ends_with(end),
            None => quoted == command,
        };
        let quotes = detail.split('`').skip(1).filter(|quoted| is_the_command(quoted));
        quotes.fold(detail.into(), |detail, quoted| detail.replace(&format!("`{quoted}`"), "the test command"))
    }
}

fn listed([one, several]: [&str; 2], count: usize, names: &str) -> Option<String> {
    (count > 0).then(|| format!("{} {names}", if count == 1 { one } else { several }))
}

/// "1, 2, 4 to 9".
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        few => few.iter().map(usize::to_string).collect(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).flat_map(range).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_a_row_are_a_range() {
        assert_eq!(ranges(&[1, 2, 4, 5, 6, 9]), "1, 2, 4 to 6, 9");
    }

    #[test]
    fn only_the_test_command_loses_its_quotation() {
        let wording = Wording { test_command: Some("A=1  pytest --tb=short"), run: None };
        assert_eq!(
            wording.detail("`A=1 pytest --tb=short` and `A=1 pyt…` ran, unlike `pytest`"),
            "the test command and the test command ran, unlike `pytest`"
        );
    }
}
