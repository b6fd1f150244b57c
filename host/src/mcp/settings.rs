//! What `configure` has changed, for the workers of later jobs. The server's own environment never changes.
//!
//! A key belongs to the base URL that was in force when it was given, and goes to no other.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use gitreins_core::model::ModelInfo;
use gitreins_core::{redact, text};
use gitreins_llm::Endpoint;
use gitreins_llm::variables::{
    ALLOW_AMBIENT_KEYS, ANTHROPIC_VERSION, API_KEY, BASE_URL, IDLE_TIMEOUT, MODEL, PROVIDER, REASONING, STREAM,
    TIMEOUT, other_credentials,
};
use gitreins_system::environment;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::Text;
use crate::jobs::Launch;
use crate::secrets;

/// Any other variable could loosen the sandbox, choose a proxy or change which programs run.
const SETTABLE: [&str; 15] = [
    API_KEY,
    BASE_URL,
    MODEL,
    PROVIDER,
    REASONING,
    TIMEOUT,
    IDLE_TIMEOUT,
    STREAM,
    ANTHROPIC_VERSION,
    "GITREINS_MAX_ITERATIONS",
    "GITREINS_MAX_TIME",
    "GITREINS_MAX_INPUT_TOKENS",
    "GITREINS_MAX_OUTPUT_TOKENS",
    "GITREINS_MAX_PROMPT_TOKENS",
    "GITREINS_MAX_COST",
];
const MAX_VALUE_BYTES: usize = 16 << 10;
/// Lets an endpoint be read whether or not it has a key. It is too short to be redacted.
const STAND_IN_KEY: &str = "-";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Configure {
    /// Variables to set: GITREINS_LLM_API_KEY, the other GITREINS_LLM_* and GITREINS_MAX_*. An empty value unsets one.
    #[serde(default)]
    env: BTreeMap<String, Text>,
    /// The model's name.
    model: Option<String>,
    /// The endpoint. The present key is not sent there: give its own in `env`.
    base_url: Option<String>,
    /// The wire format: openai, responses or anthropic.
    provider: Option<String>,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// Without the key. An empty value unsets a variable.
    variables: BTreeMap<String, String>,
    /// The keys that were given, by base URL.
    keys: BTreeMap<String, String>,
    /// The base URL that the keys in the server's environment belong to, unless it is unreadable.
    first_url: Option<String>,
    /// Every key that the server has had.
    secrets: Vec<String>,
}

/// A key as the provider gets it, without the quotes and the prefix that pasting leaves.
fn bare(key: &str) -> String {
    key.trim().trim_matches(['"', '\'']).trim_start_matches("Bearer ").trim().into()
}

/// The model that these variables describe, whatever their key.
fn model(variable: impl Fn(&str) -> Option<String>) -> Result<Option<ModelInfo>> {
    let endpoint = Endpoint::from_vars(|name| if name == API_KEY { Some(STAND_IN_KEY.into()) } else { variable(name) });
    Ok(endpoint?.map(|endpoint| endpoint.info()))
}

impl Settings {
    pub fn inherited() -> Self {
        let keys = other_credentials().into_iter().filter(|name| name.ends_with("_API_KEY")).chain([API_KEY.into()]);
        let secrets: Vec<String> = keys.filter_map(|name| environment::text(&name)).map(|key| bare(&key)).collect();
        secrets.iter().for_each(|secret| secrets::remember(secret));
        Self { first_url: Self::default().base_url(), secrets, ..Self::default() }
    }

    /// The base URL in force, in one spelling for all the ways to type it.
    fn base_url(&self) -> Option<String> {
        let typed = self.variables.get(BASE_URL).cloned().or_else(|| environment::text(BASE_URL));
        Some(model(|name| typed.clone().filter(|_| name == BASE_URL)).ok()??.base_url)
    }

