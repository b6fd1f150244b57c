//! The `report` command.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use gitreins_core::finding::{Outcome, Status};
use gitreins_core::run::Start;
use gitreins_core::sandbox::{Enforced, ModelShell};
use gitreins_core::stored::label::Label;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::evidence::Evidence;
use gitreins_judge::{self as judge, Target, Unfinished};
use gitreins_project::config::Config;
use gitreins_project::history::{Filter, Labels, Listing, Run, RunKind, Store};
use gitreins_project::tasks::Tasks;
use gitreins_system::disk;
use serde_json::{Value, json};

use super::flags::FilterArgs;
use super::{Exit, print, retype, verdict};
use crate::{html, secrets};

const DEFAULT_RUNS: usize = 10;
const MAX_TASK_BYTES: usize = 80;

const EXAMPLES: &str = "\
Examples:
  gitreins-host report -n 30
  gitreins-host report --outcome unobtained --since 2026-03-01
  gitreins-host report --task login-form --json
  gitreins-host report --html runs.html";

/// List past runs, newest first
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many runs to list; 0 for all [default: 10, or all with --task or --html]
    #[arg(short = 'n', value_name = "N")]
    limit: Option<usize>,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    /// Also write the runs, with their transcripts, to this file as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    filter: FilterArgs,
}

struct Report {
    unfinished: Vec<Unfinished>,
    listing: Listing,
    /// How many finished runs match, listed or not.
    matching: usize,
    labels: Labels,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let history = Config::load(&repo)?.history;
    let store = Store::open(&repo, &history)?;
    let filter = Filter::from(args.filter.clone()).resolved(&repo)?;
    // These come first, so that a run which ends meanwhile is not missed.
    let unfinished = if filter.kind == RunKind::Real { unfinished(&repo, &filter) } else { Vec::new() };
    let mut listing = store.runs(&filter)?;
    let matching = listing.runs.len();
    let limit = args.limit.or((filter.task.is_none() && args.html.is_none()).then_some(DEFAULT_RUNS));
    listing.runs.truncate(limit.filter(|&limit| limit > 0).unwrap_or(matching));
    let mut labels = store.labels()?;
    listing.unreadable.append(&mut labels.unreadable);
    listing.unreadable.iter().for_each(|fault| print::warning(&text::one_line(&format!("cannot read {fault}"))));

    if let Some(path) = &args.html {
        disk::write_atomic(path, html::report_page(&store, &listing.runs)?.as_bytes())?;
    }
    let report = Report { unfinished, listing, matching, labels };
    if args.json {
        print::json(&report.document(if history.git { "git" } else { "filesystem" }))?;
    } else {
        report.print(&repo);
    }
    Ok(Exit::Yes)
}

fn unfinished(repo: &Repo, filter: &Filter) -> Vec<Unfinished> {
    let mut runs = judge::unfinished(repo);
    runs.retain(|run| {
        let start = &run.recording.start;
        filter.admits(&start.task.id, start.trees.head.as_deref().unwrap_or_default(), None, began(run))
            && filter.admits_origin(start.agent.as_deref(), &start.branch, start.request.as_deref())
    });
    runs.sort_by_key(|run| std::cmp::Reverse(began(run)));
    runs
}

fn began(run: &Unfinished) -> DateTime<Utc> {
    run.recording.start.started_at.parse().unwrap_or_default()
}

fn state(run: &Unfinished) -> &'static str {
    if run.is_running { "running" } else { "killed" }
}

/// The command that goes on with a killed run. It gives the criteria unless a stored task has the same.
fn resuming(repo: &Repo, start: &Start) -> String {
    let stored = Tasks::new(repo).get(&start.task.id).ok().flatten();
    let target = match stored.filter(|task| Subject::from(task).criteria_sha256() == start.criteria_sha256) {
        Some(task) => Target::Task(task.id),
        None if start.task.id.starts_with(Target::BRANCH_PREFIX) => Target::Branch(start.task.clone()),
        None => Target::Given(start.task.clone()),
    };
    let mut flags: Vec<_> = ["--resume"].into_iter().chain(start.sandbox.iter().flat_map(Enforced::flags)).collect();
    flags.extend((start.model_shell == Some(ModelShell::Online)).then_some("--model-network"));
    retype::judge(&target, &flags)
}

impl Report {
    /// "3 recent verdicts: 1 pass, 1 fail, 1 unobtained".
    fn summary(&self) -> String {
        let runs = &self.listing.runs;
        let ended = |outcome| runs.iter().filter(|run| run.outcome == outcome).count();
        let listed = text::count(runs.len(), "recent verdict");
        let [pass, fail, unobtained] = [Outcome::Complete, Outcome::Incomplete, Outcome::Unobtained].map(ended);
        format!("{listed}: {pass} pass, {fail} fail, {unobtained} unobtained")
    }

