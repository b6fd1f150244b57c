//! The SDK that this host carries, as a path dependency of a policy project.
//!
//! It is unpacked once into the user's cache, and a project reaches it through a link that git ignores. Cargo does not
//! resolve the link, so neither the manifest nor the component depends on the machine.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_core::digest::sha256;
use gitreins_system::{disk, places};
use toml::{Table, toml};

use super::MANIFEST;

/// The SDK's place in a project.
pub const FOLDER: &str = ".sdk";

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk_files.rs"));
const WORKSPACE_MANIFEST: &str = include_str!("../../templates/sdk/manifest.toml");
const PACKAGE: &str = "gitreins-policy";

/// Points the project at this host's SDK, unless it has a copy of its own or takes the SDK from elsewhere.
pub fn renew_link(project: &Path) -> Result<()> {
    let has_copy = project.join(FOLDER).symlink_metadata().is_ok_and(|found| !found.is_symlink());
    if has_copy || !is_named_by(project) { Ok(()) } else { link(project, &unpack_shared()?) }
}

/// The folder that all projects share.
pub fn unpack_shared() -> Result<PathBuf> {
    let cache = places::policy_cache().context("there is no cache folder for the SDK; set HOME or XDG_CACHE_HOME")?;
    let shared = cache.join("sdk").join(version());
    // The cache also holds native code, so it is private.
    let created = DirBuilder::new().recursive(true).mode(0o700).create(&shared);
    created.with_context(|| format!("cannot unpack the SDK into {}", shared.display()))?;
    unpack(&shared)?;
    Ok(shared)
}

/// Makes or replaces the project's link.
pub fn link(project: &Path, shared: &Path) -> Result<()> {
    let link = project.join(FOLDER);
    if fs::read_link(&link).is_ok_and(|target| target == shared) {
        return Ok(());
    }
    let replaced = tempfile::Builder::new().make_in(project, |new| symlink(shared, new));
    replaced.and_then(|new| Ok(new.persist(&link)?)).with_context(|| format!("cannot write {}", link.display()))
}

pub fn replace_link_with_copy(project: &Path) -> Result<()> {
    let link = project.join(FOLDER);
    fs::remove_file(&link).with_context(|| format!("cannot remove {}", link.display()))?;
    unpack(&link)
}

/// A manifest that cannot be read is left for cargo to report.
fn is_named_by(project: &Path) -> bool {
    let path = || {
        let manifest: Table = fs::read_to_string(project.join(MANIFEST)).ok()?.parse().ok()?;
        Some(project.join(manifest.get("dependencies")?.get(PACKAGE)?.get("path")?.as_str()?))
    };
    path() == Some(project.join(FOLDER))
}

/// Files that are right already keep their times, so cargo does not compile them again.
fn unpack(folder: &Path) -> Result<()> {
    let manifest = manifest()?;
    // The tests are left out, and `cargo fmt --all` would look for their modules.
    let written = [(MANIFEST, manifest.as_str()), ("rustfmt.toml", "disable_all_formatting = true\n")];
    for (name, content) in SOURCES.iter().chain(&written) {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|present| present == content.as_bytes()) {
            disk::write_atomic(&path, content.as_bytes())?;
        }
    }
    Ok(())
}

/// It differs whenever the sources do, which is how cargo learns that the link leads to other files.
fn version() -> String {
    let contents = SOURCES.iter().flat_map(|(name, content)| [*name, *content]).chain([WORKSPACE_MANIFEST]);
    format!("{}+{}", env!("CARGO_PKG_VERSION"), &sha256(contents.collect::<String>())[..12])
}

/// The SDK's dependencies, in a manifest that inherits nothing from a workspace.
fn manifest() -> Result<String> {
    let (version, rust_version) = (version(), env!("CARGO_PKG_RUST_VERSION"));
    let mut manifest = toml! {
        [package]
        name = PACKAGE
        version = version
        edition = "2024"
        rust-version = rust_version
        license = "MIT"
        publish = false

        [lib]
        test = false
        bench = false
    };
    let original: Table = WORKSPACE_MANIFEST.parse()?;
    manifest.extend(original.into_iter().filter(|(key, _)| ["dependencies", "target", "features"].contains(&&**key)));
    Ok(manifest.to_string())
}
