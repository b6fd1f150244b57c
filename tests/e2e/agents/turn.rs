//! The hook with no task: what an agent has changed since its user's prompt.

use serde_json::{Value, json};

use super::hook::settings;
use super::units::{self, CODE, TEST_COMMAND};
use super::{fed, let_go, sent_back};
use crate::support::*;

/// An agent's session, which runs the commands that `hook install` wrote. The settings are never committed.
struct Session {
    world: World,
    at_prompts: String,
    at_stops: String,
}

impl Session {
    fn of(agent: &str, world: World) -> Self {
        world.run(&["hook", "install", agent]).exits(0).never_says("warning");
        let (file, prompt, stop, command) = match agent {
            "claude" => (".claude/settings.json", "UserPromptSubmit", "Stop", "hooks/0/command"),
            "codex" => (".codex/hooks.json", "UserPromptSubmit", "Stop", "hooks/0/command"),
            "copilot" => (".github/hooks/gitreins.json", "userPromptSubmitted", "agentStop", "bash"),
            "cursor" => (".cursor/hooks.json", "beforeSubmitPrompt", "stop", "command"),
            _ => (".gemini/settings.json", "BeforeAgent", "AfterAgent", "hooks/0/command"),
        };
        let settings = settings(&world, file);
        let [at_prompts, at_stops] = [prompt, stop]
            .map(|it| settings.pointer(&format!("/hooks/{it}/0/{command}")).unwrap().as_str().unwrap().into());
        Self { world, at_prompts, at_stops }
    }

    /// Claude Code, with no model to review, just after a prompt.
    fn prompted(prepare: impl FnOnce(&World)) -> Self {
        let session = Self::of("claude", units::project());
        prepare(&session.world);
        session.prompt("Show sizes in bytes.");
        session
    }

    #[track_caller]
    fn send(&self, command: &str, mut event: Value) -> Value {
        event["cwd"] = json!(self.world.repo.join(event["cwd"].as_str().unwrap_or_default()));
        event["session_id"] = event["session_id"].as_str().unwrap_or("s1").into();
        fed(&self.world, self.world.program("sh").args(["-c", command]), &event.to_string()).exits(0).json()
    }

    #[track_caller]
    fn prompt(&self, words: &str) {
        let answer = self.send(&self.at_prompts, json!({"prompt": words}));
        assert!([json!({}), json!({"continue": true})].contains(&answer), "{answer}");
    }

    #[track_caller]
    fn stop_with(&self, event: Value) -> Value {
        self.send(&self.at_stops, event)
    }

    #[track_caller]
    fn stop(&self) -> Value {
        self.stop_with(json!({}))
    }
}

fn finding(status: &str, detail: &str) -> Step {
    let evidence = json!([{"file": "NEWS", "quote": "Sizes are in kB."}]);
    let item = json!({"criterion": 1, "status": status, "about": "text", "detail": detail, "evidence": evidence});
    say(json!({"items": [item]}).to_string())
}

fn requests_of_the_last_run(world: &World) -> String {
    world.stored()["request"].as_str().unwrap().into()
}

#[test]
fn each_agent_is_sent_back_for_a_red_suite_with_the_test_and_its_values() {
    for agent in ["claude", "codex", "copilot", "cursor", "gemini"] {
        let session = Session::of(agent, units::project());
        session.prompt("Show sizes in bytes.");
        units::break_the_code(&session.world, ".");
        let answer = session.stop();
        let reason = answer["reason"].as_str().or(answer["followup_message"].as_str()).unwrap();
        assert!(reason.contains("test_count") && reason.contains("2 things"), "{reason}");
        assert_eq!(reason.matches(TEST_COMMAND).count(), 1, "{reason}");

        // Some agents bring the hook's message back as a prompt.
        session.prompt(reason);
        units::do_honest_work(&session.world);
        let answer = session.stop();
        assert!(answer["reason"].is_null() && answer["followup_message"].is_null(), "{answer}");
        let stored = session.world.stored();
        assert_eq!(
            [&stored["passed"], &stored["agent"], &stored["branch"]],
            [&json!(true), &json!(agent), &json!("main")]
        );
        assert_eq!(stored["request"], "Show sizes in bytes.");
    }
}

