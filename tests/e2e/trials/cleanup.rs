//! No folder, mount or process is left, however a run ends.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::*;

/// Gives the world a temporary folder that is short enough to be used for everything.
fn own_temporary_folder(world: &mut World) -> TempDir {
    let folder = TempDir::new_in("/tmp").unwrap();
    world.set_env("TMPDIR", folder.path());
    folder
}

/// The mounts and the processes that name `folder`, and the judge's folders in it.
fn traces(folder: &Path) -> Vec<String> {
    let listed = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = listed("/proc".as_ref()).map(|process| process.join("environ")).chain(["/proc/self/mountinfo".into()]);
    let names_it = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(folder.to_str().unwrap());
    let naming = files.filter(|file| fs::read(file).is_ok_and(names_it));
    naming.chain(listed(folder).filter(|path| path.is_dir())).map(|path| path.display().to_string()).collect()
}

#[test]
fn a_kill_at_any_moment_leaves_nothing() {
    each_way(|world, _| {
        let folder = own_temporary_folder(world);
        add_many_dependencies(world);
        let sleep = unique_sleep();
        let busy = format!("mkdir -p a/b; chmod 0 a; (setsid {sleep} &); while :; do mktemp -p .; done");
        world.set_criteria(&["base :: true", &format!("snapshot :: {busy}")]);
        let holds_a_folder = || fs::read_dir(folder.path()).unwrap().next().is_some();
        for flags in [&[][..], &["--rev", "HEAD"]] {
            for pause in [Some(0), Some(15), Some(60), Some(240), None] {
                let judge = world.spawn(&[&["judge", "T", "--policy", &TRYING], flags].concat());
                wait_until("the run has begun", || pause.map_or_else(|| is_running(&sleep), |_| holds_a_folder()));
                std::thread::sleep(Duration::from_millis(pause.unwrap_or(0)));
                kill_process_group(Pid::from_child(&judge.child), Signal::KILL).unwrap();
                judge.finish().exits(137);
                wait_until("nothing is left", || traces(folder.path()).is_empty());
            }
        }
        assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    });
}

#[test]
fn sixteen_runs_at_once_each_see_their_own_tree() {
    each_way(|world, _| {
        let folder = own_temporary_folder(world);
        let start = |number: usize| {
            let trial = format!(
                "text=mine={number} :: mkdir build && cat mine > build/{number} && cat build/* > seen; cat seen"
            );
            let flags = if number.is_multiple_of(2) { &["--rev", "HEAD"][..] } else { &[] };
            world
                .spawn(&[&["judge", &format!("t{number}"), "--criterion", &trial, "--policy", &TRYING], flags].concat())
        };
        (0..16).map(start).collect::<Vec<_>>().into_iter().for_each(|judge| _ = judge.finish().exits(0));
        assert_eq!(traces(folder.path()), [""; 0]);
        let journals: String = world.history().iter().map(|run| world.read(run.join("journal.jsonl"))).collect();
        assert!((0..16).all(|number| journals.contains(&format!(r#""output":"{number}""#))), "{journals}");
    });
}
