//! Gets one reply from the model: adapts to the server, retries what is worth it, and explains what is left.

use std::time::{Duration, Instant};

use anyhow::Result;
use gitreins_core::model::{Message, Reply};
use gitreins_core::text;
use reqwest::Url;
use serde_json::Value;

use super::dialect::Dialect;
use super::endpoint::{API_KEY, BASE_URL, Format, MODEL, PROVIDER, TIMEOUT, public};
use super::fault::{Fault, Kind};
use super::ids::Ids;
use super::transport::Transport;
use super::usage::{self, Size};
use super::{Endpoint, Failure, Prices, Prompt, anthropic, openai, retry};

/// More than a real server needs, in case one names a slightly lower limit each time.
const MAX_ADAPTATIONS: usize = 12;
/// How much of a server's error is shown.
const SHOWN_BYTES: usize = 400;
/// Long enough for a local server to load its model.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// A connection to one model, with what it has learnt about the server.
pub struct Client {
    endpoint: Endpoint,
    url: Url,
    transport: Transport,
    dialect: Dialect,
    prices: Option<Prices>,
    previous: Option<Size>,
}

impl Client {
    pub fn new(endpoint: Endpoint, prices: Option<Prices>) -> Result<Client> {
        let (transport, dialect) = (Transport::new(&endpoint)?, Dialect::guess(&endpoint));
        Ok(Client { url: route(&endpoint, ""), endpoint, transport, dialect, prices, previous: None })
    }

