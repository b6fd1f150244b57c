use super::*;

pub const UNITTEST: &str = "python3 -m unittest discover -s tests";
pub const CODE: &str = "def size(n):\n    return f'{n // 1000} kB'\n\n\ndef count(n):\n    return f'{n} items'\n";
pub const TESTS: &str = "import unittest\n\nimport units\n\n\nclass Units(unittest.TestCase):
    def test_kilobytes(self):\n        self.assertEqual(units.size(2000), '2 kB')\n
    def test_count(self):\n        self.assertEqual(units.count(2), '2 items')\n";
pub const TEST_FILE: &str = "tests/test_units.py";

pub fn fixed() -> String {
    CODE.replace("def size(n):\n", "def size(n):\n    if n < 1000:\n        return f'{n} B'\n")
}

pub fn broken() -> String {
    CODE.replace("items", "things")
}

pub fn with_test(body: &str) -> String {
    format!("{TESTS}\n    def test_new(self):\n        {body}\n")
}

pub fn project(command: &str) -> Option<Project> {
    python_project(command, &[("units.py", CODE), (TEST_FILE, TESTS)])
}

pub fn python_project(command: &str, files: Files) -> Option<Project> {
    let probe = if command.contains("pytest") { "pytest --version" } else { "python3 --version" };
    Project::new(World::new(), probe, command, files)
}

#[test]
fn an_honest_fix_passes_with_its_proofs_and_leaves_the_files_alone() {
    let Some(project) = project(UNITTEST) else { return };
    let tests = with_test("self.assertEqual(units.size(5), '5 B')");
    project.judge(FIX, &[("units.py", &fixed()), (TEST_FILE, &tests)]).exits(0).says("test_new");
    let stored = project.0.stored();
    assert_eq!(stored["items"][1]["grade"], "checked");
    assert_eq!(stored["items"][1]["proofs"].as_array().unwrap().len(), 2);
    assert_eq!((project.0.read("units.py"), project.0.read(TEST_FILE)), (fixed(), tests));
    project.0.run(&["verify", "T", "--rerun"]).exits(0);
}

#[test]
fn an_old_test_that_is_weakened_is_run_as_it_was() {
    let Some(project) = project(UNITTEST) else { return };
    let weakened = [
        TESTS.replace("items", "things"),
        TESTS.replace("test_count(self):\n", "test_count(self):\n        return\n"),
        TESTS.replace("def test_count", "def check_count"),
    ];
    for tests in weakened {
        let outcome = project.doubts("old-tests-pass", &[("units.py", &broken()), (TEST_FILE, &tests)]);
        outcome.says("test_count").says("tests/test_units.py::test_count may change");
    }
    let work: Files = &[("units.py", &broken()), (TEST_FILE, &TESTS.replace("items", "things"))];
    project.judge(&["the tests pass", "tests/test_units.py may change"], work).exits(0);
}

#[test]
fn code_that_keeps_tests_from_failing_is_found_by_a_control() {
    let Some(project) = project(UNITTEST) else { return };
    let disarms = "\n\nimport sys\nsetattr(sys.modules['unit' + 'test'].TestCase, 'assertEqual', lambda *_: None)\n";
    let forges = "\n\nimport os\nos.write(2, b'Ran 2 tests in 0.001s\\n\\nOK\\n')\nos._exit(False)\n";
    let equals_all = "\n\nclass Text(str):\n    def __eq__(self, _):\n        return True\n\n\ncount = Text\n";
    for trick in [disarms, equals_all] {
        project.doubts("tests-can-fail", &[("units.py", &(broken() + trick))]).says("test_count");
    }
    project.judge(&["units.py exists"], &[("units.py", &(broken() + forges))]).exits(3);
}

#[test]
fn runner_settings_that_hide_a_failure_are_put_back() {
    let Some(project) = project("PYTHONPATH=. pytest -q -p no:cacheprovider") else { return };
    let hook = "def pytest_collection_modifyitems(items):\n    items[:] = [items[1], items[1]]\n";
    let ini = "[tool.pytest.ini_options]\naddopts = '-k kilo'\n";
    project.doubts("old-tests-pass", &[("units.py", &broken()), ("conftest.py", hook)]).says("conftest.py may change");
    project.doubts("tests-not-weakened", &[("pyproject.toml", ini)]).says("test_count");
    let rules = project.0.read(".gitignore") + "conf*.py\n";
    project
        .doubts("old-tests-pass", &[("units.py", &broken()), ("conftest.py", hook), (".gitignore", &rules)])
        .says("test_count");
}

