//! The criteria in one issue or pull request as JSON: from beads, Backlog.md, `gh`, GitHub or GitLab.

use anyhow::{Context, Result, bail};
use gitreins_system::input;
use serde_json::Value;

use super::markdown::{self, Document};
use super::{Imported, wording};

/// The keys under which these tools put the issue itself.
const ENVELOPES: [&str; 4] = ["data", "task", "pull_request", "issue"];
/// The fields that hold nothing but criteria, as one text or as rows.
const CRITERIA: [&str; 3] = ["acceptance_criteria", "acceptanceCriteria", "definitionOfDone"];
const BODIES: [&str; 2] = ["description", "body"];
/// The issues that a pull request closes, as their API gives them, or with an `error` in place of one.
const CLOSES: &str = "closes";
/// GitHub's names for the authors who belong to a project.
const INSIDERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

pub fn criteria(document: &Value) -> Result<Imported> {
    match document.as_array().map(Vec::as_slice) {
        Some([only]) => return criteria(only),
        Some(issues) => bail!("it holds {} issues; give just one", issues.len()),
        None => {}
    }
    // GitHub's issue for a pull request has both a body and a `pull_request`, which holds only links.
    let is_issue = CRITERIA.iter().chain(&BODIES).chain([&CLOSES]).any(|key| !document[key].is_null());
    let inner = ENVELOPES.iter().map(|key| &document[key]).find(|inner| inner.is_object() || inner.is_array());
    if let Some(inner) = inner.filter(|_| !is_issue) {
        return criteria(inner);
    }

    let mut imported = stated(document)?;
    let (has_own, closed) = (!imported.criteria.is_empty(), document[CLOSES].as_array());
    let needs_issues = !has_own || bodies(document)?.iter().any(Document::has_only_a_definition_of_done);
    for issue in closed.into_iter().flatten() {
        let name = name_of(issue);
        if needs_issues {
            imported.add(of_closed(issue, &name).with_context(|| format!("it closes {name}"))?.found_in(&name));
        } else {
            imported.warnings.push(format!("{name} is left out, since the body has criteria of its own"));
        }
    }
    if !has_own {
        for body in bodies(document)? {
            imported.add(body.test_plan()?);
            imported.warnings.extend(body.unread_issue().filter(|_| closed.is_none()));
        }
    }
    Ok(imported)
}

/// What an issue itself gives as its criteria.
fn stated(issue: &Value) -> Result<Imported> {
    let mut imported = Imported::default();
    for key in CRITERIA.iter().chain(&BODIES) {
        imported.add(field(key, &issue[key]).with_context(|| format!("in `{key}`"))?);
    }
    Ok(imported)
}

fn name_of(issue: &Value) -> String {
    match (issue["reference"].as_str(), issue["number"].as_u64().or(issue["iid"].as_u64())) {
        (Some(reference), _) => reference.split_whitespace().collect(),
        (None, Some(number)) => format!("#{number}"),
        (None, None) => "an issue".into(),
    }
}

/// The criteria of an issue that a pull request closes, or else one that quotes its text.
fn of_closed(issue: &Value, name: &str) -> Result<Imported> {
    if let Some(error) = issue["error"].as_str() {
        bail!("that issue cannot be read: {error}");
    }
    // A criterion can run a command, and an issue's author can edit it at any time.
    let is_outsiders = issue["author_association"].as_str().is_some_and(|author| !INSIDERS.contains(&author));
    let mut imported = if is_outsiders { Imported::default() } else { stated(issue)? };
    if imported.criteria.is_empty() {
        let title = row(&issue["title"]).context("that issue has no title")?;
        let text: Vec<_> = bodies(issue)?.iter().map(Document::text).filter(|text| !text.is_empty()).collect();
        let text = wording::quoted(&[vec![title], text].concat().join(" — "));
        imported.criteria.push(format!("The change does what {name} asks for: {text}"));
    }
    Ok(imported)
}

fn bodies(issue: &Value) -> Result<Vec<Document>> {
    let texts = BODIES.iter().filter_map(|key| issue[key].as_str());
    texts.map(|text| Document::parse(&input::decode(text.as_bytes())?)).collect()
}

fn field(key: &str, value: &Value) -> Result<Imported> {
    match value {
        Value::Null => Ok(Imported::default()),
        Value::String(text) if BODIES.contains(&key) => {
            Document::parse(&input::decode(text.as_bytes())?)?.criteria(false)
        }
        Value::String(text) => markdown::unheaded(&input::decode(text.as_bytes())?),
        Value::Array(rows) if CRITERIA.contains(&key) => {
            Ok(Imported { criteria: rows.iter().map(row).collect::<Result<_>>()?, ..Imported::default() })
        }
        _ => bail!("it is not text"),
    }
}

fn row(row: &Value) -> Result<String> {
    let text = row["text"].as_str().or(row.as_str()).context("a row has no `text`")?;
    Ok(input::decode(text.as_bytes())?.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}
