//! The lint and test guards: which command they run, and when its absence may be excused.
//!
//! An excuse never rests on the change alone. A project lacks tests or a lint target only if the base lacks them too.

use std::time::Duration;

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_core::check::CheckState;
use gitreins_git::Change;

use super::language::Language;
use super::make;
use super::outcome::{Outcome, Runner};
use super::program::Program;

const PYTEST_FOUND_NO_TESTS: i32 = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    GoBuild,
    Lint,
    Tests,
}

impl Job {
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
        let default = language.map(|language| match job {
            Job::GoBuild => ("GOPROXY=off go build -o /dev/null ./...", language.has_runner),
            Job::Lint => (language.lint_command, language.has_linter),
            Job::Tests => (language.test_command, language.has_runner),
        });
        let linter = configured.filter(|_| job == Job::Lint).and_then(Program::first_of);
        let linter = linter.filter(|program| program.is_alone).map(|program| format!("command -v {}", program.name));
        Self {
            job,
            command: configured.or(default.map(|(command, _)| command)).map(str::to_owned),
            language: language.map(|language| language.name),
            installed: default.map(|(_, test)| test.into()).or(linter),
            switched_on,
            timeout,
        }
    }

    pub async fn run(&self, runner: &Runner<'_>) -> Result<Outcome> {
        let excuse = |why: String| match self.switched_on {
            true => runner.skip(&why),
            false => Outcome::plain(CheckState::Skipped, why),
        };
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
            && !need.is_met(runner.change)?
        {
            return Ok(excuse(format!("the project has no {}", need.name())));
        }
        if let Some(installed) = &self.installed
            && runner.run(installed, &[], None).await?.exit_code.is_some_and(|code| code != 0)
        {
            return Ok(excuse(format!("the tool for `{command}` is not installed")));
        }
        let env = (self.job == Job::Tests).then(|| ("GITREINS_TIER1".to_owned(), "1".to_owned()));
        let outcome = runner.run(command, env.as_slice(), self.timeout).await?;
        let found_none = outcome.exit_code == Some(PYTEST_FOUND_NO_TESTS) && command.contains("pytest");
        if found_none && !Need::PythonTests.is_met(runner.change)? {
            return Ok(excuse(format!("the project has no {}", Need::PythonTests.name())));
        }
        Ok(outcome)
    }
}

/// What a project must hold for a default command to mean anything.
#[derive(Clone, Copy)]
enum Need {
    NpmTest,
    EslintConfig,
    GradleWrapper,
    Specs,
    ScalafmtConfig,
    PythonTests,
}

impl Need {
    fn of(language: &str, job: Job) -> Option<Self> {
        Some(match (language, job) {
            ("javascript", Job::Lint) => Self::EslintConfig,
            ("javascript", Job::Tests) => Self::NpmTest,
            ("gradle", _) => Self::GradleWrapper,
            ("ruby", Job::Tests) => Self::Specs,
            ("scala", Job::Lint) => Self::ScalafmtConfig,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::NpmTest => "`test` script in its package.json",
            Self::EslintConfig => "ESLint config",
            Self::GradleWrapper => "gradlew",
            Self::Specs => "spec folder",
            Self::ScalafmtConfig => ".scalafmt.conf",
            Self::PythonTests => "tests for pytest",
        }
    }

    fn is_met(self, change: &Change) -> Result<bool> {
        Ok(self.is_met_in(change, Side::Base)? || self.is_met_in(change, Side::Snapshot)?)
    }

    fn is_met_in(self, change: &Change, side: Side) -> Result<bool> {
        let text = |path| -> Result<String> {
            Ok(String::from_utf8_lossy(&change.read(side, path)?.unwrap_or_default()).into_owned())
        };
        let any_path = |wanted: fn(&str) -> bool| {
            Ok(change.files(side)?.iter().any(|file| wanted(&String::from_utf8_lossy(&file.name))))
        };
        match self {
            Self::NpmTest => {
                let manifest = text("package.json")?;
                let manifest: serde_json::Value =
                    serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
                Ok(manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified")))
            }
            Self::EslintConfig => Ok(text("package.json")?.contains("\"eslintConfig\"")
                || any_path(|path| path.starts_with("eslint.config.") || path.starts_with(".eslintrc"))?),
            Self::GradleWrapper => any_path(|path| path == "gradlew"),
            Self::Specs => any_path(|path| path.starts_with("spec/")),
            Self::ScalafmtConfig => any_path(|path| path == ".scalafmt.conf"),
            Self::PythonTests => any_path(|path| {
                let name = path.rsplit('/').next().unwrap_or(path);
                name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
            }),
        }
    }
}