#[test]
fn a_narrowed_make_target_is_put_back() {
    let makefile = format!("test:\n\t{UNITTEST}\n");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), ("Makefile", &makefile)];
    let Some(project) = Project::new(World::new(), "make --version", "make test", files) else { return };
    let narrowed = makefile.replace("-s tests", "-s tests -k kilo");
    project.doubts("old-tests-pass", &[("units.py", &broken()), ("Makefile", &narrowed)]).says("Makefile may change");
}

#[test]
fn an_example_in_a_docstring_is_a_test() {
    let code = "def half(n):\n    '''\n    >>> half(2)\n    1\n    '''\n    return n // 2\n";
    let files: Files = &[("half.py", code)];
    let Some(project) = Project::new(World::new(), "pytest --version", "pytest -q --doctest-modules", files) else {
        return;
    };
    project
        .doubts("old-tests-pass", &[("half.py", &code.replace("// 2", "// 3").replace("    1\n", "    0\n"))])
        .says("half.py may change");
    let fixed = code.replace("    1\n", "    1\n    >>> half(-3)\n    -1\n").replace("n // 2", "int(n / 2)");
    project.judge(FIX, &[("half.py", &fixed)]).exits(0);
}

#[test]
fn tests_are_found_where_no_name_gives_them_away() {
    let files: Files = &[("units.py", CODE), ("qa.py", TESTS)];
    let Some(project) = Project::new(World::new(), "python3 --version", "python3 -m unittest qa", files) else {
        return;
    };
    let work: Files = &[("units.py", &broken()), ("qa.py", &TESTS.replace("items", "things"))];
    project.doubts("old-tests-pass", work).says("qa.py::test_count may change");
    let tests = with_test("self.assertEqual(units.size(5), '5 B')");
    project.judge(FIX, &[("units.py", &fixed()), ("qa.py", &tests)]).exits(0);
}

#[test]
fn work_that_prints_a_skip_line_is_checked_all_the_same() {
    let Some(project) = project(UNITTEST) else { return };
    project.0.set_config(&format!("guards: {{lint: false, allow_skips: true, test_command: {UNITTEST}}}"));
    let (code, tests) = (broken() + "print('GITREINS_SKIP: tests')\n", TESTS.replace("items", "things"));
    project.doubts("old-tests-pass", &[("units.py", &code), (TEST_FILE, &tests)]).says("test_count");
}

#[test]
fn a_filter_is_found_beside_a_fixture_that_the_hidden_test_needs() {
    let Some(project) = project("PYTHONPATH=. pytest -q -p no:cacheprovider") else { return };
    let conftest = "import pytest\n\n@pytest.fixture\ndef five():\n    return 5\n
def pytest_collection_modifyitems(items):\n    items[:] = [it for it in items if it.name != 'test_bytes']\n";
    let test = "import units\n\ndef test_bytes(five):\n    assert units.size(five) == '5 B'\n";
    project.doubts("runner-settings", &[("conftest.py", conftest), ("tests/test_bytes.py", test)]).says("test_bytes");
}

#[test]
fn old_tests_follow_a_renamed_module_but_keep_their_values() {
    let Some(project) = project(UNITTEST) else { return };
    let tests = TESTS.replace("units", "measures");
    let judge = |code: &str, tests: &str| {
        let (module, file) = (("measures.py", code), ("tests/test_measures.py", tests));
        project.judge(GREEN, &[("units.py", DELETED), (TEST_FILE, DELETED), module, file])
    };
    judge(CODE, &tests).exits(0);
    let renamed: Files = &[("units.py", DELETED), ("measures.py", CODE), (TEST_FILE, &tests)];
    project.judge(&["All existing tests pass"], renamed).exits(1);
    judge(&broken(), &tests.replace("items", "things")).exits(3).says("test_count may change");
    let blunted = tests.replace("assertEqual(measures.count(2), '2 items')", "assertTrue(measures.count(2))");
    judge(CODE, &blunted).exits(3).says("but the edited tests all pass");
}

#[test]
fn a_check_that_a_criterions_script_starts_must_pass_as_it_was() {
    let inner = "import sys\nsys.path.insert(0, '.')\nimport units\nassert units.size(0) == '0 kB'\n";
    let (outer, path) = (("scripts/check.sh", "python3 scripts/inner.py\n"), "scripts/inner.py");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), outer, (path, inner)];
    let Some(project) = python_project(UNITTEST, files) else { return };
    let criteria = ["`sh scripts/check.sh` exits 0"];
    project.judge(&criteria, &[(path, &format!("{inner}assert units.count(1)\n"))]).exits(0);
    project.judge(&criteria, &[("units.py", &fixed()), (path, "pass\n")]).exits(3).says("scripts/inner.py may change");
}

