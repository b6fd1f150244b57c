//! Sorts what went wrong with one request by what can be done about it.
//!
//! Servers share no error codes, so much of this goes by their wording.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::Utc;
use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{asked_wait, wire};

/// Only the start of an error is searched, since some servers go on to echo the whole request.
const SEARCHED_BYTES: usize = 2000;

/// An error that is a shorter text may be the reason for the end of a reply.
const LONGEST_REASON: usize = 64;

const BAD_KEY: &[&str] =
    &["invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid", "incorrect api key"];
const NO_FUNDS: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit balance is too low",
    "enforced_spend_limit_reached",
    "billing_hard_limit_reached",
    "billing_error",
];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "input token count",
    "maximum prompt length",
    "maximum model length",
    "max_model_len",
    "reduce the length of the messages",
    "no user query found in messages",
];
/// Reasons for the end of a reply that make it a failed attempt.
const BROKE_OFF: &[&str] =
    &["insufficient_system_resource", "malformed_function_call", "unexpected_tool_call", "schema_enforcement_failed"];
/// Reasons for the end of a reply, and codes of errors, by which a provider's filter declines the content.
const DECLINED: &[&str] = &["refusal", "content_filter", "_policy", "prohibited_content"];
/// The status that an error stands for, by a part of its code or type. The first row that fits decides.
const NAMED_STATUSES: &[(&str, u16)] = &[
    ("rate_limit", 429),
    ("too_many_requests", 429),
    ("resource_exhausted", 429),
    ("too_large", 413),
    ("permission", 403),
    ("not_found", 404),
    ("invalid", 400),
    ("unsupported", 400),
    ("data_residency_mismatch", 400),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Auth,
    Quota,
    Overflow {
        window: Option<u64>,
    },
    NotFound,
    Redirected,
    /// The same request would get the same answer.
    Rejected,
    /// The provider's filter will not have this content.
    Declined,
    Transient,
    Unreachable,
    /// The server's certificate was not accepted.
    Untrusted,
    TimedOut,
    /// Nothing came for longer than the limit on silence.
    Silent,
    /// A successful status, but no reply in the body.
    Garbled,
}

#[derive(Debug)]
pub(super) struct Fault {
    pub kind: Kind,
    pub status: Option<u16>,
    /// Whether the server gave no such number, which then is not shown.
    pub is_status_inferred: bool,
    /// The server's or the network's own words, not yet redacted.
    pub message: String,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
    /// The start of the whole error, with its codes, in lower case and after a space.
    searched: String,
}

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Fault {
        Fault {
            kind,
            status: None,
            is_status_inferred: false,
            message: message.into(),
            wait: None,
            searched: String::new(),
        }
    }

    /// The error in an answer, which may have a successful status all the same.
    pub fn in_answer(status: u16, headers: &HeaderMap, body: &Value) -> Option<Fault> {
        let body = body.get(0).unwrap_or(body);
        let succeeded = (200..300).contains(&status);
        let error = error_in(body).or((!succeeded).then_some(body))?;
        let given = if succeeded { number_in(error) } else { Some(status) };
        let status = given.unwrap_or_else(|| status_by_name(error));
        let whole = error.as_str().map_or_else(|| error.to_string(), str::to_owned);
        let mut fault = Fault {
            kind: Kind::Rejected,
            status: Some(status),
            is_status_inferred: given.is_none(),
            searched: format!(" {}", whole[..whole.floor_char_boundary(SEARCHED_BYTES)].to_lowercase()),
            wait: asked_wait::in_headers(headers, Utc::now()).or_else(|| asked_wait::in_error(&whole)),
            message: message_in(error).unwrap_or(whole),
        };
        if given.is_none() {
            fault.message = with_its_name(error, &body["stop_details"], &fault.message);
        }
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        fault.kind = match (fault.classify(status), header("x-should-retry")) {
            (Kind::Rejected | Kind::Transient | Kind::Auth, _) if is_declined(error, given, &fault) => Kind::Declined,
            (Kind::Transient, Some("false")) => Kind::Rejected,
            (Kind::Rejected, Some("true")) => Kind::Transient,
            (kind, _) => kind,
        };
        if let (Kind::Redirected, Some(location)) = (fault.kind, header("location")) {
            fault.message = format!("moved to {}", location.split('?').next().unwrap_or_default());
        }
        Some(fault)
    }

    /// A successful answer that holds neither an error nor a reply.
    pub fn garbled(body: &Value) -> Fault {
        match body.as_str() {
            Some("") => Fault::new(Kind::Transient, "the answer is empty"),
            Some(text) => Fault::new(Kind::Garbled, format!("the answer is not JSON: {text}")),
            None => Fault::new(Kind::Garbled, format!("the answer holds no reply: {body}")),
        }
    }

    /// Whether the server's error holds any of these lower-case phrases.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.searched.contains(phrase))
    }

    /// The whole numbers in the server's message.
    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.message.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
    }

    fn classify(&self, status: u16) -> Kind {
        match status {
            300..=399 => Kind::Redirected,
            _ if self.mentions(NO_FUNDS) => Kind::Quota,
            _ if self.mentions(BAD_KEY) => Kind::Auth,
            403 if self.mentions(&["moderation", "flagged"]) => Kind::Declined,
            401 | 403 => Kind::Auth,
            402 if self.wait.is_none() => Kind::Quota,
            // One request above a per-minute token limit never fits, however long we wait.
            429 if self.mentions(&["request too large"]) => Kind::Overflow { window: None },
            402 | 429 => Kind::Transient,
            _ if status == 413 || self.mentions(OVERFLOW) => Kind::Overflow { window: self.window() },
            404 | 405 => Kind::NotFound,
            // The model wrote a call that the server could not parse, and may do better next time.
            400 if self.mentions(&["tool_use_failed"]) => Kind::Transient,
            501 => Kind::Rejected,
            408 | 409 | 500.. => Kind::Transient,
            _ => Kind::Rejected,
        }
    }

    fn window(&self) -> Option<u64> {
        static WINDOW: LazyLock<Regex> = LazyLock::new(|| {
            let lead = r#"n_ctx\\?":|(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)?|max_model_len[=a-z_]*|tokens allowed|(?:tokens|\+ [0-9]+) >"#;
            Regex::new(&format!(r"(?:{lead})[ (:]*([0-9]{{1,3}}(?:,[0-9]{{3}})+|[0-9]{{3,}})"))
                .expect("a valid pattern")
        });
        WINDOW.captures(&self.searched)?[1].replace(',', "").parse().ok().filter(|window| *window > 0)
    }
}

