//! Gets one reply from a model: adapts to the server, retries what is worth it, and counts what is thrown away.

use std::mem;
use std::time::Instant;

use anyhow::Result;
use gitreins_core::model::{Finish, Message, Reply, estimate_tokens};
use reqwest::Url;

use super::cut_prompt::{CutDetector, Reading};
use super::dialect::{Dialect, Part};
use super::endpoint::Endpoint;
use super::fault::{Fault, Kind};
use super::format::Format;
use super::ledger::Ledger;
use super::prices::Prices;
use super::receive::receive;
use super::refusals::Adapter;
use super::request::{Allowance, Failure, Progress, Prompt, Report};
use super::route::Route;
use super::schema::{self, ReplyForm};
use super::servers::{LongPrompts, Server};
use super::transport::Transport;
use super::usage::Sent;
use super::variables::{BASE_URL, PROVIDER};
use super::wire::{self, Draft, Ids};
use super::{explain, retry, window};

/// More than a real server needs, in case one names a slightly lower limit each time.
const MAX_ADAPTATIONS: usize = 16;
/// Makes a prompt a few tokens longer, and means nothing.
const PADDING: &str = "\n\n(end of message)";

type Tell<'a> = &'a dyn Fn(Progress);

/// A connection to one model, with what it has learnt about the server.
pub struct Client {
    pub(super) endpoint: Endpoint,
    pub(super) dialect: Dialect,
    transport: Transport,
    adapter: Adapter,
    detector: CutDetector,
    ledger: Ledger,
    route: Route,
    has_asked_for_the_window: bool,
    /// The attempt in flight.
    sent: Sent,
    draft: Draft,
}

impl Client {
    /// Sends nothing yet. `prices` give the cost of replies for which the provider names none.
    pub fn new(endpoint: Endpoint, prices: Option<Prices>) -> Result<Client> {
        Ok(Client {
            dialect: Dialect::guess(&endpoint),
            transport: Transport::new(&endpoint)?,
            adapter: Adapter::default(),
            detector: CutDetector::new(Server::at(&endpoint.base).long_prompts),
            ledger: Ledger::new(&endpoint.name, prices),
            route: Route::new(&endpoint.base),
            has_asked_for_the_window: false,
            sent: Sent::default(),
            draft: Draft::default(),
            endpoint,
        })
    }

    /// Asks for one reply. No wait or further attempt begins that `allowance` has no room for. A request in flight
    /// ends when the caller drops the future. Either way, [`Client::take_report`] follows.
    pub async fn complete(
        &mut self,
        prompt: &Prompt<'_>,
        allowance: Allowance,
        tell: Tell<'_>,
    ) -> Result<Reply, Failure> {
        if wire::holds_responses(prompt.messages) {
            self.dialect.format = Format::Responses;
        }
        let (mut attempts, mut prompt, mut may_make_room) = (0, *prompt, true);
        loop {
            let fault = match self.ask_and_adapt(&prompt, tell).await {
                Ok(reply) if prompt.tools.is_empty() && reply.finish == Finish::Length => {
                    let room = self.room_to_think(&prompt, &reply, allowance).filter(|_| mem::take(&mut may_make_room));
                    let Some(room) = room else {
                        let limit = prompt.reply_tokens.min(self.dialect.reply_limit);
                        self.ledger.warn(&format!("the answer to a question was cut off at {limit} tokens"));
                        return Ok(reply);
                    };
                    self.ledger.discard(reply.usage);
                    tell(Progress::Retrying(&format!("thinking used up the reply; asking again with {room} tokens")));
                    prompt.reply_tokens = room;
                    continue;
                }
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            attempts += 1;
            if let Some(cap) = self.ledger.discarded_with_another().and_then(|usage| allowance.passed_by(&usage)) {
                return Err(self.failure(&fault, &format!(", and {cap} leaves no room for another attempt")));
            }
            if let Some((left, discarded)) = allowance.output_tokens.zip(self.ledger.discarded()) {
                prompt.reply_tokens = prompt.reply_tokens.min(left.saturating_sub(discarded.output_tokens));
            }
            let cause = explain::cause(&self.endpoint, &fault);
            let Some(wait) = retry::wait(&fault, attempts) else {
                if let Some(change) = self.last_resort(&fault) {
                    tell(Progress::Retrying(&format!("{cause}; trying again {change}")));
                    continue;
                }
                let note = if attempts > 1 { format!(", after {attempts} attempts") } else { String::new() };
                return Err(self.failure(&fault, &note));
            };
            if wait > retry::LONGEST_WAIT {
                return Err(self.failure(&fault, &format!(", and it asks for a wait of {} s", wait.as_secs())));
            }
            if Instant::now() + wait >= allowance.deadline {
                return Err(self.failure(&fault, ", and the time cap leaves no room for another attempt"));
            }
            tell(Progress::Retrying(&format!("{cause}; trying again in {:.1} s", wait.as_secs_f64())));
            tokio::time::sleep(wait).await;
        }
    }

    /// A higher limit for a question whose `reply` was cut off while the model thought, if the caps leave one.
    /// A policy sets its limit for the answer, and cannot know that thinking counts against it.
    fn room_to_think(&self, prompt: &Prompt<'_>, reply: &Reply, allowance: Allowance) -> Option<u64> {
        let so_far = self.ledger.discarded().map_or(reply.usage, |earlier| earlier.plus(&reply.usage));
        let room = allowance.reply_tokens_after(&so_far, prompt.reply_tokens).min(self.dialect.reply_limit);
        let was_thinking = estimate_tokens(after_thinking(&reply.text).len()) < prompt.reply_tokens / 2;
        (was_thinking && room > prompt.reply_tokens).then_some(room)
    }

    /// What has happened since the last report.
    pub fn take_report(&mut self) -> Report {
        self.discard_draft();
        self.ledger.take_report()
    }

    pub(super) fn last_resort(&mut self, fault: &Fault) -> Option<&'static str> {
        self.adapter.last_resort(&mut self.dialect, fault)
    }

