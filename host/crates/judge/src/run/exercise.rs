//! Prepares a run on two stored trees that are nobody's work, as `calibrate` needs.
//!
//! It has today's guards, and the given policies and models alone. Its commands find the trees at the repository's own
//! path, in a repository that holds nothing else, so they cannot see what came later.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::change::{Source, Trees};
use gitreins_core::model::DEFAULT_MODEL;
use gitreins_core::policy::Member;
use gitreins_core::redact::Redactor;
use gitreins_core::run::{Machine, Start};
use gitreins_core::stored::label::Label;
use gitreins_core::task::Subject;
use gitreins_git::{Change, Objects, Repo, RuntimeFiles, Sealed};
use gitreins_llm::Endpoint;
use gitreins_project::config::Config;
use gitreins_project::history::calibration;
use gitreins_project::private;

use super::resume::Killed;
use super::start::start_of;
use super::task_lock::TaskLock;
use super::{Judged, Observer, Order, Prepared, RunFlags, Target};
use crate::checks::Gate;
use crate::policy::select::Selection;
use crate::policy::{Runtime, archive};
use crate::workspace::Workspace;

/// A change to judge, and who judges it.
pub struct Exercise<'a> {
    /// The repository that stores the trees, and whose ignored files commands get.
    pub repo: &'a Repo,
    /// It gives the guards, the caps and the prices.
    pub config: Config,
    /// Compiles the policies of a killed run.
    pub runtime: &'a Runtime,
    /// Its isolation and caps apply.
    pub flags: &'a RunFlags,
    /// The task. Nothing in it may tell the label.
    pub subject: Subject,
    /// The change, with its base commit as its head.
    pub trees: Trees,
    /// The policies that decide.
    pub stack: &'a [Member],
    /// The models that they may ask, by name.
    pub endpoints: BTreeMap<String, Endpoint>,
}

impl Exercise<'_> {
    /// Why the policies refuse the task, if they do. It runs no command.
    pub fn refusal(&self, redactor: &Redactor) -> Result<Option<String>> {
        let change = Rc::new(Change::recorded(&Objects::new(self.repo), self.trees.clone()));
        let gate = Gate::load(&change, &self.config, true)?;
        let start = start_of(&self.order(), self.subject.clone(), &change, &self.config, &gate, redactor)?;
        Ok(Machine::start(&start, self.stack, change, redactor).err().map(|refusal| format!("{refusal:#}")))
    }

    /// Judges the change and stores nothing.
    pub fn try_out(self, redactor: &Redactor, observer: &dyn Observer) -> Result<Judged> {
        self.prepare(self.repo, None, |_| {}, redactor)?.run(observer)
    }

    /// Judges the change and stores the run with `label`. If a run of the same `key` was killed, that one goes on.
    pub fn judge(
        self,
        label: Label,
        key: &str,
        lower_caps: impl FnOnce(&mut Caps),
        redactor: &Redactor,
        observer: &dyn Observer,
    ) -> Result<Judged> {
        Change::keep(self.repo, &self.trees)?;
        self.stack.iter().try_for_each(|member| archive::keep(self.repo, &member.policy))?;
        // In a folder of its own, a killed run is not among those that `report` offers to resume.
        let apart = Repo { git_dir: self.repo.state_dir().join(calibration::ENTRY_POINT), ..self.repo.clone() };
        let sealed = Sealed::around(self.repo, &self.trees)?;
        let prepared = self.prepare(&sealed.repo, Some(TaskLock::claim(&apart, key)?), lower_caps, redactor)?;
        Prepared { labelled: Some((self.repo.clone(), label)), ..prepared }.run(observer)
    }

    fn order(&self) -> Order {
        let flags = RunFlags { trust_worktree: true, rev: self.trees.head.clone(), ..self.flags.clone() };
        Order { ephemeral: true, ..Order::new(Target::Given(self.subject.clone()), flags, calibration::ENTRY_POINT) }
    }

    /// `seen` is the repository as commands will know it.
    fn prepare(
        &self,
        seen: &Repo,
        task_lock: Option<TaskLock>,
        lower_caps: impl FnOnce(&mut Caps),
        redactor: &Redactor,
    ) -> Result<Prepared> {
        let (order, config) = (self.order(), self.config.clone());
        order.target.check(&self.subject)?;
        let at_home = Change::recorded(&Objects::new(self.repo), self.trees.clone());
        let redactor = private::redactor_for(&at_home, &config.history.path, &self.subject, redactor)?;
        let change = Rc::new(Change::recorded(&Objects::new(seen), self.trees.clone()));
        let gate = Gate::load(&change, &config, true)?;
        let mut isolation = self.flags.isolation.clone();
        isolation.model_network |= config.allows_model_network(&change, true)?;
        let mut files = RuntimeFiles::new(seen, &config.history.path);
        files.folders.extend(folders_of_other_checkouts(self.repo)?);
        let workspace = Workspace::new(&change, Source::Revision, &files, &isolation, &redactor)?;

        let mut models: BTreeMap<_, _> = self.endpoints.iter().map(|(name, it)| (name.clone(), it.info())).collect();
        let mut start = Start {
            policies: self.stack.iter().map(Member::reference).collect(),
            model: models.remove(DEFAULT_MODEL),
            named_models: models,
            sandbox: Some(workspace.shell.enforced()),
            model_shell: Some(workspace.model.kind()),
            tree_method: workspace.method(),
            ..start_of(&order, self.subject.clone(), &change, &config, &gate, &redactor)?
        };
        lower_caps(&mut start.caps);
        let killed = task_lock.as_ref().and_then(|task_lock| Killed::find(task_lock, &mut order.clone()).ok());
        let as_it_began = Order { flags: RunFlags::default(), ..order.clone() };
        let killed = killed.filter(|killed| killed.check_same(&start, &as_it_began, &change).is_ok());
        if let Some(killed) = &killed {
            start = Start { task: start.task, ..killed.recording.start.clone() };
        }
        let recorded = killed.as_ref().map_or(&[][..], |killed| &killed.recording.entries);
        let mut machine = Machine::start_again(&start, recorded, self.stack, change.clone(), &redactor)?;
        recorded.iter().try_for_each(|entry| machine.apply(entry))?;
        Ok(Prepared {
            order,
            redactor,
            config,
            task: None,
            change,
            gate,
            runtime: self.runtime.clone(),
            selection: Selection { stack: self.stack.into(), shadows: Vec::new(), arm: None, warnings: Vec::new() },
            endpoints: self.endpoints.clone(),
            start,
            machine,
            resumed: killed.map(|killed| killed.bytes),
            reusable: None,
            notes: Vec::new(),
            warnings: Vec::new(),
            gate_warnings: Vec::new(),
            workspace,
            task_lock,
            labelled: None,
        })
    }
}

/// The ignored folders that hold a linked working tree, as agents make them. Those have later code and its tests.
fn folders_of_other_checkouts(repo: &Repo) -> Result<Vec<PathBuf>> {
    let listed = repo.run(&["worktree", "list", "--porcelain"])?;
    let roots = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new);
    let inside: Vec<&Path> = roots.filter(|root| root.starts_with(&repo.root) && *root != repo.root).collect();
    if inside.is_empty() {
        return Ok(Vec::new());
    }
    let ignored = repo.run(&["status", "--porcelain=v1", "-z", "--ignored=matching"])?;
    let folders = ignored.split('\0').filter_map(|row| Some(repo.root.join(row.strip_prefix("!! ")?)));
    Ok(folders.filter(|folder| inside.iter().any(|root| root.starts_with(folder))).collect())
}
