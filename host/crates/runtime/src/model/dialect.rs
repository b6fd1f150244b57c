//! What this server accepts: guessed from the endpoint, then corrected by its refusals for the rest of the run.

use serde_json::Value;

use super::Prompt;
use super::endpoint::{Endpoint, Format, is_local};
use super::fault::{Fault, Kind};

/// Below this a verdict does not fit, so a smaller number in an error is not taken for the server's limit.
const SHORTEST_REPLY: u64 = 512;
/// When prompt and reply together overflow a window, the reply is cut to this fraction of it.
const WINDOW_PER_REPLY: u64 = 4;

const REPLY_FIELDS: &[&str] = &["max_tokens", "max_completion_tokens", "max_new_tokens", "maxoutputtokens"];
const TOO_LARGE: &[&str] = &["too large", "less than", "at most", "range", "maximum", "exceed", "<="];
const UNSUPPORTED: &[&str] = &[
    "unsupported",
    "not support",
    "unknown",
    "unrecognized",
    "unexpected",
    "not permitted",
    "not allowed",
    "not enabled",
    "extra_forbidden",
];
const TOOLS: &[&str] = &["tools", "tool use", "tool calling", "function calling"];
const NO_TOOLS: &[&str] = &["--jinja", "enable-auto-tool-choice", "support tool use"];
const SCHEMA: &[&str] = &["response_format", "schema", "grammar", "structured output"];
const EXTRAS: &[&str] = &["reasoning", "extra_content", "annotations", "refusal", "extra inputs", "extra_forbidden"];
const STALE_THINKING: &[&str] = &["bound to a different conversation", "invalid `signature`"];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Dialect {
    format: Format,
    /// The name of the field that limits a reply.
    pub reply_field: &'static str,
    reply_field_swapped: bool,
    reply_limit: u64,
    pub zero_temperature: bool,
    /// DeepSeek's `thinking.type`.
    pub thinking: Option<bool>,
    /// Some OpenAI models take tools on this route only with `reasoning_effort: none`.
    pub no_reasoning_effort: bool,
    schema: bool,
    tools: bool,
    pub cache_markers: bool,
    /// Whether reasoning, signatures and unknown fields of the assistant's messages go back to the server.
    pub extras: bool,
    pub system_role: bool,
    /// Whether a user message may come straight after a tool result.
    pub user_after_tool: bool,
}

impl Dialect {
    pub fn guess(endpoint: &Endpoint) -> Dialect {
        let host = endpoint.base.host_str().unwrap_or_default();
        let openai_format = endpoint.format == Format::OpenAi;
        let openai = openai_format && (host.ends_with(".openai.com") || host.ends_with(".openai.azure.com"));
        let deepseek = endpoint.model.to_lowercase().contains("deepseek");
        let thinking = deepseek.then_some(endpoint.reasoning);
        Dialect {
            format: endpoint.format,
            reply_field: if openai { "max_completion_tokens" } else { "max_tokens" },
            reply_field_swapped: false,
            reply_limit: u64::MAX,
            // Local servers sample freely by default. Hosted reasoning models refuse any temperature.
            zero_temperature: thinking.map_or(is_local(&endpoint.base), |thinking| !thinking),
            thinking,
            no_reasoning_effort: false,
            schema: openai_format,
            tools: true,
            cache_markers: !openai_format,
            extras: true,
            system_role: true,
            user_after_tool: true,
        }
    }

    /// The part of a prompt that this server takes. A schema displaces the tools: llama.cpp refuses both at once.
    pub fn fit<'a>(&self, prompt: &Prompt<'a>) -> Prompt<'a> {
        let schema = prompt.schema.filter(|_| self.schema);
        let tools = if self.tools && schema.is_none() { prompt.tools } else { &[] };
        Prompt { tools, schema, reply_tokens: prompt.reply_tokens.clamp(1, self.reply_limit), ..*prompt }
    }

    /// Adds the fields that both formats share.
    pub fn add_settings(&self, body: &mut Value, prompt: &Prompt<'_>) {
        body[self.reply_field] = prompt.reply_tokens.into();
        if self.zero_temperature {
            body["temperature"] = 0.into();
        }
        if let Some(thinking) = self.thinking {
            body["thinking"]["type"] = if thinking { "enabled" } else { "disabled" }.into();
        }
    }

    /// Gives up what the server objected to in `sent`, and says what changed. `None` if nothing would help.
    pub fn adapt(&mut self, fault: &Fault, sent: &Prompt<'_>) -> Option<String> {
        // llama.cpp reports a request that its template cannot take as a 500, and OpenRouter as a 404.
        let about_the_request = matches!(fault.kind, Kind::Rejected | Kind::NotFound | Kind::Overflow { .. })
            || (fault.kind == Kind::Transient && fault.status == Some(500));
        if !about_the_request {
            return None;
        }
        if let Some(limit) = lower_reply_limit(fault, sent.reply_tokens) {
            self.reply_limit = limit;
            return Some(format!("with replies of at most {limit} tokens"));
        }
        if matches!(fault.kind, Kind::Overflow { .. }) {
            return None;
        }
        let change = self.adapt_settings(fault).or_else(|| self.adapt_messages(fault));
        change.or_else(|| self.adapt_features(fault, sent)).map(str::to_owned)
    }

    fn adapt_settings(&mut self, fault: &Fault) -> Option<&'static str> {
        let unsupported = fault.mentions(UNSUPPORTED);
        let openai = self.format == Format::OpenAi;
        if openai && !self.reply_field_swapped && unsupported && fault.mentions(&[self.reply_field]) {
            self.reply_field = if self.reply_field == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
            self.reply_field_swapped = true;
            Some("with the other name for the reply limit")
        } else if self.zero_temperature && fault.mentions(&["temperature"]) {
            self.zero_temperature = false;
            Some("without a temperature")
        } else if self.thinking.is_some() && unsupported && fault.mentions(&["thinking"]) {
            self.thinking = None;
            Some("without the thinking setting")
        } else if openai && !self.no_reasoning_effort && fault.mentions(&["reasoning_effort"]) {
            self.no_reasoning_effort = true;
            Some("with reasoning turned off")
        } else if self.cache_markers && fault.mentions(&["cache_control"]) {
            self.cache_markers = false;
            Some("without prompt caching")
        } else {
            None
        }
    }

    fn adapt_messages(&mut self, fault: &Fault) -> Option<&'static str> {
        let unsupported = fault.mentions(UNSUPPORTED);
        let openai = self.format == Format::OpenAi;
        let system = ["system role", "'system'", "system message", "developer instruction"];
        if openai && self.user_after_tool && fault.mentions(&["after role 'tool'", "must alternate"]) {
            self.user_after_tool = false;
            Some("with strictly alternating roles")
        } else if openai
            && self.system_role
            && (unsupported && fault.mentions(&system) || fault.mentions(&["must alternate"]))
        {
            self.system_role = false;
            Some("with the instructions in the first user message")
        } else if self.extras && (unsupported && fault.mentions(EXTRAS) || fault.mentions(STALE_THINKING)) {
            self.extras = false;
            Some("without the model's earlier reasoning")
        } else {
            None
        }
    }

    fn adapt_features(&mut self, fault: &Fault, sent: &Prompt<'_>) -> Option<&'static str> {
        // Servers refuse a schema in too many ways to list, and the reply is checked without it anyway.
        if sent.schema.is_some() && (fault.kind == Kind::Rejected || fault.mentions(SCHEMA)) {
            self.schema = false;
            Some("without a reply schema")
        } else if !sent.tools.is_empty()
            && (fault.mentions(NO_TOOLS) || fault.mentions(TOOLS) && fault.mentions(UNSUPPORTED))
        {
            self.tools = false;
            Some("without tools")
        } else {
            None
        }
    }
}

