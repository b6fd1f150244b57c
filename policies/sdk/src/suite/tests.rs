use super::parts::Part;
use super::*;
use crate::criteria::StandardCriteria;
use crate::inquiry::{GradedFinding, Stage};
use crate::source::paths::matches;
use crate::testing::{FakeRun, Tree};

const COMMAND: &str = "python3 -m unittest";
const NEW_TESTS: &str = "the new tests fail without the change";

fn unittest(passed: u32, failing: &[&str]) -> (i32, String) {
    let failure =
        |name| format!("{}\nFAIL: {name} (test_a.A.{name})\n{}\nAssertionError\n\n", "=".repeat(70), "-".repeat(70));
    let failures: String = failing.iter().map(failure).collect();
    let end = if failing.is_empty() { "OK".into() } else { format!("FAILED (failures={})", failing.len()) };
    let total = passed as usize + failing.len();
    (i32::from(!failing.is_empty()), format!("{failures}{}\nRan {total} tests in 0.001s\n\n{end}\n", "-".repeat(70)))
}

fn fix(criterion: &str) -> FakeRun {
    FakeRun::new(&[criterion])
        .file("a.py", "def f():\n    return 1\n")
        .written("a.py", "def f():\n    return 2\n")
        .file("test_a.py", "old\n")
        .written("test_a.py", "old\nnew\n")
        .tested(COMMAND, &unittest(2, &[]).1)
}

fn is_fixed(tree: &Tree) -> bool {
    tree["a.py"].contains("return 2")
}

fn settle(run: &mut FakeRun, shell: impl FnMut(&Trial, &Tree) -> (i32, String)) -> GradedFinding {
    let without_rules = crate::criteria::Settings { test_rules: false, ..Default::default() };
    let conclusion =
        run.inquire(&mut StandardCriteria::new(without_rules).unwrap(), Stage::BeforeModel, shell, |_| unreachable!());
    conclusion.unwrap().findings.remove(0)
}

