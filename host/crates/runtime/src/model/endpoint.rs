//! Where the model is, from the `GITREINS_LLM_*` variables alone: nothing in a repository has a say.
//!
//! No error and no [`ModelInfo`] holds the key, or the credentials or query of the URL.

use std::env;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use gitreins_core::model::ModelInfo;
use gitreins_core::redact::{self, Redactor};
use reqwest::Url;

pub const BASE_URL: &str = "GITREINS_LLM_BASE_URL";
pub const API_KEY: &str = "GITREINS_LLM_API_KEY";
pub const MODEL: &str = "GITREINS_LLM_MODEL";
pub const TIMEOUT: &str = "GITREINS_LLM_TIMEOUT";
pub const PROVIDER: &str = "GITREINS_LLM_PROVIDER";
pub const REASONING: &str = "GITREINS_LLM_REASONING";
pub const ANTHROPIC_VERSION: &str = "GITREINS_ANTHROPIC_VERSION";
pub const ALLOW_AMBIENT_KEYS: &str = "GITREINS_ALLOW_AMBIENT_KEYS";

const DEFAULT_BASE_URL: &str = "https://api.deepseek.com/v1";
const DEFAULT_MODEL: &str = "deepseek-v4-flash";
const DEFAULT_ANTHROPIC_VERSION: &str = "2023-06-01";
const LOCAL_SUFFIXES: [&str; 4] = [".local", ".internal", ".lan", ".home.arpa"];
/// Shorter keys are placeholders such as `none`, and hiding those would garble ordinary words.
const SHORTEST_SECRET: usize = 8;

/// A provider's wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    OpenAi,
    Anthropic,
}

impl Format {
    const ALL: [Format; 2] = [Format::OpenAi, Format::Anthropic];

    fn name(self) -> &'static str {
        match self {
            Format::OpenAi => "openai",
            Format::Anthropic => "anthropic",
        }
    }

    pub(super) fn route(self) -> &'static str {
        match self {
            Format::OpenAi => "/chat/completions",
            Format::Anthropic => "/messages",
        }
    }
}

/// A configured model. It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) base: Url,
    pub(super) format: Format,
    pub(super) model: String,
    pub(super) key: Option<Key>,
    pub(super) reasoning: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) anthropic_version: String,
    base_url_source: &'static str,
}

#[derive(Clone)]
pub(super) struct Key {
    /// Visible ASCII, so it fits in a header.
    pub value: String,
    pub variable: &'static str,
}

