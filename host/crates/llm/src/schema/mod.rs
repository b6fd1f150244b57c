//! A policy's JSON Schema in the part of that language which a provider enforces.

mod fit;
mod nulls;

pub(super) use fit::fit;
pub(super) use nulls::without_added_nulls;
use serde_json::Value;

/// The schemas that a provider takes. All of them want closed objects, and know `anyOf` but not `oneOf`.
#[derive(Debug, PartialEq)]
pub(super) struct Rules {
    /// The constraints that it enforces. Any other is told to the model in a description.
    constraints: &'static [&'static str],
    /// Whether every property must be required, so that an optional one becomes one that may be null.
    requires_all: bool,
    allows_recursion: bool,
    /// Whether it takes any other schema as a hint, and does not refuse it.
    pub takes_hints: bool,
}

/// OpenAI's strict mode, which is also the safest form for the servers that imitate it.
pub(super) const OPENAI: Rules = Rules {
    constraints: &[
        "minItems",
        "maxItems",
        "minLength",
        "maxLength",
        "pattern",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
    ],
    requires_all: true,
    allows_recursion: true,
    takes_hints: true,
};
pub(super) const AZURE: Rules = Rules { constraints: &[], ..OPENAI };
pub(super) const GEMINI: Rules =
    Rules { constraints: &["minItems", "maxItems", "minimum", "maximum"], requires_all: false, ..OPENAI };
pub(super) const ANTHROPIC: Rules =
    Rules { constraints: &[], requires_all: false, allows_recursion: false, takes_hints: false };

/// How a request holds the reply to a schema.
#[derive(Debug, PartialEq)]
pub(super) enum ReplyForm {
    /// The server gets this schema. One that is not strict is only a hint.
    Schema { schema: Value, is_strict: bool },
    /// The server ensures a JSON object, and the prompt gives the schema.
    JsonObject,
}

/// What a `$ref` within `root` points to.
fn target<'a>(reference: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

/// Adds `schema` to `found`, with each schema that its references and combinations lead to.
fn gather<'a>(schema: &'a Value, root: &'a Value, found: &mut Vec<&'a Value>) {
    let mut waiting = vec![schema];
    while let Some(schema) = waiting.pop() {
        if !found.iter().any(|known| std::ptr::eq(*known, schema)) {
            found.push(schema);
            waiting.extend(["anyOf", "oneOf", "allOf"].iter().flat_map(|key| crate::json::items(&schema[key])));
            waiting.extend(target(&schema["$ref"], root));
        }
    }
}

fn allows_null(schema: &Value, root: &Value) -> bool {
    let mut alternatives = Vec::new();
    gather(schema, root, &mut alternatives);
    alternatives.iter().any(|schema| match (schema.get("const"), schema["enum"].as_array()) {
        (Some(only), _) => only.is_null(),
        (None, Some(values)) => values.contains(&Value::Null),
        (None, None) => has_type(schema, "null"),
    })
}

fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || crate::json::items(&schema["type"]).iter().any(|kind| kind == name)
}

fn requires(schema: &Value, property: &str) -> bool {
    crate::json::items(&schema["required"]).iter().any(|name| name == property)
}
