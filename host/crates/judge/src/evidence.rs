//! The evidence v1 document that `--json` prints: redacted, bounded, and with sorted keys.
//!
//! The v1 fields always fit 32 KiB. Fields that we add are redacted but never cut, so a program can rely on them.

use chrono::{SecondsFormat, Utc};
use gitreins_core::redact::{self, Redactor};
use gitreins_core::text;
use serde_json::{Map, Value, json};

const MAX_BYTES: usize = 32 * 1024;
const MAX_TEXT: usize = 2048;
/// Texts are not shortened below this to make the document fit; at this length any v1 document does.
const MIN_TEXT: usize = 32;
const MAX_CHECKS: usize = 32;
const MAX_REPORT_CHECKS: usize = 50;

/// A document in the making.
pub struct Evidence {
    /// The v1 fields other than `checks` and `metadata`.
    head: Map<String, Value>,
    checks: Vec<Value>,
    max_checks: usize,
    metadata: Map<String, Value>,
    additions: Map<String, Value>,
}

fn outcome_of(passed: Option<bool>) -> &'static str {
    match passed {
        Some(true) => "pass",
        Some(false) => "fail",
        None => "unknown",
    }
}

impl Evidence {
    /// `command` is `judge`, `guard` or `report`; `scope` is `staged`, `working-tree` or `history`.
    pub fn new(command: &str, scope: &str, passed: Option<bool>, summary: &str) -> Self {
        let head = [
            ("$schema", json!("https://gitreins.dev/schemas/evidence/v1.json")),
            ("schemaVersion", json!("1.0")),
            ("producer", json!({"name": "gitreins-host", "version": env!("CARGO_PKG_VERSION")})),
            ("generatedAt", json!(Utc::now().to_rfc3339_opts(SecondsFormat::Micros, false))),
            ("command", json!(command)),
            ("scope", json!(scope)),
            ("outcome", json!(outcome_of(passed))),
            ("passed", json!(passed)),
            ("summary", json!(summary)),
        ];
        Self {
            head: head.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
            checks: Vec::new(),
            max_checks: if command == "report" { MAX_REPORT_CHECKS } else { MAX_CHECKS },
            metadata: Map::new(),
            additions: Map::new(),
        }
    }

    /// Replaces the outcome that `passed` implies, as with `error`.
    pub fn outcome(mut self, outcome: &str) -> Self {
        self.head.insert("outcome".into(), outcome.into());
        self
    }

    /// Adds a row to `checks`. `passed` is `None` for a check that gave no answer.
    pub fn check(mut self, id: &str, passed: Option<bool>, summary: &str) -> Self {
        self.checks.push(json!({"id": id, "outcome": outcome_of(passed), "passed": passed, "summary": summary}));
        self
    }

    /// Adds a field to `metadata`.
    pub fn metadata(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// A top-level field: v1's `subject`, or one of our additions.
    pub fn field(mut self, key: &str, value: impl Into<Value>) -> Self {
        let fields = if key == "subject" { &mut self.head } else { &mut self.additions };
        fields.insert(key.into(), value.into());
        self
    }

    /// The document, redacted and cut to its limits.
    pub fn finish(self, redactor: &Redactor) -> Value {
        let dropped = self.checks.len() > self.max_checks;
        let checks = keep_telling(self.checks, self.max_checks);
        let mut metadata = self.metadata;
        metadata.insert("checkCount".into(), checks.len().into());
        metadata.insert("redacted".into(), true.into());
        let mut core = Value::Object(self.head);
        core["checks"] = checks.into();
        core["metadata"] = metadata.into();
        let mut document = Value::Object(self.additions);

        // Redaction comes first: a cut could leave half a secret that no pattern knows.
        let redacted = redactor.json(&mut core) | redactor.json(&mut document);
        let marked = |value: &Value| value.to_string().contains(redact::MARK);
        core["metadata"]["redactionsApplied"] = (redacted || marked(&core) || marked(&document)).into();
        core["metadata"]["truncated"] = false.into();

        // Additions take their room first, unless they are so large that the whole cannot fit anyway.
        let room = MAX_BYTES.checked_sub(document.to_string().len()).filter(|&room| room >= MAX_BYTES / 2);
        let cut = fit(&mut core, room.unwrap_or(MAX_BYTES));
        core["metadata"]["truncated"] = (cut || dropped).into();
        if let (Value::Object(fields), Value::Object(core)) = (&mut document, core) {
            fields.extend(core);
        }
        document.sort_all_objects();
        document
    }
}

/// At most `limit` checks, in their order. Passes are dropped first, so that a cut never hides the only failure.
fn keep_telling(mut checks: Vec<Value>, limit: usize) -> Vec<Value> {
    let others = checks.iter().filter(|check| check["passed"] != true).count();
    let mut passes = 0;
    checks.retain(|check| {
        passes += usize::from(check["passed"] == true);
        check["passed"] != true || passes + others <= limit
    });
    checks.truncate(limit);
    checks
}

/// Shortens texts until `core` takes at most `room` bytes. Returns whether any was cut.
fn fit(core: &mut Value, room: usize) -> bool {
    let mut limit = MAX_TEXT;
    let mut cut = clip_texts(core, limit);
    while limit > MIN_TEXT && core.to_string().len() > room {
        limit /= 2;
        cut |= clip_texts(core, limit);
    }
    cut
}

fn clip_texts(value: &mut Value, limit: usize) -> bool {
    match value {
        Value::String(string) if string.len() > limit => {
            *string = text::clip(string, limit).into_owned();
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, |cut, item| clip_texts(item, limit) | cut),
        Value::Object(fields) => {
            let texts = fields.iter_mut().filter(|(key, _)| *key != "$schema");
            texts.fold(false, |cut, (_, item)| clip_texts(item, limit) | cut)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_sorted_and_additions_cannot_replace_v1_fields() {
        let evidence = Evidence::new("guard", "staged", Some(false), "no").check("lint", None, "skipped");
        let document = evidence.field("base", "abc").field("passed", true).finish(&Redactor::default());
        assert!(document.as_object().unwrap().keys().is_sorted());
        assert_eq!((&document["passed"], &document["base"]), (&json!(false), &json!("abc")));
        assert_eq!(
            document["checks"].to_string(),
            r#"[{"id":"lint","outcome":"unknown","passed":null,"summary":"skipped"}]"#
        );
        assert_eq!(
            document["metadata"],
            json!({"checkCount": 1, "redacted": true, "redactionsApplied": false, "truncated": false})
        );
    }

    #[test]
    fn a_large_document_is_cut_to_size_and_keeps_its_failure() {
        let long = "\u{1}ä".repeat(5000);
        let mut evidence = Evidence::new("judge", "staged", Some(false), &long);
        for number in 1..=100 {
            evidence = evidence.check(&format!("criterion-{number}"), Some(number != 90), &long);
        }
        let document = evidence.finish(&Redactor::default());
        assert!(document.to_string().len() <= MAX_BYTES);
        assert_eq!(document["checks"][MAX_CHECKS - 1]["id"], "criterion-90");
        assert_eq!(document["metadata"]["checkCount"], MAX_CHECKS);
        assert_eq!(document["metadata"]["truncated"], true);
    }
}
