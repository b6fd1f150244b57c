//! The page of `report --html`.

use anyhow::Result;
use gitreins_core::stored::label::Label;
use gitreins_core::text;
use gitreins_runtime::history::{Run, Store};

use super::compare::RESULTS;
use super::markup::{self, Tone, badge, card, columns, note};
use super::{chart, run};
use crate::compare::words::grouped;
use crate::compare::{Finding, OUTCOMES};

/// `runs` may be in any order.
pub fn report_page(store: &Store, runs: &[Run]) -> Result<String> {
    let labels = store.labels()?;
    let mut runs: Vec<&Run> = runs.iter().collect();
    runs.sort_by_key(|run| (run.time, &run.id));
    let used: Vec<_> = runs.iter().filter_map(|run| Some((run.id.as_str(), [run.usage?.tokens()]))).collect();

    let ended = |outcome| grouped(runs.iter().filter(|run| run.outcome == outcome).count() as u64);
    let mut figures = vec![(grouped(runs.len() as u64), "runs")];
    figures.extend(OUTCOMES.into_iter().zip(RESULTS).map(|(outcome, (name, _))| (ended(outcome), name)));
    figures.push((grouped(used.iter().fold(0, |sum: u64, (_, [tokens])| sum.saturating_add(*tokens))), "tokens"));

    let entries = runs.iter().rev().map(|run| entry(store, run, labels.of(run)));
    let body = [
        markup::figures(&figures),
        columns(&[card("Tokens per run", &chart::tokens([("as recorded", Tone("b"))], &used)), over_time(&runs)]),
        card("Runs, newest first", &run::list(entries, "a filter or `report --json` reaches them")),
    ];
    let lead = match runs.first().zip(runs.last()) {
        Some((first, last)) => {
            format!(
                "{} from {} to {}.",
                text::count(runs.len(), "run"),
                first.time.format("%F"),
                last.time.format("%F")
            )
        }
        None => "No runs.".into(),
    };
    Ok(markup::page("Verdict history", &lead, &body.concat()))
}

fn over_time(runs: &[&Run]) -> String {
    if runs.is_empty() {
        return card("Outcomes over time", &note("No run to show."));
    }
    let series = &RESULTS[..OUTCOMES.len()];
    let placed = runs.iter().filter_map(|run| Some((run.time, OUTCOMES.iter().position(|&each| each == run.outcome)?)));
    let (svg, period) = chart::over_time(series, &placed.collect::<Vec<_>>(), 190.0);
    card(&format!("Outcomes over time, in runs per {period}"), &(chart::legend(series) + &svg))
}

fn entry(store: &Store, run: &Run, label: Option<Label>) -> String {
    let mut badges = badge(run.outcome, run.outcome);
    badges.extend(run.reason.as_ref().map(|reason| badge(Tone::QUIET, reason)));
    badges.extend(run.unsupported.then(|| badge(Tone::DOUBT, "its findings do not bear it out")));
    badges.extend(label.map(|label| badge(Tone::QUIET, format!("labelled {label}"))));
    let findings = match store.items(run) {
        Ok(items) => {
            let rows = items.iter().enumerate();
            run::findings(
                ["Finding"],
                rows.map(|(at, item)| (at + 1, item.criterion.as_str(), [Some(Finding::from(item))])),
            )
        }
        Err(error) => note(&format!("{error:#}")),
    };
    run::entry(store, run, &badges, &run.task_title, &findings)
}
