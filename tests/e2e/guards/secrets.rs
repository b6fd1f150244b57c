//! The secrets guard, with the built-in patterns and with gitleaks.

use super::*;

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
fn a_signal_ends_gitleaks() {
    let world = world("secrets: true");
    install(&world, "gitleaks", &format!(": > {}/.git/scanning; exec sleep 600", world.repo.display()));
    let judge = world.spawn(&["judge", "T"]);
    wait_until("gitleaks runs", || world.repo.join(".git/scanning").exists());
    judge.signal(rustix::process::Signal::TERM);
    judge.finish().exits(3).says("interrupted");
    world.judge_with(&["--max-time", "1s"], []).exits(3).says("time cap");
}
