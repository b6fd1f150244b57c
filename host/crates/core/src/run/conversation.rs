//! The messages that the model sees. They are only ever added to, which keeps providers' caches warm and their
//! signatures valid; to shrink them, the run starts them anew. The caller redacts them.

use crate::model::{Message, Reply, estimate_tokens};

/// The tools' descriptions, which go with every request.
const TOOL_BYTES: usize = 1_400;
/// A message's role and punctuation on the wire.
const FRAME_BYTES: usize = 60;

#[derive(Debug, Default)]
pub struct Conversation {
    pub system: String,
    pub messages: Vec<Message>,
    pub turns: u32,
    bytes: usize,
    /// The provider's count for the latest request, and `bytes` as it was then.
    counted: (u64, usize),
}

impl Conversation {
    pub fn new(system: &str, briefing: &str) -> Self {
        let system = system.to_owned();
        let mut conversation = Self { bytes: TOOL_BYTES + system.len(), system, ..Self::default() };
        conversation.tell(briefing);
        conversation
    }

    pub fn tell(&mut self, message: &str) {
        self.bytes += message.len() + FRAME_BYTES;
        self.messages.push(Message::User(message.into()));
    }

    pub fn hear(&mut self, reply: &Reply) {
        self.counted = (reply.usage.input_tokens, self.bytes);
        self.turns += 1;
        self.bytes += reply.wire.to_string().len();
        self.messages.push(Message::Assistant(reply.wire.clone()));
    }

    pub fn answer(&mut self, id: &str, content: String, is_error: bool) {
        self.bytes += content.len() + FRAME_BYTES;
        self.messages.push(Message::ToolResult { id: id.into(), content, is_error });
    }

    /// The provider's last count plus what came since, but never less than the text's own size suggests.
    pub fn tokens(&self) -> u64 {
        let (counted, bytes_then) = self.counted;
        counted.saturating_add(estimate_tokens(self.bytes - bytes_then)).max(estimate_tokens(self.bytes))
    }
}
