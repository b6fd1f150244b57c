//! Where commands run, and what they find there.

use std::ffi::OsString;
use std::path::PathBuf;

use gitreins_git::Repo;
use serde::{Deserialize, Serialize};

/// It is sent to the supervisor with each path as an `OsString`, which need not be UTF-8 to be serialised.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Site<P = PathBuf> {
    pub root: P,
    /// Beyond the root, temporary folders and build caches.
    pub writable: Vec<P>,
    /// The judge's own folders. In the sandbox, where the system grants mounts, what commands write there is discarded.
    pub shielded: Vec<P>,
    /// Made in order, for commands alone. Without them no command runs.
    pub mounts: Vec<Mount<P>>,
    /// Folders that the sandbox lets commands neither read nor write.
    pub fenced: Vec<P>,
    /// The parts of `fenced` that they may read.
    pub readable: Vec<P>,
    pub env: Vec<(OsString, OsString)>,
}

/// Sources are looked up before any mount is made.
#[derive(Clone, Serialize, Deserialize)]
pub enum Mount<P = PathBuf> {
    Bind {
        source: P,
        target: P,
    },
    ReadOnly {
        source: P,
        target: P,
    },
    /// Shows the `lower` folders, the first on top, beneath `upper`, which takes every write. `work` is the kernel's.
    Overlay {
        lower: Vec<P>,
        upper: P,
        work: P,
        target: P,
    },
}

impl Site {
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
            root: self.root.into(),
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
    pub fn target(&self) -> &P {
        match self {
            Self::Bind { target, .. } | Self::ReadOnly { target, .. } | Self::Overlay { target, .. } => target,
        }
    }
}
