//! Where a pinned policy came from, and what is there now.

use anyhow::{Context, Result};
use gitreins_core::digest;
use gitreins_core::policy::Policy;
use gitreins_core::stored::lock::{BUNDLED, LockFile, Pin};
use gitreins_wasm::bundled;

use crate::registry::{self, Reference};

/// The origin to record for `policy`. One that was opened from its vendored file keeps the origin it has in `lock`.
pub(super) fn of(policy: &Policy, lock: &LockFile) -> Option<String> {
    if bundled::named(&policy.source).is_some() {
        Some(BUNDLED.into())
    } else if policy.source.starts_with(registry::SCHEME) {
        Some(policy.source.clone())
    } else {
        lock.pins().filter(|pin| pin.path() == policy.source).find_map(|pin| pin.origin.clone())
    }
}

/// What to open for the build that is at the pin's origin now; `None` without an origin.
pub(super) fn source(pin: &Pin) -> Result<Option<String>> {
    Ok(match pin.origin.as_deref() {
        None => None,
        Some(BUNDLED) => {
            bundled::named(&pin.name).with_context(|| format!("this host does not bundle {}", pin.name))?;
            Some(pin.name.clone())
        }
        Some(reference) => Some(Reference::parse(reference)?.to_string()),
    })
}

/// The SHA-256 of the build that is at the pin's origin now; `None` without an origin.
pub fn latest_digest(pin: &Pin) -> Result<Option<String>> {
    let look_up = |source: String| match bundled::named(&source) {
        Some(bytes) => Ok(digest::sha256(bytes)),
        None => registry::component_digest(&Reference::parse(&source)?),
    };
    source(pin)?.map(look_up).transpose()
}
