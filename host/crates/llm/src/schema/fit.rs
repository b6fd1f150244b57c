//! Rewrites a schema to keep a provider's rules.

use serde_json::{Map, Value, json};

use super::{Rules, allows_null, has_type, requires, target};
use crate::json::items;

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// Keywords that say nothing to a model.
const UNREAD: [&str; 5] = ["$schema", "$id", "$comment", "$defs", "definitions"];
/// Keywords that give a value a shape which no provider enforces.
const UNENFORCED: [&str; 7] =
    ["not", "if", "prefixItems", "patternProperties", "dependentSchemas", "dependencies", "$dynamicRef"];
/// Keywords that give a value its shape, and that providers refuse beside a reference or a choice.
const SHAPING: [&str; 8] = ["properties", "required", "items", "enum", "const", "anyOf", "oneOf", "$ref"];

/// A schema within `rules` whose replies mean the same, or `None` if it has a part that they cannot express.
pub(crate) fn fit(root: &Value, rules: &Rules) -> Option<Value> {
    let fitter = Fitter { root, rules };
    let mut fitted = fitter.schema(root).filter(|fitted| fitted["type"] == "object")?;
    for (key, named) in DEFINITIONS.iter().filter_map(|key| Some((key, root[key].as_object()?))) {
        for (name, schema) in named {
            fitted[key][name] = fitter.schema(schema)?;
        }
    }
    (rules.allows_recursion || !is_recursive(root)).then_some(fitted)
}

struct Fitter<'a> {
    root: &'a Value,
    rules: &'a Rules,
}

impl Fitter<'_> {
    fn schema(&self, schema: &Value) -> Option<Value> {
        let mut rest = schema.as_object().filter(|all| !UNENFORCED.iter().any(|key| all.contains_key(*key)))?.clone();
        if let Some(parts) = rest.shift_remove("allOf") {
            let [Value::Object(only)] = items(&parts) else { return None };
            let is_new = only.iter().all(|(key, value)| rest.insert(key.clone(), value.clone()).is_none());
            return self.schema(&rest.into()).filter(|_| is_new);
        }
        let is_shaped = |rest: &Map<String, Value>| SHAPING.iter().any(|key| rest.contains_key(*key));
        if let Some(reference) = rest.shift_remove("$ref") {
            let is_named = matches!(
                reference.as_str()?.split('/').collect::<Vec<_>>()[..],
                ["#"] | ["#", "$defs" | "definitions", _]
            );
            target(&reference, self.root).filter(|_| is_named && !is_shaped(&rest))?;
            return Some(json!({"$ref": reference}));
        }
        let mut fitted = match rest.shift_remove("anyOf").or_else(|| rest.shift_remove("oneOf")) {
            Some(_) if is_shaped(&rest) => return None,
            Some(choices) => {
                json!({"anyOf": items(&choices).iter().map(|it| self.schema(it)).collect::<Option<Vec<_>>>()?})
            }
            None => self.typed(schema, &mut rest)?,
        };
        let mut description =
            Vec::from_iter(rest.shift_remove("description").and_then(|it| it.as_str().map(Into::into)));
        for (key, value) in rest.into_iter().filter(|(key, _)| !UNREAD.contains(&key.as_str())) {
            if fitted["anyOf"].is_null() && self.rules.constraints.contains(&key.as_str()) {
                fitted[key] = value;
            } else {
                description.push(format!("({key}: {value})"));
            }
        }
        if !description.is_empty() {
            fitted["description"] = description.join(" ").into();
        }
        Some(fitted)
    }

    /// The type and structure of `schema`, whose keywords it takes out of `rest`.
    fn typed(&self, schema: &Value, rest: &mut Map<String, Value>) -> Option<Value> {
        let values = schema.get("const").map(|only| vec![only.clone()]).or_else(|| schema["enum"].as_array().cloned());
        let kind = match (schema.get("type"), &values) {
            (Some(kind), _) => kind.clone(),
            (None, Some(values)) => type_of(values)?,
            (None, None) if schema["properties"].is_object() => "object".into(),
            (None, None) => schema.get("items").map(|_| "array")?.into(),
        };
        let mut fitted = json!({"type": kind});
        if let Some(values) = values {
            type_of(&values)?;
            fitted["enum"] = values.into();
        }
        if has_type(&fitted, "array") {
            fitted["items"] = self.schema(&schema["items"])?;
        }
        if has_type(&fitted, "object") {
            self.close(schema, &mut fitted)?;
        }
        let taken = ["type", "enum", "const", "items", "properties", "required", "additionalProperties"];
        rest.retain(|key, _| !taken.contains(&key.as_str()));
        Some(fitted)
    }

    /// Gives `fitted` the properties of `schema`, and no others. An object that is a map cannot be closed.
    fn close(&self, schema: &Value, fitted: &mut Value) -> Option<()> {
        let properties = schema["properties"].as_object().cloned().unwrap_or_default();
        let others = &schema["additionalProperties"];
        let is_listed = |name: &Value| name.as_str().is_some_and(|name| properties.contains_key(name));
        if others.is_object() || (properties.is_empty() && others != false) {
            return None;
        }
        items(&schema["required"]).iter().all(is_listed).then_some(())?;
        let (mut closed, mut required) = (Map::new(), Vec::new());
        for (name, original) in &properties {
            let (mut property, is_optional) = (self.schema(original)?, !requires(schema, name));
            if is_optional && self.rules.requires_all && !allows_null(original, self.root) {
                property = json!({"anyOf": [property, {"type": "null"}]});
            }
            required.extend((!is_optional || self.rules.requires_all).then_some(name.as_str()));
            closed.insert(name.clone(), property);
        }
        (fitted["properties"], fitted["required"]) = (closed.into(), required.into());
        fitted["additionalProperties"] = false.into();
        Some(())
    }
}

