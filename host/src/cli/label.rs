//! The `label` command.

use anyhow::Result;
use gitreins_core::stored::label::Label;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::config::Config;
use gitreins_project::history::Store;

use super::Exit;

const EXAMPLES: &str = "\
The verdict stays as it is. `compare` counts each policy's false passes and false refusals against the labels.

Examples:
  gitreins-host label 8a23e794 fail
  gitreins-host label 8a23e794 3fa94c07 9b18c15c pass
  gitreins-host label 8a23 clear";

/// Record whether a run's task was really done
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Runs, each by its id as `report` lists it, the start of one, or DAY/ID
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<String>,

    /// What you found to be true
    #[arg(ignore_case = true)]
    label: Word,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Word {
    /// The task was done
    Pass,
    /// The task was not done
    Fail,
    /// Take the label away
    Clear,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let store = Store::open(&repo, &Config::load(&repo)?.history)?;
    // A mistake in one name leaves every label as it was.
    let runs = args.runs.iter().map(|run| store.find(run)).collect::<Result<Vec<_>>>()?;
    let label = match args.label {
        Word::Pass => Some(Label::Pass),
        Word::Fail => Some(Label::Fail),
        Word::Clear => None,
    };
    let now = label.map_or_else(|| "has no label".into(), |label| format!("is labelled {label}"));
    for run in &runs {
        store.set_label(run, label)?;
        say!("Run {} ({}, {}) {now}", run.id, text::one_line(&run.task_id), run.outcome);
    }
    Ok(Exit::Yes)
}
