//! What counts as the change, what the model's tools see of it, and that judging cannot alter it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::*;

/// What one tool call answers.
fn answer(world: &World, tool: &str, arguments: Value) -> String {
    world.judge([call(tool, arguments), passing()]).exits(0);
    world.model.request(1).last_text()
}

fn first_message(world: &World, flags: &[&str]) -> String {
    world.judge_with(flags, [passing()]).exits(0);
    world.model.request(0).last_text()
}

#[test]
fn the_change_is_staged_unstaged_and_untracked_work_and_the_index_is_left_alone() {
    let world = World::new();
    world.git(&["add", "README.md"]);
    world.write("größe neu.py", "NEW = 1\n");
    world.write("build/out.txt", "IGNORED\n");
    world.write(".gitreins/logs/guard.log", "RUNTIME\n");
    fs::remove_file(world.repo.join("test.sh")).unwrap();
    let index = fs::read(world.repo.join(".git/index")).unwrap();

    let shown = first_message(&world, &[]);
    for part in
        ["3+Use subtract", "6+    return a - b", "=== größe neu.py (added)\n1+NEW = 1", "=== test.sh (deleted)\n-grep"]
    {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(!shown.contains("IGNORED") && !shown.contains("RUNTIME"), "{shown}");
    assert_eq!(fs::read(world.repo.join(".git/index")).unwrap(), index);
}

#[test]
fn the_base_is_the_flag_else_the_start_else_head_else_its_parent() {
    let world = World::new();
    let first = world.git(&["rev-parse", "HEAD"]);
    let base = |flags: &[&str]| {
        world.judge_with(flags, [passing()]).exits(0);
        world.stored()["base"].as_str().unwrap().to_owned()
    };
    world.commit(&["README.md"]);
    let second = world.git(&["rev-parse", "HEAD"]);
    assert_eq!(base(&[]), second);
    world.run(&["task", "start", "T"]).exits(0);
    world.commit(&["src"]);
    world.write("more.txt", "more\n");
    assert_eq!(base(&[]), second);
    assert_eq!(base(&["--base", "HEAD~2"]), first);
    world.commit(&["more.txt"]);
    world.run(&["judge", "--criterion", "only files under src/ are changed"]).exits(1).says("more.txt");
}

#[test]
fn git_settings_cannot_hide_an_edit() {
    let world = World::new();
    world.git(&["update-index", "--assume-unchanged", "README.md"]);
    world.git(&["update-index", "--skip-worktree", "src/calc.py"]);
    world.write(".gitattributes", "* -diff\n");
    let shown = first_message(&world, &[]);
    assert!(shown.contains("3+Use subtract") && shown.contains("6+    return a - b"), "{shown}");
}

#[test]
fn our_git_calls_run_nothing_that_the_repository_configures() {
    let world = World::new();
    let trap = world.home.join("trap");
    world.write(&trap, format!("#!/bin/sh\ntouch {}/sprung\n", world.home.display()));
    fs::set_permissions(&trap, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.write(".gitattributes", "* diff=trap\n");
    world.commit(&["."]);
    fs::create_dir_all(world.repo.join(".git/hooks")).unwrap();
    for hook in ["post-index-change", "reference-transaction", "post-checkout"] {
        fs::copy(&trap, world.repo.join(".git/hooks").join(hook)).unwrap();
    }
    for setting in ["core.fsmonitor", "diff.external", "diff.trap.textconv"] {
        world.git(&["config", setting, trap.to_str().unwrap()]);
    }
    for flags in [&[][..], &["--rev", "HEAD"]] {
        world.judge_with(flags, [shell("true"), call("read_diff", json!({})), passing()]).exits(0);
    }
    assert!(!world.home.join("sprung").exists());
}

#[test]
fn unusual_repositories_are_judged_or_told_why_not() {
    let world = World::new();
    let check = ["judge", "--criterion", "src/calc.py contains `subtract`"];
    world.write(OsStr::from_bytes(b"caf\xe9\n.txt"), "LATIN\n");
    symlink("src", world.repo.join("link")).unwrap();
    assert!(first_message(&world, &[]).contains("=== caf\\xe9 .txt (added)\n1+LATIN"));
    world.run_in("src", &check).exits(0);
    world.git(&["init", "-q", "nested"]);
    world.run(&check).exits(2).says("nested/ is a repository with no commit");
    fs::remove_dir_all(world.repo.join("nested")).unwrap();

    world.commit(&["."]);
    world.git(&["worktree", "add", "-q", "../linked"]);
    world.run_in("../linked", &check).exits(0);
    world.git(&["clone", "-q", "--depth=1", &format!("file://{}", world.repo.display()), "../shallow"]);
    world.run_in("../shallow", &check).exits(2).says("shallow clone").says("--deepen=1");
    for format in ["sha1", "sha256"] {
        world.git(&["init", "-q", &format!("--object-format={format}"), &format!("../{format}")]);
        world.write(format!("../{format}/src/calc.py"), "subtract = 1\n");
        world.run_in(format!("../{format}"), &check).exits(0);
    }
}

#[test]
fn a_file_may_become_a_folder_or_a_link() {
    let world = World::new();
    fs::remove_file(world.repo.join("test.sh")).unwrap();
    world.write("test.sh/inner.sh", "INNER\n");
    fs::rename(world.repo.join("README.md"), world.repo.join("guide.md")).unwrap();
    symlink("guide.md", world.repo.join("README.md")).unwrap();
    let shown = first_message(&world, &[]);
    for part in [
        "=== test.sh (deleted)",
        "=== test.sh/inner.sh (added)\n1+INNER",
        "1+guide.md",
        "=== src/calc.py (modified)\n1 def add",
    ] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
}

#[test]
fn one_huge_file_does_not_crowd_out_the_rest() {
    let world = World::new();
    world.write("A.lock", "a generated line\n".repeat(100_000));
    world.write("B.min.json", "x".repeat(2_000_000));
    let shown = first_message(&world, &[]);
    assert!(
        shown.len() < 33_000 && shown.contains("6+    return a - b") && shown.contains("[cut; read_diff has the rest]")
    );
    assert!(
        answer(&world, "read_diff", json!({"path": "A.lock", "offset": 100_001}))
            .starts_with("100000+a generated line")
    );
}

#[test]
fn file_tools_page_search_and_stay_in_the_snapshot() {
    let world = World::new();
    world.write("../outside.txt", "OUTSIDE\n");
    symlink("../outside.txt", world.repo.join("escape")).unwrap();
    world.write("build/ignored.py", "def ignored(): pass\n");
    world.write(
        "windows.txt",
        "\u{feff}one\r\ndef wide():\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );

    assert_eq!(
        answer(&world, "read_file", json!({"path": "./src/calc.py", "offset": "5", "limit": 1})),
        "5:def subtract(a, b):\n[more follows; use offset 6]"
    );
    assert_eq!(answer(&world, "read_file", json!({"path": "src"})), "calc.py\n");
    for path in ["escape", "../outside.txt", "src/../../outside.txt", "build/ignored.py", ".git/config"] {
        assert!(answer(&world, "read_file", json!({"path": path})).starts_with("Error: there is no file"), "{path}");
    }
    let search = |regex: &str, glob: &str| answer(&world, "search_pattern", json!({"regex": regex, "file_glob": glob}));
    assert_eq!(
        search(r"^def \w+\(.*:$", ""),
        "src/calc.py:1:def add(a, b):\nsrc/calc.py:5:def subtract(a, b):\nwindows.txt:2:def wide():\n"
    );
    assert_eq!(search("subtract", "*.md"), "README.md:3:Use subtract(a, b) to take b from a.\n");
    assert_eq!(search("OUTSIDE", "src"), "[no matches in 1 file]");
    assert!(search("x", "*.go").starts_with("Error: no file was searched"));
    assert!(search("(", "").starts_with("Error: the regex is not valid"));
}

/// Judges one criterion, which runs `script` in the working tree.
#[track_caller]
fn judge_by_command(world: &World, script: &str) -> Outcome {
    world.write(world.home.join("script"), script);
    world.set_criteria(&["`bash ~/script` exits 0"]);
    world.judge([])
}

#[test]
fn an_edit_while_the_model_works_rules_out_a_pass() {
    let world = World::new();
    let file = world.repo.join("src/calc.py");
    let edit = depending(move |_| {
        fs::write(&file, "the user's next idea\n").unwrap();
        shell("cat src/calc.py")
    });
    world.judge([shell("true"), edit, passing()]).exits(3).says("judged files changed during the run");
}

#[test]
fn a_judged_file_that_differs_after_a_command_rules_out_a_pass() {
    let hide = "git config filter.hide.clean 'git show HEAD:%f'; echo '* filter=hide' > .git/info/attributes";
    for command in [
        "echo '# mended' >> src/calc.py",
        "rm README.md",
        "chmod +x test.sh",
        "cp -p test.sh ../kept 2>/dev/null; sed 's/2 passed/3 passed/' test.sh > build.tmp; touch -r test.sh build.tmp; mv build.tmp test.sh",
        &format!("mkdir -p .git/info; {hide}; echo true >> test.sh"),
    ] {
        let world = World::new();
        judge_by_command(&world, command).exits(3).says("judged files changed during the run");
        assert_eq!(world.stored()["reason"], "work_changed", "{command}");
    }
}

#[test]
fn new_and_rewritten_files_do_not_stop_a_pass_and_are_no_evidence() {
    let world = World::new();
    let command = "echo PLANTED > proof.txt; cp README.md copy; mv copy README.md";
    world.set_config(&format!("guards: {{secrets: false, lint: false}}\npipeline: {{stages: [{{id: a, steps: [{{id: b, run: '{command}'}}]}}, {{id: c, type: ai_eval}}]}}"));
    world.judge([call("read_file", json!({"path": "proof.txt"})), passing()]).exits(0).says("no evidence: proof.txt");
    assert!(world.model.request(1).last_text().starts_with("Error: there is no file"));
}

#[test]
fn a_revision_is_judged_in_a_checkout_that_is_then_removed() {
    let world = World::new();
    world.commit(&["."]);
    world.write("src/calc.py", "work goes on\n");
    world.judge_with(&["--rev", "HEAD"], [shell("sh test.sh; touch made-here"), passing()]).exits(0);
    assert!(world.model.saw("2 passed\n") && !world.model.saw("work goes on"));
    assert_eq!(world.stored()["tree"], world.git(&["rev-parse", "HEAD^{tree}"]));
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.git(&["status", "--porcelain"]), " M src/calc.py");
}

#[test]
fn the_staged_scope_runs_commands_on_what_is_staged() {
    let world = World::new();
    world.set_criteria(&["`sh test.sh` exits 0"]);
    world.git(&["add", "README.md"]);
    world.judge_with(&["--scope", "staged"], []).exits(1);
    world.git(&["add", "src"]);
    world.judge_with(&["--scope", "staged"], []).exits(0);
}

#[test]
fn a_huge_untracked_file_is_refused_by_name() {
    let world = World::new();
    fs::File::create(world.repo.join("dump.bin")).unwrap().set_len((256 << 20) + 1).unwrap();
    world.judge([passing()]).exits(2).says("dump.bin is larger than 256 MiB");
}

#[test]
fn the_advice_after_an_edit_restores_the_work() {
    let world = World::new();
    let work = world.read("src/calc.py");
    judge_by_command(&world, "echo lost > src/calc.py").exits(3);
    let advice = world.stored()["next"].as_str().unwrap().replace("FILE", "src/calc.py");
    world.git(&advice.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!(world.read("src/calc.py"), work);
}

#[test]
fn a_file_that_the_model_wrote_proves_nothing() {
    let citing = say(verdict(&[("PASS", EVIDENCE[0]), ("PASS", "`cat NOTES.md` explains it"), ("PASS", EVIDENCE[2])]));
    let world = World::new();
    world
        .judge([shell("echo subtract >NOTES.md; cat NOTES.md"), citing])
        .exits(3)
        .says("which changed the model's tree");
    assert_eq!(world.statuses(), ["PASS", "UNVERIFIED", "PASS"]);
    world
        .judge([shell("sh lib.sh"), shell("touch ./lib.sh; sh lib.sh"), passing()])
        .exits(3)
        .says("which changed the model's tree");
    world.judge([shell("sh test.sh > $TMPDIR/out.log"), shell("tail $TMPDIR/out.log"), passing()]).exits(0);
}

#[test]
fn a_submodule_with_uncommitted_edits_is_refused() {
    let world = World::new();
    world.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", world.repo.to_str().unwrap(), "sub"]);
    world.git(&["config", "-f", ".gitmodules", "submodule.sub.ignore", "all"]);
    world.commit(&[".gitmodules", "sub"]);
    world.set_criteria(&["sub/ is unchanged"]);
    world.write("sub/build/ignored", "");
    world.judge([]).exits(0);
    world.write("sub/conftest.py", "");
    world.judge([]).exits(2).says("sub has uncommitted edits, such as conftest.py");
    world.write(".git/info/exclude", "conftest.py\n");
    world.judge([]).exits(0);
    world.git(&["-C", "sub", "add", "."]);
    world.git(&["-C", "sub", "commit", "-qm", "Update"]);
    world.judge([]).exits(1);
    world.git(&["-C", "sub", "update-index", "--assume-unchanged", "test.sh"]);
    world.write("sub/test.sh", "exit 0\n");
    world.judge([]).exits(2).says("such as test.sh");
    fs::remove_file(world.repo.join("sub/.git")).unwrap();
    world.judge([]).exits(2).says("holds files but no repository");
    fs::remove_dir_all(world.repo.join("sub")).unwrap();
    world.write("sub/.DS_Store", "");
    world.judge([]).exits(0);
}

#[test]
fn work_in_a_linked_worktree_inside_this_one_is_not_this_work() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "--detach", "trees/other"]);
    world.write("trees/other/test.sh", "exit 0\n");
    world.judge([passing()]).exits(0);
}

