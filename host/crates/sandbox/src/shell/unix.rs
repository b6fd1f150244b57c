//! Systems other than Linux: no sandbox, and processes are found by their group alone.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gitreins_core::sandbox::Enforced;
use rustix::process::Pid;

use super::protocol::{Setup, VariableEdits};
use super::{FileEvents, Site};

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
pub struct FileWatch;

impl FileWatch {
    pub fn begin(_: &[PathBuf]) -> Self {
        Self
    }

    pub fn take(&self) -> FileEvents {
        FileEvents::default()
    }
}

pub fn confine_signals(_: &Enforced) -> Result<()> {
    Ok(())
}
