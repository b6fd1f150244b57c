use super::*;

fn fails_by(returns: &str) -> Step {
    let mut item = item("FAIL", definition());
    item["counterexample"] = json!({"file": CALC, "call": "subtract(1, 4)", "returns": returns});
    reads(item)
}

fn with_a_strong_model(criterion: &str) -> World {
    let mut world = task(criterion);
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    world
}

fn models_asked(world: &World) -> Vec<Value> {
    world.model.requests().iter().map(|request| request.body["model"].clone()).collect()
}

#[test]
fn a_counter_example_that_shows_a_fault_is_kept_as_the_proof() {
    let world = task(SUBTRACTS);
    subtract_by(&world, "return abs(a - b)");
    judge(&world, [no_check(), fails_by("-3")]).exits(1).says("`subtract(1, 4)` returns 3");
    assert_eq!(graded(&world), ("cited".into(), vec![1]));
    subtract_by(&world, "return abs(b - a)");
    judge(&world, []).exits(1);
}

#[test]
fn a_counter_example_that_shows_no_fault_sends_the_criterion_back_once() {
    let world = task(SUBTRACTS);
    judge(&world, [no_check(), fails_by("-3"), fails_by("-3")]).exits(1).says("shows no fault");
    judge(&world, [no_check(), fails_by("-3"), reads_a_pass()]).exits(0);
    assert!(world.model.request(2).mentions("`subtract(1, 4)` returns -3"));
    world.run(&["replay", &last_run(&world)]).exits(0);
}

#[test]
fn the_strong_model_is_asked_only_on_doubt() {
    let world = with_a_strong_model(WITH_EXAMPLE);
    let invented = check(&[("subtract(5, 3)", "2"), ("subtract(1, 4)", "0")]);
    judge(&world, [invented, sides_with("A"), no_version(), nothing_else()]).exits(0);
    assert_eq!(models_asked(&world), ["scripted", "large", "scripted", "scripted"]);

    let world = with_a_strong_model(SUBTRACTS);
    judge(&world, [check(&[("subtract(5)", "2")]), check(&[("subtract(5, 3)", "2")]), nothing_else()]).exits(0);
    assert_eq!(models_asked(&world), ["scripted", "large", "scripted"]);

    let world = with_a_strong_model(SUBTRACTS);
    judge(&world, [no_check(), reads(item("UNVERIFIED", json!([]))), reads_a_pass()]).exits(0);
    assert_eq!(models_asked(&world), ["scripted", "scripted", "large"]);
    assert_eq!(graded(&world).0, "cited");
}

#[test]
fn a_setting_chooses_among_the_named_models_and_names_no_server() {
    let world = with_a_strong_model(SUBTRACTS);
    judge_set(&world, &["model=http://127.0.0.1:1/v1"], vec![]).exits(2).says("a name that the environment gives");
    judge_set(&world, &["model=strong"], vec![no_check(), reads_a_pass()]).exits(0);
    assert_eq!(models_asked(&world), ["large", "large"]);
}
