//! Systems other than Linux: no sandbox, and processes are found by their group alone.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gitreins_core::sandbox::Enforced;
use rustix::process::Pid;

use super::Site;
use super::protocol::{Setup, VariableEdits};

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub fn descendants(_: Pid) -> Vec<Pid> {
    Vec::new()
}

pub fn landlock_version() -> u32 {
    0
}

pub fn leave_network() -> Result<()> {
    bail!("network namespaces need Linux")
}

pub fn mount(_: &Site) -> Result<()> {
    bail!("mount namespaces need Linux")
}

pub fn confine(_: &Setup, scratch: &Path) -> Result<VariableEdits> {
    Ok(vec![("TMPDIR", Some(scratch.into()))])
}

/// Reports nothing.
pub struct Removals;

impl Removals {
    pub fn watch(_: &[PathBuf]) -> Self {
        Self
    }

    pub fn take(&self) -> Vec<OsString> {
        Vec::new()
    }
}

pub fn confine_signals(_: &Enforced) -> Result<()> {
    Ok(())
}
