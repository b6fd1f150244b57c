//! The lint and test guards: which command they run, and when its absence may be excused.
//!
//! An excuse never rests on the change alone. A project lacks tests or a lint target only if the base lacks them too.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use gitreins_core::check::CheckState;

use super::language::Language;
use super::make;
use super::need::Need;
use super::outcome::{Outcome, Runner};
use super::program::Program;
use super::projects::{Covering, Projects};

const PYTEST_FOUND_NO_TESTS: i32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    GoBuild,
    Lint,
    Tests,
}

impl Job {
    /// The language's command, and a shell condition that holds if its tool is installed.
    pub fn default_for(self, language: &Language) -> (&'static str, &'static str) {
        match self {
            Self::GoBuild => ("GOPROXY=off go build -o /dev/null ./...", language.has_runner),
            Self::Lint => (language.lint_command, language.has_linter),
            Self::Tests => (language.test_command, language.has_runner),
        }
    }

    pub fn command_key(self) -> &'static str {
        match self {
            Self::GoBuild | Self::Lint => "lint_command",
            Self::Tests => "test_command",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub job: Job,
    /// `None` if the config names none and no language was found.
    pub command: Option<String>,
    /// The language whose default the command is.
    pub language: Option<&'static str>,
    /// A shell condition under which the command can run. Without one, nothing excuses a command that is not found.
    installed: Option<String>,
    /// Runs in place of a default `command`. The change decides it, so it is no part of the gate's digest.
    covering: Option<Covering>,
    /// Whether the config asks for this check, and does not merely leave the default.
    pub switched_on: bool,
    pub timeout: Option<Duration>,
}

impl Tool {
    pub fn new(
        job: Job,
        configured: Option<&str>,
        language: Option<&'static Language>,
        switched_on: bool,
        timeout: Option<Duration>,
    ) -> Self {
        let language = language.filter(|_| configured.is_none());
        let default = language.map(|language| job.default_for(language));
        let linter = configured.filter(|_| job == Job::Lint).and_then(Program::first_of);
        let linter = linter.filter(|program| program.is_alone).map(|program| format!("command -v {}", program.name));
        Self {
            job,
            command: configured.or(default.map(|(command, _)| command)).map(str::to_owned),
            language: language.map(|language| language.name),
            installed: default.map(|(_, test)| test.into()).or(linter),
            covering: None,
            switched_on,
            timeout,
        }
    }

    /// Whether the config leaves the command to the languages' defaults.
    pub fn is_default(&self) -> bool {
        self.job != Job::GoBuild && (self.language.is_some() || self.command.is_none())
    }

    /// Widens a default command to each project that the change touches.
    pub fn cover(&mut self, projects: &Projects, root: Option<&'static Language>) -> Result<()> {
        self.covering = projects.covering(self.job, root, self.switched_on)?;
        Ok(())
    }

    /// What runs for this change.
    pub fn command_to_run(&self) -> Option<&str> {
        self.covering.as_ref().map(|covering| &*covering.command).or(self.command.as_deref())
    }

    pub async fn run(&self, runner: &Runner<'_>) -> Result<Outcome> {
        let excuse = |why: String| match self.switched_on {
            true => runner.skip(&why),
            false => Outcome::plain(CheckState::Skipped, why),
        };
        if let Some(Covering { command, installed }) = &self.covering {
            if runner.run(installed, &[], None).await?.exit_code.is_some_and(|code| code != 0) {
                return Ok(excuse("no project that the change touches has its tool installed".into()));
            }
            return self.start(runner, command).await;
        }
        let Some(command) = &self.command else {
            return Ok(excuse(format!("no language was found; set guards.{}", self.job.command_key())));
        };
        if let Some(target) = command.strip_prefix("make ").filter(|_| self.language.is_some())
            && !make::has_target(runner, target).await?
        {
            return Ok(excuse(format!("the project has no `{target}` target in its Makefile")));
        }
        if let Some(language) = self.language
            && let Some(need) = Need::of(language, self.job)
            && !need.is_met(runner.change, Path::new(""))?
        {
            return Ok(excuse(format!("the project has no {}", need.name())));
        }
        if let Some(installed) = &self.installed
            && runner.run(installed, &[], None).await?.exit_code.is_some_and(|code| code != 0)
        {
            return Ok(excuse(format!("the tool for `{command}` is not installed")));
        }
        if let Some(language) = self.language.filter(|_| !self.switched_on)
            && let Some(need) = Need::unless_asked(language, self.job)
            && !need.is_met(runner.change, Path::new(""))?
        {
            return Ok(excuse(format!("the project has no {}", need.name())));
        }
        let outcome = self.start(runner, command).await?;
        let found_none = outcome.exit_code == Some(PYTEST_FOUND_NO_TESTS) && command.contains("pytest");
        if found_none && !Need::PythonTests.is_met(runner.change, Path::new(""))? {
            return Ok(excuse(format!("the project has no {}", Need::PythonTests.name())));
        }
        Ok(outcome)
    }

    async fn start(&self, runner: &Runner<'_>, command: &str) -> Result<Outcome> {
        match self.job {
            Job::Tests => runner.run_tests(command, &[("GITREINS_TIER1".into(), "1".into())], self.timeout).await,
            Job::GoBuild | Job::Lint => runner.run(command, &[], self.timeout).await,
        }
    }
}
