//! One HTTP exchange. The key goes to the configured server alone, and an answer's size is bounded.

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::{Captures, Regex};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Url, redirect};
use serde_json::Value;

use super::endpoint::{Endpoint, Format, is_loopback};
use super::fault::{Fault, Kind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Several times the longest reply that any model writes.
const MAX_ANSWER_MIB: usize = 16;

pub(super) struct Transport {
    http: reqwest::Client,
    headers: HeaderMap,
    timeout: Option<Duration>,
}

/// What the server sent back.
pub(super) struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// A body that is not JSON is a string here.
    pub body: Value,
}

impl Transport {
    pub fn new(endpoint: &Endpoint) -> Result<Transport> {
        // This fails only when a provider is installed already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with any C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("gitreins-host/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if endpoint.base.scheme() == "http" {
            // Reading the system's certificates takes longer than the rest of a short run.
            builder = builder.tls_certs_only([]);
        }
        if is_loopback(&endpoint.base) {
            builder = builder.no_proxy();
        }
        let http = builder.build().context("cannot set up HTTPS: install the system's CA certificates")?;
        Ok(Transport { http, headers: headers(endpoint)?, timeout: endpoint.timeout })
    }

    pub async fn post(&self, url: &Url, body: String) -> Result<Answer, Fault> {
        let mut request = self.http.post(url.clone()).headers(self.headers.clone()).body(body);
        if let Some(timeout) = self.timeout {
            request = request.timeout(timeout);
        }
        let mut response = request.send().await.map_err(network_fault)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(network_fault)? {
            if bytes.len() + chunk.len() > MAX_ANSWER_MIB << 20 {
                return Err(Fault::new(Kind::Rejected, format!("the answer is larger than {MAX_ANSWER_MIB} MiB")));
            }
            bytes.extend_from_slice(&chunk);
        }
        let body = parse(&String::from_utf8_lossy(&bytes));
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }
}

fn headers(endpoint: &Endpoint) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let (name, scheme) = match endpoint.format {
        Format::OpenAi => (AUTHORIZATION, "Bearer "),
        Format::Anthropic => {
            headers.insert("anthropic-version", endpoint.anthropic_version.parse()?);
            (HeaderName::from_static("x-api-key"), "")
        }
    };
    if let Some(key) = &endpoint.key {
        let mut value = HeaderValue::try_from(format!("{scheme}{}", key.value))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

fn network_fault(error: reqwest::Error) -> Fault {
    let kind = match (error.is_connect(), error.is_timeout()) {
        (true, _) => Kind::Unreachable,
        (false, true) => Kind::TimedOut,
        (false, false) => Kind::Transient,
    };
    // The outer errors only name layers of the HTTP stack, and the URL with its query.
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    Fault::new(kind, cause.unwrap_or(&error).to_string())
}

/// Reads a body past the blank lines and `: comment` lines that keep a connection alive.
fn parse(text: &str) -> Value {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    while text.starts_with(':') {
        text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
    }
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&repair(text))).unwrap_or_else(|_| text.into())
}

/// Replaces what Python servers write but JSON parsers refuse: NaN, infinities and halves of surrogate pairs.
fn repair(text: &str) -> String {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"?|NaN|-?Infinity"#).expect("a valid pattern"));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").expect("a valid pattern")
    });
    let escape = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    let token = |found: &Captures| match &found[0] {
        string if string.starts_with('"') => ESCAPE.replace_all(string, escape).into_owned(),
        _ => "null".to_owned(),
    };
    TOKEN.replace_all(text, token).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn padding_and_python_json_are_read() {
        assert_eq!(parse("\u{feff}\n\n: keep-alive\r\n\n{\"a\":1}\n"), json!({"a": 1}));
        assert_eq!(
            parse(r#"["NaN \ud83d \ud83d\ude00 \\ud83d", NaN, -Infinity]"#),
            json!(["NaN \u{fffd} 😀 \\ud83d", null, null])
        );
    }

    #[test]
    fn anything_else_stays_text() {
        assert_eq!(parse(" \n: keep-alive"), json!(""));
        assert_eq!(parse("<html>"), json!("<html>"));
        assert!(parse(&"[".repeat(100_000)).is_string());
    }
}