    fn print(&self, repo: &Repo) {
        let runs = &self.listing.runs;
        if runs.is_empty() && self.unfinished.is_empty() {
            return say!(
                "No runs found. `gitreins-host judge` records one, and `sync` fetches those of other machines."
            );
        }
        let width = runs.iter().map(|run| run.id.len()).max().unwrap_or("RUN".len());
        let line = |id: &str, time: DateTime<Utc>, passed: &str, task: &str| {
            format!("  {id:<width$}  {}  {passed:>6}  {}", time.format("%Y-%m-%d %H:%M"), text::one_line(task))
        };
        say!("{:<10}  {:<width$}  {:<16}  PASSED  TASK", "OUTCOME", "RUN", "TIME (UTC)");
        for run in &self.unfinished {
            let subject = &run.recording.start.task;
            let rest = line("-", began(run), "-", &task(&subject.id, &subject.title));
            print::labelled(print::DOUBT, &format!("{:<10}", state(run).to_uppercase()), &rest);
            // An agent's turn is judged again at its next stop.
            if !run.is_running && run.recording.start.request.is_none() {
                say!("{:12}To go on: {}", "", resuming(repo, &run.recording.start));
            }
        }
        for run in runs {
            let passed = run.statuses.iter().filter(|status| **status == Status::Pass).count();
            let words = task(&run.task_id, &run.task_title) + &remarks(run, self.labels.of(run));
            let rest = line(&run.id, run.time, &format!("{passed}/{}", run.statuses.len()), &words);
            let style = if run.unsupported { print::DOUBT } else { verdict::style(run.outcome) };
            print::labelled(style, &format!("{:<10}", run.outcome), &rest);
        }
        say!("\n{}", self.summary());
        if runs.iter().any(|run| run.unsupported) {
            say!("An unsupported pass has a criterion that failed or was never checked.");
        }
        if self.matching > runs.len() {
            say!("{} more; -n 0 lists all.", self.matching - runs.len());
        }
    }

    fn document(&self, storage: &str) -> Value {
        let runs = &self.listing.runs;
        let finished = runs.iter().map(|run| row(run, self.labels.of(run)));
        let evidence = Evidence::new("report", "history", None, &self.summary())
            .metadata("storage", storage)
            .field("runs", self.unfinished.iter().map(unfinished_row).chain(finished).collect::<Vec<_>>())
            .field("matching", self.matching)
            .field("unreadable", self.listing.unreadable.clone());
        let check = |evidence: Evidence, run: &Run| {
            evidence.check(&run.task_id, Some(run.outcome == Outcome::Complete), &run.task_title)
        };
        runs.iter().fold(evidence, check).finish(&secrets::redactor())
    }
}

fn task(id: &str, title: &str) -> String {
    let words = if title.is_empty() || title == id { id.into() } else { format!("{id}: {title}") };
    text::clip(&secrets::redact(&words), MAX_TASK_BYTES).into()
}

/// " (iteration_cap; labelled fail)", or nothing.
pub fn remarks(run: &Run, label: Option<Label>) -> String {
    let all = [
        run.unsupported.then(|| "unsupported pass".into()),
        run.reason.clone(),
        run.guards_only.then(|| "guards only".into()),
        label.map(|label| format!("labelled {label}")),
    ];
    let remarks: Vec<String> = all.into_iter().flatten().collect();
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) }
}

fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Micros, true)
}

fn caps(caps: Option<&gitreins_core::caps::Caps>) -> Value {
    let mut caps = json!(caps);
    if let Some(fields) = caps.as_object_mut() {
        fields.remove("sources");
    }
    caps
}

/// A finished run for programs.
pub fn row(run: &Run, label: Option<Label>) -> Value {
    json!({
        "run": run.id,
        "day": run.day,
        "time": stamp(run.time),
        "state": "finished",
        "task_id": run.task_id,
        "task_title": run.task_title,
        "outcome": run.outcome,
        "passed": run.outcome == Outcome::Complete,
        "reason": run.reason,
        "unsupported": run.unsupported,
        "statuses": run.statuses,
        "label": label,
        "commit": Some(&run.commit).filter(|commit| !commit.is_empty()),
        "branch": Some(&run.branch).filter(|branch| !branch.is_empty()),
        "agent": run.agent,
        "request": run.request,
        "tree": run.tree,
        "entry_point": run.entry_point,
        "guards_only": run.guards_only,
        "arm": run.arm.as_ref().map(|arm| &arm.name),
        "caps": caps(run.caps.as_ref()),
        "usage": run.usage,
        "producer": if run.ours { env!("CARGO_PKG_NAME") } else { "gitreins" },
        "storage": run.storage(),
    })
}

fn unfinished_row(run: &Unfinished) -> Value {
    let start = &run.recording.start;
    json!({
        "run": null,
        "day": began(run).date_naive(),
        "time": stamp(began(run)),
        "state": state(run),
        "task_id": start.task.id,
        "task_title": start.task.title,
        "outcome": null,
        "passed": false,
        "reason": null,
        "unsupported": false,
        "statuses": [],
        "label": null,
        "commit": start.trees.head,
        "branch": Some(&start.branch).filter(|branch| !branch.is_empty()),
        "agent": start.agent,
        "request": start.request,
        "tree": start.trees.tree,
        "entry_point": start.entry_point,
        "guards_only": start.guards_only,
        "arm": start.arm.as_ref().map(|arm| &arm.name),
        "caps": caps(Some(&start.caps)),
        "usage": run.recording.spent(),
        "producer": env!("CARGO_PKG_NAME"),
        "storage": null,
    })
}
