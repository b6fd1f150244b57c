//! The record of past runs, in gitreins's layout: `<history>/<day>/<id>/`, as files and in git refs.

pub mod attempts;
pub mod calibration;
mod commit;
mod exchange;
mod filter;
mod foreign;
mod ignore_file;
mod labels;
mod layout;
mod outline;
mod prune;
mod read;
mod remote;
mod run;
pub mod snapshots;
mod summary;
mod trees;
mod unreadable;
mod write;

pub use exchange::Counts;
pub use filter::{Filter, RunKind};
pub use ignore_file::keep_journals_out_of_git;
pub use labels::Labels;
pub use read::{Listing, Store};
pub use remote::sync;
pub use run::{Run, parse_time};
pub use summary::to_markdown;
pub use unreadable::Unreadable;
pub use write::{check_writable, shut_merge_gate, stale_locks, store, write_merge_gate};
