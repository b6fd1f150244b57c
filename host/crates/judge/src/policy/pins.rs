//! Reads the lock file, and loads the policies that it pins.

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::digest::sha256;
use gitreins_core::policy::Member;
use gitreins_core::stored::lock::{LockFile, PATH, Pin};
use gitreins_git::Repo;
use gitreins_system::input;

use super::Runtime;

const MAX_BYTES: usize = 1 << 20;

/// The lock as it stands on disk, which may not be the one that runs read. Empty if there is none.
pub fn in_working_tree(repo: &Repo) -> Result<LockFile> {
    input::read_bytes(&repo.root.join(PATH), MAX_BYTES)?.map_or(Ok(LockFile::default()), |bytes| parse(&bytes))
}

/// Reads a lock file's bytes.
pub fn parse(bytes: &[u8]) -> Result<LockFile> {
    let parse = || {
        ensure!(bytes.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        LockFile::parse(&input::decode(bytes)?)
    };
    parse().with_context(|| format!("cannot read {PATH}"))
}

/// A name that is neither bundled nor a file stands for the policy that the working tree pins under it.
pub(super) fn by_name(runtime: &Runtime, name: &str) -> Option<Result<Member>> {
    let is_free = gitreins_wasm::bundled::named(name).is_none() && !std::path::Path::new(name).is_file();
    let repo = runtime.repo.as_ref().filter(|_| is_free)?;
    let pin = in_working_tree(repo).ok()?.pins().find(|pin| pin.name == name)?.clone();
    Some(load(runtime, &pin, super::read_component(&repo.root.join(pin.path())).ok()))
}

/// Compiles the vendored file's `bytes`, but only if they are the pinned ones.
pub fn load(runtime: &Runtime, pin: &Pin, bytes: Option<Vec<u8>>) -> Result<Member> {
    let path = pin.path();
    let bytes = bytes.with_context(|| {
        format!("{PATH} pins {path}, which is missing; commit it with the lock, and see that git does not ignore it")
    })?;
    let found = sha256(&bytes);
    ensure!(
        found == pin.sha256,
        "{path} is not the pinned policy: {PATH} has sha256 {}, and the file has sha256 {found}; \
             restore the file, or run `policy pin` again",
        pin.sha256
    );
    let policy = runtime.load(&path, bytes.into())?;
    if let Some(role) = pin.roles.iter().find(|role| !policy.roles.contains(role)) {
        bail!("{PATH} gives {} the role {role}, which it does not fill", pin.name);
    }
    Ok(Member { roles: pin.roles.clone(), ..Member::new(policy, pin.settings.clone()) })
}
