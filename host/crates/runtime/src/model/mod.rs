//! Talks to the model's provider. Wire formats stay inside this module.

mod anthropic;
mod client;
mod dialect;
pub mod endpoint;
mod fault;
mod ids;
mod openai;
mod request;
mod retry;
mod transport;
mod usage;

pub use client::Client;
pub use endpoint::Endpoint;
pub use request::{Failure, Prices, Prompt};

/// Stands in the history for a message with nothing in it, which most servers refuse.
const EMPTY: &str = "(empty)";
/// Stands in the history for the name of a call that had none.
const UNNAMED: &str = "unnamed";