/// The error that a body or an event holds, if any.
pub(super) fn error_in(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let is_set = |error: &&Value| match error {
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => fields.values().any(|field| !field.is_null() && field != "" && field != 0),
        _ => false,
    };
    let broke_off = |reason: &&Value| {
        let reason = reason.as_str().unwrap_or_default().to_lowercase();
        reason == "error" || BROKE_OFF.iter().chain(DECLINED).any(|code| reason.contains(code))
    };
    let reasons = [&choice["native_finish_reason"], &choice["finish_reason"], &body["incomplete_details"]["reason"]];
    let is_unusable = |reason: &&Value| reason.as_str().is_some_and(|reason| wire::finish_of(reason).is_none());
    [&body["error"], &choice["error"]]
        .into_iter()
        .find(is_set)
        .or((body["object"] == "error" || body["type"] == "error").then_some(body))
        .or(reasons.into_iter().find(broke_off))
        .or(Some(&body["stop_reason"]).filter(|_| choice.is_null()).filter(is_unusable))
}

/// The status that an error inside a successful answer gives itself.
fn number_in(error: &Value) -> Option<u16> {
    let code = &error["code"];
    let number = code.as_u64().and_then(|code| code.try_into().ok()).or_else(|| code.as_str()?.parse().ok());
    number.filter(|number| (400..600).contains(number))
}

/// An error's code and its type, the more exact first.
fn names_of(error: &Value) -> impl Iterator<Item = String> {
    let names = ["code", "type", "status"].into_iter().filter_map(|field| error[field].as_str());
    names.filter(|name| !name.is_empty() && *name != "error").map(str::to_lowercase)
}

/// One that is not known counts as a gateway's failure.
fn status_by_name(error: &Value) -> u16 {
    let row = names_of(error).find_map(|name| NAMED_STATUSES.iter().find(|(part, _)| name.contains(part)));
    row.map_or(502, |(_, status)| *status)
}

/// `given` is the status, if the server gave one.
fn is_declined(error: &Value, given: Option<u16>, fault: &Fault) -> bool {
    let reason = error.as_str().filter(|text| given.is_none() && text.len() < LONGEST_REASON).map(str::to_lowercase);
    names_of(error).chain(reason).any(|name| {
        // Gateways also give this code, with a status, to a request of the wrong form.
        let is_flagged = name == "invalid_prompt" && (given.is_none() || fault.mentions(&["flagged", "polic"]));
        is_flagged || DECLINED.iter().any(|code| name.contains(code))
    })
}

