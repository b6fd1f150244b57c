//! What every other crate needs from the operating system: files, folders, threads and the environment.
//!
//! It never runs git, opens a connection or prints, and it knows nothing of tasks or verdicts.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

pub mod disk;
pub mod environment;
pub mod input;
pub mod parallel;
pub mod places;
pub mod reactor;
pub mod scratch;
pub mod secrets;
