//! A policy's question, with a schema and a limit of its own, as each kind of server gets it.

use std::time::{Duration, Instant};

use gitreins_core::model::{Finish, Message, Reply};
use gitreins_llm::{Allowance, Client, Endpoint, Prices, Prompt};
use gitreins_system::reactor;
use serde_json::{Value, json};

use super::{FORMATS, error};
use crate::support::*;

const ANSWER: &str = r#"{"paths":["a.py"]}"#;

fn schema() -> Value {
    let paths = json!({"type": "array", "minItems": 2, "maxItems": 4, "items": {"type": "string", "maxLength": 80}});
    json!({"type": "object", "properties": {"paths": paths, "note": {"type": "string"}}, "required": ["paths"]})
}

struct Asker {
    model: Model,
    client: Client,
    allowance: Allowance,
}

impl Asker {
    fn new(format: &str, name: &str) -> Asker {
        let model = Model::start();
        let settings = [("BASE_URL", model.url()), ("PROVIDER", format.into()), ("MODEL", name.into())];
        let lookup = |variable: &str| Some(settings.iter().find(|(end, _)| variable.ends_with(end))?.1.clone());
        let prices = Prices { output: 1e6, ..Prices::default() };
        let client = Client::new(Endpoint::from_vars(lookup).unwrap().unwrap(), Some(prices)).unwrap();
        let deadline = Instant::now() + Duration::from_secs(600);
        let allowance =
            Allowance { deadline, input_tokens: None, output_tokens: None, cost: None, tokens_per_call: 9000 };
        Asker { model, client, allowance }
    }

    /// Gives the reply and the warnings.
    #[track_caller]
    fn ask(&mut self, schema: &Value, script: impl IntoIterator<Item = Step>) -> (Reply, String) {
        self.model.script(script);
        let messages = &[Message::User("Which files?".into())];
        let prompt = Prompt { system: "Be brief.", messages, tools: &[], reply_tokens: 2000, schema: Some(schema) };
        let asked = async { Ok(self.client.complete(&prompt, self.allowance, &|_| ()).await) };
        (reactor::block_on(asked).unwrap().unwrap(), self.client.take_report().warnings.join("\n"))
    }

    /// The part of a request that shapes its reply.
    fn form(&self, index: usize) -> Value {
        let body = self.model.request(index).body;
        let places = ["/response_format/json_schema", "/response_format", "/text/format", "/output_config/format"];
        places.iter().find_map(|place| body.pointer(place)).cloned().unwrap_or_default()
    }
}

#[test]
fn claude_gets_no_keyword_that_it_refuses_directly_or_through_a_gateway() {
    for (format, name) in [("anthropic", "any"), ("openai", "anthropic/claude-sonnet-5.5")] {
        let mut asker = Asker::new(format, name);
        assert_eq!(asker.ask(&schema(), [say(ANSWER)]).1, "");
        let item = json!({"type": "string", "description": "(maxLength: 80)"});
        let paths = json!({"type": "array", "items": item, "description": "(minItems: 2) (maxItems: 4)"});
        let sent = &asker.form(0)["schema"];
        assert_eq!(json!([sent["properties"]["paths"], sent["additionalProperties"]]), json!([paths, false]));
    }
}

