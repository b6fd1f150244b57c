//! What is known of a server from its address alone.

use reqwest::Url;

use super::format::Format;
use super::schema::{self, Rules};

pub(super) struct Server {
    /// Any of these in `host:port/path?query` identifies it.
    marks: &'static [&'static str],
    /// The format that its address stands for.
    pub format: Option<Format>,
    /// Where it serves OpenAI's formats, for a base URL without a path.
    pub openai_path: &'static str,
    /// Where it serves Anthropic's format, if that is beside the others.
    pub anthropic_path: Option<&'static str>,
    /// A header that must carry the key in OpenAI's formats.
    pub key_header: Option<&'static str>,
    /// Its name for the limit on a reply, in chat completions.
    pub reply_field: &'static str,
    pub long_prompts: LongPrompts,
    /// The schemas that it takes in OpenAI's formats.
    pub schema_rules: &'static Rules,
}

/// What a server does with a prompt that is longer than its window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LongPrompts {
    Refused,
    /// It drops a part and answers the rest, as Ollama does.
    Cut,
    Unknown,
}

const UNKNOWN: Server = Server {
    marks: &[],
    format: None,
    openai_path: "",
    anthropic_path: None,
    key_header: None,
    reply_field: "max_tokens",
    long_prompts: LongPrompts::Unknown,
    schema_rules: &schema::OPENAI,
};
const HOSTED: Server = Server { format: Some(Format::Chat), long_prompts: LongPrompts::Refused, ..UNKNOWN };
const CLOUD: Server = Server { openai_path: "/openai/v1", anthropic_path: Some("/anthropic/v1"), ..HOSTED };
const AZURE: Server = Server { key_header: Some("api-key"), schema_rules: &schema::AZURE, ..CLOUD };

const SERVERS: &[Server] = &[
    Server { marks: &[".openai.com:"], reply_field: "max_completion_tokens", ..HOSTED },
    Server { marks: &[".anthropic.com:"], format: Some(Format::Anthropic), ..HOSTED },
    Server { marks: &[".deepseek.com:", ".googleapis.com:"], ..HOSTED },
    Server { marks: &["openrouter.ai:"], format: Some(Format::Chat), ..UNKNOWN },
    Server { marks: &[".openai.azure.com:"], reply_field: "max_completion_tokens", ..AZURE },
    Server { marks: &[".cognitiveservices.azure.com:", ".services.ai.azure.com:"], ..AZURE },
    // Azure behind a company's own name.
    Server { marks: &[".azure-api.net:", DEPLOYMENTS, "api-version="], key_header: AZURE.key_header, ..UNKNOWN },
    Server { marks: &["bedrock-runtime."], ..CLOUD },
    Server { marks: &["bedrock-mantle."], openai_path: "/v1", ..CLOUD },
    Server { marks: &[":11434/", "ollama"], long_prompts: LongPrompts::Cut, ..UNKNOWN },
];

/// In Azure's older URLs, the name of a deployment follows this.
pub(super) const DEPLOYMENTS: &str = "/openai/deployments/";

impl Server {
    pub fn at(url: &Url) -> &'static Server {
        let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        let address = format!("{host}:{port}{}?{}", url.path(), url.query().unwrap_or_default());
        SERVERS.iter().find(|server| server.marks.iter().any(|mark| address.contains(mark))).unwrap_or(&UNKNOWN)
    }
}
