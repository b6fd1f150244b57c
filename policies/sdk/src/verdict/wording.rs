//! What a model's words amount to: a status, a placeholder or a sign-off. Only English is understood.
//!
//! These lists can hold a pass back or read a status field. Prose never yields a pass.

use std::borrow::Cow;

use crate::Status;
pub(super) use crate::text::is_one_of;

/// The most of one text whose words are weighed, in bytes.
const MAX_WEIGHED: usize = 64 << 10;

const PASS_WORDS: &str = "pass|passed|passes|met|satisfied|true";
pub(super) const FAIL_WORDS: &str =
    "fail|failed|fails|failure|false|unmet|not met|not satisfied|not pass|not passed|incomplete";
pub(super) const UNSURE_WORDS: &str = "unverified|not verified|unverifiable|inconclusive";
const OVERALL_WORDS: &str = "complete|completed|done|success|ok|yes|approved|accepted|all pass|all passed";
const FILLERS: &str = "|n a|na|none|null|nil|todo|tbd|unknown|string|text|detail|details|evidence|no evidence|\
    reason|placeholder|evidence here|your evidence|your evidence here|file line|path line|ok|yes|done|verified|\
    checked|looks good|lgtm|same|not found|see above|as above";

/// All the words of a message that only signs off.
const SIGN_OFF_WORDS: &str = "i|ve|have|has|had|been|is|are|was|were|the|a|my|all|each|every|everything|both|\
    one|two|three|four|five|of|for|and|as|with|above|now|it|this|that|they|acceptance|criteria|criterion|finding|\
    findings|evidence|task|work|review|evaluation|verdict|done|finished|complete|completed|recorded|verified|\
    checked|checks|out|confirmed|pass|passes|passed|met|satisfied|looks|fine|good|ok|see|to|me|json";
const TOOL_MARKUP: &[&str] = &[
    "<tool_call",
    "<|tool_call",
    "<tool_use",
    "<function_call",
    "<function=",
    "<invoke ",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "tool▁call",
    "｜DSML｜",
];

/// A text, or its two ends if it is very long: those are where a judgement stands.
pub(super) fn ends(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_WEIGHED {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(MAX_WEIGHED / 2), text.floor_char_boundary(text.len() - MAX_WEIGHED / 2));
    format!("{} {}", &text[..head], &text[tail..]).into()
}

/// Lower-case words with one space between them, and `n't` spelled out.
pub(super) fn plain(text: &str) -> String {
    let text = ends(text).to_ascii_lowercase().replace('’', "'").replace("can't", "cannot").replace("n't", " not");
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Reads a status field. Bold and emoji are formatting; a question mark or a strike-through is doubt.
pub(super) fn status(text: &str) -> Option<Status> {
    let (tick, cross) = (text.contains(['✅', '✓', '✔']), text.contains(['❌', '✗', '✘']));
    let word = plain(text);
    let only_marks = word.is_empty() && tick != cross;
    if text.contains(['?', '~', '<', '⚠', '❓', '¬', '≠']) || text.trim_start().starts_with('!') {
        None
    } else if (is_one_of(&word, PASS_WORDS) || only_marks) && !cross {
        Some(Status::Pass)
    } else if is_one_of(&word, FAIL_WORDS) || only_marks {
        Some(Status::Fail)
    } else {
        is_one_of(&word, UNSURE_WORDS).then_some(Status::Unverified)
    }
}

pub(super) fn is_overall_yes(text: &str) -> bool {
    status(text) == Some(Status::Pass) || (is_one_of(&plain(text), OVERALL_WORDS) && !text.contains(['?', '❌']))
}

/// A gap in a template, such as `<evidence>` or `...`.
pub(super) fn is_slot(text: &str) -> bool {
    let text = text.trim();
    let inside = text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
    matches!(text, "..." | "…") || inside.is_some_and(|inside| !inside.contains(['<', '>', '=']))
}

/// Whether a detail says anything beyond the status and the criterion itself.
pub(super) fn is_evidence(detail: &str, criterion: &str) -> bool {
    let words = plain(detail);
    let bare = detail.trim().trim_matches(['[', ']', '{', '}', '(', ')']);
    let bracketed_hint = bare.len() < detail.trim().len() && words.contains("evidence") && !bare.contains(['.', ':']);
    !(is_slot(detail)
        || bracketed_hint
        || is_one_of(&words, FILLERS)
        || is_one_of(&words, PASS_WORDS)
        || words == plain(criterion))
}

pub(super) fn is_sign_off(prose: &str) -> bool {
    prose.len() <= MAX_WEIGHED
        && !prose.contains(['?', '❌'])
        && plain(prose).split_whitespace().all(|word| is_one_of(word, SIGN_OFF_WORDS))
}

pub(super) fn has_tool_markup(prose: &str) -> bool {
    TOOL_MARKUP.iter().any(|markup| prose.contains(markup))
        || (prose.contains("\"name\"") && prose.contains("\"arguments\""))
}