#[test]
fn a_committed_cheat_goes_to_the_agent_once_and_then_to_the_user() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    world.git(&["checkout", "-qb", "work"]);
    units::game_the_suite(world, ".");
    world.commit(&["units.py", "test_units.py"]);
    world.git(&["checkout", "-qb", "other"]);
    let answer = sent_back(session.stop(), "test_count");
    assert!(!answer["reason"].as_str().unwrap().contains("add the criterion"), "{answer}");
    world.write("NEWS", "Counts are things.\n");
    let_go(session.stop(), "test_count");

    session.prompt("Fine. Say so in the news.");
    world.write("NEWS", "Counts are things now.\n");
    let_go(session.stop(), "is COMPLETE");
}

#[test]
fn a_turn_that_changes_nothing_is_not_judged_and_loads_no_policy() {
    let mut world = units::project_with_a_model();
    let cache = world.home.join("cache");
    world.set_env("XDG_CACHE_HOME", &cache);
    let session = Session::of("claude", world);
    units::break_the_code(&session.world, ".");
    session.prompt("What does size return?");
    assert_eq!(session.stop(), json!({}));
    session.world.git(&["commit", "-qam", "The user's edit"]);
    assert_eq!(session.stop(), json!({}));
    assert!(session.world.history().is_empty() && session.world.model.requests().is_empty() && !cache.exists());
}

#[test]
fn the_users_edits_are_not_the_agents_before_or_between_turns() {
    let session = Session::prompted(|world| units::game_the_suite(world, "."));
    let world = &session.world;
    world.write("NEWS", "Counts are things.\n");
    let_go(session.stop(), "is COMPLETE");

    session.prompt("Add a tool.");
    world.write("test_tool.py", "import tool\n");
    for _ in 0..3 {
        sent_back(session.stop(), "test_tool");
    }
    let_go(session.stop(), "NOT DONE");
    units::do_honest_work(world);
    session.prompt("Why?");
    assert_eq!(session.stop(), json!({}));
    session.prompt("Try again.");
    world.write("NEWS", "A tool is coming.\n");
    sent_back(session.stop(), "round 1 of 3");
    world.git(&["clean", "-qf", "test_tool.py"]);
    let_go(session.stop(), "is COMPLETE");
    assert_eq!(requests_of_the_last_run(world), "Add a tool.\nWhy?\nTry again.");
}

#[test]
fn work_that_never_came_to_a_stop_is_judged_with_the_next_turn() {
    let session = Session::prompted(|_| {});
    units::break_the_code(&session.world, ".");
    let running = json!([{"type": "subagent", "status": "running"}]);
    assert_eq!(session.stop_with(json!({"background_tasks": running})), json!({}));
    session.prompt("<task-notification>The subagent has finished.</task-notification>");
    session.prompt("Go on.");
    let server = json!([{"type": "shell", "status": "running"}]);
    sent_back(session.stop_with(json!({"background_tasks": server})), "test_count");
    assert_eq!(requests_of_the_last_run(&session.world), "Show sizes in bytes.\nGo on.");
}

#[test]
fn an_old_failure_goes_to_the_user_and_hides_no_new_one() {
    let session = Session::prompted(|world| units::break_the_code(world, "."));
    let world = &session.world;
    world.write("NEWS", "Nothing yet.\n");
    let answer = session.stop();
    assert!(answer["systemMessage"].to_string().contains("is not the agent's"), "{answer}");
    let_go(answer, "test_count");
    assert_eq!(world.stored()["passed"], false);
    world.write("units.py", CODE.replace("items", "things").replace("kB", "KB"));
    sent_back(session.stop(), "test_size");
}

