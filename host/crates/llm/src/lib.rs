//! Talks to models' servers. Wire formats stay inside this crate.
//!
//! It never touches git or a project's files, runs a command, or reads a model's words for a verdict.
//!
//! This crate is internal to gitreins-host. Any release may change any of it.

mod address;
mod answer;
mod asked_wait;
mod client;
mod cut_prompt;
mod dialect;
mod endpoint;
mod explain;
mod families;
mod fault;
mod format;
pub mod http;
mod json;
mod ledger;
mod prices;
mod probe;
mod receive;
mod refusals;
mod request;
mod retry;
mod route;
mod schema;
mod servers;
mod transport;
mod usage;
pub mod variables;
mod window;
mod wire;

pub use client::Client;
pub use endpoint::{Endpoint, is_same_model};
pub use prices::Prices;
pub use probe::{Probed, probe};
pub use request::{Allowance, Failure, Progress, Prompt, Report};
