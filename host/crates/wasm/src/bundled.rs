//! The policies that ship inside the host. `policies/build` makes these files.

/// The policy that fills a role which no other fills.
pub const DEFAULT: &str = "standard";

/// A static, since each use of a constant would put another copy in the binary.
pub static ALL: [(&str, &[u8]); 6] = [
    (DEFAULT, include_bytes!("../../../bundled/standard.wasm")),
    ("strict", include_bytes!("../../../bundled/strict.wasm")),
    ("proven", include_bytes!("../../../bundled/proven.wasm")),
    ("frugal", include_bytes!("../../../bundled/frugal.wasm")),
    ("scored", include_bytes!("../../../bundled/scored.wasm")),
    ("legacy", include_bytes!("../../../bundled/legacy.wasm")),
];

pub fn named(name: &str) -> Option<&'static [u8]> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}
