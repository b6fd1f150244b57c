//! Against a real registry on loopback, and `oras`.

use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};

use serde_json::{Value, json};

use super::{LOCK, build, pinned, sha256};
use crate::support::*;

fn has(world: &World, tool: &str) -> bool {
    world.program(tool).arg("--help").output().inspect_err(|_| skip_for_lack_of(tool)).is_ok()
}

/// `None` on a machine without one.
pub fn start_registry(world: &World) -> Option<(Process, SocketAddr)> {
    has(world, "docker-registry").then_some(())?;
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let storage = json!({"filesystem": {"rootdirectory": world.home.join("registry")}});
    world.write("../registry.yml", format!("version: 0.1\nstorage: {storage}\nhttp:\n  addr: {address}\n"));
    let server = Process::start(world.program("docker-registry").args(["serve", "../registry.yml"]));
    wait_until("the registry listens", || TcpStream::connect(address).is_ok());
    Some((server, address))
}

#[test]
fn a_policy_is_pushed_pinned_and_updated() {
    let world = World::new();
    let Some((server, address)) = start_registry(&world).filter(|_| has(&world, "oras")) else { return };
    let oras = |arguments: &[&str]| {
        Process::start(world.program("oras").args(arguments).arg("--plain-http").current_dir(world.repo.join("..")))
            .finish()
    };
    let (tagged, reference) = (format!("{address}/team/gate:1"), format!("oci://{address}/team/gate:1"));
    let (one, two) = (build(&world, "one"), build(&world, "two"));

    world.run(&["policy", "pin", &reference]).exits(2).says("404");
    let pushed = world.run(&["policy", "push", "../one.wasm", &reference]);
    let exact = pushed.exits(0).stdout.split_whitespace().last().unwrap().to_owned();
    oras(&["pull", &tagged, "-o", "pulled"]).exits(0);
    assert!(fs::read(world.repo.join("../pulled/frugal.wasm")).unwrap() == one);
    let config: Value = oras(&["manifest", "fetch-config", &tagged]).exits(0).json();
    assert_eq!(config["layerDigests"], json!([format!("sha256:{}", sha256(&one))]));
    assert!(config["component"]["exports"].to_string().contains("budget"), "{config}");

    world.run(&["policy", "pin", "strict"]).exits(0);
    world.run(&["policy", "pin", "--add", &reference, "--set", "frugal.idle_turns=3"]).exits(0);
    world.run(&["policy", "outdated"]).exits(0);

    world.write("../config.json", "{}");
    let config = "config.json:application/vnd.wasm.config.v0+json";
    oras(&["push", &tagged, "--config", config, "two.wasm:application/wasm"]).exits(0);
    world.run(&["policy", "outdated"]).exits(1).says(&sha256(&two)[..12]);
    world.run(&["policy", "update"]).exits(0);
    let pin = pinned(&world, "policy").remove(1);
    assert_eq!([&pin["sha256"], &pin["origin"]], [&json!(sha256(&two)), &json!(reference)]);
    assert_eq!(pin["settings"], json!({"idle_turns": 3}));
    assert_eq!(world.run(&["policy", "inspect", &exact, "--json"]).exits(0).json()["sha256"], sha256(&one));
    world.run(&["judge", "T", "--policy", &reference]).exits(2).says("`policy pin` it first");

    let before = world.read(LOCK);
    world.run(&["policy", "push", "legacy", &reference]).exits(0);
    world.run(&["policy", "update"]).exits(2).says("a policy named legacy");
    oras(&["push", &tagged, "config.json"]).exits(0);
    world.run(&["policy", "update"]).exits(2).says("no WebAssembly component");
    assert_eq!(world.read(LOCK), before);

    drop(server);
    world.run(&["policy", "outdated"]).exits(3).says("was not checked");
    world.commit(&[LOCK, ".gitreins/policies"]);
    world.judge([crate::replay::honest()]).exits(0);
}