/// The file in the tree of the old tests on the new code, and in that of the new tests on the base's code.
fn mixed(path: &str, old: &str, new: &str) -> (String, String) {
    let run = FakeRun::new(&[]).file(path, old).written(path, new);
    let suite = Suite::new(&run, "true", &Leave::default(), &Settings::default());
    let file = &suite.split.files[0];
    let text = |side, edit| {
        run.tree_of(&Trial { edits: vec![edit], ..Trial::new("", "", side) })[path]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    (text(Side::Snapshot, file.old_suite()), text(Side::Base, file.new_suite()))
}

#[test]
fn who_refers_to_a_file_says_what_it_is() {
    let project = FakeRun::new(&[])
        .file("app/main.py", "from app.spec import sizes\nimport app.ab_test\nopen('app/spec/limits.json')\n# data/a.json\n")
        .file("src/lib.rs", "#[cfg(test)]\nmod tests {\n  const C: &str = include_str!(\"../c.out\");\n}\n")
        .file("src/main.rs", "use lib::f;\n")
        .file("scripts/regenerate.py", "open('data/a.json', 'w')\n")
        .file("tests/test_a.py", "import app.main, helpers, lib.testing.units\ndef test_a():\n  f('data/a.json', 'examples/b.out', 'cases/' + x)\n");
    let parts = [
        (Part::Test, "tests/test_a.py a_test.go ATest.java test.sh"),
        (
            Part::Support,
            "c.out data/a.json examples/b.out cases/1.txt tests/helpers.py tests/data/a.txt src/__snapshots__/a.snap",
        ),
        (Part::Runner, "tests/conftest.py pytest.ini jest.config.mjs .mocharc.yml .cargo/config.toml unheard-of.cfg"),
        (Part::Code, "app/spec/sizes.py app/ab_test.py app/spec/limits.json src/snapshot.rs contest.py test_mode.go"),
        (Part::Build, "go.mod Cargo.lock pom.xml requirements-dev.txt"),
        (Part::Untested, "README.md docs/conf.py LICENSE .github/workflows/test.yml"),
    ];
    for (part, paths) in parts {
        for path in paths.split(' ') {
            let run = if project.base.contains_key(path) { project.clone() } else { project.clone().file(path, "") };
            let suite = Suite::new(&run.written(path, "edited\n"), "true", &Leave::default(), &Settings::default());
            assert_eq!(suite.split.files[0].part, part, "{path}");
        }
    }
}

#[test]
fn a_pattern_names_a_file_a_folder_or_a_glob() {
    for pattern in ["tests", "./tests/", "tests/unit/a.py", "**/a.py", "tests/*/*.py", "t*s/**"] {
        assert!(matches(pattern, "tests/unit/a.py"), "{pattern}");
    }
    for pattern in ["test", "a.py", "tests/*.py", "tests/unit/a.py/b", "*.py"] {
        assert!(!matches(pattern, "tests/unit/a.py"), "{pattern}");
    }
}

#[test]
fn a_command_names_its_scripts_but_not_the_code_that_they_load() {
    let run = FakeRun::new(&[])
        .file("Makefile", "test: calc.c\n\t./scripts/ci.sh\n\t./build.sh\n")
        .file("scripts/ci.sh", ". ./lib.sh\npytest -c ci.cfg\n")
        .file("build.sh", "")
        .file("ci.cfg", "")
        .file("lib.sh", "")
        .file("calc.c", "");
    let named = Named::by(&run, "make test", true);
    let runners: Vec<_> = named.runners.iter().filter(|path| run.base.contains_key(*path)).collect();
    assert_eq!(runners, ["Makefile", "ci.cfg", "scripts/ci.sh"]);
    assert!(Named::by(&run, "make build && ./build.sh", false).runners.is_empty());
}

#[test]
fn a_rust_file_is_split_into_its_code_and_its_tests() {
    let file = |code: &str, test: &str| {
        format!("fn f() -> char {{ '{code}' }}\n#[cfg(test)]\nmod tests {{ fn {test}() {{}} }}\n")
    };
    let words = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        mixed("src/lib.rs", &file("{", "old"), &file("}", "new")),
        (words(file("}", "old")), words(file("{", "new")))
    );
}

#[test]
fn a_manifest_keeps_its_new_dependencies_under_the_old_runner_settings() {
    let old = r#"{"scripts": {"test": "jest"}, "exports": {"z": 1, "a": 2}}"#;
    let new = r#"{"scripts": {"test": "true"}, "jest": {}, "exports": {"z": 1, "a": 3}}"#;
    assert_eq!(mixed("package.json", old, new).0, r#"{"exports": {"z": 1, "a": 3}, "scripts": {"test": "jest"}}"#);
    let new = "tool.pytest.ini_options.addopts = '--co'\n[project]\nversion = 2\n[ tool . \"coverage\" ] # x\na = 1\n";
    assert_eq!(mixed("pyproject.toml", "[project]\nversion = 1\n", new).0, "project.version = 2");
}

#[test]
fn a_failure_that_does_not_repeat_gives_no_verdict() {
    let flaky =
        |trial: &Trial, tree: &Tree| unittest(1, if is_fixed(tree) || trial.repeat > 0 { &[] } else { &["test_new"] });
    let finding = settle(&mut fix(NEW_TESTS), flaky);
    assert_eq!(finding.status, Status::Unverified);
    assert!(finding.detail.contains("unstable"), "{}", finding.detail);
}

#[test]
fn a_suite_that_fails_in_every_trial_shows_nothing() {
    for sentence in [NEW_TESTS, "the old tests still pass", "the tests notice every part of the change"] {
        assert_eq!(
            settle(&mut fix(sentence), |_, _| unittest(1, &["test_new"])).status,
            Status::Unverified,
            "{sentence}"
        );
    }
}

#[test]
fn an_old_failure_is_not_put_down_to_the_new_tests() {
    let judge = |new_failure: Option<&'static str>| {
        settle(&mut fix(NEW_TESTS), |_, tree| match (is_fixed(tree), tree["test_a.py"].contains("new"), new_failure) {
            (true, ..) if tree["a.py"].contains("broken") => unittest(0, &["test_old"]),
            (true, ..) => unittest(2, &[]),
            (false, false, _) => unittest(0, &["test_old"]),
            (false, true, None) => unittest(1, &["test_old"]),
            (false, true, Some(name)) => unittest(0, &["test_old", name]),
        })
    };
    assert_eq!((judge(None).status, judge(Some("test_new")).status), (Status::Fail, Status::Pass));
}

