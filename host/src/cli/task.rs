//! The `task` commands, with gitreins's flags, rows and exit codes.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Subcommand;
use gitreins_core::text;
use gitreins_git::Repo;
use gitreins_project::tasks::{NotFound, Task, TaskStatus, Tasks};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::{Exit, from, judge, lint, print};

/// Create, list and complete the tasks in .gitreins/tasks.yaml
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  gitreins-host task create sub 'Add subtract' 'calc.py contains `def subtract`'
  gitreins-host task start sub
  gitreins-host task complete sub")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Add a task with its acceptance criteria
    #[command(after_help = "\
--from reads at most 1 MiB, and takes:
  An issue or pull request  The lists under Acceptance criteria, Definition of done and the like
  spec-kit, OpenSpec, Kiro  Requirements and scenarios, or the numbered tasks of tasks.md
  A Backlog.md task         Acceptance Criteria and Definition of Done
  JSON of one issue         Its criteria and body, from bd, backlog, gh or a GitHub event

Examples:
  gitreins-host task create docs 'Document it' 'README.md exists' --depends-on sub
  gh issue view 12 --json body | gitreins-host task create login 'Add a login form' --from -")]
    Create {
        /// A short name for the task
        id: String,
        /// What the task is about
        #[arg(allow_hyphen_values = true)]
        title: String,
        #[command(flatten)]
        details: Details,
    },
    /// Set a task in progress; the present commit becomes the base of its change
    #[command(after_help = "Example:\n  gitreins-host task start sub")]
    Start {
        /// The task's id
        id: String,
    },
    /// Show one task
    #[command(after_help = "Example:\n  gitreins-host task get sub --json")]
    Get {
        /// The task's id
        id: String,
        /// Print the task as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the tasks
    #[command(after_help = "Example:\n  gitreins-host task list --status in_progress")]
    List {
        /// Only tasks with this status
        #[arg(long, value_parser = super::flags::task_status())]
        status: Option<TaskStatus>,
        /// Print the tasks as JSON
        #[arg(long)]
        json: bool,
    },
    /// Judge a task, and mark it complete if it passes
    #[command(after_help = "\
Exit codes: 0 passed, 1 failed or an unknown id or an open dependency, 2 bad input, 3 no verdict.

Example:
  gitreins-host task complete sub --policy strict")]
    Complete {
        /// The task's id
        id: String,
        /// Judge it even if tasks that it depends on are not complete
        #[arg(long, short)]
        force: bool,
        #[command(flatten)]
        flags: Box<judge::Flags>,
    },
    /// Remove a task; its verdicts stay in the history
    #[command(after_help = "Example:\n  gitreins-host task delete sub")]
    Delete {
        /// The task's id
        id: String,
    },
}

#[derive(clap::Args)]
struct Details {
    /// What must hold when the task is done, one sentence each
    #[arg(value_name = "CRITERION", allow_hyphen_values = true)]
    criteria: Vec<String>,
    #[arg(long, value_name = "FILE", help = from::HELP)]
    from: Option<PathBuf>,
    /// A task that must be complete first; repeat for several
    #[arg(long, value_name = "ID")]
    depends_on: Vec<String>,
    /// Replace a task that has this id
    #[arg(long, short)]
    force: bool,
}

/// Whether a word is a flag. `--json prints one line` is a sentence, as it is to gitreins.
fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !word.contains(char::is_whitespace)
}

impl Details {
    /// Takes the flags out of the criteria, among which clap leaves all that follows the first one.
    fn sorted(mut self) -> Result<Self> {
        let mut words = std::mem::take(&mut self.criteria).into_iter();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let is = |flag: &str| name.len() > 2 && flag.starts_with(name);
            match name {
                _ if !is_flag(&word) => self.criteria.push(word),
                "--" => self.criteria.extend(words.by_ref()),
                _ if name == "-f" || is("--force") => {
                    ensure!(value.is_none(), "{name} takes no value; leave it out to keep an existing task");
                    self.force = true;
                }
                _ if is("--from") => {
                    let file = value.map(str::to_owned).or_else(|| words.next()).context("--from needs a file")?;
                    ensure!(self.from.replace(file.into()).is_none(), "--from takes one file");
                }
                _ if is("--depends-on") => {
                    let id = value.map(str::to_owned).or_else(|| words.next());
                    self.depends_on.push(id.context("--depends-on needs the id of a task")?);
                }
                _ => bail!("`task create` has no flag {word}; a criterion is a sentence in quotes"),
            }
        }
        Ok(self)
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let wants_json = matches!(args.action, Action::Get { json: true, .. });
    act(args.action).or_else(|error| {
        let missing = error.downcast::<NotFound>()?;
        if wants_json {
            print::json(&json!({"error": missing.to_string()}))?;
        } else {
            say!("{}", text::one_line(&missing.to_string()));
            print::note("`gitreins-host task list` shows the ids.");
        }
        Ok(Exit::No)
    })
}

