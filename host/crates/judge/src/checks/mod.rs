//! The checks around the model: guards and pipeline steps.
//!
//! A check that was asked for either gives an answer or is reported as not run. Nothing here turns a check
//! that did not run into one that passed.

mod condition;
mod digest;
mod first_config;
mod forecast;
mod gate;
mod guard_command;
mod guard_settings;
mod judged_change;
mod language;
mod make;
mod need;
mod outcome;
mod pipeline;
mod program;
mod projects;
mod script;
mod secrets;
mod stage;
mod template;
mod tool;
mod walk;

pub use forecast::absent_programs;
pub use gate::{Gate, TIER1};
pub use guard_command::{GuardOptions, GuardOutcome, Scope, guard};
pub use guard_settings::Setting;
pub use language::Language;
pub use projects::has_several_projects;
pub(crate) use walk::Context;
