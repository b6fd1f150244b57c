//! The redactor for this process's own output. The crates below are each handed a copy.

use std::borrow::Cow;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use gitreins_core::redact::Redactor;

static REDACTOR: LazyLock<RwLock<Redactor>> = LazyLock::new(|| gitreins_system::secrets::in_environment().into());

fn current() -> RwLockReadGuard<'static, Redactor> {
    REDACTOR.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn redactor() -> Redactor {
    current().clone()
}

pub fn redact(text: &str) -> Cow<'_, str> {
    current().text(text)
}

/// Treats a key that arrives at run time like one from the environment.
pub fn remember(key: &str) {
    REDACTOR.write().unwrap_or_else(PoisonError::into_inner).learn_key(key);
}
