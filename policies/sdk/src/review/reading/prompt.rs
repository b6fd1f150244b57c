//! What the model is told about its reply. The sample is no valid answer, and evidence comes before the status.

use crate::text::excerpt;
use crate::{Origin, Run};
use serde_json::json;

const INSTRUCTIONS: &str = r#"End with one JSON object and nothing else, with one item for each criterion:
{"items":[{"criterion":<number>,"evidence":[{"file":"<path>","lines":"<first>-<last>","quote":"<those lines, copied exactly>"}],"detail":"<what they do, and what is missing>","status":"<FAIL or PASS>"}]}
Evidence is looked up. It may also be {"step":<number>,"exit":<code>} for a command that ran, or {"absent":"<text>","file":"<path or folder>"} for text that is not there.
FAIL if any part of the criterion is missing, wrong or not shown. If a call gives a wrong result, add "counterexample":{"file":"<path>","call":"<expression>","returns":"<the right result>"} to the item, and it will be run."#;

/// The most criteria that one message complains about, and the most earlier commands that are listed.
const MAX_LISTED: usize = 12;

/// The quote is short, since a small model strays from the text as it goes on.
const REFERENCE: &str = r#"{"anyOf":[{"type":"object","properties":{"file":{"type":"string"},"lines":{"type":"string"},"quote":{"type":"string","maxLength":32}},"required":["file","lines","quote"],"additionalProperties":false},{"type":"object","properties":{"step":{"type":"integer"},"exit":{"type":"integer"}},"required":["step","exit"],"additionalProperties":false},{"type":"object","properties":{"absent":{"type":"string"},"file":{"type":"string"}},"required":["absent","file"],"additionalProperties":false}]}"#;
const COUNTEREXAMPLE: &str = r#"{"type":"object","properties":{"file":{"type":"string"},"call":{"type":"string"},"returns":{"type":"string"},"raises":{"type":"string"}},"required":["file","call"],"additionalProperties":false}"#;

/// Commands from before the conversation are listed, since only its own results carry their numbers.
pub fn instructions(run: &dyn Run) -> String {
    let steps = run.steps(0);
    let earlier =
        steps.iter().enumerate().filter(|(_, step)| step.origin() != Origin::Model).filter_map(|(number, step)| {
            Some(format!(
                "\nStep {number} was `{}`, with exit {}.",
                excerpt(step.call.command.as_ref()?),
                step.exit_code?
            ))
        });
    [INSTRUCTIONS.to_owned()].into_iter().chain(earlier.take(MAX_LISTED)).collect()
}

/// The arguments of `record_finding`.
pub fn finding_schema() -> String {
    let reference = r#"{"type":"object","properties":{"file":{"type":"string"},"lines":{"type":"string"},"quote":{"type":"string"},"step":{"type":"integer"},"exit":{"type":"integer"},"absent":{"type":"string"}}}"#;
    item_schema(
        r#"{"type":"integer"}"#,
        (reference, 8),
        &COUNTEREXAMPLE.replace(r#","additionalProperties":false"#, ""),
        "",
    )
}

/// It holds a reply that is asked for again. That has one reference, since a small model would go on inventing more.
pub fn schema(open: &[u32]) -> String {
    let criterion = format!(r#"{{"type":"integer","enum":{}}}"#, json!(open));
    let (item, count) =
        (item_schema(&criterion, (REFERENCE, 1), COUNTEREXAMPLE, r#","additionalProperties":false"#), open.len());
    format!(
        r#"{{"type":"object","properties":{{"items":{{"type":"array","minItems":{count},"maxItems":{count},"items":{item}}}}},"required":["items"],"additionalProperties":false}}"#
    )
}

/// Written as text, because servers generate properties in the schema's order.
fn item_schema(criterion: &str, (reference, most): (&str, u32), counterexample: &str, rest: &str) -> String {
    format!(
        r#"{{"type":"object","properties":{{"criterion":{criterion},"evidence":{{"type":"array","maxItems":{most},"items":{reference}}},"detail":{{"type":"string"}},"status":{{"type":"string","enum":["FAIL","PASS"]}},"counterexample":{counterexample}}},"required":["criterion","evidence","detail","status"]{rest}}}"#
    )
}

pub fn retry(complaints: impl Iterator<Item = String>, open: &[u32]) -> String {
    let shown: String = complaints.take(MAX_LISTED).map(|complaint| format!("- {complaint}\n")).collect();
    format!("{shown}Give your whole verdict again, as JSON alone, with one item for each of the criteria {open:?}.")
}
