//! Sentences as people write them, with real commands.

use crate::support::{EVIDENCE, World, say, verdict};

#[test]
fn everyday_wording_needs_no_model() {
    let mut world = World::new();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.set_config("guards: {secrets: false, lint: false, test_command: sh test.sh}");
    world.git(&["commit", "-qam", "Add subtract\n\nRefs: T-1"]);
    world.set_criteria(&[
        "src/calc.py defines `subtract` and all existing tests pass",
        "`grep -rn FIXME src` finds nothing; `sh test.sh` passes",
        "`**/conftest.py` is unchanged",
        "a commit message contains `Refs: T-1`",
    ]);
    world.judge([]).exits(0).says("(4 checked)");
}

#[test]
fn a_checkable_part_fails_for_no_tokens_and_leaves_the_rest_to_the_model() {
    let world = World::new();
    world.set_criteria(&["subtract is tidy; make test passes (2 tests)"]);
    world.write("Makefile", "test:\n\tfalse\n");
    world.judge([]).exits(1).says("`make test` exited 2");
    assert!(world.model.requests().is_empty());

    world.write("Makefile", "test:\n\tsh test.sh\n");
    world.judge([say(verdict(&[("PASS", EVIDENCE[0])]))]).exits(0).says("(1 stated)");
    assert!(world.model.saw("judge only the rest"));
}
