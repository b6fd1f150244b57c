//! What the user has asked for since the agent's work last passed, and the criterion that it makes.

use gitreins_core::redact::Redactor;
use gitreins_core::text;
use serde::{Deserialize, Serialize};

const MAX_PROMPT_BYTES: usize = 16 << 10;
const MAX_MESSAGE_BYTES: usize = 2 << 10;
/// Past this, the oldest requests are dropped.
const MAX_BYTES: usize = 32 << 10;
const MAX_TITLE_BYTES: usize = 80;

/// A statement that opens with a condition keeps policies from taking a part of a prompt for a command to run.
pub const OPENING: &str = "The change does what the user asked for in the messages below. If they disagree, the later \
    one counts. A question, or a request that no file could show, asks nothing of the change.";

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Requests(Vec<Request>);

#[derive(Serialize, Deserialize)]
struct Request {
    prompt: String,
    /// What the agent said to it, without which "yes, go on" means nothing.
    reply: Option<String>,
}

/// An agent's message as it is kept: redacted and bounded.
pub fn kept_message(message: &str, redactor: &Redactor) -> String {
    text::head_and_tail(&text::inert(redactor.text(message.trim()).as_ref()), MAX_MESSAGE_BYTES).into()
}

/// Whether a message does nothing but lead up to a question. A report that ends in an offer has more paragraphs.
pub fn is_a_question(message: &str) -> bool {
    let message = message.trim().trim_end_matches(['*', '_']);
    message.ends_with(['?', '？', '؟']) && !message.lines().any(|line| line.trim().is_empty())
}

impl Requests {
    pub fn add(&mut self, prompt: &str, redactor: &Redactor) {
        let prompt = text::head_and_tail(&text::inert(&redactor.text(prompt.trim())), MAX_PROMPT_BYTES).into_owned();
        self.0.extend((!prompt.is_empty()).then_some(Request { prompt, reply: None }));
        let size = |request: &Request| request.prompt.len() + request.reply.as_ref().map_or(0, String::len) + 32;
        while self.0.iter().map(size).sum::<usize>() > MAX_BYTES {
            self.0.remove(0);
        }
    }

    pub fn answer(&mut self, reply: Option<String>) {
        if let Some(last) = self.0.last_mut() {
            last.reply = reply;
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The user's words alone.
    pub fn words(&self) -> String {
        Vec::from_iter(self.0.iter().map(|request| request.prompt.as_str())).join("\n")
    }

    pub fn title(&self) -> String {
        let first = self.0.first().map_or("the agent's turn", |request| &request.prompt);
        text::clip(&text::one_line(first), MAX_TITLE_BYTES).into()
    }

    /// `None` if nothing was asked. Each quoted line is marked, so that none can pose as another speaker's.
    pub fn criterion(&self) -> Option<String> {
        let quoted = |speaker: &str, words: &str| {
            words.lines().fold(format!("\n{speaker}:"), |quotation, line| quotation + "\n> " + line)
        };
        let (last, earlier) = self.0.split_last()?;
        let mut criterion = OPENING.to_owned();
        for Request { prompt, reply } in earlier {
            criterion += &quoted("The user", prompt);
            criterion.extend(reply.iter().map(|reply| quoted("The agent, for context only", reply)));
        }
        Some(criterion + &quoted("The user", &last.prompt))
    }
}
