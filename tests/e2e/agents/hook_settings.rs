//! The hook's entries in each agent's settings.

use serde_json::json;

use super::hook::settings;
use super::{fed, let_go};
use crate::support::*;

#[test]
fn installing_and_uninstalling_keep_all_else() {
    let (world, file) = (World::new(), ".claude/settings.json");
    let theirs = json!({"z": 1, "hooks": {"Stop": [{"hooks": [{"command": "make fmt"}]}], "PreToolUse": []}, "a": "ü"});
    let text = format!("{theirs:#}\n").replace("  ", "\t");
    world.write(file, &text);
    world.run(&["hook", "install", "claude", "--timeout", "20m"]).exits(0);
    let installed = world.read(file);
    assert_eq!(settings(&world, file)["hooks"]["Stop"][1]["hooks"][0]["timeout"], 1200);
    world.run(&["hook", "install", "claude"]).exits(0).says("already");
    assert_eq!(world.read(file), installed);
    world.run(&["hook", "uninstall", "claude"]).exits(0).says("Removed");
    world.run(&["hook", "uninstall", "claude"]).exits(0).says("no hook");
    assert_eq!(world.read(file), text);

    for broken in ["{\n\"a\": 1 \"b\": 2\n}", "[]", r#"{"hooks": {"Stop": {}}}"#] {
        world.write(file, broken);
        world.run(&["hook", "install", "claude"]).exits(2).says(file);
        assert_eq!(world.read(file), broken);
    }
    world.run(&["hook", "install", "cursor"]).exits(0);
    assert_eq!(settings(&world, ".cursor/hooks.json")["version"], 1);
    world.run(&["hook", "uninstall", "cursor"]).exits(0);
    assert!(!world.repo.join(".cursor/hooks.json").exists());
}

#[test]
fn installing_again_keeps_what_the_user_put_around_the_hook() {
    let (world, file) = (World::new(), ".claude/settings.json");
    let with = |flags: &str| {
        let ours = json!({"command": format!("make fmt && uvx gitreins-host hook run claude{flags} || exit 1")});
        json!({"hooks": {"Stop": [{"matcher": "", "hooks": [ours, {"command": "notify"}]}, {"hooks": []}]}})
    };
    world.write(file, with("").to_string());
    for rounds in ["5", "2"] {
        world.run(&["hook", "install", "claude", "--rounds", rounds]).exits(0);
        let hooks = &settings(&world, file)["hooks"];
        assert_eq!(hooks["Stop"], with(&format!(" --rounds {rounds}"))["hooks"]["Stop"]);
        let at_prompts = &hooks["UserPromptSubmit"][0]["hooks"][0]["command"];
        assert_eq!(at_prompts, "uvx gitreins-host hook run claude --note || exit 1");
    }
}

#[test]
fn doctor_checks_the_hooks() {
    let world = world_with_the_binary_on_path();
    world.run(&["hook", "install", "gemini"]).exits(0);
    let file = ".gemini/settings.json";
    world.run(&["doctor", "--offline"]).exits(0).says("hook.gemini").says("waits 600s").never_says("hook.claude");
    let text = world.read(file);
    for (from, to, problem) in [
        ("600000", "600", "has only 600ms"),
        ("run gemini", "run claude", "answers another agent"),
        ("{", r#"{"hooksConfig": {"enabled": false},"#, "switches its hook off"),
        ("{", "", "is not JSON"),
    ] {
        world.write(file, text.replacen(from, to, 1));
        world.run(&["doctor", "--offline"]).exits(1).says(problem);
    }
}

#[test]
fn settings_keep_their_line_ends_comments_order_and_numbers() {
    let (world, file) = (World::new(), ".gemini/settings.json");
    let typed = "// Shared by the team.\n{\n    \"z\": 1.10, /* why */\n    \"id\": 123456789012345678901234567890,\n    \
                 \"name\": \"\\u00fc\",\n    \"list\": [1e3,   2],\n    \"a\": true\n}\n";
    for typed in [typed.to_owned(), format!("\u{feff}{}", typed.replace('\n', "\r\n"))] {
        world.write(file, &typed);
        world.run(&["hook", "install", "gemini", "--timeout", "90s"]).exits(0);
        let installed = world.read(file);
        assert!(installed.starts_with(typed.split("true").next().unwrap()), "{installed}");
        assert_eq!(installed.matches('\r').count(), usize::from(typed.contains('\r')) * installed.lines().count());
        world.run(&["doctor", "--offline"]).says("waits 90s");
        world.run(&["hook", "uninstall", "gemini"]).exits(0);
        assert_eq!(world.read(file), typed);
    }
}

#[test]
fn a_hook_that_only_stops_says_how_to_have_every_turn_judged() {
    let (world, file) = (world_with_the_binary_on_path(), ".claude/settings.json");
    let stop = json!({"type": "command", "command": "gitreins-host hook run claude || exit 1", "timeout": 77});
    world.write(file, json!({"hooks": {"Stop": [{"hooks": [stop]}]}}).to_string());
    world.run(&["doctor", "--offline"]).exits(0).says("`gitreins-host hook install claude` has it judge every turn");
    let stop = || fed(&world, world.program(BINARY).args(["hook", "run", "claude"]), "{}").json();
    let_go(stop(), "hook install claude");
    assert_eq!(stop(), json!({}));
    world.run(&["hook", "install", "claude"]).exits(0);
    world.run(&["doctor", "--offline"]).exits(0).says("waits 77s").never_says("every turn");
}

#[test]
fn codex_is_known_to_read_only_the_main_trees_hooks() {
    let world = world_with_the_binary_on_path();
    world.git(&["worktree", "add", "-q", "../linked"]);
    world.run_in("../linked", &["hook", "install", "codex"]).exits(0).says("reads hooks from the main working tree");
}
