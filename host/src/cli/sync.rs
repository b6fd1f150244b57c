//! The `sync` command.

use anyhow::Result;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::config::Config;
use gitreins_project::history::{self, Counts};

use super::{Exit, print};

const EXAMPLES: &str = "\
A verdict and its journal are sent once the work that they judged is committed, and only if they hold no secret. \
Until then the remote gets the run's criteria, outcome and label, and nothing that can quote the work. Snapshots are \
never sent. To replay a received run, fetch the commit that it judged.

Exit codes: 0 done, 2 the fetch or the push failed. What was received is kept.

Examples:
  gitreins-host sync
  gitreins-host sync upstream --json";

/// Exchange runs and labels with a git remote
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A remote's name or URL
    #[arg(default_value = "origin")]
    remote: String,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let repo = Repo::here()?;
    let exchanged = history::sync(&repo, &Config::load(&repo)?.history, &args.remote)?;
    exchanged.warnings.iter().for_each(|warning| print::warning(&text::one_line(warning)));
    if args.json {
        return print::json(&exchanged).map(|()| Exit::Yes);
    }
    say!("Received {}", listed(exchanged.received));
    say!("Sent {}", listed(exchanged.sent));
    if exchanged.withheld > 0 {
        let journals = text::count(exchanged.withheld, "journal");
        say!("Withheld {journals} of uncommitted work, and the evidence in those verdicts");
    }
    Ok(Exit::Yes)
}

fn listed(Counts { runs, journals, labels }: Counts) -> String {
    format!("{}, {} and {}", text::count(runs, "run"), text::count(journals, "journal"), text::count(labels, "label"))
}
