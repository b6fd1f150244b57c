//! A list of runs, each of which opens into its criteria, their evidence and its transcript.

use gitreins_core::finding::{Item, RuleResult};
use gitreins_core::overview::{Overview, Severity};
use gitreins_core::proof::{self, Proof};
use gitreins_core::run::transcript::{self, Part, Role};
use gitreins_core::text;
use gitreins_project::history::{Run, Store};
use maud::{Markup, PreEscaped, html};

use super::markup::{Text, Tone, badge, note};
use crate::compare::Finding;

pub const MAX_RUNS: usize = 200;
/// No further run is added to a list of this size.
const MAX_LIST_BYTES: usize = 3 << 20;
const MAX_CRITERIA: usize = 100;
const MAX_PROOFS: usize = 10;
/// Of a long transcript, the page keeps this many parts from its start and from its end.
const FIRST_PARTS: usize = 10;
const LAST_PARTS: usize = 30;

/// As many of `runs` as fit, and a word on the others. `runs` is lazy, so those are never read.
pub fn list(runs: impl ExactSizeIterator<Item = Markup>, others: &str) -> Markup {
    let (total, mut shown, mut list) = (runs.len(), 0, String::new());
    for run in runs.take(MAX_RUNS) {
        list += &run.into_string();
        shown += 1;
        if list.len() > MAX_LIST_BYTES {
            break;
        }
    }
    html! {
        (PreEscaped(list))
        @if total == 0 { (note("None.")) }
        @if shown < total { (note(&format!("This list leaves out {}; {others}.", text::count(total - shown, "more run")))) }
    }
}

pub fn entry(store: &Store, run: &Run, badges: Markup, summary: &str, findings: Markup) -> Markup {
    html! {
        details.run {
            summary {
                b { (Text(&run.task_id)) } " " (badges) " " code { (Text(&run.id)) } " "
                time { (run.time.format("%F %R")) } small { (Text(summary)) }
            }
            div { (findings) (transcript(store, run)) }
        }
        "\n"
    }
}

/// Each row is a criterion's number, its text and a cell for each of `columns`.
pub fn findings<'a, const N: usize>(
    columns: [&str; N],
    rows: impl ExactSizeIterator<Item = (usize, &'a str, [Markup; N])>,
) -> Markup {
    let total = rows.len();
    html! {
        @if total > 0 {
            table.findings {
                tr { th { "Criterion" } @for name in columns { th { (Text(name)) } } }
                @for (number, criterion, cells) in rows.take(MAX_CRITERIA) {
                    tr { td { (number) ". " (Text(criterion)) } @for cell in cells { td { (cell) } } }
                }
            }
        }
        @if total > MAX_CRITERIA { (note(&format!("{} more are left out.", total - MAX_CRITERIA))) }
    }
}

pub fn finding(finding: Option<&Finding>) -> Markup {
    let Some(Finding { status, detail, grade, .. }) = finding else { return badge(Tone::QUIET, "no finding") };
    html!((badge(*status, status)) " " @if let Some(grade) = grade { (badge(Tone::QUIET, grade)) " " } (Text(detail)))
}

pub fn item(item: &Item, overview: &Overview, run: &Run) -> Markup {
    let item = Item { detail: overview.reworded(&item.detail), ..item.clone() };
    html!((finding(Some(&(&item).into())))(proofs(&item.proofs, run)))
}

pub fn rules(rules: &[RuleResult], overview: &Overview, run: &Run) -> Markup {
    html! {
        @if !rules.is_empty() {
            table.findings {
                tr { th { "Rule" } th { "Result" } }
                @for rule in rules.iter().take(MAX_CRITERIA) {
                    tr {
                        td { (Text(&rule.rule)) }
                        td {
                            (badge(rule.state, rule.state)) " " (Text(&overview.reworded(&rule.detail)))
                            (proofs(&rule.proofs, run))
                        }
                    }
                }
            }
        }
    }
}

/// What stands in the way of a pass, and then the rest in a few lines.
pub fn overview(overview: &Overview) -> Markup {
    let line = |tone, label, words: &str| html!(p { (badge(tone, label)) " " (Text(words)) });
    html! {
        @for problem in overview.problems.iter().take(MAX_CRITERIA) {
            @let tone = if problem.severity == Severity::Failed { Tone::BAD } else { Tone::DOUBT };
            div.problem {
                p { (badge(tone, problem.severity)) " " b { (Text(&problem.topic.to_string())) } }
                p { (Text(&problem.detail)) }
                @if !problem.output.is_empty() { pre class=(tone.0) { (Text(&problem.output.join("\n"))) } }
                @if let Some(command) = &problem.command { pre.quiet { "$ " (Text(command)) } }
                @if let Some(remedy) = &problem.remedy { (note(remedy)) }
            }
        }
        @if let Some(passed) = &overview.passed { (line(Tone::GOOD, "PASS", passed)) }
        @for skipped in overview.skipped.iter().take(MAX_CRITERIA) { (line(Tone::QUIET, "SKIPPED", skipped)) }
        @if let Some(unjudged) = &overview.unjudged { (line(Tone::QUIET, "NOT JUDGED", unjudged)) }
        @if let Some(command) = &overview.test_command { p.note { "Test command: " code { (Text(command)) } } }
    }
}

fn proofs(proofs: &[Proof], run: &Run) -> Markup {
    html! {
        @for proof in proofs.iter().take(MAX_PROOFS) {
            p.note {
                (Text(&proof.what.purpose)) ": " (proof::ending(proof.exit_code))
                @if proof.number.is_some() { "; " code { (Text(&proof.to_paste(&run.id))) } }
            }
        }
        @if proofs.len() > MAX_PROOFS { (note("`show` has more proofs.")) }
    }
}

fn transcript(store: &Store, run: &Run) -> Markup {
    let parts = match store.recording(run) {
        Ok(Some(recording)) => transcript::transcript(&recording),
        Ok(None) => return note("No transcript: the run has no journal on this machine."),
        Err(error) => return note(&format!("No transcript: {error:#}.")),
    };
    let left = parts.len().saturating_sub(FIRST_PARTS + LAST_PARTS);
    let (first, rest) = parts.split_at(parts.len().min(FIRST_PARTS));
    html! {
        details.transcript {
            summary { "Transcript" }
            @for each in first { (part(each)) }
            @if left > 0 {
                (note(&format!("{} left out; `gitreins-host show {}` has all.", text::count(left, "part"), run.id)))
            }
            @for each in &rest[left..] { (part(each)) }
        }
    }
}

fn part(Part { role, heading, text }: &Part) -> Markup {
    let class = match role {
        Role::Model => "b",
        Role::Host => "doubt",
        Role::Tool => "quiet",
    };
    html!(h3 { (Text(heading)) } pre class=(class) { (Text(text)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_says_so() {
        assert!(list((0..10_000).map(|_| html!("x")), "see more").0.contains("leaves out 9800 more runs; see more."));
        let cut = list((0..10_000).map(|_| PreEscaped("x".repeat(1 << 20))), "see more").0;
        assert!(cut.len() < 5 << 20 && cut.contains("leaves out 9996 more runs"));
    }
}