#[test]
fn openai_gets_a_strict_schema_and_the_policy_gets_the_shape_that_it_asked_for() {
    for format in ["openai", "responses"] {
        let mut asker = Asker::new(format, "gpt-6");
        assert_eq!(asker.ask(&schema(), [say(r#"{"paths": ["a.py"], "note": null}"#)]).0.text, ANSWER);
        let form = asker.form(0);
        assert_eq!(json!([form["strict"], form["schema"]["required"]]), json!([true, ["paths", "note"]]));
    }
}

#[test]
fn a_schema_that_cannot_be_strict_is_a_hint_or_is_told_in_words() {
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    for format in FORMATS {
        let mut asker = Asker::new(format, "any");
        asker.ask(&map, [say("{}")]);
        match format {
            "anthropic" => assert!(asker.form(0).is_null() && asker.model.saw(&map.to_string())),
            _ => assert_eq!(json!([asker.form(0)["strict"], asker.form(0)["schema"]]), json!([false, map])),
        }
    }
}

#[test]
fn one_refused_schema_does_not_cost_the_others() {
    let mut asker = Asker::new("anthropic", "any");
    let (_, warnings) = asker.ask(&schema(), [error(400, "Schema is too complex for compilation."), say(ANSWER)]);
    assert!(asker.form(1).is_null() && warnings.contains("found fault with a reply schema"), "{warnings}");
    asker.ask(&json!({"type": "object", "properties": {"a": {"type": "string"}}}), [say("{}")]);
    assert_eq!(asker.form(0)["type"], "json_schema");
}

#[test]
fn deepseek_gets_its_json_mode_at_once_and_other_servers_once_they_refuse_a_schema() {
    let mut asker = Asker::new("openai", "deepseek-flash");
    assert_eq!(asker.ask(&schema(), [say(ANSWER)]).1, "");
    assert!(asker.form(0) == json!({"type": "json_object"}) && asker.model.saw(&schema().to_string()));

    let unavailable = || error(400, "This response_format type is unavailable now");
    for format in ["openai", "responses"] {
        let mut asker = Asker::new(format, "any");
        asker.ask(&schema(), [unavailable(), unavailable(), say(ANSWER)]);
        assert_eq!([asker.form(1), asker.form(2)], [json!({"type": "json_object"}), Value::Null]);
        assert!(json!(asker.model.request(1).messages()).to_string().contains("JSON"));
    }
}

#[test]
fn deepseeks_thinking_is_turned_off_in_the_responses_api_too() {
    let mut asker = Asker::new("responses", "deepseek-flash");
    asker.ask(&schema(), [error(400, "Invalid value for reasoning.effort"), say(ANSWER)]);
    let sent = [0, 1].map(|index| asker.model.request(index).body["reasoning"].clone());
    assert_eq!(sent, [json!({"effort": "none"}), Value::Null]);
}

#[test]
fn commentary_is_no_part_of_the_answer() {
    let both = say(ANSWER).edit(|body| {
        let mut draft = body["output"][0].clone();
        (draft["phase"], draft["content"][0]["text"]) = ("commentary".into(), r#"{"paths":[]}"#.into());
        body["output"][0]["phase"] = "final_answer".into();
        body["output"].as_array_mut().unwrap().insert(0, draft);
    });
    let (reply, warnings) = Asker::new("responses", "any").ask(&schema(), [both]);
    assert_eq!([reply.text.as_str(), &warnings], [ANSWER, ""]);
}

#[test]
fn a_reply_that_missed_its_schema_or_ended_for_an_unknown_reason_is_asked_for_again() {
    for reason in ["schema_enforcement_failed", "a_reason_of_next_year"] {
        let broken = say(r#"{"paths":["#).edit(move |body| body["stop_reason"] = reason.into());
        for broken in [broken.clone(), broken.unstreamed()] {
            let mut asker = Asker::new("anthropic", "any");
            assert_eq!(asker.ask(&schema(), [broken.header("retry-after", "0"), say(ANSWER)]).0.text, ANSWER);
            assert_eq!(asker.model.request(1).body, asker.model.request(0).body);
        }
    }
}

#[test]
fn a_question_whose_limit_went_on_thinking_gets_more_room_within_the_caps() {
    let cut = |text: &str| {
        say(text)
            .edit(|body| (body["stop_reason"], body["usage"]["output_tokens"]) = ("max_tokens".into(), 2000.into()))
    };
    for (output_tokens, cost, text, limits) in [
        (None, None, "", &[2000, 9000][..]),
        (None, None, &format!("<think>{}", "hm ".repeat(2000)), &[2000, 9000]),
        (Some(7000), None, "", &[2000, 5000]),
        (None, Some(6000.0), "", &[2000, 4000]),
        (Some(3000), None, "", &[2000]),
        (None, None, &"and ".repeat(2000), &[2000]),
    ] {
        let mut asker = Asker::new("anthropic", "any");
        asker.allowance = Allowance { output_tokens, cost, ..asker.allowance };
        let (reply, warnings) = asker.ask(&schema(), [cut(text), say(ANSWER)]);
        let sent: Vec<_> = asker.model.requests().iter().map(|request| request.body["max_tokens"].clone()).collect();
        assert_eq!(json!(sent), json!(limits));
        assert_eq!([reply.finish == Finish::Length, warnings.contains("cut off at 2000")], [limits.len() == 1; 2]);
    }
}
