//! HTTP requests to one registry.
//!
//! Credentials go to the registry and to the token service that it names. They never follow a redirect or an upload to
//! another scheme, host or port, and a challenge from there is not answered.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use docker_credential::DockerCredential;
use gitreins_core::text;
use gitreins_llm::http;
use gitreins_system::input;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Client, Method, StatusCode, Url};
use serde_json::Value;

use super::challenge::Challenge;
use super::reference::{Reference, is_loopback};
use super::{credentials, retry};

/// For one request with its body, in either direction.
const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 10;
const MAX_TOKEN_BYTES: u64 = 1 << 20;
const MAX_MESSAGE_BYTES: usize = 300;

pub(super) struct Request<'a> {
    pub method: Method,
    pub url: Url,
    pub accept: &'static str,
    /// A media type and the bytes.
    pub body: Option<(&'static str, &'a [u8])>,
}

impl Request<'_> {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, accept: "*/*", body: None }
    }
}

pub(super) struct Reply {
    /// Where it came from, after redirects.
    url: Url,
    status: StatusCode,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn location(&self) -> Result<Url> {
        let location = self.header("location").and_then(|location| self.url.join(location).ok());
        location.with_context(|| format!("the registry answered {} with no usable Location", self.status))
    }
}

/// What a session asks to be allowed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Pull,
    Push,
}

/// What a session has done with the user's stored login.
#[derive(Clone, Copy, PartialEq)]
enum Login {
    /// The registry has not asked for one, or none is stored.
    Unused,
    /// It was sent, or could not be read.
    Tried,
    /// It failed, and the session goes on anonymously.
    Dropped,
}