    /// Asks for one reply. `on_retry` gets a line for people before each further attempt.
    ///
    /// No wait begins that would end past `deadline`. A request in flight ends when the caller drops the future.
    pub async fn complete(
        &mut self,
        prompt: &Prompt<'_>,
        deadline: Instant,
        on_retry: &dyn Fn(&str),
    ) -> Result<Reply, Failure> {
        let mut attempts = 0;
        loop {
            let fault = match self.ask_and_adapt(prompt, on_retry).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            attempts += 1;
            let Some(wait) = retry::wait(&fault, attempts) else {
                let note = if attempts > 1 { format!(", after {attempts} attempts") } else { String::new() };
                return Err(self.failure(&fault, &note));
            };
            if wait > retry::LONGEST_WAIT {
                return Err(self.failure(&fault, &format!(", and it asks for a wait of {} s", wait.as_secs())));
            }
            if Instant::now() + wait >= deadline {
                return Err(self.failure(&fault, ", and the time cap leaves no room for another attempt"));
            }
            on_retry(&format!("{}; trying again in {:.1} s", self.cause(&fault), wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
        }
    }

    /// Checks the URL, the key and the model's name with a request for one token, without retries.
    pub async fn probe(&mut self) -> Result<(), String> {
        let messages = [Message::User("Say OK.".into())];
        let prompt = Prompt { system: "", messages: &messages, tools: &[], reply_tokens: 1, schema: None };
        let limit = self.endpoint.timeout.unwrap_or(PROBE_TIMEOUT);
        let asked = tokio::time::timeout(limit, self.ask_and_adapt(&prompt, &|_| ())).await;
        match asked.unwrap_or_else(|_| Err(Fault::new(Kind::TimedOut, format!("no answer in {limit:?}")))) {
            Ok(_) => Ok(()),
            // A reasoning model can run out of its one token, which shows all that the probe is for.
            Err(fault) if fault.mentions(&["output limit was reached"]) => Ok(()),
            Err(fault) => Err(self.explain(&fault, "")),
        }
    }

    async fn ask_and_adapt(&mut self, prompt: &Prompt<'_>, on_retry: &dyn Fn(&str)) -> Result<Reply, Fault> {
        for _ in 0..MAX_ADAPTATIONS {
            let sent = self.dialect.fit(prompt);
            let fault = match self.ask(&sent).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            let Some(change) = self.dialect.adapt(&fault, &sent).or_else(|| self.add_version(&fault)) else {
                return Err(fault);
            };
            on_retry(&format!("{}; trying again {change}", self.cause(&fault)));
        }
        self.ask(&self.dialect.fit(prompt)).await
    }

    async fn ask(&mut self, prompt: &Prompt<'_>) -> Result<Reply, Fault> {
        let request = match self.endpoint.format {
            Format::OpenAi => openai::request(&self.endpoint.model, prompt, &self.dialect),
            Format::Anthropic => anthropic::request(&self.endpoint.model, prompt, &self.dialect),
        }
        .to_string();
        let request_bytes = request.len();
        let answer = self.transport.post(&self.url, request).await?;
        if let Some(fault) = Fault::in_answer(&answer) {
            return Err(fault);
        }
        let read = match self.endpoint.format {
            Format::OpenAi => openai::reply,
            Format::Anthropic => anthropic::reply,
        };
        let mut reply = read(&answer.body, Ids::after(prompt.messages)).ok_or_else(|| Fault::garbled(&answer.body))?;
        let size = Size::of(prompt, reply.usage.input_tokens);
        self.check_whole(&answer.body, size)?;
        usage::settle(&mut reply, size, request_bytes, self.prices);
        Ok(reply)
    }

    /// Ollama drops the oldest messages of a long prompt without a word, and a verdict on the rest is worthless.
    fn check_whole(&mut self, body: &Value, size: Size) -> Result<(), Fault> {
        let window = size.cut_to(self.previous.replace(size));
        if window.is_some() && body["system_fingerprint"] == "fp_ollama" {
            return Err(Fault::new(Kind::Overflow { window }, "the server dropped a part of the prompt"));
        }
        Ok(())
    }

    /// Tries `/v1` once under a base URL that has none, as the providers' own SDKs differ on whether it belongs there.
    fn add_version(&mut self, fault: &Fault) -> Option<String> {
        let worth_it = fault.kind == Kind::NotFound && !fault.mentions(&["model"]) && !self.url.path().contains("/v1");
        worth_it.then(|| {
            self.url = route(&self.endpoint, "/v1");
            format!("at {}", public(&self.url))
        })
    }

    fn failure(&self, fault: &Fault, note: &str) -> Failure {
        let reason = match fault.kind {
            Kind::Overflow { window } => return Failure::Overflow { window },
            Kind::Auth => "provider_auth",
            Kind::Quota => "provider_quota",
            _ => "provider_error",
        };
        Failure::Fatal { reason, message: self.explain(fault, note) }
    }

    fn explain(&self, fault: &Fault, note: &str) -> String {
        let key = self.endpoint.key.as_ref().map_or(API_KEY, |key| key.variable);
        let model = format!("{MODEL} ({})", self.endpoint.model);
        let remedy = match fault.kind {
            Kind::Auth if self.endpoint.has_key() => format!("Check the key in {key}"),
            Kind::Auth => format!("The server wants a key: set {key}"),
            Kind::Quota => format!("Add credit to the account of the key in {key}, or raise its limit"),
            Kind::NotFound => format!("Check {BASE_URL} and {model}"),
            Kind::Redirected => {
                format!("Redirects are not followed: if you trust the new address, put it in {BASE_URL}")
            }
            Kind::Rejected | Kind::Overflow { .. } => format!("Check {model} and {PROVIDER}"),
            Kind::Garbled => format!("Check {BASE_URL} and {PROVIDER}"),
            Kind::Unreachable => format!("Check that the server is running and that {BASE_URL} is right"),
            Kind::TimedOut => format!("Check the server, or allow more seconds in {TIMEOUT}"),
            Kind::Transient => "Try again later".to_owned(),
        };
        format!("the request to {} failed ({}){note}. {remedy}.", public(&self.url), self.cause(fault))
    }

    /// The fault in the server's words, safe to show and to store.
    fn cause(&self, fault: &Fault) -> String {
        // Redacted before it is cut, so that no half of a secret is left.
        let message = self.endpoint.redact(&fault.message);
        let message = text::one_line(&text::clip(message.trim(), SHOWN_BYTES));
        match fault.status {
            Some(status) if message.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("HTTP {status}: {message}"),
            None => message,
        }
    }
}

fn route(endpoint: &Endpoint, version: &str) -> Url {
    let mut url = endpoint.base.clone();
    url.set_path(&format!("{}{version}{}", endpoint.base.path().trim_end_matches('/'), endpoint.format.route()));
    url
}
