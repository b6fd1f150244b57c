//! Reads what gitreins meant by a verdict, in any of the shapes that its versions wrote.

use gitreins_core::finding::{Item, Outcome, Status};
use serde_json::Value;

/// How gitreins's summary begins when it had no verdict, and our code for that.
const CUT_SHORT: [(&str, &str); 3] =
    [("Cap exceeded", "cap"), ("Partial verdict", "cap"), ("Evaluator error", "provider_error")];
/// The detail with which 0.14 fails a criterion that it never reached.
const NEVER_REACHED: &str = "Not verified — evaluation terminated";

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn criteria(verdict: &Value) -> Vec<String> {
    list(&verdict["task_criteria"]).iter().map(text).collect()
}

fn stages(verdict: &Value) -> impl Iterator<Item = &Value> {
    verdict["stages"].as_object().into_iter().flat_map(|stages| stages.values())
}

fn steps(verdict: &Value) -> impl Iterator<Item = &Value> {
    stages(verdict).flat_map(|stage| list(&stage["steps"]))
}

fn evaluations(verdict: &Value) -> impl Iterator<Item = &Value> {
    steps(verdict).filter(|step| step["type"] == "ai_eval")
}

/// From the top level, else from the steps' data, else from their text.
pub fn items(verdict: &Value) -> Vec<Item> {
    if let rows @ [_, ..] = list(&verdict["items"]) {
        return rows.iter().map(item).collect();
    }
    let criteria = criteria(verdict);
    let mut items = Vec::new();
    for stage in stages(verdict) {
        let steps = list(&stage["steps"]);
        for step in steps.iter().filter(|step| step["type"] == "ai_eval") {
            items.extend(list(&step["data"]["items"]).iter().map(item));
            if step["data"]["items"].is_null() {
                // The step's output is cut short. A stage with no other step has it whole.
                let whole = stage["summary"].as_str().filter(|_| steps.len() == 1);
                items.extend(ticked(whole.or(step["output"].as_str()).unwrap_or_default(), &criteria));
            }
        }
    }
    items
}

fn item(row: &Value) -> Item {
    finding(text(&row["criterion"]), &text(&row["status"]), text(&row["detail"]))
}

fn finding(criterion: String, status: &str, detail: String) -> Item {
    let status = match status.trim().to_uppercase().as_str() {
        "PASS" => Status::Pass,
        "FAIL" if !detail.starts_with(NEVER_REACHED) => Status::Fail,
        _ => Status::Unverified,
    };
    Item::plain(criterion, status, detail)
}

/// Lines such as `  ✓ CRITERION: DETAIL`, where either part may hold a colon.
fn ticked(output: &str, criteria: &[String]) -> Vec<Item> {
    let marks = [("  ✓ ", "PASS"), ("  ✗ ", "FAIL")];
    let rows = output
        .lines()
        .filter_map(|line| marks.iter().find_map(|(mark, status)| Some((line.strip_prefix(mark)?, *status))));
    let row = |(at, (words, status)): (usize, (&str, &str))| {
        let known =
            criteria.get(at).and_then(|known| Some((known.as_str(), words.strip_prefix(known)?.strip_prefix(": ")?)));
        let (criterion, detail) = known.or_else(|| words.split_once(": ")).unwrap_or((words, ""));
        finding(criterion.into(), status, detail.into())
    };
    rows.enumerate().map(row).collect()
}

/// gitreins stores a cap or an outage as a failure. It is one only if something did fail.
pub fn ending(verdict: &Value, items: &[Item]) -> (Outcome, Option<&'static str>) {
    let texts = evaluations(verdict).flat_map(|step| [&step["data"]["summary"], &step["output"]]);
    let mut lines = texts.chain([&verdict["summary"]]).filter_map(Value::as_str).flat_map(str::lines);
    let cut_short = lines.find_map(|line| CUT_SHORT.iter().find(|(start, _)| line.trim_start().starts_with(start)));
    let reason = cut_short.map(|(_, reason)| *reason);
    let failed = items.iter().any(|item| item.status == Status::Fail)
        || steps(verdict).any(|step| step["type"] != "ai_eval" && step["passed"] == false);
    let outcome = match reason {
        _ if verdict["passed"] == true => Outcome::Complete,
        Some(_) if !failed => Outcome::Unobtained,
        _ => Outcome::Incomplete,
    };
    (outcome, reason)
}

pub fn entry_point(verdict: &Value) -> &'static str {
    match verdict["source"].as_str() {
        Some(source) if source.starts_with("mcp") => "mcp",
        _ if verdict["job_id"].is_string() => "job",
        _ => "cli",
    }
}
