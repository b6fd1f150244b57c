//! A scripted model on loopback, in OpenAI's two formats and Anthropic's. It streams when asked to.
//!
//! This folder needs only `std` and `serde_json`, so that a benchmark can include it too.

mod events;
mod request;
mod server;
mod step;

pub use request::Request;
pub use server::Model;
pub use step::*;
