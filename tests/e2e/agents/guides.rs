//! Follows the two guides, with the commands and the expected output taken from their pages.

use super::{fenced, world_with_the_binary_on_path};
use crate::support::*;

/// Runs a block of commands, but for the install.
fn follow(world: &World, block: &str) -> Outcome {
    let lines: Vec<_> = block.lines().filter(|line| !line.starts_with("cargo install")).collect();
    Process::start(world.program("sh").args(["-ec", &lines.join("\n")])).finish()
}

#[test]
fn five_commands_lead_from_the_install_to_an_agent_that_is_sent_back() {
    let mut world = world_with_the_binary_on_path();
    world.unset_env("GITREINS_LLM_BASE_URL");
    world.git(&["rm", "-q", ".gitreins/config.yaml"]);
    world.git(&["commit", "-qam", "Begin with no settings"]);
    let blocks = fenced("gate-an-agent.md", "sh");
    let (last, setup) =
        blocks[0].lines().collect::<Vec<_>>().split_last().map(|(it, rest)| (*it, rest.join("\n"))).unwrap();
    assert!(last.starts_with("claude ") && blocks[0].lines().count() <= 5 && !setup.contains("&&"));
    follow(&world, &setup).exits(0);

    let answer = follow(&world, &blocks[1]).exits(0).json();
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    let reason = answer["reason"].as_str().unwrap_or_else(|| panic!("{answer}")).replace(&run, "023de58a");
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words(&reason), words(&fenced("gate-an-agent.md", "text")[0]));
    world.write("slug.py", "def slug(text):\n    return text.lower()\n");
    follow(&world, &blocks[1]).exits(0).says("is COMPLETE");
    follow(&world, &blocks[2]).exits(0).says("Reused");
}

#[test]
fn a_pull_requests_body_is_judged_before_it_is_pushed() {
    let world = world_with_the_binary_on_path();
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    world.git(&["commit", "-qam", "Add subtract"]);
    world.write("../body.md", &fenced("gate-a-pull-request.md", "markdown")[0]);
    world.model.script([say(verdict(&[("PASS", EVIDENCE[1])]))]);
    follow(&world, &fenced("gate-a-pull-request.md", "sh")[0]).exits(0).says("COMPLETE: 2 of 2");
}
