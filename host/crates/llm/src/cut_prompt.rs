//! Tells from a server's count of a prompt's tokens whether it read the whole prompt.
//!
//! Ollama answers a prompt that is too long without a word. It drops the oldest messages, and if the rest is still too
//! long it keeps the last half window of tokens, or in older versions the last whole window.

use gitreins_core::model::estimate_tokens;

use super::request::Prompt;
use super::servers::LongPrompts;

/// Ollama's smallest default window.
const SMALLEST_WINDOW: u64 = 4096;
/// Half of the smallest window that anyone sets.
const SMALLEST_CUT: u64 = 1024;
/// Text that is sure to add to a prompt's count.
const SURE_GROWTH: u64 = 2000;

// Characters for each counted token. Code has about 3.5 and prose up to 5, and a cut to half at least doubles that.
const USUAL: f64 = 4.0;
const SUSPICIOUS: f64 = 5.5;
const TOO_MANY: f64 = 6.0;
const IMPOSSIBLE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    Whole,
    /// The count may be that of a cut or a coincidence. A slightly longer prompt gets the same count only if it is cut.
    Doubtful,
    Cut {
        window: u64,
    },
}

#[derive(Clone, Copy)]
struct Size {
    characters: u64,
    messages: usize,
    tokens: u64,
}

impl Size {
    /// A run of one character counts once, as indentation and rules take few tokens.
    fn of(prompt: &Prompt<'_>, tokens: u64) -> Size {
        let distinct = |text: &str| text.chars().zip(text.chars().skip(1)).filter(|(a, b)| a != b).count() as u64;
        Size { characters: prompt.texts().map(distinct).sum(), messages: prompt.messages.len(), tokens }
    }

    fn per_token(self) -> f64 {
        self.characters as f64 / self.tokens as f64
    }
}

pub(super) struct CutDetector {
    pub long_prompts: LongPrompts,
    /// The window, if the server has named it.
    pub window: Option<u64>,
    previous: Option<Size>,
    /// The most characters for each token in a prompt that was shown to be whole.
    widest: f64,
}

impl CutDetector {
    pub fn new(long_prompts: LongPrompts) -> CutDetector {
        CutDetector { long_prompts, window: None, previous: None, widest: 0.0 }
    }

    /// `doubted` is the count of the same prompt before it was made a little longer.
    pub fn read(&mut self, prompt: &Prompt<'_>, tokens: u64, doubted: Option<u64>) -> Reading {
        let has_a_telltale_count = is_half_a_window(tokens, false) || is_a_whole_window(tokens);
        let is_worth_measuring = match self.long_prompts {
            LongPrompts::Refused => false,
            LongPrompts::Unknown => has_a_telltale_count || doubted.is_some(),
            LongPrompts::Cut => tokens > 0,
        };
        if is_worth_measuring { self.read_size(Size::of(prompt, tokens), doubted) } else { Reading::Whole }
    }

    fn read_size(&mut self, size: Size, doubted: Option<u64>) -> Reading {
        let (cuts, per_token) = (self.long_prompts == LongPrompts::Cut, size.per_token());
        let (half, whole) = (is_half_a_window(size.tokens, cuts), is_a_whole_window(size.tokens));
        let is_sparse = cuts && per_token > IMPOSSIBLE && estimate_tokens(size.characters as usize) > SMALLEST_WINDOW;
        let before = self.previous.filter(|before| cuts && self.dropped_messages(*before, size));
        if before.is_some()
            || is_sparse
            || (half && per_token > TOO_MANY)
            || doubted.is_some_and(|it| size.tokens <= it)
        {
            let largest = before.map_or(0, |before| before.tokens).max(size.tokens);
            let likely = if half { size.tokens / 4 * 8 } else { largest.next_power_of_two().max(SMALLEST_WINDOW) };
            return Reading::Cut { window: self.window.unwrap_or(likely) };
        }
        let is_wide = size.tokens >= SMALLEST_CUT && per_token > SUSPICIOUS.max(self.widest * 1.1);
        let is_doubtful = if cuts { half || whole || is_wide } else { per_token > USUAL };
        if doubted.is_some() {
            self.widest = self.widest.max(per_token);
        } else if is_doubtful {
            return Reading::Doubtful;
        }
        self.previous = Some(size);
        Reading::Whole
    }

    /// Whether a conversation has outgrown the window, or its count has not kept up with its text.
    fn dropped_messages(&self, before: Size, now: Size) -> bool {
        let added = now.characters.saturating_sub(before.characters);
        let counted = now.tokens.saturating_sub(before.tokens);
        let stalled = added >= SURE_GROWTH && (counted as f64) < added as f64 / IMPOSSIBLE;
        // A count also falls when a template leaves out earlier reasoning, so a stall far from the window is no cut.
        let most_added = if stalled { added } else { estimate_tokens(added as usize) };
        now.messages > before.messages && self.window.map_or(stalled, |window| before.tokens + most_added > window)
    }
}

/// The four or five tokens that Ollama keeps from the front add two or three to the half.
fn is_half_a_window(tokens: u64, of_any_round_size: bool) -> bool {
    let is_round = |half: u64| half.is_multiple_of(500) || half.is_multiple_of(512);
    let is_half = |half: u64| half.is_power_of_two() || (of_any_round_size && is_round(half));
    tokens > SMALLEST_CUT && (is_half(tokens - 2) || is_half(tokens - 3))
}

fn is_a_whole_window(tokens: u64) -> bool {
    tokens + 1 >= 2 * SMALLEST_CUT && (tokens.is_power_of_two() || (tokens + 1).is_power_of_two())
}
