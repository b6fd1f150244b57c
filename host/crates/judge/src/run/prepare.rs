//! Settles everything about a run that can be settled for free.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use gitreins_core::change::{Side, Source};
use gitreins_core::policy::{Member, Note};
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Machine, Start};
use gitreins_core::sandbox::ModelShell;
use gitreins_core::stored::label::Label;
use gitreins_core::stored::lock;
use gitreins_core::stored::names::HOOK_COMMAND;
use gitreins_core::task::Subject;
use gitreins_git::{BaseOrigin, Bounds, Change, Repo, RuntimeFiles, ref_locks};
use gitreins_llm::Endpoint;
use gitreins_project::config::{self, Config};
use gitreins_project::tasks::{NotFound, Task, Tasks};
use gitreins_project::{history, private};
use gitreins_sandbox::shell::Isolation;
use gitreins_wasm::bundled;

use super::models::Configured;
use super::resume::Killed;
use super::start::start_of;
use super::task_lock::TaskLock;
use super::{Order, Target, Turn, gate_edits, reuse};
use crate::checks::Gate;
use crate::policy::Runtime;
use crate::policy::archive::Archive;
use crate::policy::select::{Pinned, Selection};
use crate::workspace::Workspace;

/// A run that nothing has refused. It holds the task's lock.
pub struct Prepared {
    pub(super) order: Order,
    pub(super) redactor: Redactor,
    pub(super) config: Config,
    pub(super) task: Option<Task>,
    pub(super) change: Rc<Change>,
    pub(super) gate: Gate,
    pub(super) runtime: Runtime,
    pub(super) selection: Selection,
    pub(super) endpoints: BTreeMap<String, Endpoint>,
    pub(super) start: Start,
    pub(super) machine: Machine,
    /// The journal so far, when a killed run goes on.
    pub(super) resumed: Option<Vec<u8>>,
    /// What stands in for the model while the requests are the same.
    pub(super) reusable: Option<reuse::EarlierReplies>,
    pub(super) notes: Vec<Note>,
    pub(super) warnings: Vec<String>,
    /// Those of `warnings` that say how the work may have loosened its own gate.
    pub(super) gate_warnings: Vec<String>,
    pub(super) workspace: Workspace,
    pub(super) task_lock: Option<TaskLock>,
    /// For a run of `calibrate`: the repository that stores it, and its label.
    pub(super) labelled: Option<(Repo, Label)>,
}

