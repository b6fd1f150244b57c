//! A trial sees its own tree and the dependencies, and changes nothing of the user's.

use super::*;

#[test]
fn each_side_has_its_own_files_and_the_ignored_ones() {
    each_way(|world, way| {
        world.write("old/gone.txt", "gone\n");
        world.commit(&["old"]);
        sh(world, "rm -r old; mkdir -p new/deep build; echo added > new/deep/file; echo built > build/lib");
        let list = "ls | xargs; grep -c subtract src/calc.py; cat build/lib";
        let results = tried(world, [&format!("base :: {list}"), &format!("snapshot :: {list}")]);
        let listed = results.each_ref().map(|result| output_of(result).replace("README.md build", "build README.md"));
        assert_eq!(listed, ["build README.md old src test.sh\n0\nbuilt", "build README.md new src test.sh\n1\nbuilt"]);
        assert!(results.iter().all(|result| result["method"] == way && result["certain"] == true));
    });
}

#[test]
fn edits_replace_add_and_remove_files() {
    each_way(|world, _| {
        sh(world, "printf 'echo one' > run; chmod +x run; ln -s src link; mkdir build; echo built > build/lib");
        let outputs = printed(
            world,
            [
                "base new=src/calc.py new=run :: sh test.sh; ./run; grep -c subtract README.md || true",
                "old=README.md old=run :: cat README.md; test ! -e run",
                "splice=run=5=8=two text=a/b/c=made :: ./run; cat a/b/c",
                "remove=src/calc.py remove=build/lib remove=absent/file :: test ! -e src && test ! -e build/lib",
                "text=src=flat text=run/inner=deep :: cat src run/inner",
                "remove=src text=src/only=x :: ls src",
                "text=link/calc.py=through :: cat link/calc.py; grep -c subtract src/calc.py",
                "snapshot :: cat build/lib; test -L link -a ! -e a",
            ],
        );
        assert_eq!(outputs, ["2 passed\none\n0", "# Calc", "two\nmade", "", "flatdeep", "only", "through1", "built"]);
        let [beyond] = tried(world, ["splice=run=5=80=x :: true"]);
        assert_eq!(beyond["state"], "unavailable");
        assert!(beyond["output"].as_str().unwrap().ends_with("a splice reaches past the end of run"));
    });
}

#[test]
fn a_trial_changes_nothing_of_the_users_nor_of_the_next_trial() {
    each_way(|world, _| {
        sh(world, "git commit -qam work; git worktree add -q ../linked; cp -r .gitreins ../linked");
        for root in [world.repo.clone(), world.repo.with_file_name("linked")] {
            world.repo = root;
            sh(world, "mkdir build; echo built > build/lib; echo more >> README.md");
            let state = "git for-each-ref refs/heads refs/tags refs/stash; git config -l; git worktree list; \
                         git ls-files -s; git status -s; stat -c '%n %y' src/* README.md build/*; cat build/*";
            let before = sh(world, state);
            let [_, next] = printed(
                world,
                [
                    "snapshot :: set -e; echo spoilt | tee build/lib build/new; git config a.b c; git commit -qam x; \
                     git tag t; git rm -rq src; git stash -q; git gc -q",
                    "snapshot :: cat build/*; git tag",
                ],
            );
            assert_eq!((next.as_str(), sh(world, state)), ("built", before));
        }
    });
}

#[test]
fn git_shows_the_base_as_checked_out() {
    each_way(|world, _| {
        let base = world.git(&["rev-parse", "HEAD"]);
        sh(world, "echo x > added; git add -A; git commit -qm work");
        assert_eq!(printed(world, ["base :: git rev-parse HEAD; git status -s"]), [base]);
    });
}

#[test]
fn files_that_the_index_hides_are_the_trees_own() {
    each_way(|world, _| {
        sh(
            world,
            "mkdir far; echo far > far/file; git add far; git commit -qm far; git sparse-checkout set src .gitreins",
        );
        sh(world, "git update-index --assume-unchanged test.sh; echo edited > test.sh");
        assert_eq!(printed(world, ["base :: cat far/file; grep -c grep test.sh"]), ["far\n1"]);
        check(world, &["--rev", "HEAD"], "test -e far/file").exits(0);
    });
}

#[test]
fn files_that_commands_left_are_not_in_a_trial() {
    each_way(|world, _| {
        world.set_config("guards: {secrets: false, lint: false, test_command: 'mkdir left; touch left/file'}");
        printed(world, ["snapshot :: test ! -e left"]);
        assert!(world.repo.join("left/file").exists());
    });
}

