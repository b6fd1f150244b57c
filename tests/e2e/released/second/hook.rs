//! The hooks that the release installed still run, and go on from what it remembered.

use std::fs::File;
use std::path::Path;

use super::*;

const SETTINGS: [(&str, &str, &str); 4] = [
    ("claude", ".claude/settings.json", "/hooks/Stop/0/hooks/0/command"),
    ("codex", ".codex/hooks.json", "/hooks/Stop/0/hooks/0/command"),
    ("cursor", ".cursor/hooks.json", "/hooks/stop/0/command"),
    ("gemini", ".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0/command"),
];

/// What the installed command of `agent` prints when `session` tries to stop.
#[track_caller]
fn stop(world: &World, agent: &str, session: &str) -> Outcome {
    let (_, file, pointer) = SETTINGS.into_iter().find(|(name, ..)| *name == agent).unwrap();
    let settings: Value = serde_json::from_str(&world.read(file)).unwrap();
    let event = json!({"cwd": world.repo, "session_id": session, "stop_hook_active": true});
    world.write("../event", event.to_string());
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = world.program("sh");
    shell.args(["-c", settings.pointer(pointer).unwrap().as_str().unwrap()]).env("PATH", path);
    Process::start(shell.stdin(File::open(world.repo.join("../event")).unwrap())).finish()
}

#[test]
fn a_session_goes_on_with_the_rounds_that_it_had_used() {
    let world = world_on("hook");
    world.model.script([say("It looks fine.")]);
    stop(&world, "claude", "first").exits(0).says("task hook INCOMPLETE (round 3 of 3)").says("has NO VERDICT");
    stop(&world, "claude", "first").exits(0).says("task hook is NOT DONE");
    stop(&world, "claude", "second").exits(0).says("round 1 of 3");
}

#[test]
fn each_agents_installed_hook_runs_and_can_be_removed() {
    let world = world_on("hook");
    world.run(&["task", "delete", "hook-unclear"]).exits(0);
    for (agent, ..) in SETTINGS {
        let rounds = if agent == "codex" { "of 4" } else { "of 3" };
        stop(&world, agent, agent).exits(0).says("does not define `multiply`").says(rounds);
    }
    for (agent, file, _) in SETTINGS {
        world.run(&["hook", "uninstall", agent]).exits(0).says("Removed");
        assert!(!world.repo.join(file).exists(), "{file}");
    }
}
