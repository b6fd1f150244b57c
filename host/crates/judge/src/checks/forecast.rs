//! What a gate would do to good work, told from its settings alone. Nothing is run.

use std::path::Path;

use anyhow::Result;
use gitreins_project::yaml::Node;

use super::condition::{Condition, Fact};
use super::gate::Gate;
use super::guard_settings::Guards;
use super::program::Program;
use super::secrets::Allowlist;
use super::stage::{Action, Guard, Step};
use super::tool::Job;

#[derive(Default)]
pub struct Forecast {
    /// Why no work can pass.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

/// A check whose program is not on the `PATH`.
struct Absent {
    words: String,
    /// Whether `allow_skips` excuses it.
    is_skippable: bool,
}

impl Absent {
    fn of(step: &Step, root: &Path) -> Option<Self> {
        let (command, is_lint) = match &step.action {
            Action::Guard(Guard::Tool(tool)) if tool.language.is_none() => {
                (tool.command.as_ref()?, tool.job == Job::Lint)
            }
            Action::Script { script, env, .. } if env.iter().all(|(name, _)| name != "PATH") => {
                (&script.command, false)
            }
            _ => return None,
        };
        let Program { name, is_alone, .. } = Program::first_of(command).filter(|program| program.is_absent(root))?;
        let words =
            format!("the check `{}` runs `{name}`, which is not on PATH; install it, or change the command", step.id);
        Some(Self { words, is_skippable: is_lint && is_alone })
    }
}

/// A warning for each guard of a config whose program is not installed.
pub fn absent_programs(document: &Node, root: &Path) -> Result<Vec<String>> {
    let steps = Guards::read(document)?.steps(None, Allowlist::default());
    Ok(steps.iter().filter_map(|step| Some(Absent::of(step, root)?.words)).collect())
}

impl Gate {
    /// What would go wrong with these checks on this machine, told without running them.
    pub fn forecast(&self, root: &Path) -> Forecast {
        let (steps, mut forecast) = (self.steps_of_a_pass(), Forecast::default());
        if !steps.iter().any(|step| step.is_eval()) {
            let problem = "no task can pass: when every stage passes, the pipeline reaches no `ai_eval` step; \
                add one, or mend its `condition` or `on`";
            forecast.problems.push(problem.into());
        }
        for step in steps.iter().filter(|step| step.action == Action::Guard(Guard::Unsupported)) {
            let cause = format!("the config switches on `{}`, which gitreins-host does not have", step.id);
            if self.guards.allow_skips {
                forecast.warnings.push(format!(
                    "{cause}; `gitreins worktree merge` refuses a pass with a skipped check, so switch it off"
                ));
            } else {
                forecast
                    .problems
                    .push(format!("no task can pass: {cause}; switch it off, or set guards.allow_skips: true"));
            }
        }
        for absent in steps.iter().filter_map(|step| Absent::of(step, root)) {
            if absent.is_skippable && self.guards.allow_skips {
                forecast.warnings.push(absent.words);
            } else {
                forecast.problems.push(format!("no task can pass: {}", absent.words));
            }
        }
        forecast
    }

    /// The steps that a run comes to if each of them passes.
    fn steps_of_a_pass(&self) -> Vec<&Step> {
        let (mut steps, mut passed) = (Vec::new(), Vec::new());
        for stage in &self.stages {
            let holds = |condition: &Condition| {
                condition.holds(|fact| match fact {
                    Fact::True | Fact::HasCriteria => true,
                    Fact::SkipsEval | Fact::AnyFailed(_) => false,
                    Fact::Passed(id) => passed.contains(id),
                })
            };
            if holds(&stage.condition) {
                steps.extend(stage.steps.iter().filter(|step| holds(&step.condition)));
                passed.push(stage.id.clone());
            }
        }
        steps
    }
}
