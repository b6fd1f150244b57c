//! The commands of `gitreins-host`, which judges whether a coding task is done.
//!
//! It never names wasmtime or derives an outcome. This is no library for other programs: the public modules are those
//! that `main.rs` and the fuzz targets call, and any release may change them.

mod authoring;
mod calibrate;
#[doc(hidden)]
pub mod cli;
mod compare;
#[doc(hidden)]
pub mod hook;
mod html;
#[doc(hidden)]
pub mod import;
mod jobs;
mod mcp;
mod secrets;
