//! Flags that several commands share. Each group converts to the judge's own type.

mod filter;
mod names;
mod run;

pub use filter::FilterArgs;
pub use names::{role, scope, task_status};
pub use run::{IsolationArgs, PolicyArgs, RunArgs};
