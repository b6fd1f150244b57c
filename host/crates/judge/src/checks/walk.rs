//! Runs a gate's stages in two parts, before and after the criteria are judged.
//!
//! The second part walks the pipeline again from its start and takes recorded results as they are. So it needs
//! nothing but the first part's record, and no step runs twice.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use gitreins_core::caps::Caps;
use gitreins_core::check::{Check, CheckState, Eval, Opening};
use gitreins_core::stored::stages;
use gitreins_core::text;
use gitreins_git::Change;
use gitreins_sandbox::shell::Shell;
use serde_json::{Value, json};

use super::condition::{Condition, Fact};
use super::gate::Gate;
use super::outcome::{Outcome, Runner};
use super::stage::{Action, Stage, Step};
use super::template::Variable;

/// The size of `{{ pipeline_context }}`, as in gitreins.
const MAX_CONTEXT: usize = 4000;
/// Linux refuses an environment variable of 128 KiB.
const MAX_VALUE: usize = 100_000;

/// The run that a pipeline is part of.
pub(crate) struct Context<'a> {
    /// Where the steps' commands run.
    pub shell: &'a Shell,
    /// The change under judgement.
    pub change: &'a Change,
    /// The task's id, for templates.
    pub task_id: &'a str,
    /// The task's title, for templates.
    pub title: &'a str,
    /// The task's criteria, for templates.
    pub criteria: &'a [String],
    /// The run's caps, for templates.
    pub caps: &'a Caps,
    /// `--skip-tier2`.
    pub skip_eval: bool,
    /// The ids of checks whose failure does not keep the criteria from being judged.
    pub failing_at_base: &'a [String],
    /// For a check that has no timeout of its own.
    pub command_timeout: Duration,
    /// Told the id of each check as it starts.
    pub on_check: &'a dyn Fn(&str),
}

impl Gate {
    /// Runs the pipeline up to the step that judges the criteria. If the model is not to be asked, because of
    /// `skip_eval` or a check that rules out a pass, it runs to the end.
    pub(crate) async fn open(&self, context: &Context<'_>) -> Result<Opening> {
        let mut walk = Walk::new(self, context, Vec::new(), None);
        if let Some(at) = walk.run(!context.skip_eval).await {
            let prompt = walk.prompt(at);
            return Ok(Opening { checks: walk.checks, eval_stage: Some(self.stages[at].id.clone()), prompt });
        }
        let mut checks = walk.checks;
        if !walk.has_checked && !checks.iter().any(Check::blocks) {
            let why = "nothing ran: no guard or step of the pipeline checked this change";
            checks.push(Outcome::plain(CheckState::Missing, why).named(
                "pipeline",
                "pipeline",
                context.shell.redactor(),
            ));
        }
        Ok(Opening { checks, eval_stage: None, prompt: None })
    }

    /// Runs what `opening` left, and returns only these further checks. `eval` is `None` if there is no verdict.
    pub(crate) async fn close(
        &self,
        context: &Context<'_>,
        opening: &Opening,
        eval: Option<&Eval>,
    ) -> Result<Vec<Check>> {
        if opening.eval_stage.is_none() {
            return Ok(Vec::new());
        }
        let mut walk = Walk::new(self, context, opening.checks.clone(), eval);
        walk.run(false).await;
        Ok(walk.checks.split_off(opening.checks.len()))
    }
}

/// How a stage that was entered has gone.
struct Standing<'a> {
    id: &'a str,
    failed: bool,
    /// Whether it came to an `ai_eval` step.
    judges: bool,
}

struct Walk<'a> {
    gate: &'a Gate,
    context: &'a Context<'a>,
    runner: Runner<'a>,
    eval: Option<&'a Eval>,
    checks: Vec<Check>,
    standings: Vec<Standing<'a>>,
    /// Whether any step other than `output` has passed.
    has_checked: bool,
}

impl<'a> Walk<'a> {
    fn new(gate: &'a Gate, context: &'a Context<'a>, checks: Vec<Check>, eval: Option<&'a Eval>) -> Self {
        let Context { shell, change, command_timeout: timeout, .. } = *context;
        let runner = Runner { shell, change, timeout, allow_skips: gate.guards.allow_skips };
        Self { gate, context, runner, eval, checks, standings: Vec::new(), has_checked: false }
    }

    /// Walks the stages. If it `pauses`, it returns the position of the stage in which the model is to be asked.
    async fn run(&mut self, pauses: bool) -> Option<usize> {
        for (at, stage) in self.gate.stages.iter().enumerate() {
            if !self.holds(&stage.condition) {
                continue;
            }
            let mut standing = Standing { id: &stage.id, failed: false, judges: false };
            let steps: Vec<&Step> = stage.steps.iter().filter(|step| self.holds(&step.condition)).collect();
            for batch in steps.chunks(if stage.parallel { steps.len().max(1) } else { 1 }) {
                let mut failed = self.run_together(stage, batch).await;
                if batch.iter().any(|step| step.is_eval()) {
                    let ends_the_run = |it: &Check| it.blocks() && !self.context.failing_at_base.contains(&it.id);
                    if pauses && !self.checks.iter().any(ends_the_run) {
                        return Some(at);
                    }
                    standing.judges = true;
                    failed |= self.eval.is_some_and(|eval| !eval.passed);
                }
                standing.failed |= failed;
                if failed && !batch.iter().all(|step| step.continues) {
                    break;
                }
            }
            self.standings.push(standing);
        }
        None
    }

