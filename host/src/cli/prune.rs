//! The `prune` command.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::history::snapshots::Plan;
use serde_json::json;

use super::{Exit, print};

const EXAMPLES: &str = "\
Verdicts, journals and labels stay. The space comes back with the next `git gc`. Journals quote the work too: to be \
rid of them, delete the runs' folders and run `git update-ref -d refs/gitreins-host/local`.

Examples:
  gitreins-host prune --older-than 90d --dry-run
  gitreins-host prune --older-than 12w";

/// Drop the snapshots that only old runs need, and list the runs that lose their replay
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Drop a snapshot that no run has used for this long: days, as in 90 or 90d, or weeks, as in 12w
    #[arg(long, value_name = "AGE", value_parser = cutoff)]
    older_than: DateTime<Utc>,

    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

fn cutoff(typed: &str) -> Result<DateTime<Utc>, String> {
    let typed = typed.trim().to_lowercase();
    let (number, days) = typed.strip_suffix('w').map_or((typed.strip_suffix('d').unwrap_or(&typed), 1), |it| (it, 7));
    let age = number.trim().parse::<u32>().ok().and_then(|number| TimeDelta::try_days(i64::from(number) * days));
    age.and_then(|age| Utc::now().checked_sub_signed(age)).ok_or_else(|| "write an age such as 90d or 12w".into())
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let plan = Plan::before(&repo, args.older_than)?;
    if !plan.unreadable.is_empty() {
        let unreadable = text::one_line(&text::some_of(&plan.unreadable));
        print::warning(&format!("snapshots that no run names are kept, since these cannot be read: {unreadable}"));
    }
    if !args.dry_run {
        plan.carry_out(&repo)?;
    }
    if args.json {
        let runs: Vec<_> =
            plan.losing_replay.iter().map(|run| json!({"run": run.id, "task_id": run.task_id})).collect();
        let (dry_run, pruned) = (args.dry_run, plan.trees.len());
        print::json(&json!({"dry_run": dry_run, "pruned": pruned, "kept": plan.kept, "losing_replay": runs}))?;
        return Ok(Exit::Yes);
    }
    for run in &plan.losing_replay {
        say!("{}  {}  {}", run.id, run.time.format("%F %R"), text::one_line(&run.task_id));
    }
    let (pruned, runs) = (text::count(plan.trees.len(), "snapshot"), text::count(plan.losing_replay.len(), "run"));
    if args.dry_run {
        say!("Would prune {pruned} and keep {}; {runs} would lose replay. Nothing was changed.", plan.kept);
    } else {
        say!("Pruned {pruned} and kept {}; {runs} lost replay.", plan.kept);
    }
    Ok(Exit::Yes)
}
