//! The stop hook with a task in progress, called as each agent calls it.

use serde_json::{Value, json};

use super::{fed, let_go, sent_back, world_with_the_binary_on_path};
use crate::support::*;

const TASKS: &str = ".gitreins/tasks.yaml";
const UNMET: &str = "src/calc.py contains `def multiply`";

/// A world whose task is started, with one agent's hook committed before that.
struct Hooked {
    world: World,
    command: String,
}

impl Hooked {
    fn new(agent: &str, flags: &[&str], prepare: impl FnOnce(&World)) -> Self {
        let world = world_with_the_binary_on_path();
        prepare(&world);
        world.run(&[&["hook", "install", agent], flags].concat()).exits(0).never_says("warning");
        let (file, pointer) = match agent {
            "claude" => (".claude/settings.json", "/hooks/Stop/0/hooks/0/command"),
            "codex" => (".codex/hooks.json", "/hooks/Stop/0/hooks/0/command"),
            "copilot" => (".github/hooks/gitreins.json", "/hooks/agentStop/0/bash"),
            "cursor" => (".cursor/hooks.json", "/hooks/stop/0/command"),
            _ => (".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0/command"),
        };
        let command = settings(&world, file).pointer(pointer).unwrap().as_str().unwrap().into();
        world.commit(&[file]);
        world.run(&["task", "start", "T"]).exits(0);
        Self { world, command }
    }

    fn with_unmet_task(agent: &str) -> Self {
        Self::new(agent, &[], |world| world.set_criteria(&[UNMET]))
    }

    /// Runs outside the repository, as a hook of the user's own settings may.
    #[track_caller]
    fn send(&self, event: &str) -> Value {
        let mut shell = self.world.program("sh");
        fed(&self.world, shell.args(["-c", &self.command]).current_dir(&self.world.home), event).exits(0).json()
    }

    #[track_caller]
    fn stop_with(&self, mut event: Value) -> Value {
        event["cwd"] = json!(self.world.repo.join("src"));
        self.send(&event.to_string())
    }

    #[track_caller]
    fn stop(&self) -> Value {
        self.stop_with(json!({"session_id": "s1", "stop_hook_active": true}))
    }
}

pub fn settings(world: &World, file: &str) -> Value {
    serde_json::from_str(&world.read(file)).unwrap()
}

#[test]
fn each_agent_is_sent_back_in_its_own_form_until_the_work_is_done() {
    for (agent, decision, field) in [
        ("claude", json!("block"), "reason"),
        ("codex", json!("block"), "reason"),
        ("copilot", json!("block"), "reason"),
        ("cursor", json!(null), "followup_message"),
        ("gemini", json!("deny"), "reason"),
    ] {
        let hooked = Hooked::with_unmet_task(agent);
        let folder = &hooked.world.repo;
        let event = if agent == "cursor" { json!({"workspace_roots": [folder]}) } else { json!({"cwd": folder}) };
        let answer = hooked.send(&format!("\u{feff}{event}"));
        let (reason, stored) = (answer[field].as_str().unwrap(), hooked.world.stored());
        assert_eq!(answer["decision"], decision);
        assert!(reason.contains(UNMET) && reason.contains(&format!("show {}", stored["run"].as_str().unwrap())));
        assert_eq!(stored["entry_point"], "hook");

        hooked.world.write("src/calc.py", "def multiply(a, b):\n    return a * b\n");
        let answer = hooked.send(&event.to_string());
        assert!(answer[field].is_null() && answer["decision"].is_null(), "{answer}");
        hooked.world.run(&["verify", "T"]).exits(0);
    }
}

#[test]
fn an_agent_that_stops_in_an_inner_repository_or_a_new_working_tree_is_judged() {
    let hooked = Hooked::with_unmet_task("claude");
    let stop_in = |folder: &str| hooked.send(&json!({"cwd": hooked.world.repo.join(folder)}).to_string());
    hooked.world.git(&["init", "-q", "build/clone"]);
    sent_back(stop_in("build/clone"), UNMET);
    hooked.world.git(&["worktree", "add", "-q", "-b", "feature", "build/tree"]);
    sent_back(stop_in("build/tree"), UNMET);
    hooked.world.write("build/tree/src/calc.py", "def multiply(a, b):\n    return a * b\n");
    let_go(stop_in("build/tree"), "task T is COMPLETE");
    hooked.world.run_in("build/tree", &["judge"]).exits(0).says("T: ");
    hooked.world.git(&["worktree", "add", "-q", "build/older", "HEAD^"]);
    let_go(stop_in("build/older"), "task T belongs to the branch main");
}

