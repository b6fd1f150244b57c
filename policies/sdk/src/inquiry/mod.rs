//! The values of the [`Inquiry`](crate::Inquiry) role. `wit/1.1/inquiry.wit` documents each field.
//!
//! An inquiry is an `async` function. It awaits `run.trial`, `run.ask` and `run.send_back`, and nothing else:
//!
//! ```
//! use gitreins_policy::inquiry::{Conclusion, RuleResult, Stage, Trial};
//! use gitreins_policy::{Inquiry, Run, Side, testing::FakeRun};
//!
//! struct BuildsOffline;
//!
//! impl Inquiry for BuildsOffline {
//!     async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion {
//!         if stage == Stage::AfterModel {
//!             return Conclusion::default();
//!         }
//!         let build = run.trial(&Trial::new("a build with no network", "make", Side::Snapshot)).await;
//!         let rule = RuleResult::passed_if(build.succeeded(), "builds-offline", &build.output);
//!         rule.with_proof(build.proof()).into()
//!     }
//! }
//!
//! let mut run = FakeRun::new(&[]);
//! let conclusion = run.inquire(&mut BuildsOffline, Stage::BeforeModel, |_, _| (0, "built".into()), |_| String::new());
//! assert_eq!(conclusion.unwrap().rules[0].detail, "built");
//! ```

mod builders;

pub use crate::bindings::inquiry::exports::gitreins::policy1_2_0::inquiry::{Setup, Stage};
pub use crate::bindings::more::gitreins::policy1_1_0::inquiry_facts::{
    Commit, CreatedFile, EarlierFinding, EarlierProof, EarlierRun, FinalMessage, Standing,
};
pub use crate::bindings::more::gitreins::policy1_1_0::inquiry_types::{
    Answer, Conclusion, Content, Conversation, Edit, Grade, GradedFinding, Hint, Proof, Question, Report, RuleResult,
    RuleState, SendBack, Splice, Spliced, Trial, TrialResult,
};
