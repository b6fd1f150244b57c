//! The `stages` object of `verdict.json`, in the shape that gitreins's viewer and merge gate read.

use serde_json::{Map, Value, json};

use crate::check::{Check, CheckState, Eval};
use crate::text;

/// gitreins keeps about this much of a step's output.
const MAX_OUTPUT: usize = 4000;

/// The stages that hold these checks, and the stage in which the criteria were judged.
pub fn stages(checks: &[Check], eval: Option<(&str, &Eval)>) -> Value {
    let mut stages = Map::new();
    for id in checks.iter().map(|check| check.stage.as_str()).chain(eval.map(|(id, _)| id)) {
        if !stages.contains_key(id) {
            let eval = eval.filter(|(stage, _)| *stage == id).map(|(_, eval)| eval);
            stages.insert(id.into(), stage(id, checks, eval));
        }
    }
    stages.into()
}

/// The stage `id`, from those of `checks` that belong to it.
pub fn stage(id: &str, checks: &[Check], eval: Option<&Eval>) -> Value {
    let checks: Vec<&Check> = checks.iter().filter(|check| check.stage == id).collect();
    let passed = !checks.iter().any(|check| check.blocks()) && eval.is_none_or(|eval| eval.passed);
    let lines = checks.iter().map(|check| format!("  {} {}: {}", check.mark(), check.id, check.headline()));
    let summary: Vec<String> = lines.chain(eval.map(|eval| eval.summary.clone())).collect();
    let steps: Vec<Value> =
        checks.iter().map(|check| step(check)).chain(eval.map(|eval| eval_step(id, eval))).collect();
    let mut stage =
        json!({"id": id, "passed": passed, "any_failed": !passed, "summary": summary.join("\n"), "steps": steps});

    let (skips, answers): (Vec<&Check>, Vec<&Check>) = checks.iter().partition(|check| check.is_skip());
    if !answers.is_empty() {
        stage["coverage"] = answers.iter().map(|check| check.id.as_str()).collect::<Vec<_>>().join("+").into();
    }
    if !skips.is_empty() {
        stage["degraded"] = true.into();
        stage["skipped_steps"] = skips.iter().map(|check| check.id.as_str()).collect();
        stage["degradation_reason"] = skip_reasons(skips).into();
    }
    stage
}

/// `lint=why, tests=why`.
pub fn skip_reasons<'a>(skips: impl IntoIterator<Item = &'a Check>) -> String {
    skips.into_iter().map(|check| format!("{}={}", check.id, check.headline())).collect::<Vec<_>>().join(", ")
}

fn step(check: &Check) -> Value {
    let mut data = json!({"exit_code": check.exit_code});
    if let Some(command) = &check.command {
        data["command"] = command.as_str().into();
    }
    if check.is_skip() {
        data["skipped"] = true.into();
        data["skip_reason"] = check.headline().into();
    }
    let error = if check.state == CheckState::Missing { check.headline() } else { String::new() };
    let output = text::head_and_tail(&check.output, MAX_OUTPUT);
    json!({"id": check.id, "type": "script", "passed": !check.blocks(), "output": output, "error": error, "data": data})
}

/// The checks that [`stages`] has stored, with their output as far as it was kept.
pub fn checks(stages: &Value) -> Vec<Check> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let check = |stage: &str, step: &Value| Check {
        stage: stage.into(),
        id: text(&step["id"]).unwrap_or_default(),
        state: match (step["passed"] == true, step["data"]["skipped"] == true) {
            (true, false) => CheckState::Passed,
            (false, false) => CheckState::Failed,
            (true, true) => CheckState::Skipped,
            (false, true) => CheckState::Missing,
        },
        command: text(&step["data"]["command"]),
        exit_code: step["data"]["exit_code"].as_i64().and_then(|code| code.try_into().ok()),
        output: text(&step["output"]).unwrap_or_default(),
        truncated: false,
        reports: Vec::new(),
    };
    let stages = stages.as_object().into_iter().flatten();
    let steps = stages.flat_map(|(id, stage)| stage["steps"].as_array().into_iter().flatten().map(move |it| (id, it)));
    steps.filter(|(_, step)| step["type"] == "script").map(|(stage, step)| check(stage, step)).collect()
}

fn eval_step(id: &str, eval: &Eval) -> Value {
    let output = text::head_and_tail(&eval.summary, MAX_OUTPUT);
    json!({"id": id, "type": "ai_eval", "passed": eval.passed, "output": output, "error": "", "data": eval.data})
}
