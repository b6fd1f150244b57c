//! What a reply used. No answer makes a reply free: a count that cannot be true is replaced by an estimate.

use gitreins_core::model::{Message, Reply, estimate_tokens};
use serde_json::Value;

use super::{Prices, Prompt};

/// Far above any model's window.
const MOST_TOKENS: f64 = 1e8;
/// Ollama's smallest default window. A prompt that fits it cannot have been cut.
const SMALLEST_WINDOW: u64 = 4096;
/// Real text has about half as many bytes per token, so a sparser count covers only a part of it.
const SPARSE_BYTES_PER_TOKEN: u64 = 8;
/// No tokenizer comes near this on any text that a judge sends or receives.
const ABSURD_BYTES_PER_TOKEN: u64 = 200;
/// Text that is sure to add to a prompt's count.
const SURE_GROWTH_BYTES: usize = 2000;

/// A finite number that is not negative, also when it comes as a string.
pub(super) fn amount(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite() && *number >= 0.0)
}

/// A reported number of tokens, or 0 if it is missing or cannot be true.
pub(super) fn count(value: &Value) -> u64 {
    amount(value).filter(|tokens| *tokens <= MOST_TOKENS).map_or(0, |tokens| tokens as u64)
}

/// A prompt's size, as we and as the server counted it.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// Without the assistant's messages, whose reasoning a server may leave out.
    text_bytes: usize,
    messages: usize,
    reported_tokens: u64,
}

impl Size {
    pub fn of(prompt: &Prompt<'_>, reported_tokens: u64) -> Size {
        let bytes = prompt.messages.iter().map(|message| match message {
            Message::User(content) | Message::ToolResult { content, .. } => content.len(),
            Message::Assistant(_) => 0,
        });
        Size {
            text_bytes: prompt.system.len() + bytes.sum::<usize>(),
            messages: prompt.messages.len(),
            reported_tokens,
        }
    }

    /// Whether the server counted too few tokens to have read the whole prompt.
    fn is_sparse(self) -> bool {
        estimate_tokens(self.text_bytes) > SMALLEST_WINDOW
            && self.reported_tokens < self.text_bytes as u64 / SPARSE_BYTES_PER_TOKEN
    }

    /// The likely window of a server that drops messages silently, if the counts show that it did.
    pub fn cut_to(self, previous: Option<Size>) -> Option<u64> {
        let stalled = previous.filter(|previous| {
            self.messages > previous.messages
                && self.text_bytes >= previous.text_bytes + SURE_GROWTH_BYTES
                && self.reported_tokens <= previous.reported_tokens
        });
        let largest = stalled.unwrap_or(self).reported_tokens;
        // A single message that is too long is cut to fill the window exactly.
        let full = self.reported_tokens >= SMALLEST_WINDOW && self.reported_tokens.is_power_of_two();
        let cut = self.reported_tokens > 0 && (self.is_sparse() || stalled.is_some() || full);
        cut.then(|| largest.next_power_of_two().max(SMALLEST_WINDOW))
    }
}

/// Replaces the counts of `reply` that cannot be true, and prices it if the provider did not.
pub(super) fn settle(reply: &mut Reply, size: Size, request_bytes: usize, prices: Option<Prices>) {
    let is_absurd = |tokens: u64, bytes: usize| tokens == 0 || tokens < bytes as u64 / ABSURD_BYTES_PER_TOKEN;
    let usage = &mut reply.usage;
    if is_absurd(usage.input_tokens, size.text_bytes) || size.is_sparse() {
        usage.input_tokens = estimate_tokens(request_bytes);
        usage.estimated = true;
    }
    let written = reply.text.len() + reply.calls.iter().map(|call| call.arguments.len()).sum::<usize>();
    if is_absurd(usage.output_tokens, written) {
        usage.output_tokens = estimate_tokens(reply.wire.to_string().len());
        usage.estimated = true;
    }
    usage.cache_read_tokens = usage.cache_read_tokens.min(usage.input_tokens);
    usage.cache_write_tokens = usage.cache_write_tokens.min(usage.input_tokens - usage.cache_read_tokens);
    let priced = prices
        .map(|prices| (usage.input_tokens as f64 * prices.input + usage.output_tokens as f64 * prices.output) / 1e6);
    usage.cost = usage.cost.or(priced.filter(|cost| cost.is_finite() && *cost >= 0.0));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn size(text_bytes: usize, messages: usize, reported_tokens: u64) -> Size {
        Size { text_bytes, messages, reported_tokens }
    }

    #[test]
    fn counts_that_cannot_be_true_are_missing() {
        for value in [json!(null), json!(-5), json!(1e18), json!("NaN"), json!([7])] {
            assert_eq!(count(&value), 0, "{value}");
        }
        assert_eq!([json!(7), json!(7.0), json!("7")].map(|value| count(&value)), [7; 3]);
    }

    #[test]
    fn a_cut_prompt_shows_in_its_count() {
        assert_eq!(size(40_000, 1, 10_000).cut_to(None), None);
        assert_eq!(size(80_000, 1, 8000).cut_to(None), Some(8192));
        assert_eq!(size(20_000, 1, 4096).cut_to(None), Some(4096));
        let previous = Some(size(14_000, 3, 3900));
        assert_eq!(size(18_000, 5, 5000).cut_to(previous), None);
        assert_eq!(size(18_000, 5, 3000).cut_to(previous), Some(4096));
        assert_eq!(size(8000, 1, 2200).cut_to(previous), None, "a new conversation is smaller");
    }
}
