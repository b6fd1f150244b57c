//! Short ways to make and read the values of an inquiry.

#![allow(clippy::derivable_impls, reason = "the types are generated")]

use super::{
    Answer, Conclusion, Content, Conversation, Edit, Grade, GradedFinding, Proof, Question, RuleResult, RuleState,
    Trial, TrialResult,
};
use crate::{Finish, RequestState, Side, Status};

impl Trial {
    /// `command` on that side's tree as it is, with no network.
    pub fn new(purpose: impl Into<String>, command: impl Into<String>, side: Side) -> Self {
        Self {
            purpose: purpose.into(),
            command: command.into(),
            side,
            edits: Vec::new(),
            network: false,
            reports: Vec::new(),
            timeout_ms: None,
            repeat: 0,
            reusable: false,
        }
    }

    /// Puts `content` at `path`, in place of any earlier edit of that path.
    #[must_use]
    pub fn with(mut self, path: impl Into<String>, content: Content) -> Self {
        let path = path.into();
        self.edits.retain(|edit| edit.path != path);
        self.edits.push(Edit { path, content });
        self
    }

    /// Asks for the files that match `glob` and that the command writes.
    #[must_use]
    pub fn reporting(mut self, glob: impl Into<String>) -> Self {
        self.reports.push(glob.into());
        self
    }

    /// Lowers the time limit.
    #[must_use]
    pub fn within_ms(self, timeout_ms: u64) -> Self {
        Self { timeout_ms: Some(timeout_ms), ..self }
    }

    /// A further run of the same trial.
    #[must_use]
    pub fn again(&self) -> Self {
        Self { repeat: self.repeat + 1, reusable: false, ..self.clone() }
    }
}

impl TrialResult {
    /// The command ended by itself, with exit code 0.
    pub fn succeeded(&self) -> bool {
        self.state() == RequestState::Done && self.exit_code == Some(0)
    }

    /// The command ended by itself, with another exit code.
    pub fn failed(&self) -> bool {
        self.state() == RequestState::Done && self.exit_code.is_some_and(|code| code != 0)
    }

    /// The command was ended at its time limit.
    pub fn timed_out(&self) -> bool {
        self.state() == RequestState::TimedOut
    }

    /// This trial, as a proof.
    pub fn proof(&self) -> Proof {
        Proof::Trial(self.number)
    }
}

impl Question {
    /// A question to the default model, with no schema.
    pub fn new(purpose: impl Into<String>, system: impl Into<String>, prompt: impl Into<String>) -> Self {
        Self {
            purpose: purpose.into(),
            model: "default".into(),
            system: system.into(),
            prompt: prompt.into(),
            schema: None,
            reply_tokens: None,
        }
    }

    /// Puts it to the model of that name.
    #[must_use]
    pub fn to(self, model: impl Into<String>) -> Self {
        Self { model: model.into(), ..self }
    }

    /// Asks for a reply that fits this JSON Schema.
    #[must_use]
    pub fn with_schema(self, schema: impl ToString) -> Self {
        Self { schema: Some(schema.to_string()), ..self }
    }
}

impl Answer {
    /// The reply, if the model gave one and finished it.
    pub fn reply(&self) -> Option<&str> {
        (self.state() == RequestState::Done && self.finish() == Finish::Stop).then_some(&self.text)
    }
}

impl GradedFinding {
    /// A finding with no proofs and no memo.
    pub fn new(criterion: u32, status: Status, grade: Grade, detail: impl Into<String>) -> Self {
        Self { criterion, status, detail: detail.into(), grade, proofs: Vec::new(), memo: String::new() }
    }
}

impl RuleResult {
    /// A result with no remedy and no proofs.
    pub fn new(rule: impl Into<String>, state: RuleState, detail: impl Into<String>) -> Self {
        Self { rule: rule.into(), state, detail: detail.into(), remedy: None, proofs: Vec::new() }
    }

    /// Passed if `holds`, and failed if not.
    pub fn passed_if(holds: bool, rule: impl Into<String>, detail: impl Into<String>) -> Self {
        Self::new(rule, if holds { RuleState::Passed } else { RuleState::Failed }, detail)
    }

    /// Says what to do about it.
    #[must_use]
    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Adds something that ran.
    #[must_use]
    pub fn with_proof(mut self, proof: Proof) -> Self {
        self.proofs.push(proof);
        self
    }
}

impl Default for Conclusion {
    fn default() -> Self {
        Self { findings: Vec::new(), rules: Vec::new(), conversation: None }
    }
}

impl From<RuleResult> for Conclusion {
    fn from(rule: RuleResult) -> Self {
        Self { rules: vec![rule], ..Self::default() }
    }
}

impl Default for Conversation {
    fn default() -> Self {
        Self { model: None, instructions: None, hints: Vec::new(), number_results: false, finding_schema: None }
    }
}
