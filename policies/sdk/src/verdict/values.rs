//! The JSON in a model's message, for a policy that gives it a meaning of its own.

use serde_json::Map;

use super::json::Value;
use super::message::Message;
use super::quoted::Shown;
use crate::Run;

/// What a message holds outside its thinking.
pub struct Found {
    /// Each object, or list of objects. Numbers and booleans are text, and a key that has two values holds a list.
    pub values: Vec<serde_json::Value>,
    /// What follows the last of them.
    pub tail: String,
}

/// `None` if the message, or its last JSON, breaks off.
pub fn json_in(text: &str) -> Option<Found> {
    find(text, |_| true)
}

/// As [`json_in`], without JSON that the model may have copied from the task, the diff or a tool's output.
pub fn own_json_in(run: &dyn Run, text: &str) -> Option<Found> {
    let shown = Shown::new(run);
    find(text, |value| !shown.holds(&value.flattened()))
}

fn find(text: &str, is_wanted: impl Fn(&Value) -> bool) -> Option<Found> {
    let message = Message::split(text, |value| is_wanted(value).then(|| converted(value)));
    let is_whole = !message.unfinished && message.blocks.last().is_none_or(|block| block.whole);
    let values = message.blocks.into_iter().filter(|block| block.whole).map(|block| block.content).collect();
    is_whole.then_some(Found { values, tail: message.tail })
}

fn converted(value: &Value) -> serde_json::Value {
    match value {
        Value::Null => serde_json::Value::Null,
        Value::Text(text) => text.as_str().into(),
        Value::List(values) => values.iter().map(converted).collect(),
        Value::Object(members) => {
            let mut object = Map::new();
            for (key, value) in members {
                let (key, value) = (key.to_lowercase(), converted(value));
                let value = match object.remove(&key) {
                    Some(earlier) if earlier != value => serde_json::json!([earlier, value]),
                    _ => value,
                };
                object.insert(key, value);
            }
            object.into()
        }
    }
}
