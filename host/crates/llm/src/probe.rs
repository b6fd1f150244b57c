//! Finds out what a model can do, by asking it for one tool call.

use std::time::Duration;

use anyhow::{Result, anyhow};
use gitreins_core::model::{Finish, Message, ToolSpec};
use serde_json::json;

use super::client::Client;
use super::endpoint::Endpoint;
use super::explain;
use super::fault::{Fault, Kind};
use super::json::parse;
use super::request::Prompt;

/// Long enough for a local server to load its model.
const TIMEOUT: Duration = Duration::from_secs(180);
/// Leaves a reasoning model room to think before its call.
const REPLY_TOKENS: u64 = 4096;
const PATH: &str = "notes.txt";

/// What a model showed.
pub struct Probed {
    /// The wire format that got the answer.
    pub format: &'static str,
    /// Why there was no proper tool call, if there was none.
    pub no_call: Option<&'static str>,
    /// The tokens that its window holds, if the server says.
    pub window: Option<u64>,
    /// What was given up to suit the server.
    pub warnings: Vec<String>,
}

/// Adapts to the server as a run would, but waits out no fault.
pub async fn probe(endpoint: Endpoint) -> Result<Probed> {
    let limit = endpoint.timeout.unwrap_or(TIMEOUT);
    let mut client = Client::new(endpoint, None)?;
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let tools = [ToolSpec { name: "read_file", description: "Read a file.", parameters }];
    let messages = [Message::User(format!("Call the read_file tool for {PATH}. Say nothing else."))];
    let prompt = Prompt { system: "", messages: &messages, tools: &tools, reply_tokens: REPLY_TOKENS, schema: None };
    let asked = async {
        loop {
            match client.ask_and_adapt(&prompt, &|_| ()).await {
                Err(fault) if client.last_resort(&fault).is_some() => {}
                answer => return answer,
            }
        }
    };
    let timed_out = |_| Err(Fault::new(Kind::TimedOut, format!("no answer in {limit:?}")));
    let answer = tokio::time::timeout(limit, asked).await.unwrap_or_else(timed_out);
    let reply = answer.map_err(|fault| anyhow!(explain::message(&client.endpoint, &client.url(), &fault, "")))?;

    let names_the_file = |arguments| parse(arguments)["path"].as_str().is_some_and(|path| path.ends_with(PATH));
    let no_call = match reply.calls.first() {
        Some(call) if call.name == tools[0].name && names_the_file(&call.arguments) => None,
        Some(_) => Some("the model made a wrong call"),
        None if client.dialect.fit(&prompt).tools.is_empty() => Some("the server refuses tools"),
        None if reply.finish == Finish::Length => Some("the model ran out of tokens before any call"),
        None => Some("the model answered in words"),
    };
    let (format, window) = (client.dialect.format.name(), client.window().await);
    Ok(Probed { format, no_call, window, warnings: client.take_report().warnings })
}
