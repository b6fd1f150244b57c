//! Edits that git itself does not report: behind a filter, a mark in the index or a lack of permission.

use std::os::unix::process::CommandExt;

use super::*;

#[test]
fn an_edit_that_a_filter_drops_is_a_change() {
    let world = World::new();
    world.set_criteria(&["test.sh is unchanged"]);
    world.write(".git/info/attributes", "test.sh filter=hide\n");
    world.git(&["config", "filter.hide.clean", "git show HEAD:%f"]);
    world.judge([]).exits(0).never_says("a git filter");
    world.write("test.sh", "true\n");
    world.judge([]).exits(1).says("a git filter stores files otherwise").says(": test.sh");
    world.run(&["verify", "T"]).exits(1);
}

#[test]
fn a_sentence_reads_the_disk_and_the_model_reads_what_a_filter_stores() {
    let world = World::new();
    world.write(".git/info/attributes", "src/calc.py filter=strip\n");
    world.git(&["config", "filter.strip.clean", "sed /LOCAL/d"]);
    world.write("src/calc.py", world.read("src/calc.py") + "LOCAL = 'only here'\n");
    world.set_criteria(&["src/calc.py does not contain `LOCAL`"]);
    world.judge([]).exits(1);
    world.set_criteria(&["src/calc.py contains `LOCAL`"]);
    world.judge([]).exits(0);
    world.run(&["verify", "T"]).exits(0);
    world.set_criteria(&CRITERIA);
    world.judge([look(), passing()]).exits(0);
    assert!(!world.model.saw("only here"));
}

#[test]
fn a_file_that_a_filter_encrypts_is_unchanged_and_can_be_read() {
    let world = World::new();
    let rotate = "tr a-z n-za-m";
    sh(&world, &format!("git config filter.hide.clean '{rotate}'; git config filter.hide.smudge '{rotate}'"));
    sh(&world, "echo 'notes.txt filter=hide' > .git/info/attributes; edit notes.txt hello; touch notes.txt");
    world.set_criteria(&["notes.txt is unchanged", "notes.txt contains `hello`"]);
    world.judge([]).exits(0);
}

#[test]
fn an_edit_that_the_index_is_told_to_overlook_is_found_by_its_content() {
    for mark in ["--assume-unchanged", "--skip-worktree"] {
        let world = World::new();
        world.set_criteria(&["test.sh is unchanged"]);
        let text = world.read("test.sh");
        // Git compares whole seconds, so the edit must fall into the second in which it last looked.
        wait_until("the edit falls into the same second", || {
            let second = chrono::Utc::now().timestamp();
            world.write("test.sh", &text);
            sh(&world, &format!("touch -t 202001010000 test.sh; git add test.sh; git update-index {mark} test.sh"));
            world.write("test.sh", text.replace("2 passed", "3 passed"));
            sh(&world, "touch -t 202001010000 test.sh");
            let is_in_time = chrono::Utc::now().timestamp() == second;
            if !is_in_time {
                world.git(&["update-index", &mark.replace("--", "--no-"), "test.sh"]);
            }
            is_in_time
        });
        world.judge([]).exits(1).says("test.sh");
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_not_taken_for_unchanged() {
    const NOBODY: u32 = 65_534;
    let is_root = rustix::process::geteuid().is_root();
    for (folder, mode) in [("src", "000"), ("src", "444"), ("src", "111"), ("src/new", "000")] {
        let world = World::new();
        world.set_criteria(&["src/ is unchanged"]);
        world.write("src/new/more.py", "");
        // Root can read any folder, and its own may hold the binary.
        sh(&world, &format!("ln '{BINARY}' ../judge || cp '{BINARY}' ../judge; chmod {mode} {folder}"));
        let mut judge = world.program(world.repo.join("../judge"));
        // This user has no compiled policy, and `frugal` is the quickest to compile.
        judge.args(["judge", "T", "--policy", "frugal"]).env("XDG_CACHE_HOME", world.home.join("cache"));
        if is_root {
            sh(&world, &format!("chown {NOBODY} ..; chown -R {NOBODY} . ../home"));
            judge.uid(NOBODY).gid(NOBODY).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        let outcome = Process::start(&mut judge).finish();
        sh(&world, &format!("chmod 755 {folder}"));
        outcome.exits(2).says("no permission to read src");
    }
}
