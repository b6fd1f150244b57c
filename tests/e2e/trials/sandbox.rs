//! The sandbox keeps commands from the judge's own files, and does not get in the way of good work.

use super::*;

#[test]
fn commands_cannot_change_the_judges_files() {
    if !has_namespaces() {
        return;
    }
    for (way, flags) in [("auto", &[][..]), ("overlay", &["--rev", "HEAD"]), ("copy", &["--rev", "HEAD"])] {
        let mut world = World::new();
        world.set_env("GITREINS_TRIALS", way);
        world.judge([failing()]).exits(1);
        let (earlier, root) = (world.history().remove(0), world.repo.display().to_string());
        let before = files_under(&earlier);
        let spoil = format!(
            "cd {root}; for file in .git/gitreins-host/runs/*; do echo spoilt >> $file; done; touch .git/gitreins-host/x; \
             echo {{}} > {}/label.json; rm .gitreins/history/*/*/verdict.json; true",
            earlier.display()
        );
        check(&world, flags, &spoil).exits(0);
        assert!(files_under(&earlier) == before, "{way}");
        assert_eq!(sh(&world, "grep -rlx spoilt .git/gitreins-host .gitreins || test ! -e .git/gitreins-host/x"), "");
    }
}

#[test]
fn ordinary_git_commands_work_beside_them() {
    if !has_namespaces() {
        return;
    }
    let world = World::new();
    world.write(".gitignore", "tasks.yaml*\nusage.jsonl\n");
    world.judge([failing()]).exits(1);
    let commands = "git stash -qu && git stash pop -q && git add -A && git commit -qm work && git tag t && git gc -q && \
                    git config a.b c && git clone -q . $TMPDIR/clone && git clean -fdxq && git fsck";
    check(&world, &[], commands).exits(0);
    assert_eq!(
        (world.history().len(), world.git(&["tag"]), world.git(&["ls-files", ".gitreins/history"])),
        (2, "t".into(), "".into())
    );
}

#[test]
fn commands_get_the_identity_and_settings_that_variables_give_git() {
    let mut world = World::new();
    for (name, value) in [
        ("GIT_AUTHOR_NAME", "author"),
        ("GIT_AUTHOR_EMAIL", "a@example.com"),
        ("GIT_COMMITTER_NAME", "committer"),
        ("GIT_COMMITTER_EMAIL", "c@example.com"),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("GIT_CONFIG_VALUE_0", "*"),
    ] {
        world.set_env(name, value);
    }
    let commit = "cd $TMPDIR && git init -q && git commit -q --allow-empty -m one && git config safe.directory && \
                  git log --format=%an,%ae,%cn,%ce | grep -x author,a@example.com,committer,c@example.com";
    check(&world, &[], commit).exits(0);
}

#[test]
fn a_long_tmpdir_does_not_grow() {
    let mut world = World::new();
    let long = world.home.join("t".repeat(30));
    std::fs::create_dir(&long).unwrap();
    world.set_env("TMPDIR", long);
    check(&world, &[], "test ${#TMPDIR} -le 24").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_that_the_sandbox_may_have_caused_says_so() {
    let world = World::new();
    check(&world, &[], "mkdir ~/.tool").exits(1).says("the sandbox may be the cause").says("GITREINS_SANDBOX_WRITE");
    check(&world, &[], "cat absent").exits(1).never_says("sandbox may");
    check(&world, &["--sandbox", "off"], "echo Permission denied; false").exits(1).never_says("sandbox may");
    world.set_config("guards: {secrets: false, lint: false, test_command: 'mkdir ~/.other'}");
    check(&world, &[], "true").exits(1).says("the sandbox may be the cause");
}

#[test]
fn a_private_folder_among_the_ignored_files_is_not_copied() {
    each_way(|world, _| {
        world.write("build/jobs/job", "made up\n");
        world.set_env("GITREINS_JOB_DIR", world.repo.join("build/jobs"));
        check(world, &["--rev", "HEAD"], "test -d build && ! cat build/jobs/job").exits(0);
    });
}
