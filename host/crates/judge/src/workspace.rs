//! Where a run's commands happen: the working tree or a tree of the run's own, its shell and trials, the model's
//! commands, and the audit of its files.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use gitreins_core::change::Source;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::redact::Redactor;
use gitreins_core::stop::Stop;
use gitreins_core::text;
use gitreins_core::trial::Method;
use gitreins_git::{Audit, Change, Repo, RuntimeFiles, ScratchIndex};
use gitreins_project::{tasks, yaml};
use gitreins_sandbox::shell::{Isolation, Shell, Site};
use gitreins_sandbox::trial::{self, ModelCommands, RunTree, Trials};
use gitreins_system::{disk, input};

pub(crate) struct Workspace {
    /// For the user's commands.
    pub shell: Shell,
    pub trials: Trials,
    pub model: ModelCommands,
    audit: Option<Audit>,
    change: Rc<Change>,
    runtime: RuntimeFiles,
    tree: Option<Rc<RunTree>>,
    index: Option<ScratchIndex>,
    before_commands: Option<UnjudgedState>,
}

/// What commands can reach and the audit does not cover, since it is no part of the judged tree.
struct UnjudgedState {
    head: Option<String>,
    tasks: Option<Vec<u8>>,
}

impl UnjudgedState {
    fn now(change: &Change) -> Self {
        let head = change.objects.commit("HEAD").ok().flatten().map(|head| head.id);
        Self { head, tasks: input::read_bytes(&change.repo().root.join(tasks::FILE), yaml::MAX_BYTES).ok().flatten() }
    }
}

impl Workspace {
    /// Commands must see just what is judged, so only the working tree's own snapshot is judged in place.
    pub fn new(
        change: &Rc<Change>,
        source: Source,
        runtime: &RuntimeFiles,
        isolation: &Isolation,
        redactor: &Redactor,
    ) -> Result<Self> {
        let repo = change.repo();
        let index = match source {
            Source::WorkingTree => change.take_index(),
            Source::Staged => {
                let in_place = Change::of_working_tree(
                    repo,
                    &gitreins_git::Bounds { base: change.trees.base.as_deref(), start: None, runtime: runtime.clone() },
                );
                in_place.ok().filter(|it| it.trees.tree == change.trees.tree).and_then(|it| it.take_index())
            }
            Source::Revision => None,
        };
        let enforced = isolation.resolve(redactor)?;
        trial::Choice::from_environment()?;
        let shielded = runtime.folders.clone();
        let tree = index.is_none().then(|| RunTree::new(change, &shielded, redactor).map(Rc::new)).transpose()?;
        let site = tree.as_ref().map_or_else(|| Site::working_tree(repo), |tree| tree.site.clone());
        let mut shell = Shell::at(Site { shielded: shielded.clone(), ..site }, enforced, redactor)?;
        if let Some(tree) = &tree {
            shell = shell.holding(tree.folder.clone());
        }
        let trials = Trials::new(change, isolation, redactor).in_run(tree.clone(), shielded);
        Ok(Self {
            shell,
            trials,
            model: ModelCommands::new(isolation.model_shell(redactor)?),
            audit: None,
            change: change.clone(),
            runtime: runtime.clone(),
            tree,
            index,
            before_commands: None,
        })
    }

    fn repo(&self) -> &Repo {
        self.tree.as_ref().map_or(self.change.repo(), |tree| &tree.repo)
    }

    /// How the judged tree is put before commands, unless they run in the working tree.
    pub fn method(&self) -> Option<Method> {
        self.tree.as_ref().map(|tree| tree.method)
    }

    /// Why the passes of the tests among `checks`, and of `commands`, may be the working tree's, if a control must tell.
    pub async fn doubt(&self, checks: &[Check], commands: &[String], limit: Duration) -> Result<Option<Stop>> {
        let Some(tree) = self.tree.as_ref().filter(|tree| !trial::is_certain(tree.method, &self.shell.enforced()))
        else {
            return Ok(None);
        };
        let tests = checks.iter().filter(|check| check.id == "tests" && check.state == CheckState::Passed);
        let commands: Vec<String> = tests.filter_map(|check| check.command.clone()).chain(commands.to_vec()).collect();
        let sources = self.trials.unconfirmed(tree, &commands, limit).await?;
        Ok((!sources.is_empty()).then(|| {
            let message = format!(
                "commands ran in a copy with no sandbox, and a control with {} broken did not show that they \
                 ran its code and not the working tree's",
                text::some_of(&sources)
            );
            Stop::new(Stop::UNCERTAIN_TREE, message)
        }))
    }

    /// Ends what earlier commands have left running, so that no server of theirs answers for the trial's code.
    pub async fn make_way_for_a_trial(&self) {
        self.shell.close().await;
        self.model.make_way_for_a_trial().await;
    }

    /// Call it before each command. A run without commands never pays for the audit.
    pub fn watch(&mut self) -> Result<()> {
        if self.audit.is_none() {
            let index = match self.index.take() {
                Some(index) => index,
                None => ScratchIndex::copy(self.repo(), &self.repo().git_dir.join("index"))?,
            };
            self.before_commands = self.tree.is_none().then(|| UnjudgedState::now(&self.change));
            self.audit = Some(Audit::begin(&self.change, self.repo(), index, &self.runtime)?);
        }
        self.prepare_for_command()
    }

    /// [`watch`](Self::watch), without the audit.
    pub fn prepare_for_command(&self) -> Result<()> {
        self.tree.iter().try_for_each(|tree| tree.prepare_for_command())
    }

    /// The judged files that differ now.
    pub fn altered(&mut self) -> Result<Vec<String>> {
        self.audit.as_mut().map_or(Ok(Vec::new()), Audit::altered)
    }

    /// Warnings of what happened outside the judged tree. A tasks file that is gone, as after `git clean`, is put back.
    pub fn side_effects(&self) -> Vec<String> {
        let Some(before) = &self.before_commands else { return Vec::new() };
        let (now, root, mut warnings) = (UnjudgedState::now(&self.change), &self.change.repo().root, Vec::new());
        if let Some(head) = before.head.as_ref().filter(|_| now.head != before.head) {
            warnings.push(format!("HEAD moved during the run; it was {head}"));
        }
        let path = root.join(tasks::FILE);
        if let Some(bytes) = before.tasks.as_ref().filter(|_| path.symlink_metadata().is_err()) {
            let fate = disk::write_inside(root, &path, bytes)
                .map_or_else(|error| format!("{error:#}"), |()| "it is restored".into());
            warnings
                .push(format!("{} was deleted during the run, perhaps with other ignored files; {fate}", tasks::FILE));
        }
        warnings
    }

    /// The files that the user's commands have left.
    pub fn created(&self) -> Result<Vec<String>> {
        self.audit.as_ref().map_or(Ok(Vec::new()), Audit::created)
    }
}