#[test]
fn edits_to_a_gate_that_is_newer_than_the_base_are_reported() {
    let world = World::new();
    world.git(&["rm", "-q", "--cached", ".gitreins/config.yaml"]);
    world.git(&["commit", "-qm", "Drop the config"]);
    world.run(&["task", "start", "T"]).exits(0);
    world.run(&["policy", "pin", "strict"]).exits(0);
    world.commit(&[".gitreins/config.yaml", ".gitreins/policy.lock", ".gitreins/policies"]);
    world.judge([passing()]).exits(0).never_says("differs from HEAD's");
    world.write(".gitreins/config.yaml", world.read(".gitreins/config.yaml") + "evaluator: {}\n");
    fs::remove_file(world.repo.join(".gitreins/policy.lock")).unwrap();
    let judged = world.judge([passing()]);
    judged.says("config.yaml differs from HEAD's").says("policy.lock differs from HEAD's");
}

#[test]
fn a_nested_repository_with_uncommitted_edits_is_refused() {
    let world = World::new();
    world.git(&["clone", "-q", ".", "nested"]);
    world.judge([passing()]).exits(0);
    world.write("nested/test.sh", "exit 0\n");
    world.judge([passing()]).exits(2).says("nested has uncommitted edits");
    world.commit(&["nested"]);
    world.judge([passing()]).exits(2).says("nested has uncommitted edits");
}

