//! What `doctor` says about each model.

use anyhow::Result;
use gitreins_core::caps::Caps;
use gitreins_core::model::DEFAULT_MODEL;
use gitreins_judge::checks::Setting;
use gitreins_llm::variables::{self, HEADERS, IDLE_TIMEOUT, MODEL, PROVIDER, REASONING, STREAM, TIMEOUT};
use gitreins_llm::{Endpoint, probe};
use gitreins_system::{environment, reactor};

/// Adds rows and warnings about the model that policies call `name`.
pub struct ModelCheck<'a> {
    pub name: &'a str,
    pub settings: &'a mut Vec<Setting>,
    pub warnings: &'a mut Vec<String>,
}

impl ModelCheck<'_> {
    fn set(&mut self, row: &str, value: impl ToString, source: &str) {
        let row = if self.name == DEFAULT_MODEL { row.into() } else { format!("{}.{row}", self.name) };
        self.settings.push((row, value.to_string(), source.into()));
    }

    /// The variable that sets this for the model, and its value.
    fn given(&self, variable: &str) -> Option<(String, String)> {
        let mut variables = [variables::of_model(self.name, variable), variable.into()].into_iter();
        variables.find_map(|it| environment::text(&it).filter(|value| !value.is_empty()).map(|value| (it, value)))
    }

    fn source(&self, variable: &str) -> String {
        self.given(variable).map_or("default".into(), |(variable, _)| variable)
    }

    pub fn describe(&mut self, endpoint: &Endpoint) {
        let info = endpoint.info();
        self.set("model", &info.model, &self.source(MODEL));
        self.set("provider", &info.provider, &self.source(PROVIDER));
        self.set("base_url", &info.base_url, &info.base_url_source);
        self.set("api_key", if endpoint.has_key() { "set" } else { "not set" }, &info.api_key_source);
        if !endpoint.header_names().is_empty() {
            self.set("headers", endpoint.header_names().join(", "), &self.source(HEADERS));
        }
        for (row, variable, default) in [
            ("reasoning", REASONING, "disabled"),
            ("stream", STREAM, "enabled"),
            ("request_timeout", TIMEOUT, "none"),
            ("idle_timeout", IDLE_TIMEOUT, "300 in a stream"),
        ] {
            let (source, value) = self.given(variable).unwrap_or(("default".into(), default.into()));
            self.set(row, value, &source);
        }
    }

    /// An error means that the model did not answer. One that answers badly can still judge, so that is a warning.
    pub fn ask(&mut self, endpoint: Endpoint, caps: &Caps) -> Result<()> {
        const SOURCE: &str = "a request for one tool call";
        let (name, probed) = (self.name, reactor::block_on(probe(endpoint))?);
        self.set("endpoint", "answers", SOURCE);
        self.set("wire_format", probed.format, SOURCE);
        self.set("tools", if probed.no_call.is_none() { "yes" } else { "no" }, SOURCE);
        self.warnings.extend(probed.warnings);
        if let Some(why) = probed.no_call {
            self.warnings.push(format!(
                "the {name} model did not use a tool ({why}), so it may judge from the first prompt alone"
            ));
        }
        let needed = caps.max_prompt_tokens.saturating_add(caps.max_tokens_per_call);
        match probed.window {
            None => self.set("window", format!("unknown; a run may use {needed} tokens"), "the server does not say"),
            Some(window) if window >= needed => self.set("window", format!("{window} tokens, enough"), "the server"),
            Some(window) => {
                self.set("window", format!("{window} tokens, too small"), "the server");
                self.warnings.push(format!(
                    "the {name} model's window holds {window} tokens, and a run may use {needed}; enlarge it, or set \
                     evaluator.max_prompt_tokens to {} and evaluator.max_tokens_per_call to {}",
                    window / 4 * 3,
                    window / 4
                ));
            }
        }
        Ok(())
    }
}