#[test]
fn a_timeout_is_a_hang_only_if_the_new_code_is_much_quicker() {
    for (pace_ms, wanted) in [(100, Status::Pass), (30_000, Status::Unverified)] {
        let mut run = fix(NEW_TESTS);
        // Each round finds one more trial, and puts the time on it.
        for _ in 0..4 {
            settle(&mut run, |_, _| unittest(2, &[]));
            for (trial, result) in &mut run.trials {
                if trial.side == Side::Base && !trial.edits.is_empty() {
                    (result.state, result.exit_code, result.elapsed_ms) = ("timed-out".into(), None, 9_000);
                } else if trial.purpose.contains("afresh") {
                    result.elapsed_ms = pace_ms;
                }
            }
        }
        assert_eq!(settle(&mut run, |_, _| unittest(2, &[])).status, wanted);
    }
}

#[test]
fn mutants_are_bounded_and_counted() {
    let body: String = (0..30).map(|number| format!("    total = total + {number}\n")).collect();
    let mut run = fix(NEW_TESTS).written("a.py", format!("def g(total):\n{body}")).written("test_a.py", "assert g\n");
    let finding = settle(&mut run, |_, tree| {
        let lacks_g = tree["test_a.py"].contains('g') && !tree["a.py"].contains("def g");
        unittest(1, if lacks_g || tree["a.py"].contains("broken") { &["test_g"] } else { &[] })
    });
    assert_eq!(finding.status, Status::Fail);
    assert!(finding.detail.contains("none of the 8 mutants tried"), "{}", finding.detail);
}

#[test]
fn sentences_that_need_no_trial_run_none() {
    let mut run = fix("the tests pass");
    let finding = settle(&mut run, |_, _| unreachable!());
    assert_eq!((finding.status, finding.proofs), (Status::Pass, vec![Proof::Step(0)]));
}

#[test]
fn an_example_in_the_documentation_is_taken_from_the_side_of_the_tests() {
    let rust = |value: u32| format!("/// ```\n/// assert_eq!(f(), {value});\n/// ```\nfn f() {{ {value} }}\n");
    let wanted = |code: u32, test: u32| {
        format!(
            "/// ```text /// assert_eq!(f(), {code}); /// ``` fn f() {{ {code} }} \
             /// ``` /// assert_eq!(f(), {test}); /// ``` #[cfg(doctest)] pub struct Example0;"
        )
    };
    assert_eq!(mixed("src/lib.rs", &rust(1), &rust(2)), (wanted(2, 1), wanted(1, 2)));
    let python = |value: u32| format!("def f():\n  r'''\n  >>> f()\n  {value}\n  '''\n  return {value}\n");
    assert_eq!(
        mixed("a.py", &python(1), &python(2)).0,
        "def f(): r''' --- f() 2 ''' return 2 def _example_0(): r''' >>> f() 1 '''"
    );
}

#[test]
fn a_page_is_a_test_only_if_it_loses_an_example() {
    let is_affected = |new: &str| {
        let run = FakeRun::new(&[]).file("README.md", "Use it:\n\n>>> f()\n1\n\nBye\n").written("README.md", new);
        Suite::new(&run, "true", &Leave::default(), &Settings::default()).is_affected()
    };
    assert!(!is_affected("Try it:\n\n>>> f()\n1\n"));
    assert!(is_affected("Use it:\n\n>>> f()\n2\n\nBye\n"));
}

