//! What to change in a request that a server has refused. Servers share no error codes, so this goes by their wording.

use super::dialect::{Dialect, Part};
use super::fault::{Fault, Kind};
use super::format::Format;
use super::request::Prompt;
use super::route::WRONG_ROUTE;
use super::schema::ReplyForm;

/// Below this a verdict does not fit, so a smaller number in an error is not taken for the server's limit.
const SHORTEST_REPLY: u64 = 512;
/// When prompt and reply together overflow a window, the reply is cut to this fraction of it.
const WINDOW_PER_REPLY: u64 = 4;

type Phrases = &'static [&'static str];

const REPLY_FIELDS: Phrases =
    &["max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens", "maxoutputtokens"];
const TOO_LARGE: Phrases = &["too large", "less than", "greater than", "at most", "range", "maximum", "exceed", "<="];
const RESPONSES: Phrases = &["/responses", "responses api", "responses endpoint"];
const UNSUPPORTED: Phrases = &[
    "unsupported",
    "not support",
    "n't support",
    "unknown",
    "unrecognized",
    "unexpected",
    "not permitted",
    "not allowed",
    "not enabled",
    "extra_forbidden",
];
/// The word at its start, since "upstream" holds it too.
const STREAM: Phrases = &[" stream", "\"stream", "'stream", "`stream"];
const NO_STREAM: Phrases = &["cannot", "must be", "not available", "not implemented", "disabled"];
const EXTRAS: Phrases = &["reasoning", "extra_content", "annotations", "refusal", "extra inputs", "extra_forbidden"];
/// A server that says one of these takes schemas, but not this one.
const BAD_SCHEMA: Phrases = &["invalid schema", "invalid_json_schema", "format.schema", "too complex", "schema is too"];
const STALE_REASONING: Phrases = &[
    "bound to a different conversation",
    "invalid `signature`",
    "invalid_encrypted_content",
    "items are not persisted",
    "without its required",
];

/// A part is given up when an error holds a phrase from each list. The first row that fits decides.
const REFUSALS: &[(Part, &[Phrases])] = &[
    (Part::ZeroTemperature, &[&["temperature"]]),
    (Part::ThinkingSetting, &[&["thinking"], UNSUPPORTED]),
    (Part::ThinkingSetting, &[&["reasoning.effort", "'effort'", "\"effort\""]]),
    (Part::StreamUsage, &[&["stream_options", "include_usage"]]),
    (Part::Stream, &[STREAM, UNSUPPORTED]),
    (Part::Stream, &[STREAM, NO_STREAM]),
    (Part::Reasoning, &[&["reasoning_effort"]]),
    (Part::EncryptedReasoning, &[&["include", "encrypted content is not"], UNSUPPORTED]),
    (Part::CacheMarkers, &[&["cache_control"]]),
    (Part::UserAfterTool, &[&["after role 'tool'", "must alternate"]]),
    (Part::SystemRole, &[&["system role", "'system'", "system message", "developer instruction"], UNSUPPORTED]),
    (Part::SystemRole, &[&["must alternate"]]),
    (Part::Extras, &[EXTRAS, UNSUPPORTED]),
    (Part::Extras, &[STALE_REASONING]),
    (Part::Schema, &[&["response_format", "schema", "grammar", "structured output"]]),
    (Part::JsonMode, &[&["response_format", "json_object", "json mode"]]),
    (Part::Tools, &[&["--jinja", "enable-auto-tool-choice", "support tool use"]]),
    (Part::Tools, &[&["tools", "tool use", "tool calling", "function calling"], UNSUPPORTED]),
];

/// Changes a dialect in answer to refusals. Each change is made once.
#[derive(Default)]
pub(super) struct Adapter {
    swapped_the_reply_field: bool,
    tried_responses: bool,
    /// Whether chat completions offered to take tools without reasoning, should the Responses API not be there.
    can_go_back: bool,
    has_answered: bool,
}

impl Adapter {
    /// From now on, the format and streaming are known to work.
    pub fn answered(&mut self) {
        (self.has_answered, self.can_go_back) = (true, false);
    }

    /// Gives up what the server objected to in `sent`, and says what changed. `None` if nothing would help.
    pub fn adapt(&mut self, dialect: &mut Dialect, fault: &Fault, sent: &Prompt<'_>) -> Option<String> {
        // llama.cpp reports a request that its template cannot take as a 500, and OpenRouter as a 404.
        let about_the_request = matches!(fault.kind, Kind::Rejected | Kind::NotFound | Kind::Overflow { .. })
            || (fault.kind == Kind::Transient && fault.status == Some(500));
        if !about_the_request {
            return None;
        }
        if let Some(limit) = lower_reply_limit(fault, sent.reply_tokens) {
            dialect.reply_limit = limit;
            return Some(format!("with replies of at most {limit} tokens"));
        }
        if matches!(fault.kind, Kind::Overflow { .. }) {
            return None;
        }
        self.adapt_chat(dialect, fault).map(str::to_owned).or_else(|| give_up_a_part(dialect, fault, sent))
    }

