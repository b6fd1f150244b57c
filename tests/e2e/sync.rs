//! Histories of several clones, exchanged through a bare repository beside them.

use serde_json::{Value, json};

use crate::history::{column, commit_to, old_pass, plant, quick_run};
use crate::support::*;

const SHARED: &str = "refs/gitreins-host/shared/v1";
const REMOTE: &str = "../remote.git";

fn with_remote() -> World {
    let world = World::new();
    world.git(&["clone", "-q", "--bare", ".", REMOTE]);
    world.git(&["remote", "add", "origin", REMOTE]);
    world
}

/// A shallow clone; `folder` starts at the repository.
fn clone(world: &World, folder: &str) {
    world.git(&["clone", "-q", "--depth=2", &format!("file://{}", world.repo.join(REMOTE).display()), folder]);
}

fn sync(world: &World, folder: &str) -> Value {
    world.run_in(folder, &["sync", "--json"]).exits(0).json()
}

fn remote_holds(world: &World, text: &str) -> bool {
    let objects = world.program("git").args(["-C", REMOTE, "cat-file", "--batch-all-objects", "--batch"]).output();
    String::from_utf8_lossy(&objects.unwrap().stdout).contains(text)
}

#[test]
fn a_journal_and_the_evidence_in_its_verdict_stay_here_until_the_work_is_committed() {
    let world = with_remote();
    world.write("draft.txt", "an unannounced plan\n");
    let patch = [
        (".gitreins/history/2020-01-02/aaaa/worktree.patch", "+an old draft"),
        (".gitreins/history/2020-01-02/aaaa/verdict.json", &old_pass("old", "")),
    ];
    commit_to(&world, "refs/gitreins/history", &patch);
    let quoting =
        verdict(&[("PASS", EVIDENCE[0]), ("PASS", "draft.txt:1 has `an unannounced plan`"), ("PASS", EVIDENCE[2])]);
    world.judge([look(), say(quoting)]).exits(0);
    let id = world.stored()["run"].as_str().unwrap().to_owned();
    world.git(&["stash", "-q", "--include-untracked"]);
    world.run(&["sync"]).exits(0).says("Sent 2 runs, 0 journals").says("Withheld 1 journal");
    assert!(!remote_holds(&world, "unannounced"));
    clone(&world, "../other");
    assert_eq!(sync(&world, "../other")["received"]["runs"], 2);
    world.run_in("../other", &["show", &id]).exits(0).says("COMPLETE").says("[WITHHELD]").says("No transcript");
    for folder in [".", "../other"] {
        let again = sync(&world, folder);
        assert_eq!([&again["sent"]["runs"], &again["received"]["runs"]], [0, 0]);
    }

    world.git(&["stash", "pop", "-q"]);
    world.commit(&["."]);
    world.run(&["sync"]).exits(0).says("Sent 0 runs, 1 journal").never_says("Withheld");
    assert_eq!(sync(&world, "../other")["received"], json!({"runs": 0, "journals": 1, "labels": 0}));
    world.run_in("../other", &["show", &id]).exits(0).says("draft.txt:1 has").never_says("[WITHHELD]");
    assert_eq!(column(&world, "../other", &[], "task_id"), json!(["T", "old"]));
    assert!(!remote_holds(&world, "an old draft"));
}

#[test]
fn no_verdict_takes_along_what_uncommitted_work_printed() {
    let world = with_remote();
    world.set_config("guards: {secrets: false, lint: false, test_command: 'cat draft.txt; exit 1'}");
    world.write("draft.txt", "an unannounced plan\n");
    world.judge([]).exits(1).says("an unannounced plan");
    assert_eq!(sync(&world, ".")["sent"]["runs"], 1);
    assert!(remote_holds(&world, "guard_failed") && !remote_holds(&world, "unannounced"));
}

#[test]
fn a_value_that_became_private_after_the_run_is_in_nothing_that_is_sent() {
    let secret = "Vq7hLm2xTc9RwZ4kNb8d";
    for is_a_variable in [true, false] {
        let mut world = with_remote();
        world.set_config("guards: {secrets: false, lint: false, test_command: 'cat ../queue; exit 1'}");
        world.write(".gitignore", world.read(".gitignore") + "*.tfvars\n");
        world.commit(&["."]);
        world.write("../queue", format!("cannot reach {secret}\n"));
        world.judge([]).exits(1).says(secret);
        plant(&world, "2020-01-02/aaaa", &old_pass("old", "").replace("Fine.", &format!("It used {secret}.")));
        match is_a_variable {
            true => world.set_env("QUEUE", format!("https://queue.test/{secret}")),
            false => world.write("prod.tfvars", format!("login = \"{secret}\"\n")),
        }
        world.run(&["sync"]).exits(0).says("Sent 2 runs, 0 journals").says("only its outcome is shared");
        assert!(remote_holds(&world, "INCOMPLETE") && !remote_holds(&world, secret));
    }
}

#[test]
fn the_outline_of_every_kind_of_verdict_can_be_shown() {
    let mut world = release::SECOND.world();
    // Every journal holds this value, so none is sent.
    world.set_env("DB_PASSWORD", "python3 -B -m unittest -v");
    world.git(&["init", "-q", "--bare", REMOTE]);
    world.git(&["init", "-q", "../other"]);
    let runs = release::SECOND.finished_runs();
    assert_eq!(world.run(&["sync", REMOTE, "--json"]).exits(0).json()["sent"]["journals"], 0);
    world.run_in("../other", &["sync", REMOTE]).exits(0).never_says("warning");
    for row in runs {
        let shown = world.run_in("../other", &["show", row["run"].as_str().unwrap(), "--json"]).exits(0).json();
        assert_eq!([&shown["outcome"], &shown["statuses"]], [&row["outcome"], &row["statuses"]]);
        world.run_in("../other", &["show", row["run"].as_str().unwrap()]).exits(0).never_says("unittest");
    }
}