#[test]
fn a_tree_is_paid_for_once_and_the_loop_ends() {
    for config in ["", "history: {enabled: false}"] {
        let hooked = Hooked::new("codex", &["--rounds", "2"], |world| world.set_config(config));
        hooked.world.model.script([failing(), failing()]);
        let prompted = || hooked.stop_with(json!({"session_id": "s1", "stop_hook_active": false}));
        sent_back(prompted(), "round 1 of 2");
        sent_back(prompted(), "gives no example");
        let_go(hooked.stop(), "NOT DONE");
        let_go(prompted(), "gives no example");
        sent_back(hooked.stop_with(json!({"session_id": "s2"})), "round 1 of 2");
        assert_eq!(hooked.world.model.requests().len(), 1);

        hooked.world.write("README.md", "More work, on a new prompt\n");
        sent_back(prompted(), "round 1 of 2");
        assert_eq!(hooked.world.model.requests().len(), 2);
    }
}

#[test]
fn a_failed_check_comes_with_its_command_and_a_bounded_redacted_output() {
    let config = "guards: {secrets: false, lint: false, test_command: 'seq 90000; cat ../leak; exit 1'}";
    let hooked = Hooked::new("claude", &[], |world| world.set_config(config));
    hooked.world.write("../leak", format!("\x1b[2J{KEY}\nexpected 3\n"));
    let answer = sent_back(hooked.stop(), "\n  $ seq 90000;");
    let reason = answer["reason"].as_str().unwrap();
    assert!(reason.len() < 8_000 && reason.contains("| expected 3"), "{reason}");
    assert!(!reason.contains(KEY) && !reason.contains('\x1b'), "{reason}");
}

#[test]
fn a_rewritten_test_sends_the_agent_back_and_then_reaches_the_user() {
    let test = |want| {
        format!(
            "import unittest\nimport one\n\nclass One(unittest.TestCase):\n    def test_one(self):\n        self.assertEqual(one.one(), {want})\n"
        )
    };
    let hooked = Hooked::new("claude", &["--rounds", "1"], |world| {
        world.set_config("guards: {secrets: false, lint: false, test_command: 'python3 -B -m unittest -v'}");
        world.set_criteria(&["the tests pass"]);
        world.write("one.py", "def one():\n    return 1\n");
        world.write("test_one.py", test(1));
        world.run(&["policy", "pin", "proven"]).exits(0);
        world.commit(&["."]);
    });
    hooked.world.write("one.py", "def one():\n    return 22\n");
    hooked.world.write("test_one.py", test(22));
    sent_back(hooked.stop(), "IN DOUBT (round 1 of 1):\n- Rule old-tests-pass");
    let_go(hooked.stop(), "is IN DOUBT, and the agent was let go");
}

