//! The bundled components are committed, so something must notice when their sources move on.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::checkout;
use crate::support::World;

/// Adds the files that `policies/build` records. Like its `find`, this follows no link.
fn collect(root: &Path, folder: &str, found: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let (name, kind) = (entry.file_name().into_string().unwrap(), entry.file_type().unwrap());
        let is_source = name == "Cargo.toml" || [".wit", ".rs", ".wasm"].iter().any(|ending| name.ends_with(ending));
        if kind.is_dir() && name != "target" && name != "tests" {
            collect(root, &format!("{folder}/{name}"), found);
        } else if kind.is_file() && is_source && name != "tests.rs" {
            found.insert(format!("{folder}/{name}"), hex::encode(Sha256::digest(fs::read(entry.path()).unwrap())));
        }
    }
}

#[test]
fn the_bundled_components_were_built_from_the_present_sources() {
    let (root, mut present) = (checkout(), BTreeMap::new());
    ["wit", "policies", "host/bundled"].iter().for_each(|folder| collect(root, folder, &mut present));
    let listing = fs::read_to_string(root.join("host/bundled/sources.sha256")).unwrap();
    let rows = listing.lines().map(|line| line.split_once("  ").unwrap());
    let recorded: BTreeMap<String, String> = rows.map(|(digest, path)| (path.into(), digest.into())).collect();

    let mut stale: Vec<_> = present.keys().chain(recorded.keys()).collect();
    stale.retain(|path| present.get(*path) != recorded.get(*path));
    stale.sort();
    stale.dedup();
    assert!(stale.is_empty(), "run policies/build and commit host/bundled/, as these have changed: {stale:?}");
}

#[test]
fn a_released_version_of_a_bundled_policy_keeps_its_bytes() {
    let table = fs::read_to_string(checkout().join("policies/released.txt")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let released: BTreeMap<&str, &str> = rows.map(|row| row.rsplit_once(' ').unwrap()).collect();
    assert!(released.contains_key("standard 1.0.0"), "{released:?}");

    let listed = World::empty().run(&["policy", "list", "--json"]).exits(0).json();
    for policy in listed["policies"].as_array().unwrap() {
        let [name, version, digest] = ["name", "version", "sha256"].map(|field| policy[field].as_str().unwrap());
        assert!(
            released.get(format!("{name} {version}").as_str()).is_none_or(|released| *released == digest),
            "{name} {version} was released with other bytes; raise the version in policies/{name}/Cargo.toml"
        );
    }
}
