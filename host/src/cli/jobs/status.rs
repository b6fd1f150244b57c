//! `judge --status`, whose exit codes are gitreins's and tell of the job, not of the verdict.

use anyhow::Result;
use gitreins_core::text;
use serde_json::json;

use super::{error_of, print_verdict, time};
use crate::cli::{Exit, print};
use crate::jobs::{Job, JobStatus, NotFound, Store};

pub fn status(typed: &str, json: bool) -> Result<Exit> {
    let found = Store::open().and_then(|store| Ok((store.find(typed)?, store)));
    let (job, store) = match found {
        Ok(found) => found,
        // Exit 2 would say that the job is running, and keep a poll going for ever.
        Err(error) => {
            match (json, error.is::<NotFound>()) {
                (true, _) => print::json(&json!({"error": format!("{error:#}")}))?,
                (false, true) => say!("{}", text::one_line(&error.to_string())),
                (false, false) => print::error(&error),
            }
            return Ok(Exit::No);
        }
    };
    if json {
        print::json(&job.document())?;
    } else {
        print_status(&store, &job);
    }
    store.bury(&job).unwrap_or_else(|error| print::warning(&format!("{error:#}")));
    Ok(match job.status {
        JobStatus::Complete => Exit::Yes,
        JobStatus::Error if job.is_newly_dead => Exit::Undecided,
        JobStatus::Error => Exit::No,
        JobStatus::Running => Exit::Refused,
    })
}

fn print_status(store: &Store, job: &Job) {
    for (label, value) in [
        ("Job:", Some(job.id.to_string())),
        ("Status:", Some(job.status.name().into())),
        ("Task:", Some(job.task_id.clone())),
        ("Workdir:", Some(job.workdir.clone())),
        ("Pid:", job.pid.map(|pid| pid.to_string())),
        ("Started:", Some(time(job.started_at))),
        ("Finished:", job.finished_at.map(time)),
    ] {
        value.iter().for_each(|value| say!("{label:<10}{}", text::one_line(value)));
    }
    say!("");
    match job.status {
        JobStatus::Running => say!("Job is still running. `gitreins-host jobs wait {}` waits for it.", job.id),
        JobStatus::Complete => say!("Result:   {}", if job.passed() { "PASS ✓" } else { "FAIL ✗" }),
        JobStatus::Error => say!("Error: {}", error_of(job)),
    }
    print_verdict(store, job);
}
