//! What a killed process leaves behind: a journal that anyone may edit, half of a stored run, and locks.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use rustix::process::Signal;

use crate::support::*;

const REF: &str = "refs/gitreins/history";

fn journal_in_progress(world: &World) -> PathBuf {
    let mut files = fs::read_dir(world.repo.join(".git/gitreins-host/runs")).unwrap().map(|file| file.unwrap().path());
    files.find(|path| path.extension().unwrap() == "jsonl").expect("no journal")
}

fn leave_a_lock(world: &World, reference: &str) {
    let path = world.repo.join(format!(".git/{reference}.lock"));
    world.write(&path, "");
    File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn an_edited_journal_is_neither_resumed_nor_recorded() {
    let world = World::new();
    world.set_criteria(&["`false` exits 0", CRITERIA[0]]);
    world.model.script([look(), hang()]);
    let process = world.spawn(&["judge", "T"]);
    wait_until("the second turn is asked for", || world.model.requests().len() == 2);
    process.signal(Signal::KILL);
    process.finish().exits(137);

    let path = journal_in_progress(&world);
    let journal = world.read(&path);
    let lines: Vec<&str> = journal.split_inclusive('\n').collect();
    let unsealed = |line: &&str| format!("{}}}\n", line.rsplit_once(",\"seal\"").unwrap().0);
    for edited in [
        journal.replace("\"exit_code\":1", "\"exit_code\":0"),
        journal.replace("\"max_iterations\":100", "\"max_iterations\":1"),
        journal.replace("\"format_version\":3", "\"format_version\":1"),
        [&lines[..2], &lines[3..]].concat().concat(),
        journal.clone() + lines[lines.len() - 1],
        lines.iter().map(unsealed).collect(),
    ] {
        assert_ne!(edited, journal);
        world.write(&path, edited);
        world.judge_with(&["--resume"], []).exits(2).says("is not as the judge wrote it");
    }
    world.judge([say(verdict(&[("FAIL", "it exits 1"), ("PASS", EVIDENCE[0])]))]).exits(1).says("cannot be recorded");
    assert_eq!(world.history().len(), 1);
}

#[test]
fn a_kill_at_any_step_of_storing_gives_one_record_and_one_usage_line() {
    // Each undoes one more step of storing, from the last back.
    let undo = [
        "true",
        "rm -r .git/gitreins-host/attempts",
        "git update-ref -d refs/gitreins-host/local",
        "git update-ref -d refs/gitreins/history",
        "rm -r .gitreins/history/*",
        "rm .gitreins/usage.jsonl",
    ];
    for (steps, next) in (1..=undo.len()).flat_map(|steps| [(steps, "--resume"), (steps, "--json")]) {
        let world = World::new();
        let (runs, copy) = (world.repo.join(".git/gitreins-host/runs"), world.home.join("journal"));
        let link = copy.clone();
        let keep_the_journal = depending(move |_| {
            let mut files = fs::read_dir(&runs).unwrap().map(|file| file.unwrap().path());
            let journal = files.find(|path| path.extension().unwrap() == "jsonl").unwrap();
            fs::write(&link, journal.to_str().unwrap()).unwrap();
            failing()
        });
        world.judge([keep_the_journal]).exits(1);
        let (run, journal) = (world.stored()["run"].clone(), world.read(world.history()[0].join("journal.jsonl")));
        world.write(world.read(&copy), journal);
        Process::start(world.program("sh").args(["-ec", &undo[..steps].join(";")])).finish().exits(0);

        world.judge_with(&[next], [failing()]).exits(1).never_says("cannot");
        let expected = if next == "--resume" { 1 } else { 2 };
        let attempts = fs::read_dir(world.repo.join(".git/gitreins-host/attempts")).unwrap().next().unwrap().unwrap();
        let counts = [
            world.history().len(),
            world.read(".gitreins/usage.jsonl").lines().count(),
            world.git(&["rev-list", REF]).lines().count(),
            world.read(attempts.path()).lines().count(),
        ];
        assert_eq!(counts, [expected; 4], "{next} after `{}`", undo[steps - 1]);
        assert!(world.history()[0].ends_with(run.as_str().unwrap()));
    }
}

#[test]
fn stale_locks_are_found_before_any_spend() {
    let world = World::new();
    let tree = world.judge_with(&["--ephemeral", "--json"], [passing()]).exits(0).json()["tree"].take();
    let snapshot = format!("refs/gitreins-host/snapshots/{}", tree.as_str().unwrap());
    leave_a_lock(&world, &snapshot);
    leave_a_lock(&world, REF);
    world.judge([passing()]).exits(0);
    assert_eq!(world.git(&["rev-parse", &snapshot]), tree);
    assert!(world.stored()["warnings"].to_string().contains("history.lock keeps runs out of git storage"));

    leave_a_lock(&world, "reftable/tables.list");
    world.judge([passing()]).exits(2).says("tables.list.lock");
    assert!(world.model.requests().is_empty());
}
