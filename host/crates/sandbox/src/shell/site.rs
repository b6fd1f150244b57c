//! Where commands run, and what they find there.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gitreins_git::Repo;
use serde::{Deserialize, Serialize};

/// Whose commands run at a site. That decides what they may read, and what becomes of their writes.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Owner {
    /// Guards and the commands in criteria. What they write stays.
    #[default]
    User,
    /// Trials. They read what the user's commands read, and what they write is discarded or denied.
    Policy,
    /// Like trials, but with no credentials: none from the home folder, from variables or from a local socket.
    Model,
}

/// Where commands run. It is sent to the supervisor with each path as an `OsString`, which need not be UTF-8 to be serialised.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Site<P = PathBuf> {
    /// Whose commands these are.
    pub owner: Owner,
    /// The folder in which they start.
    pub root: P,
    /// Their own folders beyond the root.
    pub writable: Vec<P>,
    /// The folders that the user lets every command write in.
    pub added: Vec<P>,
    /// The judge's own folders. In the sandbox, where the system grants mounts, what commands write there is discarded.
    pub shielded: Vec<P>,
    /// Made in order, for commands alone. Without them no command runs.
    pub mounts: Vec<Mount<P>>,
    /// Folders that the sandbox lets commands neither read nor write.
    pub fenced: Vec<P>,
    /// The parts of `fenced`, and for the model those of the home folder, that they may read.
    pub readable: Vec<P>,
    /// Folders of which each command reports its removals and writes, where the system can tell.
    pub watched: Vec<P>,
    /// Variables that are added to the user's.
    pub env: Vec<(OsString, OsString)>,
}

/// Sources are looked up before any mount is made.
#[derive(Clone, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Mount<P = PathBuf> {
    /// Shows `source` at `target`.
    Bind { source: P, target: P },
    /// Shows `source` at `target`, and denies writes.
    ReadOnly { source: P, target: P },
    /// Shows the `lower` folders, the first on top, beneath `upper`, which takes every write. `work` is the kernel's.
    Overlay { lower: Vec<P>, upper: P, work: P, target: P },
}

impl Site {
    /// The site of the user's commands in their working tree.
    pub fn working_tree(repo: &Repo) -> Self {
        let writable = vec![repo.git_dir.clone(), repo.common_dir.clone()];
        Self { root: repo.root.clone(), writable, ..Self::default() }
    }
}

impl<P> Site<P> {
    pub(super) fn convert<Q: From<P>>(self) -> Site<Q> {
        let all = |paths: Vec<P>| paths.into_iter().map(Q::from).collect();
        let mounts = self.mounts.into_iter().map(|mount| match mount {
            Mount::Bind { source, target } => Mount::Bind { source: source.into(), target: target.into() },
            Mount::ReadOnly { source, target } => Mount::ReadOnly { source: source.into(), target: target.into() },
            Mount::Overlay { lower, upper, work, target } => {
                Mount::Overlay { lower: all(lower), upper: upper.into(), work: work.into(), target: target.into() }
            }
        });
        Site {
            owner: self.owner,
            root: self.root.into(),
            added: all(self.added),
            watched: all(self.watched),
            writable: all(self.writable),
            shielded: all(self.shielded),
            mounts: mounts.collect(),
            fenced: all(self.fenced),
            readable: all(self.readable),
            env: self.env,
        }
    }
}

impl<P> Mount<P> {
    /// Where commands find what is mounted.
    pub fn target(&self) -> &P {
        match self {
            Self::Bind { target, .. } | Self::ReadOnly { target, .. } | Self::Overlay { target, .. } => target,
        }
    }
}

/// Whether anything is mounted beneath `root`. An overlay of `root` would not show it.
pub fn holds_a_mount(root: &Path) -> Result<bool> {
    let listing = fs::read("/proc/self/mountinfo").context("overlays need Linux")?;
    let escaped = |&byte: &u8| if b" \t\n\\".contains(&byte) { format!("\\{byte:03o}").into() } else { vec![byte] };
    let start: Vec<u8> = root.as_os_str().as_bytes().iter().chain(b"/").flat_map(escaped).collect();
    let mut targets = listing.split(|&byte| byte == b'\n').filter_map(|row| row.split(|&byte| byte == b' ').nth(4));
    Ok(targets.any(|target| target.starts_with(&start)))
}
