//! Finds the items, the overall word and the summary in one JSON value, under the key names that models use.

use super::evidence::{Evidence, is_detail_key};
use super::json::{Value, is_named};
use super::wording;
use crate::Status;

const CRITERION_KEYS: &[&str] = &[
    "criterion",
    "criteria",
    "criterionnumber",
    "criterionid",
    "criterionindex",
    "criteriontext",
    "acceptancecriterion",
    "requirement",
];
/// Ordinary data has these keys too, so they name a criterion only beside evidence.
const LABEL_KEYS: &[&str] = &["id", "number", "index", "n", "no", "name", "title", "text", "item"];
const STATUS_KEYS: &[&str] = &["status", "result", "verdict", "outcome", "pass", "passed", "met", "satisfied"];
const VERDICT_KEYS: &[&str] = &["verdict", "overall", "overallstatus", "overallverdict", "finalverdict"];
const COMPLETE_KEYS: &[&str] = &["complete", "completed", "allpassed", "success"];
/// A no under one of these takes back an item's PASS.
const ASSURANCE_KEYS: &[&str] = &["verified", "confirmed", "checked", "implemented", "done", "complete"];
/// Under one of these, a verdict counts or lists what did not pass.
const SHORTFALL_KEYS: &[&str] = &[
    "failed",
    "failures",
    "failing",
    "failedcriteria",
    "failingcriteria",
    "unmet",
    "unmetcriteria",
    "missing",
    "unverified",
    "blockers",
];
const LIST_KEYS: &[&str] = &["items", "findings"];
const SUMMARY_KEYS: &[&str] = &["summary", "conclusion"];

/// What the model says of one criterion.
pub(super) struct Item {
    /// Each number or text by which it names the criterion.
    pub labels: Vec<String>,
    /// `None` if it is missing, unknown, or given twice in two ways.
    pub status: Option<Status>,
    pub evidence: Evidence,
    has_a_slot_for_its_detail: bool,
    /// The whole item, to look for in the work.
    pub source: String,
}

/// One verdict, or one item that stands alone.
#[derive(Default)]
pub(super) struct Answer {
    pub items: Vec<Item>,
    /// An overall word is there, and it is not a plain yes; or something is listed as failed.
    withheld: bool,
    /// How many criteria it says have passed.
    passed: Option<usize>,
    pub summary: String,
    /// Text under other keys, which is weighed as prose is.
    pub remarks: String,
    /// It has a key that only a verdict has.
    keyed: bool,
}

impl Answer {
    /// `None` for JSON that is no verdict.
    pub fn recognise(value: &Value) -> Option<Self> {
        let mut answer = Self::default();
        answer.gather(value, Place::Top);
        (answer.keyed || !answer.items.is_empty()).then_some(answer)
    }

    /// Whether what it says of the whole task is short of a pass.
    pub fn withholds(&self) -> bool {
        self.withheld || self.passed.is_some_and(|count| count < self.items.len().max(1))
    }

    /// Whether it only repeats the format.
    pub fn is_template(&self) -> bool {
        let blank = |item: &Item| {
            item.labels.iter().any(|label| wording::is_slot(label))
                || (item.has_a_slot_for_its_detail && item.status != Some(Status::Fail))
        };
        !self.items.is_empty() && self.items.iter().all(blank)
    }

    fn gather(&mut self, value: &Value, place: Place) {
        match value {
            Value::Null => {}
            Value::Text(text) => self.remarks += &format!("{text}\n"),
            Value::List(values) => values.iter().for_each(|value| self.gather(value, Place::List)),
            Value::Object(members) => match item(members, place) {
                Some(item) => self.items.push(Item { source: value.flattened(), ..item }),
                None => members.iter().for_each(|(key, value)| self.member(key, value)),
            },
        }
    }

    fn member(&mut self, key: &str, value: &Value) {
        let named = |names| is_named(key, names);
        self.keyed |= named(VERDICT_KEYS) || named(&["criterion"]) || (named(LIST_KEYS) && !holds_data(value));
        self.withheld |= named(SHORTFALL_KEYS) && !is_nothing(value);
        match value {
            Value::Text(text) if named(&["passed", "pass", "met"]) && text.parse::<usize>().is_ok() => {
                self.passed = text.parse().ok().into_iter().chain(self.passed).min();
            }
            Value::Text(text) if named(VERDICT_KEYS) || named(STATUS_KEYS) || named(COMPLETE_KEYS) => {
                self.withheld |= !wording::is_overall_yes(text);
            }
            Value::Text(text) if named(SUMMARY_KEYS) => self.summary.clone_from(text),
            _ if named(VERDICT_KEYS) || named(STATUS_KEYS) || named(SUMMARY_KEYS) => self.gather(value, Place::Top),
            _ => self.gather(value, Place::Under(key)),
        }
    }
}

/// Where an object stands, which tells whether it can be an item without naming a criterion.
#[derive(Clone, Copy)]
enum Place<'a> {
    Top,
    List,
    Under(&'a str),
}

fn is_no(text: &str) -> bool {
    wording::is_one_of(&wording::plain(text), "false|no|0")
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Text(text) => is_no(text) || wording::is_one_of(&wording::plain(text), "|none|nothing|n a"),
        Value::List(values) => values.iter().all(is_nothing),
        Value::Object(members) => members.iter().all(|(_, value)| is_nothing(value)),
    }
}

/// A list of things that are plainly no findings, as in an API's answer.
fn holds_data(value: &Value) -> bool {
    let is_data = |value: &Value| matches!(value, Value::Object(members) if !members.is_empty());
    matches!(value, Value::List(values) if values.iter().any(is_data))
}

fn item(members: &[(String, Value)], place: Place) -> Option<Item> {
    let under = |names| members.iter().filter(move |(key, _)| is_named(key, names)).map(|(_, value)| value);
    let texts = |names| under(names).filter_map(Value::as_text).map(String::from).collect::<Vec<_>>();
    let mut labels = texts(CRITERION_KEYS);
    if labels.is_empty() {
        let holds_items = members.iter().any(|(key, value)| !is_detail_key(key) && holds_data(value));
        if holds_items || texts(STATUS_KEYS).is_empty() || !members.iter().any(|(key, _)| is_detail_key(key)) {
            return None;
        }
        labels = texts(LABEL_KEYS);
        match place {
            Place::Top if labels.is_empty() => return None,
            Place::Under(key) if labels.is_empty() => labels.push(key.into()),
            _ => {}
        }
    } else {
        labels.extend(texts(&["id", "number"]).into_iter().filter(|label| label.parse::<u32>().is_ok()));
    }
    let mut statuses = under(STATUS_KEYS).map(|value| value.as_text().and_then(wording::status));
    let status = statuses.next().flatten().filter(|&first| statuses.all(|other| other == Some(first)));
    let has_a_slot_for_its_detail =
        members.iter().any(|(key, value)| is_detail_key(key) && value.as_text().is_some_and(wording::is_slot));
    let is_disowned = texts(ASSURANCE_KEYS).iter().any(|text| is_no(text));
    let status = status.filter(|&status| status != Status::Pass || !is_disowned);
    Some(Item { labels, status, evidence: Evidence::read(members), has_a_slot_for_its_detail, source: String::new() })
}
