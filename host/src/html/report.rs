//! The page of `report --html`.

use anyhow::Result;
use gitreins_core::finding::RuleResult;
use gitreins_core::overview::Overview;
use gitreins_core::stored::label::Label;
use gitreins_core::text;
use gitreins_project::history::{Run, Store};
use maud::{Markup, html};

use super::compare::RESULTS;
use super::filters::Filters;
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
    let tokens = used.iter().fold(0, |sum: u64, (_, [tokens])| sum.saturating_add(*tokens));

    let ended = |outcome| grouped(runs.iter().filter(|run| run.outcome == outcome).count() as u64);
    let mut figures = vec![(grouped(runs.len() as u64), "runs")];
    figures.extend(OUTCOMES.into_iter().zip(RESULTS).map(|(outcome, (name, _))| (ended(outcome), name)));
    figures.extend((tokens > 0).then(|| (grouped(tokens), "tokens")));

    let newest_first: Vec<&Run> = runs.iter().rev().copied().collect();
    let filters = Filters::new(&newest_first[..newest_first.len().min(run::MAX_RUNS)]);
    let entries = newest_first.iter().map(|run| filters.wrap(run, entry(store, run, labels.of(run))));
    let list = run::list(entries, "a filter or `report --json` reaches them");
    let body = html! {
        (markup::figures(&figures))
        @if !runs.is_empty() {
            div.columns {
                @if tokens > 0 { (card("Tokens per run", chart::tokens([("as recorded", Tone("b"))], &used))) }
                (over_time(&runs))
            }
        }
        (card("Runs, newest first", html!((filters.menus())(list))))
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
        @if let Some(agent) = &run.agent { (badge(Tone("b"), agent)) }
        @if !run.branch.is_empty() { (badge(Tone("a"), format!("on {}", run.branch))) }
    };
    run::entry(
        store,
        run,
        badges,
        run.request.as_ref().filter(|request| !request.is_empty()).unwrap_or(&run.task_title),
        findings(store, run).unwrap_or_else(|error| note(&format!("{error:#}"))),
    )
}

fn findings(store: &Store, run: &Run) -> Result<Markup> {
    let (overview, rules, items) = match store.record(run)? {
        Some(it) => (Overview::of_record(&it), RuleResult::all(&it.violations, &it.rules), it.items),
        None => store.items(run).map(|items| (Overview::new(&[], &[], &items, None), Vec::new(), items))?,
    };
    let rows =
        items.iter().enumerate().map(|(at, it)| (at + 1, it.criterion.as_str(), [run::item(it, &overview, run)]));
    Ok(html! {
        (run::overview(&overview))
        @if !rules.is_empty() || !items.is_empty() {
            details.transcript {
                summary { "Every finding" }
                (run::rules(&rules, &overview, run))
                (run::findings(["Finding"], rows))
            }
        }
    })
}
