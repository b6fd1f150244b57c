//! What a model's test shows, and what it does not.

use super::*;

/// Under `proven`, the model gives this test twice: once more after the criterion is sent back.
#[track_caller]
fn proves_nothing(world: &World, test: Value, about: &'static str, why: &str) {
    let pass = || rests_on_it_about("PASS", about);
    judge(world, PROVEN, [tries(test.clone()), pass(), tries(test), pass()]).exits(3).says(why);
}

#[test]
fn a_test_that_holds_on_both_trees_proves_nothing_new() {
    let world = only_five();
    proves_nothing(&world, expecting(2000, "2 kB"), "new behaviour", "holds on the base too");
    judge(&world, &[], [tries(expecting(2000, "2 kB")), rests_on_it("PASS")]).exits(0);
    assert_eq!(graded(&world).0, "cited");
}

#[test]
fn a_search_of_the_source_proves_nothing() {
    proves_nothing(
        &only_five(),
        json!({"cmd": "grep -q 'n == 5' units.py"}),
        "new behaviour",
        "does not run that code",
    );
}

#[test]
fn kept_behaviour_is_proved_by_a_test_that_runs_the_changed_code() {
    let world = units(&BUG.replace("1000", "10 ** 3"));
    world.set_criteria(&["size still shows kilobytes"]);
    let counts = || test_of("self.assertEqual(units.count(2), '2 items')");
    proves_nothing(&world, counts(), "kept behaviour", "does not run that code");
    judge(&world, PROVEN, [tries(expecting(2000, "2 kB")), rests_on_it_about("PASS", "kept behaviour")]).exits(0);
    assert_eq!(graded(&world), ("proved".into(), vec![true, true, false]));

    world.set_criteria(&["count still shows items"]);
    judge(&world, PROVEN, [tries(counts()), rests_on_it_about("PASS", "kept behaviour")]).exits(0);
}

#[test]
fn proven_takes_a_quote_only_for_a_criterion_about_text() {
    let world = fixed();
    let pass = || answers(item("PASS", definition()));
    judge(&world, PROVEN, [pass(), pass(), pass()]).exits(3).says("needs a test");
    judge(&world, &["--policy", "proven", "--set", "proven.checks=false"], [pass()]).exits(0);
    assert!(!world.model.request(0).mentions("run_test"));

    let mut text = item("PASS", definition());
    text["about"] = "text".into();
    let flags = ["--policy", "proven", "--set", "proven.lowest_grade=proved", "--set", "proven.retries=0"];
    judge(&world, &flags, [answers(text.clone())]).exits(3);
    judge(&world, PROVEN, [answers(text)]).exits(0);
    assert_eq!(graded(&world).0, "cited");
}

#[test]
fn a_pass_cannot_rest_on_a_failing_test_or_ignore_it() {
    let world = only_five();
    let once = ["--set", "standard.retries=0"];
    judge(&world, &once, [tries(seven_bytes()), rests_on_it("PASS")]).exits(3).says("'0 kB' != '7 B'");
    judge(&world, &once, [tries(seven_bytes()), answers(item("PASS", definition()))]).exits(3).says("none holds");
}

#[test]
fn a_pipe_does_not_hide_a_failing_test() {
    let test = json!({"cmd": "python3 -B -c 'import units; assert units.size(7) == \"7 B\"' 2>&1 | tail -1"});
    judge(&only_five(), &["--set", "standard.retries=0"], [tries(test), rests_on_it("PASS")]).exits(3).says("fails");
}

#[test]
fn a_test_that_breaks_in_its_set_up_fails_nobody() {
    let world = fixed();
    for body in ["import no_such_module", "assert units.size(7 == '7 B'"] {
        let script = [tries(test_of(body)), rests_on_it("FAIL")];
        judge(&world, &["--set", "standard.retries=0"], script).exits(3).says("broke in its own set-up");
    }
    let broken = tries(test_of("import no_such_module"));
    judge(&world, &[], [broken, rests_on_it("FAIL"), tries(seven_bytes()), rests_on_it("PASS")]).exits(0);
}

#[test]
fn a_function_that_was_asked_for_and_is_missing_fails_the_work() {
    let world = fixed();
    world.set_criteria(&["double doubles a number"]);
    judge(&world, &[], [tries(test_of("self.assertEqual(units.double(2), 4)")), rests_on_it("FAIL")]).exits(1);
}

#[test]
fn a_test_of_a_new_function_must_notice_a_wrong_value() {
    let world = units(&format!("{BUG}\n\ndef double(n):\n    return n + 2\n"));
    world.set_criteria(&["a new helper gives twice its argument"]);
    let never_run = "from units import double\n\n\ndef test_it():\n    assert double(3) == 6\n";
    for test in [
        json!({"cmd": "python3 -B -c 'import units; print(units.double(3) == 6)'"}),
        json!({"cmd": "python3 -B tried.py", "files": [{"path": "tried.py", "text": never_run}]}),
    ] {
        proves_nothing(&world, test, "new behaviour", "checks nothing");
    }
    judge(&world, PROVEN, [tries(test_of("self.assertEqual(units.double(2), 4)")), rests_on_it("PASS")]).exits(0);
    assert_eq!(graded(&world), ("proved".into(), vec![true, false, false]));
}

#[test]
fn a_test_that_holds_does_not_hide_another_that_fails() {
    let world = only_five();
    let prints = || tries(json!({"cmd": "python3 -B -c 'import units; print(units.size(7))'"}));
    let (pass, fail) = (|| answers(item("PASS", definition())), || answers(item("FAIL", definition())));
    judge(&world, &[], [tries(seven_bytes()), prints(), pass(), fail()]).exits(1);
    assert!(world.model.request(3).mentions("say why that failure is no fault"));

    let (world, wrong) = (fixed(), || tries(expecting(7, "7 bytes")));
    judge(&world, &[], [wrong(), prints(), pass(), pass()]).exits(0);
    judge(&world, &[], [wrong(), tries(seven_bytes()), rests_on_it("PASS")]).exits(0);
}

#[test]
fn a_name_that_is_missing_counts_only_if_no_file_defines_it() {
    let (world, once) = (World::new(), ["--set", "standard.retries=0"]);
    start(&world, "report and double work", &[("units.py", BUG), ("view.py", "def report(n):\n    return n\n")]);
    world.write("units.py", in_bytes_if("n < 1000"));
    judge(&world, &once, [tries(test_of("units.report(5)")), rests_on_it("FAIL")]).exits(3).says("its own set-up");
    let script = [tries(test_of("units.double(5)")), answers(item("PASS", definition()))];
    judge(&world, &once, script).exits(3).says("none holds");
}

#[test]
fn a_test_that_is_named_after_a_changed_file_is_not_that_file() {
    let mut test = test_of("units.no_such_function()");
    test["files"][0]["path"] = "tests/test_tried_units.py".into();
    test["cmd"] = COMMAND.replace("test_tried", "test_tried_units").into();
    judge(&fixed(), &["--set", "standard.retries=0"], [tries(test), rests_on_it("FAIL")]).exits(3).says("own set-up");
}
