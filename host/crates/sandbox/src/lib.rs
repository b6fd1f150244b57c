//! Where commands run: the supervised [`shell`], and the trees of their own in which a [`trial`] and the model work.
//!
//! It never reads the config, asks a model or decides what a command's result means.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

pub mod runners;
pub mod shell;
pub mod trial;
