//! The `hook` commands.

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gitreins_git::Repo;
use gitreins_llm::Endpoint;
use gitreins_project::config::parse_duration;

use super::{Exit, print};
use crate::hook::settings::Settings;
use crate::hook::{Agent, Call, DEFAULT_ROUNDS, Reply};
use crate::secrets;

/// Claude Code ends a loop itself at its eighth round.
const MAX_ROUNDS: i64 = 7;

/// Have a coding agent's work judged whenever it tries to stop
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host hook install claude")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add the hook to the agent's settings in this repository
    #[command(after_help = "Example:\n  gitreins-host hook install codex --timeout 20m")]
    Install {
        #[command(flatten)]
        hook: Hook,
        /// How long the agent waits for a verdict [default: 10m]
        #[arg(long, value_name = "TIME", value_parser = parse_duration)]
        timeout: Option<Duration>,
    },
    /// Take the hook out of the agent's settings
    #[command(after_help = "Example:\n  gitreins-host hook uninstall claude")]
    Uninstall {
        /// The coding agent
        #[arg(value_parser = agents())]
        agent: Agent,
    },
    /// What the agent calls: reads its event, prints its answer as JSON, and always exits 0
    #[command(after_help = "Example:\n  echo '{}' | gitreins-host hook run claude")]
    Run {
        #[command(flatten)]
        hook: Hook,
        /// Only take note of the event, such as the user's prompt, and judge nothing
        #[arg(long)]
        note: bool,
    },
}

#[derive(clap::Args)]
struct Hook {
    /// The coding agent
    #[arg(value_parser = agents())]
    agent: Agent,
    /// Send the agent back at most this many times in a row [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_ROUNDS))]
    rounds: Option<u32>,
}

fn agents() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::ALL.map(Agent::name))
        .try_map(|name| Agent::ALL.into_iter().find(|agent| agent.name() == name).ok_or("no such agent"))
}

pub fn run(args: Args) -> Result<Exit> {
    match args.action {
        Action::Install { hook: Hook { agent, rounds }, timeout } => {
            let repo = Repo::here()?;
            if Settings::open(&repo, agent)?.install(rounds, timeout)? {
                say!("Wrote the hook to {}", agent.file());
                say!("The guards and the test rules will judge whatever a turn changes.");
                match Endpoint::from_env() {
                    Ok(Some(_)) => say!("The model will review the work against your requests."),
                    _ => say!(
                        "To have a model review it against your requests, set GITREINS_LLM_BASE_URL and GITREINS_LLM_MODEL."
                    ),
                }
                say!("Next: {}. Commit that file to gate your team's agents too.", agent.consent());
            } else {
                say!("The hook is already in {}", agent.file());
            }
            Settings::open(&repo, agent)?.problems().iter().for_each(|problem| print::warning(problem));
        }
        Action::Uninstall { agent } => {
            let was_there = Settings::open(&Repo::here()?, agent)?.uninstall()?;
            say!("{} {}", if was_there { "Removed the hook from" } else { "There is no hook in" }, agent.file());
        }
        Action::Run { hook: Hook { agent, rounds }, note } => {
            let call = Call { agent, rounds: rounds.unwrap_or(DEFAULT_ROUNDS), only_notes: note };
            let Reply { document, log } = call.answer(&secrets::redactor());
            log.iter().for_each(|words| print::note(words));
            print::json(&document).unwrap_or_else(|error| print::error(&error));
        }
    }
    Ok(Exit::Yes)
}
