//! Default commands cover each project that the change touches.

use super::*;

const NPM_TEST: &str = r#"{"scripts": {"test": "true"}}"#;

/// A world with these files in its base, whose tools say where they ran and fail in a folder that holds `red`.
fn world_of(guards: &str, files: &[(&str, &str)]) -> World {
    let world = world(guards);
    for tool in ["go", "cargo", "npm", "pytest", "mvn"] {
        install(&world, tool, &format!("echo \"<{tool} in ${{PWD##*/}}>\"; test ! -e red"));
    }
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.commit(&["."]);
    world
}

/// Where the tests guard runs which tool once `changed` is written.
fn runs(files: &[(&str, &str)], changed: &str) -> String {
    let world = world_of("tests: true", files);
    world.write(changed, "// changed\n");
    let outcome = world.run(&["guard", "--scope", "working-tree", "--json"]);
    let checks = outcome.json()["checks"].to_string();
    checks.split('<').skip(1).filter_map(|part| Some(part.split_once('>')?.0)).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_nested_project_or_a_second_language_is_tested_when_it_is_touched() {
    let go = [("go.mod", ""), ("my tool/go.mod", ""), ("web/package.json", NPM_TEST), ("web/docs/package.json", "{}")];
    for (changed, expected) in [
        ("main.go", "go in repo"),
        ("README.md", "go in repo"),
        ("my tool/deep/main.go", "go in repo, go in my tool"),
        ("my tool/data.json", "go in repo, go in my tool"),
        ("web/app.ts", "go in repo, npm in web"),
        ("web/docs/site.js", "go in repo, npm in web"),
    ] {
        assert_eq!(runs(&go, changed), expected, "{changed}");
    }
    let beside = [("Cargo.toml", ""), ("package.json", NPM_TEST), ("tests/test_calc.py", "")];
    assert_eq!(runs(&beside, "app.js"), "cargo in repo, npm in repo");
    assert_eq!(runs(&beside, "src/calc.py"), "cargo in repo, pytest in repo");
    assert_eq!(runs(&[("a/go.mod", ""), ("a/a.go", ""), ("b/go.mod", "")], "b/b.go"), "go in b");
}

#[test]
fn the_packages_that_depend_on_a_changed_one_are_tested() {
    let package = |name: &str, needs: &str| {
        json!({"name": name, "scripts": {"test": "true"}, "dependencies": {needs: "*"}}).to_string()
    };
    let (app, ui, apart) = (package("app", "ui"), package("ui", "lib"), package("apart", "left-pad"));
    let files = [
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("lib/package.json", r#"{"name": "lib"}"#),
        ("ui/package.json", &*ui),
        ("app/package.json", &*app),
        ("apart/package.json", &*apart),
    ];
    assert_eq!(runs(&files, "lib/index.js"), "npm in ui, npm in app");
    assert_eq!(runs(&files, "app/index.js"), "npm in app");
}

#[test]
fn a_list_of_requirements_makes_a_project_unless_it_lies_in_one() {
    let backend = [("go.mod", ""), ("backend/requirements.txt", ""), ("backend/tests/test_a.py", "")];
    assert_eq!(runs(&backend, "backend/app.py"), "go in repo, pytest in backend");
    let inner = [("pyproject.toml", ""), backend[1], backend[2]];
    assert_eq!(runs(&inner, "backend/app.py"), "pytest in repo");
}

#[test]
fn a_project_that_the_root_builds_or_that_is_test_data_has_no_run_of_its_own() {
    let rust = [
        ("Cargo.toml", "[workspace]\nmembers = ['part']\nexclude = ['apart']\n"),
        ("part/Cargo.toml", ""),
        ("apart/Cargo.toml", ""),
        ("plugin/Cargo.toml", "[workspace]\n"),
        ("tests/fixtures/broken/Cargo.toml", "[workspace]\n"),
    ];
    assert_eq!(runs(&rust, "part/src/lib.rs"), "cargo in repo");
    assert_eq!(runs(&rust, "tests/fixtures/broken/src/lib.rs"), "cargo in repo");
    assert_eq!(runs(&rust, "apart/src/lib.rs"), "cargo in repo, cargo in apart");
    assert_eq!(runs(&rust, "plugin/src/lib.rs"), "cargo in repo, cargo in plugin");
    assert_eq!(runs(&[("pom.xml", ""), ("core/pom.xml", "")], "core/A.java"), "mvn in repo");
}

#[test]
fn a_nested_projects_failure_fails_the_guard_even_without_its_manifest() {
    let world = world_of("tests: true", &[("go.mod", ""), ("tool/go.mod", ""), ("tool/main.go", "")]);
    let guard = || world.run(&["guard", "--scope", "working-tree"]);
    world.write("tool/red", "");
    guard().exits(1).says("<go in tool>");
    fs::remove_file(world.repo.join("tool/go.mod")).unwrap();
    guard().exits(1).says("<go in tool>");
    fs::remove_dir_all(world.repo.join("tool")).unwrap();
    guard().exits(0).never_says("<go in tool>");
}

#[test]
fn a_touched_project_without_its_tool_is_no_pass_where_the_guard_is_switched_on() {
    let world = world_of("tests: true", &[("go.mod", ""), ("web/package.json", NPM_TEST)]);
    fs::remove_file(world.home.join("bin/npm")).unwrap();
    world.write("web/app.js", "");
    world.run(&["guard", "--scope", "working-tree"]).says("NO PASS").says("javascript=its tool is not installed");
}

#[test]
fn a_configured_command_stands_alone_and_init_sets_none_for_several_projects() {
    let files = [("go.mod", ""), ("tool/go.mod", "")];
    let world = world_of("tests: true, test_command: go test", &files);
    world.write("tool/red", "");
    world.run(&["guard", "--scope", "working-tree"]).exits(0);
    world.run(&["init", "--reset"]).exits(0).says("each project that a change touches");
    world.commit(&[CONFIG]);
    world.run(&["guard", "--scope", "working-tree"]).exits(1).says("✗ tests");
}
