//! Works out a run's policies from the pin and the flags. Flags can only add to a pinned stack.

mod arms;
mod flags;
mod loader;
mod pinned;
mod selection;

pub(super) use arms::{choose_arm, split_weight};
pub use flags::{CandidateFlags, PolicyFlags};
pub use loader::PolicyLoader;
pub use pinned::Pinned;
pub use selection::{Selection, Shadow};
