//! What this server is sent: guessed from the endpoint, then corrected by its refusals for the rest of the run.

use serde_json::Value;

use super::address::{deployment, is_local};
use super::endpoint::Endpoint;
use super::families::Family;
use super::format::Format;
use super::request::Prompt;
use super::schema::{self, ReplyForm, Rules};
use super::servers::Server;

/// OpenAI refuses a lower limit on a reply in the Responses API.
const SHORTEST_RESPONSE: u64 = 16;

/// Something that a request holds unless the server refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    ZeroTemperature,
    /// DeepSeek's `thinking.type`, which in the Responses API is a `reasoning.effort` of `none`.
    ThinkingSetting,
    /// The model's own reasoning. To give it up is to send `reasoning_effort: none`.
    Reasoning,
    /// Asks for reasoning items in a form that can be passed back when the server stores nothing.
    EncryptedReasoning,
    /// The reasoning, signatures and unknown fields of the assistant's earlier messages.
    Extras,
    CacheMarkers,
    /// A user message straight after a tool result.
    UserAfterTool,
    SystemRole,
    Stream,
    StreamUsage,
    Schema,
    /// Asks for any JSON object, where no schema can be sent.
    JsonMode,
    Tools,
}

impl Part {
    fn exists_in(self, format: Format) -> bool {
        match self {
            Part::Reasoning | Part::UserAfterTool | Part::SystemRole | Part::StreamUsage => format == Format::Chat,
            Part::EncryptedReasoning => format == Format::Responses,
            Part::CacheMarkers => format != Format::Responses,
            Part::JsonMode => format != Format::Anthropic,
            Part::ZeroTemperature
            | Part::ThinkingSetting
            | Part::Extras
            | Part::Stream
            | Part::Schema
            | Part::Tools => true,
        }
    }

    /// How a request is sent once this part is given up.
    pub fn loss(self) -> &'static str {
        match self {
            Part::ZeroTemperature => "without a temperature of 0",
            Part::ThinkingSetting => "without the thinking setting, which leaves reasoning to the server",
            Part::Reasoning => "with no reasoning",
            Part::EncryptedReasoning => "without a request for its encrypted reasoning",
            Part::Extras => "without its earlier reasoning",
            Part::CacheMarkers => "without prompt caching",
            Part::UserAfterTool => "with a filler turn after tool results",
            Part::SystemRole => "without the system role, its instructions in the first user message",
            Part::Stream => "without streaming",
            Part::StreamUsage => "without a request for token counts in the stream",
            Part::Schema => "without a reply schema",
            Part::JsonMode => "without JSON mode",
            Part::Tools => "without tools, so it judged from the prompt alone",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Dialect {
    pub format: Format,
    model: String,
    family: &'static Family,
    /// The schemas that are taken in OpenAI's formats.
    schema_rules: &'static Rules,
    /// Schemas that the server found fault with, though it takes others.
    pub refused_schemas: Vec<Value>,
    /// Azure's name for the model, which the Responses API wants in the body.
    deployment: Option<String>,
    /// The name of the field that limits a reply in chat completions.
    pub reply_field: &'static str,
    pub reply_limit: u64,
    pub thinks: bool,
    /// Parts that are of no use with this model, or that the user turned off.
    unwanted: Vec<Part>,
    /// Parts that were given up to please the server.
    pub lost: Vec<Part>,
}

impl Dialect {
    pub fn guess(endpoint: &Endpoint) -> Dialect {
        let (family, server) = (Family::of(&endpoint.model), Server::at(&endpoint.base));
        let can_switch = family.has_thinking_setting;
        let wanted = [
            // Local servers sample freely by default. Hosted reasoning models refuse any temperature.
            (Part::ZeroTemperature, if can_switch { !endpoint.reasoning } else { is_local(&endpoint.base) }),
            (Part::ThinkingSetting, can_switch),
            (Part::CacheMarkers, family.needs_cache_markers || endpoint.format == Format::Anthropic),
            (Part::Stream, endpoint.stream),
        ];
        Dialect {
            format: endpoint.format,
            model: endpoint.model.clone(),
            family,
            schema_rules: family.schema_rules.unwrap_or(server.schema_rules),
            refused_schemas: Vec::new(),
            deployment: deployment(&endpoint.base).map(str::to_owned),
            reply_field: server.reply_field,
            reply_limit: u64::MAX,
            thinks: can_switch && endpoint.reasoning,
            unwanted: wanted.into_iter().filter(|(_, is_wanted)| !is_wanted).map(|(part, _)| part).collect(),
            lost: Vec::new(),
        }
    }

    pub fn sends(&self, part: Part) -> bool {
        let has_its_basis = part != Part::StreamUsage || self.sends(Part::Stream);
        has_its_basis && part.exists_in(self.format) && !self.unwanted.contains(&part) && !self.lost.contains(&part)
    }

    /// A question is asked once, and writing it to a cache costs more than sending it.
    pub fn marks_for_caching(&self, prompt: &Prompt<'_>) -> bool {
        self.sends(Part::CacheMarkers) && (!prompt.tools.is_empty() || prompt.messages.len() > 1)
    }

    /// The closest that this server comes to enforcing the prompt's schema.
    pub fn reply_form(&self, prompt: &Prompt<'_>) -> Option<ReplyForm> {
        let asked = prompt.schema?;
        let rules = if self.format == Format::Anthropic { &schema::ANTHROPIC } else { self.schema_rules };
        let has_schemas = self.sends(Part::Schema) && !(self.format == Format::Chat && self.family.lacks_chat_schemas);
        let strict = schema::fit(asked, rules).map(|schema| ReplyForm::Schema { schema, is_strict: true });
        let hint = || rules.takes_hints.then(|| ReplyForm::Schema { schema: asked.clone(), is_strict: false });
        let form = strict.or_else(hint).filter(|_| has_schemas && !self.refused_schemas.contains(asked));
        form.or((self.sends(Part::JsonMode) && asked["type"] == "object").then_some(ReplyForm::JsonObject))
    }

    /// Whether the server is sent the prompt's schema, so that the prompt's words need not give it.
    pub fn sends_schema(&self, prompt: &Prompt<'_>) -> bool {
        matches!(self.reply_form(prompt), Some(ReplyForm::Schema { .. }))
    }

    /// The part of a prompt that this server takes.
    pub fn fit<'a>(&self, prompt: &Prompt<'a>) -> Prompt<'a> {
        let schema = prompt.schema.filter(|_| self.reply_form(prompt).is_some());
        // llama.cpp refuses a schema beside tools. Claude's thinking is signed together with the tools, so they stay.
        let is_displaced = schema.is_some() && self.format != Format::Anthropic;
        let tools = if self.sends(Part::Tools) && !is_displaced { prompt.tools } else { &[] };
        let shortest = if self.format == Format::Responses { SHORTEST_RESPONSE } else { 1 };
        Prompt { tools, schema, reply_tokens: prompt.reply_tokens.clamp(shortest, self.reply_limit), ..*prompt }
    }