#[test]
fn no_outage_or_bad_setting_holds_the_agent() {
    let hooked = Hooked::new("claude", &[], |_| {});
    let world = &hooked.world;
    world.model.script([http(401, r#"{"error": {"message": "wrong key"}}"#)]);
    let_go(hooked.stop(), "NO VERDICT");
    world.model.script([failing()]);
    sent_back(hooked.stop(), "round 1");
    let_go(hooked.send("{\"cwd\": "), "cannot read the agent's event");
    let_go(hooked.send(""), "not in a git repository");
    world.set_config("evaluator: {max_time: soon}");
    world.run(&["task", "create", "T", "Anew", "--force", UNMET]).exits(0);
    world.run(&["task", "start", "T"]).exits(0);
    let_go(hooked.stop(), "NOT JUDGED: .gitreins/config.yaml:2");

    // Gemini takes any exit above 1 for a refusal.
    let mut shell = world.program("/bin/sh");
    fed(world, shell.args(["-c", &hooked.command]).env("PATH", &world.home), "{}").exits(1);
}

#[test]
fn a_run_that_spent_and_got_no_verdict_is_not_repeated() {
    let hooked = Hooked::new("claude", &[], |_| {});
    hooked.world.model.script(vec![say("Looks fine."); 20]);
    let_go(hooked.stop(), "NO VERDICT");
    let paid = hooked.world.model.requests().len();
    let_go(hooked.stop(), "NO VERDICT");
    assert_eq!(hooked.world.model.requests().len(), paid);
}

#[test]
fn the_time_cap_is_the_lower_of_the_configs_and_the_hooks() {
    for (cap, source) in [("2h", "the hook's timeout"), ("5m", "evaluator.max_time in .gitreins/config.yaml:2")] {
        let hooked = Hooked::new("gemini", &[], |world| world.set_config(&format!("evaluator: {{max_time: {cap}}}")));
        hooked.world.model.script([passing()]);
        let_go(hooked.stop(), "is COMPLETE");
        let caps = &hooked.world.stored()["caps"];
        assert_eq!(caps["sources"]["max_time"], source);
        assert!((300_000..=480_000).contains(&caps["max_time_ms"].as_u64().unwrap()), "{caps}");
    }
}

#[test]
fn a_model_that_never_answers_does_not_outlast_the_hook() {
    let hooked = Hooked::new("claude", &[], |_| {});
    hooked.world.run(&["hook", "install", "claude", "--timeout", "2s"]).exits(0).says("has only 2s");
    hooked.world.model.script([hang()]);
    let_go(hooked.stop(), "gives the hook more time");
}

#[test]
fn editing_the_tasks_file_does_not_spare_the_agent() {
    let edits: [fn(String) -> String; 4] = [
        |tasks| tasks.replace("def multiply", "def add"),
        |tasks| tasks.replace("in_progress", "complete"),
        |_| "tasks: []\n".into(),
        |_| "tasks: [".into(),
    ];
    for edit in edits {
        let hooked = Hooked::with_unmet_task("claude");
        hooked.world.write(TASKS, edit(hooked.world.read(TASKS)));
        assert!(sent_back(hooked.stop(), UNMET)["systemMessage"].is_string());
    }
}

#[test]
fn commands_that_change_the_task_do_not_go_unnoticed() {
    let hooked = Hooked::with_unmet_task("claude");
    let world = &hooked.world;
    world.write(TASKS, world.read(TASKS).replace("def multiply", "def add"));
    world.run(&["task", "start", "T"]).exits(0);
    world.run(&["task", "create", "U", "Easy", "README.md exists"]).exits(0);
    world.run(&["task", "start", "U"]).exits(0);
    sent_back(hooked.stop(), UNMET);
    let judged = super::mcp::call(world, "--judge-only", "judge_evaluate", json!({"id": "T", "wait": true}));
    assert_eq!(judged["result"]["structuredContent"]["passed"], false, "{judged}");

    world.run(&["task", "create", "T", "Easier", "--force", "NEWS.md exists"]).exits(0);
    world.run(&["task", "start", "T"]).exits(0);
    let answer = sent_back(hooked.stop(), "NEWS.md exists");
    assert!(answer["systemMessage"].as_str().unwrap().contains("started again with other criteria"), "{answer}");
    world.run(&["task", "delete", "T"]).exits(0);
    let_go(hooked.stop(), "task T was deleted while it was NOT DONE");
    world.run(&["task", "complete", "U"]).exits(0);
    assert_eq!(hooked.stop(), json!({}));
}

#[test]
fn a_task_that_another_tool_starts_and_completes_is_judged_in_between() {
    let hooked = Hooked::with_unmet_task("claude");
    let world = &hooked.world;
    world.run(&["task", "delete", "T"]).exits(0);
    let set = |status| world.write(TASKS, format!("tasks:\n- {{id: U, criteria: [NEWS.md exists], status: {status}}}"));
    set("in_progress");
    sent_back(hooked.stop(), "NEWS.md exists");
    world.write("NEWS.md", "Sums\n");
    set("complete");
    let_go(hooked.stop(), "will not be judged again");
    assert_eq!(hooked.stop(), json!({}));
}

#[test]
fn a_stop_that_claims_no_end_or_has_its_own_hook_is_not_judged() {
    let hooked = Hooked::with_unmet_task("claude");
    assert_eq!(hooked.stop_with(json!({"permission_mode": "plan"})), json!({}));
    assert_eq!(hooked.stop_with(json!({"cursor_version": "3.0", "status": "aborted"})), json!({}));
    let from_cursor = json!({"cursor_version": "3.0", "status": "completed"});
    sent_back(hooked.stop_with(from_cursor.clone()), UNMET);
    hooked.world.run(&["hook", "install", "cursor"]).exits(0);
    assert_eq!(hooked.stop_with(from_cursor), json!({}));

    let from_vs_code = json!({"timestamp": "2026-03-01T10:00:00Z", "hook_event_name": "Stop"});
    assert_eq!(hooked.stop_with(from_vs_code.clone())["hookSpecificOutput"]["decision"], "block");
    hooked.world.run(&["hook", "install", "copilot"]).exits(0);
    assert_eq!(hooked.stop_with(from_vs_code), json!({}));
}

#[test]
fn a_plan_or_a_question_is_no_claim_unless_the_turn_changed_something() {
    let hooked = Hooked::with_unmet_task("codex");
    let prompt = || hooked.stop_with(json!({"hook_event_name": "UserPromptSubmit", "prompt": "Plan it"}));
    for (message, why) in [(json!(null), "only to have planned"), (json!("In which file?"), "only asked a question")] {
        prompt();
        let_go(hooked.stop_with(json!({"last_assistant_message": message})), why);
    }
    prompt();
    hooked.world.write("NEWS.md", "Products\n");
    sent_back(hooked.stop_with(json!({"last_assistant_message": "Anything else?"})), UNMET);
}

#[test]
fn a_task_belongs_to_its_branch_and_to_those_made_from_it() {
    let hooked = Hooked::new("claude", &[], |world| {
        world.set_criteria(&[UNMET]);
        world.git(&["commit", "-qam", "Add subtract"]);
        world.git(&["checkout", "-qb", "first"]);
    });
    let world = &hooked.world;
    world.git(&["checkout", "-qb", "child"]);
    sent_back(hooked.stop(), UNMET);
    world.git(&["branch", "-f", "main", "first"]);
    world.git(&["checkout", "-q", "main"]);
    world.git(&["checkout", "-qb", "second"]);
    let_go(hooked.stop(), "task T belongs to the branch first");
    assert_eq!(hooked.stop(), json!({}));
    world.run(&["judge"]).says("branch:second");
    world.run(&["task", "start", "T"]).exits(0);
    sent_back(hooked.stop(), UNMET);
}

#[test]
fn the_hook_waits_for_a_run_that_holds_its_task() {
    let hooked = Hooked::new("claude", &[], |_| {});
    let world = &hooked.world;
    world.model.script([hang(), failing()]);
    let holder = world.spawn(&["judge", "T"]);
    wait_until("the first run asks the model", || !world.model.requests().is_empty());
    std::thread::scope(|scope| {
        let stop = scope.spawn(|| hooked.stop());
        wait_until("the hook has begun", || world.repo.join(".git/gitreins-host/hook.lock").exists());
        holder.signal(rustix::process::Signal::TERM);
        holder.finish().exits(3);
        sent_back(stop.join().unwrap(), "gives no example");
    });
}

#[test]
fn an_agent_that_breaks_the_config_is_sent_back() {
    let hooked = Hooked::with_unmet_task("claude");
    hooked.world.write(".gitreins/config.yaml", "evaluator: {max_time: soon}");
    sent_back(hooked.stop(), "It cannot be judged: .gitreins/config.yaml:1");
}

#[test]
fn a_project_is_judged_under_a_home_folder_that_is_a_repository_with_the_hook() {
    let mut hooked = Hooked::with_unmet_task("claude");
    let home = hooked.world.repo.parent().unwrap().to_owned();
    hooked.world.git(&["init", "-q", ".."]);
    std::fs::rename(hooked.world.repo.join(".claude"), home.join(".claude")).unwrap();
    hooked.world.set_env("HOME", home);
    sent_back(hooked.stop_with(json!({})), UNMET);
}
