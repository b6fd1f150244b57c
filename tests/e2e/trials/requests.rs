//! What a policy may ask of a trial: reports, no network, a time limit, its output, and an earlier result.

use serde_json::json;

use super::*;

#[test]
fn reports_are_the_matching_files_that_the_command_wrote() {
    each_way(|world, _| {
        world.set_env("DB_PASSWORD", "Zq7Zq7Zq7Zq7");
        sh(world, "mkdir build; echo stale | tee build/stale.xml build/again.xml kept.xml");
        let [found, huge, bad] = tried(
            world,
            [
                "report=**/*.xml text=edit.xml=x :: echo stale > build/again.xml; echo $DB_PASSWORD > new.xml; \
                 chmod +x build/stale.xml; echo x > other.txt; ln -s README.md link.xml; mkfifo pipe.xml",
                "report=*.log :: head -c 17000000 /dev/zero > huge.log",
                "report=[ :: true",
            ],
        );
        let reports =
            json!([{"path": "build/again.xml", "text": "stale\n"}, {"path": "new.xml", "text": "[REDACTED]\n"}]);
        assert_eq!(found["reports"], reports);
        assert_eq!([&huge["state"], &huge["output"]], ["unavailable", "the reports hold more than 16 MiB"]);
        assert_eq!(bad["state"], "unavailable");
    });
}

#[test]
fn output_is_whole_up_to_a_mebibyte() {
    let [whole, cut] = tried(&World::new(), ["base :: seq 100000", "base :: seq 300000"]);
    assert_eq!((output_of(&whole).lines().count(), &whole["truncated"]), (100_000, &json!(false)));
    let ends = output_of(&cut);
    assert!(cut["truncated"] == true && ends.starts_with("1\n2\n") && ends.ends_with("\n300000"));
    assert!(ends.len().abs_diff(1 << 20) < 100);
}

#[test]
fn a_trial_ends_at_its_time_limit() {
    each_way(|world, way| {
        let [slow] = tried(world, ["ms=200 :: sleep 600"]);
        assert_eq!(
            [&slow["state"], &slow["exit_code"], &slow["method"]],
            [&json!("timed_out"), &json!(null), &json!(way)]
        );
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_network_is_there_only_if_the_policy_and_the_user_allow_it() {
    each_way(|world, _| {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let connect = format!(":: : > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        let (online, offline) = (format!("base {connect}"), format!("offline {connect}"));
        assert_eq!(tried(world, [&online, &offline]).map(|result| result["exit_code"].clone()), [0, 1]);
        let [overruled] = tried_with(world, &["--no-network"], [&online]);
        assert!(overruled["output"].as_str().unwrap().contains("the command ran without the network"), "{overruled}");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn no_earlier_result_stands_in_for_a_trial() {
    let world = World::new();
    for dependency in ["old", "new"] {
        world.write("build/dependency", dependency);
        assert_eq!(printed(&world, ["base reusable :: cat build/dependency"]), [dependency]);
    }
}

#[test]
fn a_trial_does_not_meet_what_a_guard_left_running() {
    let (world, sleep) = (World::new(), unique_sleep());
    world.set_config(&format!("guards: {{secrets: false, lint: false, test_command: '{sleep} &'}}"));
    printed(&world, [&format!("base :: ! pgrep -xf '{sleep}'")]);
}

#[test]
fn a_trial_cannot_write_compiled_policies() {
    let world = World::new();
    printed(&world, ["base :: ! touch $XDG_CACHE_HOME/gitreins-host/forged"]);
}
