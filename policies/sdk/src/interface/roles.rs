//! What a policy implements. The files in `wit/` say when the host asks each question.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::inquiry::{Conclusion, Stage};
use crate::{Call, CallDecision, Note, Reading, Reply, ReplyFormat, Routing, Ruling, Run, Stop, TurnDecision};

/// A policy's identity and settings. A value lives for the length of one run.
pub trait Policy: Sized + 'static {
    /// Letters, digits, `-`, `_` and `.`.
    const NAME: &'static str;
    /// Usually `env!("CARGO_PKG_VERSION")`.
    const VERSION: &'static str;
    /// One line for `policy list`.
    const SUMMARY: &'static str;
    /// Shown to the user whenever this policy gates a run.
    const WARNING: Option<&'static str> = None;

    /// Read from the user's settings, which are `{}` if there are none. Use
    /// `#[serde(default, deny_unknown_fields)]`, so that a misspelled setting is refused.
    type Settings: DeserializeOwned;

    /// An error refuses the run before any spend.
    fn new(settings: Self::Settings) -> Result<Self, String>;
}

/// The settings of a policy that takes none.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

/// Decides how each criterion is to be checked.
pub trait Criteria {
    /// Remarks on the criteria's wording.
    fn lint(&mut self, run: &dyn Run) -> Vec<Note>;

    /// One route per criterion. Asked again after the guards and after each command.
    /// An error refuses the task.
    fn plan(&mut self, run: &dyn Run) -> Result<Routing, String>;
}

/// Decides whether the run may spend more.
pub trait Budget {
    /// Asked before each request to the model.
    fn before_turn(&mut self, run: &dyn Run) -> TurnDecision;

    /// Asked before each tool call.
    fn before_call(&mut self, run: &dyn Run, call: &Call) -> CallDecision;
}

/// Turns the model's words into findings.
pub trait Verdict {
    /// Tells the model how to answer.
    fn format(&mut self, run: &dyn Run) -> ReplyFormat;

    /// Reads a message that holds no tool call.
    fn read(&mut self, run: &dyn Run, reply: &Reply) -> Reading;

    /// Says what stands when the run ends early.
    fn salvage(&mut self, run: &dyn Run, stop: &Stop) -> Ruling;
}

/// Gathers evidence of its own, with trials and questions. See [`inquiry`](crate::inquiry).
#[allow(async_fn_in_trait, reason = "a component has one thread")]
pub trait Inquiry {
    /// The criteria that it will settle with no model. Asked before any spend.
    ///
    /// Its findings on them, given before the model, stand even where another policy would ask the model. That does not
    /// hold for a policy that only adds to a gate, as one that a flag puts beside a pin.
    fn settles(&mut self, _run: &dyn Run) -> Vec<u32> {
        Vec::new()
    }

    /// Asked once in each stage, and again after the model if another policy sends criteria back.
    ///
    /// The host asks the budget and verdict roles while this waits. So the inquiry keeps the value that answered the
    /// criteria role, and a second value, built from the same settings, answers those two.
    async fn conclude(&mut self, run: &dyn Run, stage: Stage) -> Conclusion;

    /// Asked if the `tests` guard has failed and left reports. It may run trials, and its rules say why the guard
    /// failed, as [`explain_failures`](crate::test_results::explain_failures) does. They cannot make the run pass.
    async fn explain(&mut self, _run: &dyn Run) -> Vec<crate::inquiry::RuleResult> {
        Vec::new()
    }
}
