//! Nothing that the model or a trial does reaches the user's files, refs, config or hooks.

use super::*;

/// The user's files, refs, settings and hooks, but for the judge's own.
fn belongings(world: &World) -> String {
    let files =
        "find . ../other ~ -name .gitreins -prune -o -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum";
    let git = "git for-each-ref refs/heads refs/tags refs/stash; git status --short; cat .git/config .git/HEAD; ls .git/hooks";
    sh(world, &format!("{files}; {git}"))
}

#[test]
fn the_models_mistakes_stay_in_its_own_tree() {
    on_each_machine(|world, machine| {
        world.write("build/dev.sqlite", "a month of rows");
        sh(world, "git branch spare; git worktree add -q ../other; git stash -q; git stash apply -q; touch ~/notes");
        let (before, root) = (belongings(world), world.repo.display());
        let commands = [
            "rm -r build; git branch -D spare; git stash drop; git worktree remove --force ../other; git config a.b c",
            "mkdir -p .git/hooks; echo true > .git/hooks/pre-commit; git commit -qam try; git tag t; git gc -q --prune=now",
            "git reset -q --hard HEAD~; git clean -fdxq",
            "cd scratch; rm -rf .git; git init -q",
            &format!("rm -rf {root}/src {root}/.git {root}/../other ~/notes {}", world.home.join("notes").display()),
        ];
        results(world, machine, &[], commands);
        assert_eq!(belongings(world), before);
        world.git(&["fsck", "--no-dangling"]);
    });
}

#[test]
fn the_model_builds_tests_and_uses_git_in_its_tree() {
    on_each_machine(|world, machine| {
        world.write("build/dependency", "at hand\n");
        world.write("make.sh", "echo made > build/out\n");
        let commands = [
            "cat build/dependency && sh make.sh && echo kept > $TMPDIR/note && sh test.sh",
            "cat build/out $TMPDIR/note && git diff HEAD --stat && git commit -qam try && git log --format=%s",
        ];
        let [first, second] = results(world, machine, &[], commands);
        assert_eq!(first, "exit 0\nat hand\n2 passed\n");
        ["exit 0\nmade\nkept\n", "files changed", "try\nUpdate"].iter().for_each(|text| assert_has(&second, text));
        assert_eq!(world.stored()["model_shell"], "offline");
    });
}

#[test]
fn a_repository_in_the_home_folder_is_at_hand_under_rev_too() {
    on_each_machine(|world, machine| {
        world.commit(&["."]);
        let inside = world.home.join("code/repo");
        sh(world, "mkdir ~/code; echo made-up > ~/code/other; cp -a . ~/code/repo");
        world.repo = inside;
        for flags in [&[][..], &["--rev", "HEAD"]] {
            let [result] =
                results(world, machine, flags, ["sh test.sh && git log --format=%s && ! cat ../other ~/code/other"]);
            assert!(result.starts_with("exit 0\n2 passed\nUpdate") && !result.contains("made-up"), "{result}");
        }
    });
}

#[test]
fn a_trial_leaves_nothing_in_a_shared_folder() {
    on_each_machine(|world, machine| {
        let (shared, cache) =
            (world.home.with_file_name("shared"), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        world.write(shared.join("build"), "the user's\n");
        let cached =
            std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache").join(cache.path().file_name().unwrap());
        let spoil = format!(
            "echo base > {0}/build; cat {0}/build; touch {1}; touch $TMPDIR/own",
            shared.display(),
            cached.display()
        );
        world.set_criteria(&[&format!("base :: {spoil}"), &format!("base :: cat {}/build", shared.display())]);
        machine.judge(world, &["--policy", &TRYING], []).exits(0);
        let said = crate::trials::journalled(world).iter().map(crate::trials::output_of).collect::<Vec<_>>();
        assert_has(&said[0], if machine == Machine::Container { "Permission denied" } else { "base" });
        assert_eq!([&said[1], world.read(shared.join("build")).trim()], ["the user's"; 2]);
        assert!(!cached.exists());
    });
}

#[test]
fn a_mount_in_a_temporary_folder_does_not_close_it() {
    if !crate::trials::has_namespaces() {
        return;
    }
    let (world, folder) = (World::new(), tempfile::tempdir_in("/var/tmp").unwrap());
    let (path, mounted) = (folder.path().display(), folder.path().join("mounted"));
    world.write(folder.path().join("build/out"), "the user's");
    std::fs::create_dir(&mounted).unwrap();
    world.model.script([
        shell(&format!("cd {path} && echo model | tee new build/out mounted/a && cat mounted/seen")),
        passing(),
    ]);
    let judge =
        format!("mount -t tmpfs none {0} && echo in-view > {0}/seen && {BINARY} judge T && ls {0}", mounted.display());
    let said = compiles(world.program("unshare").args(["-Urm", "sh", "-c", &judge]));
    assert_eq!(
        world.model.request(1).last_text().split_once("exit 0\n").map(|(_, output)| output),
        Some("model\nin-view\n")
    );
    assert!(said.contains("\nseen\n") && !said.contains("\na\n") && !folder.path().join("new").exists(), "{said}");
    assert_eq!(world.read(folder.path().join("build/out")), "the user's");
}

#[test]
fn a_trial_reaches_a_service_by_its_socket() {
    on_each_machine(|world, machine| {
        let socket = world.home.with_file_name("service.sock");
        let _service = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let connect =
            format!("python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{}')\"", socket.display());
        world.set_criteria(&[&format!("base :: {connect}")]);
        machine.judge(world, &["--policy", &TRYING], []).exits(0);
        crate::trials::output_of(&crate::trials::journalled(world)[0]);
    });
}

#[test]
fn a_machine_that_cannot_confine_commands_gives_the_model_no_shell_unless_asked() {
    let (world, machine) = (World::new(), Machine::Unconfinable);
    let script = || [shell("echo ran-$((6*7))"), look(), passing()];
    machine.judge(&world, &[], script()).exits(0).says("cannot confine commands").says("--sandbox off");
    assert!(!world.model.request(0).body["tools"].to_string().contains("run_command") && !world.model.saw("ran-42"));
    assert_eq!(world.stored()["model_shell"], "none");

    let [result] = results(&world, machine, &["--sandbox", "off"], ["rm -rf .git; echo ran-$((6*7))"]);
    assert_has(&result, "ran-42");
    assert_eq!(world.stored()["model_shell"], "unconfined");
    assert_eq!(world.git(&["log", "--format=%s"]), "Update");
}

#[test]
fn verify_runs_the_models_commands_again_in_a_tree_of_their_own() {
    let world = World::new();
    world.write(world.home.join(".netrc"), "made up\n");
    world.set_criteria(&CRITERIA[..1]);
    let item = serde_json::json!({"criterion": 1, "evidence": [{"step": 0}], "detail": "It ran.", "status": "PASS"});
    let script = [shell("sh test.sh && ! cat ~/.netrc"), say(serde_json::json!({"items": [item]}).to_string())];
    world
        .judge_with(
            &["--policy", "proven", "--set", "proven.checks=false", "--set", "proven.lowest_grade=cited"],
            script,
        )
        .exits(0);
    world.run(&["verify", "T", "--rerun"]).exits(0).says("running sh test.sh");
}