    /// A body with the fields that all formats share.
    pub fn new_body(&self, prompt: &Prompt<'_>) -> Value {
        let (model, reply_field) = match self.format {
            Format::Chat => (&self.model, self.reply_field),
            Format::Responses => (self.deployment.as_ref().unwrap_or(&self.model), "max_output_tokens"),
            Format::Anthropic => (&self.model, "max_tokens"),
        };
        let mut body = serde_json::json!({"model": model, reply_field: prompt.reply_tokens});
        if self.sends(Part::ZeroTemperature) {
            body["temperature"] = 0.into();
        }
        match self.format {
            _ if !self.sends(Part::ThinkingSetting) => {}
            Format::Responses if self.thinks => {}
            Format::Responses => body["reasoning"]["effort"] = "none".into(),
            _ => body["thinking"]["type"] = if self.thinks { "enabled" } else { "disabled" }.into(),
        }
        if self.sends(Part::Stream) {
            body["stream"] = true.into();
        }
        body
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn dialect(url: &str, model: &str) -> Dialect {
        let vars = |name: &str| match name {
            "GITREINS_LLM_BASE_URL" => Some(url.to_owned()),
            "GITREINS_LLM_MODEL" => Some(model.to_owned()),
            "GITREINS_LLM_API_KEY" => Some("k".to_owned()),
            _ => None,
        };
        Dialect::guess(&Endpoint::from_vars(vars).unwrap().unwrap())
    }

    #[test]
    fn hosted_models_get_only_what_they_take() {
        let openai = dialect("https://api.openai.com/v1", "gpt-5");
        assert_eq!((openai.reply_field, openai.sends(Part::ZeroTemperature)), ("max_completion_tokens", false));
        let deepseek = dialect("https://a.example", "DeepSeek-flash");
        assert!(deepseek.sends(Part::ThinkingSetting) && !deepseek.thinks && deepseek.sends(Part::ZeroTemperature));
    }
}
