//! Flags that several commands share. Each group converts to the runtime's own type.

mod filter;
mod names;
mod run;

pub use filter::FilterArgs;
pub use names::{role, scope, task_status};
pub use run::{IsolationArgs, PolicyArgs, RunArgs};