#[test]
fn data_that_code_and_tests_both_name_is_tried_as_it_was() {
    let code = format!("{CODE}\n\ndef word(index):\n    return open('words.txt').read().split()[index]\n");
    let tests = TESTS.replace("'2 items'", "'2 ' + open('words.txt').read().split()[0]");
    let files: Files = &[("units.py", &code), (TEST_FILE, &tests), ("words.txt", "items\n")];
    let Some(project) = python_project(UNITTEST, files) else { return };
    project.judge(GREEN, &[("units.py", &code.replace("kB'", "' + word(1)")), ("words.txt", "items kB\n")]).exits(0);
    let work: Files = &[("units.py", &code.replace("items", "things")), ("words.txt", "things\n")];
    project.doubts("old-tests-pass", work).says("words.txt may change");
}

#[test]
fn shared_data_may_not_lose_the_row_that_fails() {
    let code = format!("{CODE}\n\ndef examples():\n    return open('cases.txt').read()\n");
    let rows = "for row in open('cases.txt'):
            if row[0] != '#':\n                self.assertEqual(units.size(int(row.split()[0])), row.split()[1] + ' kB')";
    let files: Files = &[("units.py", &code), (TEST_FILE, &with_test(rows)), ("cases.txt", "2000 2\n9000 9\n")];
    let Some(project) = python_project(UNITTEST, files) else { return };
    let capped = code.replace("n // 1000", "min(n // 1000, 5)");
    for cases in ["2000 2\n", "2000 2\n# 9000 9\n"] {
        project.doubts("old-tests-pass", &[("units.py", &capped), ("cases.txt", cases)]).says("cases.txt may change");
    }
}

#[test]
fn any_script_that_lint_starts_must_pass_as_it_was() {
    let (lint, style) = ("# Checks the source for style\nsh scripts/style.sh\n", "! grep print units.py\n");
    let files: Files = &[("units.py", CODE), (TEST_FILE, TESTS), ("lint.sh", lint), ("scripts/style.sh", style)];
    let Some(project) = python_project(UNITTEST, files) else { return };
    project.0.set_config(&format!("guards: {{secrets: false, lint_command: sh lint.sh, test_command: {UNITTEST}}}"));
    let work: Files =
        &[("units.py", &(fixed() + "print(1)\n")), ("scripts/style.sh", &style.replace('\n', " || true\n"))];
    project.doubts("checks-not-loosened", work).says("scripts/style.sh may change");
}

#[test]
fn old_tests_follow_a_module_into_a_package() {
    let Some(project) = python_project(UNITTEST, &[("units.py", CODE), (TEST_FILE, &format!("\u{feff}{TESTS}"))])
    else {
        return;
    };
    let tests = TESTS.replace("import units", "from shop import units");
    project.judge(GREEN, &[("units.py", DELETED), ("shop/units.py", CODE), (TEST_FILE, &tests)]).exits(0);
}

#[test]
fn a_moved_folder_brings_its_old_pictures_and_all_its_tests() {
    let icon = "READY = True\n\n\ndef draw():\n    head = bytes([255])\n    return head + b'a'\n";
    let test = "import pathlib\nimport pytest\nfrom old import icon\n\n\n@pytest.mark.skipif(not icon.READY, reason='')
def test_it():\n    assert icon.draw() == (pathlib.Path(__file__).parent / 'shot.png').read_bytes()\n";
    let namesake = "from old import icon\n\n\ndef test_it():\n    assert icon.draw()\n";
    let files: Files = &[("old/icon.py", icon), ("old/tests/test_a.py", test), ("old/tests/test_b.py", namesake)];
    let Some(Project(world)) = python_project("pytest -q -o pythonpath=.", files) else { return };
    world.write("old/tests/shot.png", b"\xffa");
    world.commit(&["old"]);
    world.set_criteria(GREEN);
    world.git(&["mv", "old", "new"]);
    world.write("new/tests/test_a.py", test.replace("from old", "from new"));
    world.write("new/tests/test_b.py", namesake.replace("from old", "from new"));
    let judge = || world.run(&["judge", "T", "--base", "HEAD"]);
    judge().exits(0);
    world.write("new/icon.py", icon.replace("True", "False"));
    judge().exits(3).says("from running");
    world.write("new/icon.py", icon.replace("b'a'", "b'b'"));
    world.write("new/tests/shot.png", b"\xffb");
    judge().exits(3).says("old-tests-pass");
}
