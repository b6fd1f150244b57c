//! Tier 1, through `guard` and before the model in `judge`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".gitreins/config.yaml";

/// In two halves, so that scanners do not take this file for a leak.
fn token() -> String {
    ["ghp", "_4fT9qLx2Vb7Zc1Kd8Rw3Yh6Nm5Js0PeAuGiO"].concat()
}

/// A world with these guards on and the others off, and a `PATH` that has no linter, test runner or gitleaks.
fn world(guards: &str) -> World {
    let mut world = World::new();
    let bin = world.home.join("bin");
    fs::create_dir_all(&bin).unwrap();
    for name in ["git", "sh", "bash", "grep", "sleep", "cat"] {
        link(&world, name);
    }
    world.set_env("PATH", bin);
    let off = ["secrets", "lint", "tests"].into_iter().filter(|name| !guards.contains(&format!("{name}:")));
    let off: String = off.map(|name| format!("{name}: false, ")).collect();
    world.set_config(&format!("guards: {{{off}{guards}}}"));
    world
}

/// Puts one of this machine's programs on the world's `PATH`.
fn link(world: &World, name: &str) {
    let folders = std::env::var_os("PATH").unwrap();
    if let Some(found) = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|it| it.exists()) {
        symlink(found, world.home.join("bin").join(name)).unwrap();
    }
}

