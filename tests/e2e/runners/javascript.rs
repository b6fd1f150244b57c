//! `node --test`, Jest, Vitest and mocha, also behind npm, pnpm and turbo.

use super::*;

const UNITS: &str = "exports.half = (n) => n / 2;\n";
const BROKEN: &str = "exports.half = (n) => n / 4;\n";
const START: &str =
    "const assert = require('assert');\nconst { describe, it } = globalThis.it ? globalThis : require('node:test');\n";
const CASES: &str = "describe('half', () => {
  it('of eight', () => { assert.strictEqual(require('../units').half(8), 4); });
  it.skip('of nine', () => {});
});
";
const OTHER: &str = "it('sees no hook', () => { assert(!process.env.NODE_OPTIONS); });\n";

fn manifest(name: &str, script: &str) -> String {
    json!({"name": name, "version": "1.0.0", "scripts": {"test": script}}).to_string()
}

fn check_behind_npm(script: &str) {
    let (package, cases, other) = (manifest("units", script), START.to_owned() + CASES, START.to_owned() + OTHER);
    let files =
        [("package.json", &*package), ("units.js", UNITS), ("test/a.test.js", &cases), ("test/b.test.js", &other)];
    let Some(world) = project(&["npm", script.split(' ').next().unwrap()], "npm test", &files) else { return };
    world.write("units.js", BROKEN);
    let all = [
        "test/a.test.js::half > of eight Failed",
        "test/a.test.js::half > of nine Skipped",
        "test/b.test.js::sees no hook Passed",
    ];
    check_reports(&world, &all, &["test/a.test.js::half > of eight (test/a.test.js", " 2"], 2);
}

#[test]
fn node_reports() {
    check_behind_npm("node --test --test-reporter=dot");
}

#[test]
fn jest_reports() {
    check_behind_npm("jest -i");
}

#[test]
fn vitest_reports() {
    check_behind_npm("vitest run --globals");
}

#[test]
fn mocha_reports() {
    check_behind_npm("mocha");
}

#[test]
fn each_package_of_a_workspace_reports_and_no_task_cache_answers() {
    for command in ["pnpm -r test", "turbo run test"] {
        let root = json!({"name": "all", "workspaces": ["disk", "cart"], "packageManager": "npm@10.0.0"});
        let root = if command.starts_with("turbo") { root.to_string() } else { "{}".into() };
        let (cases, other) = (START.to_owned() + &CASES.replace("../units", "../../units"), START.to_owned() + OTHER);
        let files = [
            ("package.json", &*root),
            ("package-lock.json", r#"{"lockfileVersion": 3, "packages": {}}"#),
            ("pnpm-workspace.yaml", "packages: [disk, cart]\n"),
            ("turbo.json", r#"{"tasks": {"test": {}}}"#),
            ("units.js", UNITS),
            ("disk/package.json", &manifest("disk", "node --test")),
            ("disk/test/b.test.js", &other),
            ("cart/package.json", &manifest("cart", "node --test")),
            ("cart/test/a.test.js", &cases),
        ];
        let Some(mut world) = project(&[command.split(' ').next().unwrap()], command, &files) else { return };
        world.set_env("TURBO_TELEMETRY_DISABLED", "1");
        world.set_env("TURBO_NO_UPDATE_NOTIFIER", "1");
        world.set_env("npm_config_update_notifier", "false");
        world.run(&["judge", "T", "--skip-tier2"]).says("tests");
        assert_eq!(guard_results(&world).to_string(), "2 passed, 1 skipped", "{command}");
        // The file is no input of any task.
        world.write("units.js", BROKEN);
        assert!(explanation(&world).1.starts_with("cart/test/a.test.js::half > of eight"), "{command}");
    }
}
