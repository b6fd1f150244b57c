//! The hook that a coding agent runs when it gets a prompt, and when it is about to stop.
//!
//! At a prompt it notes the files and the user's words. At a stop it judges the task in progress, or else what the
//! agent has changed since.
//!
//! Promises: the agent is sent back only for what it can mend, and only a few times; whatever else lets it go without a
//! pass is told to the user; the answer comes before the agent's timeout; and a prompt is never blocked.

mod agent;
mod call;
mod checkpoint;
mod event;
mod linked_trees;
mod memory;
mod old_failures;
mod prompt;
mod report;
mod requests;
mod session;
pub mod settings;
mod stop;
mod tasks;
mod turn;

pub use agent::Agent;
pub use call::{Call, Reply};
pub use event::Event;

/// How often in a row an agent is sent back, unless its hook says otherwise.
pub const DEFAULT_ROUNDS: u32 = 3;
