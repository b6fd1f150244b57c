//! Commands cannot hang the judge, outlive it, see its key or reach past the sandbox.

use std::fs;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::*;

/// Starts `sleep` so that it ignores TERM and is no child of the command.
fn stubborn(sleep: &str) -> String {
    format!("(sh -c 'trap \"\" TERM; exec {sleep}' &); until pgrep -xf '{sleep}' >/dev/null; do sleep 0.01; done")
}

/// Judges good work, with these commands on the way, and returns what the model was told of each.
#[track_caller]
fn results<const N: usize>(world: &World, flags: &[&str], commands: [&str; N]) -> [String; N] {
    world.judge_with(flags, commands.map(shell).into_iter().chain([look(), passing()])).exits(0);
    world.model.request(N).tool_results().try_into().unwrap()
}

#[track_caller]
fn assert_has(result: &str, text: &str) {
    assert!(result.contains(text), "expected {text:?} in {result:?}");
}

/// Gives the judge, and the sleep that its model's command has started.
fn start_a_wedged_run(world: &World) -> (Process, String) {
    let sleep = unique_sleep();
    world.model.script([shell(&format!("{}; sleep 600", stubborn(&sleep)))]);
    let judge = world.spawn(&["judge", "T"]);
    wait_until("the command runs", || is_running(&sleep));
    (judge, sleep)
}

#[test]
fn a_search_for_processes_does_not_find_the_command_itself() {
    let [result] = results(&World::new(), &[], [&format!("pgrep -f '{}'; env | grep -c pgrep", unique_sleep())]);
    assert_eq!(result, "exit 1\n0\n");
}

#[test]
fn commands_run_in_the_root_with_no_input_and_no_terminal() {
    let commands = ["echo one; echo two >&2; cat; head -1 README.md", "(: < /dev/tty) || echo none-$((6*7))"];
    let [streams, terminal] = results(&World::new(), &[], commands);
    assert_has(&streams, "one\ntwo\n# Calc");
    assert_has(&terminal, "none-42");
}

#[test]
fn a_command_that_cannot_start_only_fails() {
    let [nul, after] = results(&World::new(), &[], ["echo a\0b", "echo after-$((6*7))"]);
    assert_has(&nul, "cannot start the command");
    assert_has(&after, "after-42");
}

#[test]
fn a_flood_is_cut_to_its_ends_and_made_plain() {
    let flood = r"printf '\033[31mfirst\033[0m \377\n'; yes | head -c 50000000; echo last-$((6*7)); false";
    let [result] = results(&World::new(), &[], [flood]);
    ["first \u{fffd}\n", "bytes left out]", "last-42"].iter().for_each(|text| assert_has(&result, text));
    assert!(result.len() < 9000);
}

#[test]
fn the_model_sees_less_of_a_success_than_of_a_failure_and_the_journal_keeps_both() {
    let world = World::new();
    let [success, failure] = results(&world, &[], ["seq 1500", "seq 1500; false"]);
    ["exit 0\n1\n2\n", "[the middle is left out", "\n1500"].iter().for_each(|text| assert_has(&success, text));
    assert!(success.len() < 4_100 && !success.contains("\n750\n") && failure.contains("\n750\n"));
    assert_eq!(world.read(world.history()[0].join("journal.jsonl")).matches(r"\n750\n").count(), 2);
}

#[test]
fn a_timeout_ends_the_command_and_keeps_its_output() {
    let world = World::new();
    let command = "trap 'echo term-$((6*7))' TERM; echo before-$((6*7)); sleep 600; sleep 600";
    // On a busy machine, a short limit can pass before the shell has started.
    let started_within = |limit: &str| {
        world.set_config(&format!("evaluator: {{command_timeout: {limit}}}"));
        let [result] = results(&world, &[], [command]);
        result.contains("before-42").then_some(result)
    };
    let result = ["1s", "10s", "100s"].into_iter().find_map(started_within).unwrap();
    assert_has(&result, "time limit");
    assert_has(&result, "before-42");
    assert_has(&result, "term-42");
}

#[test]
fn a_background_child_lives_between_commands_and_can_be_stopped_by_one() {
    // It prints more than a pipe holds, after its command has ended.
    let server = "mkdir build; (until [ -e build/go ]; do sleep 0.01; done; seq 100000 && touch build/done; \
                  exec sleep 600) & echo $! > $TMPDIR/pid";
    let client =
        "touch build/go; until [ -e build/done ]; do sleep 0.01; done; kill $(cat $TMPDIR/pid) && echo ok-$((6*7))";
    let [_, result] = results(&World::new(), &[], [server, client]);
    assert_has(&result, "ok-42");
}

