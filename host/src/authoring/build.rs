//! Builds a policy project with cargo, into a component that holds none of this machine's paths.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::policy::Policy;
use gitreins_judge::policy::Runtime;
use gitreins_system::{disk, places};
use serde::Deserialize;

use super::{MANIFEST, sdk};

const TARGET: &str = "wasm32-wasip2";
/// The component's place in a project, wherever cargo's target folder is.
pub const OUTPUT: &str = "policy.wasm";

/// The built policy, whose `source` is the file that was written. Cargo's own messages go to standard error.
pub fn build(runtime: &Runtime, folder: &Path) -> Result<Arc<Policy>> {
    let manifest = fs::canonicalize(folder.join(MANIFEST)).with_context(|| {
        format!("{} holds no {MANIFEST}; name a policy's folder, or start one with `policy new`", folder.display())
    })?;
    let sysroot = sysroot(folder)?;
    sdk::renew_link(folder)?;
    let flags = remapping(&sysroot);
    let mut built = compile(&manifest, &flags)?;
    // A machine's first build creates the registry's folder, which could not be named before.
    if remapping(&sysroot) != flags {
        built = compile(&manifest, &remapping(&sysroot))?;
    }
    let bytes = fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
    let output = folder.join(OUTPUT);
    let policy = runtime.load(&output.to_string_lossy(), bytes.into())?;
    disk::write_atomic(&output, &policy.bytes)?;
    Ok(policy)
}

/// The toolchain that applies in `folder`, if it can build components.
fn sysroot(folder: &Path) -> Result<PathBuf> {
    let asked = Command::new("rustc").args(["--print", "sysroot"]).current_dir(folder).output();
    let ended = asked.context("cannot start rustc; install Rust from https://rustup.rs")?;
    ensure!(ended.status.success(), "rustc: {}", String::from_utf8_lossy(&ended.stderr).trim());
    let sysroot = PathBuf::from(String::from_utf8_lossy(&ended.stdout).trim_end());
    ensure!(
        sysroot.join("lib/rustlib").join(TARGET).is_dir(),
        "the Rust target {TARGET} is not installed; run `rustup target add {TARGET}`"
    );
    Ok(sysroot)
}

/// Flags that rename the folders in panic messages. Cargo names the workspace's own files by relative paths already,
/// and of several flags that fit a path, the last wins.
fn remapping(sysroot: &Path) -> String {
    let cargo_home = places::cargo_home();
    let registries = cargo_home.iter().flat_map(|home| fs::read_dir(home.join("registry/src"))).flatten().flatten();
    let mut folders: Vec<(PathBuf, &str)> = registries.map(|registry| (registry.path(), "crates")).collect();
    folders.extend(cargo_home.map(|home| (home, "cargo")));
    folders.push((sysroot.into(), "rust"));
    folders.sort();
    let flags = folders.iter().map(|(folder, name)| format!("--remap-path-prefix={}={name}", folder.display()));
    flags.collect::<Vec<_>>().join("\x1f")
}

/// The file that cargo built. `flags` replace the user's own, which are meant for native code.
fn compile(manifest: &Path, flags: &str) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Artifact {
        manifest_path: PathBuf,
        filenames: Vec<PathBuf>,
    }
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"]);
    cargo.current_dir(manifest.parent().unwrap_or(manifest)).env("CARGO_ENCODED_RUSTFLAGS", flags);
    let ended = cargo.stderr(Stdio::inherit()).output();
    let ended = ended.context("cannot start cargo; install Rust from https://rustup.rs")?;
    if !ended.status.success() {
        bail!("cargo cannot build {}; its messages are above", manifest.display());
    }
    let messages = ended.stdout.split(|&byte| byte == b'\n');
    messages
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == "wasm"))
        .with_context(|| {
            format!("{} builds no component; its [lib] needs crate-type = [\"cdylib\"]", manifest.display())
        })
}
