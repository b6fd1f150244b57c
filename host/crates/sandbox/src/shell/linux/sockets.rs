//! The Unix sockets of this machine's services. Through one, a command can act outside the sandbox, as with Docker's.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// Call it before leaving the network, since each network lists only its own.
pub fn list() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let bound = table.lines().filter_map(|row| Some(PathBuf::from(&row[row.find(" /")? + 1..])));
    // A container is handed its host's sockets here, and does not list them.
    let handed_in = fs::read_dir("/run").into_iter().flatten().flatten().map(|entry| entry.path());
    let paths: BTreeSet<PathBuf> = bound.chain(handed_in).filter(|path| is_socket(path)).collect();
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}

pub fn is_socket(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.file_type().is_socket())
}
