//! The criteria in one issue as JSON: from beads, Backlog.md, `gh` or a GitHub event.

use anyhow::{Result, bail};
use serde_json::Value;

use super::{Imported, markdown};

/// The keys under which these tools put the issue itself.
const ENVELOPES: [&str; 4] = ["data", "task", "pull_request", "issue"];

pub fn criteria(document: &Value) -> Result<Imported> {
    match document.as_array().map(Vec::as_slice) {
        Some([only]) => return criteria(only),
        Some(issues) => bail!("it holds {} issues; give just one", issues.len()),
        None => {}
    }
    if let Some(inner) = ENVELOPES.iter().map(|key| &document[key]).find(|inner| inner.is_object() || inner.is_array())
    {
        return criteria(inner);
    }

    let text = |key: &str| document[key].as_str().unwrap_or_default().replace("\r\n", "\n");
    let mut imported = markdown::unheaded(&text("acceptance_criteria"))?;
    for key in ["acceptanceCriteria", "definitionOfDone"] {
        for row in document[key].as_array().into_iter().flatten() {
            let Some(criterion) = row["text"].as_str().or(row.as_str()) else { bail!("a row of {key} has no `text`") };
            imported.criteria.push(criterion.trim().into());
        }
    }
    for key in ["description", "body"] {
        let Imported { criteria, warnings } = markdown::criteria(&text(key), false)?;
        imported.criteria.extend(criteria);
        imported.warnings.extend(warnings);
    }
    Ok(imported)
}
