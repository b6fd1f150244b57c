//! Paths outside any repository.

use std::env;
use std::path::{Path, PathBuf};

use crate::environment;

/// The user's home folder, unless it is relative.
pub fn home() -> Option<PathBuf> {
    env::home_dir().filter(|path| path.is_absolute())
}

/// The root of all programs' caches.
pub fn user_cache() -> Option<PathBuf> {
    environment::absolute_path("XDG_CACHE_HOME").or_else(|| Some(home()?.join(".cache")))
}

/// Compiled policies, which are native code, and the results of trials. So no command may write here.
pub fn policy_cache() -> Option<PathBuf> {
    Some(user_cache()?.join("gitreins-host"))
}

/// Where git looks for the user's settings.
pub fn user_config() -> Option<PathBuf> {
    environment::path("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))
}

/// Where cargo keeps the crates that it has fetched.
pub fn cargo_home() -> Option<PathBuf> {
    environment::path("CARGO_HOME").or_else(|| Some(home()?.join(".cargo")))
}

/// The variable that moves the job store.
pub const JOBS_VARIABLE: &str = "GITREINS_JOB_DIR";

/// The job store, shared with gitreins.
pub fn jobs() -> Option<PathBuf> {
    match environment::path(JOBS_VARIABLE) {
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
