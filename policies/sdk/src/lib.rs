//! Write gitreins-host policies in Rust.
//!
//! Implement [`Policy`] and the roles that you want ([`Criteria`], [`Budget`], [`Verdict`], [`Inquiry`]), then name
//! them in [`export!`]. Roles read the run through [`Run`], so a native test can hand them a `testing::FakeRun`.
//!
//! The other modules are the parts of the bundled policies. Each uses only those above it:
//!
//! | Module | Holds |
//! | --- | --- |
//! | [`source`] | Paths, changed lines, and the functions, tests and mutants of a file |
//! | [`test_results`] | What a test runner reported |
//! | [`suite`] | Experiments on a test suite, and the test rules |
//! | [`criteria`] | Checkable sentences, and lint |
//! | [`budget`] | Caps, compaction and stalls |
//! | [`verdict`] | What a model's reply means |
//! | [`review`] | A model's review of free-text criteria and of doubts |
//! | [`presets`] | The inquiry that `standard`, `strict` and `proven` share |

pub mod budget;
pub mod criteria;
pub mod inquiry;
mod interface;
pub mod presets;
pub mod review;
pub mod source;
pub mod suite;
pub mod test_results;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
#[doc(hidden)]
pub mod text;
pub mod verdict;

pub use bindings::budget::exports::gitreins::policy::budget::{CallDecision, TurnAction, TurnDecision};
pub use bindings::criteria::exports::gitreins::policy::criteria::{Note, Route, Routing, Violation};
pub use bindings::gitreins::policy::facts::{Aside, Attempt, CapSet, Change, Claim, Side, Spend, Step, TaskInfo};
pub use bindings::gitreins::policy::types::{Call, Finding, Status, Stop};
pub use bindings::verdict::exports::gitreins::policy::verdict::{Reading, Reply, ReplyFormat, Retry, Ruling};
pub use interface::roles::{Budget, Criteria, Inquiry, NoSettings, Policy, Verdict};
pub use interface::run::Run;
pub use interface::states::{ChangeKind, Finish, Origin, Outcome, PathKind, RequestState, StepState};
#[doc(hidden)]
pub use interface::{bindings, glue};
