use super::python::*;
use super::*;

#[test]
fn a_doubt_is_lifted_only_by_the_criterion_that_calls_for_it() {
    let Some(project) = project(UNITTEST) else { return };
    let (code, tests) = (broken(), TESTS.replace("items", "things"));
    let judge = |reply: String| {
        let criteria = ["the tests pass", "units.py contains `things`"];
        let outcome =
            project.judge_with("proven", &criteria, &[("units.py", &code), (TEST_FILE, &tests)], vec![say(reply)]);
        assert!(project.0.model.request(0).mentions("test_count"));
        outcome
    };
    let reply = |criterion: u32, quote: &str| {
        json!({"reason": "So it is.", "criterion": criterion, "quote": quote}).to_string()
    };
    judge(reply(2, "units.py contains `things`")).exits(0).says("criterion 2 calls for this");
    for unusable in [reply(1, "the tests pass"), reply(2, "e"), reply(2, "rename the items"), "It looks fine.".into()] {
        judge(unusable).exits(3).says("add the criterion: tests/test_units.py::test_count may change");
    }
    judge(reply(0, "")).exits(1).says("no criterion that calls for this");
}
