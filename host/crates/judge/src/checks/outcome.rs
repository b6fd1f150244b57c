//! Runs a check's command and says what its end means. Only exit status 0, in time and with no skip, is a pass.

use std::time::{Duration, Instant};

use anyhow::Result;
use gitreins_core::check::{Check, CheckState};
use gitreins_core::redact::Redactor;
use gitreins_core::trial::Report;
use gitreins_git::Change;
use gitreins_sandbox::runners;
use gitreins_sandbox::shell::{Ran, Shell};

const NOT_FOUND: i32 = 127;

/// A [`Check`] that has no name yet.
pub struct Outcome {
    pub state: CheckState,
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    pub output: String,
    pub truncated: bool,
    pub reports: Vec<Report>,
}

impl Outcome {
    /// The outcome of something other than a command.
    pub fn plain(state: CheckState, output: impl Into<String>) -> Self {
        Self { state, command: None, exit_code: None, output: output.into(), truncated: false, reports: Vec::new() }
    }

    pub fn could_not_run(error: anyhow::Error) -> Self {
        Self::plain(CheckState::Missing, format!("could not run: {error:#}"))
    }

    pub fn named(self, stage: &str, id: &str, redactor: &Redactor) -> Check {
        let Self { state, command, exit_code, output, truncated, reports } = self;
        let (command, output) = (command.map(|command| redactor.text(&command).into()), redactor.text(&output).into());
        Check { stage: stage.into(), id: id.into(), state, command, exit_code, output, truncated, reports }
    }
}

pub struct Runner<'a> {
    pub shell: &'a Shell,
    pub change: &'a Change,
    /// For a check that has no timeout of its own.
    pub timeout: Duration,
    pub allow_skips: bool,
}

impl Runner<'_> {
    /// A check that the config asks for did not run.
    pub fn skip(&self, why: &str) -> Outcome {
        if self.allow_skips {
            return Outcome::plain(CheckState::Skipped, why);
        }
        let advice = "Make this check run, switch it off, or set guards.allow_skips: true.";
        Outcome::plain(CheckState::Missing, format!("{why}\n{advice}"))
    }

    pub async fn run(&self, command: &str, env: &[(String, String)], timeout: Option<Duration>) -> Result<Outcome> {
        let (timeout, started) = (timeout.unwrap_or(self.timeout), Instant::now());
        let ran = self.shell.run(command, env, timeout).await?;
        Ok(self.outcome(command, ran, started, timeout))
    }

    /// Like [`run`](Self::run), with the reports of the test runners that the command starts.
    pub async fn run_tests(
        &self,
        command: &str,
        env: &[(String, String)],
        timeout: Option<Duration>,
    ) -> Result<Outcome> {
        let (timeout, started) = (timeout.unwrap_or(self.timeout), Instant::now());
        let (ran, reports) = runners::run_reported(self.shell, command, env, timeout).await?;
        Ok(Outcome { reports, ..self.outcome(command, ran, started, timeout) })
    }

    fn outcome(&self, command: &str, ran: Ran, started: Instant, timeout: Duration) -> Outcome {
        let Ran { exit_code, output, truncated, skip, .. } = ran;
        let mut outcome = match (exit_code, skip) {
            (None, _) if started.elapsed() < timeout => Outcome::plain(CheckState::Missing, "interrupted"),
            (None, _) => Outcome::plain(CheckState::Missing, format!("timed out after {timeout:?}")),
            (Some(NOT_FOUND), _) => {
                let said = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("exit 127");
                Outcome::plain(CheckState::Missing, format!("a command was not found ({said})"))
            }
            (Some(0), Some(why)) => self.skip(&format!("the script skipped {why}")),
            (Some(0), None) => Outcome::plain(CheckState::Passed, ""),
            (Some(_), _) => Outcome::plain(CheckState::Failed, ""),
        };
        if !outcome.output.is_empty() && !output.is_empty() {
            outcome.output.push('\n');
        }
        outcome.output.push_str(&output);
        Outcome { command: Some(command.into()), exit_code, truncated, ..outcome }
    }
}
