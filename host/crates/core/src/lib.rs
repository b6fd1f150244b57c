//! The run's state machine, its decision, replay and the stored formats.
//!
//! It has no clock, files, processes or environment. It reaches policies through [`policy::Instance`], and the judged
//! trees through [`change::Files`].
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

#![allow(missing_docs)]
#![forbid(unsafe_code)]

pub mod caps;
pub mod change;
pub mod check;
pub mod digest;
pub mod finding;
pub mod model;
pub mod model_test;
pub mod overview;
pub mod policy;
pub mod proof;
pub mod question;
pub mod record;
pub mod redact;
pub mod run;
pub mod sandbox;
pub mod spent;
pub mod stop;
pub mod stored;
pub mod syntax;
pub mod task;
pub mod text;
pub mod tool;
pub mod trial;
