//! One policy across repositories: changing pins, registries, labels, live tests and pruning.

mod live;
mod logins;
mod pins;
mod prune;
mod registry;

use std::fs;

use serde_json::Value;

pub use self::registry::start_registry;
use crate::support::World;

const LOCK: &str = ".gitreins/policy.lock";

/// One part of the lock: `policy`, `shadow` or `arm`.
fn pinned(world: &World, part: &str) -> Vec<Value> {
    let lock: Value = toml::from_str(&world.read(LOCK)).unwrap();
    lock[part].as_array().cloned().unwrap_or_default()
}

fn build(world: &World, mark: &str) -> Vec<u8> {
    build_of(world, "frugal", mark)
}

/// Writes `../MARK.wasm`: a bundled policy with a custom section that makes it another build. `mark` has three letters.
pub fn build_of(world: &World, policy: &str, mark: &str) -> Vec<u8> {
    let path = format!("../{mark}.wasm");
    world.run(&["policy", "export", policy, "-o", &path]).exits(0);
    let bytes = [fs::read(world.repo.join(&path)).unwrap().as_slice(), b"\0\x04\x03", mark.as_bytes()].concat();
    world.write(path, &bytes);
    bytes
}

fn sha256(bytes: &[u8]) -> String {
    gitreins_core::digest::sha256(bytes)
}
