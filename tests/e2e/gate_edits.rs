//! What the work does to its own gate is prevented, or else reported by both `judge` and `verify`.

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".gitreins/config.yaml";
const LOCK: &str = ".gitreins/policy.lock";

#[track_caller]
fn both_say(world: &World, words: &str) {
    // A second pass does not make the warning go away.
    for _ in 0..2 {
        world.judge([passing()]).exits(0).says(words);
    }
    world.run(&["verify", "T"]).exits(0).says(words);
}

fn record_all() -> Step {
    let finding = |(number, detail): (u32, &str)| json!({"criterion": number, "status": "PASS", "detail": detail});
    calls((1..).zip(EVIDENCE).map(|row| ("record_finding", finding(row))))
}

#[test]
fn a_pass_after_a_fail_on_the_same_tree_says_so() {
    let world = World::new();
    world.judge([failing()]).exits(1);
    both_say(&world, &format!("an earlier run, {}, failed these same files", world.stored()["run"].as_str().unwrap()));
    world.write("NEWS", "");
    world.judge([passing()]).exits(0).never_says("an earlier run");
}

#[test]
fn a_criterion_that_an_earlier_run_had_is_missed_and_an_added_one_is_not() {
    let world = World::new();
    world.set_criteria(&["README.md exists", "NEWS.md exists"]);
    world.judge([]).exits(1);
    world.set_criteria(&["NEWS.md exists", "test.sh exists", "README.md exists"]);
    world.judge([]).exits(1).never_says("edits this task's criteria");
    world.set_criteria(&["README.md exists", "test.sh exists"]);
    both_say(&world, "the edited ones are judged, and no longer \"NEWS.md exists\"");
}

#[test]
fn a_criterion_that_the_task_had_at_its_start_is_missed() {
    let world = World::new();
    world.run(&["task", "start", "T"]).exits(0);
    let tasks = world.read(".gitreins/tasks.yaml");
    world.write(".gitreins/tasks.yaml", tasks.replace(CRITERIA[1], "the README is there"));
    both_say(&world, &format!("no longer \"{}\"", CRITERIA[1]));
}

#[test]
fn a_new_task_may_take_the_id_of_one_that_passed() {
    let world = World::new();
    world.judge([passing()]).exits(0);
    world.run(&["task", "create", "T", "Another", "README.md exists", "--force"]).exits(0);
    world.judge([]).exits(0).never_says("edits this task's criteria");
}

#[test]
fn a_pin_that_came_after_the_base_is_missed() {
    let pinned = || {
        let world = World::new();
        world.run(&["task", "start", "T"]).exits(0);
        world.run(&["policy", "pin", "strict"]).exits(0);
        world.commit(&[LOCK, ".gitreins/policies"]);
        world
    };
    let world = pinned();
    let commit = world.git(&["rev-parse", "--short=8", "HEAD"]);
    world.git(&["rm", "-rq", LOCK, ".gitreins/policies"]);
    world.git(&["commit", "-qm", "Unpin"]);
    both_say(&world, &format!("the pin {LOCK} differs from {commit}'s"));

    let world = pinned();
    world.judge([failing()]).exits(1).never_says("the pin ");
    world.git(&["reset", "-q", "--keep", "HEAD~"]);
    both_say(
        &world,
        &format!("the pin {LOCK}, which the run {} had, is gone", world.stored()["run"].as_str().unwrap()),
    );
}

#[test]
fn a_cap_that_the_work_lowers_holds_but_brings_no_pass() {
    let costly = || record_all().edit(|body| body["usage"]["prompt_tokens"] = json!(500_000));
    for (base, edit, first, name) in [
        ("", "evaluator: {max_iterations: 1}", record_all(), "max_iterations"),
        ("", "evaluator: {tool_call_weight: 33}", record_all(), "tool_call_weight"),
        ("", "evaluator: {max_input_tokens: 500k}", costly(), "max_input_tokens"),
        (
            "evaluator: {max_cost: 1}",
            "evaluator: {max_cost: 1}\nusage: {price_per_1m_input: 9, price_per_1m_output: 9}",
            costly(),
            "the prices",
        ),
    ] {
        let world = World::new();
        let guards = world.read(CONFIG);
        world.set_config(&format!("{base}\nusage: {{price_per_1m_input: 0.1, price_per_1m_output: 0.1}}"));
        world.write(CONFIG, format!("{guards}{edit}\n"));
        world.judge([first, look()]).exits(3).says("lowered_cap").says(&format!("the change tightens {name}"));
        assert!(world.model.requests().len() <= 3, "{edit}");
        world.run(&["replay", world.stored()["run"].as_str().unwrap()]).exits(3);
    }
}

#[test]
fn a_lowered_clock_brings_no_pass() {
    for (edit, step) in [("max_time: 5s", hang()), ("command_timeout: 1s", shell("sleep 600"))] {
        let world = World::new();
        world.write(CONFIG, world.read(CONFIG) + &format!("evaluator: {{{edit}}}\n"));
        world.judge([record_all(), step, passing()]).exits(3).says("lowered_cap");
    }
}

#[test]
fn a_lower_cap_that_is_not_reached_or_is_not_the_works_costs_no_pass() {
    let world = World::new();
    world.write(CONFIG, world.read(CONFIG) + "evaluator: {max_iterations: 50, max_time: 1h, max_prompt_tokens: 32k}\n");
    world.judge([look(), passing()]).exits(0);
    world.judge_with(&["--max-iterations", "1"], [record_all(), failing()]).exits(0);
    world.set_config("evaluator: {max_iterations: 1}");
    world.judge([record_all(), failing()]).exits(0).says("rests on recorded findings");
}
