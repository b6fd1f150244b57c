//! One run, as a state machine without I/O: events go in, requests come out.
//!
//! A live run, a resumed run, a replay and the property tests are this one machine under different drivers.

mod conversation;
mod decision;
mod event;
mod machine;
mod prompt;
mod recorded;
mod replay;
mod same_turn;
mod steps;
pub mod transcript;

pub use decision::Decision;
pub use event::*;
pub use machine::{Machine, Request};
pub use prompt::diff_budget;
pub use recorded::Rerun;
pub use replay::{Divergence, Refusal, Replay, Replayed};
