//! The commands that guards run where the config names none.

use super::*;

#[test]
fn a_default_whose_tool_is_missing_is_skipped() {
    let world = world("");
    world.set_config("guards:");
    guard(&world).exits(0).says("✓ secrets").says("--no-fix-only` is not installed");
}

#[test]
fn deleting_the_marker_or_the_target_does_not_switch_a_guard_off() {
    let world = world("tests: true, lint: true, allow_skips: true");
    install(&world, "make", "echo \"make $1 ran\"; exit 2");
    world.write("Makefile", "test:\n\tfalse\n");
    world.commit(&["Makefile"]);
    fs::remove_file(world.repo.join("Makefile")).unwrap();
    guard(&world).exits(1).says("✗ tests — make test ran").says("no `lint` target");
}

#[test]
fn gos_switches_turn_its_checks_on_beside_switches_that_are_off() {
    for (settings, ran) in [
        ("go: {tests: true}", Some("✗ tests — go test -json -count=1 ./...")),
        ("go: {lint: true}", Some("✗ lint — go vet ./...")),
        ("go: {tests: true}, test_command: pytest -x", Some("✗ tests — go test -json -count=1 ./...")),
        ("go: {tests: true}, test_command: go test -short", Some("✗ tests — go test -json -count=1 -short")),
        ("go: {tests: false, lint: false}", None),
    ] {
        let world = world("");
        world.set_config(&format!("guards: {{secrets: false, lint: false, tests: false, {settings}}}"));
        install(&world, "go", "echo go \"$@\"; exit 1");
        guard(&world).exits(0);
        world.write("go.mod", "module calc\n");
        world.commit(&["go.mod"]);
        guard(&world).exits(i32::from(ran.is_some())).says(ran.unwrap_or("nothing was checked"));
    }
}

#[test]
fn the_default_commands_cover_every_member_of_a_cargo_workspace() {
    let mut world = World::new();
    world.set_config("guards: {secrets: false}");
    let home = std::env::home_dir().unwrap_or_default();
    world.set_env("RUSTUP_HOME", std::env::var_os("RUSTUP_HOME").unwrap_or(home.join(".rustup").into()));
    world.set_env("CARGO_TARGET_DIR", world.repo.join("build"));
    let package = |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    world.write("Cargo.toml", package("top") + "[workspace]\nmembers = ['part']\n");
    world.write("src/lib.rs", "");
    world.write("part/Cargo.toml", package("part"));
    world.write("part/src/lib.rs", "fn unused() {}\n#[test]\nfn fails() { panic!() }\n");
    world.commit(&["Cargo.toml"]);
    guard(&world).exits(1).says("✗ tests").says("fails ... FAILED").says("✗ lint").says("`unused` is never used");
}

#[test]
fn the_python_defaults_import_a_root_module_and_rewrite_nothing() {
    let world = World::new();
    if ["pytest", "ruff"].iter().any(|tool| world.program(tool).arg("--version").output().is_err()) {
        return skip_for_lack_of("pytest and ruff");
    }
    world.set_config("guards: {secrets: false}");
    world.write("sums.py", "import os\nTWO = 2\n");
    world.write("tests/test_sums.py", "import sums\n\n\ndef test_two():\n    assert sums.TWO == 2\n");
    for setting in ["fix", "fix-only"] {
        world.write("pyproject.toml", format!("[tool.ruff]\n{setting} = true\n"));
        guard(&world).exits(1).says("✓ tests").says("1 passed").says("✗ lint").says("F401");
        assert!(world.read("sums.py").starts_with("import os"));
    }
}

#[test]
fn ruff_runs_unasked_only_in_a_project_that_uses_it() {
    let world = world("");
    world.set_config("guards: {secrets: false, tests: false}");
    install(&world, "ruff", "echo an old complaint; exit 1");
    guard(&world).exits(0).says("no settings for ruff");
    world.write("requirements-dev.txt", "ruff==0.17.8\n");
    world.commit(&["requirements-dev.txt"]);
    fs::remove_file(world.repo.join("requirements-dev.txt")).unwrap();
    guard(&world).exits(1).says("an old complaint");
}

#[test]
fn a_make_target_counts_wherever_it_is_declared() {
    let world = world("tests: true, lint: true, allow_skips: true");
    link(&world, "make");
    world.write("Makefile", "all:\n");
    world.commit(&["Makefile"]);
    world.write("lint/notes", "A folder is no target.\n");
    for (makefile, rules) in [
        ("include rules.mk\n", "test:\n\texit 1\n"),
        ("NAME = test\n$(NAME):\n\texit 1\n", ""),
        ("-include *.mk\n", "test: absent.c\n"),
    ] {
        world.write("Makefile", makefile);
        world.write("rules.mk", rules);
        guard(&world).exits(1).says("✗ tests").says("no `lint` target");
    }
    world.commit(&["Makefile", "rules.mk"]);
    world.write("rules.mk", "all:\n");
    guard(&world).exits(1).says("✗ tests");
    world.commit(&["rules.mk"]);
    guard(&world).exits(0).says("no `test` target");
}

#[test]
fn python_tools_are_found_in_an_unactivated_environment() {
    for folder in [".venv", "venv"] {
        let world = world("tests: true, lint: true, allow_skips: true");
        world.write(format!("{folder}/.gitignore"), "*\n");
        for name in ["pytest", "ruff"] {
            install(&world, name, &format!("echo {name} ran; exit 1"));
        }
        let bin = world.repo.join(folder).join("bin");
        fs::create_dir(&bin).unwrap();
        for name in ["pytest", "ruff"] {
            fs::rename(world.home.join("bin").join(name), bin.join(name)).unwrap();
        }
        guard(&world).exits(1).says("✗ tests — pytest ran").says("✗ lint — ruff ran");
        world.run(&["init", "--reset"]).exits(0);
        world.commit(&[CONFIG]);
        guard(&world).exits(1).says("✗ tests — pytest ran");
    }
}

#[test]
fn python_writes_no_bytecode_unless_the_user_says_otherwise() {
    let mut world = world(r#"tests: true, test_command: 'echo "<$PYTHONDONTWRITEBYTECODE>"'"#);
    guard(&world).exits(0).says("<1>");
    world.set_env("PYTHONDONTWRITEBYTECODE", "");
    guard(&world).exits(0).says("<>");
}
