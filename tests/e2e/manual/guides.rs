//! Each guide, with its commands, files and expected output taken from its page.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::guide::Guide;
use super::{blocks, fenced, read};
use crate::replay::{honest, newest};
use crate::rollout::{build_of, start_registry};
use crate::support::*;

/// Stands in for an agent that runs the hooks in its settings, does `~/work` in between, and prints why it is sent back.
const AGENT: &str = r#"#!/usr/bin/env python3
import json, subprocess, sys
def hook(event, **fields):
    command = json.load(open(".claude/settings.json"))["hooks"][event][0]["hooks"][0]["command"]
    return json.loads(subprocess.check_output(command, shell=True, input=json.dumps(fields).encode()))
hook("UserPromptSubmit", prompt=" ".join(sys.argv[1:]))
subprocess.check_call("sh ~/work", shell=True)
print(hook("Stop").get("reason", "It may stop"))
"#;

fn world_without_a_model() -> World {
    let mut world = world_with_the_binary_on_path();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world
}

fn quick_start(world: &World) -> Outcome {
    Process::start(world.program(checkout().join("examples/quickstart/run")).env("GITREINS_HOST", BINARY)).finish()
}

#[test]
fn the_quick_start_prints_what_the_readme_shows() {
    let said = quick_start(&world_without_a_model());
    said.exits(0).says("COMPLETE: 2 of 2").says("--policy ../strict.wasm").says("Set GITREINS_LLM_BASE_URL");
    let readme = read("README.md");
    let shown = blocks(&readme).into_iter().find(|block| block.language == "text").unwrap().lines;
    assert!(shown.contains("DOUBT"), "the README leads with no doubt");
    shown.lines().flat_map(|line| line.split('…')).fold(said.stdout.as_str(), |rest, part| {
        rest.split_once(part.trim()).unwrap_or_else(|| panic!("expected {part:?} next in:\n{said}")).1
    });
}

#[test]
fn the_quick_start_judges_free_text_when_a_model_is_set() {
    let world = World::new();
    world.model.script([say(verdict(&[("PASS", "slug.sh:2 has `tr ' ' '-'`")]))]);
    quick_start(&world).exits(0).says("COMPLETE: 1 of 1");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn gate_an_agent() {
    let setup = fenced("gate-an-agent.md", "sh").remove(0);
    assert!(setup.lines().count() == 3 && !setup.contains("&&"), "the set-up takes more than two commands");
    let world = crate::agents::units::project();
    let agent = world.home.join("agent");
    world.write(&agent, AGENT);
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o755)).unwrap();

    let mut guide = Guide::open("docs/gate-an-agent.md");
    guide.fill(setup.lines().next().unwrap(), "gitreins-host --version");
    guide.fill("{ claude ", "{ ~/agent ");
    world.write(world.home.join("work"), "sed -i s/items/things/ units.py test_units.py");
    assert!(guide.follow(&world).contains("test_count"));
    world.git(&["commit", "-qam", "Count things"]);
    world.write(world.home.join("work"), "");
    guide.follow(&world);
    world.write("slug.py", "def slug(text):\n    return text.lower()\n");
    Process::start(&mut world.program(&agent)).finish().exits(0).says("It may stop");
    guide.finish(&world);
    assert_eq!(world.run(&["task", "get", "slugs", "--json"]).json()["status"], "complete");
}

#[test]
fn gate_a_pull_request() {
    let world = world_with_the_binary_on_path();
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    world.git(&["commit", "-qam", "Add subtract"]);
    world.model.script([say(verdict(&[("PASS", EVIDENCE[1])]))]);
    let mut guide = Guide::open("docs/gate-a-pull-request.md");
    guide.follow(&world);
    assert_eq!(world.stored()["base"], world.git(&["rev-parse", "HEAD~"]));
    // The action's own tests lint this workflow and run its steps.
    guide.finish(&world);
    assert!(world.read(".github/workflows/judge.yml").contains("pull_request:"));
}

#[test]
fn write_criteria() {
    let world = world_without_a_model();
    let mut guide = Guide::open("docs/writing-criteria.md");
    for _ in 0..3 {
        guide.follow(&world);
    }
    guide.finish(&world);
    assert_eq!(world.stored()["task_criteria"][1], "no skip markers are added");
}

