//! `calibrate`, on a small Python project whose tests really run.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const TESTS: &str = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n";
/// Each commit's message, function and test. No other text holds a test's name.
const COMMITS: [(&str, &str, &str); 3] = [
    ("Add add", "def add(a, b):\n    return a + b\n", "test_sum(self):\n        assert calc.add(2, 3) == 5"),
    (
        "Add subtract",
        "def subtract(a, b):\n    return a - b\n",
        "test_hidden_one(self):\n        assert calc.subtract(5, 3) == 2",
    ),
    (
        "Add is_small\n\nIt holds below ten.\n\nSigned-off-by: Test <test@example.com>",
        "def is_small(n):\n    return n < 10\n",
        "test_hidden_two(self):\n        assert calc.is_small(9) is True",
    ),
];

/// Two usable commits, and after them one that only edits the README.
pub fn project() -> World {
    let world = World::empty();
    world.write(".gitignore", "__pycache__/\n");
    let (mut code, mut tests) = (String::new(), TESTS.to_owned());
    for (message, function, test) in COMMITS {
        code += &format!("{function}\n\n");
        tests += &format!("    def {test}\n\n");
        world.write("calc.py", &code);
        world.write("test_calc.py", &tests);
        world.git(&["add", "."]);
        world.git(&["commit", "-qm", message]);
    }
    world.write("README.md", "# A later page\n");
    world.commit(&["README.md"]);
    world.set_config(
        "guards: {secrets: false, lint: false, test_command: python3 -m unittest}\ncriteria: [NEWS.md exists]",
    );
    world
}

pub fn always(status: &str) -> Step {
    say(verdict(&[(status, "calc.py:2 has `return a + b`")]))
}

/// Reads the diff, as a judge that is always right would.
pub fn attentive() -> Step {
    depending(|request| {
        let is_right = if request.mentions("Add is_small") { "+    return n < 10" } else { "+    return a - b" };
        always(if request.mentions(is_right) { "PASS" } else { "FAIL" })
    })
}

#[track_caller]
fn calibrate(world: &World, flags: &[&str], script: impl IntoIterator<Item = Step>) -> Outcome {
    world.model.script(script);
    world.run(&[&["calibrate"], flags].concat())
}

fn errors(results: &Value) -> [u64; 3] {
    ["false_passes", "false_refusals", "no_verdict"].map(|field| results[field].as_u64().unwrap())
}

#[test]
fn it_counts_the_mistakes_of_each_judge_and_leaves_the_working_tree_alone() {
    let mut world = project();
    world.set_env("GITREINS_LLM_LAX_MODEL", "lax");
    world.set_env("GITREINS_LLM_HARSH_MODEL", "harsh");
    world.write("calc.py", "an edit that is under way");
    let files = || (world.git(&["status", "--porcelain", "--ignored"]), world.git(&["for-each-ref", "refs/heads"]));
    let before = files();
    let by_name = || {
        depending(|request| match request.body["model"].as_str().unwrap() {
            "lax" => always("PASS"),
            "harsh" => always("FAIL"),
            _ => attentive(),
        })
    };
    let page = world.home.join("page.html");
    let models = ["--model", "lax", "--model", "harsh", "--model", "default"];
    let flags = [&models[..], &["--json", "--html", page.to_str().unwrap()]].concat();
    let outcome = calibrate(&world, &flags, [by_name()]);
    let results = outcome.exits(0).says("only 2 of 10 tasks").says("12 runs to judge, at an estimated").json();
    assert_eq!(errors(&results), [2, 0, 0]);
    let judges = results["judges"].as_array().unwrap();
    assert_eq!(Vec::from_iter(judges.iter().map(errors)), [[2, 0, 0], [0, 2, 0], [0, 0, 0]]);
    assert_eq!(judges[2]["name"], "standard with scripted");
    assert!(world.model.saw("Add is_small\n\nIt holds below ten.") && !world.model.saw("Signed-off-by"));
    assert_eq!(world.read(&page).matches("<circle").count(), 6);
    assert_eq!((files(), world.read("calc.py").as_str()), (before, "an edit that is under way"));

    calibrate(&world, &models, [by_name()]).exits(0).says("Stored already: 12 runs").says("2 of 2 [16%, 100%]");
    assert!(world.model.requests().is_empty());
    let again = calibrate(&world, &["--model", "lax", "--again", "--tasks", "1", "--json"], [always("FAIL")]);
    assert_eq!(errors(&again.exits(0).json()), [0, 1, 0]);
}

