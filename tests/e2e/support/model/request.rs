//! A request as the model received it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::time::Instant;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// How many requests came before it since the script was set.
    pub index: usize,
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// The body's length in bytes.
    pub size: usize,
    pub arrived: Instant,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Chat,
    Responses,
    Anthropic,
}

impl Request {
    /// Reads the next request of a connection, or `None` once the client has hung up.
    pub fn read(connection: &mut impl BufRead) -> Option<Request> {
        let mut lines = connection.lines().map_while(Result::ok);
        let path = lines.next()?.split(' ').nth(1)?.to_owned();
        let headers: BTreeMap<_, _> = lines
            .map_while(|line| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())))
            .collect();
        let size = headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?;
        let mut body = vec![0; size];
        connection.read_exact(&mut body).ok()?;
        let arrived = Instant::now();
        let body = if size == 0 { Value::Null } else { serde_json::from_slice(&body).ok()? };
        Some(Request { index: 0, path, headers, body, size, arrived })
    }

    pub fn messages(&self) -> &[Value] {
        list(&self.body[if self.format() == Format::Responses { "input" } else { "messages" }])
    }

    /// The text of the last message, such as a nudge, or a tool's result without its `[step N]`.
    pub fn last_text(&self) -> String {
        self.messages().last().map(text_of).map(without_its_number).unwrap_or_default()
    }

    /// The text of every tool result in the conversation, oldest first, without its `[step N]`.
    pub fn tool_results(&self) -> Vec<String> {
        self.numbered_results().into_iter().map(without_its_number).collect()
    }

    /// The same, as the model reads them.
    pub fn numbered_results(&self) -> Vec<String> {
        self.messages().iter().flat_map(results).map(text_of).collect()
    }

    /// Whether `text` is part of any string in the body.
    pub fn mentions(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    pub(super) fn format(&self) -> Format {
        match self.path.rsplit('/').next() {
            Some("messages") => Format::Anthropic,
            Some("responses") => Format::Responses,
            _ => Format::Chat,
        }
    }

    /// Whether each call has an id of its own and exactly one result, straight after it.
    pub(super) fn calls_are_paired(&self) -> bool {
        if self.format() == Format::Responses {
            let ids =
                |kind| self.messages().iter().filter(move |item| item["type"] == kind).map(|item| &item["call_id"]);
            return ids("function_call").eq(ids("function_call_output"));
        }
        let mut open = BTreeSet::new();
        for message in self.messages() {
            let answered = results(message)
                .all(|result| open.remove(&result["tool_call_id"].as_str().or(result["tool_use_id"].as_str())));
            if !answered || (message["role"] != "tool" && !open.is_empty()) {
                return false;
            }
            let mut calls = list(&message["tool_calls"]).iter().chain(blocks(message, "tool_use"));
            if !calls.all(|call| call["id"].as_str().is_some_and(|id| !id.is_empty() && open.insert(Some(id)))) {
                return false;
            }
        }
        open.is_empty()
    }
}

fn without_its_number(result: String) -> String {
    let rest = result.strip_prefix("[step ").and_then(|rest| rest.split_once("] "));
    rest.map_or(result.as_str(), |(_, text)| text).to_owned()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn blocks<'a>(message: &'a Value, kind: &'static str) -> impl Iterator<Item = &'a Value> {
    list(&message["content"]).iter().filter(move |block| block["type"] == kind)
}

fn results(message: &Value) -> impl Iterator<Item = &Value> {
    (message["role"] == "tool" || message["type"] == "function_call_output")
        .then_some(message)
        .into_iter()
        .chain(blocks(message, "tool_result"))
}

fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        Value::Object(block) => {
            ["text", "content", "output"].iter().find_map(|field| block.get(*field)).map(text_of).unwrap_or_default()
        }
        _ => String::new(),
    }
}
