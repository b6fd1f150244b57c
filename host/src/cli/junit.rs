//! A verdict as JUnit XML: one test case for each criterion, check and rule.

use gitreins_core::check::CheckState;
use gitreins_core::finding::{Outcome, RuleResult, RuleState, Status};
use gitreins_core::record::Record;
use gitreins_core::run::Decision;
use gitreins_core::text;

use crate::secrets;

/// Tells our reports from any other file.
pub const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gitreins-host\">";

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Passed,
    Failure,
    Error,
    Skipped,
}

/// XML 1.0 has no way to hold most control characters or U+FFFE, not even escaped.
fn escaped(words: &str) -> String {
    let legal = text::inert(&secrets::redact(words)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    maud::html!((legal)).into_string()
}

fn cases(decision: &Decision) -> Vec<(String, Mark, String)> {
    let checks = decision.checks.iter().map(|check| {
        let mark = match check.state {
            CheckState::Passed => Mark::Passed,
            CheckState::Failed => Mark::Failure,
            CheckState::Missing => Mark::Error,
            CheckState::Skipped => Mark::Skipped,
        };
        (format!("check {}", check.id), mark, check.output.clone())
    });
    let rules = RuleResult::all(&decision.violations, &decision.rules).into_iter().map(|rule| {
        let mark = match rule.state {
            RuleState::Passed => Mark::Passed,
            RuleState::Failed => Mark::Failure,
            RuleState::Doubted => Mark::Error,
            RuleState::Skipped => Mark::Skipped,
        };
        (format!("rule {}", rule.rule), mark, rule.detail)
    });
    let criteria = (1..).zip(&decision.items).map(|(number, item)| {
        let mark = match item.status {
            Status::Pass => Mark::Passed,
            Status::Fail => Mark::Failure,
            Status::Unverified => Mark::Error,
        };
        (format!("{number}. {}", item.criterion), mark, item.detail.clone())
    });
    let mut cases: Vec<_> = checks.chain(rules).chain(criteria).collect();
    // A run that is no pass must never show all green.
    if decision.outcome() != Outcome::Complete
        && cases.iter().all(|(_, mark, _)| matches!(mark, Mark::Passed | Mark::Skipped))
    {
        cases.push(("the run".into(), Mark::Error, decision.stop.iter().map(|stop| stop.message.as_str()).collect()));
    }
    cases
}

pub fn report(record: &Record, decision: &Decision) -> String {
    document(&record.task_id, &cases(decision), record.usage.elapsed_ms)
}

/// A report whose only case is an error.
pub fn without_verdict(why: &str) -> String {
    document(env!("CARGO_PKG_NAME"), &[("the run".into(), Mark::Error, why.into())], 0)
}

fn document(suite: &str, cases: &[(String, Mark, String)], elapsed_ms: u64) -> String {
    let suite = escaped(suite);
    let count = |wanted| cases.iter().filter(|(_, mark, _)| *mark == wanted).count();
    let mut xml = format!(
        "{OPENING}\n  \
         <testsuite name=\"{suite}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3}\">\n",
        cases.len(),
        count(Mark::Failure),
        count(Mark::Error),
        count(Mark::Skipped),
        elapsed_ms as f64 / 1e3,
    );
    for (name, mark, detail) in cases {
        let (message, detail) = (escaped(&text::clip(&text::one_line(&secrets::redact(detail)), 300)), escaped(detail));
        let body = match mark {
            Mark::Passed => format!("<system-out>{detail}</system-out>"),
            Mark::Failure => format!("<failure message=\"{message}\">{detail}</failure>"),
            Mark::Error => format!("<error message=\"{message}\">{detail}</error>"),
            Mark::Skipped => format!("<skipped message=\"{message}\"/>"),
        };
        xml += &format!("    <testcase classname=\"{suite}\" name=\"{}\">{body}</testcase>\n", escaped(name));
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
