//! What must not leave the machine or steer a CI runner, and the limits under which the judge must run.

use crate::support::*;

/// Every object of the remote, after a `sync`.
fn synced(world: &World) -> (Outcome, String) {
    world.git(&["init", "-q", "--bare", "../origin.git"]);
    let sent = world.run(&["sync", "../origin.git"]);
    sent.exits(0);
    (sent, world.git(&["-C", "../origin.git", "cat-file", "--batch-all-objects", "--batch"]))
}

#[test]
fn values_of_ignored_env_files_reach_no_model_record_or_remote() {
    let world = World::new();
    world.write(".gitignore", world.read(".gitignore") + ".env*\n*.env\n");
    world.write("src/settings.py", "URL = 'http://localhost:3000'\n");
    world.commit(&["."]);
    let lines = [
        "\u{feff}SMTP_LOGIN=canary-1-plain",
        "export REGION = \"canary-2 quoted\" # in use",
        "# OLD_LOGIN=canary-3-retired",
        "GREETING=canary-4 with spaces",
        "DB_PASSWORD=canary",
        "NOTE='canary-5-first\r\ncanary-6-second'",
        "APP_URL=http://localhost:3000",
    ];
    world.write(".env", lines.join("\r\n"));
    world.write("src/.env.local", "ACCOUNT=canary-7-nested\n");
    world.write("new/prod.env", "ACCOUNT=canary-8-untracked\n");
    world.write("build/.env", "ACCOUNT=canary-9-built\n");
    world.judge([shell("cat .env src/.env.local new/prod.env build/.env"), passing()]).exits(0);
    assert!(world.model.saw("APP_URL=http://localhost:3000") && world.model.saw("SMTP_LOGIN=[REDACTED]"));
    assert!(!world.model.saw("canary"), "{:?}", world.model.request(1).tool_results());
    world.run(&["verify", "T"]).exits(0);

    let (_, remote) = synced(&world);
    assert!(remote.contains("SMTP_LOGIN=[REDACTED]") && !remote.contains("canary"));
}

#[test]
fn a_journal_with_a_value_that_its_run_did_not_know_stays_here() {
    let world = World::new();
    world.write(".gitignore", world.read(".gitignore") + ".env\n");
    world.commit(&["."]);
    world.judge([shell("echo LOGIN=late-$((40 + 2))-canary"), passing()]).exits(0);
    world.write(".env", "LOGIN=late-42-canary\n");
    let (sent, remote) = synced(&world);
    sent.says("so only its outcome is shared");
    assert!(remote.contains("Add subtract") && !remote.contains("late-42-canary"));
}

#[test]
fn no_text_from_a_run_is_a_command_to_a_ci_runner() {
    let world = World::new();
    let details = ["::error file=a::forged", "see ##[error]forged", "##vso[task.complete]\n ::stop-commands::x"];
    let reply = say(verdict(&details.map(|detail| ("FAIL", detail))));
    let script = [shell("echo '::add-mask::x'; echo \"##teamcity[buildProblem]\""), reply];
    let judged = world.judge(script.clone());
    judged.says("\\::error file=a::forged");
    let run = world.stored()["run"].as_str().unwrap().to_owned();
    let as_json = world.judge_with(&["--json"], script);
    assert_eq!(as_json.json()["items"][1]["detail"], details[1]);
    for printed in [judged, as_json, world.run(&["show", &run]), world.run(&["replay", &run])] {
        printed.says("forged").never_says("##[").never_says("##vso[").never_says("##teamcity[");
        assert!(!printed.to_string().lines().any(|line| line.trim_start().starts_with("::")), "{printed}");
    }
}

#[test]
fn a_stack_of_policies_runs_in_4_gib_of_addresses() {
    let world = World::new();
    world.model.script([look(), shell("sh test.sh"), passing()]);
    let limited = format!("ulimit -v {}; exec '{BINARY}' judge T --shadow standard", 4 << 20);
    Process::start(world.program("sh").args(["-c", &limited])).finish().exits(0).says("Shadow standard: COMPLETE");
}
