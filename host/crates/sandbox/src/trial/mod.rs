//! Runs one command on one tree, with the ignored dependencies present, and leaves nothing behind.
//!
//! There are two ways. An overlay shows the tree at the repository's own path, in a private mount namespace, so every
//! path that names the repository leads to it. Where that cannot be had, the tree and the dependencies are copied, the
//! paths that lead back are redirected, and the sandbox denies the working tree's files.

mod checkout;
mod comparison;
mod control;
mod copy;
mod git;
mod layers;
mod mirror;
mod model_edits;
mod model_shell;
mod named_paths;
mod outside;
mod overlay;
mod patch;
mod relocation;
mod reports;
mod run_tree;
mod services;
mod sides;

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::redact::Redactor;
use gitreins_core::sandbox::{Enforced, Files, ModelShell};
use gitreins_core::text;
use gitreins_core::trial::{MAX_OUTPUT_BYTES, Method, Trial, TrialResult, TrialState};
use gitreins_git::{Change, Repo};
use gitreins_system::scratch::{self, Folder};
use tokio::sync::{Mutex, watch};

use self::checkout::Checkout;
use self::model_edits::Watch;
pub use self::model_shell::ModelCommands;
use self::overlay::Ground;
use self::patch::Patch;
use self::reports::Reports;
pub use self::run_tree::RunTree;
use self::sides::{Sides, tree_and_head};
use crate::runners::{Hooks, Request};
use crate::shell::{Isolation, Owner, Shell, Site};

/// Models pipe a test's output through `tail`, which must not hide its failure. A plain `sh` may lack the option.
const PIPEFAIL: &str = "(set -o pipefail) 2>/dev/null && set -o pipefail; ";

/// The trials of one change.
pub struct Trials {
    change: Rc<Change>,
    isolation: Isolation,
    redactor: Redactor,
    ground: Ground,
    /// The judge's own folders.
    shielded: Vec<PathBuf>,
    sides: OnceCell<Sides>,
    /// What confines a trial without the network, and one with it.
    enforced: [OnceCell<Enforced>; 2],
    /// Set once an overlay has failed, so that later trials are all of one kind.
    must_copy: Cell<bool>,
    has_used_an_overlay: Cell<bool>,
    /// Trials share their folders, so they take turns.
    turn: Mutex<()>,
    interrupted: watch::Sender<bool>,
}

/// A tree of its own, about to be used.
struct PreparedTree {
    site: Site,
    method: Method,
    /// The folders that take the command's writes, each with its path from the root.
    written: Vec<(PathBuf, PathBuf)>,
}

impl Trials {
    /// Costs nothing until a trial runs.
    pub fn new(change: &Rc<Change>, isolation: &Isolation, redactor: &Redactor) -> Self {
        Self {
            change: change.clone(),
            isolation: isolation.clone(),
            redactor: redactor.clone(),
            ground: Ground::default(),
            shielded: vec![change.repo().shared_dir(), change.repo().state_dir()],
            sides: OnceCell::new(),
            enforced: Default::default(),
            must_copy: Cell::new(false),
            has_used_an_overlay: Cell::new(false),
            turn: Mutex::default(),
            interrupted: watch::Sender::new(false),
        }
    }

    /// For a run's trials, which start from its own tree if it has one.
    pub fn in_run(self, tree: Option<Rc<RunTree>>, shielded: Vec<PathBuf>) -> Self {
        self.must_copy.set(tree.as_ref().is_some_and(|tree| tree.method == Method::Copy));
        Self { ground: Ground::on(tree), shielded, ..self }
    }

    /// Makes the running trial end promptly, and later ones not start.
    pub fn interrupt(&self) {
        self.interrupted.send_replace(true);
    }

    /// `limit` is the user's limit for one command. A trial that this machine cannot run as asked is a result.
    pub async fn run(&self, trial: &Trial, limit: Duration) -> Result<TrialResult> {
        let _turn = self.turn.lock().await;
        let limit = trial.timeout_ms.map_or(limit, |ms| limit.min(Duration::from_millis(ms)));
        let result = self.run_either_way(trial, limit).await;
        if *self.interrupted.borrow() {
            return Ok(TrialResult::not_run(TrialState::Stopped, "the run ended first"));
        }
        Ok(result.unwrap_or_else(|error| {
            TrialResult::not_run(TrialState::Unavailable, self.redactor.text(&format!("{error:#}")))
        }))
    }

