//! Gives every tool call an id that no other call of the conversation has.

use std::collections::HashSet;

use gitreins_core::model::Message;
use serde_json::Value;

pub(super) struct Ids {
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

    /// The id of `call`, an object, after replacing one that is missing or was used before.
    pub fn settle(&mut self, call: &mut Value) -> String {
        let mut id = call["id"].as_str().unwrap_or_default().to_owned();
        while id.trim().is_empty() || !self.taken.insert(id.clone()) {
            self.made_up += 1;
            // Nine letters and digits, the only form that Mistral's templates take.
            id = format!("call{:05}", self.made_up);
        }
        call["id"] = id.as_str().into();
        id
    }
}