/// An error is a refusal: nothing has been spent or stored.
pub fn prepare(repo: &Repo, mut order: Order, mut redactor: Redactor) -> Result<Prepared> {
    let mut config = Config::load(repo)?;
    let (mut subject, task) = ordered_task(repo, &order)?;
    order.target.check(&subject)?;
    let task_lock = (!order.ephemeral).then(|| TaskLock::claim(repo, &subject.id)).transpose()?;
    let killed =
        task_lock.as_ref().filter(|_| order.resume).map(|task_lock| Killed::find(task_lock, &mut order)).transpose()?;

    let runtime_files = RuntimeFiles::new(repo, &config.history.path);
    let runtime = Runtime::new(Some(repo))?;
    let search = private::Search::begin(repo, &config.history.path);
    let change = Rc::new(snapshot(repo, &order, task.as_ref(), &runtime_files, &runtime)?);
    search.finish(&change.objects)?.teach(&mut redactor, &change.trees, &subject);
    change.refuse_unmerged()?;
    config.history.keep_as_many_as_the_base(&change);
    let flags = &order.flags;
    let gate = Gate::load(&change, &config, flags.trust_worktree)?;
    let edited_criteria = config::criteria::join(&change, &config, flags.trust_worktree, &mut subject)?;
    order.target.check(&subject)?;
    let pinned = Pinned::of(&change, flags.trust_worktree)?;
    let mut selection = Selection::choose(&runtime, Some(&pinned), &subject.id, &flags.policy, &flags.candidates)?;
    let model_network = flags.isolation.model_network || config.allows_model_network(&change, flags.trust_worktree)?;
    let isolation = Isolation { model_network, ..flags.isolation.clone() };
    let workspace = Workspace::new(&change, flags.source(), &runtime_files, &isolation, &redactor)?;
    let models = Configured::in_environment();

    let mut start = Start {
        policies: selection.stack.iter().map(Member::reference).collect(),
        arm: selection.arm.clone(),
        model: models.default_model(),
        named_models: models.named_models(),
        sandbox: Some(workspace.shell.enforced()),
        model_shell: Some(workspace.model.kind()),
        tree_method: workspace.method(),
        ..start_of(&order, subject, &change, &config, &gate, &redactor)?
    };
    if let Some(killed) = &killed {
        killed.check_same(&start, &order, &change)?;
        start = Start { task: start.task, ..killed.recording.start.clone() };
        selection.stack = Archive::new(&runtime).stack(&change, &start.policies)?;
    }

    let may_reuse = order.reuse && !start.guards_only;
    let found = may_reuse.then(|| reuse::find(&mut start, &selection.stack, &change, &config.history, &redactor));
    let not_reused = found.iter().find_map(|found| Some(format!("no reply is reused: {:#}", found.as_ref().err()?)));
    let (reusable, model_warning) = (found.and_then(Result::ok).flatten(), models.warning());
    let recorded = killed.as_ref().map_or(&[][..], |killed| &killed.recording.entries);
    let mut machine = Machine::start_again(&start, recorded, &selection.stack, change.clone(), &redactor)?;
    // The guards and the rules judge an agent's turn even where the team's criteria lack their model.
    let endpoints = match reusable.is_some() || order.target.turn().is_some() {
        true => models.available(),
        false => models.require(&machine, &start, &redactor)?,
    };
    if gate.has_commands() || machine.may_run_commands() {
        change.refuse_absent_submodules()?;
    }
    for entry in recorded {
        machine.apply(entry).context("cannot resume, as the journal is damaged; judge again without --resume")?;
    }
    let mut warnings = [&config.warnings[..], &gate.warnings, &selection.warnings].concat();
    if !order.ephemeral {
        ref_locks::unlock_snapshots(repo, &change.trees)?;
    }
    if config.history.enabled && !order.ephemeral {
        history::check_writable(&config.history)?;
        warnings
            .extend(history::keep_journals_out_of_git(repo, &config.history).err().map(|error| format!("{error:#}")));
        warnings.extend(history::stale_locks(repo, &config.history));
    }

    warnings.extend(task.iter().flat_map(|task| task.warnings.clone()));
    // A resumed run takes its base from the journal.
    warnings.extend(if killed.is_none() { change.base_warnings() } else { Vec::new() });
    warnings.extend(change.disk_warnings()?);
    warnings.extend(model_warning);
    if machine.needs_a_model().is_some() && workspace.model.kind() == ModelShell::Withheld {
        warnings.push(format!("the model's shell: {}", ModelShell::Withheld));
    }
    warnings.extend(edited_criteria.into_iter().chain(not_reused));
    let mut gate_warnings = gate_edits::of_files(&start, &change)?;
    gate_warnings.extend(
        task.iter().flat_map(|task| gate_edits::of_criteria(&start, &change, task, &config.history, &redactor)),
    );
    warnings.extend(gate_warnings.clone());
    gate_warnings.extend(gate.loosening.clone());
    // A user's prompt was not written as a criterion.
    let notes = if start.request.is_some() { Ok(Vec::new()) } else { Machine::lint(&start.task, &selection.stack) };
    let notes = notes.unwrap_or_else(|error| {
        warnings.push(format!("the criteria were not linted: {error:#}"));
        Vec::new()
    });
    let resumed = killed.map(|killed| killed.bytes);
    Ok(Prepared {
        order,
        redactor,
        config,
        task,
        change,
        gate,
        runtime,
        selection,
        endpoints,
        start,
        machine,
        resumed,
        reusable,
        notes,
        warnings,
        gate_warnings,
        workspace,
        task_lock,
        labelled: None,
    })
}

