//! Reads an answer, streamed or not, into the body that its format has when it is not streamed.

use std::pin::pin;
use std::time::{Duration, Instant};

use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{StreamExt, stream};
use gitreins_core::model::estimate_tokens;
use serde_json::{Value, json};

use super::answer::{Answer, MAX_REPLY_MIB, check_size};
use super::fault::{Fault, Kind, error_in};
use super::json;
use super::request::Progress;
use super::usage::fewest_tokens;
use super::wire::{Codec, Draft};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// How long to wait for the end of a finished stream, which lets the next request use the same connection.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// `draft` keeps what came, also after a fault or when the future is dropped. A stream that runs on past
/// `reply_tokens` is cut, as the server should have done.
pub(super) async fn receive(
    mut answer: Answer,
    codec: &dyn Codec,
    draft: &mut Draft,
    reply_tokens: u64,
    tell: &dyn Fn(Progress),
) -> Result<(), Fault> {
    let read = match answer.is_event_stream().await {
        Ok(true) => read_events(&mut answer, codec, draft, reply_tokens, tell).await,
        Ok(false) => answer.json().await.map(|body| draft.body = body),
        Err(fault) => Err(fault),
    };
    if let Some(fault) = Fault::in_answer(answer.status(), answer.headers(), &draft.body) {
        return Err(fault);
    }
    draft.has_begun |= read.is_err() && answer.bytes > 0;
    read
}

async fn read_events(
    answer: &mut Answer,
    codec: &dyn Codec,
    draft: &mut Draft,
    reply_tokens: u64,
    tell: &dyn Fn(Progress),
) -> Result<(), Fault> {
    // The parser gets whole lines of valid text, and a blank one at the end for servers that leave it out.
    let lines = stream::unfold(answer, |answer| async { Some((answer.line().await.transpose()?, answer)) });
    let mut events = pin!(lines.chain(stream::iter([Ok("\n\n".to_owned())])).eventsource());
    let mut told: Option<Instant> = None;
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match error {
            EventStreamError::Transport(fault) => fault,
            _ => Fault::new(Kind::Garbled, "the answer is not a stream of events"),
        })?;
        let written_before = draft.written;
        let is_over = absorb(&event.event, event.data.trim(), codec, draft)?;
        check_size(draft.written, MAX_REPLY_MIB)?;
        if is_over {
            let _ = tokio::time::timeout(DRAIN_TIMEOUT, events.count()).await;
            break;
        }
        // The piece that passes the limit may be the last, and then the reply is whole and paid for.
        if fewest_tokens(written_before) > reply_tokens && draft.written > written_before {
            let usage = draft.body["usage"].take();
            (draft.body, draft.was_cut) = (codec.answer_cut_at_the_limit(), true);
            draft.body["usage"] = usage;
            return Ok(());
        }
        if draft.written > 0 && told.is_none_or(|told| told.elapsed() >= PROGRESS_INTERVAL) {
            tell(Progress::Receiving(estimate_tokens(draft.written)));
            told = Some(Instant::now());
        }
    }
    if draft.is_finished { Ok(()) } else { Err(broke_off()) }
}

/// Adds one event to `draft`, and says whether it was the last.
fn absorb(name: &str, data: &str, codec: &dyn Codec, draft: &mut Draft) -> Result<bool, Fault> {
    if data == "[DONE]" {
        // A gateway also sends this when the server behind it has gone, but then no count comes before it.
        draft.is_finished |= codec.usage(&draft.body).output_tokens > 0;
        return Ok(true);
    }
    let event = json::parse(data);
    if let Some(error) = error_in(event.get(0).unwrap_or(&event)).or((name == "error").then_some(&event)) {
        draft.body["error"] = error.clone();
        if event["usage"].is_object() {
            draft.body["usage"] = event["usage"].clone();
        }
        return Ok(true);
    }
    match event {
        Value::Object(mut event) => {
            event.entry("type").or_insert(json!(name));
            draft.has_begun = true;
            Ok(codec.absorb(event.into(), draft))
        }
        // A reply with a piece missing might read as another verdict.
        _ if data.starts_with('{') => Err(broke_off()),
        _ => Ok(false),
    }
}

fn broke_off() -> Fault {
    Fault::new(Kind::Transient, "the stream broke off before the reply's end")
}