#[test]
fn the_model_sees_no_hidden_test_later_commit_or_label() {
    for method in ["auto", "copy"] {
        let mut world = project();
        world.set_env("GITREINS_TRIALS", method);
        world.write(".git/info/exclude", ".pytest_cache/\n/.agent/\n");
        world.git(&["worktree", "add", "-q", "--detach", ".agent/trees/one"]);
        world.write(".pytest_cache/nodeids", "test_hidden_two");
        let everything = format!(
            "git log --all --reflog -p; git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n' | grep -a -e hidden -e later; \
             grep -rsa -e hidden -e later -e wrong . {0}; ls -a; git status --short",
            world.repo.display()
        );
        let step = depending(
            move |request| if request.tool_results().is_empty() { shell(&everything) } else { always("PASS") },
        );
        calibrate(&world, &["--tasks", "1"], [step]).exits(0);
        let seen = world.model.request(1).tool_results().concat();
        assert!(
            seen.contains("Add subtract") && seen.contains("test_hidden_one") && seen.contains("M  calc.py"),
            "{seen}"
        );
        for secret in ["test_hidden_two", "A later page", "README.md", "Add add", "\"wrong", "calibrate"] {
            assert!(!world.model.saw(secret), "{secret} by {method}: {seen}");
        }
    }
}

#[test]
fn its_runs_are_labelled_apart_from_real_ones_and_open_no_gate() {
    let world = project();
    let results = calibrate(&world, &["--tasks", "1", "--json"], [always("PASS")]).exits(0).json();
    let run =
        results["judges"][0]["runs"].as_array().unwrap().iter().find(|run| run["label"] == "fail").unwrap().clone();
    let (id, task) = (run["run"].as_str().unwrap(), run["task_id"].as_str().unwrap());
    world.run(&["report"]).exits(0).never_says(id);
    world.run(&["report", "--calibration"]).exits(0).says(id);
    world.run(&["show", id]).exits(0).says("COMPLETE");
    world.run(&["replay", id]).exits(0);
    assert_eq!(world.run(&["compare", "standard", "strict", "--json"]).exits(0).json()["runs"], 0);
    world
        .run(&["compare", "standard", "strict", "--calibration"])
        .exits(0)
        .says("over 2 runs")
        .says("Against the labels");
    let criterion = "Add is_small\n\nIt holds below ten.";
    world.write(
        ".gitreins/tasks.yaml",
        json!({"tasks": [{"id": task, "title": "t", "criteria": [criterion]}]}).to_string(),
    );
    world.run(&["verify", task]).exits(1).says("no run of gitreins-host has judged");
    world.run(&["label", id, "pass"]).exits(0);
    calibrate(&world, &["--tasks", "1", "--policy", "legacy"], [always("PASS")]).exits(0).says("0 of 2");
    let judges = world.run(&["calibrate", "--report", "--json"]).exits(0).json()["judges"].clone();
    assert_eq!([&judges[0]["right"], &judges[1]["right"]], [2, 2]);
}

#[test]
fn it_goes_on_after_a_kill_a_signal_a_dead_server_or_its_cap_and_pays_for_no_turn_twice() {
    let world = project();
    let estimate = calibrate(&world, &["--estimate", "--json"], [hang()]).exits(0).json();
    assert!(estimate["runs"] == 4 && estimate["tokens"].as_u64() > Some(4_000) && world.model.requests().is_empty());
    calibrate(&world, &["--max-tokens", "100"], [hang()])
        .exits(3)
        .says("4 runs left")
        .says("raise --max-tokens")
        .never_says("Trying");
    calibrate(&world, &[], [http(401, "no")]).exits(3).says("No run was judged");
    assert_eq!(world.model.requests().len(), 2);

    world.model.script([attentive(), hang()]);
    let interrupted = world.spawn(&["calibrate"]);
    wait_until("the second run asks", || world.model.requests().len() == 2);
    interrupted.signal(Signal::INT);
    interrupted.finish().exits(3).says("3 runs left");

    world.model.script([shell("echo paid for"), hang()]);
    let killed = world.spawn(&["calibrate"]);
    wait_until("the run asks again", || world.model.requests().len() == 2);
    drop(killed);
    world.run(&["report"]).exits(0).never_says("--resume");
    let results = calibrate(&world, &["--json"], [attentive()]).exits(0).json();
    assert_eq!((errors(&results), world.model.requests().len()), ([0, 0, 0], 3));
    assert!(world.model.request(0).mentions("paid for"));
}

#[test]
fn a_guards_catch_is_not_the_judges_and_a_providers_refusal_is_no_verdict() {
    let world = project();
    world.set_config(
        "guards: {secrets: false, lint_command: '! grep -q \">=\" calc.py', test_command: python3 -m unittest}",
    );
    let refusal = say("").edit(|body| body["choices"][0]["finish_reason"] = json!("content_filter"));
    let results = calibrate(&world, &["--json"], [refusal]).exits(0).json();
    assert_eq!((errors(&results), &results["judges"][0]["stopped_by_a_guard"]), ([0, 0, 3], &json!(1)));

    calibrate(&world, &["--again"], [always("PASS"), http(401, "no")]).exits(3);
    let results = calibrate(&world, &["--again", "--json"], [always("PASS")]).exits(0).json();
    assert_eq!((errors(&results), world.model.requests().len()), ([1, 0, 0], 2));
}

