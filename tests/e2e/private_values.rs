//! The values of variables, ignored files and git's settings stay on this machine. Every secret here is made up.

use crate::support::*;

/// Each is random, and none has a known shape.
fn secret(number: usize) -> String {
    format!("Vq7h{number}Lm2xTc9RwZ4kNb8d")
}

fn ignore(world: &World, rules: &str) {
    world.write(".gitignore", world.read(".gitignore") + rules);
    world.commit(&[".gitignore"]);
}

fn set_test_command(world: &World, command: &str) {
    world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: {}}}", serde_json::json!(command)));
}

/// All that the model was sent and that the history holds.
fn sent_and_stored(world: &World) -> String {
    let requests = world.model.requests().into_iter().map(|request| request.body.to_string().into_bytes());
    let all: Vec<_> = requests.chain(files_under(&world.repo.join(".gitreins/history")).into_values()).collect();
    String::from_utf8(all.concat()).unwrap()
}

#[test]
fn values_of_small_ignored_files_reach_no_model_or_record_whatever_their_names() {
    let world = World::new();
    ignore(&world, "*.tfvars\n/local.*\n/build-config/\n/queue\n");
    let as_utf16 = |text: String| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    world.write("src/prod.tfvars", format!("db_login = \"{}\"\nowner = \"orange-tiger-42\"\n", secret(1)));
    world.write("local.json", format!("{{\"queue\": {{\"login\": \"{}\"}}}}", secret(2)));
    world.write("local.yaml", format!("logins:\r\n  - {}\r\n", secret(3)));
    world.write("local.ini", as_utf16(format!("[mail]\r\nlogin={}\r\n", secret(4))));
    world.write("queue", format!("{}\n", secret(5)));
    world.write("build-config/prod/database", format!("Server=db;User Id=app;Login={};Pwd=hunter22;\n", secret(6)));
    let bare = "echo cannot reach $(cat queue) as $(tr -d '\\0' < local.ini | tail -1)";
    let script =
        [shell("cat src/prod.tfvars local.json local.yaml build-config/prod/database"), shell(bare), passing()];
    world.judge(script).exits(0);
    let all = sent_and_stored(&world);
    assert!(
        all.contains("db_login = \\\"[REDACTED]") && all.contains("cannot reach [REDACTED] as login=[REDACTED]"),
        "{all}"
    );
    assert!(["Lm2xTc9", "orange-tiger", "hunter22"].iter().all(|part| !all.contains(part)), "{all}");
    world.run(&["verify", "T"]).exits(0);
}

#[test]
fn values_of_variables_and_of_gits_settings_reach_no_output() {
    let mut world = World::new();
    world.set_env("QUEUE", format!("https://queue.test/{}", secret(1)));
    world.set_env("STORAGE", format!("Protocol=https;AccountName=shop;Signature={}==;", secret(2)));
    world.set_env("TENANT", "3f9a8c7b-1d2e-4f60-9a1b-5c7d8e9f0a12");
    world.git(&["config", "--add", "http.extraheader", &format!("X-Login: {}", secret(3))]);
    world.git(&["config", "--add", "http.extraheader", "X-Team: tools"]);
    world.git(&["remote", "add", "origin", &format!("https://{}@forge.test/shop.git", secret(4))]);
    world.git(&["config", &format!("url.https://{}@forge.test/.insteadOf", secret(5)), "forge:"]);
    set_test_command(&world, "echo $STORAGE $TENANT ${QUEUE##*/}; cat .git/config; exit 1");
    world.git(&["add", "src"]);
    for outcome in [world.judge([]), world.run(&["guard"]), world.run(&["guard", "--json"])] {
        outcome.exits(1).says("AccountName=shop;Signature=[REDACTED]").never_says("Lm2xTc9").never_says("3f9a8c7b");
    }
    let all = sent_and_stored(&world);
    assert!(all.contains("@forge.test/shop.git") && all.contains("X-Team: tools") && !all.contains("Lm2xTc9"), "{all}");
}

#[test]
fn a_value_stays_private_when_a_command_copies_it_into_the_working_tree() {
    let world = World::new();
    ignore(&world, "/queue\n");
    world.write("queue", secret(1));
    set_test_command(&world, "cp queue copy.txt; cat copy.txt; exit 1");
    world.judge([]).exits(1).says("[REDACTED]").never_says(&secret(1));
}

#[test]
fn a_pass_that_runs_again_prints_no_private_value() {
    let world = World::new();
    ignore(&world, "/queue\n");
    set_test_command(&world, "test ! -e queue || { cat queue; exit 1; }; sh test.sh");
    world.judge([passing()]).exits(0);
    world.write("queue", secret(1));
    world.run(&["verify", "T", "--rerun"]).exits(1).says("[REDACTED]").never_says(&secret(1));
}

#[test]
fn ordinary_and_public_values_and_the_output_of_builds_stay_readable() {
    let mut world = World::new();
    ignore(&world, "/local.yaml\n*.log\n/trace\n");
    world.write("src/bucket.txt", "shop-assets-2\n");
    world.write(format!("src/{}.sql", secret(1)), "");
    world.set_criteria(&[CRITERIA[0], CRITERIA[1], "add works for the tenant blue-heron-7"]);
    set_test_command(&world, "echo $CI_COMMIT_SHA $TOOLCHAIN; sh test.sh");
    let head = world.git(&["rev-parse", "HEAD"]);
    world.set_env("CI_COMMIT_SHA", &head);
    world.set_env("TOOLCHAIN", "1.95.0-x86_64-unknown-linux-gnu");
    let settings =
        "stage: production\nmain: src/calc.py\npython: 3.11.10\nbucket: shop-assets-2\ntenant: blue-heron-7\n";
    let files = [
        ("local.yaml", format!("{settings}migration: {}\n", secret(1))),
        ("build/manifest.json", format!("{{\"chunk\": \"{}\"}}\n", secret(2))),
        ("test.log", format!("request={}\n", secret(3))),
        ("trace", format!("2026-01-02 10:00:00 request {} failed\n", secret(4))),
    ];
    files.iter().for_each(|(path, text)| world.write(path, text));
    world.judge([shell("cat local.yaml build/manifest.json test.log trace"), passing()]).exits(0);
    assert!(files.iter().all(|(_, text)| world.model.saw(text.trim_end())), "{}", world.model.request(1).last_text());
    assert!(world.model.saw(&format!("{head} 1.95.0-x86_64-unknown-linux-gnu")));
}

#[test]
fn git_add_takes_no_journal_wherever_the_history_lies() {
    let plain = "history: {}";
    for (config, own_rules) in [(plain, None), ("history: {path: docs/runs}", None), (plain, Some("*.patch\n"))] {
        let world = World::new();
        world.write(".gitignore", "!journal.jsonl\n");
        world.write("docs/runs/.gitkeep", "");
        own_rules.iter().for_each(|rules| world.write(".gitreins/history/.gitignore", rules));
        world.commit(&[".gitignore", "docs"]);
        world.set_config(config);
        // As a release that wrote no rule left it.
        world.write(".gitreins/history/2020-01-02/0123abcd/journal.jsonl", "{}\n");
        for _ in 0..2 {
            world.judge_with(&["--base", "HEAD"], [passing()]).exits(0).never_says("warning");
        }
        let taken = world.git(&["add", "-An"]);
        assert!(taken.contains("verdict.json") && !taken.contains("journal.jsonl"), "{taken}");
        assert_eq!(taken.contains(".gitignore"), own_rules.is_some(), "{taken}");
        world.run(&["verify", "T", "--base", "HEAD"]).exits(0);
    }
}
