//! Times the real binary against a scripted model, at a usual size and at ten times that.
//!
//! `cargo bench` runs everything, and `cargo bench -- WORD` the groups whose names hold the word.
//! `GITREINS_HOST` names another binary to measure, and `GITREINS_PEER` a `gitreins` to measure beside it.

#[path = "../e2e/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of the harness than this does")]
mod support;

mod hook;
mod long_run;
mod measure;
mod peer;
mod trials;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use measure::{host, judge, measure};
use support::*;

const GROUPS: [(&str, fn()); 12] = [
    ("two turns", two_turns),
    ("many files", many_files),
    ("long history", long_history),
    ("large diff", large_diff),
    ("long line", long_line),
    ("flood", flood),
    ("trials by overlay", || trials::cost("overlay", 40)),
    ("trials by copy", || trials::cost("copy", 4)),
    ("proven", trials::proven),
    ("hook", hook::idle_turn),
    ("compare", compare),
    ("beside gitreins", peer::compare),
];

fn main() {
    if measure::stand_in() {
        return;
    }
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| Work | Median ms | Peak MB |\n| --- | ---: | ---: |");
    for (name, group) in GROUPS {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            group();
        }
    }
}

fn two_turns() {
    let mut world = World::new();
    judge("Two turns", &world, &[], &[look(), passing()]);
    judge("Two turns under `strict`", &world, &["--policy", "strict"], &[look(), passing()]);
    let cache = world.home.join("cache");
    world.set_env("XDG_CACHE_HOME", &cache);
    measure("Two turns, empty policy cache", &world, &["judge", "T"], || {
        let _ = fs::remove_dir_all(&cache);
        world.model.script([look(), passing()]);
    });
}

fn many_files() {
    for files in [2_000, 20_000] {
        let world = World::new();
        let script = [long_run::prepare(&world, files), vec![look(), passing()]].concat();
        judge(&format!("62 turns in {files} files"), &world, &[], &script);
    }
}

/// Judges with the binary that is measured, since an older one cannot replay a newer one's runs.
fn record(world: &World, script: impl IntoIterator<Item = Step>) -> Outcome {
    world.model.script(script);
    Process::start(world.program(host()).args(["judge", "T"])).finish()
}

/// Copies the recorded runs, under new ids and spread over days, until there are `total`.
fn multiply_history(world: &World, total: usize) {
    let recorded = world.history();
    for copy in recorded.len()..total {
        let original = &recorded[copy % recorded.len()];
        let (run, day) = (format!("{copy:08x}"), format!("2020-{:02}-{:02}", 1 + copy / 28 % 12, 1 + copy % 28));
        let mut verdict: Value = serde_json::from_str(&world.read(original.join("verdict.json"))).unwrap();
        verdict["run"] = json!(run);
        verdict["evaluated_at"] = json!(format!("{day}T12:00:00.{copy:06}"));
        let folder = Path::new(".gitreins/history").join(day).join(run);
        world.write(folder.join("verdict.json"), format!("{verdict:#}"));
        fs::hard_link(original.join("journal.jsonl"), world.repo.join(folder).join("journal.jsonl")).unwrap();
    }
}

/// Puts the entries into the history ref too, and keeps as many snapshots, each under a loose ref.
fn fill_git_storage(world: &World, entries: usize) {
    let script = format!(
        "set -e; git add --force .gitreins/history
         git update-ref refs/gitreins/history $(git commit-tree -p refs/gitreins/history -m Fill $(git write-tree))
         seq -f \"create refs/gitreins-host/snapshots/%040g $(git rev-parse HEAD^{{tree}})\" {entries} | git update-ref --stdin"
    );
    let filled = world.program("sh").env("GIT_INDEX_FILE", world.home.join("index")).args(["-c", &script]).status();
    assert!(filled.unwrap().success());
}

fn long_history() {
    for entries in [1_000, 10_000] {
        let world = World::new();
        world.set_config("history: {max_verdicts: 20000}");
        record(&world, [look(), passing()]).exits(0);
        multiply_history(&world, entries);
        fill_git_storage(&world, entries);
        judge(&format!("Two turns after {entries} runs"), &world, &[], &[look(), passing()]);
        measure(&format!("`report` of {entries} runs"), &world, &["report"], || ());
    }
}

fn large_diff() {
    for megabytes in [5, 50] {
        let world = World::new();
        world.set_config("guards: {secrets: true, lint: false, tests: false}");
        for file in 0..megabytes {
            world.write(
                format!("data/{file}.csv"),
                (0..40_000).map(|row| format!("{file:04},{row:08},some words\n")).collect::<String>(),
            );
        }
        let script =
            [call("search_pattern", json!({"regex": "def subtract"})), call("read_diff", json!({})), passing()];
        judge(&format!("Three turns and the secrets guard, {megabytes} MB diff"), &world, &[], &script);
    }
}

fn long_line() {
    for (label, repeats) in [("1.5", 150_000), ("15", 1_500_000)] {
        let world = World::new();
        world.set_config("guards: {secrets: true, lint: false, tests: false}");
        world.write("bundle.js", "var a=b+c;".repeat(repeats) + "function needle(){}");
        let script = [
            call("search_pattern", json!({"regex": "needle"})),
            call("read_file", json!({"path": "bundle.js"})),
            passing(),
        ];
        judge(&format!("Three turns and the secrets guard, {label} MB line"), &world, &[], &script);
    }
}

fn flood() {
    judge(
        "A command that prints 1 GB",
        &World::new(),
        &[],
        &[shell("yes 'a line of some log' | head -c 1000000000"), passing()],
    );
}

fn compare() {
    for runs in [1_000, 10_000] {
        let world = World::new();
        world.set_config("history: {storage: filesystem, max_verdicts: 0}");
        for variant in 0..50 {
            world.write("notes.txt", format!("tree {variant}\n"));
            let commands = (0..8).map(|turn| shell(&format!("seq -f 'line %g of the output of step {turn}' 60")));
            let last = if variant % 10 == 0 { failing() } else { passing() };
            record(&world, commands.chain([look(), last])).says("10 turns");
        }
        multiply_history(&world, runs);
        measure(
            &format!("`compare standard strict`, {runs} ten-turn runs"),
            &world,
            &["compare", "standard", "strict"],
            || (),
        );
    }
}
