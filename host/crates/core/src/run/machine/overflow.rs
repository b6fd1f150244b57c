//! Fits a conversation to a model's window, once the provider has refused it as too long.

use super::Machine;
use crate::run::TurnSetup;
use crate::stop::Stop;

/// A prompt bound below this holds little more than the instructions, so shrinking further is no use.
const MIN_PROMPT_TOKENS: u64 = 600;
/// Restarts in a row that the provider may refuse as too long.
const MAX_OVERFLOWS: u32 = 4;

impl Machine {
    /// Lowers the bounds to what the model can take, so that the budget policies compact in time from now on.
    pub(super) fn overflowed(&mut self, mut setup: TurnSetup, window: Option<u64>) -> Result<(), Stop> {
        let refused = self.conversation.messages.tokens();
        let (prompt_tokens, reply_tokens) = bounds(refused, window);
        {
            let caps = &mut self.facts.borrow_mut().start.caps;
            caps.max_prompt_tokens = caps.max_prompt_tokens.min(prompt_tokens);
            caps.max_tokens_per_call = caps.max_tokens_per_call.min(reply_tokens);
            setup.reply_tokens = setup.reply_tokens.min(caps.max_tokens_per_call);
        }
        self.conversation.overflows += 1;
        self.compact();
        if self.conversation.overflows > MAX_OVERFLOWS || self.conversation.messages.tokens() >= refused {
            let message = "even the shortest prompt does not fit the model's context window";
            return Err(Stop::new("context_overflow", message));
        }
        self.send(setup);
        Ok(())
    }
}

/// For a prompt and a reply: three quarters and a quarter of a known window, and else half of what was refused.
fn bounds(refused: u64, window: Option<u64>) -> (u64, u64) {
    match window {
        Some(window) => ((window.min(refused) / 4 * 3).max(MIN_PROMPT_TOKENS), (window / 4).max(1)),
        None => ((refused / 2).max(MIN_PROMPT_TOKENS), u64::MAX),
    }
}