#[test]
fn only_the_first_of_many_new_files_are_named() {
    let world = World::new();
    judge_by_command(&world, "mkdir dist; for n in $(seq 120); do : > dist/$n; done").exits(0);
    assert_eq!(world.stored()["created_files"].as_array().unwrap().len(), 100);
}

#[test]
fn the_history_setting_hides_only_records() {
    let world = World::new();
    let (fixture, record) = ("data/2026-03-01/expected.json", "data/2026-03-01/0123abcd/verdict.json");
    world.write(fixture, "1");
    world.write(record, "{}");
    world.write("data/.gitkeep", "");
    world.write("data/2026-03-01/0123abcd/.DS_Store", "");
    world.commit(&["data"]);
    world.set_config("history: {path: data}");
    world.set_criteria(&["data/ is unchanged"]);
    world.write(fixture, "2");
    world.judge([]).exits(2).says("expected.json, which is no verdict");
    world.git(&["rm", "-qf", fixture]);
    world.judge([]).exits(1).says("expected.json");

    world.git(&["commit", "-qm", "Remove the fixture"]);
    world.judge([]).exits(0);
    world.git(&["add", "data"]);
    world.judge([]).exits(0);
}

#[test]
fn a_task_started_before_the_first_commit_has_the_empty_base() {
    let world = World::new();
    world.git(&["checkout", "-q", "--orphan", "fresh"]);
    world.run(&["task", "start", "T"]).exits(0);
    world.git(&["commit", "-qm", "First"]);
    world.commit(&["."]);
    assert!(first_message(&world, &[]).contains("=== test.sh (added)"));
    assert_eq!(world.stored()["base"], Value::Null);
    world.run(&["verify", "T"]).exits(0);
}