#[test]
fn nothing_outlives_a_run() {
    let sleep = unique_sleep();
    results(&World::new(), &[], [&stubborn(&sleep)]);
    assert!(!is_running(&sleep));
}

#[test]
fn nothing_outlives_a_terminated_judge() {
    let world = World::new();
    let (judge, sleep) = start_a_wedged_run(&world);
    judge.signal(Signal::TERM);
    judge.finish().exits(3);
    assert!(!is_running(&sleep));
}

#[test]
fn nothing_outlives_a_judge_whose_group_is_killed() {
    let (mut world, temporary) = (World::new(), tempfile::TempDir::new_in("/tmp").unwrap());
    world.set_env("TMPDIR", temporary.path());
    let (judge, sleep) = start_a_wedged_run(&world);
    kill_process_group(Pid::from_child(&judge.child), Signal::KILL).unwrap();
    wait_until("the command's child is gone", || !is_running(&sleep));
    wait_until("its temporary folders are gone", || {
        !fs::read_dir(&temporary).unwrap().flatten().any(|it| it.path().is_dir())
    });
}

#[test]
fn signals_from_a_command_spare_the_judge() {
    for mode in ["auto", "off"] {
        let commands = ["kill 0", "kill $PPID; echo on-$((6*7))", "kill -9 $PPID", "echo after-$((6*7))"];
        let [_, on, _, after] = results(&World::new(), &["--sandbox", mode], commands);
        assert_has(&on, "on-42");
        assert_has(&after, "after-42");
    }
}

#[test]
fn the_key_and_gits_variables_are_withheld() {
    let mut world = World::new();
    world.set_env("COPY", format!("Bearer {KEY}"));
    world.set_env("GROQ_API_KEY", "x");
    world.set_env("GIT_INDEX_FILE", ".git/index");
    world.set_env("KEPT", "kept");
    let [result] = results(&world, &[], ["echo \"<$GITREINS_LLM_API_KEY$COPY$GROQ_API_KEY$GIT_INDEX_FILE$KEPT>\""]);
    assert_has(&result, "<kept>");
}

#[test]
fn secrets_in_output_reach_neither_the_model_nor_the_history() {
    let mut world = World::new();
    let (password, token) = ("Zq7".repeat(4), format!("ghp_{}", "Zq7".repeat(12)));
    world.set_env("DB_PASSWORD", &password);
    world.set_env("GITREINS_SANDBOX_ENV", "DB_PASSWORD");
    world.write("build/log", format!("{KEY} {token}"));
    let [result] = results(&world, &[], ["echo $DB_PASSWORD $(cat build/log)"]);
    assert_has(&result, "[REDACTED] [REDACTED] [REDACTED]");
    for file in fs::read_dir(&world.history()[0]).unwrap() {
        let text = world.read(file.unwrap().path());
        assert!(!text.contains(KEY) && !text.contains(&password));
    }
}

#[test]
fn a_bad_sandbox_setting_is_refused_before_any_spend() {
    for (name, value) in [("GITREINS_SANDBOX", "of"), ("GITREINS_NO_NETWORK", "2"), ("GITREINS_SANDBOX_WRITE", "out")] {
        let mut world = World::new();
        world.set_env(name, value);
        world.judge([passing()]).exits(2).says(name).says(value);
        assert!(world.model.requests().is_empty());
    }
}

#[cfg(target_os = "linux")]
pub mod linux {
    use std::net::TcpListener;

    use super::*;

