//! Guards, commands and tool calls as the steps that policies see.

use crate::check::{Check, CheckState};
use crate::model;
use crate::model_test::ModelTest;
use crate::policy::{Call, Claim, Facts, Origin, Step, StepState};
use crate::tool::{ToolCall, ToolResult, ToolState};

pub fn call(facts: &Facts, call: &model::Call, parsed: &Result<ToolCall, String>) -> Call {
    let command = match parsed {
        _ if facts.is_run_test(&call.name) => ModelTest::parse(&call.arguments).ok().map(|test| test.command),
        Ok(ToolCall::Run { command }) => Some(command.clone()),
        _ => None,
    };
    Call { tool: call.name.clone(), arguments: call.arguments.clone(), command }
}

fn shell_call(tool: &str, command: Option<&str>) -> Call {
    let arguments = command.map_or_else(|| serde_json::json!({}), |command| serde_json::json!({"cmd": command}));
    Call { tool: tool.into(), arguments: arguments.to_string(), command: command.map(String::from) }
}

fn step(origin: Origin, turn: u32, call: Call, answer: &ToolResult) -> Step {
    let state = match answer.state {
        ToolState::OtherTree => {
            return step(
                origin,
                turn,
                call,
                &ToolResult::error("it did not run on the judged tree, and is no evidence"),
            );
        }
        ToolState::Done => StepState::Done,
        ToolState::Error => StepState::Error,
        ToolState::Refused => StepState::Refused,
        ToolState::TimedOut | ToolState::Lost => StepState::Unfinished,
    };
    let ToolResult { exit_code, output, truncated, .. } = answer.clone();
    Step { origin, turn, call, state, exit_code, output, truncated }
}

pub fn of_command(command: &str, answer: &ToolResult) -> Step {
    step(Origin::Criteria, 0, shell_call("run_command", Some(command)), answer)
}

pub fn of_guard(check: &Check) -> Step {
    let ran = matches!(check.state, CheckState::Passed | CheckState::Failed);
    Step {
        origin: Origin::Guard,
        turn: 0,
        call: shell_call(&check.id, check.command.as_deref()),
        state: if ran { StepState::Done } else { StepState::Skipped },
        exit_code: check.exit_code.filter(|_| ran),
        output: check.output.clone(),
        truncated: check.truncated,
    }
}

/// Adds an answered call of the model, and the finding that it records, if any.
pub fn add_call(facts: &mut Facts, asked: &model::Call, answer: &ToolResult, turn: u32) {
    let parsed = ToolCall::parse(asked, facts.criteria().len());
    let call = call(facts, asked, &parsed);
    facts.steps.push(step(Origin::Model, turn, call, answer));
    if let (Ok(ToolCall::Record { criterion, status, detail }), ToolState::Done) = (parsed, answer.state) {
        facts.claims.push(Claim { criterion, status, detail, turn });
    }
}
