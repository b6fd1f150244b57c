//! A policy's question, which has a schema and no tools, in each wire format.

use super::python::*;
use super::*;

/// Raises a doubt, and checks that the answer after `refusal` gives a pass.
#[track_caller]
fn ask(project: &Project, refusal: Step) {
    let answer = say(json!({"reason": "So it is.", "criterion": 2, "quote": "units.py contains things"}).to_string());
    let (code, tests) = (broken(), TESTS.replace("items", "things"));
    let (criteria, work) =
        (["the tests pass", "units.py contains `things`"], [("units.py", &*code), (TEST_FILE, &tests)]);
    project.judge_with("proven", &criteria, &work, vec![refusal, answer]).exits(0);
}

#[test]
fn a_question_carries_its_schema_where_the_format_has_it_or_else_in_its_prompt() {
    let Some(mut project) = project(UNITTEST) else { return };
    for (format, place) in [
        ("openai", "/response_format/json_schema/schema"),
        ("responses", "/text/format/schema"),
        ("anthropic", "/output_config/format/schema"),
    ] {
        project.0.set_env("GITREINS_LLM_PROVIDER", format);
        ask(&project, http(400, json!({"error": {"message": "This feature is unavailable"}})));
        let [held, unheld] = [0, 1].map(|index| project.0.model.request(index));
        let schema = held.body.pointer(place).expect(format);
        assert_eq!(schema["required"], json!(["reason", "criterion", "quote"]));
        assert!(held.body["tools"].is_null() && !held.mentions("cache_control"), "{format}");
        assert!(unheld.body.pointer(place).is_none() && unheld.mentions(&schema.to_string()), "{format}");
        assert!(project.0.stored()["warnings"].to_string().contains("without a reply schema"));
    }
}
