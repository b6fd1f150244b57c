//! The `sync` command.

use anyhow::Result;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::config::Config;
use gitreins_project::history::{self, Counts};

use super::{Exit, print};

const EXAMPLES: &str = "\
Verdicts and labels are sent. A journal is sent only once the work that it judged is committed; snapshots never are. \
A verdict can quote a few lines of the work. To replay a received run, fetch the commit that it judged.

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
        say!("Withheld {} of uncommitted work", text::count(exchanged.withheld, "journal"));
    }
    Ok(Exit::Yes)
}

fn listed(Counts { runs, journals, labels }: Counts) -> String {
    format!("{}, {} and {}", text::count(runs, "run"), text::count(journals, "journal"), text::count(labels, "label"))
}
