//! What the model is told about its reply.
//!
//! The sample is no valid answer, so copying it passes nothing. Evidence comes before the status, so that a model
//! looks before it decides, and FAIL is named first, since weak models lean towards a pass. Schemas are written as
//! text, because servers generate properties in the schema's order.

use super::Demands;
use crate::inquiry::Grade;
use crate::text::excerpt;
use crate::{Origin, Run};

const FORMAT: &str = r#"End with one JSON object and nothing else, with one item for each criterion:
{"items":[{"criterion":<number>,ABOUT"evidence":[{"file":"<path>","quote":"<a line that decides it, copied exactly>"}],"detail":"<what the work does; of a fault: the input, the expected and the actual result>","status":"<FAIL or PASS>"}],"summary":"<one sentence>"}
FAIL if any part of the criterion is missing or wrong. Evidence is looked up. It may also be {"absent":"<text>","file":"<path>"}"#;
const ABOUT: &str = r#""about":"<new behaviour, kept behaviour or text>","#;
const STEPS: &str = r#", or {"step":<number>} for a result that has a number."#;
const TESTS: &str = r#"A PASS cites a test that holds now: for new behaviour one that fails on the base, for kept behaviour one that holds there too. "text" is for documents or how code is written, and needs only a quote. A FAIL cites the lines at fault, and a test whose every failure is a fault. If you cannot call tools, add "test":{"cmd":"<command>","files":[{"path":"<new path>","text":"<code>"}]} to the item."#;

/// The most criteria that one message complains about, and the most earlier commands that are listed.
const MAX_LISTED: usize = 12;

const SUBJECT: &str = r#""about":{"type":"string","enum":["new behaviour","kept behaviour","text"]},"#;
/// The quote is short, since a small model strays from the text as it goes on.
const REFERENCE: &str = r#"{"anyOf":[{"type":"object","properties":{"file":{"type":"string"},"quote":{"type":"string","maxLength":32}},"required":["file","quote"],"additionalProperties":false},{"type":"object","properties":{"absent":{"type":"string"},"file":{"type":"string"}},"required":["absent","file"],"additionalProperties":false},{"type":"object","properties":{"step":{"type":"integer"}},"required":["step"],"additionalProperties":false}]}"#;
const TEST: &str = r#""test":{"type":"object","properties":{"files":{"type":"array","maxItems":1,"items":{"type":"object","properties":{"path":{"type":"string"},"text":{"type":"string"}},"required":["path","text"],"additionalProperties":false}},"cmd":{"type":"string"}},"required":["files","cmd"],"additionalProperties":false},"#;

/// The arguments of `record_finding` in a review.
pub(crate) const FINDING_SCHEMA: &str = r#"{"type":"object","properties":{"criterion":{"type":"integer"},"about":{"type":"string"},"evidence":{"type":"array","items":{"type":"object","properties":{"file":{"type":"string"},"quote":{"type":"string"},"absent":{"type":"string"},"step":{"type":"integer"}}}},"detail":{"type":"string"},"status":{"type":"string","enum":["FAIL","PASS"]}},"required":["criterion","evidence","detail","status"]}"#;

/// Only a review numbers its steps. Those from before it are listed, since only its own results carry their numbers.
pub(super) fn instructions(run: &dyn Run, demands: Option<&Demands>) -> String {
    let Some(demands) = demands else { return FORMAT.replace("ABOUT", "") + "." };
    let mut lines = vec![FORMAT.replace("ABOUT", ABOUT) + STEPS];
    lines.extend(demands.runs_tests(run).then(|| TESTS.into()));
    let earlier = run.steps(0).into_iter().enumerate().filter(|(_, step)| step.exit_code.is_some());
    let earlier = earlier.filter_map(|(number, step)| match step.origin() {
        Origin::Guard => Some(format!("Step {number} was the check `{}`.", step.call.tool)),
        Origin::Criteria => Some(format!("Step {number} was `{}`.", excerpt(&step.call.command?))),
        _ => None,
    });
    lines.extend(earlier.take(MAX_LISTED));
    lines.join("\n")
}

/// For a reply that is asked for again. It allows one reference, since a small model would go on inventing more.
pub(super) fn schema(run: &dyn Run, demands: Option<&Demands>) -> String {
    let open = run.open_criteria();
    let (numbers, count) = (list(&open), open.len());
    let needs_a_test = demands.is_some_and(|demands| demands.lowest_grade >= Grade::Proved && demands.runs_tests(run));
    let (about, test, required) = if needs_a_test { (SUBJECT, TEST, r#""about","test","#) } else { ("", "", "") };
    let item = format!(
        r#"{{"type":"object","properties":{{"criterion":{{"type":"integer","enum":[{numbers}]}},{about}{test}"evidence":{{"type":"array","maxItems":1,"items":{REFERENCE}}},"detail":{{"type":"string"}},"status":{{"type":"string","enum":["FAIL","PASS"]}}}},"required":["criterion",{required}"evidence","detail","status"],"additionalProperties":false}}"#
    );
    format!(
        r#"{{"type":"object","properties":{{"items":{{"type":"array","minItems":{count},"maxItems":{count},"items":{item}}},"summary":{{"type":"string"}}}},"required":["items","summary"],"additionalProperties":false}}"#
    )
}

pub(super) fn retry(complaints: &[String], open: &[u32]) -> String {
    let shown: String = complaints.iter().take(MAX_LISTED).map(|complaint| format!("- {complaint}\n")).collect();
    let numbers = list(open);
    format!(
        "That reply cannot be used:\n{shown}Give your whole verdict again in the JSON format, with one item for each \
         of these criteria: {numbers}."
    )
}

fn list(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}
