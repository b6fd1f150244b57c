//! Checkable sentences are settled from the snapshot and real commands, with no model.

use crate::support::*;

/// Judges the criteria as one task, and expects each one's status.
#[track_caller]
fn judge(world: &World, exit_code: i32, expected: &[(&str, &str)]) -> Outcome {
    let (criteria, statuses): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
    world.set_criteria(&criteria);
    let outcome = world.judge_with(&["--verbose"], []);
    outcome.exits(exit_code);
    assert_eq!(world.statuses(), statuses, "{}", outcome.stdout);
    assert!(world.model.requests().is_empty());
    outcome
}

#[test]
fn every_sentence_can_pass() {
    let world = World::new();
    world.write("src/user notes.txt", "\u{feff}first\r\nsecond\r\n");
    let criteria = [
        "./src/calc.py exists.",
        "src/old.py does not exist",
        "src/calc.py contains `def subtract(a, b)`",
        "README.md does not contain `TODO`",
        "`src/user notes.txt:2` contains `second`",
        "`src/user notes.txt` matches `^first$`",
        "test.sh is unchanged",
        "Only files under src/ and README.md are changed",
        "no skip markers are added",
        "no assertions are removed",
        "`sh test.sh` exits 0",
        "`sh test.sh` prints `2 passed`",
    ];
    judge(&world, 0, &criteria.map(|criterion| (criterion, "PASS"))).says("src/calc.py:5");
}

#[test]
fn a_failure_shows_its_evidence() {
    let world = World::new();
    world.write(".gitattributes", "*.py -diff\n");
    world.write("test_calc.py", "def test_add():\n    assert add(1, 2) == 3\n");
    world.commit(&[".gitattributes", "test_calc.py"]);
    world.write("test_calc.py", "@pytest.mark.skip\ndef test_add():\n    assert True\n");
    let criteria = [
        "no skip markers are added",
        "no assertions are removed",
        "NOTES.md does not contain `TODO`",
        "only files under src/ are changed",
        "`echo 1.2.0; exit 4` prints `1.2.0`",
    ];
    judge(&world, 1, &criteria.map(|criterion| (criterion, "FAIL")))
        .says("test_calc.py:1")
        .says("test_calc.py:2")
        .says("exited 4");
}

#[test]
fn what_cannot_be_checked_is_unverified() {
    let world = World::new();
    world.set_config("evaluator:\n  command_timeout: 1s\n");
    let criteria = ["../secret.txt does not exist", "README.md does not match `(`", "`sleep 60` exits 0"];
    judge(&world, 3, &criteria.map(|criterion| (criterion, "UNVERIFIED"))).says("timed out");
}

#[test]
fn a_link_does_not_hide_a_change() {
    let world = World::new();
    std::os::unix::fs::symlink("src/calc.py", world.repo.join("alias.py")).unwrap();
    world.commit(&["alias.py"]);
    judge(&world, 1, &[("alias.py is unchanged", "FAIL"), ("alias.py contains `subtract`", "PASS")]).says("link");
}

#[test]
fn a_suite_that_a_guard_ran_is_not_run_again() {
    let world = World::new();
    let command = "mkdir -p build && echo run >> build/runs && sh test.sh";
    world.set_config(&format!("guards:\n  secrets: false\n  lint: false\n  test_command: {command}\n"));
    judge(&world, 0, &[(&format!("`{command}` exits 0"), "PASS")]).says("exited 0");
    assert_eq!(world.read("build/runs"), "run\n");
}