    /// Runs those of `steps` that have no result yet. Returns whether any of `steps` rules out a pass.
    async fn run_together(&mut self, stage: &Stage, steps: &[&Step]) -> bool {
        let open = steps.iter().filter(|step| self.result(stage, step).is_none());
        for (step, check) in join_all(open.map(|step| async { (*step, self.check(stage, step).await) })).await {
            let passed = check.as_ref().is_some_and(|check| check.state == CheckState::Passed);
            self.has_checked |= passed && !matches!(step.action, Action::Output(_));
            self.checks.extend(check);
        }
        steps.iter().any(|step| self.result(stage, step).is_some_and(Check::blocks))
    }

    fn result(&self, stage: &Stage, step: &Step) -> Option<&Check> {
        self.checks.iter().find(|check| check.stage == stage.id && check.id == step.id)
    }

    /// `None` for the step that judges the criteria, which is the caller's to run.
    async fn check(&self, stage: &Stage, step: &Step) -> Option<Check> {
        if !step.is_eval() {
            (self.context.on_check)(&step.id);
        }
        let outcome = match &step.action {
            Action::Eval { .. } => return None,
            Action::Guard(guard) => guard.run(&self.runner).await,
            Action::Output(format) => {
                let output = format.expand(|variable| self.value(variable));
                Outcome::plain(CheckState::Passed, text::head_and_tail(&output, MAX_VALUE))
            }
            Action::Script { script, env, timeout } => {
                let own = env.iter().map(|(name, value)| (name, value.expand(|variable| self.value(variable))));
                let values = script.values.iter().map(|(name, variable)| (name, self.value(variable)));
                let fit = |value: String| text::clip(&value.replace('\0', "\u{fffd}"), MAX_VALUE).into_owned();
                let mut env: Vec<_> = own.chain(values).map(|(name, value)| (name.clone(), fit(value))).collect();
                env.push(self.gate.judged_change(self.context.change));
                self.runner.run(&script.command, &env, *timeout).await.unwrap_or_else(Outcome::could_not_run)
            }
        };
        Some(outcome.named(&stage.id, &step.id, self.context.shell.redactor()))
    }

    fn holds(&self, condition: &Condition) -> bool {
        condition.holds(|fact| match fact {
            // Work with no criteria needs the step that judges them too, since the policies' rules run there.
            Fact::True | Fact::HasCriteria => true,
            Fact::SkipsEval => self.context.skip_eval,
            Fact::Passed(id) => self.passed(id),
            Fact::AnyFailed(id) => self.any_failed(id),
        })
    }

    fn standing(&self, id: &str) -> Option<&Standing<'a>> {
        self.standings.iter().find(|standing| standing.id == id)
    }

    /// A stage that was to judge the criteria and got no verdict has neither passed nor failed.
    fn passed(&self, id: &str) -> bool {
        self.standing(id).is_some_and(|standing| !standing.failed && (!standing.judges || self.eval.is_some()))
    }

    fn any_failed(&self, id: &str) -> bool {
        self.standing(id).is_some_and(|standing| standing.failed)
    }

    /// The templates of the `ai_eval` steps that a passing run comes to, from the stage at `first` on.
    fn prompt(&mut self, first: usize) -> Option<String> {
        let (mut templates, known) = (Vec::new(), self.standings.len());
        for stage in &self.gate.stages[first..] {
            if self.holds(&stage.condition) {
                let steps = stage.steps.iter().filter(|step| self.holds(&step.condition));
                templates.extend(steps.filter_map(|step| match &step.action {
                    Action::Eval { prompt } => prompt.as_ref(),
                    _ => None,
                }));
                self.standings.push(Standing { id: &stage.id, failed: false, judges: false });
            }
        }
        self.standings.truncate(known);
        let texts: Vec<String> = templates.iter().map(|text| text.expand(|variable| self.value(variable))).collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    fn stage_json(&self, id: &str) -> Value {
        let Some(standing) = self.standing(id) else { return json!({}) };
        let mut stage = stages::stage(id, &self.checks, self.eval.filter(|_| standing.judges));
        stage["passed"] = self.passed(id).into();
        stage
    }

    fn value(&self, variable: &Variable) -> String {
        let Context { task_id, title, criteria, caps, .. } = self.context;
        let all = || Value::from_iter(self.standings.iter().map(|stage| (stage.id, self.stage_json(stage.id))));
        // gitreins writes Python's booleans, and scripts compare with those.
        let word = |truth| if truth { "True" } else { "False" }.to_owned();
        let budget = |tokens: Option<u64>| tokens.map_or("unlimited".into(), |tokens| tokens.to_string());
        match variable {
            Variable::TaskId => (*task_id).into(),
            Variable::TaskTitle => (*title).into(),
            Variable::TaskCriteria => json!(criteria).to_string(),
            Variable::Stages => all().to_string(),
            Variable::PipelineContext => text::clip(&all().to_string(), MAX_CONTEXT).into(),
            Variable::Stage(id) => self.stage_json(id).to_string(),
            Variable::StagePassed(id) => word(self.passed(id)),
            Variable::StageAnyFailed(id) => word(self.any_failed(id)),
            Variable::StageSummary(id) => self.stage_json(id)["summary"].as_str().unwrap_or_default().into(),
            Variable::InputBudget => budget(caps.max_input_tokens),
            Variable::OutputBudget => budget(caps.max_output_tokens),
        }
    }
}
