//! The flags that pick runs from the history.

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use gitreins_core::finding::Outcome;
use gitreins_project::history::{Filter, RunKind, parse_time};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct FilterArgs {
    /// Only runs of this task
    #[arg(long, value_name = "ID", help_heading = "Filters")]
    task: Option<String>,
    /// Only runs at this commit: a revision, or the start of an id
    #[arg(long, value_name = "REV", help_heading = "Filters")]
    commit: Option<String>,
    /// Only runs that ended so: complete, incomplete or unobtained
    #[arg(long, value_parser = outcome, help_heading = "Filters")]
    outcome: Option<Outcome>,
    /// Only runs from this day or time on, such as 2026-03-01 or 2026-03-01T14:00 (UTC unless it has a zone)
    #[arg(long, value_name = "WHEN", value_parser = start_of, help_heading = "Filters")]
    since: Option<DateTime<Utc>>,
    /// Only runs up to this time, or to the end of this day
    #[arg(long, value_name = "WHEN", value_parser = end_of, help_heading = "Filters")]
    until: Option<DateTime<Utc>>,
    /// Only runs by this coding agent's hook, such as claude
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    agent: Option<String>,
    /// Only runs on this branch
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    branch: Option<String>,
    /// Only runs for a request to an agent that holds this text, in any case
    #[arg(long, value_name = "TEXT", help_heading = "Filters")]
    request: Option<String>,
    /// The runs of `calibrate`, in place of real ones
    #[arg(long, help_heading = "Filters")]
    calibration: bool,
}

fn outcome(typed: &str) -> Result<Outcome, String> {
    match typed.trim().to_lowercase().as_str() {
        "complete" | "pass" => Ok(Outcome::Complete),
        "incomplete" | "fail" => Ok(Outcome::Incomplete),
        "unobtained" | "error" => Ok(Outcome::Unobtained),
        _ => Err("write complete, incomplete or unobtained".into()),
    }
}

/// A time, or the moment `into_day` after a day's start.
fn moment(typed: &str, into_day: TimeDelta) -> Result<DateTime<Utc>, String> {
    let day = typed.trim().parse::<NaiveDate>().ok();
    day.and_then(|day| day.and_time(NaiveTime::MIN).and_utc().checked_add_signed(into_day))
        .or_else(|| parse_time(typed))
        .ok_or_else(|| "write a day such as 2026-03-01, or a time such as 2026-03-01T14:00".into())
}

fn start_of(typed: &str) -> Result<DateTime<Utc>, String> {
    moment(typed, TimeDelta::zero())
}

fn end_of(typed: &str) -> Result<DateTime<Utc>, String> {
    moment(typed, TimeDelta::days(1) - TimeDelta::nanoseconds(1))
}

impl From<FilterArgs> for Filter {
    fn from(
        FilterArgs { task, commit, outcome, since, until, agent, branch, request, calibration }: FilterArgs,
    ) -> Self {
        let kind = if calibration { RunKind::Calibration } else { RunKind::Real };
        Self { kind, task, commit, outcome, since, until, agent, branch, request }
    }
}
