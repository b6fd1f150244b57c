//! Commands see the files that the record names, or the run says why not.

use std::fs;

use serde_json::json;

use super::sh;
use crate::support::*;

/// A runner that finds its tests, of which `failing/` holds one that fails.
fn with_a_failing_test() -> World {
    let world = World::new();
    world.write("run.sh", "for test in $(find . -name '*_test.sh'); do sh $test || exit 1; done\n");
    world.write("failing/one_test.sh", "false\n");
    world.commit(&["run.sh", "failing"]);
    world.set_criteria(&["`sh run.sh` exits 0"]);
    world
}

#[test]
fn commands_see_the_files_that_the_working_tree_leaves_out() {
    for hide in [
        "git sparse-checkout set src .gitreins",
        "git sparse-checkout set --sparse-index src .gitreins",
        "git update-index --skip-worktree failing/one_test.sh; rm -r failing",
    ] {
        let world = with_a_failing_test();
        sh(&world, hide);
        world.judge([]).exits(1);
        world.judge_with(&["--scope", "staged"], []).exits(1);
        world.judge_with(&["--rev", "HEAD"], []).exits(1);
        assert!(!world.repo.join("failing").exists(), "{hide}");
    }
}

#[test]
fn a_submodule_that_is_not_checked_out_refuses_commands_unless_it_is_optional() {
    let world = with_a_failing_test();
    sh(
        &world,
        "git clone -q . ../inner; git rm -rq failing; git -c protocol.file.allow=always submodule add -q ../inner inner",
    );
    world.git(&["commit", "-qam", "Add a submodule"]);
    world.judge([]).exits(1);
    world.judge_with(&["--rev", "HEAD"], []).exits(1);
    world.git(&["submodule", "deinit", "-q", "-f", "inner"]);
    world.judge([]).exits(2).says("submodule that is not checked out: inner").says("git submodule update --init");
    world.run(&["judge", "--criterion", "README.md exists"]).exits(0);
    world.write(".gitmodules", "");
    world.judge([]).exits(2);
    world.git(&["config", "submodule.inner.update", "none"]);
    world.judge([]).exits(0).says("commands do not see a submodule that is not checked out: inner");
}

#[test]
fn an_unresolved_merge_is_refused_by_its_files() {
    for conflict in ["git merge other", "git cherry-pick other"] {
        let world = World::new();
        world.set_criteria(&["test.sh contains `theirs`"]);
        sh(
            &world,
            &format!(
                "git checkout -qb other; edit test.sh theirs; git checkout -q main; edit test.sh ours; git stash -q; ! {conflict}"
            ),
        );
        world.judge([]).exits(2).says("a merge is unresolved in test.sh;");
        world.judge_with(&["--rev", "other"], []).exits(0);
        sh(&world, "git checkout -q --theirs test.sh; git add test.sh");
        world.judge([]).exits(0);
    }
}

#[test]
fn commands_see_the_mode_that_git_would_commit() {
    let world = World::new();
    world.set_criteria(&["`./new.sh` exits 0"]);
    sh(&world, "git config core.fileMode false; echo true > new.sh; chmod +x new.sh");
    world.judge([]).exits(1).says("git add --chmod=+x` sets it: new.sh");
    world.git(&["add", "--chmod=+x", "new.sh"]);
    world.judge([]).exits(0).never_says("--chmod");
}

#[test]
fn a_new_ignore_rule_that_hides_a_file_is_warned_of() {
    for hide in [
        "echo old.py >> .gitignore",
        "echo old.py > src/.gitignore; git add src/.gitignore; git commit -qm Ignore",
        "printf '.gitignore\\nold.py\\n' > src/.gitignore",
        "echo '*d.py' >> .git/info/exclude",
        "echo old.py > ~/.gitignore; git config core.excludesFile '~/.gitignore'",
    ] {
        let world = World::new();
        world.set_criteria(&["src/old.py does not exist"]);
        world.write(".git/info/exclude", "*.log\n");
        world.run(&["task", "start", "T"]).exits(0);
        for ignored_before in ["build/out", "logs/run.log", ".cache/.gitignore"] {
            world.write(ignored_before, "*\n");
        }
        sh(&world, "echo /dist/ >> .gitignore");
        world.judge([]).exits(0).never_says("warning");
        sh(&world, &format!("touch src/old.py; {hide}"));
        world
            .judge([])
            .exits(0)
            .says("a new ignore rule keeps files on disk out")
            .says("src/old.py\n")
            .never_says("logs");
    }
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_in_one_go() {
    let world = World::new();
    (0..30).for_each(|number| world.write(format!("many/{number}.txt"), format!("file {number}\n")));
    world.commit(&["."]);
    let clone =
        "git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse \"file://$PWD\" ../clone";
    sh(&world, &format!("edit README.md; {clone}; git -C ../clone sparse-checkout set .gitreins"));
    let packs = || {
        fs::read_dir(world.repo.join("../clone/.git/objects/pack"))
            .unwrap()
            .flatten()
            .filter(|file| file.path().extension().is_some_and(|ending| ending == "pack"))
            .count()
    };
    let before = packs();
    world.model.script([call("search_pattern", json!({"regex": "file 17"})), say(verdict(&[("PASS", EVIDENCE[0])]))]);
    world.run_in("../clone", &["judge", "--criterion", CRITERIA[0]]).exits(0);
    assert_eq!(world.model.request(1).last_text(), "many/17.txt:1:file 17\n");
    assert!(packs() <= before + 2, "{} packs from {before}", packs());

    sh(&world, &format!("rm -rf ../clone; {clone}; git -C ../clone sparse-checkout set .gitreins"));
    world.run_in("../clone", &["judge", "--criterion", "`grep -q 17 many/17.txt` exits 0"]).exits(0);
    assert!(packs() <= before + 2, "{} packs from {before}", packs());
}

#[test]
fn no_attributes_hide_the_diff() {
    let world = World::new();
    world.write(".git/info/attributes", "* -diff\n");
    world.write(world.home.join(".config/git/attributes"), "* binary\n");
    world.judge([passing()]).exits(0);
    assert!(world.model.saw("6+    return a - b"));
}

#[test]
fn a_git_that_cannot_be_used_is_named_as_the_cause() {
    let mut world = World::new();
    world.write(".git/config", world.read(".git/config") + "[broken\n");
    world.judge([]).exits(2).says("git cannot open the repository").says("bad config").never_says("git init");
    world.run_in(&world.home, &["judge", "T"]).exits(2).says("git init");

    let old_git = "#!/bin/sh\ncase $* in *--version) echo git version 2.25.1;; *) printf -- '--path-format=absolute\\na\\nb\\nc\\n';; esac\n";
    world.write("../bin/git", old_git);
    sh(&world, "chmod +x ../bin/git");
    world.set_env("PATH", world.repo.join("../bin"));
    world.judge([]).exits(2).says("git 2.31 or later is needed, and this is git version 2.25.1");
}
