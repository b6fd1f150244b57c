//! The tools of a policy's author.

mod cases;
mod projects;
mod sources;

use std::path::{Path, PathBuf};

pub use crate::support::{compiles, world_with_rust};

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}
