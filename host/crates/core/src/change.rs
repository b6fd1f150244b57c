//! The change under judgement, as the core knows it: the ids of two trees, and a way to read them.

use anyhow::Result;

/// The largest file that is read into memory.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Base,
    Snapshot,
}

/// The ids that define a change. Neither tree holds our runtime files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trees {
    /// `None` before a repository's first commit.
    pub base: Option<String>,
    pub base_tree: String,
    pub tree: String,
    /// The commit that was checked out or named by `--rev`.
    pub head: Option<String>,
    /// Whether `tree` is just what `head` holds.
    pub committed: bool,
}

impl Trees {
    /// For messages. Empty if there is no base commit.
    pub fn short_base(&self) -> String {
        self.base.iter().flat_map(|id| id.chars().take(8)).collect()
    }
}

/// Where the judged tree came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    WorkingTree,
    Staged,
    Revision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    Submodule,
}

/// A path that differs between two trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changed {
    pub path: String,
    /// `added`, `modified` or `deleted`.
    pub kind: &'static str,
}

/// What policies may read of the two trees. An error other than [`TooLarge`] means that the repository cannot answer.
pub trait Files {
    /// The paths that differ.
    fn changes(&self) -> Result<&[Changed]>;
    /// The unified diff of one path or of all.
    fn diff(&self, path: Option<&str>) -> Result<String>;
    /// Every file, link and submodule.
    fn all_paths(&self, side: Side) -> Result<Vec<String>>;
    /// What is at `path`, without following a final link.
    fn kind(&self, side: Side, path: &str) -> Result<Option<Kind>>;
    /// A file's bytes, or `None` if `path` leads to no file.
    fn read(&self, side: Side, path: &str) -> Result<Option<Vec<u8>>>;
}

/// Something is past the size that is read into memory.
#[derive(Debug)]
pub struct TooLarge(pub String);

impl std::fmt::Display for TooLarge {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} is larger than {} MiB", self.0, MAX_FILE_BYTES >> 20)
    }
}

impl std::error::Error for TooLarge {}
