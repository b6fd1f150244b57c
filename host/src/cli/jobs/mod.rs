//! The `jobs` commands, and the background side of `judge`.

mod status;
mod worker;

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use clap::Subcommand;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::config::parse_duration;
use serde_json::{Value, json};

pub use self::status::status;
pub use self::worker::start;

use super::reports::Reports;
use super::{Exit, print};
use crate::jobs::{Job, JobStatus, POLL, Store, log};

/// A worker needs a few seconds to end its commands and store its record.
const CANCEL_PATIENCE: Duration = Duration::from_secs(60);

/// List, wait for, read and cancel the runs that `judge --async` and the MCP server start
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  job=$(gitreins-host judge login-form --async --json | jq -r .job_id)
  gitreins-host jobs wait $job")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List this working tree's jobs, newest first
    #[command(after_help = "Example:\n  gitreins-host jobs list --all -n 5")]
    List {
        /// The jobs of every repository, which is also what is listed outside one
        #[arg(long)]
        all: bool,
        /// Show at most this many finished jobs; running ones are always shown
        #[arg(short = 'n', value_name = "N", default_value_t = 20)]
        most: usize,
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Wait for a job, print its verdict, and exit as `judge` does
    #[command(after_help = "\
Exit codes: 0 COMPLETE, 1 INCOMPLETE, 2 unknown job, 3 no verdict, or none yet at the timeout.

Example:
  gitreins-host jobs wait JOB --timeout 5m")]
    Wait {
        /// The job's id
        job: String,
        /// Stop waiting after this long, such as 90s or 5m; the job goes on
        #[arg(long, value_name = "TIME", value_parser = parse_duration)]
        timeout: Option<Duration>,
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a job's progress
    #[command(after_help = "Example:\n  gitreins-host jobs log JOB --follow")]
    Log {
        /// The job's id
        job: String,
        /// Go on printing until the job ends
        #[arg(long, short)]
        follow: bool,
    },
    /// Stop a job; its run is stored with the findings so far
    #[command(after_help = "\
Exit codes: 0 the job is not running, 2 unknown job or one of gitreins's, 3 it has not stopped yet.

Example:
  gitreins-host jobs cancel JOB")]
    Cancel {
        /// The job's id
        job: String,
    },
    /// Be a job's worker
    #[command(hide = true)]
    Work(Reports),
}

pub fn run(args: Args) -> Result<Exit> {
    match args.action {
        Action::List { all, most, json } => list(&Store::open()?, all, most, json),
        Action::Wait { job, timeout, json } => wait(&Store::open()?, &job, timeout, json),
        Action::Log { job, follow } => show_log(&Store::open()?, &job, follow),
        Action::Cancel { job } => cancel(&Store::open()?, &job),
        Action::Work(reports) => worker::work(&reports),
    }
}

fn error_of(job: &Job) -> String {
    text::one_line(job.error.as_deref().unwrap_or("the job gave no cause"))
}

/// As `judge` printed it, or else as much as the job's own file holds.
fn print_verdict(store: &Store, job: &Job) {
    if let Some((_, printed)) = store.printed_verdict(job) {
        return print::line(printed.trim_end());
    }
    let words = |value: &Value| text::one_line(value.as_str().unwrap_or_default());
    for item in job.result["items"].as_array().into_iter().flatten() {
        say!("  {:<12}{}: {}", words(&item["status"]), words(&item["criterion"]), words(&item["detail"]));
    }
    if !job.result.is_null() {
        say!("{}", format!("{}: {}", state(job), words(&job.result["summary"])).trim_end_matches([':', ' ']));
    }
}

fn time(seconds: f64) -> String {
    let time = chrono::DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default();
    time.format("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// One word for how a job stands.
fn state(job: &Job) -> &'static str {
    match (job.status, job.reason.as_deref()) {
        (JobStatus::Running, _) => "running",
        (JobStatus::Complete, _) if job.is_an_unfounded_pass() => "unfounded",
        (JobStatus::Complete, _) if job.passed() => "COMPLETE",
        (JobStatus::Complete, _) => "INCOMPLETE",
        (JobStatus::Error, Some(Job::WORKER_DIED)) => "dead",
        (JobStatus::Error, Some(Job::CANCELLED)) => "cancelled",
        (JobStatus::Error, _) if job.result["outcome"] == "UNOBTAINED" => "UNOBTAINED",
        (JobStatus::Error, _) => "error",
    }
}

fn list(store: &Store, all: bool, most: usize, json: bool) -> Result<Exit> {
    let here = if all { None } else { Repo::here().ok() }.map(|repo| repo.root.to_string_lossy().into_owned());
    let readable = store.all()?.filter_map(|job| job.inspect_err(|error| print::warning(&format!("{error:#}"))).ok());
    let mut jobs: Vec<Job> = readable.filter(|job| here.as_ref().is_none_or(|here| job.workdir == *here)).collect();
    jobs.sort_by(|a, b| b.started_at.total_cmp(&a.started_at));
    let mut finished = 0;
    jobs.retain(|job| {
        finished += usize::from(job.status != JobStatus::Running);
        job.status == JobStatus::Running || finished <= most
    });
    if json {
        print::json(&json!({"jobs": jobs.iter().map(Job::document).collect::<Vec<_>>()}))?;
        return Ok(Exit::Yes);
    }
    if jobs.is_empty() && finished == 0 {
        say!("No jobs found.");
    }
    for job in &jobs {
        let task = if here.is_some() { job.task_id.clone() } else { format!("{} in {}", job.task_id, job.workdir) };
        say!("{}  {:<10}  {}  {}", job.id, state(job), time(job.started_at), text::one_line(&task));
    }
    if finished > most {
        print::note(&format!("-n {finished} also shows {}.", text::count(finished - most, "older job")));
    }
    Ok(Exit::Yes)
}

/// The job once it has ended, or as it stands when patience runs out.
fn await_end(store: &Store, mut job: Job, patience: Option<Duration>) -> Result<Job> {
    let began = Instant::now();
    while job.status == JobStatus::Running && patience.is_none_or(|patience| began.elapsed() < patience) {
        sleep(POLL);
        job = store.load(&job.id)?;
    }
    Ok(job)
}

fn wait(store: &Store, typed: &str, timeout: Option<Duration>, json: bool) -> Result<Exit> {
    let job = await_end(store, store.find(typed)?, timeout)?;
    if json {
        // The verdict of a job that failed after it, on a report for one, must not read as a pass.
        let printed = store.printed_verdict(&job).filter(|(document, _)| document["passed"] == job.passed());
        let mut document = printed.map_or_else(|| job.document(), |(document, _)| document);
        (document["job_id"], document["passed"]) = (json!(job.id), json!(job.passed() && !job.is_an_unfounded_pass()));
        print::json(&document)?;
    } else {
        print_verdict(store, &job);
    }
    match job.status {
        JobStatus::Complete if job.is_an_unfounded_pass() => {
            print::error(&anyhow!("gitreins passed this task, but its findings do not support that; judge it again"));
        }
        JobStatus::Complete => return Ok(if job.passed() { Exit::Yes } else { Exit::No }),
        JobStatus::Running => print::note(&format!("{} is still running; wait again, or cancel it.", job.id)),
        JobStatus::Error if state(&job) == "UNOBTAINED" => {}
        JobStatus::Error => print::error(&anyhow!(error_of(&job))),
    }
    Ok(Exit::Undecided)
}

fn show_log(store: &Store, typed: &str, follow: bool) -> Result<Exit> {
    let mut job = store.find(typed)?;
    let mut log = log::Reader::open(store, &job.id)
        .with_context(|| format!("{} has no log under its id; `judge --status` shows how it stands", job.id))?;
    loop {
        while let Some(line) = log.next_line() {
            print::line(&line);
        }
        if !follow || job.status != JobStatus::Running {
            break;
        }
        sleep(POLL);
        job = store.load(&job.id)?;
    }
    if job.reason.as_deref() == Some(Job::WORKER_DIED) {
        print::warning(&error_of(&job));
    }
    Ok(Exit::Yes)
}

fn cancel(store: &Store, typed: &str) -> Result<Exit> {
    let job = store.find(typed)?;
    if job.status == JobStatus::Running {
        store.cancel(&job)?;
    }
    let job = await_end(store, job, Some(CANCEL_PATIENCE))?;
    store.bury(&job)?;
    match (job.status, job.reason.as_deref()) {
        (JobStatus::Running, _) => {
            print::note(&format!("{} has been asked to stop, and is still running.", job.id));
            return Ok(Exit::Undecided);
        }
        (_, Some(Job::CANCELLED)) => say!("Cancelled: {}", job.id),
        _ => say!("{} has already ended: {}", job.id, state(&job)),
    }
    Ok(Exit::Yes)
}
