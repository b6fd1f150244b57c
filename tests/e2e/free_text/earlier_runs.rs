use super::*;

#[test]
fn a_proof_is_run_again_and_costs_nothing_until_its_code_changes() {
    let world = task(SUBTRACTS);
    world.write(CALC, "from signs import minus\n\n\ndef subtract(a, b):\n    return a + minus(b)\n");
    world.write("src/signs.py", "def minus(n):\n    return -n\n");
    let of_calc = |call, returns| {
        say(json!({"about": "behaviour", "file": CALC, "cases": [{"call": call, "returns": returns}]}).to_string())
    };
    judge(&world, [of_calc("subtract(5, 3)", "2"), nothing_else()]).exits(0);
    let first = last_run(&world);
    for (path, text) in [("README.md", "# Calc, edited\n"), ("src/other.py", "OTHER = 1\n")] {
        world.write(path, text);
        judge(&world, []).exits(0).says(&format!("As in run {first}"));
        assert_eq!(graded(&world), ("proved".into(), vec![0, 1, 1]));
    }
    world.write("src/signs.py", "def minus(n):\n    return 0 - n\n");
    judge(&world, [of_calc("subtract(1, 4)", "-3"), nothing_else()]).exits(0);
    judge_set(&world, &["reuse=false"], vec![of_calc("subtract(2, 2)", "0"), nothing_else()]).exits(0);
}

#[test]
fn a_check_that_the_agent_has_seen_fails_for_free_and_proves_little() {
    let world = task(WITH_EXAMPLE);
    subtract_by(&world, "return b - a");
    judge(&world, [subtracts()]).exits(1);
    subtract_by(&world, "return a + b");
    judge(&world, []).exits(1).says("returns 8");

    subtract_by(&world, "return 2");
    judge(&world, [check(&[("subtract(5, 3)", "2"), ("subtract(9, 1)", "8")]), sides_with("B")]).exits(1);
    assert!(world.model.request(0).mentions("differ from these:\nsubtract(5, 3)"));

    subtract_by(&world, "return 8 if a == 9 else 2");
    let seen_before = check(&[("subtract(5,3)", "2"), ("subtract(9, 1)", "8")]);
    judge(&world, [seen_before, no_version(), nothing_else(), reads(item("FAIL", definition()))]).exits(1);
}

#[test]
fn an_invented_expectation_does_not_bind_a_later_result() {
    let world = task(SUBTRACTS);
    subtract_by(&world, "raise NotImplementedError");
    judge(&world, [check(&[("subtract(5, 3)", "7")]), sides_with("B")]).exits(1);
    judge(&world, []).exits(1).says("label this run");
    subtract_by(&world, "return a - b");
    judge(&world, [check(&[("subtract(9, 1)", "8")]), nothing_else()]).exits(0);
}

#[test]
fn a_fail_stands_until_the_tree_changes_or_a_person_labels_it() {
    let fails = || [no_check(), reads(item("FAIL", definition()))];
    let passes = || [no_check(), reads_a_pass()];
    let world = task(SUBTRACTS);
    judge(&world, fails()).exits(1);
    let first = last_run(&world);
    judge(&world, []).exits(1).says(&format!("As in run {first}, which stands"));
    judge_set(&world, &["reuse=false"], vec![]).exits(1);

    subtract_by(&world, "return -b + a");
    judge(&world, passes()).exits(0);
    subtract_by(&world, "return a - b");
    judge(&world, []).exits(1);

    world.run(&["label", &first, "pass"]).exits(0);
    judge(&world, passes()).exits(0);
}

#[test]
fn only_a_check_refutes_another_policys_fail() {
    let world = task(SUBTRACTS);
    world.judge([say(verdict(&[("FAIL", "src/calc.py:6 is wrong for negative numbers")]))]).exits(1);
    judge(&world, [check(&[("subtract(-1, -4)", "3")]), nothing_else()]).exits(0);
    assert!(world.model.request(0).mentions("wrong for negative numbers"));

    let world = task(SUBTRACTS);
    world.judge([say(verdict(&[("FAIL", "src/calc.py:6 is wrong")]))]).exits(1);
    judge(&world, [no_check()]).exits(1).says("src/calc.py:6 is wrong");
}

#[test]
fn a_reading_of_code_outlasts_only_an_edit_to_documents() {
    let passes = || [no_check(), reads_a_pass()];
    let world = task("subtract has two parameters");
    judge(&world, passes()).exits(0);
    world.write("README.md", "# Calc, edited\n");
    judge(&world, []).exits(0);
    world.write("test.sh", "true\n");
    judge(&world, [no_check(), reads_a_pass()]).exits(0);

    world.run(&["label", &last_run(&world), "fail"]).exits(0);
    judge(&world, passes()).exits(0);
}
