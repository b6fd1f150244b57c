//! What is known of a model from its name alone, whichever server or gateway runs it.

use super::schema::{self, Rules};

#[derive(Debug, PartialEq)]
pub(super) struct Family {
    /// Any of these in a model's name, in lower case, identifies it.
    marks: &'static [&'static str],
    /// The schemas that it takes, if those are not its server's.
    pub schema_rules: Option<&'static Rules>,
    /// Whether its chat API has a JSON mode, but no schemas.
    pub lacks_chat_schemas: bool,
    /// Whether it thinks unless a request turns that off.
    pub has_thinking_setting: bool,
    /// Other models are cached without being asked.
    pub needs_cache_markers: bool,
}

const UNKNOWN: Family = Family {
    marks: &[],
    schema_rules: None,
    lacks_chat_schemas: false,
    has_thinking_setting: false,
    needs_cache_markers: false,
};
const DEEPSEEK: Family = Family { marks: &["deepseek"], has_thinking_setting: true, ..UNKNOWN };

/// The first row that fits decides.
const FAMILIES: &[Family] = &[
    // The names in DeepSeek's own API. Its open models take schemas from the servers that run them.
    Family {
        marks: &["deepseek-flash", "deepseek-v4", "deepseek-chat", "deepseek-reasoner"],
        lacks_chat_schemas: true,
        ..DEEPSEEK
    },
    DEEPSEEK,
    Family {
        marks: &["claude", "anthropic"],
        schema_rules: Some(&schema::ANTHROPIC),
        needs_cache_markers: true,
        ..UNKNOWN
    },
    Family { marks: &["gemini"], schema_rules: Some(&schema::GEMINI), ..UNKNOWN },
];

impl Family {
    pub fn of(model: &str) -> &'static Family {
        let name = model.to_lowercase();
        FAMILIES.iter().find(|family| family.marks.iter().any(|mark| name.contains(mark))).unwrap_or(&UNKNOWN)
    }
}
