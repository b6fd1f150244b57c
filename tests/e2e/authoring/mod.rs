//! The tools of a policy's author.

mod cases;
mod own_sentences;
mod projects;
mod shadows;
mod sources;

pub use crate::support::{checkout, compiles, world_with_rust};
