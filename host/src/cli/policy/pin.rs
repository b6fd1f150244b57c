//! `policy pin`, `policy set` and `policy unpin`.

use anyhow::Result;
use gitreins_core::policy::Role;
use gitreins_core::stored::lock::{self, LockFile, Pin};
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::policy::pinning::{self, Edited, Wanted};

use crate::cli::print;

const EXAMPLES: &str = "\
The stack, the shadows and the arms are each replaced if you name any, and kept if you do not.
With --add, only the pins of the same names are replaced.

Examples:
  gitreins-host policy pin strict team/policy.wasm --set strict.retries=1
  gitreins-host policy pin --add oci://registry.example.com/team/gate:stable
  gitreins-host policy pin --shadow candidate/policy.wasm
  gitreins-host policy pin --ab standard:3,frugal";

/// Make policies this repository's own: write .gitreins/policy.lock and vendor the components
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PinArgs {
    /// The stack that gates every run: bundled names, component files, oci:// references, or names that are pinned already
    #[arg(value_name = "POLICY", required_unless_present_any = ["shadow", "ab"])]
    policies: Vec<String>,

    /// Add to what is pinned, and keep the rest
    #[arg(long)]
    add: bool,

    /// A setting for the policy of that name. VALUE is JSON, or else text
    #[arg(long = "set", value_name = "NAME.KEY=VALUE")]
    settings: Vec<String>,

    /// Record on every run what this policy would have decided. Repeat it for more
    #[arg(long, value_name = "POLICY")]
    shadow: Vec<String>,

    /// Let the shadows run trials and commands of their own, beyond those of the policies that decide
    #[arg(long = "trials", requires = "shadow")]
    shadow_trials: bool,

    /// Add one of these policies to each run, chosen by the task's id. NAME:3 gives an arm a weight
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ab: Vec<String>,
}

/// Change settings of pinned policies, and keep everything else
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gitreins-host policy set strict.retries=0\n  gitreins-host policy set --unset strict.retries"
)]
pub struct SetArgs {
    /// A setting for the pinned policy of that name. VALUE is JSON, or else text
    #[arg(value_name = "NAME.KEY=VALUE", required_unless_present = "unset")]
    settings: Vec<String>,

    /// Return a setting to its default
    #[arg(long, value_name = "NAME.KEY")]
    unset: Vec<String>,

    /// Change the shadow of that name, where a policy that gates has the same name
    #[arg(long)]
    shadow: bool,
}

/// Take policies out of .gitreins/policy.lock, and remove their vendored components
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gitreins-host policy unpin frugal\n  gitreins-host policy unpin")]
pub struct UnpinArgs {
    /// Pinned policies [default: all of them]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn pin(args: &PinArgs) -> Result<()> {
    let wanted = Wanted {
        policies: &args.policies,
        shadows: &args.shadow,
        shadow_trials: args.shadow_trials,
        arms: &args.ab,
        settings: &args.settings,
        add: args.add,
    };
    report(&pinning::pin(&Repo::here()?, &wanted)?, "Replaced");
    Ok(())
}

pub fn set(args: &SetArgs) -> Result<()> {
    report(&pinning::set(&Repo::here()?, &args.settings, &args.unset, args.shadow)?, "Replaced");
    Ok(())
}

pub fn unpin(args: &UnpinArgs) -> Result<()> {
    report(&pinning::unpin(&Repo::here()?, &args.names)?, "Unpinned");
    Ok(())
}

/// One line for each pin.
pub fn rows(lock: &LockFile) -> Vec<String> {
    let row = |part: &str, pin: &Pin| {
        let mut row =
            format!("{part} {} {} ({}), sha256 {}", pin.name, pin.version, Role::list(&pin.roles), pin.sha256);
        row.extend(pin.origin.iter().filter(|it| *it != lock::BUNDLED).map(|origin| format!(", from {origin}")));
        row.extend(pin.weight.map(|weight| format!(", weight {weight}")));
        row.extend(pin.trials.then_some(", runs trials"));
        row.extend(pin.settings.iter().map(|(key, value)| format!(", {key}={value}")));
        text::one_line(&row)
    };
    let parts = [("policy", &lock.policy), ("shadow", &lock.shadow), ("arm", &lock.arm)];
    parts.into_iter().flat_map(|(part, pins)| pins.iter().map(move |pin| row(part, pin))).collect()
}

pub fn report(Edited { before, after, warnings }: &Edited, gone: &str) {
    let (old, new) = (rows(before), rows(after));
    new.iter().for_each(|row| say!("{:9}{row}", if old.contains(row) { "Kept" } else { "Pinned" }));
    old.iter().filter(|row| !new.contains(row)).for_each(|row| say!("{gone:9}{row}"));
    if new.is_empty() {
        say!("Nothing is pinned.");
    }
    if before != after {
        say!("Commit {} and {}/. Runs read the pin from their base commit.", lock::PATH, lock::FOLDER);
    }
    warnings.iter().for_each(|warning| print::warning(warning));
}
