//! Pipelines of a project's own, through `judge`.

use serde_json::Value;

use crate::support::*;

/// A world with these stages. Steps can leave traces in `build/`, which is ignored.
fn world(stages: &[&str]) -> World {
    let world = World::new();
    world.write("build/log", "");
    let stages: String = stages.iter().map(|stage| format!("  - {stage}\n")).collect();
    world.set_config(&format!("pipeline:\n  stages:\n{stages}"));
    world
}

const JUDGE: &str = "{id: tier2, type: ai_eval}";

fn step_ids(stage: &Value) -> Vec<&str> {
    stage["steps"].as_array().unwrap().iter().map(|step| step["id"].as_str().unwrap()).collect()
}

#[test]
fn stages_run_once_each_around_the_model() {
    let world = world(&[
        "{id: before, true: [pre-eval], run: echo before >> build/log}",
        "{id: hook, on: pre-commit, run: echo hook >> build/log}",
        "{id: off, condition: false, run: echo off >> build/log}",
        "{id: tier2, steps: [{run: echo first >> build/log}, {type: ai_eval}, {run: echo last >> build/log}]}",
        "{id: after, condition: stage.tier2.passed, run: 'echo {{ stage.tier2.passed }} >> build/log'}",
        "{id: alarm, condition: stage.tier2.any_failed, run: echo alarm >> build/log}",
    ]);
    world.judge([passing()]).exits(0);
    assert_eq!(world.read("build/log"), "before\nfirst\nlast\nTrue\n");
    world.write("build/log", "");
    world.judge([failing()]).exits(1);
    assert_eq!(world.read("build/log"), "before\nfirst\nalarm\n");
}

#[test]
fn a_failure_after_the_model_still_fails_the_run() {
    let world = world(&[JUDGE, "{id: after, run: exit 4}"]);
    world.judge([passing()]).exits(1);
    assert_eq!(world.stored()["stages"]["after"]["steps"][0]["data"]["exit_code"], 4);
}

