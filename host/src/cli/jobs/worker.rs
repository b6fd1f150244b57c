//! `judge --async`, and the entry point of the worker that it starts.

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::spent::Spent;
use gitreins_core::text;
use gitreins_judge::{Judged, Observer, Order};
use serde_json::json;

use crate::cli::reports::Reports;
use crate::cli::{Exit, print, progress, verdict};
use crate::jobs::{Launch, Store, Worker, log};

pub fn start(order: Order, reports: &Reports, json: bool) -> Result<Exit> {
    let mut launch = Launch::new()?;
    launch.command.args(reports.flags());
    let dispatched = launch.dispatch(order)?;
    let id = &dispatched.id;
    if json {
        let mut document = Store::open()?.load(id)?.document();
        document["already_running"] = json!(!dispatched.is_new);
        print::json(&document)?;
    } else {
        say!("Async job {}: {id}", if dispatched.is_new { "dispatched" } else { "already running" });
        say!("  Its verdict: gitreins-host jobs wait {id}");
    }
    dispatched.warnings.iter().for_each(|warning| print::warning(warning));
    Ok(Exit::Yes)
}

/// Writes a run's news to the job's log.
struct Logger;

impl Observer for Logger {
    fn warning(&self, message: &str) {
        print::note(&log::stamped(&format!("warning: {}", text::one_line(message))));
    }

    fn progress(&self, doing: &str, spent: &Spent, caps: &Caps) {
        print::note(&log::stamped(&progress::line(doing, spent, caps)));
    }
}

pub fn work(reports: &Reports) -> Result<Exit> {
    let Some(worker) = Worker::accept()? else { return Ok(Exit::Yes) };
    print::note(&log::stamped("started"));
    let present = |judged: &Judged| {
        let Judged { record, decision, folder, .. } = judged;
        print::note(&log::stamped(&format!("{}: {}", record.outcome, verdict::spending(&record.usage))));
        print::json(&verdict::document(record, false, folder.as_deref())?)?;
        verdict::print_run(record, decision, folder.as_deref(), false);
        reports.write(judged)
    };
    worker.run(&Logger, present).map(|()| Exit::Yes)
}
