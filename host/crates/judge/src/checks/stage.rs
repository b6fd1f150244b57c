//! What a gate runs: stages of steps.

use std::time::Duration;

use super::condition::Condition;
use super::outcome::{Outcome, Runner};
use super::script::Script;
use super::secrets::{self, Allowlist};
use super::template::Template;
use super::tool::Tool;

#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub id: String,
    pub condition: Condition,
    pub parallel: bool,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub id: String,
    pub condition: Condition,
    /// Whether the stage's later steps still run if this one fails. The stage fails either way.
    pub continues: bool,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Script { script: Script, env: Vec<(String, Template)>, timeout: Option<Duration> },
    Eval { prompt: Option<Template> },
    Output(Template),
    Guard(Guard),
}

impl Step {
    pub fn plain(id: &str, action: Action) -> Self {
        Self { id: id.into(), condition: Condition::always(), continues: false, action }
    }

    pub fn is_eval(&self) -> bool {
        matches!(self.action, Action::Eval { .. })
    }
}

/// A check that is built in.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    Secrets(Allowlist),
    Tool(Tool),
    /// One of gitreins's that the config switches on and this program lacks.
    Unsupported,
}

impl Guard {
    pub async fn run(&self, runner: &Runner<'_>) -> Outcome {
        let outcome = match self {
            Self::Secrets(allowlist) => secrets::scan(runner, allowlist).await,
            Self::Tool(tool) => tool.run(runner).await,
            Self::Unsupported => Ok(runner.skip("gitreins-host does not have this check")),
        };
        outcome.unwrap_or_else(Outcome::could_not_run)
    }
}
