//! The `lint` command.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use gitreins_core::policy::Note;
use gitreins_core::task::Subject;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_judge::describe_note;
use gitreins_judge::lint::{document, notes, report};
use gitreins_judge::policy::select::PolicyFlags;
use gitreins_project::tasks::{Task, Tasks};

use super::{Exit, from, print};
use crate::cli::flags::PolicyArgs;

/// Find criteria that a judge cannot finish checking, and those that need a model. Exits 1 on an open-ended one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gitreins-host lint login-form\n  gitreins-host lint --criterion 'write an audit table'"
)]
pub struct Args {
    /// A task of .gitreins/tasks.yaml
    #[arg(conflicts_with_all = ["criteria", "from"])]
    id: Option<String>,

    /// Lint this criterion instead of a stored task. Repeat it for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,

    #[arg(long, value_name = "FILE", help = from::HELP)]
    from: Option<PathBuf>,

    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    policy: PolicyArgs,
}

/// Lint never stands in the way of creating a task.
pub fn warn(repo: &Repo, task: &Task) {
    match notes(Some(repo), &task.into(), &PolicyFlags::default()) {
        Ok(notes) => notes.iter().for_each(|note| print::warning(&describe_note(note))),
        Err(error) => print::warning(&format!("the criteria were not linted: {error:#}")),
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let (repo, task) = match args.id {
        Some(id) => {
            let repo = Repo::here()?;
            let task = Tasks::new(&repo).require(&id)?;
            (Some(repo), Subject::from(&task))
        }
        None => {
            let criteria = from::criteria(args.from.as_deref(), args.criteria)?;
            (Repo::here().ok(), Subject { criteria, ..Subject::default() })
        }
    };
    if task.criteria.is_empty() {
        bail!("there are no criteria to lint; name a task that has some, or pass --criterion");
    }
    let report = report(repo.as_ref(), &task, &args.policy.into()).context("cannot lint")?;
    if args.json {
        print::json(&document(&task, &report))?;
    } else {
        report.notes.iter().for_each(|note| print_note(&task, note));
        print_need_of_a_model(&task, &report.needs_model);
    }
    Ok(if report.notes.iter().any(|note| note.severe) { Exit::No } else { Exit::Yes })
}

fn print_need_of_a_model(task: &Subject, numbers: &[u32]) {
    if numbers.is_empty() {
        return say!("No criterion needs a model.");
    }
    say!("A model is needed for {} of {} criteria:", numbers.len(), task.criteria.len());
    for &number in numbers {
        say!("  {number}. {}", text::clip(&text::one_line(&task.criteria[number as usize - 1]), 100));
    }
}

fn print_note(task: &Subject, note: &Note) {
    let criterion = text::one_line(&task.criteria[note.criterion as usize - 1]);
    let style = if note.severe { print::BAD } else { print::DOUBT };
    print::labelled(style, &text::one_line(&note.kind), &format!(": {}. {criterion}", note.criterion));
    say!("  {}", text::one_line(&note.message));
    note.rewrite.iter().for_each(|rewrite| say!("  Try: {}", text::one_line(rewrite)));
}
