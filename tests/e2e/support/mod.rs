//! What every end-to-end test starts from: a [`World`] to run the binary in, with a scripted model.
//!
//! ```ignore
//! let world = World::new();
//! world.judge([look(), passing()]).exits(0).says("COMPLETE");
//! assert_eq!(world.statuses(), ["PASS"; 3]);
//! assert!(world.model.request(1).mentions("return a - b"));
//! ```

mod files;
pub mod model;
mod process;
mod project;
pub mod release;
mod rust;
mod skip;
mod snapshot;
pub mod web;
mod world;

pub use files::*;
pub use model::*;
pub use process::*;
pub use project::*;
pub use rust::*;
pub use skip::*;
pub use snapshot::*;
pub use world::*;