/// The message of an error that has no status, after its name, and before Anthropic's `details` of a stop.
fn with_its_name(error: &Value, details: &Value, message: &str) -> String {
    let details = ["category", "explanation"].into_iter().filter_map(|field| details[field].as_str());
    let name = names_of(error).next();
    name.as_deref().into_iter().chain([message]).chain(details).collect::<Vec<_>>().join(": ")
}

fn message_in(error: &Value) -> Option<String> {
    let message = error["message"].as_str().or(error["detail"].as_str())?;
    // OpenRouter's own message only says that the provider behind it failed.
    Some(error["metadata"]["raw"].as_str().map_or_else(|| message.to_owned(), |raw| format!("{message}: {raw}")))
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;

    fn in_body(status: u16, body: Value) -> Option<Fault> {
        Fault::in_answer(status, &HeaderMap::new(), &body)
    }

    pub fn saying(status: u16, message: &str) -> Fault {
        in_body(status, json!({"error": {"message": message}})).unwrap()
    }

    #[test]
    fn errors_are_found_in_every_envelope() {
        for (status, body, kind) in [
            (200, json!({"error": {"code": 402, "message": "m"}}), Kind::Quota),
            (200, json!({"error": "m"}), Kind::Transient),
            (200, json!({"choices": [{"error": {"code": "401", "message": "m"}}]}), Kind::Auth),
            (200, json!({"object": "error", "message": "m", "code": 400}), Kind::Rejected),
            (400, json!([{"error": {"message": "m", "details": [{"reason": "API_KEY_INVALID"}]}}]), Kind::Auth),
            (403, json!({"error": {"message": "m", "metadata": {"flagged_input": "x"}}}), Kind::Declined),
            (400, json!({"error": {"message": "m", "code": "content_filter"}}), Kind::Declined),
            (400, json!({"error": {"message": "m", "code": "invalid_prompt"}}), Kind::Rejected),
            (404, json!({"detail": "m"}), Kind::NotFound),
            (429, json!({"error": {"message": "m", "code": "insufficient_quota"}}), Kind::Quota),
            (429, json!({"error": {"message": "m"}}), Kind::Transient),
            (529, json!("m"), Kind::Transient),
        ] {
            let fault = in_body(status, body.clone()).unwrap();
            assert_eq!((fault.kind, fault.message.as_str()), (kind, "m"), "{body}");
        }
    }

    #[test]
    fn an_error_in_a_stream_is_sorted_by_its_name() {
        for (name, message, kind) in [
            ("rate_limit_exceeded", "Slow down", Kind::Transient),
            ("rate_limit_exceeded", "Request too large for this model", Kind::Overflow { window: None }),
            ("context_length_exceeded", "Too long", Kind::Overflow { window: None }),
            ("insufficient_quota", "No funds", Kind::Quota),
            ("invalid_prompt", "No", Kind::Declined),
            ("bio_policy", "No", Kind::Declined),
            ("invalid_image", "No", Kind::Rejected),
            ("not_found_error", "No", Kind::NotFound),
            ("server_error", "Lost", Kind::Transient),
        ] {
            for error in [json!({"code": name, "message": message}), json!({"type": name, "message": message})] {
                let fault = in_body(200, json!({"error": error})).unwrap();
                assert_eq!((fault.kind, fault.message), (kind, format!("{name}: {message}")));
            }
        }
    }

    #[test]
    fn an_empty_error_field_is_no_error() {
        for error in [json!(null), json!(""), json!({}), json!(false), json!({"code": 0, "message": ""})] {
            assert!(in_body(200, json!({"error": error, "choices": []})).is_none());
        }
    }

    #[test]
    fn overflow_names_the_window_and_not_the_prompt() {
        for (message, window) in [
            ("This model's maximum context length is 8192 tokens. However, you requested 9000", Some(8192)),
            ("prompt is too long: 213462 tokens > 200000 maximum", Some(200_000)),
            ("input length and `max_tokens` exceed context limit: 198000 + 16384 > 200000", Some(200_000)),
            ("The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)", Some(1_048_575)),
            ("request (5000 tokens) exceeds the available context size (4096 tokens)", Some(4096)),
            ("over the context window of 32,768 tokens", Some(32_768)),
            ("Your input exceeds the context window of this model", None),
        ] {
            assert_eq!(saying(400, message).kind, Kind::Overflow { window }, "{message}");
        }
        let llama = json!({"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 2048}});
        assert_eq!(in_body(400, llama).unwrap().kind, Kind::Overflow { window: Some(2048) });
    }
}
