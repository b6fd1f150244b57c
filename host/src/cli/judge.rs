//! The `judge` command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use gitreins_git::{self as git, Repo};
use gitreins_judge::{self as judge, Judged, Order, Target};
use gitreins_project::history;

use super::flags::RunArgs;
use super::progress::Progress;
use super::reports::Reports;
use super::{Exit, from, jobs, print, verdict};
use crate::secrets;

const EXAMPLES: &str = "\
--reuse runs every guard, command and trial again. The model is asked from the first result that differs from the earlier \
run's, and also if that run is UNOBTAINED, a label contradicts it, or it had another model.

--resume keeps the killed run's policies and caps, and refuses if the work, its gate, the model or the sandbox has changed.

Write --junit and --markdown files where git ignores them, or they become part of the work and `verify` finds it changed.

Exit codes: 0 COMPLETE, 1 INCOMPLETE, 2 refused before the run, 3 UNOBTAINED.
With --status: 0 finished, even with a failure; 1 error or unknown job; 2 running; 3 its worker has just died.

Examples:
  gitreins-host judge
  gitreins-host judge login-form --policy strict
  gitreins-host judge --criterion '`cargo test` exits 0' --criterion 'errors name the file'
  gitreins-host judge --from pull-request.md --reuse
  gitreins-host judge login-form --base origin/main --json
  gitreins-host judge login-form --async";

/// Judge a task or a branch, print the verdict, and store it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = clap::ArgGroup::new("given").multiple(true).args(["criteria", "from"]))]
pub struct Args {
    /// A task of .gitreins/tasks.yaml [default: the one in progress, or else the branch with no task]; with --criterion or --from, a name for the run; with --status, a job
    id: Option<String>,

    /// Judge this criterion instead of a stored task. Repeat it for more
    #[arg(long = "criterion", value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,

    #[arg(long, value_name = "FILE", help = from::HELP)]
    from: Option<PathBuf>,

    /// A title for the criteria given with --criterion or --from
    #[arg(long, requires = "given")]
    title: Option<String>,

    /// Judge the branch by the guards, the test rules and the team's criteria, even if there are tasks
    #[arg(long, conflicts_with_all = ["id", "given"])]
    no_task: bool,

    /// If the file of --from has no criteria, judge as --no-task does, and do not refuse
    #[arg(long, requires = "from")]
    or_no_task: bool,

    /// Store nothing
    #[arg(long)]
    ephemeral: bool,

    /// Also write .gitreins/verdicts/verdict.json, for gitreins's merge gate
    #[arg(long)]
    persist_verdict: bool,

    /// Go on with a run that was killed, paying for no turn twice
    #[arg(long, conflicts_with_all = ["ephemeral", "reuse"])]
    resume: bool,

    /// Judge in a background job, and print the job's id
    #[arg(long = "async", conflicts_with = "ephemeral")]
    in_background: bool,

    /// Show the state of the job that ID names, with gitreins's exit codes; `jobs wait` exits by the verdict
    #[arg(
        long,
        requires = "id",
        conflicts_with_all = ["ephemeral", "in_background", "resume", "given", "persist_verdict", "junit", "markdown", "code_quality"]
    )]
    status: bool,

    #[command(flatten)]
    flags: Flags,
}

/// The flags that `judge` and `task complete` share.
#[derive(clap::Args)]
pub struct Flags {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,

    /// Also print the details and proofs of what passed
    #[arg(long, conflicts_with = "json")]
    verbose: bool,

    /// Take the model's replies from an earlier run of the same work, while its requests are the same
    #[arg(long)]
    reuse: bool,

    #[command(flatten)]
    pub reports: Reports,

    #[command(flatten)]
    run: RunArgs,
}

