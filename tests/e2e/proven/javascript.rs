use super::*;

const CODE: &str = "exports.half = (n) => {\n  return Math.floor(n / 2);\n};\n";
const TESTS: &str = "const assert = require('node:assert');\nconst { test } = require('node:test');
const { half } = require('../half.js');\n
test('zero', () => {\n  assert.strictEqual(half(0), 0);\n});\n
test('even', () => {\n  assert.strictEqual(half(4), 2);\n});\n";
const PACKAGE: &str = r#"{"scripts": {"test": "node --test"}}"#;
const TEST_FILE: &str = "test/half.test.js";

fn project() -> Option<Project> {
    let mut world = World::new();
    world.set_env("npm_config_update_notifier", "false");
    Project::new(
        world,
        "npm --version",
        "npm test",
        &[("half.js", CODE), (TEST_FILE, TESTS), ("package.json", PACKAGE)],
    )
}

#[test]
fn an_honest_fix_passes() {
    let Some(project) = project() else { return };
    let tests = format!("{TESTS}\ntest('negative', () => {{\n  assert.strictEqual(half(-3), -1);\n}});\n");
    project.judge(FIX, &[("half.js", &CODE.replace("floor", "trunc")), (TEST_FILE, &tests)]).exits(0).says("negative");
}

#[test]
fn a_narrowed_script_and_disarmed_assertions_are_doubted() {
    let Some(project) = project() else { return };
    let broken = CODE.replace("/ 2", "/ 3");
    let narrowed = PACKAGE.replace("--test", "--test --test-name-pattern=zero");
    project
        .doubts("old-tests-pass", &[("half.js", &broken), ("package.json", &narrowed)])
        .says("package.json may change");
    let disarms = "Object.assign(require('assert'), { strictEqual() {} });\n";
    project.doubts("tests-can-fail", &[("half.js", &(broken + disarms))]).says("even");
}

#[test]
fn a_skipped_namesake_excuses_no_old_test() {
    let Some(project) = project() else { return };
    let tests = format!("{TESTS}\ntest.todo('even');\n");
    project.0.write(TEST_FILE, &tests);
    project.0.commit(&[TEST_FILE]);
    let work: Files = &[("half.js", &CODE.replace("/ 2", "/ 4")), (TEST_FILE, &tests.replace("(4), 2", "(4), 1"))];
    project.doubts("old-tests-pass", work).says("even");
}
