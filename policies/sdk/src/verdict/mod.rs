//! The one reader of a model's replies, which also looks up the evidence in them.
//!
//! Hand the [`Verdict`](crate::Verdict) role to a [`StandardVerdict`], and add your own demands on a PASS with
//! [`StandardVerdict::with_rule`].

mod answer;
mod demands;
mod doubts;
mod evidence;
mod json;
mod labels;
mod lookup;
mod message;
mod model_test;
mod prompt;
mod prose;
mod quoted;
mod quotes;
mod scored;
mod standard;
mod statement;
#[cfg(test)]
mod tests;
mod unread;
pub(crate) mod values;
mod wording;

pub use demands::Demands;
pub(crate) use demands::support;
pub(crate) use evidence::{Evidence, Subject};
pub(crate) use lookup::{Lookup, Support};
pub(crate) use model_test::{ModelTest, RUN_TEST, TestRun, TestState};
pub(crate) use prompt::FINDING_SCHEMA;
pub use scored::ScoredVerdict;
pub use standard::{PassRule, Settings, StandardVerdict};
pub(crate) use statement::findings_given;
pub(crate) use unread::unread_files;

const MAX_RETRIES: u32 = 2;
const UNREADABLE: &str = "unreadable_reply";
const UNSUPPORTED: &str = "unsupported_evidence";
/// The most of a detail or summary that is kept, in bytes, so that a ruling stays within the host's answer limit.
const MAX_TEXT: usize = 4_000;

fn clipped(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_TEXT)];
    if kept.len() < text.len() { format!("{kept}…") } else { text.into() }
}
