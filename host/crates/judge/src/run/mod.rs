//! The one path by which a task is judged. The command line, the job worker and the MCP server all call it.
//!
//! [`prepare`] makes every refusal before anything is spent. [`Prepared::run`] then ends with a record, whatever
//! happens to the run, and reports a pass only once that record is on disk.

mod advice;
mod alarm;
mod driver;
mod exercise;
mod finish;
mod gate_edits;
mod journal;
mod last_word;
mod lowered_caps;
#[cfg(test)]
mod machine_tests;
mod models;
mod order;
mod prepare;
mod reprove;
mod rerun;
mod resume;
mod reuse;
mod shadow;
mod start;
mod task_lock;
mod verify;

pub use advice::describe_note;
pub use exercise::Exercise;
pub use finish::Judged;
pub(crate) use order::check_criteria;
pub use order::{Order, RunFlags, Target, Turn};
pub use prepare::{Prepared, fingerprint, prepare};
pub use rerun::Rerunner;
pub use start::TIME_LIMIT;
pub use task_lock::{Busy, Unfinished, unfinished};
pub use verify::{Verification, verify};

use gitreins_core::caps::Caps;
use gitreins_core::spent::Spent;

/// What a run tells its caller while it goes on.
pub trait Observer {
    /// Something that the user should know, and that does not stop the run.
    fn warning(&self, message: &str);
    /// `doing` is a few words, and may hold text from the model.
    fn progress(&self, doing: &str, spent: &Spent, caps: &Caps);
    /// A reply is arriving. This comes several times a second, which is too often for a log.
    fn receiving(&self, _reply_tokens: u64, _spent: &Spent, _caps: &Caps) {}
}
