//! Bar charts as inline SVG. Their size does not grow with the number of runs.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use super::markup::{Text, Tone, note};
use crate::compare::words::grouped;

const WIDTH: f64 = 520.0;
/// Room for the labels of the axes.
const LEFT: f64 = 56.0;
const TOP: f64 = 8.0;
const BELOW: f64 = 20.0;
const MAX_BARS: usize = 60;
const MAX_BAR_WIDTH: f64 = 48.0;
const DAY: i64 = 86_400;
/// The lengths that a bar of time may have, in seconds.
const PERIODS: [(i64, &str); 9] = [
    (1, "second"),
    (10, "10 seconds"),
    (60, "minute"),
    (600, "10 minutes"),
    (3_600, "hour"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (30 * DAY, "30 days"),
    (365 * DAY, "365 days"),
];

/// A name in the legend, and its colour.
pub type Series<'a> = (&'a str, Tone);

/// One place along the axis, with a value for each series.
struct Bar {
    label: String,
    values: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Stacked,
    SideBySide,
}

pub fn legend(series: &[Series]) -> Markup {
    html!(p.legend { @for (name, tone) in series { span class=(tone.0) { (Text(name)) } } })
}

/// `runs` are oldest first, each with its id and its tokens in each series.
pub fn tokens<const N: usize>(series: [Series; N], runs: &[(&str, [u64; N])]) -> Markup {
    let each = runs.len().div_ceil(MAX_BARS).max(1);
    let bar = |runs: &[(&str, [u64; N])]| {
        let mean =
            |n: usize| (runs.iter().map(|(_, used)| u128::from(used[n])).sum::<u128>() / runs.len() as u128) as u64;
        Bar { label: runs[0].0.into(), values: (0..N).map(mean).collect() }
    };
    let bars: Vec<_> = runs.chunks(each).map(bar).collect();
    let scale = match each {
        1 => "Runs in order, oldest first.".into(),
        _ => format!("Each bar is the mean of up to {each} runs in a row, oldest first."),
    };
    html!((legend(&series))(draw("Tokens per run", &series, &bars, Layout::SideBySide, 190.0))(note(&scale)))
}

/// Counts of runs per period, and the period's name. Each run has a time and the index of its series.
pub fn over_time(series: &[Series], runs: &[(DateTime<Utc>, usize)], height: f64) -> (Markup, &'static str) {
    let seconds = || runs.iter().map(|(time, _)| time.timestamp());
    let (first, last) = (seconds().min().unwrap_or(0), seconds().max().unwrap_or(0));
    let count = |period: i64| (last.div_euclid(period) - first.div_euclid(period)) as usize + 1;
    let longest = ((last - first) / (MAX_BARS as i64 - 2) + 1, "period");
    let (period, name) = PERIODS.into_iter().find(|(period, _)| count(*period) <= MAX_BARS).unwrap_or(longest);
    let format = match period {
        ..60 => "%F %T",
        60..DAY => "%F %R",
        _ => "%F",
    };
    let empty = |index: usize| {
        let start = DateTime::from_timestamp((first.div_euclid(period) + index as i64) * period, 0).unwrap_or_default();
        Bar { label: start.format(format).to_string(), values: vec![0; series.len()] }
    };
    let mut bars: Vec<_> = (0..count(period)).map(empty).collect();
    for (time, kind) in runs {
        bars[(time.timestamp().div_euclid(period) - first.div_euclid(period)) as usize].values[*kind] += 1;
    }
    (draw("Outcomes over time", series, &bars, Layout::Stacked, height), name)
}

/// A round number at or above `value`, whose half is whole.
fn ceiling(value: u64) -> u64 {
    let unit = 10_u64.pow(value.max(1).ilog10());
    let steps = [1, 2, 3, 4, 5, 6, 8, 10].map(|step| unit.saturating_mul(step));
    steps.into_iter().find(|top| *top >= value && top.is_multiple_of(2)).unwrap_or(u64::MAX)
}

fn draw(what: &'static str, series: &[Series], bars: &[Bar], layout: Layout, height: f64) -> Markup {
    let reach = |bar: &Bar| match layout {
        Layout::Stacked => bar.values.iter().sum(),
        Layout::SideBySide => bar.values.iter().copied().max().unwrap_or(0),
    };
    let (top, floor) = (ceiling(bars.iter().map(reach).max().unwrap_or(0)), height - BELOW);
    let rise = |value: u64| value as f64 / top as f64 * (floor - TOP);
    let room = (WIDTH - LEFT) / bars.len() as f64;
    let span = (room * 0.8).min(MAX_BAR_WIDTH);
    let width = if layout == Layout::Stacked { span } else { span / series.len() as f64 };
    let rectangle = |index: usize, place: usize| {
        let (Bar { label, values }, (name, tone)) = (&bars[index], series[place]);
        let (x, value) = (LEFT + room * index as f64 + (room - span) / 2.0, values[place]);
        let (x, top) = match layout {
            Layout::Stacked => (x, rise(values[..=place].iter().sum())),
            Layout::SideBySide => (x + width * place as f64, rise(value)),
        };
        html! {
            rect class=(tone.0) x=(tenths(x)) y=(tenths(floor - top)) width=(tenths(width)) height=(tenths(rise(value))) {
                title { (Text(&format!("{label}, {name}: {}", grouped(value)))) }
            }
        }
    };
    let ends = [(bars.first(), LEFT, "start"), (bars.last().filter(|_| bars.len() > 1), WIDTH, "end")];
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label=(what) {
            @for tick in [0, top / 2, top] {
                @let y = tenths(floor - rise(tick));
                line x1=(LEFT) x2=(WIDTH) y1=(y) y2=(y) {}
                text x=(LEFT - 6.0) y=(y) dy="4" text-anchor="end" {
                    @if tick >= 10_000_000 { (tick / 1_000_000) "M" } @else { (grouped(tick)) }
                }
            }
            @for (index, bar) in bars.iter().enumerate() {
                @for place in (0..series.len()).filter(|&place| bar.values[place] > 0) { (rectangle(index, place)) }
            }
            @for (bar, x, anchor) in ends {
                text x=(x) y=(height - 4.0) text-anchor=(anchor) { (Text(bar.map_or("", |bar| &bar.label))) }
            }
        }
    }
}

fn tenths(length: f64) -> String {
    format!("{length:.1}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charts_stay_small_however_many_runs_there_are() {
        let series = [("only", Tone::GOOD)];
        let chart = tokens(series, &vec![("id", [u64::MAX]); 10_000]).0;
        assert_eq!(chart.matches("<rect").count(), MAX_BARS);
        assert!(chart.contains("the mean of up to 167 runs"));
        for (gap, period) in [(0, "second"), (400, "day"), (10_000_000, "period")] {
            let time = |run: i64| DateTime::from_timestamp((run - 5_000) * gap, 0).unwrap();
            let (chart, name) = over_time(&series, &Vec::from_iter((0..10_000).map(|run| (time(run), 0))), 100.0);
            assert!((1..=MAX_BARS).contains(&chart.0.matches("<rect").count()));
            assert_eq!(name, period);
        }
    }

    #[test]
    fn an_axis_ends_on_a_round_number() {
        assert_eq!([0, 1, 3, 9, 11, 2_400].map(ceiling), [2, 2, 4, 10, 20, 3_000]);
    }
}