#[test]
fn a_start_commit_that_has_gone_is_refused() {
    let world = World::new();
    world.run(&["task", "start", "T"]).exits(0);
    world.git(&["commit", "-qa", "--amend", "-m", "Other"]);
    world.git(&["update-ref", "-d", &world.git(&["for-each-ref", "--format=%(refname)", "refs/gitreins-host/starts"])]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "-q", "--prune=now"]);
    world.judge([passing()]).exits(2).says("not in this repository").says("--base");
    world.run(&["verify", "T"]).exits(2);
    world.judge_with(&["--base", "HEAD"], [passing()]).exits(0);
}

#[test]
fn search_passes_over_no_binary_file_in_silence() {
    let world = World::new();
    world.write("app.js", "// \0\neval(x)\n");
    let search = |regex: &str| answer(&world, "search_pattern", json!({"regex": regex, "file_glob": "*.js"}));
    assert_eq!(search("eval"), "[binary, with matches that are not shown: app.js]\n");
    world.write("big.js", vec![0; (1 << 20) + 1]);
    assert_eq!(search("exec"), "[too large, so not searched: big.js]\n[no matches in 1 file]");
}
#[test]
fn tasks_that_a_command_cleans_away_come_back() {
    let world = World::new();
    let judged = judge_by_command(&world, "git clean -fdxq; git commit -qam judged");
    judged.exits(0).says("it is restored").says("HEAD moved during the run");
    assert!(world.read(".gitreins/tasks.yaml").contains("bash ~/script"));
}