fn act(action: Action) -> Result<Exit> {
    let tasks = || Repo::here().map(|repo| Tasks::new(&repo));
    match action {
        Action::Create { id, title, details } => create(&Repo::here()?, &id, &title, details.sorted()?)?,
        Action::Start { id } => {
            let task = tasks()?.start(&id)?;
            warn(&task);
            say!("Started: {} → {}", text::one_line(&task.id), task.status.name());
        }
        Action::Get { id, json } => get(&tasks()?, &id, json)?,
        Action::List { status, json } => list(&tasks()?, status, json)?,
        Action::Complete { id, force, flags } => {
            return judge::without_stale_pass(&flags.reports, false, || complete(&id, force, &flags));
        }
        Action::Delete { id } => {
            tasks()?.delete(&id)?;
            say!("Deleted: {}", text::one_line(&id));
        }
    }
    Ok(Exit::Yes)
}

fn complete(id: &str, force: bool, flags: &judge::Flags) -> Result<Exit> {
    let repo = Repo::here()?;
    let tasks = Tasks::new(&repo);
    let task = tasks.require(id)?;
    let open = if force { Vec::new() } else { tasks.open_dependencies(&task)? };
    if open.is_empty() {
        return judge::complete(&repo, id, flags);
    }
    let open = text::one_line(&open.join(", "));
    print::error(&anyhow!("task {id} depends on {open}, not yet complete; finish that first, or use --force"));
    judge::withdraw(&flags.reports);
    Ok(Exit::No)
}

fn warn(task: &Task) {
    task.warnings.iter().for_each(|warning| print::warning(warning));
}

fn create(repo: &Repo, id: &str, title: &str, details: Details) -> Result<()> {
    ensure!(!is_flag(title), "`task create` has no flag {title}; the title follows the id");
    let tasks = Tasks::new(repo);
    let criteria = from::criteria(details.from.as_deref(), details.criteria)?;
    let task = tasks.create(id, title, &criteria, &details.depends_on, details.force)?;
    say!("Created task: {} — {}", text::one_line(id), text::one_line(title));
    if !task.depends_on.is_empty() {
        say!("  Depends on: {}", text::one_line(&task.depends_on.join(", ")));
    }
    show_criteria(&task);
    for other in task.depends_on.iter().filter(|other| matches!(tasks.get(other), Ok(None))) {
        print::warning(&format!("there is no task {other} yet, so {id} cannot be completed"));
    }
    if task.criteria.is_empty() {
        print::warning("a task with no criteria cannot be judged; give them after the title");
    } else {
        lint::warn(repo, &task);
    }
    Ok(())
}

fn show_criteria(task: &Task) {
    for (criterion, number) in task.criteria.iter().zip(1..) {
        say!("  {number}. {}", criterion.trim_end().replace('\n', "\n       "));
    }
}

fn get(tasks: &Tasks, id: &str, json: bool) -> Result<()> {
    let task = tasks.require(id)?;
    warn(&task);
    if json {
        return print::json(&task);
    }
    let base = tasks.start_commit(&task).unwrap_or_default();
    for (label, value) in [
        ("ID", task.id.as_str()),
        ("Title", &task.title),
        ("Status", task.status.name()),
        ("Created", &task.created_at),
        ("Completed", task.completed_at.as_deref().unwrap_or_default()),
        ("Depends on", &task.depends_on.join(", ")),
        ("Started at commit", &base),
    ] {
        if !value.is_empty() {
            say!("{label}: {}", text::one_line(value));
        }
    }
    say!("Criteria:{}", if task.criteria.is_empty() { " none" } else { "" });
    show_criteria(&task);
    Ok(())
}

fn list(tasks: &Tasks, status: Option<TaskStatus>, json: bool) -> Result<()> {
    const ID_WIDTH: usize = 20;
    let mut listed = tasks.list()?;
    listed.retain(|task| status.is_none_or(|status| task.status == status));
    listed.iter().for_each(warn);
    if json {
        return print::json(&json!({"tasks": listed}));
    }
    if listed.is_empty() {
        say!("No tasks found.");
    }
    for task in &listed {
        let icon = match task.status {
            TaskStatus::Pending => '○',
            TaskStatus::InProgress => '◐',
            TaskStatus::Complete => '●',
        };
        let id = text::one_line(&task.id);
        let padding = " ".repeat(ID_WIDTH.saturating_sub(id.width()));
        say!("  {icon} {id}{padding} {}", text::one_line(&task.title));
    }
    Ok(())
}
