//! `policy pin` and `unpin`, and what a pin does to runs.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::{EVIDENCE, Step, World, look, passing, say, verdict};

const LOCK: &str = ".gitreins/policy.lock";
const FOLDER: &str = ".gitreins/policies";

fn pin(world: &World, arguments: &[&str]) {
    world.run(&[&["policy", "pin"], arguments].concat()).exits(0);
}

fn pinned(arguments: &[&str]) -> World {
    let world = World::new();
    pin(&world, arguments);
    world.commit(&[LOCK, FOLDER]);
    world
}

/// Only `legacy` passes this.
fn prose() -> [Step; 3] {
    std::array::from_fn(|_| say("All criteria pass."))
}

/// `standard` passes this, and `strict` does not.
fn phantom() -> [Step; 3] {
    let findings = [("PASS", "src/calc.py:60 subtracts"), ("PASS", EVIDENCE[1]), ("PASS", EVIDENCE[2])];
    std::array::from_fn(|_| say(verdict(&findings)))
}

fn digest(world: &World, policy: &str) -> String {
    world.run(&["policy", "inspect", policy, "--json"]).exits(0).json()["sha256"].as_str().unwrap().into()
}

fn file_of(world: &World, policy: &str) -> String {
    format!("{policy}-{}.wasm", &digest(world, policy)[..12])
}