    async fn run_either_way(&self, trial: &Trial, limit: Duration) -> Result<TrialResult> {
        trial.check()?;
        ensure!(
            !trial.by_model || self.isolation.model_shell(&self.redactor)? != ModelShell::Withheld,
            "this machine cannot confine a command that a model wrote"
        );
        self.enforced(trial)?;
        let (sides, choice) = (self.sides()?, Choice::from_environment()?);
        // No overlay can show another commit of a submodule.
        if choice == Choice::Overlay
            || (choice == Choice::Auto && !self.must_copy.get() && !sides.differ_in_submodules()?)
        {
            let tried = self.by_overlay(trial, limit).await;
            if let Some(result) = choice.try_overlay(|| tried)? {
                self.has_used_an_overlay.set(true);
                return Ok(result);
            }
        }
        let tree = self.copy_in(&sides.folder.path().join("copy"), trial)?;
        let result = self.execute(trial, tree, limit).await?;
        self.must_copy.set(true);
        // What passed in an overlay is no control for a copy.
        Ok(TrialResult { certain: result.certain && !self.has_used_an_overlay.get(), ..result })
    }

    fn sides(&self) -> Result<&Sides> {
        cached(&self.sides, || {
            let shared = self.ground.run_tree.as_ref().map(|tree| Ok(tree.folder.clone()));
            Ok(Sides::new(&self.change, shared.unwrap_or_else(|| folder_for(self.change.repo()).map(Arc::new))?))
        })
    }

    fn enforced(&self, trial: &Trial) -> Result<&Enforced> {
        let isolation = Isolation { no_network: self.isolation.no_network || !trial.network, ..self.isolation.clone() };
        cached(&self.enforced[usize::from(trial.network)], || isolation.resolve(&self.redactor))
    }

    async fn by_overlay(&self, trial: &Trial, limit: Duration) -> Result<TrialResult> {
        let sides = self.sides()?;
        let (home, began) = (sides.folder.path().join("overlay"), scratch::now(sides.folder.path())?);
        let result = self.execute(trial, self.ground.prepare(trial, sides, &home)?, limit).await?;
        require_no_copy(&home, result.exit_code, &result.output)?;
        Ok(TrialResult { certain: result.certain && !self.ground.has_changed(trial.side, sides, began)?, ..result })
    }

    /// The copy stays for the next use of `home`, which then only mends the dependencies.
    fn copy_in(&self, home: &Path, trial: &Trial) -> Result<PreparedTree> {
        let (repo, sides) = (self.change.repo(), self.sides()?);
        let (root, (tree, head)) = (copy::root_in(home, repo), tree_and_head(&self.change.trees, trial.side));
        let mut patch = Patch::default();
        patch.add_edits(trial, sides)?;
        let checkout = Checkout::plan(&self.change.objects, tree, head, &self.shielded, &sides.folder)?;
        checkout.require_whole()?;
        checkout.write(&root, &sides.folder)?;
        let site = copy::complete(&checkout, repo, home)?;
        patch.remove_emptied_folders(&root);
        patch.apply(&root, sides, &home.join("staged"))?;
        Ok(PreparedTree { site, method: Method::Copy, written: vec![(PathBuf::new(), root)] })
    }

    fn shell_at(&self, site: Site, enforced: &Enforced) -> Result<Shell> {
        // Without the sandbox, the model's commands are as free as any.
        let owner = if enforced.files == Files::Off { Owner::Policy } else { site.owner };
        let shell =
            Shell::at(Site { owner, shielded: self.shielded.clone(), ..site }, enforced.clone(), &self.redactor)?;
        Ok(shell.holding(self.sides()?.folder.clone()))
    }