impl Endpoint {
    /// `None` when neither a key nor a base URL is set.
    pub fn from_env() -> Result<Option<Endpoint>> {
        Endpoint::from_vars(|name| env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    pub fn from_vars(lookup: impl Fn(&str) -> Option<String>) -> Result<Option<Endpoint>> {
        let vars = Vars(&lookup);
        let (key, given_url) = (vars.key()?, vars.text(BASE_URL)?);
        if key.is_none() && given_url.is_none() {
            return Ok(None);
        }
        let (base, implied) = parse_base(given_url.as_deref().unwrap_or(DEFAULT_BASE_URL))?;
        let format = vars.format()?.unwrap_or(implied);
        ensure!(
            given_url.is_some() || format == Format::OpenAi,
            "{PROVIDER} is anthropic, but {BASE_URL} is not set: set it, for example to https://api.anthropic.com/v1"
        );
        ensure!(
            key.is_some() || is_local(&base) || base.password().is_some(),
            "{} needs a key: set {API_KEY} (keys such as OPENAI_API_KEY are used only with {ALLOW_AMBIENT_KEYS}=1)",
            public(&base)
        );
        Ok(Some(Endpoint {
            base,
            format,
            model: vars.text(MODEL)?.unwrap_or_else(|| DEFAULT_MODEL.into()),
            key,
            reasoning: vars.reasoning()?,
            timeout: vars.timeout()?,
            anthropic_version: vars.header(ANTHROPIC_VERSION)?.unwrap_or_else(|| DEFAULT_ANTHROPIC_VERSION.into()),
            base_url_source: if given_url.is_some() { BASE_URL } else { "default" },
        }))
    }

    pub fn info(&self) -> ModelInfo {
        ModelInfo {
            model: self.model.clone(),
            provider: self.format.name().into(),
            base_url: public(&self.base),
            base_url_source: self.base_url_source.into(),
            api_key_source: self.key.as_ref().map_or("none", |key| key.variable).into(),
        }
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// Hides this endpoint's credentials, and anything else that looks secret, in text from the server.
    pub(super) fn redact(&self, text: &str) -> String {
        let key = self.key.as_ref().map(|key| key.value.as_str());
        let secrets = [key, self.base.password(), self.base.query()].into_iter().flatten();
        let text = secrets
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, secret| text.replace(secret, redact::MARK));
        Redactor::default().text(&text).into_owned()
    }
}

struct Vars<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Vars<'_> {
    /// A value without the white space and quotes that pasting and `.env` files leave. Empty is unset.
    fn text(&self, name: &str) -> Result<Option<String>> {
        let raw = self.0(name).unwrap_or_default();
        let value = raw.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}'));
        ensure!(
            !value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER),
            "{name} holds a line break, a control character or invalid UTF-8: set it again as one line of text"
        );
        Ok((!value.is_empty()).then(|| value.to_owned()))
    }

    fn header(&self, name: &str) -> Result<Option<String>> {
        let Some(value) = self.text(name)? else { return Ok(None) };
        let value = value.strip_prefix("Bearer ").unwrap_or(&value).trim();
        ensure!(value.is_ascii(), "{name} holds a character outside ASCII: copy the value again");
        Ok(Some(value.to_owned()))
    }

    fn key(&self) -> Result<Option<Key>> {
        let ambient = if self.text(ALLOW_AMBIENT_KEYS)?.is_some() { &redact::KEY_VARIABLES[1..] } else { &[] };
        for &variable in [API_KEY].iter().chain(ambient) {
            if let Some(value) = self.header(variable)? {
                return Ok(Some(Key { value, variable }));
            }
        }
        Ok(None)
    }

    fn format(&self) -> Result<Option<Format>> {
        let Some(value) = self.text(PROVIDER)? else { return Ok(None) };
        match Format::ALL.into_iter().find(|format| value.eq_ignore_ascii_case(format.name())) {
            Some(format) => Ok(Some(format)),
            None => Err(unreadable(PROVIDER, &value, "anthropic, or openai for any OpenAI-compatible server")),
        }
    }

    fn reasoning(&self) -> Result<bool> {
        let Some(value) = self.text(REASONING)? else { return Ok(false) };
        match value.to_lowercase().as_str() {
            "enabled" | "true" | "on" | "yes" | "1" => Ok(true),
            "disabled" | "false" | "off" | "no" | "0" => Ok(false),
            _ => Err(unreadable(REASONING, &value, "enabled or disabled")),
        }
    }

    fn timeout(&self) -> Result<Option<Duration>> {
        let Some(value) = self.text(TIMEOUT)? else { return Ok(None) };
        let seconds = value.strip_suffix('s').unwrap_or(&value).trim().parse::<f64>().ok();
        match seconds.filter(|seconds| *seconds > 0.0).map(Duration::try_from_secs_f64) {
            Some(Ok(timeout)) => Ok(Some(timeout)),
            _ => Err(unreadable(TIMEOUT, &value, "a number of seconds above 0, or unset it for no limit")),
        }
    }
}

fn unreadable(name: &str, value: &str, remedy: &str) -> anyhow::Error {
    anyhow!("{name} is {:?}: use {remedy}", redact::clip(value, 60))
}

/// The URL without a route or a trailing slash, and the format that it suggests.
fn parse_base(value: &str) -> Result<(Url, Format)> {
    let mut url = match parse_url(value) {
        Ok(url) => url,
        Err(cause) => bail!("{BASE_URL} is not a usable URL ({cause}): use one like http://localhost:8080/v1"),
    };
    let path = url.path().trim_end_matches('/').to_owned();
    let routed = Format::ALL.into_iter().find_map(|format| Some((path.strip_suffix(format.route())?, format)));
    let address = public(&url).to_lowercase();
    let anthropic = address.contains("anthropic.com") || address.contains("claude") || path.ends_with("/anthropic");
    let (path, format) = routed.unwrap_or((&path, if anthropic { Format::Anthropic } else { Format::OpenAi }));
    url.set_path(path.trim_end_matches('/'));
    Ok((url, format))
}

fn parse_url(value: &str) -> Result<Url> {
    ensure!(!value.contains(char::is_whitespace), "it holds a space");
    if value.contains("://") {
        let url = Url::parse(value)?;
        ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
        return Ok(url);
    }
    // A bare word may be a key in the wrong variable, which must not be looked up as a host.
    let url = Url::parse(&format!("http://{value}"))?;
    let host = url.host_str().unwrap_or_default();
    let is_address = value.starts_with(host) && (host.contains('.') || url.port().is_some() || is_loopback(&url));
    ensure!(is_address, "it must start with http:// or https://");
    Ok(if is_local(&url) { url } else { Url::parse(&format!("https://{value}"))? })
}