pub(super) struct Session<'a> {
    reference: &'a Reference,
    access: Access,
    login: Login,
    registry: Url,
    http: Client,
    authorization: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(reference: &'a Reference, access: Access) -> Result<Self> {
        let registry = reference.url("")?;
        let http =
            http::client(|builder| if is_loopback(&registry) { builder.no_proxy() } else { builder }.timeout(TIMEOUT))?;
        Ok(Self { reference, access, login: Login::Unused, registry, http, authorization: None })
    }

    /// Logs in if the registry asks. Any answer but success, or one of more than `limit` bytes, is an error.
    ///
    /// A pull that fails with the stored login is tried once without it, since a registry may refuse a stale login even
    /// for public content.
    pub async fn send(&mut self, request: Request<'_>, limit: u64) -> Result<Reply> {
        match self.send_with_login(&request, limit).await {
            Err(error) if self.access == Access::Pull && self.login == Login::Tried => {
                (self.login, self.authorization) = (Login::Dropped, None);
                self.send_with_login(&request, limit).await.map_err(|_| error)
            }
            answer => answer,
        }
    }

    async fn send_with_login(&mut self, request: &Request<'_>, limit: u64) -> Result<Reply> {
        let mut reply = self.retry(request, &self.registry, self.authorization.as_deref(), limit).await?;
        if reply.status == StatusCode::UNAUTHORIZED
            && reply.url.origin() == self.registry.origin()
            && let Some(challenge) = reply.header("www-authenticate").map(Challenge::parse).transpose()?
        {
            self.authorization = self.answer(challenge).await?;
            reply = self.retry(request, &self.registry, self.authorization.as_deref(), limit).await?;
        }
        self.successful(reply)
    }

    /// The `Authorization` that meets a challenge, if there is one to be had.
    async fn answer(&mut self, challenge: Challenge) -> Result<Option<String>> {
        let (basic, identity) = match self.stored_login()? {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                (Some(format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))), None)
            }
            Some(DockerCredential::IdentityToken(token)) => (None, Some(token)),
            None => (None, None),
        };
        let Challenge::Bearer { realm, service } = challenge else { return Ok(basic) };
        let mut asking = realm.clone();
        let actions = if self.access == Access::Pull { "pull" } else { "pull,push" };
        let scope = format!("repository:{}:{actions}", self.reference.name);
        asking.query_pairs_mut().append_pair("scope", &scope).extend_pairs(service.iter().map(|it| ("service", it)));
        let form = identity.map(|token| {
            let mut form = asking.clone();
            let grant =
                [("grant_type", "refresh_token"), ("client_id", "gitreins-host"), ("refresh_token", token.as_str())];
            form.query_pairs_mut().extend_pairs(grant);
            form.query().unwrap_or_default().to_owned()
        });
        let request = match &form {
            Some(form) => Request {
                body: Some(("application/x-www-form-urlencoded", form.as_bytes())),
                ..Request::new(Method::POST, realm.clone())
            },
            None => Request::new(Method::GET, asking),
        };
        let reply = self.successful(self.retry(&request, &realm, basic.as_deref(), MAX_TOKEN_BYTES).await?)?;
        let granted: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let token = ["token", "access_token"].iter().find_map(|key| granted[*key].as_str().filter(|it| !it.is_empty()));
        Ok(Some(format!("Bearer {}", token.context("the registry's token service gave no token")?)))
    }

    fn stored_login(&mut self) -> Result<Option<DockerCredential>> {
        if self.login == Login::Dropped {
            return Ok(None);
        }
        let stored = credentials::stored_for(self.reference.login());
        self.login = if matches!(stored, Ok(None)) { Login::Unused } else { Login::Tried };
        stored
    }

    /// Like [`Self::follow`], but asks again while the answer says that the server is busy or briefly down.
    async fn retry(
        &self,
        request: &Request<'_>,
        trusted: &Url,
        authorization: Option<&str>,
        limit: u64,
    ) -> Result<Reply> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let reply = self.follow(request, trusted, authorization, limit).await?;
            let asked = http::asked_wait(&reply.headers, chrono::Utc::now());
            let Some(wait) = retry::wait(reply.status.as_u16(), asked, attempt) else { return Ok(reply) };
            tokio::time::sleep(wait).await;
        }
    }

    /// Follows redirects. `authorization` goes only to the origin of `trusted`, and a body only to that of the request.
    async fn follow(
        &self,
        request: &Request<'_>,
        trusted: &Url,
        authorization: Option<&str>,
        limit: u64,
    ) -> Result<Reply> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let origin = url.origin().ascii_serialization();
            let is_safe = url.scheme() == "https" || (is_loopback(&url) && is_loopback(&self.registry));
            ensure!(is_safe, "the registry points to {origin}, but plain HTTP is for loopback only");
            let mut sending = self.http.request(request.method.clone(), url.clone()).header(ACCEPT, request.accept);
            if let Some(authorization) = authorization.filter(|_| url.origin() == trusted.origin()) {
                sending = sending.header(AUTHORIZATION, authorization);
            }
            if let Some((kind, bytes)) = request.body {
                ensure!(url.origin() == request.url.origin(), "what was sent was redirected to another host, {origin}");
                sending = sending.header(CONTENT_TYPE, kind).header(CONTENT_LENGTH, bytes.len()).body(bytes.to_vec());
            }
            // A URL's query may hold a signature.
            let lost = |error: reqwest::Error| {
                anyhow::Error::new(error.without_url()).context(format!("no answer from {origin}"))
            };
            let mut response = sending.send().await.map_err(lost)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(lost)? {
                body.extend_from_slice(&chunk);
                ensure!(body.len() as u64 <= limit, "{origin} sent more than {}", input::size(limit as usize));
            }
            let reply = Reply { url, status: response.status(), headers: response.headers().clone(), body };
            if !reply.status.is_redirection() {
                return Ok(reply);
            }
            url = reply.location()?;
        }
        bail!("the registry redirected more than {MAX_REDIRECTS} times")
    }

    fn successful(&self, reply: Reply) -> Result<Reply> {
        if reply.status.is_success() {
            return Ok(reply);
        }
        let document: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let said = document["errors"][0]["message"]
            .as_str()
            .map(|message| format!(" ({})", text::one_line(&text::clip(message, MAX_MESSAGE_BYTES))));
        let host = &self.reference.host;
        let advice = match reply.status.as_u16() {
            401 | 403 if self.login == Login::Tried => {
                format!(
                    "; check the name, or renew the stored login with `docker logout {host}` and `docker login {host}`"
                )
            }
            401 | 403 => format!("; check the name, and run `docker login {host}`"),
            429 => "; try again later".into(),
            404 => "; check the name and the tag".into(),
            _ => String::new(),
        };
        let origin = reply.url.origin().ascii_serialization();
        bail!("{origin} answered {}{}{advice}", reply.status, said.unwrap_or_default())
    }
}
