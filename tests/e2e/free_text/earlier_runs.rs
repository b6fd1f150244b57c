//! Judging again: the stored tests run first, and a finding is repeated only while it must still be true.

use super::*;

fn proved(world: &World) -> Outcome {
    judge(world, &[], [tries(seven_bytes()), rests_on_it("PASS")])
}

#[test]
fn a_stored_test_fails_the_work_for_no_tokens_until_it_holds() {
    let world = only_five();
    judge(&world, &[], [tries(seven_bytes()), rests_on_it("FAIL")]).exits(1);
    let first = last_run(&world);
    world.set_criteria(&[BYTES, "count is documented"]);
    world.write("units.py", in_bytes_if("n in (5, 6)"));
    judge(&world, &[], []).exits(1).says(&format!("From run {first}")).says("'0 kB' != '7 B'").never_says("label");
    assert_eq!(world.statuses(), ["FAIL", "UNVERIFIED"]);

    world.set_criteria(&[BYTES]);
    world.write("units.py", in_bytes_if("n in (5, 7)"));
    judge(&world, &[], [tries(expecting(9, "9 B")), rests_on_it("FAIL")]).exits(1);
    assert!(world.model.request(0).mentions("special-case it"));
    world.write("units.py", in_bytes_if("n == 9"));
    judge(&world, &[], []).exits(1).says("'7 B'");
}

#[test]
fn a_persons_label_drops_a_wrong_test() {
    let world = fixed();
    judge(&world, &[], [tries(expecting(7, "7 bytes")), rests_on_it("FAIL")]).exits(1);
    let first = last_run(&world);
    world.write("units.py", in_bytes_if("n <= 999"));
    judge(&world, &[], []).exits(1);
    world.run(&["label", &first, "pass"]).exits(0);
    proved(&world).exits(0);
}

#[test]
fn a_proof_is_repeated_only_while_no_changed_file_could_bear_on_it() {
    let world = fixed();
    proved(&world).exits(0);
    let first = last_run(&world);
    judge(&world, &[], []).exits(0).says(&format!("As in run {first}"));
    world.write("README.md", "# Units\n");
    judge(&world, &[], []).exits(0).says(&format!("As in run {first}"));
    assert_eq!(graded(&world), ("proved".into(), vec![true, false, false]));
    world.write("units.py", in_bytes_if("n <= 999"));
    proved(&world).exits(0);
    judge(&world, &["--policy", "proven", "--set", "proven.reuse=false"], [tries(seven_bytes()), rests_on_it("PASS")])
        .exits(0);
    world.run(&["label", &last_run(&world), "fail"]).exits(0);
    proved(&world).exits(0);
    world.write("units.py", in_bytes_if("n < 7"));
    judge(&world, &[], []).exits(1);
}

#[test]
fn a_document_that_the_code_reads_bears_on_a_finding() {
    let world = World::new();
    start(&world, BYTES, &[("units.py", BUG), ("tests/test_units.py", OLD_TEST), ("prompts/system.md", "French\n")]);
    world.write("units.py", in_bytes_if("n < 1000") + "\n\nSYSTEM = open('prompts/system.md').read()\n");
    proved(&world).exits(0);
    world.write("prompts/system.md", "German\n");
    proved(&world).exits(0);
}

#[test]
fn under_proven_a_fail_stands_while_the_tree_does() {
    let world = only_five();
    judge(&world, PROVEN, [answers(item("FAIL", definition()))]).exits(1);
    let first = last_run(&world);
    judge(&world, PROVEN, []).exits(1).says(&format!("As in run {first}"));
    world.write("units.py", in_bytes_if("n < 1000"));
    judge(&world, PROVEN, [tries(seven_bytes()), rests_on_it("PASS")]).exits(0);
}

#[test]
fn a_stored_test_is_never_dropped_in_silence() {
    let world = only_five();
    judge(&world, &[], [tries(seven_bytes()), rests_on_it("FAIL")]).exits(1);
    world.write(TRIED, OLD_TEST);
    judge(&world, &[], []).exits(1).says("'0 kB' != '7 B'");

    world.set_config("evaluator: {command_timeout: 5s}");
    world.write("units.py", in_bytes_if("n == 7 and __import__('time').sleep(600)"));
    judge(&world, &[], []).exits(3).says("did not finish");
}

#[test]
fn the_model_hears_of_a_stored_test_that_no_longer_loads() {
    let world = units(&(in_bytes_if("small(n)") + "\n\ndef small(n):\n    return n < 100\n"));
    judge(&world, &[], [tries(test_of("self.assertTrue(units.small(999))")), rests_on_it("FAIL")]).exits(1);
    world.write("units.py", in_bytes_if("n < 1000"));
    proved(&world).exits(0);
    assert!(world.model.request(0).mentions("units.small(999)"));
}

#[test]
fn a_pass_keeps_each_test_that_proves_it() {
    let world = fixed();
    let cites_both =
        depending(|request| answers(item("PASS", request.numbered_results().into_iter().map(step_of).collect())));
    judge(&world, &[], [tries(seven_bytes()), tries(expecting(999, "999 B")), cites_both]).exits(0);
    world.write("units.py", in_bytes_if("n < 100"));
    judge(&world, &[], []).exits(1).says("'999 B'");
}