    /// How a worker's environment differs from the server's.
    fn changes(&self) -> BTreeMap<String, String> {
        let (mut changes, url) = (self.variables.clone(), self.base_url());
        let given = url.as_ref().and_then(|url| self.keys.get(url));
        if given.is_some() || url != self.first_url {
            changes.insert(API_KEY.into(), given.cloned().unwrap_or_default());
            changes.insert(ALLOW_AMBIENT_KEYS.into(), String::new());
        }
        if url != self.first_url {
            changes.extend(other_credentials().into_iter().map(|variable| (variable, String::new())));
        }
        changes
    }

    fn lookup(&self) -> impl Fn(&str) -> Option<String> + use<> {
        let changes = self.changes();
        move |name| changes.get(name).cloned().or_else(|| environment::text(name)).filter(|value| !value.is_empty())
    }

    pub fn apply(&self, launch: &mut Launch) {
        for (name, value) in self.changes() {
            if value.is_empty() {
                launch.command.env_remove(name)
            } else {
                launch.command.env(name, value)
            };
        }
        launch.secrets.clone_from(&self.secrets);
    }

    /// Changes all that is asked for, or nothing.
    pub fn configure(&mut self, Configure { env, model: name, base_url, provider }: Configure) -> Result<Value> {
        let mut given: BTreeMap<String, String> = env.into_iter().map(|(name, value)| (name, value.0)).collect();
        given.get(API_KEY).iter().for_each(|key| secrets::remember(&bare(key)));
        for (variable, value) in [(MODEL, name), (BASE_URL, base_url), (PROVIDER, provider)] {
            given.extend(value.filter(|value| !value.trim().is_empty()).map(|value| (variable.into(), value)));
        }
        let (mut next, mut key) = (self.clone(), None);
        for (name, value) in given {
            check(&name, value.trim())?;
            if name == API_KEY {
                key = Some(bare(&value));
            } else {
                next.variables.insert(name, value.trim().into());
            }
        }
        model(next.lookup())?;
        if let Some((url, key)) = next.base_url().zip(key) {
            next.secrets.push(key.clone());
            next.keys.insert(url, key);
        }
        let (previous, current) = (self.snapshot(), next.snapshot());
        let note = match Endpoint::from_vars(next.lookup()) {
            Err(error) => format!("No job can ask the model yet: {error:#}"),
            Ok(_) if self.has_key() && !next.has_key() => {
                format!("The earlier key is not sent to this endpoint; if it needs one, give {API_KEY} in `env`.")
            }
            Ok(_) => "These settings hold for this server's later jobs, and are stored nowhere.".into(),
        };
        *self = next;
        Ok(json!({"configured": true, "previous": previous, "current": current, "note": note}))
    }

    fn has_key(&self) -> bool {
        Endpoint::from_vars(self.lookup()).is_ok_and(|endpoint| endpoint.is_some_and(|endpoint| endpoint.has_key()))
    }

    fn snapshot(&self) -> Value {
        let variable = self.lookup();
        let model = model(&variable).ok().flatten();
        json!({
            "model": model.as_ref().map(|model| &model.model),
            "provider": model.as_ref().map(|model| &model.provider),
            "base_url": model.as_ref().map(|model| &model.base_url),
            "api_key_configured": self.has_key(),
            "api_key_prefix": "",
            "env_keys": SETTABLE.iter().filter(|name| variable(name).is_some()).collect::<Vec<_>>(),
        })
    }
}

fn check(name: &str, value: &str) -> Result<()> {
    ensure!(
        SETTABLE.contains(&name),
        "`env` cannot set {}, so nothing was changed; it takes {}",
        redact::clip(&text::one_line(name), 100),
        SETTABLE.join(", ")
    );
    ensure!(
        value.len() <= MAX_VALUE_BYTES && !value.contains(char::is_control),
        "{name} must be one line of at most {} KiB, so nothing was changed",
        MAX_VALUE_BYTES >> 10
    );
    Ok(())
}
