//! Write gitreins-host policies in Rust.
//!
//! Implement [`Policy`] and the roles that you want ([`Criteria`], [`Budget`], [`Verdict`], [`Inquiry`]), then name
//! them in [`export!`]. Roles read the run through [`Run`], so a native test can hand them a `testing::FakeRun`.

#[doc(hidden)]
pub mod bindings;
pub mod budget;
#[doc(hidden)]
pub mod bundled;
pub mod criteria;
mod delegate;
mod excerpt;
#[doc(hidden)]
pub mod glue;
pub mod inquiry;
mod planted;
mod roles;
mod run;
#[doc(hidden)]
pub mod suite;
pub mod test_results;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod verdict;
mod word_list;

pub use bindings::budget::exports::gitreins::policy::budget::{CallDecision, TurnAction, TurnDecision};
pub use bindings::criteria::exports::gitreins::policy::criteria::{Note, Route, Routing, Violation};
pub use bindings::gitreins::policy::facts::{Aside, Attempt, CapSet, Change, Claim, Side, Spend, Step, TaskInfo};
pub use bindings::gitreins::policy::types::{Call, Finding, Status, Stop};
pub use bindings::verdict::exports::gitreins::policy::verdict::{Reading, Reply, ReplyFormat, Retry, Ruling};
pub use roles::{Budget, Criteria, Inquiry, NoSettings, Policy, Verdict};
pub use run::Run;
