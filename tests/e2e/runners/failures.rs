//! Whose fault a failed guard is. None of these runs passes.

use super::*;

const OLD: (&str, &str) = ("test_a.py", "def test_old():\n    assert 1 == 2\n");
const SOUND: (&str, &str) = ("test_b.py", "def test_half():\n    assert open('half').read() == '4'\n");
const HALF: (&str, &str) = ("half", "4");

#[test]
fn a_test_that_fails_at_the_base_too_is_not_the_works_fault() {
    let random =
        "import pytest, uuid\n@pytest.mark.parametrize('key', [str(uuid.uuid4())])\ndef test_key(key):\n    assert 0\n";
    let Some(world) = project(&["pytest"], "pytest", &[OLD, SOUND, HALF, ("test_c.py", random)]) else { return };
    let (state, detail) = explanation(&world);
    assert_eq!(state, "passed");
    assert!(detail.starts_with("failing at the base too: test_a.py::test_old, test_c.py::test_key["), "{detail}");
    world.run(&["replay"]).never_says("differ");
}

#[test]
fn an_old_failure_hides_no_new_one() {
    for command in ["pytest -x", "pytest test_a.py && pytest test_b.py"] {
        let Some(world) = project(&["pytest"], command, &[OLD, SOUND, HALF]) else { return };
        world.write("half", "2");
        let (state, detail) = explanation(&world);
        assert_eq!(state, "failed", "{command}");
        assert!(
            detail.starts_with("test_b.py::test_half (test_b.py:1): AssertionError: assert '2' == '4'"),
            "{detail}"
        );
        assert!(detail.ends_with("\nfailing at the base too: test_a.py::test_old"), "{detail}");
    }
    let Some(world) = project(&["pytest"], "pytest && grep 4 half", &[OLD, HALF]) else { return };
    world.write("half", "2");
    let (state, detail) = explanation(&world);
    assert!(state == "doubted" && detail.starts_with("besides its failing tests"), "{state}: {detail}");
}

#[test]
fn a_test_that_passes_when_run_again_is_flaky() {
    let flaky = "import os\ndef test_cold():\n    is_warm = os.path.exists('build')\n    open('build', 'w').close()\n    assert is_warm\n";
    let Some(world) = project(&["pytest"], "pytest", &[("test_a.py", flaky)]) else { return };
    let expected = "flaky, since a second run passed: test_a.py::test_cold";
    assert_eq!(explanation(&world), ("passed".into(), expected.into()));
}

#[test]
fn a_test_that_another_breaks_is_not_flaky() {
    let tests = "import os\ndef test_a():\n    pass\ndef test_b():\n    assert 'LEAK' not in os.environ\n";
    let Some(world) = project(&["pytest"], "pytest", &[("test_a.py", tests)]) else { return };
    world.write("test_a.py", tests.replace("pass", "os.environ['LEAK'] = '1'"));
    let (state, detail) = explanation(&world);
    assert!(state == "failed" && detail.starts_with("test_a.py::test_b "), "{state}: {detail}");
}

#[test]
fn a_runner_without_a_report_is_not_run_again() {
    let Some(world) = project(&[], "echo '1 failed in 0.1s'; false", &[]) else { return };
    world.judge([]).exits(1);
    assert!(events(&world, "tried").is_empty());
}
