//! Where commands run: the supervised [`shell`], and the [`trial`] of one command on one tree.
//!
//! It never reads the config, asks a model or decides what a command's result means.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

#![allow(missing_docs)]

pub mod shell;
pub mod trial;
