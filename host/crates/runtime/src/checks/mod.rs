//! The checks around the model: guards and pipeline steps.
//!
//! A check that was asked for either gives an answer or is reported as not run. Nothing here turns a check
//! that did not run into one that passed.

mod condition;
mod forecast;
mod gate;
mod gitleaks;
mod guard_command;
mod guard_settings;
mod language;
mod make;
mod outcome;
mod pipeline;
mod program;
mod script;
mod secrets;
mod template;
mod tool;
mod walk;

pub use forecast::absent_programs;
pub use gate::{Gate, TIER1};
pub use guard_command::{GuardOptions, GuardOutcome, Scope, guard};
pub use language::Language;
pub use walk::Context;

/// A setting's name, its effective value, and where that comes from.
pub type Setting = (String, String, String);
