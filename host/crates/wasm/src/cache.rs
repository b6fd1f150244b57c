//! Keeps compiled components in the user's cache folder. One that is missing, damaged or read-only only costs time.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use anyhow::Result;
use memmap2::MmapOptions;
use wasmtime::Engine;
use wasmtime::component::Component;

/// `sha256` is the digest of `bytes`.
pub fn compile(engine: &Engine, folder: Option<&Path>, bytes: &[u8], sha256: &str) -> Result<Component> {
    let Some(folder) = folder.filter(|folder| is_private(folder)) else {
        return Ok(Component::from_binary(engine, bytes)?);
    };
    let mut build = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut build);
    let path = folder.join(format!("{sha256}-{:016x}.cwasm", build.finish()));
    if let Some(component) = load(engine, &path, sha256) {
        return Ok(component);
    }
    // Judges that start together wait for one of them to compile.
    let turn = File::create(path.with_extension("lock")).and_then(|file| file.lock().map(|()| file));
    let component = load(engine, &path, sha256).map(Ok).unwrap_or_else(|| {
        Component::from_binary(engine, bytes).inspect(|component| drop(store(folder, &path, component, sha256)))
    });
    // Closing alone would leave it held by a child that is between fork and exec.
    let _ = turn.and_then(|file| file.unlock());
    Ok(component?)
}

/// The folder holds native code, so it is used only if nobody else can write to it.
fn is_private(folder: &Path) -> bool {
    let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    let own_id = rustix::process::geteuid().as_raw();
    fs::metadata(folder).is_ok_and(|folder| folder.uid() == own_id && folder.mode() & 0o022 == 0)
}

fn load(engine: &Engine, path: &Path, sha256: &str) -> Option<Component> {
    // SAFETY: a cache file is only ever replaced whole, and the code is copied out of the mapping before this returns.
    let stored = unsafe { MmapOptions::new().populate().map(&File::open(path).ok()?) }.ok()?;
    let (code, seal) = stored.split_at_checked(stored.len().checked_sub(seal(&[], sha256).len())?)?;
    // SAFETY: the seal shows that these bytes are, whole, what `store` serialized for this component, and only this
    // user can write to the folder.
    (seal == self::seal(code, sha256).as_bytes()).then(|| unsafe { Component::deserialize(engine, code) })?.ok()
}

/// Ends a cache file, to show damage and name the code's source. Whoever could forge a checksum could forge a digest too.
fn seal(code: &[u8], sha256: &str) -> String {
    format!("{:08x}{sha256}", crc32fast::hash(code))
}

fn store(folder: &Path, path: &Path, component: &Component, sha256: &str) -> Result<()> {
    let (code, mut file) = (component.serialize()?, tempfile::NamedTempFile::new_in(folder)?);
    file.write_all(&code)?;
    file.write_all(seal(&code, sha256).as_bytes())?;
    file.persist(path)?;
    Ok(())
}
