//! What an answer used. No answer is free: a count that cannot be true is replaced by an estimate.

use gitreins_core::model::{Reply, Usage, estimate_tokens};
use serde_json::Value;

use super::request::Prompt;

/// Far above any model's window.
const MOST_TOKENS: f64 = 1e8;
/// Below this, a prompt's framing makes the ratio of its bytes to its tokens meaningless.
const LONG_PROMPT_TOKENS: u64 = 4096;
/// Real text has about half as many bytes per token, so a sparser count covers only a part of it.
const SPARSE_BYTES_PER_TOKEN: u64 = 8;
/// No tokenizer comes near this on any text that a judge sends or receives.
const ABSURD_BYTES_PER_TOKEN: u64 = 200;

/// A finite number that is not negative, also when it comes as a string.
pub(super) fn amount(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite() && *number >= 0.0)
}

/// A reported number of tokens, or 0 if it is missing or cannot be true.
pub(super) fn count(value: &Value) -> u64 {
    amount(value).filter(|tokens| *tokens <= MOST_TOKENS).map_or(0, |tokens| tokens as u64)
}

/// Text of this size has at least so many tokens.
pub(super) fn fewest_tokens(bytes: usize) -> u64 {
    bytes as u64 / SPARSE_BYTES_PER_TOKEN
}

/// The size of a request, by which its counts are checked.
#[derive(Clone, Copy, Default)]
pub(super) struct Sent {
    text_bytes: usize,
    body_bytes: usize,
}

impl Sent {
    pub fn of(prompt: &Prompt<'_>, body: &str) -> Sent {
        Sent { text_bytes: prompt.texts().map(str::len).sum(), body_bytes: body.len() }
    }

    /// The usage of a whole reply.
    pub fn usage_of(self, reported: Usage, reply: &Reply) -> Usage {
        let mut usage = self.with_true_input(reported);
        let written = reply.text.len() + reply.calls.iter().map(|call| call.arguments.len()).sum::<usize>();
        if is_absurd(usage.output_tokens, written) {
            (usage.output_tokens, usage.estimated) = (estimate_tokens(reply.wire.to_string().len()), true);
        }
        usage
    }

    /// The usage of an answer that broke off after `written` bytes, perhaps before its last count came.
    pub fn usage_of_part(self, reported: Usage, written: usize) -> Usage {
        let mut usage = self.with_true_input(reported);
        if usage.output_tokens < fewest_tokens(written) {
            (usage.output_tokens, usage.estimated) = (estimate_tokens(written), true);
        }
        usage
    }

    fn with_true_input(self, mut usage: Usage) -> Usage {
        let is_sparse = estimate_tokens(self.text_bytes) > LONG_PROMPT_TOKENS
            && usage.input_tokens < fewest_tokens(self.text_bytes);
        if is_sparse || is_absurd(usage.input_tokens, self.text_bytes) {
            (usage.input_tokens, usage.estimated) = (estimate_tokens(self.body_bytes), true);
        }
        usage.cache_read_tokens = usage.cache_read_tokens.min(usage.input_tokens);
        usage.cache_write_tokens = usage.cache_write_tokens.min(usage.input_tokens - usage.cache_read_tokens);
        usage
    }
}

fn is_absurd(tokens: u64, bytes: usize) -> bool {
    tokens == 0 || tokens < bytes as u64 / ABSURD_BYTES_PER_TOKEN
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn counts_that_cannot_be_true_are_missing() {
        for value in [json!(null), json!(-5), json!(1e18), json!("NaN"), json!([7])] {
            assert_eq!(count(&value), 0, "{value}");
        }
        assert_eq!([json!(7), json!(7.0), json!("7")].map(|value| count(&value)), [7; 3]);
    }
}
