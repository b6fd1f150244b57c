//! Keeps the bytes of every policy that has judged a run, so that the run can be replayed after the file is
//! gone or the host is upgraded.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use gitreins_core::change::Side;
use gitreins_core::digest;
use gitreins_core::policy::{Member, Policy, PolicyRef};
use gitreins_core::stored::lock;
use gitreins_git::{Change, Repo};
use gitreins_system::disk;
use gitreins_wasm::bundled;

use super::{Runtime, read_component};

fn path(repo: &Repo, sha256: &str) -> PathBuf {
    repo.shared_dir().join("policies").join(format!("{sha256}.wasm"))
}

/// Adds the policy's bytes to the repository's archive, unless they are there.
pub fn keep(repo: &Repo, policy: &Policy) -> Result<()> {
    let path = path(repo, &policy.sha256);
    if path.exists() { Ok(()) } else { disk::write_atomic(&path, &policy.bytes) }
}

/// Finds recorded policies by their digests, and compiles each once.
pub struct Archive {
    runtime: Runtime,
    loaded: Mutex<HashMap<String, Arc<Policy>>>,
}

impl Archive {
    /// An archive that compiles with `runtime`.
    pub fn new(runtime: &Runtime) -> Self {
        Self { runtime: runtime.clone(), loaded: Mutex::default() }
    }

    /// The stack that judged `change`.
    pub fn stack(&self, change: &Change, recorded: &[PolicyRef]) -> Result<Vec<Member>> {
        let member = |wanted: &PolicyRef| {
            let member = Member::new(self.policy(change, wanted)?, wanted.settings.clone());
            Ok(Member { roles: wanted.roles.clone(), only_adds: wanted.only_adds, ..member })
        };
        recorded.iter().map(member).collect()
    }

    fn policy(&self, change: &Change, wanted: &PolicyRef) -> Result<Arc<Policy>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(policy) = loaded.get(&wanted.sha256) {
            return Ok(policy.clone());
        }
        let vendored = lock::vendored_path(&wanted.name, &wanted.sha256);
        let places: [&dyn Fn() -> Option<Vec<u8>>; 5] = [
            &|| bundled::named(&wanted.name).map(Vec::from),
            &|| read_component(&path(change.repo(), &wanted.sha256)).ok(),
            &|| read_component(&change.repo().root.join(&vendored)).ok(),
            &|| change.read(Side::Base, &vendored).ok()?,
            &|| change.read(Side::Snapshot, &vendored).ok()?,
        ];
        let bytes = places.iter().filter_map(|read| read()).find(|bytes| digest::sha256(bytes) == wanted.sha256);
        let bytes = bytes.with_context(|| {
            format!("the policy {} with sha256 {} is not on this machine", wanted.name, wanted.sha256)
        })?;
        let policy = self.runtime.load(&wanted.name, bytes.into())?;
        loaded.insert(wanted.sha256.clone(), policy.clone());
        Ok(policy)
    }
}