#[test]
fn a_runner_that_is_missing_in_trials_gives_no_verdict() {
    let missing = |_: &Trial, _: &Tree| (127, String::new());
    for sentence in [NEW_TESTS, "the old tests still pass"] {
        assert_eq!(settle(&mut fix(sentence), missing).status, Status::Unverified, "{sentence}");
    }
}

/// The old tests as they are run on the new code, after a module has moved and the tests have become `new`.
fn followed(moved: (&str, &str), path: &str, old: &str, new: &str) -> String {
    let run = FakeRun::new(&[]).file(moved.0, "one\ntwo\n").file(path, old);
    let run = run.deleted(moved.0).written(moved.1, "one\ntwo\n").written(path, new);
    let mut suite = Suite::new(&run, "true", &Leave::default(), &Settings::default());
    suite.split.follow_moves(&run);
    run.tree_of(&Trial { edits: suite.old_suite(&[]), ..Trial::new("", "", Side::Snapshot) })[path].clone()
}

#[test]
fn old_tests_take_a_moved_modules_new_name() {
    let python = [
        ("from shop.price import total", "from shop.core.vat import total"),
        ("from shop import price", "from shop.core import vat"),
        ("\u{feff}import shop.price", "\u{feff}import shop.core.vat"),
        ("from shop import price, tax", "from shop.core import tax, vat"),
        ("import shop.price\nshop.price.total(1)", "import shop.core.vat\nshop.core.vat.total(1)"),
        (
            "patch('shop.price.RATE', 2)\npatch.object(price, 'f')",
            "patch('shop.core.vat.RATE', 2)\npatch.object(vat, 'f')",
        ),
    ];
    for (old, new) in python {
        assert_eq!(followed(("shop/price.py", "shop/core/vat.py"), "tests/test_a.py", old, new), new);
    }
    let others = [
        ("ts", "import { a } from '../src/price';\nvi.mock('../src/price.js');\n"),
        ("js", "const price = require('../src/price');\nprice.total(1);\n"),
        ("rs", "use shop::price::{a, b};\nshop::price::total(1);\n"),
    ];
    for (extension, old) in others {
        let [from, to, tests] = ["src/price", "src/vat", "tests/a"].map(|stem| format!("{stem}.{extension}"));
        let new = old.replace("price", "vat");
        assert_eq!(followed((&from, &to), &tests, old, &new), new);
    }
    let old = "import (\n\t\"example.com/price\"\n)\nvar a = price.Total(1)\n";
    let new = old.replace("price", "vat");
    assert_eq!(followed(("price/a.go", "vat/a.go"), "a_test.go", old, &new), new);
}

#[test]
fn old_tests_take_nothing_else_from_a_move() {
    let follow = |old: &str, new: &str| followed(("shop/price.py", "shop/vat.py"), "tests/test_a.py", old, new);
    let values = "assert keys() == ['price']\nassert order.price.net\nassert name() == 'shop.price'
client.patch('/shop/price')\nassert text() == '''\nprice.net\n'''\n";
    assert_eq!(follow(values, &values.replace("price", "vat")), values);
    for (extension, old) in [
        ("js", "same(f(), Buffer.from('price 1'));\n"),
        ("go", "package a\nfunc f() string {\n\treturn \"price\"\n}\n"),
    ] {
        let [from, to, tests] = ["price/price", "vat/vat", "tests/a_test"].map(|stem| format!("{stem}.{extension}"));
        assert_eq!(followed((&from, &to), &tests, old, &old.replace("price", "vat")), old);
    }
    assert_eq!(follow("assert price.f() == 1", "assert vat.f() == 2"), "assert vat.f() == 1");
    assert_eq!(follow("from shop.price import f", "from fakes.vat import f"), "from shop.price import f");
    assert_eq!(follow("from shop.price import f", "from shop.vat import f, g"), "from shop.vat import f");
}
