//! The standard verdict parser, as a part for other policies.
//!
//! Hand the [`Verdict`](crate::Verdict) role to a [`StandardVerdict`], and add your own demands on a PASS with
//! [`StandardVerdict::with_rule`].

mod answer;
mod doubts;
mod evidence;
mod json;
mod labels;
mod message;
mod prompt;
mod quoted;
mod scored;
mod standard;
mod statement;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod wording;

pub use evidence::Evidence;
pub use scored::ScoredVerdict;
pub use standard::{PassRule, Settings, StandardVerdict};

const MAX_RETRIES: u32 = 2;
const UNREADABLE: &str = "unreadable_reply";
/// The most of a detail or summary that is kept, in bytes, so that a ruling stays within the host's answer limit.
const MAX_TEXT: usize = 4_000;

fn clipped(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_TEXT)];
    if kept.len() < text.len() { format!("{kept}…") } else { text.into() }
}