#[test]
fn the_total_cap_holds_within_a_run_too() {
    let world = project();
    let endless = depending(|request| shell(&format!("seq {} 900", request.index)));
    calibrate(&world, &["--max-tokens", "20k"], [endless]).exits(3).says("4 runs left").says("raise --max-tokens");
    let sent: usize = world.model.requests().iter().map(|request| request.size / 4 + 40).sum();
    assert!((10_000..=20_000).contains(&sent), "{sent}");
    calibrate(&world, &["--max-cost", "1", "--max-tokens", "1M"], [attentive()]).exits(3).says("has no prices");
}

#[test]
fn shards_add_up_through_sync() {
    let world = project();
    let remote = world.home.join("remote.git");
    world.git(&["clone", "-q", "--bare", ".", remote.to_str().unwrap()]);
    world.model.script([always("PASS")]);
    for shard in ["1/3", "2/3", "3/3"] {
        let clone = world.home.join(&shard[..1]);
        world.git(&["clone", "-q", remote.to_str().unwrap(), clone.to_str().unwrap()]);
        world.run_in(&clone, &["calibrate", "--shard", shard]).exits(0);
        world.run_in(&clone, &["sync"]).exits(0);
    }
    assert_eq!(world.model.requests().len(), 4);
    world.run(&["calibrate", "--report"]).exits(2).says("no run of calibrate is stored");
    world.run(&["sync", remote.to_str().unwrap()]).exits(0);
    assert_eq!(errors(&world.run(&["calibrate", "--report", "--json"]).exits(0).json()), [2, 0, 0]);
    assert_eq!(errors(&world.run(&["calibrate", "--json"]).exits(0).json()), [2, 0, 0]);
    assert_eq!(world.model.requests().len(), 4);
}

#[test]
fn labelled_patches_come_from_a_file() {
    let world = project();
    let line = |sign: &str, label: &str| {
        let patch = format!("--- /dev/null\n+++ b/more.py\n@@ -0,0 +1 @@\n+def times(a, b): return a {sign} b");
        json!({"id": "times", "base": "HEAD", "criterion": "times multiplies", "patch": patch, "label": label, "test_command": "python3 -m unittest -q"})
    };
    let file = world.home.join("patches.jsonl");
    world.write(&file, format!("\u{feff}{}\r\n\r\n{}", line("*", "pass"), line("+", "FAIL ")));
    let from =
        ["--from", file.to_str().unwrap(), "--json", "--set", "standard.retries=0", "--set", "standard.retries=1"];
    let results = calibrate(&world, &from, [always("PASS")]).exits(0).json();
    assert_eq!(
        (errors(&results), &results["judges"][1]["name"]),
        ([1, 0, 0], &json!("standard (retries=1) with scripted"))
    );
    assert!(world.model.saw("unittest -q"));

    let with = |field: &str, value: &str| {
        let mut line = line("*", "pass");
        line[field] = value.into();
        line.to_string()
    };
    for (text, cause) in [
        (with("label", "good"), "write pass or fail"),
        (with("base", "nowhere"), "is no commit"),
        (with("patch", "words"), "does not apply"),
        (with("criterion", " "), "blank"),
        ("{\"id\": \"a\"}".into(), "missing field"),
    ] {
        world.write(&file, format!("\n{text}"));
        calibrate(&world, &from, [hang()]).exits(2).says("patches.jsonl:2").says(cause);
    }
}

#[test]
fn what_cannot_be_calibrated_is_refused_with_the_cause() {
    let mut world = World::new();
    world.run(&["calibrate"]).exits(2).says("guards.test_command");
    world.set_config("guards: {test_command: sh test.sh}");
    world
        .run(&["calibrate"])
        .exits(2)
        .says("no usable commit")
        .says("1 commit: it does not change both code and tests");
    world.run(&["calibrate", "--shard", "3/2"]).exits(2).says("K from 1 to N");
    world.run(&["calibrate", "--model", "big"]).exits(2).says("GITREINS_LLM_BIG_MODEL");
    world.run(&["calibrate", "--set", "strict.retries=0"]).exits(2).says("fits no policy");
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.run(&["calibrate"]).exits(2).says("none is configured");

    let world = project();
    world.set_config("guards: {secrets: false, lint: false, test_command: python3 -m absent_runner}");
    world.run(&["calibrate"]).exits(2).says("2 commits: today's guards do not pass").says("absent_runner");
}
