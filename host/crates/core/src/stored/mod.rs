//! The formats of what the judge stores, and the upgrades from their earlier versions.
//!
//! The core's types derive no serialization. Each gets it here, from a form that names every stored key beside the
//! field that it stands for. So renaming a field cannot change a file, and adding one does not compile until its form
//! says how it is stored. A key may be added, with a default; it is never changed.

#[macro_use]
mod form;

pub mod journal;
pub mod label;
pub mod lock;
pub mod names;
pub mod seal;
mod shared;
pub mod stages;
mod trials;
mod upgrade;
pub mod verdict;

pub const JOURNAL_VERSION: u32 = 3;
pub const VERDICT_VERSION: u32 = 1;
pub const LABEL_VERSION: u32 = 1;
pub const LOCK_VERSION: i64 = 1;
