//! States that repositories get into: the change is all of the task's work and nobody else's, and commands see the files
//! that the record names.

mod base;
mod hidden_edits;
mod large_files;
mod lfs;
mod starts;
mod tree;

use crate::support::*;

const SECRETS_GUARD: &str = "guards: {secrets: true, lint: false, tests: false}";

/// Runs a script, which must succeed. In it, `edit FILE` commits a new line of that file.
#[track_caller]
fn sh(world: &World, script: &str) {
    let edit = r#"edit() { echo "${2:-line}" >> "$1"; git add "$1"; git commit -qm "Edit $1" "$1"; }"#;
    Process::start(world.program("sh").args(["-ec", &format!("{edit}\n{script}")])).finish().exits(0);
}

/// A made-up token of a shape that the secrets guard knows.
fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9jK2".repeat(3))
}
