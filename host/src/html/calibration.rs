//! The page of `calibrate --html`.

use maud::{Markup, html};

use super::chart;
use super::markup::{self, Text, Tone, card, note};
use crate::calibrate::{Results, Row, words};
use crate::compare::stats::Estimate;
use crate::compare::words::grouped;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 240.0;
/// Room for the labels of the axes, and for the points at their ends.
const LEFT: f64 = 44.0;
const MARGIN: f64 = 14.0;
const BELOW: f64 = 38.0;
const TONES: [Tone; 6] = [Tone("b"), Tone::DOUBT, Tone::GOOD, Tone::BAD, Tone("a"), Tone::QUIET];
const MISTAKES_SHOWN: usize = 200;

pub fn calibration_page(results: &Results) -> String {
    let judges: Vec<&Row> = results.judges.iter().filter(|row| !row.runs.is_empty()).collect();
    let mistakes = words::mistakes(results);
    let body = html! {
        div.columns {
            (card("Wrong work that passed", against_spend(&judges, |row| row.false_pass_rate)))
            (card("Right work that was refused or got no verdict", against_spend(&judges, |row| row.held_back_rate)))
        }
        (card("Counts, with 95% intervals", html!((markup::table("spend", &words::table(results))) (note(words::CAUTION)))))
        @if !mistakes.is_empty() {
            (card("Runs to read with `gitreins-host show RUN`", html!(@for line in mistakes.iter().take(MISTAKES_SHOWN) { p { (Text(line)) } })))
        }
    };
    let title = format!("Calibration on {}", gitreins_core::text::count(results.tasks, "task"));
    markup::page(&title, &results.conclusion, body)
}

/// A point for each judge, with its interval as a line. Lower and further left is better.
fn against_spend(judges: &[&Row], rate: fn(&Row) -> Option<Estimate>) -> Markup {
    let has_prices = judges.iter().all(|row| row.cost.is_some());
    let spend = |row: &Row| row.cost_a_run().filter(|_| has_prices).unwrap_or(row.tokens_a_run() as f64);
    let most = judges.iter().map(|row| spend(row)).fold(f64::MIN_POSITIVE, f64::max) * 1.1;
    let x = |spend: f64| format!("{:.1}", LEFT + spend / most * (WIDTH - LEFT - 2.0 * MARGIN));
    let y = |share: f64| format!("{:.1}", MARGIN + (1.0 - share) * (HEIGHT - BELOW - MARGIN));
    let amount = |spend: f64| if has_prices { words::money(spend) } else { grouped(spend as u64) };
    let series: Vec<_> = judges.iter().zip(TONES.into_iter().cycle()).map(|(row, tone)| (&*row.name, tone)).collect();
    html! {
        (chart::legend(&series))
        svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label="Mistakes against spend" {
            @for share in [0.0, 0.5, 1.0] {
                line x1=(LEFT) x2=(WIDTH) y1=(y(share)) y2=(y(share)) {}
                text x=(LEFT - 6.0) y=(y(share)) dy="4" text-anchor="end" { (share * 100.0) "%" }
            }
            @for tick in [0.0, most / 2.0, most] {
                text x=(x(tick)) y=(HEIGHT - BELOW + 18.0) text-anchor="middle" { (amount(tick)) }
            }
            text x=(x(most / 2.0)) y=(HEIGHT - 3.0) text-anchor="middle" { @if has_prices { "Cost a run" } @else { "Tokens a run" } }
            @for (row, (name, tone)) in judges.iter().zip(&series) {
                @if let Some(Estimate { value, interval: Some([low, high]) }) = rate(row) {
                    g class={ "point " (tone.0) } {
                        title { (Text(&format!("{name}: {:.0}% at {}", value * 100.0, amount(spend(row))))) }
                        line x1=(x(spend(row))) x2=(x(spend(row))) y1=(y(low)) y2=(y(high)) {}
                        circle cx=(x(spend(row))) cy=(y(value)) r="5" {}
                    }
                }
            }
        }
        (note("Lower and further left is better. Each line is a 95% interval."))
    }
}
