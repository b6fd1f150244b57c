//! Runs that were killed under the release go on, or get their record.

use serde_json::json;

use crate::support::release::FIRST;
use crate::support::*;

/// Both killed runs had read two files, run the tests and recorded a PASS for criterion 1.
#[test]
fn a_killed_run_resumes_in_either_wire_format_and_pays_for_no_turn_again() {
    let mut world = FIRST.world();
    for (task, provider) in [("killed", "openai"), ("killed-anthropic", "anthropic")] {
        world.set_env("GITREINS_LLM_PROVIDER", provider);
        world.model.script([passing()]);
        let resumed = world.run(&["judge", task, "--resume", "--sandbox", "off", "--json"]).exits(0).json();
        assert_eq!([&resumed["usage"]["turns"], &resumed["usage"]["tool_calls"]], [4, 4]);
        assert_eq!(resumed["policies"][0]["version"], "1.0.0");

        assert_eq!(world.model.requests().len(), 1);
        let results = world.model.request(0).tool_results();
        assert!(results.len() == 4 && results[0].contains("a - b") && results[2].contains("2 passed"), "{results:?}");
        assert!(world.model.saw("I should look first."), "the model's reasoning was lost");

        world.run(&["replay", resumed["run"].as_str().unwrap()]).exits(0);
        world.run(&["verify", task]).exits(0);
    }
}

#[test]
fn a_killed_run_gets_its_record_when_a_new_one_begins() {
    let world = FIRST.world();
    world.model.script([passing()]);
    world.run(&["judge", "killed"]).exits(0).never_says("cannot be recorded");
    let report = world.run(&["report", "--task", "killed", "--outcome", "unobtained", "--json"]).exits(0).json();
    let killed = &report["runs"][0];
    assert_eq!(killed["reason"], "interrupted");
    assert_eq!(killed["statuses"], json!(["PASS", "UNVERIFIED", "UNVERIFIED"]));
}
