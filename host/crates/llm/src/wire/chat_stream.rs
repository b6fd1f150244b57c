//! Puts the chunks of a streamed chat completion together.

use serde_json::{Value, json};

use super::calls::are_intact;
use super::codec::{Draft, append, list, place_of, visible_text, written_in};
use crate::json::items;

/// Fields that come in pieces. Any other is repeated whole, or comes once.
const IN_PIECES: [&str; 8] =
    ["content", "refusal", "reasoning", "reasoning_content", "reasoning_text", "arguments", "text", "summary"];

pub(super) fn absorb(chunk: &Value, draft: &mut Draft) {
    let choice = &chunk["choices"][0];
    // Groq and Moonshot have places of their own for it.
    if let Some(usage) = [&chunk["usage"], &chunk["x_groq"]["usage"], &choice["usage"]].iter().find(|it| it.is_object())
    {
        merge("usage", &mut draft.body["usage"], usage);
    }
    if chunk["system_fingerprint"].is_string() {
        draft.body["system_fingerprint"] = chunk["system_fingerprint"].clone();
    }
    if !choice.is_object() {
        return;
    }
    if draft.body["choices"].is_null() {
        draft.body["choices"] = json!([{"message": {}}]);
    }
    let whole = &mut draft.body["choices"][0];
    // A server that only imitates streaming sends its one chunk in the form of a whole answer.
    let is_whole = !choice["delta"].is_object() && draft.written == 0;
    // Gateways give the same reasoning in several fields.
    let mut reasoning = 0;
    for (field, piece) in choice[if is_whole { "message" } else { "delta" }].as_object().into_iter().flatten() {
        let so_far = &mut whole["message"][field];
        match field.as_str() {
            "content" if !piece.is_null() => {
                append(so_far, &visible_text(piece).into());
                draft.written += written_in(piece);
            }
            "tool_calls" => {
                draft.written += items(piece).iter().map(|piece| add_to_calls(list(so_far), piece)).sum::<usize>();
            }
            "reasoning_details" => {
                reasoning = reasoning.max(items(piece).iter().map(|piece| add_to_details(list(so_far), piece)).sum());
            }
            _ => reasoning = reasoning.max(merge(field, so_far, piece)),
        }
    }
    draft.written += reasoning;
    // Azure's filter can object after the reply's end, and a gateway can add a `stop` of its own after any reason.
    let reason = choice["finish_reason"].as_str().unwrap_or_default();
    if !reason.is_empty() && (reason != "stop" || !draft.is_finished) {
        whole["finish_reason"] = choice["finish_reason"].clone();
        draft.is_finished = true;
    }
}

/// Gives the bytes of text that `piece` added.
fn merge(field: &str, whole: &mut Value, piece: &Value) -> usize {
    match (&mut *whole, piece) {
        (_, Value::Null) => 0,
        (_, Value::String(_)) if IN_PIECES.contains(&field) => append(whole, piece),
        (Value::String(_), Value::String(text)) if text.is_empty() => 0,
        (Value::Null | Value::Object(_), Value::Object(fields)) if !fields.is_empty() => {
            fields.iter().map(|(field, piece)| merge(field, &mut whole[field], piece)).sum()
        }
        (Value::Object(_), Value::Object(_)) => 0,
        (Value::Array(whole), Value::Array(more)) => {
            whole.extend(more.iter().cloned());
            0
        }
        _ => {
            *whole = piece.clone();
            0
        }
    }
}

fn add_to_calls(calls: &mut Vec<Value>, piece: &Value) -> usize {
    let place = place_of(calls, |call| piece["index"].is_null() || call["index"] == piece["index"]);
    let added = add_at(place.filter(|place| !begins_another(&calls[*place], piece)), calls, piece);
    // Arguments may also come as an object.
    added.max(written_in(&piece["function"]))
}

/// Gemini gives every call the same index or none, and may give no ids. Others repeat the name with every piece.
fn begins_another(call: &Value, piece: &Value) -> bool {
    fn text(value: &Value) -> Option<&str> {
        value.as_str().filter(|text| !text.is_empty())
    }
    let both_have_names = text(&call["function"]["name"]).and(text(&piece["function"]["name"])).is_some();
    let (so_far, more) = (&call["function"]["arguments"], &piece["function"]["arguments"]);
    both_have_names
        && match text(&call["id"]).zip(text(&piece["id"])) {
            Some((id, other)) => id != other,
            None => {
                (so_far.is_object() || text(so_far).is_some_and(are_intact))
                    && (more.is_object() || text(more).is_some())
            }
        }
}

/// OpenRouter sends each block of reasoning in pieces, and its signature last. Encrypted blocks come whole.
fn add_to_details(details: &mut Vec<Value>, piece: &Value) -> usize {
    let goes_on =
        |last: &Value| last["type"] == piece["type"] && last["index"] == piece["index"] && piece["data"].is_null();
    add_at(details.last().filter(|last| goes_on(last)).map(|_| details.len() - 1), details, piece)
}

fn add_at(place: Option<usize>, items: &mut Vec<Value>, piece: &Value) -> usize {
    if !piece.is_object() {
        return 0;
    }
    let place = place.unwrap_or_else(|| {
        items.push(json!({}));
        items.len() - 1
    });
    merge("", &mut items[place], piece)
}
