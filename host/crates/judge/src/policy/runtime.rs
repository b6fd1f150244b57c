//! Loads policies for one repository.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use gitreins_core::policy::Policy;
use gitreins_git::Repo;
use gitreins_wasm::{COMPONENT_BYTES, Engine, Interfaces, bundled};

use crate::registry::{self, Reference};

/// Finds policies and compiles them. Clones share the compiled code.
#[derive(Clone)]
pub struct Runtime {
    engine: Engine,
    /// Where a pinned policy is found by its name.
    pub(super) repo: Option<Repo>,
    uses_registries: bool,
    /// In the order of [`bundled::ALL`], once each is loaded.
    bundled: Arc<[OnceLock<Arc<Policy>>; bundled::ALL.len()]>,
}

impl Runtime {
    /// Compiled code is native code, so a cache folder within `repo`, which the work could fill, is not used.
    pub fn new(repo: Option<&Repo>) -> Result<Self> {
        let outside = |cache: &PathBuf| {
            let real = cache.ancestors().find_map(|folder| folder.canonicalize().ok());
            repo.zip(real).is_none_or(|(repo, real)| !real.starts_with(&repo.root))
        };
        Ok(Self {
            engine: Engine::new(gitreins_system::places::policy_cache().filter(outside))?,
            repo: repo.cloned(),
            uses_registries: false,
            bundled: Arc::default(),
        })
    }

    /// Lets [`open`](Self::open) pull from a registry, which judging never does.
    pub fn with_registries(self) -> Self {
        Self { uses_registries: true, ..self }
    }

    /// A bundled policy's name, a registry reference, or else a file.
    pub fn open(&self, name_or_file: &str) -> Result<Arc<Policy>> {
        if let Some(at) = bundled::ALL.iter().position(|(name, _)| *name == name_or_file) {
            let (kept, bytes) = (&self.bundled[at], bundled::ALL[at].1);
            let policy = kept.get().cloned().map_or_else(|| self.load(name_or_file, bytes.into()), Ok)?;
            return Ok(kept.get_or_init(|| policy).clone());
        }
        if name_or_file.starts_with(registry::SCHEME) {
            ensure!(self.uses_registries, "this command does not pull {name_or_file}; `policy pin` it first");
            let reference = Reference::parse(name_or_file)?;
            return self.load(&reference.to_string(), registry::pull(&reference)?.into());
        }
        let bytes = read_component(Path::new(name_or_file)).with_context(|| {
            let names = bundled::ALL.map(|(name, _)| name).join(", ");
            format!("the policy {name_or_file} is neither a bundled one ({names}) nor a readable file")
        })?;
        self.load(name_or_file, bytes.into())
    }

    /// The WIT interfaces that the policy exports and imports.
    pub fn interfaces(&self, policy: &Policy) -> Result<Interfaces> {
        self.engine.interfaces(policy)
    }

    /// Compiles a component. `source` is how records and messages refer to it.
    pub fn load(&self, source: &str, bytes: Cow<'static, [u8]>) -> Result<Arc<Policy>> {
        self.engine.load(source, bytes)
    }
}

/// Stops just past the size limit, which loading then reports.
pub fn read_component(path: &Path) -> Result<Vec<u8>> {
    ensure!(std::fs::metadata(path)?.is_file(), "it is not a regular file");
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(COMPONENT_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
