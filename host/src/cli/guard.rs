//! The `guard` command.

use anyhow::Result;
use gitreins_git::Repo;
use gitreins_judge::checks::{self, GuardOptions, GuardOutcome, Scope};
use gitreins_project::config::Config;
use gitreins_system::reactor;

use super::flags::IsolationArgs;
use super::{Exit, print};
use crate::secrets;

/// Check a change for secrets, lint and failing tests, without a model
#[derive(clap::Args)]
#[command(after_help = "\
With nothing staged, lint and tests are skipped; pass --scope working-tree or --full. Started by a run's own command, \
it checks that run's change. It ignores the pipeline and stores nothing.

Exit codes: 0 passed, 1 failed, 2 a check was skipped without guards.allow_skips, or the input is bad.

Example:
  gitreins-host guard --scope working-tree")]
pub struct Args {
    /// Which changes to check
    #[arg(long, value_parser = super::flags::scope(), default_value = "staged")]
    scope: Scope,
    /// Run lint and tests even if nothing has changed
    #[arg(long)]
    full: bool,
    /// Take the guards from the working tree's config, not from HEAD's
    #[arg(long)]
    trust_worktree: bool,
    /// Print one evidence v1 document
    #[arg(long)]
    json: bool,
    /// Ask for gitreins's dead-code check, which is reported as skipped
    #[arg(long)]
    dead_code: bool,
    /// Accepted for gitreins's hooks; the whole test command runs
    #[arg(long)]
    staged_only: bool,
    /// Accepted for gitreins's hooks; has no effect
    #[arg(long)]
    quality_async: bool,
    #[command(flatten)]
    isolation: IsolationArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { scope, full, trust_worktree, json, dead_code, isolation, staged_only: _, quality_async: _ } = args;
    let repo = Repo::here()?;
    let config = Config::load(&repo)?;
    config.warnings.iter().for_each(|warning| print::warning(warning));
    let options = GuardOptions { scope, full, dead_code, trust_worktree, isolation: isolation.into() };
    let report = reactor::block_on(checks::guard(&repo, &config, &options, &secrets::redactor()))?;
    report.warnings.iter().for_each(|warning| print::warning(warning));

    let (style, exit) = match report.outcome() {
        GuardOutcome::Passed => (print::GOOD, Exit::Yes),
        GuardOutcome::Failed => (print::BAD, Exit::No),
        GuardOutcome::Incomplete => (print::DOUBT, Exit::Refused),
    };
    if json {
        print::json(&report.evidence(&secrets::redactor()))?;
    } else {
        print::labelled(style, &report.title(), "");
        say!("{}", report.rows(true));
        report.skip_line.iter().for_each(|line| say!("{line}"));
    }
    Ok(exit)
}
