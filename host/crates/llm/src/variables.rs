//! Reads one model's `GITREINS_LLM_*` variables. No error holds a key or a header's value.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use gitreins_core::model::DEFAULT_MODEL;
use gitreins_core::redact::{self, KEY_VARIABLES, MODEL_VARIABLES, unquoted};
use gitreins_system::environment;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue, TRANSFER_ENCODING};

use super::format::Format;

/// The server's address.
pub const BASE_URL: &str = "GITREINS_LLM_BASE_URL";
/// The key, which goes only to that address.
pub const API_KEY: &str = "GITREINS_LLM_API_KEY";
/// Extra `Name: value` lines for each request.
pub const HEADERS: &str = "GITREINS_LLM_HEADERS";
/// The model's name at its server.
pub const MODEL: &str = "GITREINS_LLM_MODEL";
/// The seconds that one request may take.
pub const TIMEOUT: &str = "GITREINS_LLM_TIMEOUT";
/// The seconds that a server may send nothing.
pub const IDLE_TIMEOUT: &str = "GITREINS_LLM_IDLE_TIMEOUT";
/// Whether replies are streamed.
pub const STREAM: &str = "GITREINS_LLM_STREAM";
/// The wire format.
pub const PROVIDER: &str = "GITREINS_LLM_PROVIDER";
/// Whether a model with a thinking setting thinks.
pub const REASONING: &str = "GITREINS_LLM_REASONING";
/// The value of the header `anthropic-version`.
pub const ANTHROPIC_VERSION: &str = "GITREINS_ANTHROPIC_VERSION";
/// Lets `OPENAI_API_KEY` and its like stand in for the key.
pub const ALLOW_AMBIENT_KEYS: &str = "GITREINS_ALLOW_AMBIENT_KEYS";

/// The form of one of the default model's variables for the model called `name`.
pub fn of_model(name: &str, variable: &str) -> String {
    match variable.strip_prefix(MODEL_VARIABLES) {
        Some(setting) if name != DEFAULT_MODEL => format!("{MODEL_VARIABLES}{}_{setting}", name.to_uppercase()),
        _ => variable.to_owned(),
    }
}

/// The other models that the environment names: `strong`, if `GITREINS_LLM_STRONG_MODEL` or `_BASE_URL` is set.
pub fn model_names() -> BTreeSet<String> {
    let set = environment::all().filter(|(_, value)| !unquoted(&value.to_string_lossy()).is_empty());
    let names = set.filter_map(|(variable, _)| {
        let rest = variable.to_str()?.strip_prefix(MODEL_VARIABLES)?;
        let name = rest.strip_suffix("_MODEL").or(rest.strip_suffix("_BASE_URL"))?;
        let is_a_name = name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        is_a_name.then(|| name.to_lowercase())
    });
    names.filter(|name| !name.is_empty() && name != DEFAULT_MODEL).collect()
}

/// The variables that hold credentials for the default model's base URL, other than its key.
pub fn other_credentials() -> Vec<String> {
    let has_a_url =
        |name: &String| environment::text(&of_model(name, BASE_URL)).is_some_and(|url| !unquoted(&url).is_empty());
    let sharing = model_names().into_iter().filter(|name| !has_a_url(name));
    sharing.flat_map(|name| [API_KEY, HEADERS].map(|it| of_model(&name, it))).chain([HEADERS.into()]).collect()
}

/// A value, and the variable that it came from.
#[derive(Clone)]
pub(super) struct Setting {
    pub variable: String,
    pub value: String,
}

impl Setting {
    fn unreadable(&self, remedy: &str) -> anyhow::Error {
        anyhow!("{} is {:?}: use {remedy}", self.variable, redact::clip(&self.value, 60))
    }

    /// Without the prefix that a pasted key may have, and fit for a header.
    pub fn for_a_header(self) -> Result<Setting> {
        ensure!(self.value.is_ascii(), "{} holds a character outside ASCII: copy the value again", self.variable);
        Ok(Setting { value: self.value.strip_prefix("Bearer ").unwrap_or(&self.value).trim().into(), ..self })
    }

