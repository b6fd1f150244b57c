//! What a policy may ask of a trial: reports, no network, a time limit, its output, and an earlier result.

use std::net::TcpListener;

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
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let connect = format!(":: : > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        let (online, offline) = (format!("base {connect}"), format!("offline {connect}"));
        assert_eq!(tried(world, [&online, &offline]).map(|result| result["exit_code"].clone()), [0, 1]);
        let [overruled] = tried_with(world, &["--no-network"], [&online]);
        assert!(overruled["output"].as_str().unwrap().contains("the command ran without the network"), "{overruled}");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn only_a_success_on_the_same_tree_is_reused() {
    let world = World::new();
    let trials =
        ["base reusable :: true", "base reusable :: false", "base :: true", "base reusable new=README.md :: true"];
    let reused = |flags: &[&str]| tried_with(&world, flags, trials).map(|result| result["reused"] == true);
    assert_eq!(reused(&[]), [false; 4]);
    assert_eq!(reused(&[]), [true, false, false, true]);
    assert_eq!(reused(&["--sandbox", "off"]), [false; 4]);
    world.write("README.md", "other\n");
    assert_eq!(reused(&[]), [true, false, false, false]);
    world.commit(&["README.md"]);
    assert_eq!(reused(&[]), [false; 4]);
    printed(&world, ["base :: ! touch $XDG_CACHE_HOME/gitreins-host/trials/forged"]);
}