    pub(super) async fn ask_and_adapt(&mut self, prompt: &Prompt<'_>, tell: Tell<'_>) -> Result<Reply, Fault> {
        let mut adaptations = 0;
        loop {
            // A conversation's instructions describe its reply. A question may rely on its schema for that.
            let unheld = match self.dialect.reply_form(prompt) {
                Some(ReplyForm::Schema { .. }) => None,
                Some(ReplyForm::JsonObject) => prompt.schema,
                None => prompt.schema.filter(|_| prompt.tools.is_empty()),
            };
            let system =
                unheld.map(|schema| format!("{}\n\nReply with JSON that fits this schema: {schema}", prompt.system));
            let sent = self
                .dialect
                .fit(&Prompt { system: system.as_deref().map_or(prompt.system, str::trim_start), ..*prompt });
            let fault = match self.ask_whole(&sent, tell).await {
                Ok(mut reply) => {
                    self.adapter.answered();
                    self.warn_of_losses(prompt);
                    if let Some(schema) = sent.schema.filter(|_| self.dialect.sends_schema(&sent)) {
                        if is_prose(&reply) {
                            self.ledger.warn("the server accepted a JSON schema, but the reply does not follow it");
                        }
                        reply.text = schema::without_added_nulls(&reply.text, schema).unwrap_or(reply.text);
                    }
                    return Ok(reply);
                }
                Err(fault) => fault,
            };
            self.discard_draft();
            adaptations += 1;
            let change = self.adapt(&fault, &sent);
            let Some(change) = change.filter(|_| adaptations <= MAX_ADAPTATIONS) else { return Err(fault) };
            tell(Progress::Retrying(&format!("{}; trying again {change}", explain::cause(&self.endpoint, &fault))));
        }
    }

    /// Changes what `fault` objects to in `sent`, and says what changed.
    fn adapt(&mut self, fault: &Fault, sent: &Prompt<'_>) -> Option<String> {
        let format = self.dialect.format;
        let change = self.route.move_to_twin(format, fault);
        let change = change.or_else(|| self.adapter.adapt(&mut self.dialect, fault, sent));
        change.or_else(|| (format == self.endpoint.format).then(|| self.route.add_version(format, fault))?)
    }

    /// A reply to all of `prompt`, since a verdict on a part of it is worthless.
    async fn ask_whole(&mut self, prompt: &Prompt<'_>, tell: Tell<'_>) -> Result<Reply, Fault> {
        let (mut reply, tokens) = self.ask(prompt, tell).await?;
        let mut reading = self.detector.read(prompt, tokens, None);
        if reading == Reading::Doubtful {
            self.ledger.discard(reply.usage);
            tell(Progress::Retrying("the server may have cut the prompt; asking again with a longer one"));
            let messages = padded(prompt.messages);
            let (second, longer) = self.ask(&Prompt { messages: &messages, ..*prompt }, tell).await?;
            (reply, reading) = (second, self.detector.read(prompt, longer, Some(tokens)));
        }
        let Reading::Cut { window } = reading else { return Ok(reply) };
        self.ledger.discard(reply.usage);
        self.ledger.warn(&format!(
            "the server cut a prompt to fit a window of about {window} tokens, so its reply was discarded; \
             give the model a larger window"
        ));
        Err(Fault::new(Kind::Overflow { window: Some(window) }, "the server dropped a part of the prompt"))
    }

