//! Runs commands and trials on the trees of a recorded run. It asks no model, and leaves the user's files alone.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, bail};
use gitreins_core::change::Source;
use gitreins_core::redact::Redactor;
use gitreins_core::run::Rerun;
use gitreins_core::tool::ToolResult;
use gitreins_core::trial::{Trial, TrialResult};

use super::alarm::Alarm;
use super::workspace::Workspace;
use crate::config::Config;
use crate::git::{Change, RuntimeFiles};
use crate::reactor;
use crate::shell::{Isolation, Shell};
use crate::trial::Trials;

pub struct Rerunner<'a> {
    pub(super) change: Rc<Change>,
    pub(super) config: &'a Config,
    pub(super) redactor: &'a Redactor,
    isolation: Isolation,
    /// Told of each command before it runs.
    pub(super) progress: &'a dyn Fn(&str),
    /// Commands share one tree, so that a test finds what a build left.
    workspace: OnceCell<Workspace>,
    trials: Trials,
    /// A judge has taken the signals over, so they must be listened for.
    within_a_run: bool,
    tried: RefCell<Vec<(String, TrialResult)>>,
}

impl<'a> Rerunner<'a> {
    /// Costs nothing until something runs.
    pub fn new(change: &Rc<Change>, config: &'a Config, redactor: &'a Redactor, progress: &'a dyn Fn(&str)) -> Self {
        let (change, isolation) = (change.clone(), Isolation::default());
        let trials = Trials::new(&change, &isolation, redactor);
        let (workspace, tried) = Default::default();
        Self { change, config, redactor, isolation, progress, workspace, trials, within_a_run: false, tried }
    }

    /// For a shadow, which is confined as its run was.
    pub(super) fn within_a_run(self, isolation: &Isolation) -> Self {
        let trials = Trials::new(&self.change, isolation, self.redactor);
        Self { isolation: isolation.clone(), trials, within_a_run: true, ..self }
    }

    pub(super) fn shell(&self) -> Result<&Shell> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(&workspace.shell);
        }
        let files = RuntimeFiles::new(self.change.repo(), &self.config.history.path);
        let workspace = Workspace::new(&self.change, Source::Revision, &files, &self.isolation, self.redactor)?;
        Ok(&self.workspace.get_or_init(|| workspace).shell)
    }

    fn finish<T>(&self, interrupt: impl FnOnce(), work: impl Future<Output = Result<T>>) -> Result<T> {
        reactor::block_on(async {
            if !self.within_a_run {
                return work.await;
            }
            let mut alarm = Alarm::set(Instant::now(), None)?;
            let done = alarm.guard(interrupt, work).await;
            alarm.rung.map_or(done, |stop| bail!(stop.message))
        })
    }
}

impl Rerun for Rerunner<'_> {
    fn command(&self, command: &str) -> Result<ToolResult> {
        (self.progress)(&format!("running {command}"));
        let shell = self.shell()?;
        Ok(self.finish(|| shell.interrupt(), shell.run(command, &[], self.config.command_timeout))?.into())
    }

    /// Each trial runs once, and no earlier run's result stands for it.
    fn trial(&self, trial: &Trial) -> Result<TrialResult> {
        let sha256 = trial.sha256();
        if let Some((_, result)) = self.tried.borrow().iter().find(|(tried, _)| *tried == sha256) {
            return Ok(result.clone());
        }
        (self.progress)(&format!("trial: {}", trial.purpose));
        let trial = Trial { reusable: false, ..trial.clone() };
        let result = self.finish(|| self.trials.interrupt(), self.trials.run(&trial, self.config.command_timeout))?;
        self.tried.borrow_mut().push((sha256, result.clone()));
        Ok(result)
    }
}
