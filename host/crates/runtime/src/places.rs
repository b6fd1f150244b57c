//! Paths outside any repository.

use std::env;
use std::path::PathBuf;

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

/// Compiled policies. They are native code, so no command may write here.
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

/// This program. On Linux the path holds even after an upgrade has replaced the file.
pub fn own_executable() -> std::io::Result<PathBuf> {
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { env::current_exe() }
}
