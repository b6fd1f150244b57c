//! Gives a reply in strict mode the shape that its policy asked for.

use serde_json::Value;

use super::{allows_null, gather, requires};

/// `text` without the nulls that stand for optional properties of `schema`. `None` if it is to stay as it is.
pub(crate) fn without_added_nulls(text: &str, schema: &Value) -> Option<String> {
    let written: Value = serde_json::from_str(text).ok()?;
    // Parsing drops a repeated key, and with it a contradiction that the policy must see.
    let is_whole = written.to_string().matches(':').count() == text.matches(':').count();
    let mut reply = written.clone();
    remove(&mut reply, &[schema], schema);
    (is_whole && reply != written).then(|| reply.to_string())
}

/// `value` fits one of `schemas`.
fn remove(value: &mut Value, schemas: &[&Value], root: &Value) {
    let mut alternatives = Vec::new();
    schemas.iter().for_each(|schema| gather(schema, root, &mut alternatives));
    match value {
        Value::Array(items) => {
            let schemas: Vec<_> = alternatives.iter().filter_map(|schema| schema.get("items")).collect();
            items.iter_mut().for_each(|item| remove(item, &schemas, root));
        }
        Value::Object(fields) => fields.retain(|name, field| {
            let schemas: Vec<_> = alternatives.iter().filter_map(|schema| schema["properties"].get(name)).collect();
            remove(field, &schemas, root);
            let is_optional = |schema: &&Value| schema["properties"].get(name).is_some() && !requires(schema, name);
            !field.is_null() || !alternatives.iter().any(is_optional) || schemas.iter().any(|it| allows_null(it, root))
        }),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_nulls_that_the_policy_did_not_ask_for_go() {
        let case = json!({"properties": {"raises": {"type": "string"}, "returns": {"type": ["string", "null"]}}});
        let schema = json!({"properties": {"cases": {"items": {"$ref": "#/$defs/case"}}}, "$defs": {"case": case}});
        let cleaned = |text| without_added_nulls(text, &schema);
        let reply = r#"{"cases": [{"returns": null, "raises": null, "other": null}]}"#;
        assert_eq!(cleaned(reply).unwrap(), r#"{"cases":[{"returns":null,"other":null}]}"#);
        for text in [r#"{"cases": []}"#, r#"{"cases": null, "status": "FAIL", "status": "PASS"}"#, "null and more"] {
            assert_eq!(cleaned(text), None, "{text}");
        }
    }
}