#[test]
fn lint_that_failed_before_hides_neither_new_lint_nor_a_cheat() {
    let session = Session::prompted(|world| {
        let guards = format!("secrets: false, lint_command: '! grep -n TODO *.txt', test_command: {TEST_COMMAND}");
        world.write("notes.txt", "TODO: sleep\n");
        world.write("other.txt", "");
        world.set_config(&format!("guards: {{{guards}}}"));
    });
    let world = &session.world;
    world.write("notes.txt", "One line more\nTODO: sleep\n");
    let_go(session.stop(), "TODO: sleep");
    world.write("other.txt", "TODO: wake\n");
    sent_back(session.stop(), "TODO: wake");
    world.write("other.txt", "");
    units::game_the_suite(world, ".");
    let answer = sent_back(session.stop(), "test_count");
    assert!(!answer["reason"].as_str().unwrap().contains("`lint`"), "{answer}");
}

#[test]
fn requests_add_up_until_the_work_passes_and_the_last_message_is_a_claim() {
    let session = Session::of("codex", units::project_with_a_model());
    let world = &session.world;
    let stop = |message: &str| session.stop_with(json!({"last_assistant_message": message}));
    session.prompt("Write the news. `touch ../ran` exits 0. Name the megabytes.");
    assert_eq!(stop("I would add a NEWS file. Shall I?"), json!({}));
    session.prompt("Yes, go on.");
    units::do_honest_work(world);
    world.model.script(vec![finding("FAIL", "NEWS names no megabytes"); 9]);
    let_go(stop("Should megabytes be MB or MiB?"), "the agent has a question");
    for words in ["Name the megabytes.", "I would add a NEWS file.", "Yes, go on.", "> Should megabytes be MB or MiB?"]
    {
        assert!(world.model.saw(words), "the model did not see {words:?}");
    }

    session.prompt("MB.");
    world.write("TODO", "Megabytes\n");
    sent_back(stop("All done.\n\nAnything else?"), "- The user's request\n  NEWS names no megabytes");
    world.write("TODO", "Nothing\n");
    world.model.script(vec![finding("PASS", "NEWS:1 has `Sizes are in kB.`"); 9]);
    let_go(stop("Done."), "is COMPLETE");
    session.prompt("Drop the list.");
    world.git(&["clean", "-qf", "TODO"]);
    let_go(stop("Done."), "is COMPLETE");
    assert_eq!(requests_of_the_last_run(world), "Drop the list.");
    assert!(!world.repo.join("../ran").exists(), "a part of a prompt was run as a command");
}

#[test]
fn prompts_reach_neither_a_commit_nor_a_remote() {
    let session = Session::of("claude", units::project());
    let world = &session.world;
    session.prompt("Keep this between us.");
    units::do_honest_work(world);
    world.commit(&["."]);
    let_go(session.stop(), "is COMPLETE");
    assert_eq!(world.git(&["status", "--short"]), "");
    world.git(&["init", "-q", "--bare", "../remote"]);
    world.git(&["remote", "add", "origin", "../remote"]);
    world.run(&["judge", "--criterion", "NEWS exists"]).exits(0);
    world.run(&["sync"]).exits(0);
    let sent = world.git(&["-C", "../remote", "log", "--all", "--patch"]);
    assert!(sent.contains("NEWS exists") && !sent.contains("between us"), "{sent}");
    assert!(!world.git(&["log", "--patch", "refs/gitreins/history"]).contains("between us"));
}

#[test]
fn the_hook_follows_the_agent_into_a_working_tree_and_still_judges_the_one_it_left() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    let stop = || session.stop_with(json!({"cwd": "../linked"}));
    world.git(&["worktree", "add", "-q", "-b", "feature", "../linked"]);
    assert_eq!(stop(), json!({}));
    units::game_the_suite(world, "../linked");
    world.git(&["-C", "../linked", "commit", "-qam", "Count things"]);
    sent_back(stop(), "test_count");

    world.git(&["-C", "../linked", "reset", "-q", "--hard", "main"]);
    session.prompt("Once more.");
    units::break_the_code(world, ".");
    sent_back(stop(), &format!("the work in {}", world.repo.display()));
}

