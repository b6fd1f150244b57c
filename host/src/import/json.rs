//! The criteria in one issue as JSON: from beads, Backlog.md, `gh` or a GitHub event.

use anyhow::{Context, Result, bail};
use gitreins_system::input;
use serde_json::Value;

use super::{Imported, markdown};

/// The keys under which these tools put the issue itself.
const ENVELOPES: [&str; 4] = ["data", "task", "pull_request", "issue"];
/// The fields that hold nothing but criteria, as one text or as rows.
const CRITERIA: [&str; 3] = ["acceptance_criteria", "acceptanceCriteria", "definitionOfDone"];
const BODIES: [&str; 2] = ["description", "body"];

pub fn criteria(document: &Value) -> Result<Imported> {
    match document.as_array().map(Vec::as_slice) {
        Some([only]) => return criteria(only),
        Some(issues) => bail!("it holds {} issues; give just one", issues.len()),
        None => {}
    }
    // GitHub's issue for a pull request has both a body and a `pull_request`, which holds only links.
    let is_issue = CRITERIA.iter().chain(&BODIES).any(|key| !document[key].is_null());
    let inner = ENVELOPES.iter().map(|key| &document[key]).find(|inner| inner.is_object() || inner.is_array());
    if let Some(inner) = inner.filter(|_| !is_issue) {
        return criteria(inner);
    }

    let mut imported = Imported::default();
    for key in CRITERIA.iter().chain(&BODIES) {
        let Imported { criteria, warnings } = field(key, &document[key]).with_context(|| format!("in `{key}`"))?;
        imported.criteria.extend(criteria);
        imported.warnings.extend(warnings);
    }
    Ok(imported)
}

fn field(key: &str, value: &Value) -> Result<Imported> {
    match value {
        Value::Null => Ok(Imported::default()),
        Value::String(text) if BODIES.contains(&key) => markdown::criteria(&input::decode(text.as_bytes())?, false),
        Value::String(text) => markdown::unheaded(&input::decode(text.as_bytes())?),
        Value::Array(rows) if CRITERIA.contains(&key) => {
            Ok(Imported { criteria: rows.iter().map(row).collect::<Result<_>>()?, warnings: Vec::new() })
        }
        _ => bail!("it is not text"),
    }
}

fn row(row: &Value) -> Result<String> {
    let text = row["text"].as_str().or(row.as_str()).context("a row has no `text`")?;
    Ok(input::decode(text.as_bytes())?.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
