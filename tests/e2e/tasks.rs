//! The `task` commands and the tasks file.

use serde_json::{Value, json};

use crate::support::*;

const TASKS: &str = ".gitreins/tasks.yaml";

fn task(world: &World, id: &str) -> Value {
    world.run(&["task", "get", id, "--json"]).exits(0).json()
}

fn start_commit(world: &World, id: &str) -> Option<String> {
    let shown = world.run(&["task", "get", id]);
    shown.exits(0).stdout.lines().find_map(|line| line.strip_prefix("Started at commit: ")).map(str::to_owned)
}

#[test]
fn tasks_are_created_started_listed_and_deleted() {
    let world = World::new();
    world.run(&["task", "create", "docs", "Write it up", "README.md exists", "--depends-on", "T"]).exits(0);
    world.run(&["task", "start", "docs"]).exits(0).says("Started: docs → in_progress");
    let rows = "  ○ T                    Add subtract\n  ◐ docs                 Write it up\n";
    assert_eq!(world.run(&["task", "list"]).exits(0).stdout, rows);

    let docs = task(&world, "docs");
    let expected = json!({
        "id": "docs", "title": "Write it up", "criteria": ["README.md exists"], "status": "in_progress",
        "created_at": docs["created_at"].as_str().unwrap(), "completed_at": null, "depends_on": ["T"],
    });
    assert_eq!(docs, expected);
    assert_eq!(
        world.run(&["task", "list", "--status", "in_progress", "--json"]).exits(0).json(),
        json!({"tasks": [docs]})
    );

    world.run(&["task", "delete", "docs"]).exits(0);
    world.run(&["task", "list"]).exits(0).never_says("docs");
}

#[test]
fn an_unknown_id_exits_1_and_suggests_a_near_one() {
    let world = World::new();
    world.run(&["task", "create", "login-form", "t", "README.md exists"]).exits(0);
    for action in ["start", "get", "complete", "delete"] {
        let outcome = world.run(&["task", action, "login-from"]);
        assert_eq!(outcome.exits(1).stdout, "Task not found: login-from (did you mean `login-form`?)\n");
    }
}

#[test]
fn an_id_is_replaced_only_by_force() {
    let world = World::new();
    world.run(&["task", "create", "T", "Other", "README.md exists"]).exits(2).says("--force");
    assert_eq!(task(&world, "T")["criteria"], json!(CRITERIA));
    world.run(&["task", "create", "T", "Other", "README.md exists", "--force"]).exits(0);
    assert_eq!(task(&world, "T")["criteria"], json!(["README.md exists"]));
}

#[test]
fn a_criterion_may_begin_with_a_flag() {
    let world = World::new();
    let criteria = ["--json prints one line", "-f is short for it"];
    world.run(&["task", "create", "U", "--help is short", criteria[0], "--depends-on=T", criteria[1]]).exits(0);
    let created = task(&world, "U");
    assert_eq!([&created["criteria"], &created["depends_on"]], [&json!(criteria), &json!(["T"])]);
    world.run(&["task", "create", "V", "t", "a criterion", "--depnds-on", "T"]).exits(2).says("no flag --depnds-on");
    world.run(&["task", "create", "V", "t", " "]).exits(2).says("criterion 1 is blank");
}

