//! What a policy would change, from the history alone. Nothing here calls a model or stores a thing.
//!
//! A run counts towards a table or a test only if it was decided exactly. All others are counted apart.

mod answer;
mod conclusion;
mod history;
pub mod live;
mod pairs;
mod side;
pub mod stats;
mod tally;
pub mod words;

pub use answer::{Finding, SideResult};
pub use history::History;
pub use pairs::Pair;
pub use side::{Side, require_fit, stack_of};
pub use tally::{Comparison, Difference, Gate};

use gitreins_core::finding::Outcome;

/// The order of rows, columns and bars.
pub const OUTCOMES: [Outcome; 3] = [Outcome::Complete, Outcome::Incomplete, Outcome::Unobtained];
