//! `policy push`, `policy outdated` and `policy update`.

use std::collections::HashMap;

use anyhow::Result;
use gitreins_core::stored::lock::{self, Pin};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::policy::pinning::{self, StackChange, Updated};
use gitreins_judge::policy::select::PolicyLoader;
use gitreins_judge::policy::{Runtime, origin, pins};
use gitreins_judge::registry::{self, Reference};
use gitreins_project::history::Filter;
use serde::Serialize;

use super::pin;
use crate::cli::compare::{print_comparison, warn_of};
use crate::cli::{Exit, print};
use crate::compare::{Comparison, History, Side};

/// Publish a policy to an OCI registry, with the credentials of `docker login`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gitreins-host policy push team.wasm oci://registry.example.com/team/gate:stable")]
pub struct PushArgs {
    /// A component file, a bundled or pinned policy, or another reference
    #[arg(value_name = "POLICY")]
    policy: String,

    /// Where it goes
    #[arg(value_name = "oci://HOST/NAME:TAG")]
    reference: String,
}

/// Say which pinned policies have a new build at their origin: a registry's tag, or this host
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 none has, 1 one has, 3 an origin could not be asked.\n\n\
Example:\n  gitreins-host policy outdated")]
pub struct OutdatedArgs {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

/// Pin the new builds, keep their settings, and show what they change over this repository's history
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gitreins-host policy update --dry-run\n  gitreins-host policy update strict")]
pub struct UpdateArgs {
    /// Pinned policies [default: all that have an origin]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Show what would change, and leave the pin as it is
    #[arg(long)]
    dry_run: bool,
}

pub fn push(runtime: &Runtime, args: &PushArgs) -> Result<()> {
    let reference = Reference::parse(&args.reference)?;
    let policy = PolicyLoader::new(runtime, &[]).open(&args.policy)?.policy;
    let exact = registry::push(&reference, &policy, &runtime.interfaces(&policy)?)?;
    say!("Pushed {} {}, sha256 {}, to {reference}", policy.about.name, policy.about.version, policy.sha256);
    say!("This build stays at {exact}");
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Current,
    Outdated,
    Unknown,
    Failed,
}

#[derive(Serialize)]
struct Checked<'a> {
    name: &'a str,
    origin: Option<&'a str>,
    state: State,
    sha256: &'a str,
    latest_sha256: Option<String>,
    error: Option<String>,
    known_false_passes: Option<String>,
}

impl<'a> Checked<'a> {
    fn of(pin: &'a Pin, latest: Result<Option<String>, String>) -> Self {
        let state = match &latest {
            Ok(Some(latest)) if *latest == pin.sha256 => State::Current,
            Ok(Some(_)) => State::Outdated,
            Ok(None) => State::Unknown,
            Err(_) => State::Failed,
        };
        let (origin, error) = (pin.origin.as_deref(), latest.clone().err());
        let known_false_passes = gitreins_wasm::bundled::known_false_passes(&pin.sha256);
        let latest_sha256 = latest.ok().flatten();
        Self { name: &pin.name, origin, state, sha256: &pin.sha256, latest_sha256, error, known_false_passes }
    }

    fn line(&self) -> String {
        let (name, pinned, origin) = (self.name, lock::short(self.sha256), self.origin.unwrap_or_default());
        let latest = lock::short(self.latest_sha256.as_deref().unwrap_or_default());
        text::one_line(&match self.state {
            State::Current => format!("{name} {pinned} is current ({origin})"),
            State::Outdated => format!("{name} {pinned} is outdated: there is now {latest} ({origin})"),
            State::Unknown => format!("{name} {pinned} is unknown: the lock has no origin for it"),
            State::Failed => format!("{name} {pinned} was not checked: {}", self.error.as_deref().unwrap_or_default()),
        })
    }
}

pub fn outdated(args: &OutdatedArgs) -> Result<Exit> {
    let lock = pins::in_working_tree(&Repo::here()?)?;
    let (mut asked, mut rows) = (HashMap::new(), Vec::new());
    for pin in lock.pins() {
        let ask = || origin::latest_digest(pin).map_err(|error| format!("{error:#}"));
        rows.push(Checked::of(pin, asked.entry((&pin.name, &pin.origin)).or_insert_with(ask).clone()));
    }
    let any = |state: State| rows.iter().any(|row| row.state == state);
    if args.json {
        print::json(&serde_json::json!({"pins": rows}))?;
    } else if rows.is_empty() {
        say!("Nothing is pinned.");
    } else {
        rows.iter().for_each(|row| say!("{}", row.line()));
        rows.iter().flat_map(|row| &row.known_false_passes).for_each(|passes| say!("{passes}"));
        if any(State::Outdated) {
            say!("`policy update --dry-run` shows what the new builds would change.");
        }
    }
    Ok(match (any(State::Outdated) || rows.iter().any(|row| row.known_false_passes.is_some()), any(State::Failed)) {
        (true, _) => Exit::No,
        (false, true) => Exit::Undecided,
        (false, false) => Exit::Yes,
    })
}

pub fn update(args: &UpdateArgs) -> Result<()> {
    let Updated { edited, changes } = pinning::update(&Repo::here()?, &args.names, args.dry_run)?;
    if changes.is_empty() {
        edited.warnings.iter().for_each(|warning| print::warning(warning));
        say!("There is no new build to take.");
        return Ok(());
    }
    if let Err(error) = show_effects(changes) {
        print::warning(&format!("cannot compare the builds over the history: {error:#}"));
    }
    if args.dry_run {
        let old = pin::rows(&edited.before);
        pin::rows(&edited.after).iter().filter(|row| !old.contains(row)).for_each(|row| say!("Would pin {row}"));
        edited.warnings.iter().for_each(|warning| print::warning(warning));
        say!("Nothing was changed.");
    } else {
        pin::report(&edited, "Replaced");
    }
    Ok(())
}

fn show_effects(changes: Vec<StackChange>) -> Result<()> {
    let histories = History::open_all(&[], &Filter::default())?;
    histories.iter().for_each(|history| warn_of(&history.unreadable));
    if histories.iter().all(|history| history.runs.is_empty()) {
        say!("There is no run in the history to try the new builds on.");
        return Ok(());
    }
    for StackChange { name, before, after } in changes {
        let sides = [Side::of(format!("the old {name}"), before), Side::of(format!("the new {name}"), after)];
        print_comparison(&Comparison::of(&histories, &sides, None)?);
        say!("");
    }
    Ok(())
}