#[test]
fn workers_that_push_at_once_lose_nothing() {
    let world = with_remote();
    world.set_config("history: {storage: filesystem}");
    world.commit(&["."]);
    world.git(&["push", "-q", "origin", "main"]);
    let workers: Vec<_> = (0..6).map(|n| format!("../worker{n}")).collect();
    for worker in &workers {
        clone(&world, worker);
        quick_run(&world, worker, &worker[3..]);
    }
    let start = |worker| Process::start(world.program(BINARY).arg("sync").current_dir(world.repo.join(worker)));
    for process in workers.iter().map(start).collect::<Vec<_>>() {
        process.finish().exits(0).says("Sent 1 run, 1 journal");
    }
    assert_eq!(sync(&world, ".")["received"], json!({"runs": 6, "journals": 6, "labels": 0}));
    assert_eq!(column(&world, ".", &[], "storage"), json!(["sync"; 6].to_vec()));
    let tip = world.git(&["-C", REMOTE, "rev-parse", SHARED]);
    world.run(&["sync"]).exits(0).says("Received 0 runs, 0 journals").says("Sent 0 runs, 0 journals");
    assert_eq!(world.git(&["-C", REMOTE, "rev-parse", SHARED]), tip);
}

#[test]
fn the_latest_label_wins_everywhere() {
    let world = with_remote();
    let id = quick_run(&world, ".", "T");
    world.run(&["label", &id, "fail"]).exits(0);
    clone(&world, "../other");
    for (word, label) in [("pass", json!("pass")), ("clear", Value::Null)] {
        sync(&world, ".");
        sync(&world, "../other");
        world.run_in("../other", &["label", &id, word]).exits(0);
        sync(&world, "../other");
        assert_eq!(sync(&world, ".")["received"]["labels"], 1);
        assert_eq!(column(&world, ".", &[], "label"), json!([label]));
    }
}

#[test]
fn namesakes_are_both_kept_and_labels_follow_their_run() {
    let world = with_remote();
    clone(&world, "../other");
    plant(&world, "2026-01-02/aaaaaaaa", &old_pass("mine", "2026-01-02T02:00:00"));
    world.write(
        "../other/.gitreins/history/2026-01-02/aaaaaaaa/verdict.json",
        old_pass("theirs", "2026-01-02T01:00:00"),
    );
    world.run(&["label", "aaaaaaaa", "fail"]).exits(0);
    sync(&world, "../other");
    world.run(&["sync"]).exits(0).says("two different runs are named 2026-01-02/aaaaaaaa");
    for folder in ["../other", "."] {
        assert_eq!(sync(&world, folder)["sent"]["runs"], 0);
        assert_eq!(column(&world, folder, &[], "task_id"), json!(["mine", "theirs"]));
        assert_eq!(column(&world, folder, &[], "label"), json!(["fail", null]));
    }
}

#[test]
fn only_sound_entries_are_received() {
    let world = with_remote();
    let good = old_pass("good", "");
    let huge = format!("{good}{}", " ".repeat(16 << 20));
    let files = [
        ("2026-01-02/aaaa/verdict.json", good.as_str()),
        ("2026-01-02/aaaa/journal.jsonl", "not its journal"),
        ("2026-01-02/aaaa/other.sh", "exit"),
        ("2026-01-02/bbbb/verdict.json", "broken"),
        ("2026-01-02/cccc/verdict.json", &huge),
        ("2026-01-02/a b/verdict.json", &good),
        ("src/dddd/verdict.json", &good),
        ("labels/2026-01-02.aaaa.json", "broken"),
    ];
    commit_to(&world, "refs/planted", &files);
    world.git(&["push", "-q", "origin", &format!("refs/planted:{SHARED}")]);
    let synced = world.run(&["sync"]);
    synced.exits(0).says("does not match").says("bbbb: it is not JSON").says("limit of 16 MiB").says("aaaa/label.json");
    assert_eq!(world.git(&["ls-tree", "-r", "--name-only", "refs/gitreins-host/local"]), files[0].0);
}

#[test]
fn a_remote_that_is_missing_or_refuses_is_an_error() {
    let world = with_remote();
    quick_run(&world, ".", "T");
    world.run(&["sync", "nowhere"]).exits(2).says("cannot fetch from nowhere");
    world.git(&["-C", REMOTE, "config", "receive.hideRefs", "refs/gitreins-host"]);
    world.run(&["sync"]).exits(2).says("cannot push");
    world.git(&["-C", REMOTE, "config", "--unset", "receive.hideRefs"]);
    assert_eq!(sync(&world, ".")["sent"]["runs"], 1);
}

#[test]
fn a_received_run_replays_though_no_commit_holds_its_trees() {
    let world = with_remote();
    world.git(&["add", "--force", ".gitreins/tasks.yaml"]);
    world.commit(&[".gitreins/tasks.yaml"]);
    let before_commit = quick_run(&world, ".", "T");
    world.commit(&["."]);
    let after_commit = quick_run(&world, ".", "T");
    world.git(&["push", "-q", "origin", "main"]);
    assert_eq!(sync(&world, ".")["withheld"], 0);
    for id in [before_commit, after_commit] {
        let folder = format!("../{id}");
        clone(&world, &folder);
        sync(&world, &folder);
        world.run_in(&folder, &["replay", &id]).exits(0);
    }
}
