//! What one conversation says of each criterion, in its final messages and through `record_finding`.

use std::collections::BTreeMap;

use crate::{Run, Status, StepState};
use serde_json::Value;

use crate::review::checks::Check;
use crate::verdict::values::{json_in, own_json_in};

/// The most of a detail that is kept, in bytes.
const MAX_DETAIL: usize = 2_000;
const MAX_REFERENCES: usize = 16;

#[derive(Clone)]
pub struct Item {
    /// `None` if it is missing or unknown.
    pub status: Option<Status>,
    pub detail: String,
    pub references: Vec<Value>,
    pub counterexample: Option<Check>,
}

impl Item {
    fn read(value: &Value) -> Self {
        let status = match value["status"].as_str().unwrap_or_default().trim().to_uppercase().as_str() {
            "PASS" => Some(Status::Pass),
            "FAIL" => Some(Status::Fail),
            "UNVERIFIED" => Some(Status::Unverified),
            _ => None,
        };
        let detail = ["detail", "reason", "evidence"].iter().find_map(|key| value[key].as_str()).unwrap_or_default();
        let listed = ["evidence", "references"].iter().flat_map(|key| as_list(&value[key]));
        // An item may itself have the fields of one reference.
        let references = listed.chain([value]).filter(|it| it.is_object()).take(MAX_REFERENCES).cloned().collect();
        let example = &value["counterexample"];
        let counterexample =
            example["file"].as_str().and_then(|file| Check::read(file, example)).map(|(check, _)| check);
        Self {
            status,
            detail: detail[..detail.floor_char_boundary(MAX_DETAIL)].trim().into(),
            references,
            counterexample,
        }
    }

    fn is(&self, status: Status) -> bool {
        self.status == Some(status)
    }
}

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[derive(Default)]
pub struct Transcript {
    /// What stands on each criterion.
    pub items: BTreeMap<u32, Item>,
    /// What is wrong with the latest message as a whole.
    pub flaw: Option<&'static str>,
}

impl Transcript {
    /// `messages` are the conversation's final messages, each with its turn.
    ///
    /// A FAIL in a message stands. A recorded one stands until a new finding is recorded and a message confirms that.
    /// A message that cannot be read may speak against the work, so it voids every earlier PASS.
    pub fn read(run: &dyn Run, messages: &[(u32, String)]) -> Self {
        let mut records = records(run).into_iter().peekable();
        let mut transcript = Self::default();
        let (mut failed_for_good, mut withdrawn) = (Vec::new(), Vec::new());
        for (turn, message) in messages.iter().map(|(turn, text)| (*turn, Some(text))).chain([(u32::MAX, None)]) {
            while let Some((_, criterion, item)) = records.next_if(|(recorded, ..)| *recorded <= turn) {
                withdrawn.retain(|other| *other != criterion);
                if failed_for_good.contains(&criterion) {
                    continue;
                } else if transcript.has_failed(criterion) && !item.is(Status::Fail) {
                    withdrawn.push(criterion);
                } else {
                    transcript.items.insert(criterion, item);
                }
            }
            let Some(message) = message else { break };
            let (items, flaw) = read_message(run, message);
            transcript.flaw = flaw;
            transcript.items.retain(|_, item| flaw.is_none() || item.is(Status::Fail));
            for (criterion, item) in items {
                let may_replace = !transcript.has_failed(criterion) || withdrawn.contains(&criterion);
                if item.is(Status::Fail) {
                    failed_for_good.push(criterion);
                    transcript.items.insert(criterion, item);
                } else if flaw.is_none() && may_replace && !failed_for_good.contains(&criterion) {
                    transcript.items.insert(criterion, item);
                }
            }
        }
        transcript
    }

    fn has_failed(&self, criterion: u32) -> bool {
        self.items.get(&criterion).is_some_and(|item| item.is(Status::Fail))
    }
}

/// This conversation's recorded findings, each with its turn and criterion. Their steps hold all of their fields.
fn records(run: &dyn Run) -> Vec<(u32, u32, Item)> {
    let claims = run.claims();
    let mut steps = run.steps(0);
    steps.retain(|step| step.call.tool == "record_finding" && step.state() == StepState::Done);
    let steps = &steps[steps.len().saturating_sub(claims.len())..];
    let record = |(claim, step): (crate::Claim, &crate::Step)| {
        let value = json_in(&step.call.arguments).and_then(|mut found| found.values.pop()).unwrap_or_default();
        (claim.turn, claim.criterion, Item::read(&value))
    };
    claims.into_iter().zip(steps).map(record).collect()
}

/// A message's items, and why no PASS among them can be taken.
fn read_message(run: &dyn Run, text: &str) -> (Vec<(u32, Item)>, Option<&'static str>) {
    // Small models open one reference in place of the list, and never close it. Its fields are then the item's own.
    let flattened = own_json_in(run, &text.replace("\"evidence\":{", "")).filter(|found| {
        matches!(&found.values[..], [only] if only["items"].is_array())
            && found.tail.trim().trim_matches([']', '}']).is_empty()
    });
    let is_whole = serde_json::from_str::<Value>(text).is_ok();
    let Some(found) = flattened.filter(|_| !is_whole).or_else(|| own_json_in(run, text)) else {
        return (Vec::new(), Some("the reply's JSON is broken or cut off"));
    };
    let (criteria, open) = (run.task().criteria, run.open_criteria());
    let number_of = |label: &Value| match (label.as_str().map(str::trim), &open[..]) {
        (None, [only]) if label.is_null() => Some(*only),
        (label, _) => {
            let by_text = || open.iter().copied().find(|&it| Some(criteria[it as usize - 1].trim()) == label);
            label?.parse().ok().filter(|number| (1..=criteria.len() as u32).contains(number)).or_else(by_text)
        }
    };
    let (mut items, mut flaw) = (Vec::<(u32, Item)>::new(), None);
    let values = found.values.iter().flat_map(|value| as_list(value.get("items").unwrap_or(value)));
    let is_the_sample = |value: &Value| value["criterion"] == "<number>";
    for value in values.filter(|value| value.get("status").is_some() && !is_the_sample(value)) {
        let item = Item::read(value);
        match number_of(&value["criterion"]) {
            None => flaw = Some("an item does not name its criterion by number"),
            Some(number) if items.iter().any(|(other, it)| *other == number && it.status != item.status) => {
                flaw = Some("a criterion has two statuses");
                items.push((number, item));
            }
            Some(number) => items.push((number, item)),
        }
    }
    let withholds = |value: &Value| value.get("verdict").is_some_and(|word| word != "COMPLETE" && word != "PASS");
    if items.is_empty() {
        flaw = flaw.or(Some("the reply holds no whole verdict in JSON"));
    } else if found.tail.contains(char::is_alphanumeric) {
        flaw = Some("the reply goes on after its JSON");
    } else if found.values.iter().any(withholds) && items.iter().all(|(_, item)| item.is(Status::Pass)) {
        flaw = Some("the overall verdict is not a pass, but no item fails");
    }
    items.retain(|(number, _)| open.contains(number));
    (items, flaw)
}