#[test]
fn a_file_saved_on_windows_keeps_its_tasks_and_line_ends() {
    let world = World::new();
    let text = "\u{feff}tasks:\r\n- id: 007\r\n  criteria:\r\n  - `größe`: closes #12\r\n";
    world.write(TASKS, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(task(&world, "007")["criteria"], json!(["`größe`: closes #12"]));

    world.write(TASKS, text);
    world.run(&["task", "create", "U", "t", "README.md exists"]).exits(0);
    assert!(world.read(TASKS).starts_with(&format!("{}- id: U\r\n", text.trim_start_matches('\u{feff}'))));
}

#[test]
fn a_file_that_cannot_be_read_is_never_written() {
    let world = World::new();
    for (bytes, cause) in [
        (&b"tasks:\n- id: T\n- id: [U\n"[..], "not valid YAML"),
        (b"tasks:\n- id: T\n  title: caf\xe9\n", "line 3 is not UTF-8"),
        (b"- id: T\n", "must begin with `tasks:`"),
        (b"Tasks:\n- id: T\n", "under `tasks:`"),
    ] {
        world.write(TASKS, bytes);
        for command in [&["task", "create", "V", "t", "c"][..], &["task", "start", "T"], &["task", "delete", "T"]] {
            world.run(command).exits(2).says("tasks.yaml").says(cause);
            assert_eq!(std::fs::read(world.repo.join(TASKS)).unwrap(), bytes);
        }
    }
}

#[test]
fn tasks_created_at_once_are_all_kept() {
    let world = World::new();
    let writers: Vec<_> = (0..12).map(|n| world.spawn(&["task", "create", &format!("job{n}"), "t"])).collect();
    for writer in writers {
        writer.finish().exits(0);
    }
    assert_eq!(world.run(&["task", "list"]).exits(0).stdout.lines().count(), 13);
}

#[test]
fn a_title_cannot_pose_as_a_row_or_drive_the_terminal() {
    let world = World::new();
    let title = "a\n  ● done\x1b[2J";
    world.run(&["task", "create", "U", title, "README.md exists\x1b[2J"]).exits(0).never_says("\x1b");
    assert_eq!(world.run(&["task", "list"]).exits(0).never_says("\x1b").stdout.lines().count(), 2);
    assert_eq!(task(&world, "U")["title"], title);
}

#[test]
fn the_start_commit_belongs_to_the_first_start_of_that_one_task() {
    let world = World::new();
    let first = world.git(&["rev-parse", "HEAD"]);
    assert_eq!(start_commit(&world, "T"), None);
    world.run(&["task", "start", "T"]).exits(0);
    world.commit(&["."]);
    world.run(&["task", "start", "T"]).exits(0);
    assert_eq!(start_commit(&world, "T"), Some(first.clone()));

    // As gitreins rewrites the file: with the keys that it knows, and no others.
    world.write(TASKS, json!({"tasks": [task(&world, "T")]}).to_string());
    assert_eq!(start_commit(&world, "T"), Some(first));

    world.set_criteria(&["a later task with the same id"]);
    assert_eq!(start_commit(&world, "T"), None);
    world.run(&["task", "start", "T"]).exits(0);
    assert_eq!(start_commit(&world, "T"), Some(world.git(&["rev-parse", "HEAD"])));
    world.run(&["task", "create", "T", "again", "README.md exists", "--force"]).exits(0);
    assert_eq!(start_commit(&world, "T"), None);
}

#[test]
fn tasks_work_in_a_subfolder_of_a_repository_with_no_commit() {
    let world = World::new();
    let fresh = world.home.join("fresh");
    world.write(fresh.join("sub/file"), "");
    world.git(&["init", "-q", fresh.to_str().unwrap()]);
    world.run_in(fresh.join("sub"), &["task", "list"]).exits(0).says("No tasks found.");
    world.run_in(fresh.join("sub"), &["task", "create", "A", "t", "README.md exists"]).exits(0);
    world.run_in(fresh.join("sub"), &["task", "start", "A"]).exits(0);
    assert!(world.read(fresh.join(TASKS)).contains("status: in_progress"));
}

#[test]
fn a_task_becomes_complete_only_on_a_pass() {
    let world = World::new();
    world.set_criteria(&["missing.txt exists"]);
    world.run(&["task", "complete", "T"]).exits(1);
    assert_eq!(task(&world, "T")["status"], "pending");
    world.write("missing.txt", "found\n");
    world.run(&["task", "complete", "T"]).exits(0);
    let done = task(&world, "T");
    assert!(done["status"] == "complete" && done["completed_at"].is_string(), "{done}");
}

#[test]
fn an_open_dependency_stops_completion_unless_forced() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    for (id, other) in [("U", "T"), ("V", "absent")] {
        world.run(&["task", "create", id, "t", "README.md exists", "--depends-on", other]).exits(0);
        world.run(&["task", "complete", id]).exits(1).says(&format!("depends on {other}"));
    }
    assert!(world.history().is_empty());
    world.run(&["task", "complete", "V", "-f"]).exits(0);
    world.run(&["task", "complete", "T"]).exits(0);
    world.run(&["task", "complete", "U"]).exits(0);
}

#[test]
fn work_committed_since_the_start_is_part_of_the_change() {
    let world = World::new();
    world.set_criteria(&["README.md is unchanged"]);
    world.run(&["task", "start", "T"]).exits(0);
    world.commit(&["."]);
    world.write("later.txt", "more\n");
    world.run(&["task", "complete", "T"]).exits(1);
}

#[test]
fn no_criterion_is_dropped_or_split_in_silence() {
    let world = World::new();
    let get = |criteria: &str| {
        world.write(TASKS, format!("tasks:\n- id: T\n  criteria:{criteria}\n"));
        world.run(&["task", "get", "T"])
    };
    for stray in ["Output: is sorted", "add: returns the sum", "criterion: b", "status: pending\n  more_criteria: [b]"]
    {
        get(&format!("\n  - a\n  {stray}")).exits(0).says("is not judged");
    }
    for split in [" [add(1, 2) returns 3, b]", " [b, prints `a, b`]", "\n    [add(1,\n    2) is 3]"] {
        get(split).exits(2).says("every comma ends a criterion");
    }
    for sound in [" ['smiles :)', add(1) is 1]", "\n  - 1) smiles\n  - b (\n  owner: sam"] {
        get(sound).exits(0).says("2. ").never_says("warning");
    }
}

#[test]
fn an_abbreviated_flag_is_refused_with_its_full_name() {
    let world = World::new();
    world.set_criteria(&["README.md exists"]);
    world.run(&["task", "complete", "T", "--skip"]).exits(2).says("'--skip-tier2'");
    assert_ne!(task(&world, "T")["status"], "complete");
}

#[test]
fn force_takes_no_value() {
    let world = World::new();
    let before = world.read(TASKS);
    for flag in ["--force=false", "-f=0"] {
        world.run(&["task", "create", "T", "Other", "a exists", flag]).exits(2).says("takes no value");
        world.run(&["task", "create", "T", "Other", flag, "a exists"]).exits(2);
    }
    assert_eq!(world.read(TASKS), before);
}
