//! Finds policies: by name, in files, in registries, in the lock and in the archive of those that have judged a run.

pub mod archive;
pub mod origin;
pub mod pinning;
pub mod pins;
mod runtime;
pub mod select;

pub use runtime::Runtime;
use runtime::read_component;