    pub fn format(&self) -> Result<Format> {
        let value = self.value.to_lowercase().replace("openai-", "").replace("openai_", "");
        let found = Format::ALL.into_iter().find(|format| value == format.name());
        found.ok_or_else(|| self.unreadable("anthropic, responses, or openai for any OpenAI-compatible server"))
    }

    pub fn switch(self) -> Result<bool> {
        match self.value.to_lowercase().as_str() {
            "enabled" | "true" | "on" | "yes" | "1" => Ok(true),
            "disabled" | "false" | "off" | "no" | "0" => Ok(false),
            _ => Err(self.unreadable("enabled or disabled")),
        }
    }

    pub fn seconds(self) -> Result<Duration> {
        let seconds = self.value.strip_suffix('s').unwrap_or(&self.value).trim().parse::<f64>().ok();
        let duration = seconds.filter(|seconds| *seconds > 0.0).and_then(|it| Duration::try_from_secs_f64(it).ok());
        duration.ok_or_else(|| self.unreadable("a number of seconds above 0, or unset it"))
    }

    /// One `Name: value` on each line.
    pub fn headers(self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for (number, line) in (1..).zip(self.value.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let header = redact::header(line).and_then(|(name, value)| {
                let name =
                    HeaderName::try_from(name).ok().filter(|it| ![CONTENT_LENGTH, TRANSFER_ENCODING].contains(it));
                name.zip(HeaderValue::try_from(value).ok().filter(|_| value.is_ascii()))
            });
            let (name, mut value) = header.with_context(|| {
                format!("line {number} of {} is not a header: write each as `Name: value`, in ASCII", self.variable)
            })?;
            value.set_sensitive(true);
            headers.try_append(name, value).with_context(|| format!("{} holds too many headers", self.variable))?;
        }
        Ok(headers)
    }
}

/// The variables of the model called `name`.
pub(super) struct Variables<'a> {
    pub name: &'a str,
    pub lookup: &'a dyn Fn(&str) -> Option<String>,
}

impl Variables<'_> {
    /// A value without the white space and quotes that pasting and `.env` files leave. Empty is unset.
    fn read(&self, variable: String) -> Result<Option<Setting>> {
        let raw = (self.lookup)(&variable).unwrap_or_default();
        let (value, has_lines) = (unquoted(&raw), variable.ends_with("_HEADERS"));
        ensure!(
            has_lines || !value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER),
            "{variable} holds a line break, a control character or invalid UTF-8: set it again as one line of text"
        );
        Ok((!value.is_empty()).then(|| Setting { variable, value: value.to_owned() }))
    }

    pub fn own(&self, variable: &str) -> Result<Option<Setting>> {
        self.read(of_model(self.name, variable))
    }

    /// This model's, or else the default model's.
    pub fn get(&self, variable: &str) -> Result<Option<Setting>> {
        self.own(variable)?.map_or_else(|| self.read(variable.into()), |own| Ok(Some(own)))
    }

    /// Whether the model is at the default model's base URL, and so may use that one's credentials.
    pub fn shares_the_url(&self) -> Result<bool> {
        Ok(self.name == DEFAULT_MODEL || self.own(BASE_URL)?.is_none())
    }

    pub fn credential(&self, variable: &str) -> Result<Option<Setting>> {
        if self.shares_the_url()? { self.get(variable) } else { self.own(variable) }
    }

    pub fn key(&self) -> Result<Option<Setting>> {
        let mut key = self.credential(API_KEY)?;
        if key.is_none() && self.shares_the_url()? && self.get(ALLOW_AMBIENT_KEYS)?.is_some() {
            key = KEY_VARIABLES.iter().find_map(|&variable| self.read(variable.into()).transpose()).transpose()?;
        }
        key.map(Setting::for_a_header).transpose()
    }
}
