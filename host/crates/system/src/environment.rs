//! The one place where the host reads its environment.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// Every variable, by name and value.
pub fn all() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os()
}

/// A variable as it is, even if it is empty.
pub fn value(name: &str) -> Option<OsString> {
    env::var_os(name)
}

/// A variable as text, even if it is empty.
pub fn text(name: &str) -> Option<String> {
    value(name).map(|value| value.to_string_lossy().into_owned())
}

/// A variable that names a file or a folder. An empty one counts as unset.
pub fn path(name: &str) -> Option<PathBuf> {
    value(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Like [`path`], but a relative one counts as unset, since it could point into the work under judgement.
pub fn absolute_path(name: &str) -> Option<PathBuf> {
    path(name).filter(|path| path.is_absolute())
}

/// Whether the user accepts colour and cursor movement on a terminal.
pub fn allows_colour() -> bool {
    value("NO_COLOR").is_none_or(|value| value.is_empty()) && value("TERM").is_none_or(|term| term != "dumb")
}