/// The type of an enumeration, unless it has a list or an object among its values.
fn type_of(values: &[Value]) -> Option<Value> {
    let mut names = Vec::new();
    for value in values {
        let name = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(_) | Value::Object(_) => return None,
        };
        names.extend((!names.contains(&name)).then_some(name));
    }
    Some(if let [only] = names[..] { only.into() } else { names.into() })
}

/// Whether following references can go on for ever.
fn is_recursive(root: &Value) -> bool {
    let mut open: Vec<(&Value, Vec<&Value>)> = Vec::new();
    for reference in references(root) {
        if !open.iter().any(|(known, _)| *known == reference) {
            open.push((reference, target(reference, root).map(references).unwrap_or_default()));
        }
    }
    // A reference ends once all those in its target do. Any that are left lie on a cycle, or lead to one.
    while let Some(ended) =
        open.iter().position(|(_, within)| !within.iter().any(|inner| open.iter().any(|(known, _)| known == inner)))
    {
        open.swap_remove(ended);
    }
    !open.is_empty()
}

fn references(schema: &Value) -> Vec<&Value> {
    match schema {
        Value::Array(parts) => parts.iter().flat_map(references).collect(),
        Value::Object(parts) => parts
            .get("$ref")
            .filter(|it| it.is_string())
            .into_iter()
            .chain(parts.values().flat_map(references))
            .collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{ANTHROPIC, AZURE, GEMINI, OPENAI};
    use super::*;

    fn with(property: Value) -> Value {
        json!({"type": "object", "properties": {"a": property}, "required": ["a"], "additionalProperties": false})
    }

    #[test]
    fn a_constraint_is_enforced_or_else_described() {
        let list = |item: Value| json!({"type": "array", "items": item, "maxItems": 2});
        let asked = with(list(json!({"type": "string", "description": "A path.", "maxLength": 9})));
        let described = json!({"type": "string", "description": "A path. (maxLength: 9)"});
        assert_eq!(fit(&asked, &OPENAI), Some(asked.clone()));
        assert_eq!(fit(&asked, &GEMINI), Some(with(list(described.clone()))));
        for rules in [&ANTHROPIC, &AZURE] {
            let expected = with(json!({"type": "array", "items": described, "description": "(maxItems: 2)"}));
            assert_eq!(fit(&asked, rules), Some(expected));
        }
    }

    #[test]
    fn objects_are_closed_and_keep_their_order_and_names_that_look_like_keywords() {
        let asked = json!({"$schema": "x", "required": ["not"], "properties": {
            "not": {"const": 1}, "maxItems": {"type": "string"}, "b": {"enum": ["x", null]},
        }});
        let (not, b) =
            (json!({"type": "integer", "enum": [1]}), json!({"type": ["string", "null"], "enum": ["x", null]}));
        let closed = |optional: Value, required: Value| {
            let properties = json!({"not": not, "maxItems": optional, "b": b});
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let strict = closed(json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!(["not", "maxItems", "b"]));
        assert_eq!(fit(&asked, &OPENAI).unwrap().to_string(), strict.to_string());
        assert_eq!(fit(&asked, &ANTHROPIC), Some(closed(json!({"type": "string"}), json!(["not"]))));
    }

    #[test]
    fn choices_and_references_are_fitted_within() {
        let mut asked = with(json!({"oneOf": [{"allOf": [{"$ref": "#/$defs/n"}], "title": "N"}, {"type": "null"}]}));
        asked["$defs"]["n"] = json!({"type": "integer", "minimum": 1});
        let mut expected = with(json!({"anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}));
        expected["$defs"]["n"] = json!({"type": "integer", "description": "(minimum: 1)"});
        assert_eq!(fit(&asked, &ANTHROPIC), Some(expected));

        asked["$defs"]["n"] = json!({"type": "array", "items": {"$ref": "#/$defs/n"}});
        assert!(fit(&asked, &OPENAI).is_some() && fit(&asked, &ANTHROPIC).is_none());
    }

    #[test]
    fn a_schema_is_never_narrowed_to_one_that_forbids_the_answer() {
        for property in [
            json!({}),
            json!(true),
            json!({"type": "object"}),
            json!({"type": "object", "additionalProperties": {"type": "string"}}),
            json!({"properties": {"b": {"type": "string"}}, "required": ["c"]}),
            json!({"type": "array"}),
            json!({"enum": [[1]]}),
            json!({"type": "string", "not": {"const": ""}}),
            json!({"allOf": [{"type": "string"}, {"minLength": 1}]}),
            json!({"$ref": "https://a.example/schema"}),
            json!({"$ref": "#/$defs/absent"}),
        ] {
            assert_eq!(fit(&with(property.clone()), &OPENAI), None, "{property}");
        }
        assert_eq!(fit(&json!({"type": "string"}), &OPENAI), None);
    }
}