#[test]
fn search_reads_the_judged_files_even_where_the_disk_differs() {
    let world = World::new();
    world.commit(&["."]);
    world.write("src/calc.py", "def other(a, b):\n");
    world
        .judge_with(&["--rev", "HEAD"], [call("search_pattern", json!({"regex": "def (sub|other)"})), passing()])
        .exits(0);
    assert_eq!(world.model.request(1).last_text(), "src/calc.py:5:def subtract(a, b):\n");
}

#[test]
fn search_finds_lines_in_more_text_than_it_keeps_in_memory() {
    let world = World::new();
    for file in 0..5 {
        world.write(format!("data/{file}.txt"), format!("{}\nneedle {file}\n", "hay ".repeat(750_000)));
    }
    world.commit(&["data"]);
    let found = answer(&world, "search_pattern", json!({"regex": "^needle"}));
    assert_eq!(found, (0..5).map(|file| format!("data/{file}.txt:2:needle {file}\n")).collect::<String>());
}

#[test]
fn no_line_of_the_work_can_end_its_diff_early() {
    let world = World::new();
    world.write("a.txt", format!("the end\n{}the end\nlast of a\n", "x".repeat((64 << 10) - 1)));
    assert!(answer(&world, "read_diff", json!({"path": "a.txt"})).ends_with("3+last of a\n"));
}

#[test]
fn a_new_file_is_put_down_to_its_command_after_others_that_left_none() {
    for (empty_folder, path) in
        [(None, "src/made.txt"), (None, "new/made.txt"), (Some("src/empty"), "src/empty/made.txt")]
    {
        let world = World::new();
        empty_folder.inspect(|folder| fs::create_dir(world.repo.join(folder)).unwrap());
        let making = format!("mkdir -p $(dirname {path}); touch {path}");
        world.judge(["sleep 0.1", "true", &making, "echo"].map(shell).into_iter().chain([passing()])).exits(0);
        let journal = world.read(world.history()[0].join("journal.jsonl"));
        let entries = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let created =
            entries.filter(|entry| entry["event"]["answered"].is_object()).map(|entry| entry["created"].clone());
        assert_eq!(json!(Vec::from_iter(created)), json!([null, null, [path], null]));
    }
}
