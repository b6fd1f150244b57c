//! The `verify` command.

use std::path::PathBuf;

use anyhow::Result;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::{self as judge, Target, Verification};
use serde_json::json;

use super::{Exit, from, print, retype};
use crate::secrets;

const EXAMPLES: &str = "\
The task's last run on this tree, with these criteria and guards and at least the pinned policies, decides. It must have \
passed, its journal must replay to a pass, and no such run may be labelled fail unless the pass is labelled pass. \
Committing the judged work does not change its tree.

Exit codes: 0 a pass covers the work, 1 none does, 2 the input is bad.

Example:
  gitreins-host verify login-form --base origin/main...";

/// The merge gate: exit 0 only if a stored pass covers this tree, these criteria and the pinned policies
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("given").multiple(true).args(["criteria", "from"]))]
pub struct Args {
    /// A task of .gitreins/tasks.yaml; with --criterion or --from, the name that the run was given, if any
    #[arg(required_unless_present = "given")]
    id: Option<String>,

    /// Take this criterion instead of a stored task's. Repeat it for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,

    #[arg(long, value_name = "FILE", help = from::HELP)]
    from: Option<PathBuf>,

    /// The title that the run was given, if it had no name
    #[arg(long, requires = "given")]
    title: Option<String>,

    /// Read the pin and the guards from this commit, and accept only a run that had it as its base
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// Check this commit, not the working tree
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// Also run the pass's guards, commands and trials again on this machine. No model is asked
    #[arg(long)]
    rerun: bool,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let criteria = from::criteria(args.from.as_deref(), args.criteria)?;
    let target = match args.id {
        Some(id) if criteria.is_empty() => Target::Task(id),
        id => Target::given(id, args.title, criteria, &secrets::redactor()),
    };
    let Verification { tree, run, policies, objection, warnings } = judge::verify(
        &Repo::here()?,
        &target,
        args.base.as_deref(),
        args.rev.as_deref(),
        secrets::redactor(),
        args.rerun.then_some(&print::note as &dyn Fn(&str)),
    )?;
    warnings.iter().for_each(|warning| print::warning(warning));
    let (task_id, run) = (target.id(), run.map(|run| run.id));
    if args.json {
        let verified = objection.is_none();
        print::json(
            &json!({"verified": verified, "task_id": task_id, "tree": tree, "run": run, "policies": policies, "message": objection}),
        )?;
    } else if let Some(objection) = &objection {
        print::labelled(print::BAD, "NOT VERIFIED", &text::one_line(&format!(": {objection}")));
        let chosen = [("--base", &args.base), ("--rev", &args.rev)].into_iter();
        let mut flags: Vec<_> = chosen.filter_map(|(flag, rev)| Some([flag, rev.as_deref()?])).flatten().collect();
        // The advice must not lead to a looser policy than the one that refused.
        let stricter = policies.iter().filter(|policy| ["strict", "proven"].contains(&policy.name.as_str()));
        flags.extend(stricter.flat_map(|policy| ["--policy", policy.name.as_str()]));
        say!("Next, judge this work: {}", retype::judge(&target, &flags));
    } else {
        let names: Vec<&str> = policies.iter().map(|policy| policy.name.as_str()).collect();
        let words =
            format!(": the run {} passed {task_id} on this tree, under {}", run.unwrap_or_default(), names.join(" + "));
        let words = words + if args.rerun { ", and its proofs hold on this machine" } else { "" };
        print::labelled(print::GOOD, "VERIFIED", &text::one_line(&words));
    }
    Ok(if objection.is_none() { Exit::Yes } else { Exit::No })
}
