//! `policy new` and `policy build`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{checkout, compiles, world_with_rust};
use crate::support::{BINARY, World, files_under};

const WORKSPACE: &str = "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n";

fn add_workspace(world: &World) {
    world.write("Cargo.toml", WORKSPACE);
    world.write("crates/app/Cargo.toml", "[package]\nname = \"app\"\nedition = \"2024\"\n");
    world.write("crates/app/src/lib.rs", "");
}

#[test]
fn a_project_with_every_role_builds_and_passes_its_tests_inside_a_workspace() {
    let world = world_with_rust();
    add_workspace(&world);
    world.run(&["policy", "new", "rules/Our Team", "--role", "verdict,budget", "--role", "criteria,inquiry"]).exits(0);
    let project = world.repo.join("rules/Our Team");

    let built = compiles(world.program(BINARY).args(["policy", "build"]).current_dir(&project));
    let inspected = world.run(&["policy", "inspect", "rules/Our Team/policy.wasm", "--json"]).exits(0).json();
    assert_eq!((&inspected["name"], inspected["roles"].as_array().unwrap().len()), (&"our-team".into(), 4));
    assert!(built.contains(inspected["sha256"].as_str().unwrap()) && !built.contains("warning"), "{built}");

    let component = String::from_utf8_lossy(&fs::read(project.join("policy.wasm")).unwrap()).into_owned();
    assert!(component.contains("crates/serde_json-"), "panic messages no longer name their files");
    for path in [world.repo.to_str().unwrap(), env!("CARGO_TARGET_TMPDIR"), "/registry/src/", "/toolchains/"] {
        assert!(!component.contains(path), "the component holds {path}");
    }

    assert!(compiles(world.program(BINARY).args(["policy", "test"]).arg(&project)).contains("4 of 4 cases passed"));
    assert!(compiles(world.program("cargo").arg("test").current_dir(&project)).contains("4 passed"));
    compiles(world.program("cargo").args(["fmt", "--all"]).current_dir(&project));
    let own_files = ".gitignore Cargo.lock Cargo.toml cases/budget.yaml cases/criteria.yaml cases/inquiry.yaml \
        cases/verdict.yaml src/lib.rs";
    let unignored = world.git(&["-C", "rules/Our Team", "ls-files", "--others", "--exclude-standard"]);
    assert_eq!(unignored.replace('\n', " "), own_files);
}

#[test]
fn a_project_with_one_role_builds_cleanly_and_passes_its_case() {
    let world = world_with_rust();
    for role in ["budget", "verdict", "inquiry"] {
        world.run(&["policy", "new", role, "--role", role]).exits(0);
        let built = compiles(world.program(BINARY).args(["policy", "build", role]));
        assert!(!built.contains("warning"), "{built}");
        let inspected = world.run(&["policy", "inspect", &format!("{role}/policy.wasm"), "--json"]).exits(0).json();
        assert_eq!(inspected["roles"], serde_json::json!([role]));
        assert!(compiles(world.program(BINARY).args(["policy", "test", role])).contains("1 of 1 case"));
    }
}

