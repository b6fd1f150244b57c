//! The secrets of this process's environment.

use std::path::Path;

use gitreins_core::redact::Redactor;

/// A redactor that knows every secret in the environment.
pub fn in_environment() -> Redactor {
    let mut redactor = Redactor::default();
    for (name, value) in crate::environment::all() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if !(Redactor::is_secret_name(&name) && is_a_path(value.trim())) {
            redactor.learn_variable(&name, &value);
        }
    }
    redactor
}

/// A variable such as `SSL_KEY` may name the file that holds the secret.
fn is_a_path(value: &str) -> bool {
    value.starts_with(['/', '.']) && Path::new(value).exists()
}