fn vendored(world: &World) -> BTreeSet<String> {
    let files = fs::read_dir(world.repo.join(FOLDER)).into_iter().flatten();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

/// Each policy's name and roles.
fn seats(policies: &Value) -> Value {
    policies.as_array().unwrap().iter().map(|policy| json!([policy["name"], policy["roles"]])).collect()
}

fn listed(world: &World, part: &str) -> Value {
    seats(&world.run(&["policy", "list", "--json"]).exits(0).json()["pinned"][part])
}

fn all() -> Value {
    json!(["criteria", "budget", "verdict", "inquiry"])
}

#[test]
fn a_pin_gates_without_a_flag_and_flags_only_tighten_it() {
    let world = pinned(&["strict"]);
    world.judge_with(&["--base", "HEAD"], [look(), passing()]).exits(0).never_says("warning");
    assert_eq!(world.stored()["policies"][0]["sha256"], digest(&world, "strict"));
    world.judge(phantom()).exits(3);
    world.judge_with(&["--policy", "legacy"], prose()).exits(3);
    world.judge_with(&["--ab", "legacy,standard"], prose()).exits(3);
    world.judge_with(&["--set", "strict.retries=0"], [passing()]).exits(2).says("policy set");
}

#[test]
fn the_base_decides_until_the_working_tree_is_trusted() {
    let world = pinned(&["strict"]);
    world.run(&["policy", "pin", "legacy"]).exits(0).says("Pinned   policy legacy").says("Replaced policy strict");
    world.judge(prose()).exits(3).says("the change edits the pinned policies");
    world.judge_with(&["--trust-worktree"], prose()).exits(0);

    world.commit(&[LOCK, FOLDER]);
    world.judge(prose()).exits(0);
    world.judge_with(&["--base", "HEAD~"], prose()).exits(3);
}

#[test]
fn removing_the_pin_does_not_free_the_change_that_removes_it() {
    let world = pinned(&["strict"]);
    world.run(&["policy", "unpin"]).exits(0).says("Unpinned policy strict").says("Nothing is pinned");
    assert!(!world.repo.join(LOCK).exists() && !world.repo.join(FOLDER).exists());
    world.judge(phantom()).exits(3);
}

#[test]
fn a_first_pin_that_the_change_brings_can_only_tighten() {
    let world = World::new();
    pin(&world, &["legacy"]);
    world.judge(prose()).exits(3).says("the change adds .gitreins/policy.lock");
    pin(&world, &["strict"]);
    world.judge(phantom()).exits(3);
}

#[test]
fn a_swapped_or_missing_component_is_refused() {
    let world = pinned(&["strict"]);
    let file = format!("{FOLDER}/{}", file_of(&world, "strict"));
    world.run(&["policy", "export", "legacy", "-o", &file]).exits(0);
    world.commit(&[FOLDER]);
    world.judge(prose()).exits(2).says(&digest(&world, "strict")).says(&digest(&world, "legacy"));

    fs::remove_file(world.repo.join(&file)).unwrap();
    world.commit(&[FOLDER]);
    world.judge(prose()).exits(2).says(&file).says("missing");
    assert!(world.model.requests().is_empty());
}

#[test]
fn settings_are_checked_first_then_applied_and_recorded() {
    let world = World::new();
    world.run(&["policy", "pin", "strict", "--set", "strict.retrys=0"]).exits(2).says("retrys");
    world.run(&["policy", "pin", "strict", "--set", "strct.retries=0"]).exits(2).says("fits no policy");
    world.run(&["policy", "pin", "strict", "--ab", "frugal"]).exits(2).says("two or more");
    assert!(!world.repo.join(LOCK).exists() && vendored(&world).is_empty());

    let world = pinned(&["strict", "--set", "strict.retries=0"]);
    world.judge(prose()).exits(3);
    assert_eq!(world.model.requests().len(), 1);
    assert_eq!(world.stored()["policies"][0]["settings"], json!({"retries": 0}));
}

#[test]
fn standard_is_vendored_for_the_roles_that_nobody_fills() {
    let world = pinned(&["frugal", "scored"]);
    assert_eq!(vendored(&world), ["frugal", "scored"].map(|name| file_of(&world, name)).into());

    world.run(&["policy", "unpin", "scored"]).exits(0);
    let expected = json!([["frugal", ["budget"]], ["standard", ["criteria", "verdict", "inquiry"]]]);
    assert_eq!(listed(&world, "policy"), expected);
    assert_eq!(vendored(&world), ["frugal", "standard"].map(|name| file_of(&world, name)).into());
    world.commit(&[LOCK, FOLDER]);
    world.judge([passing()]).exits(0);
    assert_eq!(seats(&world.stored()["policies"]), expected);

    world.run(&["policy", "unpin", "standard"]).exits(2).says("criteria, verdict");
    world.run(&["policy", "unpin", "strict"]).exits(2).says("strict is not pinned");
    world.run(&["policy", "unpin", "frugal"]).exits(0).says("Nothing is pinned");
}

#[test]
fn only_our_own_stale_files_are_removed() {
    let world = pinned(&["strict"]);
    let theirs = ["README.md", "mine-0123456789ab.wasm"];
    theirs.iter().for_each(|name| world.write(format!("{FOLDER}/{name}"), "kept"));
    world.run(&["policy", "export", "legacy", "-o", &format!("{FOLDER}/{}", file_of(&world, "legacy"))]).exits(0);
    pin(&world, &["standard"]);
    assert_eq!(vendored(&world), [theirs[0].into(), theirs[1].into(), file_of(&world, "standard")].into());
}

#[test]
fn a_lock_that_does_not_parse_is_neither_replaced_nor_passed_over() {
    let world = pinned(&["strict"]);
    let good = world.read(LOCK);
    for (broken, cause) in [
        (format!("<<<<<<< HEAD\n{good}"), "line 1"),
        (good.replace("format_version = 1", "format_version = 2"), "upgrade"),
        (good.replace("[[policy]]", "[[policies]]"), "policies"),
        (String::new(), "format_version"),
    ] {
        world.write(LOCK, &broken);
        world.commit(&[LOCK]);
        for command in [&["policy", "pin", "standard"][..], &["policy", "unpin"], &["judge", "T"]] {
            world.run(command).exits(2).says(LOCK).says(cause);
        }
        assert_eq!(world.read(LOCK), broken);
    }
}

#[test]
fn a_lock_saved_on_windows_still_gates() {
    let world = pinned(&["strict"]);
    world.write(LOCK, format!("\u{feff}{}", world.read(LOCK).replace('\n', "\r\n")));
    world.commit(&[LOCK]);
    world.judge(phantom()).exits(3);
}

#[test]
fn git_rules_that_would_break_the_pin_are_pointed_out() {
    let world = World::new();
    world.write(".gitattributes", "* text=auto eol=lf\n");
    world.run(&["policy", "pin", "strict"]).exits(0).says("Commit .gitreins/policy.lock").never_says("warning");
    world.write(".gitattributes", "* text\n");
    world.write(".git/info/exclude", "*.wasm\n");
    let warned = world.run(&["policy", "pin", "strict"]);
    warned.exits(0).says("git ignores .gitreins/policies/strict-").says("would rewrite");

    let advised = warned.stderr.split('`').find(|part| part.contains("binary")).unwrap();
    world.write(".gitattributes", format!("* text\n{advised}\n"));
    world.run(&["policy", "pin", "strict"]).exits(0).never_says("would rewrite");
}

#[test]
fn a_pinned_shadow_is_recorded_and_keeps_the_stack() {
    let world = pinned(&["standard"]);
    world.run(&["policy", "pin", "--shadow", "strict", "--set", "strict.retries=0"]).exits(0).says("Kept     policy");
    world.commit(&[LOCK, FOLDER]);
    world.run(&["policy", "list"]).exits(0).says("shadow strict").says("retries=0");
    world.judge(phantom()).exits(0);
    let shadow = &world.stored()["shadows"][0];
    assert_eq!((&shadow["name"], &shadow["outcome"]), (&json!("strict"), &json!("UNOBTAINED")));

    pin(&world, &["strict", "--set", "strict.retries=0"]);
    assert_eq!((listed(&world, "policy"), listed(&world, "shadow")), (json!([["strict", all()]]), json!([])));
}

#[test]
fn pinned_arms_split_tasks_by_id_under_the_stack() {
    let world = pinned(&["--ab", "legacy,frugal"]);
    assert_eq!(listed(&world, "policy"), json!([["standard", all()]]));
    let arm_of = |id: &str| {
        world.model.script(prose());
        world.run(&["judge", id, "--criterion", "subtract is right"]).exits(3);
        let stored = world.stored();
        assert_eq!(stored["policies"][1]["name"], stored["arm"]["name"]);
        stored["arm"]["name"].as_str().unwrap().to_owned()
    };
    let ids = ["a", "b", "c", "d"];
    let arms = ids.map(arm_of);
    assert_eq!(BTreeSet::from(arms.clone()), ["frugal".into(), "legacy".into()].into());
    world.judge_with(&["--ab", "strict,standard"], prose()).exits(2).says("already holds an A/B test");

    pin(&world, &["--ab", "frugal,legacy"]);
    world.commit(&[LOCK, FOLDER]);
    assert_eq!(ids.map(arm_of), arms);
    pin(&world, &["--ab", "legacy:0,frugal:3"]);
    world.commit(&[LOCK, FOLDER]);
    assert_eq!(ids.map(arm_of), ["frugal"; 4]);
}

#[test]
fn pinning_again_keeps_the_settings_that_were_tried() {
    let world = World::new();
    world.run(&["policy", "pin", "--shadow", "strict", "--set", "strict.refuse_open_ended=true"]).exits(0);
    world.run(&["policy", "pin", "strict"]).exits(0);
    world.run(&["policy", "pin", "strict", "--set", "strict.retries=1"]).exits(0);
    let lock = world.read(".gitreins/policy.lock");
    assert!(
        lock.contains("[policy.settings]\nrefuse_open_ended = true\nretries = 1") && !lock.contains("shadow"),
        "{lock}"
    );
}
