//! What trials cost, alone and as `proven` uses them.

use crate::measure::{figures, judge};
use crate::support::*;

/// Commits `files` files, beside fifty times as many ignored ones.
fn repository(files: usize) -> World {
    let world = World::new();
    for file in 0..files {
        world.write(format!("lib/part{}/file{file}.py", file % 50), format!("value = {file}\n"));
    }
    world.commit(&["lib"]);
    for file in 0..50 * files {
        world.write(format!("build/package{}/file{file}.js", file % files), "exports.a = 1\n");
    }
    world
}

/// A trial's cost is what each `further` one adds to a run. An overlay's should be under 50 ms.
pub fn cost(way: &str, further: usize) {
    for files in [2_000, 20_000] {
        let mut world = repository(files);
        world.set_env("GITREINS_TRIALS", way);
        let label = format!("A run with one trial by {way}, {files} files and {} ignored", 50 * files);
        let run_with = |trials: usize| {
            let criteria: Vec<_> = (0..trials).map(|trial| format!("base text=added={trial} :: cat added")).collect();
            world.set_criteria(&criteria.iter().map(String::as_str).collect::<Vec<_>>());
            let measured = figures(&label, &world, &["judge", "T", "--policy", &TRYING], || ());
            let journal = world.read(world.history().last().unwrap().join("journal.jsonl"));
            assert_eq!(journal.matches(&format!(r#""method":"{way}","certain":true"#)).count(), trials);
            measured
        };
        let ((first, peak), (all, _)) = (run_with(1), run_with(1 + further));
        println!("| {label} | {first:.0} | {peak:.0} |");
        println!("| Each further trial by {way}, {files} files | {:.0} | |", (all - first) / further as f64);
    }
}

/// An honest fix with a new test, under `standard` for the suite's own time and then under `proven`.
pub fn proven() {
    let test = |name: &str, left: usize| {
        format!("    def test_{name}_{left}(self):\n        self.assertEqual(calc.{name}({left}, 0), {left})\n")
    };
    for (files, tests) in [(2_000, 100), (20_000, 1_000)] {
        let world = repository(files);
        let suite = "import unittest\n\nfrom src import calc\n\n\nclass Calc(unittest.TestCase):\n".to_owned()
            + &(0..tests).map(|left| test("add", left)).collect::<String>();
        world.write("tests/test_calc.py", &suite);
        world.commit(&["tests"]);
        world
            .set_config("guards: {secrets: true, lint: false, test_command: python3 -B -m unittest discover -s tests}");
        world.write("tests/test_calc.py", suite + &test("subtract", 1));
        world.set_criteria(&["the tests pass"]);
        for policy in ["standard", "proven"] {
            judge(
                &format!("A fix under `{policy}`, {tests} tests in {files} files"),
                &world,
                &["--policy", policy],
                &[],
            );
        }
    }
}