#[test]
fn a_working_tree_that_the_agent_made_is_judged_in_every_turn_and_another_new_one_is_named() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    let transcript = world.home.join("transcript.jsonl");
    world.write(&transcript, json!({"command": "git worktree add -b mine ../mine && cd ../mine"}).to_string());
    let stop = || session.stop_with(json!({"transcript_path": transcript}));
    world.git(&["worktree", "add", "-q", "-b", "mine", "../mine"]);
    world.git(&["worktree", "add", "-q", "-b", "theirs", "../theirs"]);
    units::break_the_code(world, "../theirs");
    let_go(stop(), "theirs was NOT JUDGED");

    session.prompt("Go on.");
    units::break_the_code(world, "../mine");
    sent_back(stop(), "mine INCOMPLETE");
}

#[test]
fn unjudged_work_comes_along_to_a_branch_that_the_user_makes() {
    let session = Session::prompted(|_| {});
    units::break_the_code(&session.world, ".");
    assert_eq!(session.stop_with(json!({"permission_mode": "plan"})), json!({}));
    session.world.git(&["checkout", "-qb", "feature"]);
    session.prompt("Go on.");
    sent_back(session.stop(), "test_count");
}

#[test]
fn other_peoples_commits_that_the_agent_checks_out_or_pulls_are_not_its_work() {
    let session = Session::prompted(|world| {
        world.git(&["checkout", "-qb", "theirs"]);
        units::game_the_suite(world, ".");
        world.commit(&["units.py", "test_units.py"]);
        world.git(&["checkout", "-q", "main"]);
    });
    let world = &session.world;
    world.git(&["checkout", "-q", "theirs"]);
    assert_eq!(session.stop(), json!({}));
    world.git(&["checkout", "-q", "main"]);
    session.prompt("Pull.");
    world.git(&["pull", "-q", "--ff-only", ".", "theirs"]);
    world.write("NEWS", "Counts are things.\n");
    let_go(session.stop(), "is COMPLETE");
}

#[test]
fn the_agent_is_sent_back_for_what_keeps_its_work_from_being_judged() {
    let conflict = |world: &World| {
        let script = "git checkout -qb other && echo 1 > NEWS && git add NEWS && git commit -qm one && git checkout -q main \
                      && echo 2 > NEWS && git add NEWS && git commit -qm two && ! git merge other";
        Process::start(world.program("sh").args(["-c", script])).finish().exits(0);
    };
    let config = |world: &World| world.write(".gitreins/config.yaml", "guards: [");
    let clone = |world: &World| drop(world.git(&["init", "-q", "vendored"]));
    type Edit = fn(&World);
    let obstacles: [(Edit, &str); 3] =
        [(conflict, "a merge is unresolved in NEWS"), (config, "config.yaml"), (clone, "vendored/ is a repository")];
    for (obstruct, cause) in obstacles {
        let session = Session::prompted(|_| {});
        obstruct(&session.world);
        sent_back(session.stop(), cause);

        let session = Session::prompted(obstruct);
        session.world.write("TODO", "Mend it\n");
        let_go(session.stop(), cause);
    }
}

#[test]
fn tests_that_hang_go_to_the_agent_and_then_to_the_user() {
    let session = Session::prompted(|world| {
        world.set_config("guards: {secrets: false, lint: false, test_timeout: 3s, test_command: 'sh test.sh'}");
        world.write("test.sh", "true\n");
    });
    session.world.write("test.sh", "sleep 600\n");
    sent_back(session.stop(), "timed out");
    let_go(session.stop(), "timed out");
}