    /// One exchange. Gives the reply, and the server's own count of the prompt's tokens.
    async fn ask(&mut self, prompt: &Prompt<'_>, tell: Tell<'_>) -> Result<(Reply, u64), Fault> {
        let codec = wire::codec(self.dialect.format);
        // `Display` would pass each piece through a formatter, which is several times slower.
        let body = serde_json::to_string(&codec.request(prompt, &self.dialect)).unwrap_or_default();
        self.sent = Sent::of(prompt, &body);
        let answer = self.transport.post(&self.url(), body, self.dialect.sends(Part::Stream)).await?;
        receive(answer, codec, &mut self.draft, prompt.reply_tokens, tell).await?;
        let reply = codec.reply(&self.draft.body, Ids::after(prompt.messages));
        let mut reply = reply.ok_or_else(|| Fault::garbled(&self.draft.body))?;

        let Draft { body, written, was_cut, .. } = mem::take(&mut self.draft);
        let reported = codec.usage(&body);
        let usage = if was_cut {
            self.ledger.warn("the server ignored the limit on a reply's tokens, so the judge cut its stream");
            self.sent.usage_of_part(reported, written)
        } else {
            self.sent.usage_of(reported, &reply)
        };
        reply.usage = self.ledger.priced(usage);
        if body["system_fingerprint"] == "fp_ollama" {
            self.detector.long_prompts = LongPrompts::Cut;
        }
        if self.detector.long_prompts == LongPrompts::Cut && !was_cut {
            if reported.input_tokens == 0 && self.dialect.sends(Part::Stream) {
                // Only the count can show a cut, and older versions of Ollama put none in a stream.
                self.ledger.discard(reply.usage);
                self.dialect.lost.push(Part::Stream);
                return Box::pin(self.ask(prompt, tell)).await;
            }
            if !mem::replace(&mut self.has_asked_for_the_window, true) {
                self.detector.window =
                    window::of_ollama(&self.transport, &self.endpoint.base, &self.endpoint.model).await;
            }
        }
        Ok((reply, reported.input_tokens))
    }

    /// Counts an answer that the model had begun, and that will not be used.
    fn discard_draft(&mut self) {
        let draft = mem::take(&mut self.draft);
        let reported = wire::codec(self.dialect.format).usage(&draft.body);
        if draft.has_begun || reported.input_tokens > 0 {
            let usage = self.ledger.priced(self.sent.usage_of_part(reported, draft.written));
            self.ledger.discard(usage);
        }
    }

    fn warn_of_losses(&mut self, asked: &Prompt<'_>) {
        let limit = self.dialect.reply_limit;
        let shorter = (limit < asked.reply_tokens).then(|| format!("for replies of at most {limit} tokens"));
        for loss in self.dialect.lost.iter().map(|part| part.loss()).chain(shorter.as_deref()) {
            self.ledger.warn(&format!("to suit the server, the model was asked {loss}"));
        }
        if !self.dialect.refused_schemas.is_empty() {
            self.ledger.warn("the server found fault with a reply schema, so that request went without it");
        }
        if let Some(base) = self.route.twin() {
            let variable = self.endpoint.variable(BASE_URL);
            self.ledger.warn(&format!("the model is served under another path, which was used; set {variable}={base}"));
        }
        if self.dialect.format != self.endpoint.format {
            let variable = self.endpoint.variable(PROVIDER);
            self.ledger.warn(&format!("the server wanted the Responses API, which was used; set {variable}=responses"));
        }
    }

    /// The size of the model's window, if the server names it.
    pub(super) async fn window(&self) -> Option<u64> {
        match self.detector.window {
            None => window::in_list(&self.transport, self.url_of("/models"), &self.endpoint.model).await,
            known => known,
        }
    }

    pub(super) fn url(&self) -> Url {
        self.url_of(self.dialect.format.route())
    }

    fn url_of(&self, route: &str) -> Url {
        self.route.url(self.dialect.format, route)
    }

    fn failure(&self, fault: &Fault, note: &str) -> Failure {
        explain::failure(&self.endpoint, &self.url(), fault, note)
    }
}

/// Whether a finished reply is something other than JSON, after any thinking.
fn is_prose(reply: &Reply) -> bool {
    let text = after_thinking(&reply.text);
    reply.finish == Finish::Stop && reply.calls.is_empty() && serde_json::from_str::<serde_json::Value>(text).is_err()
}

/// What a model that thinks in its text has said since.
fn after_thinking(text: &str) -> &str {
    match text.rsplit_once("</think>") {
        Some((_, answer)) => answer,
        None if text.trim_start().starts_with("<think>") => "",
        None => text,
    }
}

fn padded(messages: &[Message]) -> Vec<Message> {
    let mut messages = messages.to_vec();
    match messages.last_mut() {
        Some(Message::User(content) | Message::ToolResult { content, .. }) => content.push_str(PADDING),
        _ => messages.push(Message::User(PADDING.into())),
    }
    messages
}
