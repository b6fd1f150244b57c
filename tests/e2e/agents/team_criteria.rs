//! `criteria:` in the config.

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".gitreins/config.yaml";

#[test]
fn they_join_every_task_as_people_type_them() {
    let world = World::new();
    world.set_config(
        "criteria:\n- `sh test.sh` exits 0\n- README.md exists\n- README.md contains `# Calc`\nhistory: {}",
    );
    world.set_criteria(&["README.md exists"]);
    world.run(&["judge", "T"]).exits(0).never_says("unknown key");
    let joined = json!(["README.md exists", "`sh test.sh` exits 0", "README.md contains `# Calc`"]);
    assert_eq!(world.stored()["task_criteria"], joined);
    world.run(&["verify", "T"]).exits(0);
    world.run(&["judge", "--criterion", "test.sh exists"]).exits(0).says("4 of 4");
    world.run(&["doctor", "--offline"]).says("`sh test.sh` exits 0");
}

#[test]
fn they_come_from_the_base() {
    let world = World::new();
    let without = world.read(CONFIG);
    world.set_config("criteria: NEWS.md exists");
    world.set_criteria(&["README.md exists"]);
    world.write(CONFIG, without);
    world.run(&["judge", "T"]).exits(1).says("the change edits `criteria`");
    world.run(&["judge", "T", "--trust-worktree"]).exits(0);
    world.run(&["verify", "T"]).exits(1);
    world.write(CONFIG, "criteria:\n- ''\n");
    world.run(&["judge", "T"]).exits(2).says("config.yaml:2").says("blank");
}
