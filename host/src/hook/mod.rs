//! The hook that a coding agent runs when it is about to stop.
//!
//! Promises: only an INCOMPLETE verdict sends the agent back, and only a few times; whatever else lets it go without
//! a pass is told to the user; and the answer comes before the agent's timeout.

mod agent;
mod memory;
mod report;
pub mod settings;
mod stop;

pub use agent::{Agent, Event};
pub use stop::{DEFAULT_ROUNDS, answer};
