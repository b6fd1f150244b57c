//! The JSON in a model's message, for a policy that gives it a meaning of its own.

use serde_json::Map;

use super::json::Value;
use super::message::Message;

/// Each object, or list of objects, outside the message's thinking. Numbers and booleans are text, and a key that has
/// two values holds a list. `None` if the message, or its last JSON, breaks off.
pub fn json_in(text: &str) -> Option<Vec<serde_json::Value>> {
    let message = Message::split(text, |value| Some(converted(value)));
    let is_whole = !message.unfinished && message.blocks.last().is_none_or(|block| block.whole);
    let values = message.blocks.into_iter().filter(|block| block.whole).map(|block| block.content).collect();
    is_whole.then_some(values)
}

pub(super) fn converted(value: &Value) -> serde_json::Value {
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
