//! Builds Rust in tests. They share one target folder, and need the wasm32-wasip2 target.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use super::{BINARY, World, in_tests};

/// The policy that runs the trials which criteria spell out.
pub static TRYING: LazyLock<String> = LazyLock::new(|| fixture_policy("trying"));

/// Builds `tests/fixtures/NAME.rs`, and gives the component's path.
pub fn fixture_policy(name: &str) -> String {
    let (world, built) = (world_with_rust(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.wasm")));
    world.run(&["policy", "new", name]).exits(0);
    world.write(format!("{name}/src/lib.rs"), fs::read(in_tests(&format!("fixtures/{name}.rs"))).unwrap());
    compiles(world.program(BINARY).args(["policy", "build", name]));
    let whole = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::copy(world.repo.join(name).join("policy.wasm"), &whole).unwrap();
    whole.persist(&built).unwrap();
    built.to_str().unwrap().into()
}

/// A world that can use the developer's toolchain, and the crates that building the workspace has fetched.
pub fn world_with_rust() -> World {
    let mut world = World::new();
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        world.set_env(name, env::var_os(name).map_or_else(|| env::home_dir().unwrap().join(folder), PathBuf::from));
    }
    env::var_os("RUSTUP_TOOLCHAIN").iter().for_each(|toolchain| world.set_env("RUSTUP_TOOLCHAIN", toolchain));
    world.set_env("CARGO_NET_OFFLINE", "true");
    world.set_env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("policies"));
    let path = env::var_os("PATH").unwrap();
    let folders = [Path::new(BINARY).parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&path));
    world.set_env("PATH", env::join_paths(folders).unwrap());
    world
}

/// Runs a command that compiles, and so may take any time. It must succeed. Returns its output, then its errors.
#[track_caller]
pub fn compiles(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    let said = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    assert!(ended.status.success(), "{:?} failed:\n{said}", command.get_args());
    said
}
