//! Where below its base URL a server answers, corrected by its refusals for the rest of the run.

use reqwest::Url;

use super::address::{below, public};
use super::fault::{Fault, Kind};
use super::format::Format;

/// How Bedrock says that a model is served under another path.
pub(super) const WRONG_ROUTE: &[&str] = &["supported on this route", "does not support the '/"];
/// Bedrock serves some models under one of these paths, and the rest under the other.
const TWINS: [(&str, &str); 2] = [("/openai/v1", "/v1"), ("/v1", "/openai/v1")];

pub(super) struct Route {
    base: Url,
    /// Whether the base is the twin of the one that was typed.
    is_twin: bool,
}

impl Route {
    pub fn new(base: &Url) -> Route {
        Route { base: base.clone(), is_twin: false }
    }

    /// The URL of `route`, such as `/models`.
    pub fn url(&self, format: Format, route: &str) -> Url {
        below(&self.base, format, route)
    }

    /// The base URL that the user would do better to set.
    pub fn twin(&self) -> Option<String> {
        self.is_twin.then(|| public(&self.base))
    }

    /// Moves once to the twin path, if the server says that the model is not served under this one.
    pub fn move_to_twin(&mut self, format: Format, fault: &Fault) -> Option<String> {
        let root = self.url(format, "");
        let twin = TWINS.iter().find_map(|(path, twin)| Some(format!("{}{twin}", root.path().strip_suffix(path)?)));
        let twin = twin.filter(|_| !self.is_twin && format != Format::Anthropic && fault.mentions(WRONG_ROUTE))?;
        self.is_twin = true;
        Some(self.move_to(&twin, format))
    }

    /// Tries `/v1` once under a base URL that has none, as the providers' own SDKs differ on whether it belongs there.
    pub fn add_version(&mut self, format: Format, fault: &Fault) -> Option<String> {
        let root = self.url(format, "");
        (fault.kind == Kind::NotFound && !fault.mentions(&["model"]) && !root.path().contains("/v1"))
            .then(|| self.move_to(&format!("{}/v1", root.path().trim_end_matches('/')), format))
    }

    fn move_to(&mut self, path: &str, format: Format) -> String {
        self.base.set_path(path);
        format!("at {}", public(&self.url(format, format.route())))
    }
}
