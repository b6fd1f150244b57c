//! A list of runs, each of which opens into its criteria, their evidence and its transcript.

use gitreins_core::run::transcript::{Part, Role};
use gitreins_core::text;
use gitreins_runtime::history::{Run, Store};

use super::markup::{Text, Tone, badge, note};
use crate::compare::Finding;

const MAX_RUNS: usize = 200;
/// No further run is added to a list of this size.
const MAX_LIST_BYTES: usize = 3 << 20;
const MAX_CRITERIA: usize = 100;
/// Of a long transcript, the page keeps this many parts from its start and from its end.
const FIRST_PARTS: usize = 10;
const LAST_PARTS: usize = 30;

/// As many of `runs` as fit, and a word on the others. `runs` is lazy, so those are never read.
pub fn list(runs: impl ExactSizeIterator<Item = String>, others: &str) -> String {
    let (total, mut shown, mut list) = (runs.len(), 0, String::new());
    for run in runs.take(MAX_RUNS) {
        list += &run;
        shown += 1;
        if list.len() > MAX_LIST_BYTES {
            break;
        }
    }
    match total - shown {
        0 if total == 0 => note("None."),
        0 => list,
        left => list + &note(&format!("This list leaves out {}; {others}.", text::count(left, "more run"))),
    }
}

/// `badges` and `findings` are markup.
pub fn entry(store: &Store, run: &Run, badges: &str, summary: &str, findings: &str) -> String {
    format!(
        r#"<details class="run"><summary><b>{}</b> {badges} <code>{}</code> <time>{}</time><small>{}</small></summary><div>{findings}{}</div></details>
"#,
        Text(&run.task_id),
        Text(&run.id),
        run.time.format("%F %R"),
        Text(summary),
        transcript(store, run),
    )
}

/// Each row is a criterion's number, its text and a finding for each of `columns`.
pub fn findings<'a, const N: usize>(
    columns: [&str; N],
    rows: impl ExactSizeIterator<Item = (usize, &'a str, [Option<Finding>; N])>,
) -> String {
    let left = match rows.len() {
        0 => return String::new(),
        total => total.saturating_sub(MAX_CRITERIA),
    };
    let cell = |finding: Option<Finding>| match finding {
        Some(Finding { status, detail, .. }) => format!("<td>{} {}</td>", badge(status, status), Text(&detail)),
        None => format!("<td>{}</td>", badge(Tone::QUIET, "no finding")),
    };
    let rows = rows.take(MAX_CRITERIA).map(|(number, criterion, findings)| {
        format!("<tr><td>{number}. {}</td>{}</tr>", Text(criterion), findings.map(cell).concat())
    });
    let head = columns.map(|name| format!("<th>{}</th>", Text(name))).concat();
    let more = if left > 0 { note(&format!("{left} more are left out.")) } else { String::new() };
    format!(r#"<table class="findings"><tr><th>Criterion</th>{head}</tr>{}</table>{more}"#, rows.collect::<String>())
}

fn transcript(store: &Store, run: &Run) -> String {
    let parts = match store.recording(run) {
        Ok(Some(recording)) => gitreins_core::run::transcript::transcript(&recording),
        Ok(None) => return note("No transcript: the run has no journal on this machine."),
        Err(error) => return note(&format!("No transcript: {error:#}.")),
    };
    let shown = |parts: &[Part]| parts.iter().map(part).collect::<String>();
    let body = match parts.len().saturating_sub(FIRST_PARTS + LAST_PARTS) {
        0 => shown(&parts),
        left => {
            let gap = format!("{} left out; `gitreins-host show {}` has all.", text::count(left, "part"), run.id);
            shown(&parts[..FIRST_PARTS]) + &note(&gap) + &shown(&parts[FIRST_PARTS + left..])
        }
    };
    format!(r#"<details class="transcript"><summary>Transcript</summary>{body}</details>"#)
}

fn part(Part { role, heading, text }: &Part) -> String {
    let class = match role {
        Role::Model => "b",
        Role::Host => "doubt",
        Role::Tool => "quiet",
    };
    format!(r#"<h3>{}</h3><pre class="{class}">{}</pre>"#, Text(heading), Text(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_and_says_so() {
        assert!(list((0..10_000).map(|_| "x".to_owned()), "see more").contains("leaves out 9800 more runs; see more."));
        let cut = list((0..10_000).map(|_| "x".repeat(1 << 20)), "see more");
        assert!(cut.len() < 5 << 20 && cut.contains("leaves out 9996 more runs"));
    }
}
