//! Git with the user's objects, settings and filters, but with an index and a folder of our own.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gitreins_git::Repo;

/// Under these, git writes every file of a tree, and overlooks no difference.
const SETTINGS: [&str; 10] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.fileMode=true",
    "core.safecrlf=false",
    "submodule.recurse=false",
];

pub fn git(repo: &Repo, folder: &Path, index: &Path) -> Command {
    let mut git = repo.git();
    git.current_dir(folder).env("GIT_DIR", &repo.git_dir).env("GIT_WORK_TREE", folder).env("GIT_INDEX_FILE", index);
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    git
}

/// A path as git lists it. A folder's final slash is dropped.
pub fn path_of(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name.strip_suffix(b"/").unwrap_or(name)).into()
}
