//! What shows that a file or a folder has changed. A change time cannot be set back without root.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    changed: (i64, i64),
    pub size: u64,
    /// The file's type and whether its owner may execute it, which is all that git keeps.
    pub mode: u32,
}

pub(super) fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::symlink_metadata(path).ok()?;
    let changed = (file.ctime(), file.ctime_nsec());
    Some(Stamp { inode: file.ino(), changed, size: file.size(), mode: file.mode() & 0o170100 })
}
