//! Sorts what went wrong with one request by what can be done about it.
//!
//! Servers share no error codes, so much of this goes by their wording.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::Utc;
use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::asked_wait;

/// Only the start of an error is searched, since some servers go on to echo the whole request.
const SEARCHED_BYTES: usize = 2000;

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
const BROKE_OFF: &[&str] = &["insufficient_system_resource", "malformed_function_call", "unexpected_tool_call"];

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
    /// The server's or the network's own words, not yet redacted.
    pub message: String,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
    /// The start of the whole error, with its codes, in lower case and after a space.
    searched: String,
}

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Fault {
        Fault { kind, status: None, message: message.into(), wait: None, searched: String::new() }
    }

    /// The error in an answer, which may have a successful status all the same.
    pub fn in_answer(status: u16, headers: &HeaderMap, body: &Value) -> Option<Fault> {
        let body = body.get(0).unwrap_or(body);
        let succeeded = (200..300).contains(&status);
        let error = error_in(body).or((!succeeded).then_some(body))?;
        let status = if succeeded { status_in(error) } else { status };
        let whole = error.as_str().map_or_else(|| error.to_string(), str::to_owned);
        let mut fault = Fault {
            kind: Kind::Rejected,
            status: Some(status),
            searched: format!(" {}", whole[..whole.floor_char_boundary(SEARCHED_BYTES)].to_lowercase()),
            wait: asked_wait::in_headers(headers, Utc::now()).or_else(|| asked_wait::in_error(&whole)),
            message: message_in(error).unwrap_or(whole),
        };
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        fault.kind = match (fault.classify(status), header("x-should-retry")) {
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
            403 if self.mentions(&["moderation", "flagged"]) => Kind::Rejected,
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
        reason == "error" || BROKE_OFF.iter().any(|code| reason.contains(code))
    };
    [&body["error"], &choice["error"]]
        .into_iter()
        .find(is_set)
        .or((body["object"] == "error" || body["type"] == "error").then_some(body))
        .or([&choice["native_finish_reason"], &choice["finish_reason"]].into_iter().find(broke_off))
}

/// The status that an error inside a successful answer stands for.
fn status_in(error: &Value) -> u16 {
    let code = &error["code"];
    let number = code.as_u64().and_then(|code| code.try_into().ok()).or_else(|| code.as_str()?.parse().ok());
    let unnumbered = if error["type"] == "invalid_request_error" { 400 } else { 502 };
    number.filter(|number| (400..600).contains(number)).unwrap_or(unnumbered)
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
            (403, json!({"error": {"message": "m", "metadata": {"flagged_input": "x"}}}), Kind::Rejected),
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
