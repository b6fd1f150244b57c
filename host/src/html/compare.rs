//! The page of `compare --html`.

use gitreins_core::text;
use maud::{Markup, html};

use super::chart::{self, Series};
use super::markup::{self, Text, Tone, badge, card, note};
use super::run;
use crate::compare::words::grouped;
use crate::compare::{Comparison, Difference, OUTCOMES, SideResult};

/// In the order of [`OUTCOMES`], and then the runs that a side does not decide.
pub(super) const RESULTS: [Series; 4] =
    [("complete", Tone::GOOD), ("incomplete", Tone::BAD), ("unobtained", Tone::DOUBT), ("not decided", Tone::QUIET)];

pub fn compare_page(comparison: &Comparison) -> String {
    let number = |count: usize| grouped(count as u64);
    let figures = markup::figures(&[
        (number(comparison.runs), "runs"),
        (number(comparison.compared), "decided by both"),
        (number(comparison.tightened), "passed only by A"),
        (number(comparison.loosened), "passed only by B"),
        (grouped(comparison.saved.tokens), "tokens saved by B"),
    ]);
    let mut differences: Vec<_> = comparison.differences.iter().rev().collect();
    differences.sort_by_key(|difference| !difference.loosened);
    let entries = differences.iter().map(|difference| entry(comparison, difference));
    let body = html! {
        (figures)
        div.columns { (outcomes(comparison)) (evidence(comparison)) }
        div.columns { (tokens(comparison)) (over_time(comparison)) }
        (card(&format!("Runs that differ: {}", number(differences.len())), run::list(entries, "`compare --json` has them all")))
    };
    let title = format!("A: {} · B: {}", comparison.a.name, comparison.b.name);
    markup::page(&title, &comparison.gate_sentence(), body)
}

fn outcomes(comparison: &Comparison) -> Markup {
    let body = html! {
        (markup::table("matrix", &comparison.outcome_table()))
        @if let Some(apart) = comparison.apart_sentence() { (note(&apart)) }
        h3 { "Spend in those runs" }
        (markup::table("spend", &comparison.usage_table()))
    };
    card(&format!("Outcomes in the {} that both decide", text::count(comparison.compared, "run")), body)
}

fn evidence(comparison: &Comparison) -> Markup {
    let body = html! {
        p { (Text(&comparison.test_sentence())) }
        @for caution in comparison.cautions() { (note(&caution)) }
        @if let Some(table) = comparison.label_table() { h3 { "Against the labels" } (markup::table("labels", &table)) }
    };
    card("How sure this is", body)
}

fn tokens(comparison: &Comparison) -> Markup {
    let runs = comparison.pairs.iter().filter_map(|(run, pair)| {
        let [a, b] = pair.answers()?.each_ref().map(|answer| answer.decided().map(|(_, spent)| spent.tokens()));
        Some((run.id.as_str(), [a?, b?]))
    });
    let series = [(comparison.a.name.as_str(), Tone("a")), (comparison.b.name.as_str(), Tone("b"))];
    let runs: Vec<_> = runs.collect();
    let has_data = runs.iter().any(|(_, used)| *used != [0, 0]);
    html!(@if has_data { (card("Tokens per run, where both decide", chart::tokens(series, &runs))) })
}

fn over_time(comparison: &Comparison) -> Markup {
    let chart = |side: usize, name: &str| {
        let runs = comparison.pairs.iter().map(|(run, pair)| {
            let outcome = pair.answers().and_then(|answers| answers[side].outcome());
            (run.time, OUTCOMES.iter().position(|&each| Some(each) == outcome).unwrap_or(OUTCOMES.len()))
        });
        let (svg, period) = chart::over_time(&RESULTS, &runs.collect::<Vec<_>>(), 76.0);
        (html!(h3 { (Text(name)) } (svg)), period)
    };
    if comparison.pairs.is_empty() {
        return html!();
    }
    let ((a, period), (b, _)) = (chart(0, &comparison.a.name), chart(1, &comparison.b.name));
    card(&format!("Outcomes over time, in runs per {period}"), html!((chart::legend(&RESULTS))(a)(b)))
}

fn entry(comparison: &Comparison, difference: &Difference) -> Markup {
    let side = |letter: char, answer: &SideResult| match answer {
        SideResult::Decided { outcome, .. } => badge(*outcome, format!("{letter}: {outcome}")),
        SideResult::RejectedReply { .. } => badge(Tone::DOUBT, format!("{letter}: asks again")),
        SideResult::Diverged { .. } => badge(Tone::QUIET, format!("{letter}: diverged")),
        SideResult::RefusedTask { .. } => badge(Tone::BAD, format!("{letter}: refuses the task")),
    };
    let badges = html! {
        (side('A', &difference.a)) (side('B', &difference.b))
        @if let Some(repo) = difference.repo { (badge(Tone::QUIET, repo)) }
        @if let Some(label) = difference.label { (badge(Tone::QUIET, format!("labelled {label}"))) }
    };
    let rows = difference.criteria.iter();
    let rows = rows.map(|it| (it.number, it.criterion.as_str(), [it.a.as_ref(), it.b.as_ref()].map(run::finding)));
    let findings = run::findings([&comparison.a.name, &comparison.b.name], rows);
    run::entry(&difference.history.store, difference.row, badges, &difference.summary, findings)
}