fn install(world: &World, name: &str, script: &str) {
    let path = world.home.join("bin").join(name);
    world.write(&path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn guard(world: &World) -> Outcome {
    world.run(&["guard", "--scope", "working-tree"])
}

#[test]
fn passing_guards_give_an_evidence_document() {
    let world = world("secrets: true, lint: true, lint_command: 'true', tests: true, test_command: sh test.sh");
    world.git(&["add", "-A"]);
    world.run(&["guard", "--quality-async"]).exits(0).says("Tier 1 Guards: PASS").says("✓ tests — 2 passed");
    let document = world.run(&["guard", "--json"]).exits(0).json();
    assert_eq!((&document["scope"], &document["outcome"]), (&json!("staged"), &json!("pass")));
    assert_eq!(
        document["checks"][2],
        json!({"id": "tests", "outcome": "pass", "passed": true, "summary": "2 passed\n"})
    );
    assert_eq!(document["metadata"]["changedFileCount"], 2);
}

#[test]
fn a_failing_test_is_shown_with_its_output() {
    let world = world(r#"tests: true, test_command: 'echo expected 3; printf "\033[2Jgot 4\n"; exit 1'"#);
    guard(&world).exits(1).says("Tier 1 Guards: FAIL").says("expected 3").says("got 4").never_says("\x1b");
}

#[test]
fn with_nothing_staged_the_tests_are_skipped_unless_asked_for() {
    let world = world("tests: true, test_command: sh test.sh");
    world
        .run(&["guard"])
        .exits(2)
        .says("tests=no staged files")
        .says("allow_skips")
        .says("`git add`, pass --scope working-tree or --full");
    assert_eq!(world.run(&["guard", "--json"]).exits(2).json()["passed"], false);
    world.run(&["guard", "--full"]).exits(0).says("2 passed");
}

#[test]
fn a_check_that_is_switched_on_and_not_run_obeys_allow_skips() {
    for (guards, id) in [
        ("lsp: true", "lsp"),
        ("security_scan: {enabled: true}", "security_scan"),
        ("lint: true", "lint"),
        ("lint: true, lint_command: no-such-linter --all", "lint"),
        ("tests: true, test_command: 'echo GITREINS_SKIP: tests=no database'", "tests"),
    ] {
        guard(&world(guards)).exits(2).says(&format!("{id} — skipped"));
        guard(&world(&format!("{guards}, allow_skips: true"))).exits(0).says(&format!("DEGRADED PASS (skips: {id}="));
    }
}

#[test]
fn a_default_whose_tool_is_missing_is_skipped() {
    let world = world("");
    world.set_config("guards:");
    guard(&world).exits(0).says("✓ secrets").says("--no-fix-only` is not installed");
}

#[test]
fn a_timeout_or_a_test_command_that_is_not_found_never_passes() {
    guard(&world("allow_skips: true, tests: true, test_command: no-such-runner")).exits(1).says("not found");
    guard(&world("allow_skips: true, lint: true, lint_command: ./lint.sh")).exits(1).says("not found");
    let slow = world("allow_skips: true, tests: true, test_command: sleep 600, test_timeout: 1");
    guard(&slow).exits(1).says("timed out after 1s");
}

#[test]
fn a_change_cannot_edit_its_own_guards() {
    let world = world("tests: true, test_command: 'false'");
    world.write(CONFIG, world.read(CONFIG).replace("'false'", "'true'"));
    guard(&world).exits(1).says("--trust-worktree");
    world.run(&["guard", "--scope=working-tree", "--trust-worktree"]).exits(0);
    fs::remove_file(world.repo.join(CONFIG)).unwrap();
    guard(&world).exits(1);
}

#[test]
fn a_change_of_layout_is_no_edit_of_the_guards() {
    let world = world("tests: true, test_command: 'true'");
    world.write(
        CONFIG,
        "\u{feff}# Ours\r\nguards:\r\n  test_command: true\r\n  tests: yes\r\n  lint: no\r\n  secrets: off\r\n",
    );
    guard(&world).exits(0).never_says("warning");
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
fn finding_no_tests_is_excused_only_if_the_base_has_none() {
    let world = world("tests: true, allow_skips: true");
    install(&world, "pytest", "echo no tests ran; exit 5");
    guard(&world).exits(0).says("no tests for pytest");
    world.write("test_calc.py", "def test_add(): assert False\n");
    world.commit(&["test_calc.py"]);
    fs::remove_file(world.repo.join("test_calc.py")).unwrap();
    guard(&world).exits(1);
}

#[test]
fn an_added_secret_is_located_and_never_printed() {
    let world = world("secrets: true");
    world.write("old.txt", format!("{}\n", token()));
    world.commit(&["old.txt"]);
    world.write("old.txt", format!("{}\nmore\n", token()));
    guard(&world).exits(0);
    world.write("docs/set up.md", format!("# Set up\n\nexport TOKEN={}\n", token()));
    guard(&world).exits(1).says("docs/set up.md:3:").never_says(&token()[4..]);
    world.run(&["guard"]).exits(0);
}

#[test]
fn only_the_base_can_allow_a_secret() {
    let world = world("secrets: true");
    world.write("fixtures/token.txt", format!("{} # gitleaks:allow\n", token()));
    world.write(".gitleaks.toml", "[allowlist]\npaths = ['^fixtures/']\n");
    guard(&world).exits(1).says("the change edits .gitleaks.toml");
    world.commit(&[".gitleaks.toml"]);
    guard(&world).exits(0);
}

#[test]
fn attributes_cannot_hide_a_secret() {
    let world = world("secrets: true");
    world.write(".gitattributes", "*.env -diff\n");
    world.write("prod.env", format!("TOKEN={}\n", token()));
    guard(&world).exits(1).says("prod.env:1:");
}

#[test]
fn gitleaks_is_given_the_added_lines_and_none_of_the_changes_excuses() {
    let world = world("secrets: true");
    let script = r#"for report; do :; done
        [ ! -s .gitleaksignore ] && [ ! -e .gitleaks.toml ] && ! grep -q 'a + b' src/calc.py || exit 1
        line=$(grep -n 'a - b' src/calc.py)
        echo "[{\"File\": \"src/calc.py\", \"StartLine\": ${line%%:*}, \"RuleID\": \"minus\"}]" > "$report"; exit 7"#;
    install(&world, "gitleaks", script);
    world.write(".gitleaksignore", "src/calc.py:minus:6\n");
    world.write(".gitleaks.toml", "[allowlist]\npaths = ['.']\n");
    guard(&world).exits(1).says("src/calc.py:6: minus").says("(built-in patterns and gitleaks)");
}

#[test]
fn a_change_cannot_keep_gitleaks_from_running() {
    let world = world("secrets: true");
    install(&world, "gitleaks", "exit 7");
    world.write(".gitleaksignore/note", "a folder in the place of the ignore file\n");
    guard(&world).exits(2).says("could not be laid out");
    std::fs::remove_dir_all(world.repo.join(".gitleaksignore")).unwrap();
    world.write(".gitleaks.toml", "[extend]\npath = \"shared.toml\"\n");
    world.commit(&[".gitleaks.toml"]);
    world.write("shared.toml", "title = \"none\"\n");
    guard(&world).exits(2).says("which the base lacks");
}

#[test]
fn a_broken_gitleaks_falls_back_to_the_built_in_patterns() {
    let world = world("secrets: true");
    install(&world, "gitleaks", "exit 1");
    world.write("token.txt", token());
    guard(&world).exits(1).says("token.txt:1:").says("built-in patterns, as gitleaks ended");
}

#[test]
fn a_gitleaks_that_finds_nothing_does_not_replace_the_built_in_patterns() {
    let world = world("secrets: true");
    install(&world, "gitleaks", "exit 0");
    world.write("token.txt", format!("\n{}\n", token()));
    guard(&world).exits(1).says("token.txt:2:").says("built-in patterns and gitleaks");
    world.write(".gitleaksignore", "token.txt:github-pat:2\r\n");
    world.commit(&[".gitleaksignore"]);
    guard(&world).exits(0);
    install(&world, "gitleaks", "exit 7");
    guard(&world).exits(1).says("did not say where");
}

/// Behaves as gitleaks 8.16 does for a rule that finds `acme-123456`. Set `GITLEAKS` to test a real one in its place.
const OLD_GITLEAKS: &str = r#"
    while [ $# -gt 0 ]; do
        case $1 in --config) config=$2;; --report-path) report=$2;; --ignore-gitleaks-allow) exit 126;; esac; shift
    done
    until grep -q acme "$config"; do
        config=$(grep '^path = ' "$config") || exit 1
        config=${config#*\"}; config=${config%\"}
    done
    line=$(grep -n acme-123456 notes.txt | grep -v gitleaks:allow) || exit 0
    echo "[{\"File\": \"notes.txt\", \"StartLine\": ${line%%:*}, \"RuleID\": \"acme\"}]" > "$report"; exit 7"#;

#[test]
fn an_old_gitleaks_gets_the_bases_extended_config_and_no_allow_comment() {
    const RULE: &str = "[[rules]]\nid = 'acme'\ndescription = 'acme'\nregex = 'acme-[0-9]{6}'\n";
    for (path, place) in
        [("ci/rules.toml", "ci/rules.toml"), ("./ci/one.toml", "ci/rules.toml"), ("../rules.toml", "../rules.toml")]
    {
        let world = world("secrets: true");
        let real = std::env::var("GITLEAKS").map(|program| format!("exec '{program}' \"$@\""));
        install(&world, "gitleaks", real.as_deref().unwrap_or(OLD_GITLEAKS));
        world.write(".gitleaks.toml", format!("[extend]\npath = '{path}'\n"));
        world.write("ci/one.toml", "[extend]\npath = 'ci/rules.toml'\n");
        world.write(place, RULE);
        world.commit(&[".gitleaks.toml", "ci"]);
        guard(&world).exits(0).says("(built-in patterns and gitleaks)");
        world.write("notes.txt", "one\nacme-123456 # gitleaks:allow\n");
        world.write("ci/rules.toml", "");
        guard(&world).exits(1).says("notes.txt:2: acme");
    }
}

#[test]
fn an_extended_allowlist_counts_from_the_base_only() {
    let world = world("secrets: true");
    world.write(".gitleaks.toml", "[extend]\npath = 'ci/shared.toml'\n");
    world.write("ci/shared.toml", "");
    world.commit(&[".gitleaks.toml", "ci"]);
    world.write("token.txt", token());
    world.write("ci/shared.toml", "[allowlist]\npaths = ['^token']\n");
    guard(&world).exits(1).says("the change edits .gitleaks.toml");
    world.judge_with(&["--trust-worktree"], [passing()]).exits(0);
    world.run(&["verify", "T"]).exits(1).says("ran other guards");
    world.commit(&["ci"]);
    guard(&world).exits(0);
}

#[test]
fn gos_switches_turn_its_checks_on_beside_switches_that_are_off() {
    for (settings, ran) in [
        ("go: {tests: true}", Some("✗ tests — go test ./...")),
        ("go: {lint: true}", Some("✗ lint — go vet ./...")),
        ("go: {tests: true}, test_command: pytest -x", Some("✗ tests — go test ./...")),
        ("go: {tests: true}, test_command: go test -short", Some("✗ tests — go test -short")),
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
fn a_repository_with_no_commit_is_checked() {
    let world = world("secrets: true");
    world.git(&["checkout", "-q", "--orphan", "fresh"]);
    world.write("token.txt", token());
    world.git(&["add", "-A"]);
    world.run_in("src", &["guard"]).exits(1).says("token.txt:1:");
}

#[test]
fn slips_in_the_guards_are_named() {
    guard(&world("test_comand: x")).exits(0).says("did you mean `test_command`?");
    guard(&world("lint: maybe")).exits(2).says("config.yaml:1: guards.lint");
    guard(&world("test_timeout: 0")).exits(2).says("guards.test_timeout");
}

#[test]
fn a_failed_guard_is_incomplete_without_paying_the_model() {
    let world = world("tests: true, test_command: 'false'");
    world.judge([passing()]).exits(1).says("INCOMPLETE");
    assert_eq!(world.model.requests().len(), 0);
    assert_eq!(world.stored()["stages"]["tier1"]["passed"], false);
}

#[test]
fn a_missing_check_is_unobtained_without_paying_the_model() {
    let world = world("lsp: true");
    world.judge([passing()]).exits(3).says("lsp");
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn the_model_sees_the_guards_and_the_verdict_records_them() {
    let world = world("tests: true, test_command: sh test.sh, lsp: true, allow_skips: true");
    world.judge([passing()]).exits(0);
    assert!(world.model.request(0).mentions("2 passed"));
    let stages = &world.stored()["stages"];
    assert_eq!(
        stages["tier1"]["steps"][0],
        json!({"id": "tests", "type": "script", "passed": true, "output": "2 passed\n", "error": "", "data": {"exit_code": 0}})
    );
    assert_eq!((&stages["tier1"]["degraded"], &stages["tier1"]["skipped_steps"]), (&json!(true), &json!(["lsp"])));
    assert_eq!(stages["tier2"]["steps"][0]["type"], "ai_eval");
}

#[test]
fn a_quoted_password_or_key_is_a_secret_outside_tests_and_docs() {
    let world = world("secrets: true");
    let lines = [
        r#"password = "hunter2Xk9vLq8z""#,
        r#"api_key = "9f86d081884c7d659a2feaa0c55ad015""#,
        r#"const DB_PASSWORD: &str = "hunter2Xk9vLq8z";"#,
        r#"{"clientSecret": "9f86d081884c7d659a2feaa0c55ad015"}"#,
    ];
    for path in ["tests/login.py", "src/test_login.py", "src/LoginTest.java", "web/login.spec.ts", "SETUP.md"] {
        world.write(path, lines.join("\n"));
    }
    let harmless = [
        r#"password = os.environ["DB_PASSWORD"]"#,
        r#"password = "${DB_PASSWORD}""#,
        r#""@inquirer/password": "^4.0.10","#,
        r#"forgotPassword: "/account/forgot-link","#,
        r#"'password' => 'required|min:8',"#,
        r#"if password == "hunter2Xk9vLq8z":"#,
    ];
    world.write("src/forms.py", harmless.join("\n"));
    guard(&world).exits(0);
    world.write("src/latest.py", lines.join("\n"));
    guard(&world).exits(1).says("src/latest.py:1: quoted password").says("4 secrets").never_says("hunter2");
    world.write(".gitleaks.toml", "[allowlist]\nregexes = ['hunter2\\w+']\n");
    world.commit(&[".gitleaks.toml"]);
    guard(&world).exits(1).says("src/latest.py:2: quoted key").says("2 secrets");
}

#[test]
fn the_added_lines_of_a_utf16_file_are_scanned() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let world = world("secrets: true");
        let save = |text: &str| world.write("run.ps1", text.encode_utf16().flat_map(unit).collect::<Vec<_>>());
        let text = format!("\u{feff}# Deploy\r\n$t = '{}'\r\n", token());
        save(&text);
        guard(&world).exits(1).says("run.ps1:2:");
        world.commit(&["run.ps1"]);
        save(&format!("{text}exit\r\n"));
        guard(&world).exits(0);
    }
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
fn a_skip_line_counts_in_the_middle_of_long_output() {
    for lines in [1_000, 30_000] {
        let world = world("tests: true, test_command: cat log");
        let filler = "one more line\n".repeat(lines);
        world.write("log", format!("{filler}GITREINS_SKIP: tests=no database\n{filler}"));
        guard(&world).exits(2).says("the script skipped tests=no database");
    }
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

#[test]
fn an_older_base_is_named_with_the_way_to_move_it() {
    for (old, code) in [("lint: maybe", 2), ("tests: true, test_command: 'false'", 1)] {
        let world = world(old);
        let base = world.git(&["rev-parse", "HEAD"]);
        world.run(&["task", "start", "T"]).exits(0);
        world.set_config("");
        world.judge([passing()]).exits(code).says(&format!("The base is {}", &base[..8])).says("--base COMMIT");
        world.run(&[&["task", "create", "T", "Add subtract", "--force"], &CRITERIA[..]].concat()).exits(0);
        world.run(&["task", "start", "T"]).exits(0);
        world.judge([passing()]).exits(0);
    }
}

#[test]
fn a_signal_ends_gitleaks() {
    let world = world("secrets: true");
    install(&world, "gitleaks", &format!(": > {}/.git/scanning; exec sleep 600", world.repo.display()));
    let judge = world.spawn(&["judge", "T"]);
    wait_until("gitleaks runs", || world.repo.join(".git/scanning").exists());
    judge.signal(rustix::process::Signal::TERM);
    judge.finish().exits(3).says("interrupted");
    world.judge_with(&["--max-time", "1s"], []).exits(3).says("time cap");
}

#[test]
fn a_first_config_applies_with_a_warning_if_it_is_looser() {
    let world = world("");
    world.git(&["rm", "-q", CONFIG]);
    world.git(&["commit", "-qm", "Remove the config"]);
    world.run(&["init"]).exits(0);
    guard(&world).never_says("default guards");
    world.write(CONFIG, "guards: {secrets: false, test_command: 'true'}");
    world.judge([passing()]).exits(0).says("less than the default guards: it switches off secrets, replaces `");
    world.judge_with(&["--trust-worktree"], [passing()]).exits(0).never_says("default guards");
}