    fn adapt_chat(&mut self, dialect: &mut Dialect, fault: &Fault) -> Option<&'static str> {
        let about_reasoning = fault.mentions(&["reasoning_effort"]);
        let must_reason = about_reasoning && !dialect.sends(Part::Reasoning);
        if dialect.format != Format::Chat {
            None
        } else if !self.tried_responses && (fault.mentions(RESPONSES) || fault.mentions(WRONG_ROUTE) || must_reason) {
            (self.tried_responses, self.can_go_back) = (true, about_reasoning && !must_reason);
            dialect.format = Format::Responses;
            dialect.lost.retain(|part| *part != Part::Reasoning);
            Some("through the Responses API")
        } else if !self.swapped_the_reply_field && fault.mentions(UNSUPPORTED) && fault.mentions(&[dialect.reply_field])
        {
            self.swapped_the_reply_field = true;
            dialect.reply_field =
                if dialect.reply_field == "max_tokens" { "max_completion_tokens" } else { "max_tokens" };
            Some("with the other name for the reply limit")
        } else {
            None
        }
    }

    /// What is left to try before giving up on a fault whose wording names no cure.
    pub fn last_resort(&mut self, dialect: &mut Dialect, fault: &Fault) -> Option<&'static str> {
        let lacks_the_route = matches!(fault.kind, Kind::NotFound | Kind::Rejected | Kind::Auth | Kind::Garbled);
        if self.can_go_back && lacks_the_route {
            (self.can_go_back, dialect.format) = (false, Format::Chat);
            dialect.lost.push(Part::Reasoning);
            return Some("through chat completions, with reasoning turned off");
        }
        let may_be_the_form = match fault.kind {
            Kind::Rejected => matches!(fault.status, Some(400 | 406 | 415 | 422 | 501)) && !fault.mentions(&["model"]),
            Kind::Transient => matches!(fault.status, None | Some(500)),
            Kind::Garbled => true,
            _ => false,
        };
        let mut optional = vec![Part::Stream];
        optional.extend((dialect.format == Format::Chat).then_some(Part::CacheMarkers));
        optional.retain(|part| dialect.sends(*part));
        if self.has_answered || !may_be_the_form || optional.is_empty() {
            return None;
        }
        // The schema may have been blamed for this same fault.
        dialect.lost.retain(|part| !matches!(part, Part::Schema | Part::JsonMode));
        dialect.lost.extend(optional);
        Some("with a plain request")
    }
}

fn give_up_a_part(dialect: &mut Dialect, fault: &Fault, sent: &Prompt<'_>) -> Option<String> {
    let form = dialect.reply_form(sent).map(|form| match form {
        ReplyForm::Schema { .. } => Part::Schema,
        ReplyForm::JsonObject => Part::JsonMode,
    });
    if form == Some(Part::Schema) && fault.mentions(BAD_SCHEMA) {
        dialect.refused_schemas.extend(sent.schema.cloned());
        return Some("without that schema".into());
    }
    let was_sent = |part| match part {
        Part::Schema | Part::JsonMode => form == Some(part),
        // That error speaks of reasoning and of tools, and objects to neither alone.
        Part::Extras | Part::Tools if fault.mentions(&["reasoning_effort"]) => false,
        Part::Tools => !sent.tools.is_empty(),
        part => dialect.sends(part),
    };
    let named = REFUSALS.iter().find(|(part, lists)| was_sent(*part) && lists.iter().all(|list| fault.mentions(list)));
    // Servers refuse a schema in too many ways to list, and the reply is checked without it anyway.
    let unnamed = form.filter(|_| fault.kind == Kind::Rejected);
    let part = named.map(|(part, _)| *part).or(unnamed)?;
    dialect.lost.push(part);
    Some(part.loss().into())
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
mod tests {
    use gitreins_core::model::ToolSpec;
    use serde_json::Value;

    use super::super::dialect::tests::dialect;
    use super::super::fault::tests::saying;
    use super::*;

    fn first_change(status: u16, message: &str) -> Option<String> {
        let tools = [ToolSpec { name: "t", description: "", parameters: Value::Null }];
        let prompt = Prompt { system: "", messages: &[], tools: &tools, reply_tokens: 16384, schema: None };
        Adapter::default().adapt(&mut dialect("http://localhost", "deepseek-r1"), &saying(status, message), &prompt)
    }

    #[test]
    fn each_refusal_changes_what_it_names() {
        for (status, message, change) in [
            (400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'", "other name"),
            (400, "'temperature' does not support 0 with this model", "temperature"),
            (400, "Unrecognized request argument supplied: thinking", "thinking setting"),
            (400, "Function tools with reasoning_effort are not supported", "no reasoning"),
            (404, "This model is only supported in v1/responses and not in v1/chat/completions", "Responses"),
            (400, "property 'reasoning_content' is unsupported", "earlier reasoning"),
            (400, "Unexpected role 'user' after role 'tool'", "after tool results"),
            (500, "System role not supported", "system role"),
            (400, "gemma:2b does not support tools", "without tools"),
            (500, "tools param requires --jinja flag", "without tools"),
            (404, "No endpoints found that support tool use", "without tools"),
            (500, "Cannot use tools with stream", "streaming"),
            (400, "Your organization must be verified to stream this model", "streaming"),
            (422, "stream_options: Extra inputs are not permitted", "counts"),
            (400, "the valid range of max_tokens is [1, 8192]", "most 8192 tokens"),
            (400, "max_tokens: 16384 > 4096, which is the maximum for claude-3-haiku-20240307", "most 4096 tokens"),
            (400, "maximum context length is 8192 tokens (600 in the messages, 16384 in the completion)", "most 2048"),
            (400, "max_tokens=16384 cannot be greater than max_model_len=max_total_tokens=8192.", "most 2048"),
        ] {
            assert!(first_change(status, message).unwrap().contains(change), "{message}");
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
            (500, "unexpected answer from upstream"),
        ] {
            assert_eq!(first_change(status, message), None, "{message}");
        }
    }
}
