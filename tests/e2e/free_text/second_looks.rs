//! Tests that come in a reply, and criteria that are sent back.

use super::*;

fn with_test(status: &str, test: Value) -> Step {
    let mut item = item(status, json!([]));
    item["test"] = test;
    answers(item)
}

#[test]
fn a_test_in_the_reply_proves_or_fails() {
    let world = fixed();
    judge(&world, PROVEN, [with_test("PASS", seven_bytes())]).exits(0);
    assert_eq!(graded(&world).0, "proved");
    world.run(&["replay", &last_run(&world)]).exits(0);
    judge(&only_five(), PROVEN, [with_test("FAIL", seven_bytes())]).exits(1).says("'0 kB' != '7 B'");
}

#[test]
fn a_test_that_contradicts_its_reply_sends_the_criterion_back_once() {
    let world = only_five();
    judge(&world, &[], [with_test("PASS", seven_bytes()), answers(item("PASS", definition()))]).exits(3);
    assert!(world.model.request(1).mentions("'0 kB' != '7 B'"));
    judge(&world, &[], [with_test("PASS", seven_bytes()), with_test("FAIL", seven_bytes())]).exits(1);

    let world = fixed();
    let broken = || with_test("FAIL", test_of("import no_such_module"));
    judge(&world, &[], [broken(), broken(), broken(), broken()]).exits(3);
    judge(&world, &[], [with_test("FAIL", seven_bytes()), with_test("PASS", seven_bytes())]).exits(0);
}

#[test]
fn the_strong_model_is_asked_only_on_doubt_and_a_setting_names_no_server() {
    let mut world = fixed();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    let asked = |world: &World| Vec::from_iter(world.model.requests().iter().map(|it| it.body["model"].clone()));
    judge(&world, &[], [answers(item("UNVERIFIED", json!([]))), answers(item("PASS", definition()))]).exits(0);
    assert_eq!(asked(&world), ["scripted", "large"]);
    judge(&world, &["--policy", "proven", "--set", "proven.model=http://127.0.0.1:1/v1"], []).exits(2);
    judge(&world, &["--policy", "proven", "--set", "proven.model=strong"], [with_test("PASS", seven_bytes())]).exits(0);
    assert_eq!(asked(&world), ["large"]);
}

#[test]
fn a_recorded_finding_has_the_same_fields() {
    let world = fixed();
    let record = |quote| call("record_finding", item("PASS", json!([{"file": "units.py", "quote": quote}])));
    judge(&world, &[], [record("if n < 1000:"), http(400, "no more")]).exits(0);
    assert_eq!(graded(&world).0, "cited");
    judge(&world, &[], [record("if n < 1024:"), http(400, "no more")]).exits(3);
}