/// A reply limit below `sent`, if the server blames the limit and one that is still useful remains.
fn lower_reply_limit(fault: &Fault, sent: u64) -> Option<u64> {
    let named = fault.mentions(REPLY_FIELDS);
    let limit = match fault.kind {
        Kind::Overflow { window: Some(window) } if named || fault.numbers().any(|number| number == sent) => {
            window / WINDOW_PER_REPLY
        }
        _ if named && fault.mentions(TOO_LARGE) => match fault.kind {
            Kind::Overflow { .. } if !fault.mentions(&["too large", "less than"]) => return None,
            _ => fault.numbers().filter(|number| (SHORTEST_REPLY..sent).contains(number)).max().unwrap_or(sent / 2),
        },
        _ => return None,
    };
    (SHORTEST_REPLY..sent).contains(&limit).then_some(limit)
}

#[cfg(test)]
pub(super) mod tests {
    use gitreins_core::model::ToolSpec;

    use super::super::fault::tests::saying;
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

    fn adaptations(status: u16, message: &str) -> Vec<String> {
        let tools = [ToolSpec { name: "t", description: "", parameters: Value::Null }];
        let prompt = Prompt { system: "", messages: &[], tools: &tools, reply_tokens: 16384, schema: None };
        let (mut dialect, fault) = (dialect("http://localhost", "deepseek-r1"), saying(status, message));
        std::iter::from_fn(|| dialect.adapt(&fault, &dialect.fit(&prompt))).collect()
    }

    #[test]
    fn hosted_models_get_only_what_they_take() {
        let openai = dialect("https://api.openai.com/v1", "gpt-5");
        assert_eq!((openai.reply_field, openai.zero_temperature), ("max_completion_tokens", false));
        let deepseek = dialect("https://a.example", "DeepSeek-flash");
        assert_eq!((deepseek.thinking, deepseek.zero_temperature), (Some(false), true));
    }

    #[test]
    fn each_refusal_changes_what_it_names() {
        for (status, message, change) in [
            (400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'", "other name"),
            (400, "'temperature' does not support 0 with this model", "temperature"),
            (400, "Unrecognized request argument supplied: thinking", "thinking setting"),
            (400, "Function tools with reasoning_effort are not supported", "reasoning turned off"),
            (400, "property 'reasoning_content' is unsupported", "earlier reasoning"),
            (400, "Unexpected role 'user' after role 'tool'", "alternating"),
            (500, "System role not supported", "first user message"),
            (400, "gemma:2b does not support tools", "without tools"),
            (500, "tools param requires --jinja flag", "without tools"),
            (404, "No endpoints found that support tool use", "without tools"),
            (400, "the valid range of max_tokens is [1, 8192]", "most 8192 tokens"),
            (400, "max_tokens: 16384 > 4096, which is the maximum for claude-3-haiku-20240307", "most 4096 tokens"),
            (400, "maximum context length is 8192 tokens (600 in the messages, 16384 in the completion)", "most 2048"),
        ] {
            assert!(adaptations(status, message)[0].contains(change), "{message}");
        }
    }

    #[test]
    fn other_errors_change_nothing() {
        for (status, message) in [
            (400, "maximum context length is 8192 tokens"),
            (400, "input length and `max_tokens` exceed context limit: 198000 + 16384 > 200000"),
            (400, "tool calls and tool results are not paired"),
            (400, "The reasoning_content in the thinking mode must be passed back"),
            (429, "temperature"),
            (500, "unknown error"),
        ] {
            assert_eq!(adaptations(status, message), [""; 0], "{message}");
        }
    }
}
