//! The judge's effects: git, the shell, models, guards, the config, tasks and the history.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

#![allow(missing_docs)]

pub mod checks;
pub mod config;
pub mod disk;
mod dotenv;
pub mod evidence;
pub mod git;
pub mod history;
pub mod hook;
mod http;
pub mod import;
pub mod input;
pub mod judge;
pub mod lint;
pub mod model;
mod parallel;
pub mod places;
pub mod policy;
pub mod reactor;
pub mod registry;
mod scratch;
pub mod secrets;
pub mod shell;
pub mod tasks;
pub mod tools;
pub mod trial;
