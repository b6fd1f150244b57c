//! Paths outside any repository.

use std::env;
use std::path::{Path, PathBuf};

/// An environment variable as an absolute path. A relative one could point into the work under judgement.
fn absolute(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    env::home_dir().filter(|path| path.is_absolute())
}

/// The root of all programs' caches.
pub fn user_cache() -> Option<PathBuf> {
    absolute("XDG_CACHE_HOME").or_else(|| Some(home()?.join(".cache")))
}

/// Compiled policies, which are native code, and the results of trials. So no command may write here.
pub fn policy_cache() -> Option<PathBuf> {
    Some(user_cache()?.join("gitreins-host"))
}

/// The job store, shared with gitreins.
pub fn jobs() -> Option<PathBuf> {
    match env::var_os("GITREINS_JOB_DIR").filter(|value| !value.is_empty()) {
        Some(folder) => std::path::absolute(folder).ok(),
        None => Some(home()?.join(".local/share/gitreins/jobs")),
    }
}

/// The folders that commands may neither read nor write.
pub fn private() -> Vec<PathBuf> {
    let folders = [policy_cache(), jobs(), home().map(|home| home.join(".ssh"))].into_iter().flatten();
    folders.map(|folder| resolved(&folder)).collect()
}

/// Follows the links in as much of `path` as exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => resolved(parent).join(name),
        None => path.into(),
    })
}

/// This program. On Linux the path holds even after an upgrade has replaced the file.
pub fn own_executable() -> std::io::Result<PathBuf> {
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { env::current_exe() }
}
