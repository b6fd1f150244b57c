//! HTTP requests to one server. The key and the extra headers go to that server alone.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use gitreins_system::environment;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Url};
use serde_json::Value;

use super::address::{is_local, is_loopback};
use super::answer::{Answer, Silence, within};
use super::endpoint::Endpoint;
use super::fault::{Fault, Kind};
use super::format::Format;
use super::servers::Server;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
/// A hosted model may think this long before its first word.
const FIRST_SILENCE: Duration = Duration::from_secs(600);
const STREAM_SILENCE: Duration = Duration::from_secs(300);
/// How every JSON Web Token begins.
const TOKEN_START: &str = "eyJ";

pub(super) struct Transport {
    http: reqwest::Client,
    headers: HeaderMap,
    timeout: Option<Duration>,
    idle_timeout: Option<Duration>,
    is_local: bool,
    may_reuse_a_connection: Cell<bool>,
}

impl Transport {
    pub fn new(endpoint: &Endpoint) -> Result<Transport> {
        let proxy = proxy_variable(&endpoint.base).and_then(|variable| environment::text(&variable));
        let http = crate::http::client(|mut builder| {
            if endpoint.base.scheme() == "http" && !proxy.is_some_and(|proxy| proxy.starts_with("https:")) {
                // Reading the system's certificates takes longer than the rest of a short run.
                builder = builder.tls_certs_only([]);
            }
            if is_loopback(&endpoint.base) { builder.no_proxy() } else { builder }
        })?;
        let Endpoint { timeout, idle_timeout, .. } = *endpoint;
        let (headers, is_local) = (headers(endpoint)?, is_local(&endpoint.base));
        Ok(Transport { http, headers, timeout, idle_timeout, is_local, may_reuse_a_connection: Cell::new(false) })
    }

    pub async fn post(&self, url: &Url, body: String, asks_for_a_stream: bool) -> Result<Answer, Fault> {
        let mut request = self.http.post(url.clone()).body(body);
        if let Some(timeout) = self.timeout {
            request = request.timeout(timeout);
        }
        // On a CPU, reading a long prompt can take any time.
        let at_first = (asks_for_a_stream && !self.is_local).then_some(FIRST_SILENCE);
        self.send(request, at_first).await
    }

    /// The JSON at `url`, if the server has any there.
    pub async fn look_up(&self, url: Url) -> Option<Value> {
        let mut answer = self.send(self.http.get(url).timeout(LOOKUP_TIMEOUT), None).await.ok()?;
        answer.json().await.ok().filter(|_| answer.status() == 200)
    }

    async fn send(&self, request: RequestBuilder, at_first: Option<Duration>) -> Result<Answer, Fault> {
        let idle = self.idle_timeout;
        let silence = Silence { at_first: idle.or(at_first), in_a_stream: idle.unwrap_or(STREAM_SILENCE) };
        let request = request.headers(self.headers.clone());
        // llama.cpp promises to keep a connection after a stream, and then closes it under the next request.
        let again = request.try_clone().filter(|_| self.may_reuse_a_connection.take());
        let response = match (within(silence.at_first, request.send()).await, again) {
            (Err(fault), Some(again)) if fault.kind == Kind::Transient => within(silence.at_first, again.send()).await,
            (response, _) => response,
        }?;
        self.may_reuse_a_connection.set(true);
        Ok(Answer::new(response, silence))
    }
}

/// The variable that names a proxy for `url`, if one is set. `NO_PROXY` may still exempt it.
pub(super) fn proxy_variable(url: &Url) -> Option<String> {
    let names = [url.scheme(), "all"].map(|scheme| format!("{scheme}_proxy"));
    let mut variables = names.into_iter().flat_map(|name| [name.to_uppercase(), name]);
    variables.find(|variable| !is_loopback(url) && environment::text(variable).is_some_and(|value| !value.is_empty()))
}

fn headers(endpoint: &Endpoint) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let key = endpoint.key.as_ref().map(|key| key.value.as_str());
    let carriers = if endpoint.format == Format::Anthropic {
        headers.insert("anthropic-version", endpoint.anthropic_version.parse()?);
        vec![(HeaderName::from_static("x-api-key"), "")]
    } else {
        // Azure takes a key in a header of its own, but a signed-in user's token only as a bearer's.
        let own =
            Server::at(&endpoint.base).key_header.filter(|_| key.is_some_and(|key| !key.starts_with(TOKEN_START)));
        own.map(|name| (HeaderName::from_static(name), "")).into_iter().chain([(AUTHORIZATION, "Bearer ")]).collect()
    };
    for (name, scheme) in carriers {
        let Some(key) = key else { break };
        let mut value = HeaderValue::try_from(format!("{scheme}{key}"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    headers.extend(endpoint.headers.clone());
    Ok(headers)
}
