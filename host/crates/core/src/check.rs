//! What a check found.

use serde_json::Value;

use crate::text;
use crate::trial::Report;

const MAX_HEADLINE: usize = 200;

/// One guard or pipeline step other than the judging of criteria.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub stage: String,
    pub id: String,
    pub state: CheckState,
    /// The shell command, if it ran one.
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    /// Bounded and redacted. For a check that did not run, why not.
    pub output: String,
    pub truncated: bool,
    /// What the test runners wrote, if this is the `tests` guard.
    pub reports: Vec<Report>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Failed,
    /// Did not run, and the run may pass without it.
    Skipped,
    /// Did not run or did not finish, and there is no pass without it.
    Missing,
}

/// What the pipeline did before the criteria are judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Opening {
    pub checks: Vec<Check>,
    /// The stage whose `ai_eval` step the pipeline has reached; `None` if it reaches none.
    pub eval_stage: Option<String>,
    /// The step's `prompt_template`, expanded.
    pub prompt: Option<String>,
}

/// The judging of the criteria, as the pipeline sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Eval {
    pub passed: bool,
    pub summary: String,
    /// The step's `data`: `verdict`, `items` and `summary`.
    pub data: Value,
}

impl Check {
    /// Whether there can be no pass with this result.
    pub fn blocks(&self) -> bool {
        matches!(self.state, CheckState::Failed | CheckState::Missing)
    }

    /// Whether it gave no answer.
    pub fn is_skip(&self) -> bool {
        matches!(self.state, CheckState::Skipped | CheckState::Missing)
    }

    /// One line of the output: why the check gave no answer, or else its last words.
    pub fn headline(&self) -> String {
        let mut lines = self.output.lines().filter(|line| !line.trim().is_empty());
        let line = if self.is_skip() { lines.next() } else { lines.next_back() };
        let exit = self.exit_code.filter(|&code| code != 0).map(|code| format!("exit {code}"));
        let line = line.map(text::one_line).or(exit).unwrap_or_else(|| "ok".into());
        text::clip(&line, MAX_HEADLINE).into_owned()
    }

    pub fn mark(&self) -> char {
        match self.state {
            CheckState::Passed => '✓',
            CheckState::Failed => '✗',
            CheckState::Skipped => '~',
            CheckState::Missing => '?',
        }
    }
}