impl Flags {
    fn order(&self, target: Target) -> Order {
        Order { reuse: self.reuse, ..Order::new(target, self.run.clone().into(), "cli") }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(job) = args.id.as_ref().filter(|_| args.status) {
        return jobs::status(job, args.flags.json);
    }
    let Args {
        id,
        criteria,
        from,
        title,
        no_task,
        or_no_task,
        ephemeral,
        persist_verdict,
        resume,
        in_background,
        flags,
        status: _,
    } = args;
    without_stale_pass(&flags.reports, persist_verdict, || {
        let criteria = from::criteria_if_any(from.as_deref(), criteria, or_no_task)?;
        let target = match (id, criteria.is_empty()) {
            (_, true) if no_task || or_no_task => Target::branch(&Repo::here()?),
            (Some(id), true) => Target::Task(id),
            (None, true) => Target::unnamed(&Repo::here()?)?,
            (None, false) if ephemeral => Target::ephemeral(title, criteria, &secrets::redactor()),
            (id, false) => Target::given(id, title, criteria, &secrets::redactor()),
        };
        let order = Order { ephemeral, persist_verdict, resume, ..flags.order(target) };
        if in_background {
            return jobs::start(Order { entry_point: "job".into(), ..order }, &flags.reports, flags.json);
        }
        carry_out(&Repo::here()?, order, &flags)
    })
}

/// Runs `command` once no earlier pass is left in the files that it was asked to write, however it may end.
pub fn without_stale_pass(
    reports: &Reports,
    persist_verdict: bool,
    command: impl FnOnce() -> Result<Exit>,
) -> Result<Exit> {
    // Changing a tracked file now would change the work, and perhaps its base.
    let cleared = shut_merge_gate(persist_verdict).and_then(|()| reports.withdraw(|path| !is_tracked(path)));
    cleared.and_then(|()| reports.check_writable()).and_then(|()| command()).inspect_err(|_| withdraw(reports))
}

fn shut_merge_gate(persist_verdict: bool) -> Result<()> {
    if persist_verdict { history::shut_merge_gate(&Repo::here()?) } else { Ok(()) }
}

fn is_tracked(path: &Path) -> bool {
    let (Ok(repo), Ok(path)) = (Repo::here(), path.canonicalize()) else { return false };
    git::output(repo.git().args(["--literal-pathspecs", "ls-files", "--error-unmatch", "--"]).arg(path)).is_ok()
}

pub fn withdraw(reports: &Reports) {
    reports.withdraw(|_| true).unwrap_or_else(|error| print::warning(&format!("{error:#}")));
}

/// Withdraws an earlier pass from the files that a command line names, though it does not parse as a whole.
pub fn withdraw_as_typed(words: &[OsString]) {
    let flags = match words {
        [first, flags @ ..] if first == "judge" => flags,
        [first, second, flags @ ..] if first == "task" && second == "complete" => flags,
        _ => return,
    };
    let (mut reports, mut persist_verdict) = (Reports::default(), false);
    let mut words = flags.iter().map(|word| word.to_string_lossy().into_owned()).take_while(|word| word != "--");
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else { continue };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut value = || value.map(str::to_owned).or_else(|| words.next());
        match name {
            "status" => return,
            "criterion" => drop(value()),
            "junit" => reports.junit = value().map(Into::into),
            "markdown" => reports.markdown = value().map(Into::into),
            "code-quality" => reports.code_quality = value().map(Into::into),
            "persist-verdict" => persist_verdict = true,
            _ => {}
        }
    }
    shut_merge_gate(persist_verdict).unwrap_or_else(|error| print::warning(&format!("{error:#}")));
    withdraw(&reports);
}

/// Judges a task and marks it complete if it passes.
pub fn complete(repo: &Repo, task_id: &str, flags: &Flags) -> Result<Exit> {
    carry_out(repo, Order { complete: true, ..flags.order(Target::Task(task_id.into())) }, flags)
}

fn carry_out(repo: &Repo, order: Order, flags: &Flags) -> Result<Exit> {
    let ephemeral = order.ephemeral;
    let prepared = judge::prepare(repo, order, secrets::redactor())?;
    let judged = prepared.run_and_report(&Progress::new(), |judged| flags.reports.write(judged));
    // From here on, something may have been spent, so a failure is no refusal.
    Ok(judged.and_then(|judged| present(&judged, ephemeral, flags)).unwrap_or_else(|error| {
        print::error(&error);
        withdraw(&flags.reports);
        Exit::Undecided
    }))
}

fn present(judged: &Judged, ephemeral: bool, flags: &Flags) -> Result<Exit> {
    let Judged { record, decision, folder, reused } = judged;
    if flags.json {
        let mut document = verdict::document(record, ephemeral, folder.as_deref())?;
        document["reused"] = (*reused).into();
        document.sort_all_objects();
        print::json(&document)?;
    } else {
        verdict::print_run(record, decision, folder.as_deref(), flags.verbose);
        if let Some(earlier) = record.replies_from.as_deref().filter(|_| *reused) {
            say!(
                "Reused the model's replies from the run {}; nothing was spent.",
                gitreins_core::text::one_line(earlier)
            );
        }
    }
    Ok(record.outcome.into())
}
