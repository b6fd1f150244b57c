//! Reads tool calls, and leaves them in a form that servers take back.

use std::collections::HashSet;

use gitreins_core::model::{Call, Message};
use serde_json::{Map, Value};

/// Stands in the history for the name of a call that had none.
pub(super) const UNNAMED: &str = "unnamed";

/// Gives every call an id that no other call of the conversation has.
pub(crate) struct Ids {
    taken: HashSet<String>,
    made_up: usize,
}

impl Ids {
    pub fn after(messages: &[Message]) -> Ids {
        let taken = messages.iter().filter_map(|message| match message {
            Message::ToolResult { id, .. } => Some(id.clone()),
            Message::User(_) | Message::Assistant(_) => None,
        });
        Ids { taken: taken.collect(), made_up: 0 }
    }

    /// The id in `field`, after replacing one that is missing or was used before.
    pub(super) fn settle(&mut self, field: &mut Value) -> String {
        let mut id = field.as_str().unwrap_or_default().to_owned();
        while id.trim().is_empty() || !self.taken.insert(id.clone()) {
            self.made_up += 1;
            // Nine letters and digits, the only form that Mistral's templates take.
            id = format!("call{:05}", self.made_up);
        }
        *field = id.as_str().into();
        id
    }
}

/// The name in `field`, after replacing one that is missing.
pub(super) fn settle_name(field: &mut Value) -> String {
    let name = field.as_str().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(UNNAMED).to_owned();
    *field = name.as_str().into();
    name
}

/// Arguments as text, whether they came as text or as an object.
pub(super) fn arguments(value: &Value) -> String {
    match value {
        Value::String(text) if !text.trim().is_empty() => text.clone(),
        Value::String(_) | Value::Null => "{}".to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn are_intact(arguments: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(arguments).is_ok()
}

/// Reads an object with a `name` and `arguments`, as OpenAI's formats have.
pub(super) fn repair_function(id: String, function: &mut Value) -> Call {
    let (name, arguments) = (settle_name(&mut function["name"]), arguments(&function["arguments"]));
    // llama.cpp and Ollama refuse every later request once broken arguments are in the history.
    function["arguments"] = if are_intact(&arguments) { arguments.as_str() } else { "{}" }.into();
    Call { id, name, arguments }
}