#[test]
fn a_project_joins_a_workspace_that_lists_its_folder() {
    let world = world_with_rust();
    add_workspace(&world);
    world.run(&["policy", "new", "crates/team"]).exits(0);
    for folder in [".", "crates/team"] {
        let mut cargo = world.program("cargo");
        let listed = compiles(cargo.args(["metadata", "--no-deps"]).current_dir(world.repo.join(folder)));
        assert!(listed.contains(r#""name":"team""#) && listed.contains(r#""name":"app""#), "{listed}");
    }
    assert_eq!(world.read("Cargo.toml"), WORKSPACE);

    // Someone who lacks the host can still work on the rest.
    world.commit(&["."]);
    world.git(&["clone", "-q", ".", "../clone"]);
    let mut cargo = world.program("cargo");
    compiles(cargo.args(["metadata", "--no-deps"]).current_dir(world.repo.with_file_name("clone")));
    assert!(!world.repo.join("crates/team/.sdk").is_symlink());
}

#[test]
fn a_new_project_overwrites_nothing() {
    let world = World::new();
    world.write("team/src/lib.rs", "mine");
    world.write("other/.sdk", "a file");
    world.run(&["policy", "new", "team"]).exits(2).says("team/src/lib.rs");
    world.run(&["policy", "new", "other"]).exits(2).says("other/.sdk");
    assert_eq!(world.read("team/src/lib.rs"), "mine");
    assert!(!world.repo.join("team/Cargo.toml").exists() && !world.repo.join("other/Cargo.toml").exists());
}

#[test]
fn a_clone_builds_the_same_component_with_another_cache() {
    let mut world = world_with_rust();
    world.run(&["policy", "new", "cloned"]).exits(0);
    let link = world.repo.join("cloned/.sdk");
    fs::remove_file(&link).and_then(|()| symlink("a-cache-that-is-gone", &link)).unwrap();
    compiles(world.program(BINARY).args(["policy", "build", "cloned"]));
    world.commit(&["cloned"]);
    world.git(&["clone", "-q", ".", "../else/where"]);

    // The new cache's files are newer than the first build, so cargo compiles the SDK again.
    let clone = world.repo.with_file_name("else").join("where");
    world.set_env("XDG_CACHE_HOME", world.home.join("cache"));
    compiles(world.program(BINARY).args(["policy", "build", "cloned"]).current_dir(&clone));
    let [first, second] = [&world.repo, &clone].map(|root| fs::read(root.join("cloned/policy.wasm")).unwrap());
    assert!(first == second, "the component depends on the place of its build");
    assert_eq!(world.git(&["-C", clone.to_str().unwrap(), "status", "--short"]), "");
}

#[test]
fn projects_share_one_sdk_which_is_restored_when_it_is_damaged() {
    let mut world = World::new();
    world.set_env("XDG_CACHE_HOME", world.home.join("cache"));
    world.run(&["policy", "new", "first"]).exits(0);
    world.write("first/.sdk/src/lib.rs", "damaged");
    world.run(&["policy", "new", "second"]).exits(0);
    assert_eq!(world.read("first/.sdk/src/lib.rs"), world.read(checkout().join("policies/sdk/src/lib.rs")));
}

/// Release 0.1.0 wrote a copy of its SDK into `sdk`.
#[test]
fn a_project_with_its_own_sdk_builds_with_that_one() {
    let world = world_with_rust();
    world.run(&["policy", "new", "older"]).exits(0);
    let project = world.repo.join("older");
    for (path, content) in files_under(&project.join(".sdk")) {
        world.write(project.join("sdk").join(path), content);
    }
    fs::remove_file(project.join(".sdk")).unwrap();
    world.write("older/Cargo.toml", world.read("older/Cargo.toml").replace("\".sdk\"", "\"sdk\""));
    assert!(compiles(world.program(BINARY).args(["policy", "test", "older"])).contains("1 of 1 case"));
    assert!(!project.join(".sdk").is_symlink());
}

#[test]
fn without_a_place_for_the_sdk_no_project_is_written() {
    let mut world = World::new();
    world.set_env("XDG_CACHE_HOME", world.repo.join("README.md"));
    world.run(&["policy", "new", "team"]).exits(2).says("cannot unpack the SDK into").says("README.md");
    assert!(!world.repo.join("team").exists());
}

#[test]
fn a_build_says_what_it_lacks() {
    let mut world = World::new();
    world.run(&["policy", "build", "src"]).exits(2).says("src holds no Cargo.toml").says("policy new");

    world.run(&["policy", "new", "team"]).exits(0);
    let tools = world.home.join("bin");
    world.set_env("PATH", &tools);
    world.run(&["policy", "build", "team"]).exits(2).says("https://rustup.rs");
    world.write(tools.join("rustc"), "#!/bin/sh\necho \"$HOME\"\n");
    fs::set_permissions(tools.join("rustc"), fs::Permissions::from_mode(0o755)).unwrap();
    world.run(&["policy", "build", "team"]).exits(2).says("rustup target add wasm32-wasip2");
}

#[test]
fn the_team_rule_example_passes_its_cases() {
    let example = checkout().join("examples/team-rule");
    let world = world_with_rust();
    assert!(compiles(world.program(BINARY).args(["policy", "test"]).arg(example)).contains("2 of 2 cases passed"));
}
