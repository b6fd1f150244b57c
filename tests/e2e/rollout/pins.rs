//! `policy set`, `policy pin --add`, and the origins of bundled policies.

use serde_json::json;

use super::{LOCK, build, pinned, sha256};
use crate::support::*;

fn names(world: &World, part: &str) -> Vec<String> {
    pinned(world, part).iter().map(|pin| pin["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn one_setting_changes_and_a_bad_one_changes_nothing() {
    let world = World::new();
    world.run(&["policy", "pin", "strict", "frugal", "--set", "frugal.idle_turns=3"]).exits(0);
    let before = world.read(LOCK);
    world.run(&["policy", "set", "strict.retries=9"]).exits(2).says("refuses its settings");
    world.run(&["policy", "set", "strict.retries=0", "legacy.x=1"]).exits(2).says("legacy.x=1 fits no pinned policy");
    world.run(&["policy", "set", "strict.retries"]).exits(2).says("NAME.KEY=VALUE");
    world.run(&["policy", "set", "--unset", "strict.retries"]).exits(2).says("has no setting");
    assert_eq!(world.read(LOCK), before);

    world.run(&["policy", "set", "strict.retries=0"]).exits(0).says("retries=0").says("Kept     policy frugal");
    let pins = pinned(&world, "policy");
    assert_eq!([&pins[0]["settings"], &pins[1]["settings"]], [&json!({"retries": 0}), &json!({"idle_turns": 3})]);
    world.run(&["policy", "set", "--unset", "strict.retries"]).exits(0);
    assert_eq!(world.read(LOCK), before);

    world.run(&["policy", "pin", "--shadow", "frugal"]).exits(0);
    world.run(&["policy", "set", "--shadow", "frugal.idle_turns=5"]).exits(0);
    world.run(&["policy", "set", "frugal.idle_turns=4"]).exits(0);
    assert_eq!(pinned(&world, "shadow")[0]["settings"], json!({"idle_turns": 5}));
    assert_eq!(pinned(&world, "policy")[1]["settings"], json!({"idle_turns": 4}));
}

#[test]
fn adding_keeps_the_stack_and_replacing_warns() {
    let world = World::new();
    world.run(&["policy", "pin", "--add", "frugal"]).exits(0).never_says("warning");
    world.run(&["policy", "pin", "--add", "strict"]).exits(0).never_says("warning");
    world.run(&["policy", "pin", "--add", "frugal"]).exits(0);
    assert_eq!(names(&world, "policy"), ["frugal", "strict", "standard"]);
    world.run(&["policy", "pin", "strict"]).exits(0).says("drops frugal from the gate").says("--add");

    world.run(&["policy", "pin", "--ab", "standard,frugal"]).exits(0);
    world.run(&["policy", "pin", "--add", "--ab", "frugal:3"]).exits(0);
    assert_eq!(names(&world, "arm"), ["standard", "frugal"]);
    assert_eq!(pinned(&world, "arm")[1]["weight"], 3);
}

#[test]
fn outdated_goes_by_the_origin_and_never_by_the_name() {
    let world = World::new();
    let old = sha256(&build(&world, "old"));
    world.run(&["policy", "pin", "strict", "../old.wasm", "--set", "frugal.idle_turns=3"]).exits(0);
    world.run(&["policy", "outdated"]).exits(0).says("is current (bundled)").says("is unknown");
    world.run(&["policy", "update"]).exits(0).says("frugal has no origin").says("no new build");
    world.run(&["policy", "update", "frugal"]).exits(2);

    // As an earlier host would have pinned its own build.
    world.write(LOCK, world.read(LOCK).replace(&format!("{old}\"\n"), &format!("{old}\"\norigin = \"bundled\"\n")));
    world.commit(&[LOCK, ".gitreins/policies"]);
    world.judge([crate::replay::honest()]).exits(0);
    let before = world.read(LOCK);
    assert_eq!(world.run(&["policy", "outdated", "--json"]).exits(1).json()["pins"][1]["state"], "outdated");
    world.run(&["policy", "update", "--dry-run"]).exits(0).says("over 1 run. They differ on 0.").says("Would pin");
    assert_eq!(world.read(LOCK), before);
    world.run(&["policy", "update"]).exits(0).says("Replaced policy frugal");
    world.run(&["policy", "outdated"]).exits(0).never_says("unknown");
    assert_eq!(pinned(&world, "policy")[1]["settings"], json!({"idle_turns": 3}));
}
