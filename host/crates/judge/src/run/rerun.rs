//! Runs commands and trials on the trees of a recorded run. It asks no model, and leaves the user's files alone.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, bail};
use gitreins_core::change::Source;
use gitreins_core::check::Check;
use gitreins_core::redact::Redactor;
use gitreins_core::run::Rerun;
use gitreins_core::tool::ToolResult;
use gitreins_core::trial::{Trial, TrialResult};
use gitreins_git::{Change, RuntimeFiles};
use gitreins_project::config::Config;
use gitreins_sandbox::shell::{Isolation, Shell};
use gitreins_sandbox::trial::{ModelCommands, Trials};
use gitreins_system::reactor;

use super::alarm::Alarm;
use crate::workspace::Workspace;

/// Runs the commands and trials that a replay needs and the journal lacks.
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
    model: RefCell<Option<ModelCommands>>,
    /// A judge has taken the signals over, so they must be listened for.
    within_a_run: bool,
    tried: RefCell<Vec<(String, TrialResult)>>,
    passed: RefCell<Vec<String>>,
}

impl<'a> Rerunner<'a> {
    /// Costs nothing until something runs.
    pub fn new(change: &Rc<Change>, config: &'a Config, redactor: &'a Redactor, progress: &'a dyn Fn(&str)) -> Self {
        let (change, isolation) = (change.clone(), Isolation::default());
        let trials = trials_of(&change, config, &isolation, redactor);
        let (workspace, model, tried, passed) = Default::default();
        Self {
            change,
            config,
            redactor,
            isolation,
            progress,
            workspace,
            trials,
            model,
            within_a_run: false,
            tried,
            passed,
        }
    }

    /// For a shadow, which is confined as its run was.
    pub(super) fn within_a_run(self, isolation: &Isolation) -> Self {
        let trials = trials_of(&self.change, self.config, isolation, self.redactor);
        Self { isolation: isolation.clone(), trials, within_a_run: true, ..self }
    }

    pub(super) fn shell(&self) -> Result<&Shell> {
        let workspace = if let Some(workspace) = self.workspace.get() {
            workspace
        } else {
            let files = RuntimeFiles::new(self.change.repo(), &self.config.history.path);
            let workspace = Workspace::new(&self.change, Source::Revision, &files, &self.isolation, self.redactor)?;
            self.workspace.get_or_init(|| workspace)
        };
        workspace.prepare_for_command().map(|()| &workspace.shell)
    }

    /// Runs a command that the model wrote, confined as a new run would confine it.
    pub(super) fn models_command(&self, command: &str) -> Result<ToolResult> {
        (self.progress)(&format!("running {command}"));
        self.shell()?;
        let trials = self.workspace.get().map_or(&self.trials, |workspace| &workspace.trials);
        let mut model = if let Some(model) = self.model.take() {
            model
        } else {
            let model_network = self.config.allows_model_network(&self.change, false)?;
            ModelCommands::new(Isolation { model_network, ..self.isolation.clone() }.model_shell(self.redactor)?)
        };
        let result = self.finish(|| trials.interrupt(), model.run(trials, command, &[], self.config.command_timeout));
        self.model.replace(Some(model));
        result
    }

    /// Fails if the `checks` and the commands that have passed may have run the working tree's code.
    pub(super) fn confirm_the_tree(&self, checks: &[Check]) -> Result<()> {
        let (Some(workspace), passed) = (self.workspace.get(), self.passed.borrow().clone()) else { return Ok(()) };
        let control = workspace.doubt(checks, &passed, self.config.command_timeout);
        self.finish(|| workspace.trials.interrupt(), control)?.map_or(Ok(()), |stop| bail!(stop.message))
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

fn trials_of(change: &Rc<Change>, config: &Config, isolation: &Isolation, redactor: &Redactor) -> Trials {
    Trials::new(change, isolation, redactor)
        .in_run(None, RuntimeFiles::new(change.repo(), &config.history.path).folders)
}

impl Rerun for Rerunner<'_> {
    fn command(&self, command: &str) -> Result<ToolResult> {
        (self.progress)(&format!("running {command}"));
        let shell = self.shell()?;
        let ran = self.finish(|| shell.interrupt(), shell.run(command, &[], self.config.command_timeout))?;
        self.passed.borrow_mut().extend((ran.exit_code == Some(0)).then(|| command.into()));
        Ok(ran.into())
    }

    /// Each trial runs once.
    fn trial(&self, trial: &Trial) -> Result<TrialResult> {
        let sha256 = trial.sha256();
        if let Some((_, result)) = self.tried.borrow().iter().find(|(tried, _)| *tried == sha256) {
            return Ok(result.clone());
        }
        (self.progress)(&format!("trial: {}", trial.purpose));
        let running = async {
            if let Some(workspace) = self.workspace.get() {
                workspace.make_way_for_a_trial().await;
            }
            self.trials.run(trial, self.config.command_timeout).await
        };
        let result = self.finish(|| self.trials.interrupt(), running)?;
        self.tried.borrow_mut().push((sha256, result.clone()));
        Ok(result)
    }
}