/// A URL without its credentials and query.
pub(super) fn public(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    ip_address(url).is_some_and(|address| address.is_loopback() || address.is_unspecified())
        || name.rsplit('.').next() == Some("localhost")
}

/// Whether the server is on this machine or its private network.
pub(super) fn is_local(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    is_loopback(url)
        || match ip_address(url) {
            // 100.64.0.0/10 is where mesh VPNs put their hosts.
            Some(IpAddr::V4(address)) => address.is_private() || matches!(address.octets(), [100, 64..=127, ..]),
            Some(IpAddr::V6(address)) => address.is_unique_local(),
            None => !name.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(vars: &[(&str, &str)]) -> Result<Option<Endpoint>> {
        Endpoint::from_vars(|name| vars.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned()))
    }

    fn info(vars: &[(&str, &str)]) -> ModelInfo {
        read(vars).unwrap().unwrap().info()
    }

    fn refusal(vars: &[(&str, &str)]) -> String {
        read(vars).err().unwrap().to_string()
    }

    #[test]
    fn a_key_alone_selects_the_defaults() {
        assert!(read(&[(MODEL, "m"), (API_KEY, " "), ("OPENAI_API_KEY", "k")]).unwrap().is_none());
        let expected = ModelInfo {
            model: DEFAULT_MODEL.into(),
            provider: "openai".into(),
            base_url: DEFAULT_BASE_URL.into(),
            base_url_source: "default".into(),
            api_key_source: API_KEY.into(),
        };
        assert_eq!(info(&[(API_KEY, "k")]), expected);
    }

    #[test]
    fn ambient_keys_are_opt_in_and_ordered() {
        let vars = [(ALLOW_AMBIENT_KEYS, "1"), ("GROQ_API_KEY", "g"), ("OPENAI_API_KEY", "o"), (API_KEY, "k")];
        assert_eq!(info(&vars[..3]).api_key_source, "OPENAI_API_KEY");
        assert_eq!(info(&vars).api_key_source, API_KEY);
    }

    #[test]
    fn urls_as_people_type_them() {
        for (typed, base, provider) in [
            (" http://localhost:8080/v1/\r\n", "http://localhost:8080/v1", "openai"),
            ("\"https://a.example/v1/chat/completions/\"", "https://a.example/v1", "openai"),
            ("localhost:11434/v1", "http://localhost:11434/v1", "openai"),
            ("a.example/v1", "https://a.example/v1", "openai"),
            ("https://me:secret@a.example/v1?key=secret", "https://a.example/v1", "openai"),
            ("https://a.example/v1/messages", "https://a.example/v1", "anthropic"),
            ("https://a.example/anthropic/", "https://a.example/anthropic", "anthropic"),
            ("https://claude.example", "https://claude.example", "anthropic"),
        ] {
            let info = info(&[(BASE_URL, typed), (API_KEY, "k")]);
            assert_eq!((info.base_url.as_str(), info.provider.as_str()), (base, provider), "{typed}");
        }
    }

    #[test]
    fn only_local_servers_need_no_key() {
        for host in ["127.0.0.2", "[::1]", "0.0.0.0", "10.1.2.3", "100.64.0.1", "[fd00::1]", "gpu", "gpu.local"] {
            assert_eq!(info(&[(BASE_URL, &format!("http://{host}:8080"))]).api_key_source, "none");
        }
        for host in ["a.example", "203.0.113.7", "localhost.example", "[2001:db8::1]", "127.0.0.1@a.example"] {
            assert!(refusal(&[(BASE_URL, &format!("http://{host}"))]).contains(API_KEY), "{host}");
        }
    }

    #[test]
    fn an_unreadable_value_names_its_variable_and_shows_no_secret() {
        for (name, value) in [
            (BASE_URL, "ftp://me:secret@a.example"),
            (BASE_URL, "http://"),
            (BASE_URL, "sk-secret"),
            (BASE_URL, "http:/localhost:8080"),
            (API_KEY, "secret\nsecret"),
            (API_KEY, "secret…"),
            (MODEL, "m\u{fffd}"),
            (PROVIDER, "ollama"),
            (PROVIDER, "anthropic"),
            (REASONING, "high"),
            (TIMEOUT, "0"),
            (TIMEOUT, "inf"),
            (TIMEOUT, "soon"),
        ] {
            let message = refusal(&[(name, value), (API_KEY, "k")]);
            assert!(message.contains(name) && !message.contains("secret"), "{value}: {message}");
        }
    }
}