/// The change that `order` asks about.
fn snapshot(
    repo: &Repo,
    order: &Order,
    task: Option<&Task>,
    files: &RuntimeFiles,
    runtime: &Runtime,
) -> Result<Change> {
    let start = task.and_then(|task| Tasks::new(repo).start_of(task)).or(order.target.turn().map(Turn::start));
    let base = match (&order.flags.base, &order.target) {
        (None, Target::Branch(_)) => repo.fork_point(order.flags.rev.as_deref().unwrap_or("HEAD"))?,
        (named, _) => named.clone(),
    };
    let bounds = Bounds { base: base.as_deref(), start: start.as_ref(), runtime: files.clone() };
    std::thread::scope(|scope| {
        scope.spawn(|| load_likely_policy(runtime, repo, &order.flags.policy.policies));
        let change = take_change(repo, order, &bounds)?;
        let is_a_guess = matches!((&order.target, &change.base_origin), (Target::Branch(_), BaseOrigin::Head));
        if !is_a_guess || !only_sets_up_the_judge(&change)? || repo.commit("HEAD^").is_none() {
            return Ok(change);
        }
        let mut change = take_change(repo, order, &Bounds { base: Some("HEAD^"), ..bounds })?;
        change.base_origin = BaseOrigin::Parent;
        Ok(change)
    })
}

/// Whether the change only adds what `hook install` and `policy export` write. Then the work is in the last commit.
fn only_sets_up_the_judge(change: &Change) -> Result<bool> {
    let is_ours = |side, path: &str| {
        let bytes = change.read(side, path).ok().flatten().unwrap_or_default();
        bytes.starts_with(b"\0asm") || String::from_utf8_lossy(&bytes).contains(HOOK_COMMAND)
    };
    Ok(change.paths()?.iter().all(|file| is_ours(Side::Snapshot, &file.path) && !is_ours(Side::Base, &file.path)))
}

/// The criteria's digest and the tree that `order` would judge now.
pub fn fingerprint(repo: &Repo, order: &Order) -> Result<[String; 2]> {
    let runtime = RuntimeFiles::new(repo, &Config::load(repo)?.history.path);
    let change = take_change(repo, order, &Bounds { base: order.flags.base.as_deref(), start: None, runtime });
    // A shallow clone may lack the default base, which the run itself might not need.
    let tree = change.map(|change| change.trees.tree).unwrap_or_default();
    Ok([ordered_task(repo, order)?.0.criteria_sha256(), tree])
}

fn ordered_task(repo: &Repo, order: &Order) -> Result<(Subject, Option<Task>)> {
    let (tasks, mut started) = (Tasks::new(repo), None);
    if let (Target::Task(id), true) = (&order.target, order.as_started) {
        started = tasks.as_started(id)?.map_or_else(|| tasks.inherited(id), |task| Ok(Some(task)))?;
    }
    started.map_or_else(|| find_task(repo, &order.target), |task| Ok((Subject::from(&task), Some(task))))
}

pub(super) fn find_task(repo: &Repo, target: &Target) -> Result<(Subject, Option<Task>)> {
    match target {
        Target::Given(subject) | Target::Branch(subject) => Ok((subject.clone(), None)),
        Target::Turn(turn) => Ok((turn.subject.clone(), None)),
        Target::Task(id) => {
            let tasks = Tasks::new(repo);
            let task = tasks.require(id).or_else(|error| match error.is::<NotFound>() {
                true => tasks.inherited(id)?.ok_or(error),
                false => Err(error),
            })?;
            Ok((Subject::from(&task), Some(task)))
        }
    }
}

/// Uses the time that git takes for the snapshot. A policy that fails here fails again, with its error, when it is chosen.
fn load_likely_policy(runtime: &Runtime, repo: &Repo, named: &[String]) {
    let default = (!repo.root.join(lock::PATH).exists()).then_some(bundled::DEFAULT);
    if let Some(name) = named.first().map(String::as_str).or(default) {
        let _ = runtime.open(name);
    }
}

fn take_change(repo: &Repo, order: &Order, bounds: &Bounds) -> Result<Change> {
    match (&order.flags.rev, order.flags.source()) {
        (Some(revision), _) => Change::of_revision(repo, revision, bounds),
        (None, Source::Staged) => Change::of_index(repo, bounds),
        (None, _) => Change::of_working_tree(repo, bounds),
    }
}
