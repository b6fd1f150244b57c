//! What a finding rests on, as the model gave it. Nothing here is looked up.

use super::json::{Value, is_named};
use super::{values, wording};

const MAX_REFERENCES: usize = 16;
const DETAIL_KEYS: &[&str] = &[
    "detail",
    "details",
    "evidence",
    "references",
    "reason",
    "reasoning",
    "explanation",
    "justification",
    "rationale",
    "note",
    "notes",
    "comment",
];

/// The evidence for one finding.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Evidence {
    /// The model's own words.
    pub detail: String,
    pub references: Vec<Reference>,
    pub about: Subject,
    /// A test given in the reply, as the arguments of `run_test`.
    pub test: Option<String>,
}

/// What a criterion is about, which decides what proves it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Subject {
    #[default]
    NewBehaviour,
    KeptBehaviour,
    /// Documents, or how code is written.
    Text,
}

/// Something in the work or the run that a finding points at.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reference {
    /// `place` is a path, perhaps followed by lines.
    File {
        place: String,
        lines: Option<String>,
        quote: Option<String>,
    },
    /// Text with no place.
    Quote(String),
    Step {
        number: String,
        exit: Option<String>,
        quote: Option<String>,
    },
    Absence {
        text: String,
        place: Option<String>,
    },
}

impl From<&str> for Evidence {
    fn from(detail: &str) -> Self {
        Self { detail: detail.into(), ..Self::default() }
    }
}

pub(super) fn is_detail_key(key: &str) -> bool {
    is_named(key, DETAIL_KEYS)
}

impl Evidence {
    /// Reads the members of an item, which may itself have the fields of one reference.
    pub(super) fn read(members: &[(String, Value)]) -> Self {
        let (mut words, mut references) = (Vec::new(), Vec::new());
        for (_, value) in members.iter().filter(|(key, _)| is_detail_key(key)) {
            for part in if let Value::List(parts) = value { &parts[..] } else { std::slice::from_ref(value) } {
                match if let Value::Object(members) = part { Reference::read(members) } else { None } {
                    Some(reference) => references.push(reference),
                    None => words.push(part.flattened()),
                }
            }
        }
        words.retain(|text| !text.trim().is_empty() && !wording::is_slot(text));
        references.extend(Reference::read(members));
        references.truncate(MAX_REFERENCES);
        let is_a_test =
            |value: &Value| matches!(value, Value::Object(test) if field(test, &["cmd", "command"]).is_some());
        let test = members.iter().find(|(key, value)| is_named(key, &["test"]) && is_a_test(value));
        Self {
            detail: words.join("; ").trim().into(),
            references,
            about: field(members, &["about"]).map(|word| Subject::named(&word)).unwrap_or_default(),
            test: test.map(|(_, test)| values::converted(test).to_string()),
        }
    }

    /// Whether the model gave anything but words.
    pub(super) fn has_fields(&self) -> bool {
        !self.references.is_empty() || self.test.is_some()
    }
}

impl Subject {
    pub fn named(word: &str) -> Self {
        match wording::plain(word).as_str() {
            "kept behaviour" | "kept behavior" | "kept" => Self::KeptBehaviour,
            "text" => Self::Text,
            _ => Self::NewBehaviour,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NewBehaviour => "new behaviour",
            Self::KeptBehaviour => "kept behaviour",
            Self::Text => "text",
        }
    }
}

impl Reference {
    fn read(members: &[(String, Value)]) -> Option<Self> {
        let field = |names| field(members, names);
        let filled = |names| field(names).filter(|text| wording::is_evidence(text, ""));
        let (place, quote) = (filled(&["file", "path", "location", "in"]), filled(&["quote", "snippet"]));
        Some(match (field(&["absent"]), field(&["step"]), place) {
            (Some(text), _, place) => Self::Absence { text, place },
            (None, Some(number), _) => Self::Step { number, exit: field(&["exit", "exitcode"]), quote },
            (None, None, Some(place)) => Self::File { place, lines: field(&["lines", "line"]), quote },
            (None, None, None) => Self::Quote(quote?),
        })
    }
}

/// The text under the first of `names` that is filled in. A list gives one line for each of its texts.
fn field(members: &[(String, Value)], names: &[&str]) -> Option<String> {
    let text = |value: &Value| match value {
        Value::List(parts) => parts.iter().filter_map(Value::as_text).collect::<Vec<_>>().join("\n"),
        other => other.as_text().unwrap_or_default().trim().into(),
    };
    let mut given = members.iter().filter(|(key, _)| is_named(key, names)).map(|(_, value)| text(value));
    given.find(|text| !text.is_empty() && !wording::is_slot(text))
}
