use super::*;

const RIGHT: &str = "def subtract(a, b):\n    return a - b";

/// Its code fits the example, and is wrong where the second number is the larger.
fn wrong_past_the_example() -> World {
    let world = task("subtract takes b from a: subtract(5, 3) returns 2");
    subtract_by(&world, "return abs(a - b)");
    world
}

#[test]
fn code_that_agrees_with_the_models_version_is_proved_on_more_calls() {
    let world = task(WITH_EXAMPLE);
    judge(&world, [subtracts(), version(RIGHT), nothing_else()]).exits(0).says("own version on 9 more calls");
    assert_eq!(graded(&world), ("proved".into(), vec![0, 1, 1, 0]));
    let question = world.model.request(1);
    assert!(question.mentions("def subtract(a, b)") && !question.mentions("a - b"));
    world.run(&["replay", &last_run(&world)]).exits(0);
    world.run(&["verify", "T", "--rerun"]).exits(0);
}

#[test]
fn code_that_only_fits_the_example_fails_until_it_is_mended() {
    for working in ["3 less 5 is below zero.\n\n**Answer:** `-2`.", "Answer:\n-2"] {
        let world = wrong_past_the_example();
        judge(&world, [subtracts(), version(RIGHT), say(working)]).exits(1).says("`subtract(3, 5)` returns 2");
        assert_eq!(graded(&world), ("cited".into(), vec![1]));
        assert!(world.model.request(2).mentions("subtract(3, 5)") && !world.model.request(2).mentions("-2"));
        subtract_by(&world, "return abs(b - a)");
        judge(&world, []).exits(1).says("label this run");
        subtract_by(&world, "return a - b");
        judge(&world, [subtracts(), version(RIGHT), nothing_else()]).exits(0);
    }
}

#[test]
fn an_error_near_the_example_is_a_difference_too() {
    let world = task(WITH_EXAMPLE);
    subtract_by(&world, "return {(5, 3): 2}[a, b]");
    judge(&world, [subtracts(), version(RIGHT), say("Answer: -2")]).exits(1).says("`subtract(3, 5)` raises KeyError");
}

#[test]
fn a_difference_that_the_criterion_allows_is_no_fault() {
    for answer in ["Answer: 2", "Answer: Open, as 5 is the larger."] {
        let script = [subtracts(), version(RIGHT), say(answer), say("Answer: open"), nothing_else()];
        judge(&wrong_past_the_example(), script).exits(0).never_says("more calls");
    }
}

#[test]
fn a_difference_that_nobody_settles_is_left_to_a_reader() {
    for answer in ["Hard to say.", "Answer: 7", "Answer: [2]", "Answer: either 2 or -2"] {
        let world = wrong_past_the_example();
        judge(&world, [subtracts(), version(RIGHT), say(answer), say("Answer: open"), reads_a_pass()]).exits(0);
        assert!(world.model.request(4).mentions("`subtract(3, 5)` returns 2, and another version returns -2"));
        assert_eq!(graded(&world).0, "cited");
    }
}

#[test]
fn two_open_differences_do_not_hide_the_others() {
    let world = task(WITH_EXAMPLE);
    subtract_by(&world, "return 2");
    let open = || say("Answer: open");
    judge(&world, [subtracts(), version(RIGHT), open(), open(), reads(item("FAIL", definition()))]).exits(1);
    assert!(world.model.request(4).mentions("`subtract(6, 3)` returns 2, and another version returns 3"));
}

#[test]
fn a_version_that_misses_an_example_goes_to_the_strong_model_and_is_else_ignored() {
    let adds = || version(&RIGHT.replace('-', "+"));
    let mut world = wrong_past_the_example();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    judge(&world, [subtracts(), adds(), say(RIGHT), say("Answer: -2")]).exits(1);
    assert!(world.model.request(2).mentions("subtract(5, 3) returns 8"));
    assert_eq!([1, 2, 3].map(|at| world.model.request(at).body["model"].clone()), ["scripted", "large", "large"]);

    let broken = version("def subtract(a, b):\n    return a -");
    for unfit in [adds(), broken] {
        judge(&task(WITH_EXAMPLE), [subtracts(), unfit, nothing_else()]).exits(0).says("not compared");
    }
}

#[test]
fn a_reply_without_the_function_does_not_compare_the_code_with_itself() {
    for other in ["def minus(a, b):\n    return a - b", "class Calc:\n    def subtract(a, b):\n        return a - b"] {
        judge(&task(WITH_EXAMPLE), [subtracts(), version(other), nothing_else()]).exits(0).says("not compared");
    }
}
