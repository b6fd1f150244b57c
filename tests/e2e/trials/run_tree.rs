//! Under `--rev` and `--scope staged`, one tree lasts the whole run.

use super::*;

const REV: [&str; 2] = ["--rev", "HEAD"];

#[test]
fn a_command_finds_what_an_earlier_one_built_and_the_user_does_not() {
    each_way(|world, _| {
        world.commit(&["."]);
        add_many_dependencies(world);
        sh(world, "mkdir build; touch build/old");
        let build = "rm -r build node_modules/many/1 && mkdir build && touch build/new node_modules/new && git tag t";
        let test = "test -e build/new -a -e node_modules/new -a -e node_modules/many/2 -a ! -e node_modules/many/1";
        world.set_criteria(&[&format!("`{build}` exits 0"), &format!("`{test}` exits 0")]);
        world.judge_with(&REV, []).exits(0);
        assert_eq!(
            sh(world, "ls build node_modules node_modules/many/1 | xargs; git tag"),
            "node_modules/many/1 build: old node_modules: many\n"
        );
        assert_eq!(world.stored()["created_files"], serde_json::json!([]));
    });
}

#[test]
fn what_the_user_does_meanwhile_reaches_neither_commands_nor_trials() {
    each_way(|world, _| {
        world.commit(&["."]);
        add_many_dependencies(world);
        let signals = world.home.join("signals");
        world.set_env("GITREINS_SANDBOX_WRITE", &signals);
        let test = "sh test.sh && test ! -e added -a ! -e src/added -a -e README.md";
        let wait = "touch ~/signals/ready; until [ -e ~/signals/go ]; do sleep 0.01; done";
        world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: '{wait}; {test}'}}"));
        world.set_criteria(&[&format!("snapshot :: {test}")]);
        let judge = world.spawn(&["judge", "T", "--rev", "HEAD", "--base", "HEAD", "--policy", &TRYING]);
        wait_until("the guard runs", || signals.join("ready").exists());
        sh(world, "echo broken > src/calc.py; rm README.md; touch added src/added ~/signals/go");
        judge.finish().exits(0);
        assert_eq!(output_of(&journalled(world)[0]), "2 passed");
    });
}

#[test]
fn a_build_that_the_user_makes_meanwhile_is_not_taken_for_the_trees() {
    each_way(|world, _| {
        sh(world, "echo 1 > version; git add version; git commit -qm one");
        add_many_dependencies(world);
        let signals = world.home.join("signals");
        world.set_env("GITREINS_SANDBOX_WRITE", &signals);
        world.set_criteria(&[
            "`touch ~/signals/ready; until [ -e ~/signals/go ]; do sleep 0.01; done` exits 0",
            "`[ node_modules/out -nt version ] || cp version node_modules/out; grep 1 node_modules/out` exits 0",
        ]);
        let judge = world.spawn(&["judge", "T", "--rev", "HEAD"]);
        wait_until("the command runs", || signals.join("ready").exists());
        sh(world, "echo 2 > version; cp version node_modules/out; touch ~/signals/go");
        judge.finish().exits(0);
    });
}

#[test]
fn a_command_that_edits_the_tree_rules_out_a_pass() {
    each_way(|world, _| {
        check(world, &REV, "echo more >> test.sh").exits(3).says("judged files changed during the run: test.sh");
        assert_eq!(world.git(&["diff", "test.sh"]), "");
    });
}

#[test]
fn the_staged_scope_has_the_index_and_the_dependencies() {
    each_way(|world, _| {
        sh(world, "git add README.md; mkdir build; touch build/lib untracked");
        let command =
            "test -e build/lib -a ! -e untracked -a $(git diff --cached --name-only) = README.md && ! sh test.sh";
        check(world, &["--scope", "staged"], command).exits(0);
    });
}

#[test]
fn a_copy_with_no_sandbox_needs_a_control_that_fails() {
    let mut world = World::new();
    world.set_env("GITREINS_TRIALS", "copy");
    let (flags, leak) = (["--rev", "HEAD", "--sandbox", "off"], format!("cd {} && sh test.sh", world.repo.display()));
    check(&world, &flags, &leak).exits(3).says("a control with src/calc.py broken").says("git stash");
    assert_eq!(world.stored()["reason"], "uncertain_tree");
    check(&world, &flags, "grep -q add src/calc.py").exits(0);
    world.commit(&["src"]);
    check(&world, &flags, &leak).exits(0);
}

#[test]
fn guard_tests_what_is_staged() {
    each_way(|world, _| {
        world.set_config("guards: {secrets: false, lint: false, test_command: 'sh test.sh && cat build/lib'}");
        sh(world, "git add README.md; mkdir build; touch build/lib");
        world.run(&["guard"]).exits(1);
        world.run(&["guard", "--scope", "working-tree"]).exits(0);
        sh(world, "git add src; echo broken > src/calc.py");
        world.run(&["guard"]).exits(0);
        world.run(&["guard", "--sandbox", "off"]).exits(0);

        world.write(".git/hooks/pre-commit", format!("#!/bin/sh\nexec {BINARY} guard\n"));
        sh(world, "chmod +x .git/hooks/pre-commit; git commit -qm staged; ! git commit -qam broken");
        assert_eq!(world.git(&["log", "-1", "--format=%s"]), "staged");
    });
}

#[test]
fn the_record_names_the_way() {
    each_way(|world, way| {
        check(world, &REV, "true").exits(0);
        assert_eq!(world.stored()["tree_method"], way);
        check(world, &[], "true").exits(0);
        assert!(world.stored()["tree_method"].is_null());
    });
}
