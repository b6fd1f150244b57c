//! Brings what an earlier release stored up to today's form, in memory. No file is rewritten.

use serde_json::Value;

use crate::run::{Entry, Event};

/// Version 1 did not say which step left which file. Its `last_line` lists those that the model wrote by name, so each
/// goes to the first call that names it.
pub(super) fn journal_from_1(entries: &mut [Entry], last_line: &str) {
    let last: Value = serde_json::from_str(last_line).unwrap_or_default();
    let planted = last["event"]["closed"]["planted"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut unplaced: Vec<String> = planted.map(String::from).collect();
    let mut calls = Vec::new().into_iter();
    for entry in entries {
        match &entry.event {
            _ if unplaced.is_empty() => return,
            Event::Replied { reply, .. } => calls = reply.calls.clone().into_iter(),
            Event::Answered(answer) => {
                let Some(call) = calls.next().filter(|_| answer.exit_code.is_some()) else { continue };
                let arguments = serde_json::from_str::<Value>(&call.arguments).unwrap_or_default();
                let texts = || arguments.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
                entry.created.extend(unplaced.extract_if(.., |path| texts().any(|text| text.contains(path.as_str()))));
            }
            _ => {}
        }
    }
}
