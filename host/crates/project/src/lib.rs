//! The files that a repository keeps for the judge: its config, its tasks and the history of its verdicts.
//!
//! It never runs a project's command or a policy, never asks a model, and never derives an outcome.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

pub mod config;
pub mod history;
pub mod private;
pub mod tasks;
pub mod yaml;
