//! The page of `report --html`.

use anyhow::Result;
use gitreins_core::finding::RuleResult;
use gitreins_core::stored::label::Label;
use gitreins_core::text;
use gitreins_project::history::{Run, Store};
use maud::{Markup, html};

use super::compare::RESULTS;
use super::markup::{self, Tone, badge, card, note};
use super::{chart, run};
use crate::compare::OUTCOMES;
use crate::compare::words::grouped;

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
    let body = html! {
        (markup::figures(&figures))
        div.columns { (card("Tokens per run", chart::tokens([("as recorded", Tone("b"))], &used))) (over_time(&runs)) }
        (card("Runs, newest first", run::list(entries, "a filter or `report --json` reaches them")))
    };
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
    Ok(markup::page("Verdict history", &lead, body))
}

fn over_time(runs: &[&Run]) -> Markup {
    if runs.is_empty() {
        return card("Outcomes over time", note("No run to show."));
    }
    let series = &RESULTS[..OUTCOMES.len()];
    let placed = runs.iter().filter_map(|run| Some((run.time, OUTCOMES.iter().position(|&each| each == run.outcome)?)));
    let (svg, period) = chart::over_time(series, &placed.collect::<Vec<_>>(), 190.0);
    card(&format!("Outcomes over time, in runs per {period}"), html!((chart::legend(series))(svg)))
}

fn entry(store: &Store, run: &Run, label: Option<Label>) -> Markup {
    let badges = html! {
        (badge(run.outcome, run.outcome))
        @if let Some(reason) = &run.reason { (badge(Tone::QUIET, reason)) }
        @if run.unsupported { (badge(Tone::DOUBT, "its findings do not bear it out")) }
        @if let Some(label) = label { (badge(Tone::QUIET, format!("labelled {label}"))) }
    };
    run::entry(
        store,
        run,
        badges,
        &run.task_title,
        findings(store, run).unwrap_or_else(|error| note(&format!("{error:#}"))),
    )
}

fn findings(store: &Store, run: &Run) -> Result<Markup> {
    let (rules, items) = match store.record(run)? {
        Some(record) => (RuleResult::all(&record.violations, &record.rules), record.items),
        None => (Vec::new(), store.items(run)?),
    };
    let rows = items.iter().enumerate().map(|(at, item)| (at + 1, item.criterion.as_str(), [run::item(item, run)]));
    Ok(html!((run::rules(&rules, run))(run::findings(["Finding"], rows))))
}
