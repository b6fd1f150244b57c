//! Real test runners report each test, whatever starts them, and a failed guard says whose fault it is.

mod compiled;
mod failures;
mod javascript;
mod python;
mod ruby;

use std::fs;

use gitreins_policy::test_results::{Test, TestResults};
use serde_json::{Value, json};

use crate::support::*;

/// A world whose base has these files and this test command; `None` if this machine lacks one of `programs`.
fn project(programs: &[&str], command: &str, files: &[(&str, &str)]) -> Option<World> {
    let mut world = World::empty();
    if programs
        .iter()
        .any(|name| !world.program("sh").args(["-c", "command -v $0", name]).output().unwrap().status.success())
    {
        skip_for_lack_of(&programs.join(" and "));
        return None;
    }
    let home = std::env::home_dir().unwrap_or_default();
    world.set_env("RUSTUP_HOME", std::env::var_os("RUSTUP_HOME").unwrap_or(home.join(".rustup").into()));
    // Jest and Vitest print less for an agent, which must not matter.
    world.set_env("CLAUDECODE", "1");
    world.write(".gitignore", ".gitreins/*\n!.gitreins/config.yaml\ntarget\nCargo.lock\nbuild\nnode_modules\n.turbo\n.coverage\n.pytest_cache\n");
    world.write(
        ".gitreins/config.yaml",
        format!("guards: {{secrets: false, lint: false, test_command: {}}}", json!(command)),
    );
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.commit(&["."]);
    world.write("README.md", "The work.\n");
    world.set_criteria(&["README.md exists"]);
    Some(world)
}

/// The events of one kind in the latest run's journal.
fn events(world: &World, kind: &str) -> Vec<Value> {
    let journal = fs::read_to_string(world.history().pop().unwrap().join("journal.jsonl")).unwrap();
    let entries = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.filter_map(|entry| entry["event"].get(kind).cloned()).collect()
}

fn read(holder: &Value) -> TestResults {
    let reports = holder["reports"].as_array().unwrap_or_else(|| panic!("no report in {holder}"));
    let results =
        TestResults::read("", "", false, &reports.iter().map(|it| it["text"].as_str().unwrap()).collect::<Vec<_>>());
    assert!(results.reported, "{holder}");
    results
}

/// What the guard of the latest run reported.
fn guard_results(world: &World) -> TestResults {
    read(&events(world, "opened")[0]["checks"][0])
}

/// What the latest run's trial of this purpose reported.
fn trial_results(world: &World, purpose: &str) -> TestResults {
    read(&events(world, "tried").iter().find(|it| it["trial"]["purpose"] == purpose).unwrap()["result"])
}

fn listed(results: &TestResults) -> Vec<String> {
    let mut tests: Vec<_> = results.tests.iter().map(|test: &Test| format!("{test} {:?}", test.state)).collect();
    tests.sort();
    tests
}

/// Judges work whose guard fails, and gives the state and the detail of the rule that explains it.
#[track_caller]
fn explanation(world: &World) -> (String, String) {
    let outcome = world.judge([]);
    outcome.exits(1);
    let stored = world.stored();
    assert_eq!(stored["reason"], "guard_failed");
    let rule = stored["rules"].as_array().and_then(|rules| rules.iter().find(|rule| rule["rule"] == "no-new-failures"));
    let rule = rule.unwrap_or_else(|| panic!("{stored:#}"));
    assert_eq!(world.git(&["ls-files", "--others", "--exclude-standard"]).trim(), "README.md");
    (rule["state"].as_str().unwrap().to_lowercase(), rule["detail"].as_str().unwrap().into())
}

/// Checks that the guard names the tests `all`, that the one failure is blamed on the work in a line with each of
/// `words`, and that no more than `rerun` tests ran again for that.
#[track_caller]
fn check_reports(world: &World, all: &[&str], words: &[&str], rerun: usize) {
    let (state, detail) = explanation(world);
    assert_eq!(listed(&guard_results(world)), all);
    assert!(
        state == "failed" && !detail.contains('\n') && words.iter().all(|it| detail.contains(it)),
        "{state}: {detail}"
    );
    let again = trial_results(world, "the failed tests again");
    assert!(again.some_failed() && again.tests.len() <= rerun, "{:?}", listed(&again));
    let base = trial_results(world, "the failed tests at the base");
    assert!(!base.some_failed() && base.some_passed() == Some(true), "{:?}", listed(&base));
}
