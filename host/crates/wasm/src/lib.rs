//! Runs policies under wasmtime, with one adapter for each version of the interface.
//!
//! Bundled policies load by the same path as anyone's.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

#![allow(missing_docs)]

pub mod bundled;
mod cache;
mod component;
mod engine;
mod inquiry;
mod instance;
mod limits;
mod settings;
mod state;
mod v1_0;
mod v1_1;
mod v1_2;
mod wasi;

pub use engine::{Engine, Interfaces, MAX_NAME_BYTES};
pub use limits::COMPONENT_BYTES;
