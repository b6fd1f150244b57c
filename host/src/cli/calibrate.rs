//! The `calibrate` command.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::RunFlags;
use gitreins_judge::policy::Runtime;
use gitreins_project::config::{self, CapFlags, Config};
use gitreins_system::disk;

use super::compare::{print_table, sentence};
use super::flags::IsolationArgs;
use super::progress::{self, Progress};
use super::{Exit, print};
use crate::calibrate::{self, Contender, Results, Session, Setting, Signals, Totals, words};
use crate::html;

const EXAMPLES: &str = "\
A task is a commit that changes code and adds tests. Those tests are hidden, and the judge gets the commit's message \
with its code, once as it is and once with a fault that only those tests catch. Runs that are stored already are not \
paid for again, so after a kill or a cap the same command goes on.

Exit codes: 0 every run was judged, 2 refused before any spend, 3 it stopped early.

Examples:
  gitreins-host calibrate --estimate
  gitreins-host calibrate --tasks 40 --model default --model strong --html calibration.html
  gitreins-host calibrate --policy standard --policy proven --max-cost 5
  gitreins-host calibrate --tasks 40 --shard 2/4 && gitreins-host sync
  gitreins-host calibrate --from patches.jsonl --json";

const DEFAULT_TASKS: usize = 10;
const MISTAKES_SHOWN: usize = 20;

/// Measure a judge's false passes and false refusals on this repository's own commits
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many commits to judge, each in a right and a wrong form [default: 10, or all of --from]
    #[arg(long, value_name = "N")]
    tasks: Option<NonZeroUsize>,

    /// A policy to measure: a bundled name, a component file, or a stack joined by +. Repeat it to compare [default: the pinned ones]
    #[arg(long = "policy", value_name = "NAME|FILE")]
    policies: Vec<String>,

    /// A setting for the policy of that name. Give one key twice to compare two values
    #[arg(long = "set", value_name = "NAME.KEY=VALUE")]
    settings: Vec<String>,

    /// A model to measure alone: `default`, or `strong` for GITREINS_LLM_STRONG_MODEL, and so on. Repeat it to compare
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,

    /// Judge this file's labelled patches, not the history
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,

    /// Judge only part K of N of the tasks, as one job of a CI matrix
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    /// Find the tasks and estimate the spend, but ask no model
    #[arg(long, conflicts_with = "html")]
    estimate: bool,

    /// Judge anew what is stored already
    #[arg(long, conflicts_with = "estimate")]
    again: bool,

    /// Only print what the stored runs show, with those that `sync` has brought
    #[arg(long, conflicts_with_all = ["tasks", "policies", "settings", "models", "from", "shard", "estimate", "again"])]
    report: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    /// Also write a self-contained page that draws mistakes against cost
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    #[command(flatten)]
    isolation: IsolationArgs,

    /// Cap the tokens of all runs together, such as 2M [default: ten times the estimate]
    #[arg(long, value_name = "TOKENS", help_heading = "Caps")]
    max_tokens: Option<String>,

    /// Cap the cost of all runs together, in the unit of the prices
    #[arg(long, value_name = "AMOUNT", help_heading = "Caps")]
    max_cost: Option<String>,

    /// Stop each run after this long, such as 10m
    #[arg(long, value_name = "TIME", help_heading = "Caps")]
    max_time: Option<String>,
}