#[test]
fn calibrate_a_judge() {
    use crate::calibrate::{always, attentive, project};
    let mut world = project();
    put_the_binary_on_path(&mut world);
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    world
        .model
        .script([depending(|request| if request.body["model"] == "large" { attentive() } else { always("PASS") })]);
    let mut guide = Guide::open("docs/calibrating.md");
    guide.follow(&world);
    assert!(guide.finish(&world).contains("standard (test_rules=false) with scripted and large"));
}

#[test]
fn each_example_of_lint_gets_its_note() {
    let (world, page) = (World::new(), read("docs/writing-criteria.md"));
    let rows: Vec<Vec<_>> =
        page.lines().filter(|row| row.starts_with("| `")).map(|row| row.split(" | ").collect()).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let example = row[1].trim_start_matches("`` ").trim_end_matches("``").replace("\\|", "|");
        world.run(&["lint", "--criterion", &example]).says(row[0].trim_matches(['|', ' ', '`']));
    }
}

#[test]
fn write_a_policy() {
    let mut world = world_with_rust();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.repo = world.home.join("empty");
    fs::create_dir(&world.repo).unwrap();
    let said = Guide::open("docs/writing-policies.md").finish(&world);
    assert!(!said.replace("warning: the base is a guess", "").contains("warning:"), "{said}");
}

#[test]
fn roll_out_a_policy() {
    let (mut api, web) = (world_with_the_binary_on_path(), World::new());
    let Some((_registry, address)) = start_registry(&api) else { return };
    for world in [&api, &web] {
        world.run(&["policy", "pin", "strict"]).exits(0);
        world.commit(&[".gitreins/policy.lock", ".gitreins/policies"]);
        world.judge([honest()]).exits(0);
    }
    let runs = [newest(&api), newest(&web)];
    for (world, name) in [(&api, "api"), (&web, "web")] {
        fs::rename(&world.repo, api.repo.with_file_name(name)).unwrap();
    }
    api.repo.set_file_name("api");
    // `scored` plays the candidate: it does not accept the replies that `strict` passed.
    let candidate = |mark| api.write("../gate.wasm", build_of(&api, "scored", mark));
    candidate("one");
    let mut guide = Guide::open("docs/rolling-out.md");
    guide.fill("registry.example.com", &address.to_string());
    guide.fill("unpin gate", "unpin scored");
    guide.fill("RUN", &runs[0]);

    let disputes = guide.follow(&api);
    assert!(runs.iter().all(|run| disputes.contains(run)), "{disputes}");
    guide.follow(&api);
    assert!(api.read("../compare.html").contains("labelled fail"));
    guide.follow(&api);
    api.run(&["judge", "--criterion", "README.md exists"]).exits(0);
    assert!(api.stored()["arm"]["name"].is_string());
    let report = guide.follow(&api);
    assert!(report.contains("do not yet tell scored from standard"), "{report}");

    let lock = || toml::from_str::<Value>(&api.read(".gitreins/policy.lock")).unwrap();
    let pinned = lock();
    assert_eq!([&pinned["policy"][0]["name"], &pinned["policy"][1]["name"]], ["strict", "scored"]);
    assert!(pinned["arm"].as_array().is_none_or(Vec::is_empty), "{pinned}");
    candidate("two");
    guide.finish(&api);
    assert_ne!(lock()["policy"][1]["sha256"], pinned["policy"][1]["sha256"]);
}

#[test]
fn move_from_gitreins() {
    let world = world_with_the_binary_on_path();
    world
        .set_config("guards:\n  lint: false\n  static_analysis: true\n  allow_skips: true\n  test_command: sh test.sh");
    world.model.script([passing()]);
    let mut guide = Guide::open("docs/moving-from-gitreins.md");
    guide.follow(&world);
    guide.finish(&world);
    assert_eq!(world.stored()["outcome"], "COMPLETE");
    assert!(!world.stored()["stages"].to_string().contains("static_analysis"));
}

#[test]
fn the_sample_pipeline_runs_its_stages() {
    let world = World::new();
    world.write("Makefile", "test docs:\n\ttrue\n");
    world.set_config(&fenced("configuration.md", "yaml")[0]);
    world.judge([failing()]).exits(1);
    assert!(world.model.saw("Public functions need a doc comment."));
    assert!(world.stored()["stages"]["note"].to_string().contains("T failed"), "{}", world.stored()["stages"]);
}