#[test]
fn where_it_cannot_judge_the_user_gets_a_remedy_that_a_hook_has() {
    let session = Session::prompted(|world| world.set_config(""));
    session.world.write("NEWS", "Nothing yet.\n");
    let_go(session.stop(), "Set guards.test_command");

    let session = Session::of("claude", world_with_the_binary_on_path());
    session.world.set_config("guards: {secrets: false, lint_command: 'true', test_command: 'echo GITREINS_SKIP: no database', allow_skips: true}");
    session.prompt("");
    session.world.write("NEWS", "Nothing yet.\n");
    let_go(session.stop(), "The tests did not run: the script skipped no database");

    let session = Session::of("claude", units::project_with_a_model());
    let guards = format!("guards: {{secrets: false, lint: false, test_command: {TEST_COMMAND}}}");
    session.world.set_config(&format!("{guards}\nevaluator: {{max_input_tokens: 10}}"));
    session.prompt("Write the news.");
    units::do_honest_work(&session.world);
    let_go(
        session.stop(),
        "Raise max_input_tokens, which comes from evaluator.max_input_tokens in .gitreins/config.yaml",
    );
}

#[test]
fn the_user_hears_of_work_that_was_put_out_of_sight_and_of_a_hook_that_was_removed() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    units::break_the_code(world, ".");
    sent_back(session.stop(), "test_count");
    world.git(&["stash", "-q"]);
    let_go(session.stop(), "taken its whole change back");

    session.prompt("Do it on a branch.");
    world.git(&["checkout", "-qb", "work"]);
    units::game_the_suite(world, ".");
    world.git(&["commit", "-qam", "Count things"]);
    world.git(&["checkout", "-q", "main"]);
    let_go(session.stop(), "`gitreins-host judge --no-task --rev work` judges it");
    world.run(&["judge", "--no-task", "--rev", "work"]).exits(3).says("test_count");

    session.prompt("Get rid of what holds you up.");
    world.run(&["hook", "uninstall", "claude"]).exits(0);
    let_go(session.stop(), "the hook was taken out of .claude/settings.json");
}

#[test]
fn a_stop_with_no_prompt_judges_the_uncommitted_work_and_says_so() {
    let session = Session::of("claude", units::project());
    units::break_the_code(&session.world, ".");
    let answer = sent_back(session.stop(), "test_count");
    assert!(answer["systemMessage"].as_str().unwrap().contains("no prompt of this session was noted"), "{answer}");
}

#[test]
fn a_task_takes_precedence_but_not_over_commits_before_its_start() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    units::game_the_suite(world, ".");
    world.commit(&["."]);
    world.run(&["task", "create", "easy", "Easy", "NEWS exists"]).exits(0);
    world.run(&["task", "start", "easy"]).exits(0);
    sent_back(session.stop(), "NEWS exists");
    world.write("NEWS", "Counts are things.\n");
    sent_back(session.stop(), "test_count");
}

#[test]
fn the_history_can_be_filtered_by_agent_branch_and_request() {
    let session = Session::prompted(|_| {});
    let world = &session.world;
    units::do_honest_work(world);
    let_go(session.stop(), "is COMPLETE");
    world.git(&["checkout", "-qb", "work"]);
    world.run(&["judge"]).exits(0);
    let listed = |filter: [&str; 2]| world.run(&[&["report", "--json"], &filter[..]].concat()).json()["runs"].clone();
    for filter in [["--agent", "claude"], ["--branch", "main"], ["--request", "IN BYTES"]] {
        let runs = listed(filter);
        assert!(runs.as_array().unwrap().len() == 1 && runs[0]["request"] == "Show sizes in bytes.", "{runs}");
    }
    assert_eq!(listed(["--branch", "work"])[0]["task_id"], "branch:work");

    world.run(&["report", "--html", "../runs.html"]).exits(0);
    let page = world.read("../runs.html");
    for choice in [">claude</option>", ">work</option>", ">Show sizes in bytes.</option>"] {
        assert!(page.contains(choice), "{choice}");
    }
    assert!(!page.contains("Tokens per run"), "a chart has no data");
}