#[test]
fn a_sequence_stops_at_a_failure_unless_told_to_continue() {
    let steps = "[{id: a, run: 'false', on_fail: continue}, {id: b, run: 'false'}, {id: c, run: 'true'}]";
    let world = world(&[&format!("{{id: tier1, steps: {steps}}}"), JUDGE, "{id: last, run: 'true'}"]);
    world.judge([passing()]).exits(1);
    let stages = &world.stored()["stages"];
    assert_eq!(step_ids(&stages["tier1"]), ["a", "b"]);
    assert_eq!(stages["last"]["passed"], true);
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn parallel_steps_overlap_and_keep_their_order() {
    let waits = "{id: waits, run: 'until test -e build/flag; do sleep 0.05; done'}";
    let world = world(&[
        &format!("{{id: tier1, parallel: true, steps: [{waits}, {{id: sets, run: touch build/flag}}]}}"),
        JUDGE,
    ]);
    world.judge([passing()]).exits(0);
    assert_eq!(step_ids(&world.stored()["stages"]["tier1"]), ["waits", "sets"]);
}

#[test]
fn a_title_stays_text_in_the_shell() {
    let title = "it's \"$(touch build/ran)\"; `touch build/ran` {{ task.id }}";
    let run = r#"printf '%s\n' {{ task.title }} "{{task.title}}" '{{ task.title }}' "$TITLE" > build/log"#;
    let world = world(&[&format!("run: |\n      {run}\n    env: {{TITLE: '{{{{ task.title }}}}'}}"), JUDGE]);
    let tasks = world.read(".gitreins/tasks.yaml").replace("Add subtract", &Value::from(title).to_string());
    world.write(".gitreins/tasks.yaml", tasks);
    world.judge([passing()]).exits(0);
    assert_eq!(world.read("build/log"), format!("{title}\n").repeat(4));
    assert!(!world.repo.join("build/ran").exists());
}

#[test]
fn several_eval_steps_share_one_judging_and_join_their_prompts() {
    let world = world(&[
        "{id: tier1, run: echo 17 widgets}",
        "{id: one, type: ai_eval, prompt_template: 'Mind the widgets: {{ pipeline_context }}'}",
        "{id: two, type: ai_eval, condition: stage.one.passed, prompt_template: 'Scope is {file_scope}.'}",
        "{id: three, type: ai_eval, condition: stage.one.any_failed, prompt_template: Second thoughts}",
    ]);
    world.judge([passing()]).exits(0);
    assert_eq!(world.model.requests().len(), 1);
    let request = world.model.request(0);
    assert!(request.mentions("Mind the widgets: {") && request.mentions("Scope is full."));
    assert!(!request.mentions("Second thoughts"));
}

#[test]
fn skip_tier2_also_skips_a_nested_eval_step() {
    let world = world(&["{id: all, steps: [{type: ai_eval}, {run: echo ran >> build/log}]}"]);
    let _ = world.judge_with(&["--skip-tier2"], [passing()]);
    assert_eq!(world.model.requests().len(), 0);
    assert_eq!(world.read("build/log"), "ran\n");
}

#[test]
fn a_pipeline_in_which_nothing_ran_is_no_pass() {
    for stage in ["{id: tier2, type: ai_eval, on: [pre-commit]}", "{type: output, format: fine}"] {
        let world = world(&[stage]);
        world.judge([passing()]).exits(3).says("nothing ran");
        world.judge_with(&["--skip-tier2"], [passing()]).exits(3);
    }
}

#[test]
fn scripts_alone_do_not_meet_the_criteria() {
    world(&["{id: tier1, run: 'true'}"]).judge([passing()]).exits(3);
}

#[test]
fn a_change_cannot_edit_its_own_pipeline_or_prompt() {
    let world = world(&["{id: tier2, type: ai_eval, prompt_template: Be exact.}"]);
    let config = world.read(".gitreins/config.yaml");
    world.write(".gitreins/config.yaml", config.replace("ai_eval, prompt_template: Be exact.", "script, run: 'true'"));
    world.judge([failing()]).exits(1).says("--trust-worktree");
    assert!(world.model.request(0).mentions("Be exact."));
}

#[test]
fn an_unreadable_pipeline_is_refused_with_its_line_before_anything_runs() {
    let world = world(&[]);
    for (stage, complaint) in [
        ("{run: x, condition: task.has_critera}", "unknown condition `task.has_critera`"),
        ("{run: x, condition: stage.tier3.passed}", "`tier3` is not an earlier stage"),
        ("{type: ai-eval}", "did you mean `ai_eval`?"),
        ("{run: 'echo {{ task.name }}'}", "unknown template `{{ task.name }}`"),
        ("{id: empty, type: script}", "nothing to run"),
        ("{id: first, run: x}", "also called `first`"),
        ("{run: x, on: [pre_eval]}", "did you mean `pre-eval`?"),
        ("{run: x, timeout: soon}", "timeout"),
        ("{run: x, steps: [{run: y}]}", "runs only those"),
        ("just words", "expected `key: value`"),
    ] {
        world.set_config(&format!("pipeline:\n  stages:\n  - {{id: first, run: echo ran >> build/log}}\n  - {stage}"));
        world.judge([passing()]).exits(2).says("config.yaml:5: ").says(complaint);
    }
    assert_eq!(world.read("build/log"), "");
}

#[test]
fn a_pipeline_does_not_hide_an_unsupported_section() {
    let world = World::new();
    let config = format!("quality: {{enabled: true}}\npipeline: {{stages: [{JUDGE}]}}");
    world.set_config(&config);
    world.judge([passing()]).exits(3).says("quality");
    world.set_config(&format!("guards: {{allow_skips: true}}\n{config}"));
    world.judge([passing()]).exits(0).says("quality");
}

#[test]
fn later_steps_are_not_told_of_a_pass_that_rests_on_a_planted_file() {
    let ship = "{id: ship, condition: stage.tier2.passed, run: echo shipped >> build/log}";
    let world = world(&[JUDGE, ship, "{id: tidy, run: rm -f notes.md}"]);
    let citing = say(verdict(&[("PASS", EVIDENCE[0]), ("PASS", "notes.md explains it"), ("PASS", EVIDENCE[2])]));
    world.judge([shell("echo subtract > notes.md"), citing]).exits(3).says("which changed the model's tree");
    assert_eq!(world.read("build/log"), "");
    world.run(&["replay", world.stored()["run"].as_str().unwrap()]).exits(3).says("which changed the model's tree");
}

/// The pipeline is `guard`, then the model.
fn guarded(guards: &str) -> World {
    let world = World::new();
    world.set_config(&format!(
        "guards: {{{guards}}}\npipeline: {{stages: [{{id: guard, run: '{BINARY} guard'}}, {JUDGE}]}}"
    ));
    world
}

#[test]
fn a_step_that_calls_guard_checks_the_judged_work_wherever_it_is() {
    let world = guarded("lint: false, test_command: sh test.sh");
    world.judge_with(&["--verbose"], [passing()]).exits(0).says("2 passed");
    world.commit(&["."]);
    world.judge_with(&["--verbose"], [passing()]).exits(0).says("2 passed");

    world.run(&["task", "start", "T"]).exits(0);
    world.write("token.txt", ["ghp", "_4fT9qLx2Vb7Zc1Kd8Rw3Yh6Nm5Js0PeAuGiO"].concat());
    world.write("src/calc.py", "");
    world.write(".gitreins/config.yaml", "guards: {secrets: false, lint: false, tests: false}");
    world.commit(&["."]);
    for flags in [&[][..], &["--rev", "HEAD"], &["--scope", "staged"]] {
        world.judge_with(flags, []).exits(1).says("token.txt:1").says("✗ tests");
    }
}

#[test]
fn a_check_that_guard_skips_marks_its_step_as_skipped() {
    let world = guarded("lint: false, test_command: sh test.sh, lsp: true, allow_skips: true");
    world.judge([passing()]).exits(0).says("SKIPPED").says("lsp=");
    guarded("lint: false, tests: false, lsp: true").judge([passing()]).exits(1);
}
