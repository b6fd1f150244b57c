//! The tools' names and descriptions, and the way from a call to its code.

use anyhow::Result;
use gitreins_core::text;
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, JsonObject, Tool, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use rmcp::schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::call::{Call, blocking};
use super::{Offer, ToolReply, guard, judging, settings, tasks};
use crate::secrets;

const MAX_ERROR_BYTES: usize = 1_000;
/// gitreins's tools that have nothing to do with judging.
const ELSEWHERE: [&str; 5] = ["commit", "propagate", "repo.init", "quality.status", "context.resolve"];

pub fn list(offer: Offer) -> Vec<Tool> {
    let offered = |mut tool: Tool| {
        if offer == Offer::JudgeOnly && tool.name == "judge.evaluate" {
            tool.input_schema = schema::<judging::EvaluateOwn>().into();
        }
        tool.description = tool.description.map(|description| offer.spell(&description).into());
        tool.name = offer.name(&tool.name).into();
        tool
    };
    all().into_iter().filter(|tool| offer.has(&tool.name)).map(offered).collect()
}

fn all() -> Vec<Tool> {
    let reading = |tool: Tool| tool.with_annotations(ToolAnnotations::new().read_only(true));
    vec![
        tool::<tasks::Create>("task.create", "Add a task with its acceptance criteria."),
        tool::<tasks::Named>(
            "task.start",
            "Set a task in progress. The present commit becomes the base of its change.",
        ),
        reading(tool::<tasks::Named>("task.get", "Show one task.")),
        reading(tool::<tasks::List>("task.list", "List the tasks.")),
        tool::<tasks::Named>(
            "task.complete",
            "Judge a task in a background job, and mark it complete if it passes. Poll judge.status for the verdict.",
        ),
        tool::<tasks::Named>("task.delete", "Remove a task. Its verdicts stay in the history."),
        tool::<judging::Evaluate>(
            "judge.evaluate",
            "Judge a task without changing its status, or the branch if there is no task. Gives a job to poll with judge.status, or with `wait` the verdict.",
        ),
        reading(tool::<judging::Poll>(
            "judge.status",
            "Show a job. `complete` means that there is a verdict; `result.passed` says which.",
        )),
        tool::<guard::Run>("guard.run", "Check the change for secrets, lint and failing tests, without a model."),
        reading(tool::<tasks::Lint>(
            "criteria.lint",
            "Find criteria that a judge cannot finish checking, and suggest rewrites. It asks no model.",
        )),
        tool::<settings::Configure>(
            "configure",
            "Change the model or the caps for this server's later jobs. A new base_url needs its own key.",
        ),
    ]
}

fn tool<Arguments: JsonSchema>(name: &'static str, description: &'static str) -> Tool {
    Tool::new(name, description, schema::<Arguments>())
}

fn schema<Arguments: JsonSchema>() -> JsonObject {
    // Some clients cannot follow references.
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Arguments>();
    let schema = schema.ensure_object();
    schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title"));
    std::mem::take(schema)
}

/// The outer error is a fault in the request, and the inner one a tool's failure.
pub async fn call(name: &str, arguments: JsonObject, mut call: Call) -> Result<Result<ToolReply>, ErrorData> {
    let given = Given { tool: name, arguments };
    let offer = call.client.offer;
    Ok(match &*offer.tool(name) {
        tool if !offer.has(tool) => {
            return Err(fault(ErrorCode::METHOD_NOT_FOUND, &format!("Unknown tool: {name}; this server only judges")));
        }
        "judge.evaluate" if offer == Offer::JudgeOnly => judging::evaluate_own(given.parse()?, call).await,
        "task.create" => briefly(tasks::create, given.parse()?).await,
        "task.start" => briefly(tasks::start, given.parse()?).await,
        "task.get" => briefly(tasks::get, given.parse()?).await,
        "task.list" => briefly(tasks::list, given.parse()?).await,
        "task.delete" => briefly(tasks::delete, given.parse()?).await,
        "criteria.lint" => briefly(tasks::lint, given.parse()?).await,
        "judge.status" => briefly(judging::status, given.parse()?).await,
        "task.complete" => judging::complete(given.parse()?, call).await,
        "judge.evaluate" => judging::evaluate(given.parse()?, call).await,
        "guard.run" => guard::run(given.parse()?, call.step_aside()).await,
        "configure" => call.settings.configure(given.parse()?).map(ToolReply::Done),
        _ => {
            let hint =
                if ELSEWHERE.contains(&name) { "; it is one of gitreins's that are no part of judging" } else { "" };
            return Err(fault(ErrorCode::METHOD_NOT_FOUND, &format!("Unknown tool: {name}{hint}")));
        }
    })
}

async fn briefly<A: Send + 'static>(tool: fn(A) -> Result<Value>, arguments: A) -> Result<ToolReply> {
    blocking(move || tool(arguments)).await.map(ToolReply::Done)
}

struct Given<'a> {
    tool: &'a str,
    arguments: JsonObject,
}

impl Given<'_> {
    fn parse<A: DeserializeOwned>(mut self) -> Result<A, ErrorData> {
        // Models write null for what they leave out.
        self.arguments.retain(|_, value| !value.is_null());
        serde_json::from_value(self.arguments.into())
            .map_err(|error| fault(ErrorCode::INVALID_PARAMS, &format!("bad arguments for {}: {error}", self.tool)))
    }
}

fn fault(code: ErrorCode, message: &str) -> ErrorData {
    ErrorData::new(code, text::clip(&secrets::redact(message), MAX_ERROR_BYTES).into_owned(), None)
}
