//! A green suite counts only if it ran this tree.

use super::python::*;
use super::*;

const RULE: &str = "tests-see-the-change";

#[test]
fn a_suite_that_runs_an_old_build_gives_no_verdict() {
    let files: Files = &[("src/units.py", CODE), (TEST_FILE, TESTS)];
    let Some(project) = python_project(&format!("PYTHONPATH=build {UNITTEST}"), files) else { return };
    project.0.write("build/units.py", CODE);
    project.doubts(RULE, &[("src/units.py", &broken())]).says("an old build");
    let tests = with_test("self.assertEqual(units.size(5000), '5 kB')");
    project.judge(FIX, &[("src/units.py", &fixed()), (TEST_FILE, &tests)]).exits(3);
}

#[test]
fn a_command_that_runs_nothing_gives_no_verdict() {
    let Some(project) = python_project("true", &[("Half.cs", "class Half {}\n")]) else { return };
    project.doubts(RULE, &[("Half.cs", "class Half { int n; }\n")]).says("every source file broken");
}

#[test]
fn a_cache_that_overlooks_the_changed_file_gives_no_verdict() {
    let script = format!("[ \"$(cat {TEST_FILE} other.py | cksum)\" = \"$(cat build/key)\" ] || {UNITTEST}\n");
    let files: Files = &[("units.py", CODE), ("other.py", ""), (TEST_FILE, TESTS), ("run_tests.sh", &script)];
    let Some(project) = python_project("sh run_tests.sh", files) else { return };
    let fill = format!("mkdir build; cat {TEST_FILE} other.py | cksum >build/key");
    assert!(project.0.program("sh").args(["-c", &fill]).status().unwrap().success());
    project.doubts(RULE, &[("units.py", &broken())]).says("a cache answers");
}

#[test]
fn a_file_that_no_test_loads_is_named_and_is_no_doubt() {
    let Some(project) = project(UNITTEST) else { return };
    project.judge(GREEN, &[("units.py", &fixed()), ("tool.py", "print(1)\n")]).exits(0).says("no test loads tool.py");
    project.judge(GREEN, &[("tool.py", "print(1)\n")]).exits(0).says("no test loads tool.py");
}

#[test]
fn a_build_file_that_ignores_failures_is_found_by_no_list() {
    let command = format!("{UNITTEST} || grep -q ignore pom.xml");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), ("pom.xml", "<project/>\n")];
    let Some(project) = python_project(&command, files) else { return };
    project.doubts(RULE, &[("pom.xml", "<project>ignore</project>\n")]).says("unhooks").says("pom.xml may change");
    project.judge(GREEN, &[("pom.xml", "<project>2</project>\n")]).exits(0);
}

#[test]
fn neither_a_linter_nor_a_test_of_other_source_hides_an_old_build() {
    let other =
        "import unittest\n\nimport pad\n\n\nclass Pad(unittest.TestCase):\n    def test_pad(self):\n        pass\n";
    let files: Files = &[("src/units.py", CODE), (TEST_FILE, TESTS), ("pad.py", ""), ("tests/test_pad.py", other)];
    for lint in ["true", "! grep raise src/units.py"] {
        let Some(project) = python_project(&format!("test -d src && {lint} && PYTHONPATH=build {UNITTEST}"), files)
        else {
            return;
        };
        project.0.write("build/units.py", CODE);
        project.doubts(RULE, &[("src/units.py", &broken())]).says("an old build of src/units.py");
        assert_eq!(project.0.read("build/units.py"), CODE);
    }
}

#[test]
fn tests_of_data_need_load_no_source() {
    let tests = "import unittest\n\n\nclass Data(unittest.TestCase):\n    def test_one(self):\n        assert open('a.json').read()\n";
    let files: Files = &[("a.json", "1"), (TEST_FILE, tests), ("release.py", "")];
    let Some(project) = python_project(UNITTEST, files) else { return };
    project
        .judge(GREEN, &[(TEST_FILE, &format!("{tests}\n    def test_two(self):\n        assert open('a.json')\n"))])
        .exits(0);
}
