//! Judges a task: prepares a run, does what the core's machine asks, and stores and verifies the record.
//!
//! It never prints, parses a command line, names wasmtime, or reads a model's words for a verdict.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

pub mod checks;
pub mod evidence;
pub mod lint;
pub mod policy;
pub mod registry;
mod run;
pub mod tools;
mod workspace;

pub use run::{
    Busy, Exercise, Judged, Observer, Order, Prepared, Rerunner, RunFlags, TIME_LIMIT, Target, Turn, Unfinished,
    Verification, describe_note, fingerprint, prepare, unfinished, verify,
};
