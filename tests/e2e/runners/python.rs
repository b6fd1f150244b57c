//! pytest and unittest.

use super::*;

const UNITS: (&str, &str) = ("src/units.py", "def half(n):\n    return n // 2\n");
const BROKEN: &str = "def half(n):\n    return n // 3\n";
const CASES: &str = "\
import os, subprocess, sys, unittest
import units
class Half(unittest.TestCase):
    def test_table(self):
        for n in (0, 8):
            with self.subTest(n=n):
                self.assertEqual(units.half(n) * 2, n)
    @unittest.skip('gives ERROR 7')
    def test_far(self): pass
    @unittest.expectedFailure
    def test_odd(self): self.assertEqual(units.half(1), 1)
    def test_inner_run(self):
        self.assertEqual(os.environ['PYTHONPATH'].count('runners'), 0)
        print('FAILED tests/test_x.py::test_y', '1 failed in 0.1s', sep='\\n')
        self.assertNotEqual(subprocess.run([sys.executable, '-m', 'unittest', 'absent']).returncode, 0)
";

#[test]
fn both_runners_report_behind_make_and_a_replaced_path() {
    for runner in ["python3 -m unittest discover -s tests", "pytest -qq -s -W error"] {
        let makefile = format!("test:\n\tPYTHONPATH=src {runner}\n");
        let files = [UNITS, ("tests/test_units.py", CASES), ("Makefile", &makefile)];
        let Some(world) = project(&["pytest", "make"], "make test", &files) else { return };
        world.write(UNITS.0, BROKEN);
        let all = ["far Skipped", "inner_run Passed", "odd Skipped", "table Failed"];
        let all = all.map(|end| format!("tests/test_units.py::Half::test_{end}"));
        check_reports(&world, &all.each_ref().map(|it| &**it), &["test_table (tests/test_units.py:4): ", "4 != 8"], 1);
    }
}

#[test]
fn reruns_count_once_and_a_selected_run_has_no_coverage_floor() {
    let tests = "import units\nTRIES = []\ndef test_slow():\n    TRIES.append(1)\n    assert len(TRIES) > 1\n\
                 def test_eight():\n    assert units.half(8) == 4\n";
    let command = "PYTHONPATH=src pytest --reruns 2 --cov=. --cov-fail-under=100";
    let Some(world) = project(&["pytest"], command, &[UNITS, ("test_units.py", tests)]) else { return };
    world.write(UNITS.0, BROKEN);
    check_reports(
        &world,
        &["test_units.py::test_eight Failed", "test_units.py::test_slow Passed"],
        &["assert 2 == 4"],
        1,
    );
    assert_eq!(events(&world, "tried").pop().unwrap()["result"]["exit_code"], 0);
}

#[test]
fn a_runner_that_a_test_ends_has_not_finished() {
    for (runner, exit) in [
        ("pytest", "os._exit(0)"),
        ("pytest", "import pytest; pytest.exit('', 0)"),
        ("python3 -m unittest", "os._exit(0)"),
    ] {
        for place in ["", "class A(unittest.TestCase):\n    def test_a(self): "] {
            let tests = format!("import os, unittest\n{place}{exit}\n");
            let Some(world) = project(&["pytest"], runner, &[("test_a.py", &tests)]) else { return };
            if place.is_empty() && exit.contains("pytest") {
                continue;
            }
            world.run(&["judge", "T", "--skip-tier2"]).says("tests");
            assert!(guard_results(&world).unfinished, "{runner}: {tests}");
        }
    }
}

#[test]
fn a_secret_in_a_failure_is_redacted_though_json_escapes_it() {
    let tests = "import os\ndef test_a():\n    raise OSError(os.environ['DB_PASSWORD'])\n";
    let Some(mut world) = project(&["pytest"], "pytest", &[("test_a.py", tests)]) else { return };
    world.set_env("DB_PASSWORD", r#"made"up\7Zq81kd02"#);
    world.judge([]).exits(1);
    let message = &guard_results(&world).tests[0].message;
    assert!(message.starts_with("OSError: ") && !message.contains("7Zq81kd02"), "{message}");
}

#[test]
fn the_projects_own_sitecustomize_still_runs() {
    let tests = "import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): assert os.environ['SET_UP']\n";
    let files = [("site/sitecustomize.py", "import os\nos.environ['SET_UP'] = '1'\n"), ("test_a.py", tests)];
    let Some(world) = project(&["python3"], "PYTHONPATH=site python3 -m unittest", &files) else { return };
    world.run(&["judge", "T", "--skip-tier2"]).says("tests");
    assert_eq!(listed(&guard_results(&world)), ["test_a.py::A::test_a Passed"]);
}
