//! Turns a component's bytes into a policy.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::digest::sha256;
use gitreins_core::policy::Policy;
use rustix::process::{Resource, getrlimit};
use wasmtime::component::Component;

use crate::component::Linked;
use crate::{bundled, cache, limits, settings};

pub const MAX_NAME_BYTES: usize = 64;

#[derive(Clone)]
pub struct Engine {
    engine: wasmtime::Engine,
    cache: Option<PathBuf>,
    /// What this process has compiled, by digest.
    compiled: Arc<Mutex<HashMap<String, Component>>>,
}

/// The names of what a component imports and exports.
pub struct Interfaces {
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

impl Engine {
    /// `cache` is the folder for compiled code.
    pub fn new(cache: Option<PathBuf>) -> Result<Self> {
        let mut config = settings::config();
        // By default each memory reserves 4 GiB of addresses, to save on bounds checks, and each thread's heap 64 MiB.
        if getrlimit(Resource::As).current.is_some() {
            config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(16 << 20);
            config.parallel_compilation(false);
        }
        Ok(Self { engine: wasmtime::Engine::new(&config)?, cache, compiled: Arc::default() })
    }

    /// `source` is how the user knows it.
    pub fn load(&self, source: &str, bytes: Cow<'static, [u8]>) -> Result<Arc<Policy>> {
        let load = || {
            check_header(&bytes)?;
            let sha256 = sha256(&bytes);
            let linked = Linked::new(&self.compile(&bytes, &sha256).context("it does not compile")?)?;
            let about = linked.describe()?;
            check_word("name", &about.name, "-_.")?;
            check_word("version", &about.version, "-_.+")?;
            anyhow::Ok((sha256, linked, about))
        };
        let (sha256, linked, about) = load().with_context(|| format!("cannot use {source} as a policy"))?;
        let (roles, source) = (linked.roles(), source.into());
        Ok(Arc::new(Policy { about, sha256, bytes, roles, source, component: Box::new(linked) }))
    }

    pub fn interfaces(&self, policy: &Policy) -> Result<Interfaces> {
        let shape = self.compile(&policy.bytes, &policy.sha256)?.component_type();
        let imports = shape.imports(&self.engine).map(|(name, _)| name.to_owned()).collect();
        let exports = shape.exports(&self.engine).map(|(name, _)| name.to_owned()).collect();
        Ok(Interfaces { imports, exports })
    }

    fn compile(&self, bytes: &[u8], sha256: &str) -> Result<Component> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if !compiled.contains_key(sha256) {
            // SAFETY: the build script made this code of just these bytes. Code for other settings is refused.
            let built =
                bundled::code_of(bytes).and_then(|code| unsafe { Component::deserialize(&self.engine, code) }.ok());
            let compile = || cache::compile(&self.engine, self.cache.as_deref(), bytes, sha256);
            compiled.insert(sha256.into(), built.map_or_else(compile, Ok)?);
        }
        Ok(compiled[sha256].clone())
    }
}

fn check_header(bytes: &[u8]) -> Result<()> {
    ensure!(bytes.len() as u64 <= limits::COMPONENT_BYTES, "it is larger than {} MiB", limits::COMPONENT_BYTES >> 20);
    match bytes {
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => Ok(()),
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
            bail!(
                "it is a core WebAssembly module, not a component; build it for wasm32-wasip2, as `policy build` does"
            )
        }
        _ if bytes.starts_with(b"version https://git-lfs") => {
            bail!("it is a Git LFS pointer, not the component itself")
        }
        _ => bail!(
            "it is not a WebAssembly component; `policy list` shows the bundled ones, and `policy new` starts one"
        ),
    }
}

fn check_word(what: &str, word: &str, marks: &str) -> Result<()> {
    let plain = word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let starts_well = word.starts_with(|c: char| c.is_ascii_alphanumeric());
    ensure!(
        plain && starts_well && word.len() <= MAX_NAME_BYTES,
        "its {what} must be 1 to {MAX_NAME_BYTES} letters, digits and `{marks}`, starting with a letter or digit"
    );
    Ok(())
}
