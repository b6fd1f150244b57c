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
mod memory;
mod mirror;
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
use gitreins_core::sandbox::{Enforced, Files};
use gitreins_core::trial::{MAX_OUTPUT_BYTES, Method, Trial, TrialResult, TrialState};
use gitreins_git::{Change, Repo};
use gitreins_system::scratch::{self, Folder};
use tokio::sync::{Mutex, watch};

use self::checkout::Checkout;
use self::memory::Memory;
use self::overlay::Ground;
use self::patch::Patch;
use self::reports::Reports;
pub use self::run_tree::RunTree;
use self::sides::{Sides, tree_and_head};
use crate::shell::{Isolation, Shell, Site};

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

/// A trial's tree, about to be used.
struct Ready {
    site: Site,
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
        let result = self.recall_or_run(trial, limit).await;
        if *self.interrupted.borrow() {
            return Ok(TrialResult::not_run(TrialState::Stopped, "the run ended first"));
        }
        Ok(result.unwrap_or_else(|error| {
            TrialResult::not_run(TrialState::Unavailable, self.redactor.text(&format!("{error:#}")))
        }))
    }

    async fn recall_or_run(&self, trial: &Trial, limit: Duration) -> Result<TrialResult> {
        trial.check()?;
        let memory = Memory::of(trial, &self.change, self.enforced(trial)?);
        if let Some(result) = memory.as_ref().and_then(Memory::recall) {
            return Ok(result);
        }
        let sides = cached(&self.sides, || {
            let shared = self.ground.run_tree.as_ref().map(|tree| Ok(tree.folder.clone()));
            let folder = shared.unwrap_or_else(|| folder_for(self.change.repo()).map(Arc::new))?;
            let sides = Sides::new(&self.change, folder);
            // No overlay can show another commit of a submodule.
            self.must_copy.set(self.must_copy.get() || sides.differ_in_submodules()?);
            Ok(sides)
        })?;
        let choice = Choice::from_environment()?;
        let mut by_overlay = None;
        if choice == Choice::Overlay || (choice == Choice::Auto && !self.must_copy.get()) {
            let tried = self.by_overlay(trial, sides, limit).await;
            by_overlay = choice.try_overlay(|| tried)?;
        }
        let result = if let Some(result) = by_overlay {
            self.has_used_an_overlay.set(true);
            result
        } else {
            let result = self.by_copy(trial, sides, limit).await?;
            self.must_copy.set(true);
            // What passed in an overlay is no control for a copy.
            TrialResult { certain: result.certain && !self.has_used_an_overlay.get(), ..result }
        };
        memory.inspect(|memory| memory.keep(&result));
        Ok(result)
    }

    fn enforced(&self, trial: &Trial) -> Result<&Enforced> {
        let isolation = Isolation { no_network: self.isolation.no_network || !trial.network, ..self.isolation.clone() };
        cached(&self.enforced[usize::from(trial.network)], || isolation.resolve(&self.redactor))
    }

    async fn by_overlay(&self, trial: &Trial, sides: &Sides, limit: Duration) -> Result<TrialResult> {
        let home = sides.folder.path().join("overlay");
        scratch::remove(&home)?;
        let began = scratch::now(sides.folder.path())?;
        let ready = self.ground.prepare(trial, sides, &home)?;
        let result = self.execute(trial, ready, Method::Overlay, sides, limit).await?;
        ensure!(!services::were_needed(&home.join("spare")), "the command needs a service that cannot see an overlay");
        Ok(TrialResult { certain: result.certain && !self.ground.has_changed(trial.side, sides, began)?, ..result })
    }

    /// The copy stays for the next trial, which then only mends the dependencies.
    async fn by_copy(&self, trial: &Trial, sides: &Sides, limit: Duration) -> Result<TrialResult> {
        let (repo, home) = (self.change.repo(), sides.folder.path().join("copy"));
        let (root, (tree, head)) = (copy::root_in(&home, repo), tree_and_head(&self.change.trees, trial.side));
        let mut patch = Patch::default();
        patch.add_edits(trial, sides)?;
        let checkout = Checkout::plan(&self.change.objects, tree, head, &sides.folder)?;
        checkout.require_whole()?;
        checkout.write(&root, &sides.folder)?;
        let site = copy::complete(&checkout, repo, &home)?;
        patch.remove_emptied_folders(&root);
        patch.apply(&root, sides, &home.join("staged"))?;
        self.execute(trial, Ready { site, written: vec![(PathBuf::new(), root)] }, Method::Copy, sides, limit).await
    }

    /// An error means that the command did not start.
    async fn execute(
        &self,
        trial: &Trial,
        ready: Ready,
        method: Method,
        sides: &Sides,
        limit: Duration,
    ) -> Result<TrialResult> {
        let mut interruption = self.interrupted.subscribe();
        let (enforced, site) = (self.enforced(trial)?, Site { shielded: self.shielded.clone(), ..ready.site });
        let reports = Reports::await_in(ready.written, &trial.reports, sides.folder.path())?;
        let shell = Shell::at(site, enforced.clone(), &self.redactor)?;
        let shell = shell.holding(sides.folder.clone()).showing(MAX_OUTPUT_BYTES);
        let began = Instant::now();
        let ran = tokio::select! {
            biased;
            _ = interruption.wait_for(|&interrupted| interrupted) => Default::default(),
            ran = shell.run(&trial.command, &[], limit) => ran?,
        };
        let elapsed_ms = began.elapsed().as_millis() as u64;
        shell.close().await;
        let state = if ran.exit_code.is_some() { TrialState::Done } else { TrialState::TimedOut };
        Ok(match reports.collect(&self.redactor) {
            _ if ran.orphaned => TrialResult::not_run(TrialState::Unavailable, ran.output),
            Err(error) => TrialResult::not_run(TrialState::Unavailable, format!("{error:#}")),
            Ok(reports) => TrialResult {
                exit_code: ran.exit_code,
                truncated: ran.truncated,
                elapsed_ms,
                reports,
                method: Some(method),
                certain: is_certain(method, enforced),
                ..TrialResult::not_run(state, ran.output)
            },
        })
    }
}

/// Whether commands cannot have read the working tree's files in place of their own.
pub fn is_certain(method: Method, enforced: &Enforced) -> bool {
    method == Method::Overlay || enforced.files == Files::Landlock
}

/// Which way the user allows.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Auto,
    Overlay,
    Copy,
}

impl Choice {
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
