//! The policies that ship inside the host. `policies/build` makes these files.

use crate::settings::PRECOMPILED;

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

/// The component that makes the changes which `calibrate` judges. It is no policy for a gate, so it has no name here.
pub static FORMS: &[u8] = include_bytes!("../../../bundled/forms.wasm");

pub fn named(name: &str) -> Option<&'static [u8]> {
    ALL.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}

/// In the order of [`PRECOMPILED`]. Each is empty but in a release build.
static CODE: [&[u8]; 3] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/standard.cwasm")),
    include_bytes!(concat!(env!("OUT_DIR"), "/strict.cwasm")),
    include_bytes!(concat!(env!("OUT_DIR"), "/proven.cwasm")),
];

/// The machine code that the build made of this component, whether it is named or pinned as a file.
pub(crate) fn code_of(component: &[u8]) -> Option<&'static [u8]> {
    let at = PRECOMPILED.iter().position(|name| named(name) == Some(component))?;
    Some(CODE[at]).filter(|code| !code.is_empty())
}

/// One row for each released component: its name, version and SHA-256.
const RELEASED: &str = include_str!("../../../../policies/released.txt");

/// The wrong work that a released component with this digest is known to pass, and that today's build refuses.
pub fn known_false_passes(sha256: &str) -> Option<String> {
    let row = RELEASED.lines().find_map(|row| row.strip_suffix(sha256)?.strip_suffix(' '))?;
    let passes = match row.split_once(' ')? {
        ("standard" | "strict", "1.0.0" | "1.1.0") => {
            "has no test rules, so it passes work that rewrites, skips or deletes the tests which it breaks"
        }
        ("proven", "1.0.0") => {
            "passes weakened tests, regenerated expected data, loosened lint scripts, and suites that never ran the \
             change"
        }
        _ => return None,
    };
    Some(format!("{row} {passes}. Pin this host's build with `gitreins-host policy update` or `policy pin`"))
}