fn shard(typed: &str) -> Result<(usize, usize), String> {
    let numbers = typed.split_once('/').and_then(|(part, of)| part.trim().parse().ok().zip(of.trim().parse().ok()));
    numbers
        .filter(|&(part, of)| (1..=of).contains(&part))
        .ok_or_else(|| "write K/N, with K from 1 to N, such as 2/4".into())
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let (config, progress) = (Config::load(&repo)?, Progress::new());
    config.warnings.iter().for_each(|warning| print::warning(warning));
    if let Some(path) = &args.html {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(|it| it.is_dir()) && !path.is_dir(), "--html {} cannot be written", path.display());
    }
    if args.report {
        return present(&Results::of_stored(&repo, &config, &progress)?, &args);
    }
    let max_tokens = args.max_tokens.as_deref().map(config::parse_tokens).transpose().context("--max-tokens")?;
    let max_cost = args.max_cost.as_deref().map(config::parse_money).transpose().context("--max-cost")?;
    let caps = CapFlags { max_time: args.max_time.clone(), ..CapFlags::default() };
    config.caps(&caps, &[])?;
    let flags = RunFlags { isolation: args.isolation.clone().into(), caps, ..RunFlags::default() };
    let runtime = Runtime::new(Some(&repo))?;
    let contenders = Contender::open_all((&repo, &config, &runtime), &args.policies, &args.settings, &args.models)?;

    let (signals, tell) = (Signals::listen()?, |line: &str| progress.note(line));
    let setting = Setting {
        repo: &repo,
        config: &config,
        runtime: &runtime,
        flags: &flags,
        signals: &signals,
        observer: &progress,
        tell: &tell,
    };
    let wanted = args.tasks.map(NonZeroUsize::get);
    let tasks = match &args.from {
        Some(file) => calibrate::read_tasks(&repo, &config, file, wanted.unwrap_or(usize::MAX)),
        None => calibrate::find_tasks(&setting, wanted.unwrap_or(DEFAULT_TASKS)),
    };
    if signals.have_come() {
        tell("Interrupted before any spend. The same command goes on from here.");
        return Ok(Exit::Undecided);
    }
    let (part, of) = args.shard.unwrap_or((1, 1));
    let tasks: Vec<_> = tasks?.into_iter().skip(part - 1).step_by(of).collect();

    let session = Session::plan(&setting, &tasks, &contenders, args.again)?;
    let cap = Totals { tokens: max_tokens.unwrap_or_else(|| session.usual_cap()), cost: max_cost };
    if !args.estimate {
        tell(&plan_sentence(&session, cap));
        let results = session.judge(&contenders, cap);
        progress.clear();
        return present(&results, &args);
    }
    if args.json {
        let ((stored, runs), Totals { tokens, cost }) = (session.counts(), session.estimate());
        print::json(
            &serde_json::json!({"tasks": tasks.len(), "stored": stored, "runs": runs, "tokens": tokens, "cost": cost}),
        )?;
    } else {
        sentence("", &plan_sentence(&session, cap));
    }
    Ok(Exit::Yes)
}

fn plan_sentence(session: &Session, cap: Totals) -> String {
    let spend = |Totals { tokens, cost }: Totals| {
        let cost = cost.map(|cost| format!(" and a cost of {}", words::money(cost))).unwrap_or_default();
        format!("{} tokens{cost}", progress::tokens(tokens))
    };
    let (stored, left) = session.counts();
    let ahead = format!(
        "{} to judge, at an estimated {}; the cap is {}.",
        text::count(left, "run"),
        spend(session.estimate()),
        spend(cap)
    );
    let kept = format!("Stored already: {}. --again judges those anew.", text::count(stored, "run"));
    match (stored, left) {
        (0, _) => ahead,
        (_, 0) => kept,
        _ => format!("{kept} {ahead}"),
    }
}

fn present(results: &Results, args: &Args) -> Result<Exit> {
    if args.json {
        print::json(results)?;
    } else {
        say!("{}, with 95% intervals in brackets:", text::count(results.tasks, "task"));
        print_table(words::table(results));
        let mistakes = words::mistakes(results);
        mistakes.iter().take(MISTAKES_SHOWN).for_each(|line| say!("  {}", text::one_line(line)));
        if !mistakes.is_empty() {
            say!(
                "`show RUN` prints one{}.\n",
                if mistakes.len() > MISTAKES_SHOWN { ", and --json lists all" } else { "" }
            );
        }
        sentence("", &results.conclusion);
        sentence("", words::CAUTION);
    }
    if let Some(path) = &args.html {
        disk::write_atomic(path, html::calibration_page(results).as_bytes())?;
        print::note(&format!("Wrote {}", path.display()));
    }
    let Some(why) = &results.stopped_because else { return Ok(Exit::Yes) };
    print::warning(&format!(
        "{} left, which the same command goes on with: {why}",
        text::count(results.runs_left, "run")
    ));
    Ok(Exit::Undecided)
}
