//! Decides which variables commands never see.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use gitreins_core::redact::{self, Redactor};

/// The starts of git's variables that give an identity or settings, such as `safe.directory`.
const GIT_SETUP: [&str; 5] =
    ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "GIT_CONFIG_"];

/// The model's key, under any name, and git's other variables, with which a hook would redirect a test's git calls.
pub fn is_withheld(name: &OsStr, value: &OsStr, redactor: &Redactor) -> bool {
    let starts_with = |start: &str| name.as_bytes().starts_with(start.as_bytes());
    (starts_with("GIT_") && !GIT_SETUP.into_iter().any(starts_with)) || has_key(name, value, redactor)
}

fn has_key(name: &OsStr, value: &OsStr, redactor: &Redactor) -> bool {
    redact::is_key_variable(name) || redactor.holds_key(&value.to_string_lossy())
}

/// Moves the key out of the memory that `ps e` and `/proc/PID/environ` show. The variables keep their values.
///
/// # Safety
///
/// The process must have only one thread.
pub unsafe fn conceal_key(redactor: &Redactor) {
    for (name, value) in std::env::vars_os().filter(|(name, value)| has_key(name, value, redactor)) {
        // `set_var` panics on a name with `=`, which can be inherited but not set.
        let Some(c_name) = CString::new(name.as_bytes()).ok().filter(|_| !name.as_bytes().contains(&b'=')) else {
            continue;
        };
        // SAFETY: no other thread uses the environment. `shown` is a writable C string, and is overwritten only once
        // the environment points to a copy instead.
        unsafe {
            let shown = libc::getenv(c_name.as_ptr());
            std::env::remove_var(&name);
            std::env::set_var(&name, value);
            if !shown.is_null() && shown != libc::getenv(c_name.as_ptr()) {
                shown.write_bytes(0, libc::strlen(shown));
            }
        }
    }
}
