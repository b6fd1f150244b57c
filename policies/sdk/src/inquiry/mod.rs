//! The values of the [`Inquiry`](crate::Inquiry) role. `wit/1.1/inquiry.wit` documents each field.
//!
//! An inquiry is straight-line code. [`Run::trial`](crate::Run::trial) and [`Run::ask`](crate::Run::ask) return the
//! result once the host has it, and until then a [`Pending`], which `?` hands to the host:
//!
//! ```
//! use gitreins_policy::inquiry::{Conclusion, Pending, RuleResult, Stage, Trial};
//! use gitreins_policy::{Inquiry, Run, Side, testing::FakeRun};
//!
//! struct BuildsOffline;
//!
//! impl Inquiry for BuildsOffline {
//!     fn next(&mut self, run: &dyn Run, stage: Stage) -> Result<Conclusion, Pending> {
//!         if stage == Stage::AfterModel {
//!             return Ok(Conclusion::default());
//!         }
//!         let build = run.trial(&Trial::new("a build with no network", "make", Side::Snapshot))?;
//!         let rule = RuleResult::passed_if(build.succeeded(), "builds-offline", &build.output);
//!         Ok(rule.with_proof(build.proof()).into())
//!     }
//! }
//!
//! let mut run = FakeRun::new(&[]);
//! let conclusion = run.inquire(&mut BuildsOffline, Stage::BeforeModel, |_, _| (0, "built".into()), |_| String::new());
//! assert_eq!(conclusion.unwrap().rules[0].detail, "built");
//! ```

mod builders;

pub use crate::bindings::inquiry::exports::gitreins::policy1_1_0::inquiry::Stage;
pub use crate::bindings::more::gitreins::policy1_1_0::inquiry_facts::{
    Commit, CreatedFile, EarlierFinding, EarlierProof, EarlierRun, FinalMessage, Standing,
};
pub use crate::bindings::more::gitreins::policy1_1_0::inquiry_types::{
    Answer, Conclusion, Content, Conversation, Edit, Grade, GradedFinding, Hint, Proof, Question, Report, RuleResult,
    RuleState, SendBack, Splice, Spliced, Trial, TrialResult,
};

/// What the host must do before an inquiry can go on. It then asks [`Inquiry::next`](crate::Inquiry::next) again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pending {
    /// Run this trial.
    Trial(Box<Trial>),
    /// Put this question to a model.
    Question(Box<Question>),
    /// Hold a new conversation about these criteria.
    SendBack(Box<SendBack>),
}

impl From<SendBack> for Pending {
    fn from(send_back: SendBack) -> Self {
        Self::SendBack(Box::new(send_back))
    }
}
