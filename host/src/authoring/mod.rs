//! The tools of a policy's author: a new project, its build, and test cases kept as data.
//!
//! A case drives the same state machine as a live run. No model is called and none of its commands is run.

mod build;
mod case;
mod emit;
mod expect;
mod fields;
mod files;
mod from_run;
mod inquiry;
mod play;
mod played;
mod scaffold;
mod sdk;

pub use build::{OUTPUT, build};
pub use case::{Case, find_cases};
pub use from_run::case_from_run;
pub use played::Played;
pub use scaffold::scaffold;

const MANIFEST: &str = "Cargo.toml";
/// A project's folder of cases.
const CASES: &str = "cases";
