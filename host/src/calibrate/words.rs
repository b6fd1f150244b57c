//! The table and the sentences that the terminal and the page share. They are plain text, which the caller makes safe.

use gitreins_core::finding::Outcome;
use gitreins_core::stored::label::Label;
use gitreins_core::text::count;

use super::{Results, Row};
use crate::compare::stats::{self, Estimate};
use crate::compare::words::{Table, grouped};

pub const CAUTION: &str = "Planted faults are easier to find than real ones, so expect more false passes on real work. \
    A thin commit message makes a hard task, since the judge cannot know what was meant.";
/// A difference counts if chance would give one as large less often than this.
const SIGNIFICANT: f64 = 0.05;
/// The most tasks that a sentence about one judge asks for.
const ENOUGH_TASKS: usize = 36;

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn upper_end(rate: Option<Estimate>) -> String {
    percent(rate.and_then(|rate| rate.interval).map_or(1.0, |[_, high]| high))
}

/// A cost with three digits that matter.
pub fn money(cost: f64) -> String {
    let decimals = if cost > 0.0 { (2.0 - cost.log10().floor()).clamp(2.0, 8.0) as usize } else { 2 };
    format!("{cost:.decimals$}")
}

/// One column for each judge, so that long names of several still fit a terminal.
pub fn table(results: &Results) -> Table {
    let share = |hits: usize, of: usize, rate: Option<Estimate>| match rate.and_then(|rate| rate.interval) {
        Some([low, high]) => format!("{hits} of {of} [{}, {}]", percent(low), percent(high)),
        None => "no runs".into(),
    };
    let row = |name: &str, cell: &dyn Fn(&Row) -> String| {
        std::iter::once(name.into()).chain(results.judges.iter().map(cell)).collect()
    };
    let mut table = vec![
        row("", &|it| it.name.clone()),
        row("False passes", &|it| share(it.false_passes, it.wrong, it.false_pass_rate)),
        row("False refusals", &|it| share(it.false_refusals, it.right, it.false_refusal_rate)),
        row("No verdict", &|it| share(it.no_verdict, it.runs.len(), it.no_verdict_rate)),
        row("Tokens a run", &|it| grouped(it.tokens_a_run())),
        row("Cost a run", &|it| it.cost_a_run().map_or("unknown".into(), money)),
    ];
    if results.judges.iter().any(|it| it.stopped_by_a_guard > 0) {
        table.push(row("Stopped by a guard, not counted", &|it| it.stopped_by_a_guard.to_string()));
    }
    table
}

/// The runs that gave the wrong answer or none, each with its id first.
pub fn mistakes(results: &Results) -> Vec<String> {
    let mut lines = Vec::new();
    for (row, run) in results.judges.iter().flat_map(|row| row.runs.iter().map(move |run| (row, run))) {
        let what = match (run.label, run.outcome) {
            (Label::Fail, Outcome::Complete) => "false pass",
            (Label::Pass, Outcome::Incomplete) => "false refusal",
            (Label::Pass, Outcome::Unobtained) => "no verdict on a right form",
            (Label::Fail, Outcome::Unobtained) => "no verdict on a wrong form",
            _ => continue,
        };
        lines.push(format!("{}  {}  {what}, by {}", run.run, run.task_id, row.name));
    }
    lines
}

pub(super) fn conclusion(judges: &[Row]) -> String {
    let measured: Vec<&Row> = judges.iter().filter(|row| !row.runs.is_empty()).collect();
    let mistakes = |row: &Row| row.runs.iter().filter(|run| run.is_a_mistake()).count() as f64 / row.runs.len() as f64;
    let by_mistakes =
        |a: &&&Row, b: &&&Row| mistakes(a).total_cmp(&mistakes(b)).then(a.false_passes.cmp(&b.false_passes));
    let Some(&best) = measured.iter().min_by(by_mistakes) else {
        return "No run was judged, so nothing is known.".into();
    };
    if measured.len() == 1 {
        let advice = if best.wrong < ENOUGH_TASKS { "; more tasks would narrow that" } else { "" };
        return format!(
            "On changes like these, {} may pass up to {} of wrong work and hold back up to {} of right work{advice}.",
            best.name,
            upper_end(best.false_pass_rate),
            upper_end(best.held_back_rate)
        );
    }
    let is_worse = |row: &&Row| {
        let (wins, losses) = best.wins_and_losses(row);
        wins > losses && stats::mcnemar(wins, losses) < SIGNIFICANT
    };
    let (worse, alike): (Vec<&Row>, Vec<&Row>) = measured.iter().partition(|row| is_worse(row));
    let names = |rows: &[&Row], joint| rows.iter().map(|row| &*row.name).collect::<Vec<_>>().join(joint);
    if alike.len() == 1 {
        return format!(
            "{} makes fewer mistakes than {}, by more than chance explains.",
            best.name,
            names(&worse, " and than ")
        );
    }
    let has_prices = alike.iter().all(|row| row.cost.is_some());
    let spend = |row: &Row| row.cost_a_run().filter(|_| has_prices).unwrap_or(row.tokens_a_run() as f64);
    let cheapest = alike.iter().min_by(|a, b| spend(a).total_cmp(&spend(b))).unwrap_or(&best);
    let rest = if worse.is_empty() { String::new() } else { format!(", while {} did worse", names(&worse, " and ")) };
    format!(
        "With {} each, the data cannot tell {}, and of those {} {} and may pass up to {} of wrong work{rest}.",
        count(best.runs.len(), "run"),
        names(&alike, " from "),
        cheapest.name,
        if has_prices { "costs least" } else { "uses the fewest tokens" },
        upper_end(cheapest.false_pass_rate)
    )
}
