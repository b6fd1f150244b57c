//! Where a model is, from the `GITREINS_LLM_*` variables alone: nothing in a repository has a say.
//!
//! No error and no [`ModelInfo`] holds the key, a header's value, or the credentials or query of the URL.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use gitreins_core::model::{DEFAULT_MODEL, ModelInfo};
use gitreins_core::redact::{self, Redactor};
use gitreins_system::environment;
use reqwest::Url;
use reqwest::header::HeaderMap;

use super::address::{is_local, parse_base, public};
use super::format::Format;
use super::variables::{
    self, ALLOW_AMBIENT_KEYS, ANTHROPIC_VERSION, API_KEY, BASE_URL, HEADERS, IDLE_TIMEOUT, MODEL, PROVIDER, REASONING,
    STREAM, Setting, TIMEOUT, Variables,
};

const BUILT_IN_URL: &str = "https://api.deepseek.com/v1";
const BUILT_IN_MODEL: &str = "deepseek-flash";
/// The provider's earlier name for that model, which older journals hold.
const FORMER_MODEL: &str = "deepseek-v4-flash";
const BUILT_IN_ANTHROPIC_VERSION: &str = "2023-06-01";
/// Shorter keys are placeholders such as `none`, and hiding those would garble ordinary words.
const SHORTEST_SECRET: usize = 8;

/// A configured model. It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub struct Endpoint {
    /// What policies call it.
    pub(super) name: String,
    pub(super) base: Url,
    pub(super) format: Format,
    pub(super) model: String,
    /// Visible ASCII, so it fits in a header.
    pub(super) key: Option<Setting>,
    pub(super) headers: HeaderMap,
    pub(super) reasoning: bool,
    pub(super) stream: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) idle_timeout: Option<Duration>,
    pub(super) anthropic_version: String,
    base_url_source: String,
}

impl Endpoint {
    /// The default model; `None` when neither a key nor a base URL is set.
    pub fn from_env() -> Result<Option<Endpoint>> {
        Endpoint::from_vars(environment::text)
    }

    /// The default model as these variables set it.
    pub fn from_vars(lookup: impl Fn(&str) -> Option<String>) -> Result<Option<Endpoint>> {
        Endpoint::read(&Variables { name: DEFAULT_MODEL, lookup: &lookup })
    }

    /// The other models that the environment names.
    pub fn named_in_env() -> Result<BTreeMap<String, Endpoint>> {
        let mut named = BTreeMap::new();
        for name in variables::model_names() {
            let endpoint = Endpoint::read(&Variables { name: &name, lookup: &environment::text })?;
            named.extend(endpoint.map(|endpoint| (name, endpoint)));
        }
        Ok(named)
    }

    fn read(vars: &Variables) -> Result<Option<Endpoint>> {
        let (key, given_url) = (vars.key()?, vars.get(BASE_URL)?);
        if key.is_none() && given_url.is_none() {
            return Ok(None);
        }
        let is_given = given_url.is_some();
        let url = given_url.unwrap_or(Setting { variable: "default".into(), value: BUILT_IN_URL.into() });
        let (base, implied) = parse_base(&url.value).map_err(|cause| {
            anyhow!("{} is not a usable URL ({cause}): use one like http://localhost:8080/v1", url.variable)
        })?;
        // The default model's format says less about another server than that server's address does.
        let provider = if implied.is_some() { vars.credential(PROVIDER)? } else { vars.get(PROVIDER)? };
        let format = provider.as_ref().map(Setting::format).transpose()?.or(implied).unwrap_or(Format::Chat);
        ensure!(
            is_given || format == Format::Chat,
            "{} is {}, but {BASE_URL} is not set: set it to the provider's address",
            provider.map_or(PROVIDER.into(), |provider| provider.variable),
            format.name()
        );
        let headers = vars.credential(HEADERS)?.map(Setting::headers).transpose()?.unwrap_or_default();
        ensure!(
            key.is_some() || is_local(&base) || base.password().is_some() || !headers.is_empty(),
            "{} needs a key: set {} ({})",
            public(&base),
            variables::of_model(vars.name, API_KEY),
            if vars.shares_the_url()? {
                format!("keys such as OPENAI_API_KEY are used only with {ALLOW_AMBIENT_KEYS}=1")
            } else {
                format!("the default model's key goes only to {BASE_URL}")
            }
        );
        let version = vars.get(ANTHROPIC_VERSION)?.map(Setting::for_a_header).transpose()?;
        Ok(Some(Endpoint {
            name: vars.name.into(),
            base,
            format,
            model: vars.get(MODEL)?.map_or(BUILT_IN_MODEL.into(), |model| model.value),
            key,
            headers,
            reasoning: vars.get(REASONING)?.map_or(Ok(false), Setting::switch)?,
            stream: vars.get(STREAM)?.map_or(Ok(true), Setting::switch)?,
            timeout: vars.get(TIMEOUT)?.map(Setting::seconds).transpose()?,
            idle_timeout: vars.get(IDLE_TIMEOUT)?.map(Setting::seconds).transpose()?,
            anthropic_version: version.map_or(BUILT_IN_ANTHROPIC_VERSION.into(), |version| version.value),
            base_url_source: url.variable,
        }))
    }

    /// What a record says about it.
    pub fn info(&self) -> ModelInfo {
        ModelInfo {
            model: self.model.clone(),
            provider: self.format.name().into(),
            base_url: public(&self.base),
            base_url_source: self.base_url_source.clone(),
            api_key_source: self.key.as_ref().map_or("none", |key| &key.variable).into(),
        }
    }

    /// Whether requests carry a key.
    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// The names of the extra headers, without their secret values.
    pub fn header_names(&self) -> Vec<&str> {
        self.headers.keys().map(|name| name.as_str()).collect()
    }

    /// This model's form of one of the default model's variables.
    pub fn variable(&self, variable: &str) -> String {
        variables::of_model(&self.name, variable)
    }

    /// Hides this endpoint's credentials, and anything else that looks secret, in text from the server.
    pub(super) fn redact(&self, text: &str) -> String {
        let key = self.key.as_ref().map(|key| key.value.as_str());
        let values = self.headers.values().filter_map(|value| value.to_str().ok());
        let tokens = values.flat_map(|value| [Some(value), value.rsplit(' ').next()]);
        let secrets = [key, self.base.password(), self.base.query()].into_iter().chain(tokens).flatten();
        let text = secrets
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .fold(text.to_owned(), |text, secret| text.replace(secret, redact::MARK));
        Redactor::default().text(&text).into_owned()
    }
}

/// Whether the model configured `now` can go on with a conversation that the one `recorded` began.
pub fn is_same_model(now: &ModelInfo, recorded: &ModelInfo) -> bool {
    let is_renamed = now.model == BUILT_IN_MODEL && recorded.model == FORMER_MODEL;
    now.provider == recorded.provider && (now.model == recorded.model || is_renamed)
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
            model: BUILT_IN_MODEL.into(),
            provider: "openai".into(),
            base_url: BUILT_IN_URL.into(),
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
            ("https://a.example/v1/responses", "https://a.example/v1", "responses"),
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
            (HEADERS, "secret"),
            (HEADERS, "A: b\nx y: secret"),
            (HEADERS, "Content-Length: 1"),
            (STREAM, "maybe"),
            (IDLE_TIMEOUT, "-1"),
            (TIMEOUT, "inf"),
            (TIMEOUT, "soon"),
        ] {
            let message = refusal(&[(name, value), (API_KEY, "k")]);
            assert!(message.contains(name) && !message.contains("secret"), "{value}: {message}");
        }
    }
}