#[test]
fn gits_filters_apply() {
    each_way(|world, _| {
        sh(world, "git config filter.case.clean 'tr a-z A-Z'; git config filter.case.smudge 'tr A-Z a-z'");
        sh(world, "echo '*.low filter=case' > .gitattributes; echo old > a.low; git add a.low .gitattributes");
        sh(world, "git commit -qm low; echo new > a.low");
        assert_eq!(printed(world, ["base :: cat a.low", "snapshot :: cat a.low"]), ["old", "new"]);
    });
}

#[test]
fn a_submodule_is_at_the_commit_that_the_tree_names() {
    each_way(|world, _| {
        sh(world, "git init -q ../inner; cd ../inner; echo old > file; git add .; git commit -qm old");
        sh(world, "git -c protocol.file.allow=always submodule add -q ../inner inner; git commit -qam inner");
        sh(world, "cd inner; echo new > file; git commit -qam new");
        check(world, &["--rev", "HEAD"], "grep old inner/file && git -C inner log").exits(0);
        world.set_env("GITREINS_TRIALS", "auto");
        assert_eq!(printed(world, ["snapshot :: cat inner/file", "base :: cat inner/file"]), ["new", "old"]);

        sh(world, "git submodule -q deinit -f inner");
        let refused = check(world, &["--rev", "HEAD"], "true");
        assert_ne!(refused.says("submodule").code, 0);
    });
}

#[test]
fn odd_paths_work() {
    each_way(|world, _| {
        let moved = world.repo.with_file_name("a b,c:d\\e");
        std::fs::rename(&world.repo, &moved).unwrap();
        world.repo = moved;
        world.set_env("TMPDIR", world.repo.join("build"));
        sh(world, "mkdir build; touch -- $'line\\nbreak' '-[x]*'");
        assert_eq!(printed(world, ["base :: ls -b | wc -l", "snapshot :: ls -b | wc -l"]), ["4", "6"]);
    });
}

#[test]
fn a_user_without_privileges_gets_an_overlay_and_one_without_namespaces_a_copy() {
    if !has_namespaces() {
        return;
    }
    let forbid = "echo 0 > /proc/sys/user/max_mnt_namespaces; exec \"$@\"";
    let users: [(&[&str], _); 2] =
        [(&["--map-user=1000", "--map-group=1000"], "overlay"), (&["-r", "sh", "-ec", forbid, "sh"], "copy")];
    for (user, way) in users {
        let world = World::new();
        world.write("added/file", "");
        let judge = |flags: &[&str]| {
            Process::start(
                world.program("unshare").args(user).args([BINARY, "judge", "T", "--policy", &TRYING]).args(flags),
            )
        };
        world.set_criteria(&["base offline remove=src text=src/new=x :: test ! -e added && ls src && rm -r src"]);
        for flags in [&[][..], &["--scope", "staged", "--base", "HEAD"]] {
            judge(flags).finish().exits(0);
            let result = &journalled(&world)[0];
            assert_eq!((output_of(result).as_str(), result["method"].as_str()), ("new", Some(way)));
        }
    }
}

#[test]
fn an_unknown_way_is_refused() {
    let mut world = World::new();
    world.set_env("GITREINS_TRIALS", "clone");
    world.judge([passing()]).exits(2).says("GITREINS_TRIALS is `clone`");
}

#[test]
fn an_overlay_is_not_certain_if_the_user_edits_beneath_it() {
    each_way(|world, way| {
        let sleep = unique_sleep();
        world.set_criteria(&[&format!("base :: {sleep}; true")]);
        let judge = world.spawn(&["judge", "T", "--policy", &TRYING]);
        wait_until("the trial runs", || is_running(&sleep));
        sh(world, &format!("sleep 0.02; echo true > test.sh; kill $(pgrep -xf '{sleep}')"));
        judge.finish().exits(0);
        assert_eq!(journalled(world)[0]["certain"], way == "copy");
    });
}

#[test]
fn a_trial_has_the_working_trees_empty_folders_and_modes_and_a_copy_has_no_history() {
    each_way(|world, way| {
        sh(
            world,
            "mkdir -p uploads/new .gitreins/history/2020-01-01; touch .gitreins/history/2020-01-01/notes; chmod 600 test.sh",
        );
        let [found] = printed(
            world,
            ["base :: ls -d uploads/new; stat -c %a test.sh; ls .gitreins/history | grep -c 2020 || true"],
        );
        assert!(
            found.starts_with("uploads/new\n600\n") && found.ends_with(if way == "copy" { '0' } else { '1' }),
            "{found}"
        );
    });
}

#[test]
fn a_trial_may_rename_a_folder() {
    printed(&World::new(), ["base :: python3 -c \"import os; os.rename('src', 'lib')\" && ls lib/calc.py"]);
}