    /// An error means that the command did not start.
    async fn execute(&self, trial: &Trial, tree: PreparedTree, limit: Duration) -> Result<TrialResult> {
        let (mut interruption, enforced, method) = (self.interrupted.subscribe(), self.enforced(trial)?, tree.method);
        let owner = if trial.by_model { Owner::Model } else { Owner::Policy };
        let mut watch = trial.by_model.then(|| Watch::begin(self.sides()?, &tree)).transpose()?;
        let watched = watch.as_ref().map(Watch::folders).unwrap_or_default();
        let (spare, mut site) = (self.sides()?.folder.path(), Site { owner, watched, ..tree.site });
        let (request, globs) = Request::among(&trial.reports)?;
        let hooks = request.map(|request| Hooks::for_trial(spare, &mut site, request)).transpose()?;
        let command = hooks.as_ref().map_or_else(|| Ok(trial.command.clone()), |hooks| hooks.around(&trial.command))?;
        let command = if trial.by_model { format!("{PIPEFAIL}{command}") } else { command };
        let reports = Reports::await_in(tree.written.clone(), &globs, spare)?;
        let shell = self.shell_at(site, enforced)?.showing(MAX_OUTPUT_BYTES);
        let began = Instant::now();
        let mut ran = tokio::select! {
            biased;
            _ = interruption.wait_for(|&interrupted| interrupted) => Default::default(),
            ran = shell.run(&command, &[], limit) => ran?,
        };
        let elapsed_ms = began.elapsed().as_millis() as u64;
        shell.close().await;
        // A model's test that writes the code which it tests shows nothing of the judged tree.
        let sides = self.sides()?;
        let edits = watch.as_mut().map(|watch| watch.edits_by("", &[], &ran.files, sides));
        if let Some(paths) = edits.map(|edits| edits.changed).filter(|paths| !paths.is_empty()) {
            let why = format!("the command changed {}, so its result is no evidence", text::some_of(&paths));
            return Ok(TrialResult::not_run(TrialState::Unavailable, self.redactor.text(&why)));
        }
        let written: Vec<&Path> = tree.written.iter().map(|(_, folder)| &**folder).collect();
        let of_tests = hooks.map(|hooks| hooks.collect(&mut ran, &written, &self.redactor)).unwrap_or_default();
        let state = if ran.exit_code.is_some() { TrialState::Done } else { TrialState::TimedOut };
        Ok(match reports.collect(&self.redactor) {
            _ if ran.orphaned => TrialResult::not_run(TrialState::Unavailable, ran.output),
            Err(error) => TrialResult::not_run(TrialState::Unavailable, format!("{error:#}")),
            Ok(reports) => TrialResult {
                exit_code: ran.exit_code,
                truncated: ran.truncated,
                elapsed_ms,
                reports: [reports, of_tests].concat(),
                method: Some(method),
                certain: is_certain(method, enforced),
                ..TrialResult::not_run(state, ran.output)
            },
        })
    }
}

/// Fails if a command in the overlay at `home` has asked for what only a copy can do.
fn require_no_copy(home: &Path, exit_code: Option<i32>, output: &str) -> Result<()> {
    ensure!(!services::were_needed(&home.join("spare")), "the command needs a service that cannot see an overlay");
    let could_not_rename = exit_code != Some(0) && output.contains("ross-device link");
    ensure!(!could_not_rename, "the command renames a folder, which only root can do in an overlay");
    Ok(())
}

/// Whether commands cannot have read the working tree's files in place of their own.
pub fn is_certain(method: Method, enforced: &Enforced) -> bool {
    method == Method::Overlay || enforced.files == Files::Landlock
}

/// Which way the user allows.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// An overlay where it works, else a copy.
    Auto,
    /// An overlay or nothing.
    Overlay,
    /// Always a copy.
    Copy,
}

impl Choice {
    /// Reads `GITREINS_TRIALS`.
    pub fn from_environment() -> Result<Self> {
        match crate::shell::setting("GITREINS_TRIALS").as_deref() {
            None | Some("auto") => Ok(Self::Auto),
            Some("overlay") => Ok(Self::Overlay),
            Some("copy") => Ok(Self::Copy),
            Some(word) => bail!("GITREINS_TRIALS is `{word}`; set it to auto, overlay or copy"),
        }
    }

    /// `None` if a copy is to be made instead.
    fn try_overlay<T>(self, overlay: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        match self {
            Self::Auto => Ok(overlay().ok()),
            Self::Overlay => overlay().map(Some).context("cannot use an overlay, as GITREINS_TRIALS demands"),
            Self::Copy => Ok(None),
        }
    }
}

/// It cannot lie in the folder that it covers or copies.
fn folder_for(repo: &Repo) -> Result<Folder> {
    Folder::unless(|parent: &Path| parent.starts_with(&repo.root))
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
