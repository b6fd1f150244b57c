//! Decides which variables commands see.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gitreins_core::redact::{self, Redactor};
use gitreins_system::environment;

/// The starts of git's variables that give an identity or settings, such as `safe.directory`.
const GIT_SETUP: [&str; 5] =
    ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "GIT_CONFIG_"];

/// The model's key, under any name, and git's other variables, with which a hook would redirect a test's git calls.
pub fn is_withheld(name: &OsStr, value: &OsStr, redactor: &Redactor) -> bool {
    let starts_with = |start: &str| name.as_bytes().starts_with(start.as_bytes());
    (starts_with("GIT_") && !GIT_SETUP.into_iter().any(starts_with)) || has_key(name, value, redactor)
}

/// The variable in which users list others that the model's commands may see.
pub const PASSED_TO_THE_MODEL: &str = "GITREINS_SANDBOX_ENV";

/// The model's commands get a variable only if its value is plainly no credential, or the user has listed it.
pub fn is_kept_from_the_model(name: &OsStr, value: &OsStr, redactor: &Redactor) -> bool {
    let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
    let is_harmless = !Redactor::is_secret_name(&name)
        && (value.split(':').all(is_path) || (is_setting(&value) && redactor.text(&value) == value));
    let listed = || environment::text(PASSED_TO_THE_MODEL).unwrap_or_default();
    !is_harmless && !listed().split([',', ':', ' ']).any(|passed| passed == name)
}

/// Base64 may start with a slash too, but not with a folder that exists.
fn is_path(part: &str) -> bool {
    let top = Path::new(part).ancestors().filter(|folder| folder.parent().is_some()).last();
    part.is_empty() || part.starts_with('.') || (part.starts_with('/') && top.is_none_or(Path::exists))
}

/// Whether this is a few words, a version or a list of flags, such as `en_US.UTF-8`, `3.11.7` or `-C opt-level=2`.
fn is_setting(value: &str) -> bool {
    const MOST_WORDS: usize = 3;
    let is_version = value.split_once('.').is_some_and(|(major, _)| major.parse::<u16>().is_ok());
    let has_digits = value.contains(|c: char| c.is_ascii_digit());
    let is_list = value.trim_start().starts_with('-') || is_version;
    let parts = || value.split(|c| "._-/+,=: ".contains(c)).filter(|part| !part.is_empty());
    let is_word = |part: &str| {
        let changes_case =
            part.bytes().skip(1).filter(u8::is_ascii_uppercase).count() > 2 && part != part.to_uppercase();
        // `Summer.2024` is how people make a password, and `Europe/Paris` is not.
        let is_a_name_with_digits =
            has_digits && !is_list && part != part.to_uppercase() && part != part.to_lowercase();
        part.bytes().all(|byte| byte.is_ascii_alphabetic())
            && part.len() <= 14
            && !changes_case
            && !is_a_name_with_digits
    };
    let is_short = |part: &str| part.len() <= 5 && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
    parts().all(|part| is_word(part) || is_short(part))
        && (is_list || parts().filter(|part| !is_number(part)).count() <= MOST_WORDS)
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
    for (name, value) in environment::all().filter(|(name, value)| has_key(name, value, redactor)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn is_kept(value: &str) -> bool {
        is_kept_from_the_model("ANY_NAME".as_ref(), value.as_ref(), &Redactor::default())
    }

    #[test]
    fn the_model_gets_paths_and_settings() {
        let paths = ["/usr/bin:/usr/absent:./bin", "/", ""];
        let settings = ["1", "development", "en_US.UTF-8", "app.settings.test", "1.95.0-x86_64-unknown-linux-gnu"];
        let flags = ["-C target-cpu=native -D warnings", "--max-old-space-size=4096"];
        for value in [&paths[..], &settings, &flags].concat() {
            assert!(!is_kept(value), "{value}");
        }
    }

    #[test]
    fn the_model_gets_nothing_that_could_be_a_credential() {
        let made_up = [
            "hunter2",
            "Summer.2024",
            "7f3a-91bc-22de-a0f1-c3d4",
            "482913",
            "correct horse battery staple",
            "qWzRtYuPlKjHgF",
            "/x9Tq+Lm2/Zr8Kd4Wv",
        ];
        for value in
            [&made_up[..], &["postgres://me:word@db/app", "https://hooks.test/in/abc", "-Dkey=Zq7Zq7Zq7"]].concat()
        {
            assert!(is_kept(value), "{value}");
        }
    }
}
