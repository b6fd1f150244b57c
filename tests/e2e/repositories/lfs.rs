//! A file in Git LFS is judged by its content, never by its pointer.

use serde_json::json;

use super::{SECRETS_GUARD, sh, token};
use crate::support::*;

/// With `rows.csv` committed, and CSV and WebAssembly files in LFS.
fn world() -> Option<World> {
    let world = World::new();
    if !world.program("git").args(["lfs", "version"]).output().unwrap().status.success() {
        skip_for_lack_of("git-lfs");
        return None;
    }
    world.write("rows.csv", "id,state\n1,done\n2,PLACEHOLDER\n");
    sh(&world, "git lfs install --local --skip-repo; git lfs track '*.csv' '*.wasm'");
    world.commit(&[".gitattributes", "rows.csv"]);
    assert!(world.git(&["show", "HEAD:rows.csv"]).contains("oid sha256:"));
    Some(world)
}

#[test]
fn sentences_and_tools_see_the_content() {
    let Some(world) = world() else { return };
    world.run(&["judge", "--criterion", "rows.csv contains `id,state`"]).exits(0);
    world.run(&["judge", "--criterion", "rows.csv does not contain `PLACEHOLDER`"]).exits(1);

    world.write("rows.csv", "id,state\n1,done\n2,open\n");
    world.write("new rows.csv", "no final break");
    world.write("image.csv", "\0\0");
    let (read, search) =
        (call("read_file", json!({"path": "rows.csv"})), call("search_pattern", json!({"regex": "open|sha256"})));
    world.judge([read, search, shell("cp rows.csv copy; mv copy rows.csv"), passing()]).exits(0);
    let diff = world.model.request(0).last_text();
    for part in [
        "2 1,done\n-2,PLACEHOLDER\n3+2,open\n",
        "(added)\n1+no final break\n",
        "Binary files /dev/null and b/image.csv",
    ] {
        assert!(diff.contains(part), "{part} is not in {diff}");
    }
    assert_eq!(world.model.request(1).last_text(), "1:id,state\n2:1,done\n3:2,open\n");
    assert_eq!(world.model.request(2).last_text(), "rows.csv:3:2,open\n");
    world.run(&["verify", "T"]).exits(0);
}

#[test]
fn the_secrets_guard_scans_the_lines_that_the_content_gains() {
    let Some(world) = world() else { return };
    world.set_config(SECRETS_GUARD);
    world.set_criteria(&["rows.csv exists"]);
    world.write("rows.csv", format!("id,state\n1,{}\n", token()));
    world.judge([]).exits(1).says("rows.csv:2:");
    world.commit(&["rows.csv"]);
    world.write("rows.csv", world.read("rows.csv") + "2,done\n");
    world.judge([]).exits(0);
}

#[test]
fn a_pin_in_lfs_loads() {
    let Some(world) = world() else { return };
    world.run(&["policy", "pin", "strict"]).exits(0);
    world.commit(&[".gitreins/policy.lock", ".gitreins/policies"]);
    world.run(&["judge", "--criterion", "rows.csv exists"]).exits(0).says("strict");
}

#[test]
fn content_that_is_not_on_this_machine_gives_no_pass() {
    let Some(world) = world() else { return };
    sh(
        &world,
        "git show HEAD:rows.csv > rows.csv; for file in $(find .git/lfs/objects -type f); do tr A-Z a-z < $file > ../changed; mv ../changed $file; done",
    );
    let judged = world.run(&["judge", "--criterion", "rows.csv does not contain `PLACEHOLDER`"]);
    judged
        .exits(3)
        .says("rows.csv is in Git LFS, and its content is not on this machine")
        .says("pointers in place of files");
    world.judge([call("search_pattern", json!({"regex": "zebra"})), passing()]).exits(0);
    assert!(world.model.saw("not on this machine, so not searched: rows.csv"));

    world.set_config(SECRETS_GUARD);
    world
        .judge_with(&["--base", "HEAD~2", "--trust-worktree"], [passing()])
        .exits(3)
        .says("its content is not on this machine");

    sh(&world, "git show HEAD:rows.csv > pointer.txt");
    world.run(&["judge", "--criterion", "pointer.txt contains `oid sha256`"]).exits(0);
}

#[test]
fn commands_see_the_content_under_rev() {
    let Some(world) = world() else { return };
    world.set_criteria(&["`grep -q PLACEHOLDER rows.csv` exits 0"]);
    world.write("rows.csv", "work goes on\n");
    world.judge_with(&["--rev", "HEAD"], []).exits(0);
    world.judge([]).exits(1);
}