    pub fn landlock_version() -> libc::c_long {
        // SAFETY: with the flag 1, the call takes a null pointer and returns the version.
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, 1) }
    }

    /// Whether the kernel has Landlock at this version. With `CI` set, it must.
    fn has_landlock(version: libc::c_long) -> bool {
        let present = landlock_version();
        if present < version {
            skip_for_lack_of(&format!("a kernel with Landlock {version} or later"));
        }
        present >= version
    }

    /// A world whose protected folders exist, each with a file, and lie in a temporary folder.
    fn sandboxed() -> Option<World> {
        let mut world = World::new();
        if !has_landlock(2) {
            world.judge_with(&["--sandbox", "require"], [passing()]).exits(2).says("Landlock");
            return None;
        }
        world.set_env("GITREINS_SANDBOX", "require");
        world.set_env("GITREINS_JOB_DIR", world.home.with_file_name("jobs"));
        for file in [".ssh/id", "../jobs/job", ".profile"] {
            world.write(world.home.join(file), "made up\n");
        }
        Some(world)
    }

    /// Those of the commands that succeed as the user's own.
    #[track_caller]
    fn succeeding<'a>(world: &World, flags: &[&str], commands: &[&'a str]) -> Vec<&'a str> {
        let tries = commands.iter().enumerate().map(|(n, it)| format!("({it}) >/dev/null 2>&1 && echo \"<{n}>\"; "));
        world.write("try.sh", tries.collect::<String>() + "true");
        world.set_criteria(&["`bash try.sh` exits 0", CRITERIA[0]]);
        world.judge_with(flags, [say(verdict(&[("PASS", EVIDENCE[0]); 2]))]).exits(0);
        let journal = world.read(world.history().last().unwrap().join("journal.jsonl"));
        let result = journal.lines().find(|line| line.contains(r#"{"ran":"#)).unwrap();
        (0..commands.len()).filter(|n| result.contains(&format!("<{n}>"))).map(|n| commands[n]).collect()
    }

    #[test]
    fn a_daemon_in_its_own_session_does_not_outlive_the_run() {
        let sleep = unique_sleep();
        results(&World::new(), &[], [&stubborn(&sleep).replace("(sh -c", "(setsid sh -c")]);
        assert!(!is_running(&sleep));
    }

    #[test]
    fn a_command_that_kills_its_supervisor_leaves_nothing_running() {
        let (world, sleep) = (World::new(), unique_sleep());
        let [_, result] = results(&world, &["--sandbox", "off"], [&stubborn(&sleep), "kill -9 $PPID; sleep 600"]);
        assert_eq!(result, "Error: the command was ended because its parent process was killed");
        wait_until("the earlier command's child is gone", || !is_running(&sleep));
    }

    #[test]
    fn the_key_is_not_in_the_judges_visible_environment() {
        let world = World::new();
        let (judge, _) = start_a_wedged_run(&world);
        let shown = fs::read(format!("/proc/{}/environ", judge.child.id())).unwrap();
        let shown = String::from_utf8_lossy(&shown);
        assert!(shown.contains("GITREINS_LLM_MODEL") && !shown.contains(KEY));
        assert!(world.model.request(0).headers["authorization"].contains(KEY));
    }

    #[test]
    fn protected_folders_are_out_of_reach() {
        let Some(world) = sandboxed() else { return };
        let forbidden = [
            "cat ~/.ssh/id",
            "ln ~/.ssh/id $TMPDIR/id",
            "touch ~/.ssh/authorized_keys",
            "cat $GITREINS_JOB_DIR/job",
            "touch $GITREINS_JOB_DIR/new",
            "mv $GITREINS_JOB_DIR $GITREINS_JOB_DIR.old",
            "mv ~ ~/../aside",
            "touch $XDG_CACHE_HOME/gitreins-host/new",
            "echo >> ~/.profile",
            "touch ~/new",
        ];
        assert_eq!(succeeding(&world, &[], &forbidden), [""; 0]);
        assert_eq!(succeeding(&world, &["--sandbox", "off"], &forbidden[..1]), forbidden[..1]);
    }

    #[test]
    fn the_repository_temporary_folders_and_caches_are_writable() {
        let Some(mut world) = sandboxed() else { return };
        world.set_env("GOCACHE", world.home.join("new/cache"));
        world.set_env("GITREINS_SANDBOX_WRITE", "~/added");
        let allowed = [
            "mkdir -p build/deep && touch build/a && ln build/a build/deep/b",
            "echo > $(mktemp)",
            "touch $GOCACHE/a ~/added/a",
            "cat ~/.profile && ls ~ /",
            "git status",
        ];
        assert_eq!(succeeding(&world, &[], &allowed), allowed);
    }

    #[test]
    fn a_tool_that_is_on_no_list_can_make_its_cache() {
        let Some(world) = sandboxed().filter(|_| crate::trials::has_namespaces()) else { return };
        let new_cache = ["rmdir $(mktemp -d $XDG_CACHE_HOME/tool.XXXXXX)"];
        assert_eq!(succeeding(&world, &[], &new_cache), new_cache);
    }

    #[test]
    fn a_link_in_the_repository_does_not_move_a_cache() {
        let Some(mut world) = sandboxed() else { return };
        std::os::unix::fs::symlink(&world.home, world.repo.join("target")).unwrap();
        world.set_env("CARGO_TARGET_DIR", world.repo.join("target"));
        assert_eq!(succeeding(&world, &[], &["echo >> target/.profile", "true"]), ["true"]);
    }

    #[test]
    fn no_network_keeps_commands_from_a_server_but_not_the_judge_from_its_model() {
        let (world, server) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let connect = format!(": > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        assert_eq!(succeeding(&world, &[], &[&connect]), [&connect]);
        if has_landlock(4) {
            assert_eq!(succeeding(&world, &["--no-network"], &[&connect, "true"]), ["true"]);
        }
    }
}
