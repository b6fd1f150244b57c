//! The exact output of the main commands, and of every `--help`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use crate::support::*;

const GUARDS: &str = "guards: {secrets: false, lint_command: sh -n test.sh, test_command: sh test.sh}";

/// Steps whose usage does not depend on the prompt's length.
fn script<const N: usize>(world: &World, steps: [Step; N]) {
    let usage = |step: Step| step.edit(|body| body["usage"] = json!({"prompt_tokens": 1_000, "completion_tokens": 50}));
    world.model.script(steps.map(usage));
}

/// Checks the help of `command` and of each command under it, and notes their snapshots' files in `checked`.
fn check_help(world: &World, command: &[&str], checked: &mut BTreeSet<String>) {
    let help = world.run(&[command, &["--help"]].concat());
    assert_eq!(help.exits(0).stderr, "");
    let name = [&["gitreins-host"], command].concat().join("-");
    check_snapshot(&format!("help/{name}"), &help.stdout);
    checked.insert(format!("{name}.snap"));

    let rows = help.stdout.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // The further lines of a long summary are indented more deeply, and so give an empty name.
    let names = rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        check_help(world, &[command, &[name]].concat(), checked);
    }
}

#[test]
fn help() {
    let mut checked = BTreeSet::new();
    check_help(&World::empty(), &[], &mut checked);
    let folder = in_tests("snapshots/help");
    for file in files_under(&folder)
        .into_keys()
        .filter(|file| !checked.contains(file.to_str().unwrap().trim_end_matches(".new")))
    {
        assert!(is_updating_snapshots(), "the command of tests/snapshots/help/{} is gone", file.display());
        fs::remove_file(folder.join(file)).unwrap();
    }
}

#[test]
fn judge_and_verify() {
    let world = World::new();
    world.set_config(GUARDS);
    let mut snapshot = Snapshot::of(&world);
    snapshot.run(&["verify", "T"]);
    script(&world, [look(), failing()]);
    snapshot.run(&["judge", "T"]).run(&["verify", "T"]);
    script(&world, [say("It all looks fine.")]);
    snapshot.run(&["judge", "T"]);
    script(&world, [look(), passing()]);
    snapshot.run(&["judge", "T"]).run(&["verify", "T"]);
    world.write("src/calc.py", "def add(a, b):\n    return a + b\n");
    snapshot.run(&["verify", "T"]).run(&["judge", "T"]).check("judge");
}

#[test]
fn judge_and_verify_as_json() {
    let world = World::new();
    script(&world, [look(), passing()]);
    Snapshot::of(&world).run(&["judge", "T", "--json"]).run(&["verify", "T", "--json"]).check("judge-json");
}

#[test]
fn refusals() {
    let world = World::new();
    let mut snapshot = Snapshot::of(&world);
    snapshot
        .run(&["judge", "missing"])
        .run(&["judge", "T", "--max-time", "soon"])
        .run(&["judge", "T", "--policy", "strct"])
        .run(&["judge", "T", "--resume"])
        .run(&["show", "nowhere"]);
    world.write(".gitreins/config.yaml", "evaluator:\n  max_iterations: many\n");
    snapshot.run(&["judge", "T"]).check("refusals");
}

#[test]
fn tasks_and_lint() {
    let world = World::new();
    Snapshot::of(&world)
        .run(&["task", "create", "docs", "Describe it", "README.md contains `subtract`", "--depends-on", "T"])
        .run(&["task", "create", "vague", "Tidy up", "all edge cases are handled"])
        .run(&["task", "start", "docs"])
        .run(&["task", "list"])
        .run(&["task", "get", "docs"])
        .run(&["task", "get", "docs", "--json"])
        .run(&["task", "complete", "docs"])
        .run(&["task", "complete", "docs", "--force"])
        .run(&["lint", "vague"])
        .run(&["task", "delete", "vague"])
        .check("tasks");
}

#[test]
fn guard() {
    let world = World::new();
    world.set_config(GUARDS);
    let mut snapshot = Snapshot::of(&world);
    snapshot.run(&["guard"]).run(&["guard", "--scope", "working-tree"]);
    world.write("test.sh", "echo 'subtract is wrong'; echo '1 failed'; exit 1\n");
    snapshot.run(&["guard", "--scope", "working-tree"]).run(&["guard", "--full", "--json"]).check("guard");
}

#[test]
fn policies() {
    let world = World::new();
    Snapshot::of(&world)
        .run(&["policy", "pin", "frugal"])
        .run(&["policy", "list"])
        .run(&["policy", "unpin"])
        .check("policies");
}

#[test]
fn history() {
    let (world, failed) = (release::FIRST.world(), release::FIRST.run_of("failed"));
    Snapshot::of(&world)
        .run(&["report", "-n", "14"])
        .run(&["report", "--task", "failed", "--json"])
        .run(&["show", &failed])
        .run(&["label", &failed, "clear"])
        .check("history");
}

#[test]
fn replay() {
    let (world, run) = (release::FIRST.world(), release::FIRST.run_of("openai"));
    Snapshot::of(&world)
        .run(&["replay", &run])
        .run(&["replay", &run, "--set", "standard.retries=0"])
        .run(&["replay", &release::FIRST.run_of("planted"), "--json"])
        .check("replay");
}

#[test]
fn jobs() {
    let (world, finished, cancelled) =
        (release::FIRST.world(), release::FIRST.job_of("job"), release::FIRST.job_of("cancelled"));
    Snapshot::of(&world)
        .run(&["jobs", "list", "--all"])
        .run(&["jobs", "log", &finished])
        .run(&["jobs", "wait", &finished])
        .run(&["judge", "--status", &cancelled])
        .check("jobs");
}
