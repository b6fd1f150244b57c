//! The `policy` commands.

mod author;
mod pin;
mod rollout;

use std::path::PathBuf;

use anyhow::{Context, Result};
use gitreins_core::policy::{Policy, Role};
use gitreins_core::stored::lock::{self};
use gitreins_core::{digest, text};
use gitreins_git::Repo;
use gitreins_judge::policy::Runtime;
use gitreins_judge::policy::select::PolicyLoader;
use gitreins_system::disk;
use gitreins_wasm::bundled;
use serde_json::{Value, json};

use super::{Exit, print};

/// List, write, test and pin policies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host policy pin strict")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the bundled policies, and those that this repository pins
    #[command(after_help = "Example:\n  gitreins-host policy list")]
    List {
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a policy says of itself, and its digest
    #[command(after_help = "Example:\n  gitreins-host policy inspect team.wasm")]
    Inspect {
        /// A bundled policy, a component file or an oci:// reference
        #[arg(value_name = "NAME|FILE")]
        policy: String,
        /// Print one line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a bundled policy's component to a file
    #[command(after_help = "Example:\n  gitreins-host policy export strict -o strict.wasm")]
    Export {
        /// A bundled policy
        name: String,
        /// The file to write [default: NAME.wasm]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    New(author::NewArgs),
    Build(author::BuildArgs),
    Test(author::TestArgs),
    Pin(pin::PinArgs),
    Set(pin::SetArgs),
    Unpin(pin::UnpinArgs),
    Push(rollout::PushArgs),
    Outdated(rollout::OutdatedArgs),
    Update(rollout::UpdateArgs),
}

pub fn run(args: Args) -> Result<Exit> {
    let runtime = || Runtime::new(Repo::here().ok().as_ref()).map(Runtime::with_registries);
    match args.command {
        Command::List { json } => list(&runtime()?, json)?,
        Command::Inspect { policy, json } => inspect(&PolicyLoader::new(&runtime()?, &[]).open(&policy)?.policy, json)?,
        Command::Export { name, output } => export(&name, output)?,
        Command::New(args) => author::new(&args)?,
        Command::Build(args) => author::build(&runtime()?, &args)?,
        Command::Test(args) => return author::test(&runtime()?, &args),
        Command::Pin(args) => pin::pin(&args)?,
        Command::Set(args) => pin::set(&args)?,
        Command::Unpin(args) => pin::unpin(&args)?,
        Command::Push(args) => rollout::push(&runtime()?, &args)?,
        Command::Outdated(args) => return rollout::outdated(&args),
        Command::Update(args) => rollout::update(&args)?,
    }
    Ok(Exit::Yes)
}

fn document(policy: &Policy) -> Value {
    let about = &policy.about;
    json!({
        "name": about.name, "version": about.version, "summary": about.summary, "warning": about.warning,
        "roles": policy.roles, "sha256": policy.sha256, "bytes": policy.bytes.len(),
    })
}

fn list(runtime: &Runtime, json: bool) -> Result<()> {
    let policies = bundled::ALL.iter().map(|(name, _)| runtime.open(name)).collect::<Result<Vec<_>>>()?;
    let lock = Repo::here()
        .ok()
        .map(|repo| gitreins_judge::policy::pins::in_working_tree(&repo))
        .transpose()?
        .unwrap_or_default();
    if json {
        let policies: Vec<_> = policies.iter().map(|policy| document(policy)).collect();
        let pinned = json!({"policy": lock.policy, "shadow": lock.shadow, "arm": lock.arm});
        return print::json(&json!({"policies": policies, "pinned": pinned}));
    }
    for policy in policies {
        say!(
            "{:10}{:8}{:36}{}",
            policy.about.name,
            policy.about.version,
            Role::list(&policy.roles),
            policy.about.summary
        );
    }
    match pin::rows(&lock).as_slice() {
        [] => say!("\nNothing is pinned."),
        rows => say!("\nPinned in {}:\n  {}", lock::PATH, rows.join("\n  ")),
    }
    Ok(())
}

fn inspect(policy: &Policy, json: bool) -> Result<()> {
    if json {
        return print::json(&document(policy));
    }
    say!("{} {}: {}", policy.about.name, policy.about.version, text::one_line(&policy.about.summary));
    say!("roles    {}\nsha256   {}\nbytes    {}", Role::list(&policy.roles), policy.sha256, policy.bytes.len());
    policy.about.warning.iter().for_each(|warning| say!("warning  {}", text::one_line(warning)));
    Ok(())
}

fn export(name: &str, output: Option<PathBuf>) -> Result<()> {
    let bytes =
        bundled::named(name).with_context(|| format!("no bundled policy is named {name}; `policy list` shows them"))?;
    let path = output.unwrap_or_else(|| format!("{name}.wasm").into());
    disk::write_atomic(&path, bytes)?;
    print::note(&format!("Wrote {} (sha256 {})", path.display(), digest::sha256(bytes)));
    Ok(())
}
