//! The run as policies see it. The state machine keeps it up to date.

use std::cell::RefCell;
use std::rc::Rc;

use super::Setup;
use crate::change::{Files, Side};
use crate::finding::Status;
use crate::model_test::{self, ModelTest};
use crate::proof::Proof;
use crate::question::{Answer, Question};
use crate::run::Start;
use crate::sandbox::ModelShell;
use crate::spent::Spent;
use crate::syntax::SyntaxLog;
use crate::task::Subject;
use crate::trial::{Report, Trial, TrialResult};

pub type SharedFacts = Rc<RefCell<Facts>>;

#[derive(Default)]
pub struct Facts {
    /// Its caps on one prompt and one reply fall once the model's window is known.
    pub start: Start,
    /// `None` when only the wording is under review; both trees then look empty.
    pub files: Option<Rc<dyn Files>>,
    pub spent: Spent,
    pub next_prompt_tokens: u64,
    /// Replies since the conversation began, or was last compacted.
    pub conversation_turns: u32,
    pub steps: Vec<Step>,
    pub created: Vec<CreatedFile>,
    /// The criteria of the latest conversation. The next three fields are also its own.
    pub open: Vec<u32>,
    pub claims: Vec<Claim>,
    /// What the model wrote beside its tool calls.
    pub asides: Vec<Remark>,
    /// What it wrote without one.
    pub final_messages: Vec<Remark>,
    pub findings: Vec<Standing>,
    /// Each trial that a policy has asked for, with its digest. A trial's number is its place here, from 1.
    pub trials: Vec<(String, Trial, TrialResult)>,
    pub questions: Vec<(Question, Answer)>,
    pub setups: Vec<Setup>,
    pub syntax: SyntaxLog,
    /// The test runners' reports in each of the first steps, which are the guards.
    pub reports: Vec<Vec<Report>>,
}

/// A tool call, a guard or a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub tool: String,
    /// JSON text, which may be broken.
    pub arguments: String,
    pub command: Option<String>,
}

/// A finished [`Call`].
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub origin: Origin,
    pub turn: u32,
    pub call: Call,
    pub state: StepState,
    pub exit_code: Option<i32>,
    pub output: String,
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Model,
    Guard,
    Criteria,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepState {
    Done,
    Error,
    Refused,
    Skipped,
    /// A command that did not reach its end.
    Unfinished,
}

/// A file outside the judged tree that a step left in the repository.
#[derive(Clone, Debug, PartialEq)]
pub struct CreatedFile {
    pub step: u32,
    pub path: String,
}

/// One use of `record_finding`, as the model wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub criterion: u32,
    pub status: String,
    pub detail: String,
    pub turn: u32,
}

/// Words of the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub text: String,
    pub turn: u32,
}

/// What stands on a criterion.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub criterion: u32,
    pub status: Status,
    pub detail: String,
    pub policy: String,
    /// The name of the model that judged it, if one did.
    pub model: Option<String>,
    pub sent_back: u32,
}

impl Facts {
    /// A task on which nothing has been done.
    pub fn of_wording(task: &Subject) -> SharedFacts {
        Self { start: Start { task: task.clone(), ..Start::default() }, ..Self::default() }.shared()
    }

    pub fn shared(self) -> SharedFacts {
        Rc::new(RefCell::new(self))
    }

    pub fn criteria(&self) -> &[String] {
        &self.start.task.criteria
    }

    /// The trial's number and its result, once some policy has asked for it.
    pub fn result_of(&self, trial: &Trial) -> Option<(u32, &TrialResult)> {
        let wanted = trial.sha256();
        (1..)
            .zip(&self.trials)
            .find(|(_, (sha256, ..))| *sha256 == wanted)
            .map(|(number, (.., result))| (number, result))
    }

    pub fn answer_to(&self, question: &Question) -> Option<&Answer> {
        self.questions.iter().find(|(asked, _)| asked == question).map(|(_, answer)| answer)
    }

    /// Whether `tool` is `run_test`, and the run's conversations have it.
    pub fn is_run_test(&self, tool: &str) -> bool {
        tool == model_test::TOOL && self.setups.iter().any(|setup| setup.tools.iter().any(|name| name == tool))
    }

    /// The trial by which `run_test` runs these arguments on one side. The error tells the model what to mend.
    pub fn test_trial(&self, arguments: &str, side: Side) -> Result<Trial, String> {
        if !self.is_run_test(model_test::TOOL) {
            return Err("no policy has set up the tool run_test".into());
        }
        let files = self.files.as_deref().filter(|_| self.start.model_shell != Some(ModelShell::Withheld));
        let files = files.ok_or("this machine cannot confine commands, so no test of a model can run")?;
        ModelTest::parse(arguments)?.trial(files, side)
    }

    /// A step of `run_test` stands for its trial on the judged tree, since its command alone lacks the files.
    pub fn step_proof(&self, place: u32) -> Option<Proof> {
        let step = self.steps.get(place as usize)?;
        if !self.is_run_test(&step.call.tool) {
            return step.proof();
        }
        self.trial_proof(self.result_of(&self.test_trial(&step.call.arguments, Side::Snapshot).ok()?)?.0)
    }

    pub fn trial_proof(&self, number: u32) -> Option<Proof> {
        let (_, trial, result) = self.trials.get(number.checked_sub(1)? as usize)?;
        Some(Proof { number: Some(number), what: trial.clone(), exit_code: result.exit_code, method: result.method })
    }
}

impl Step {
    /// `None` unless it ran a command.
    pub fn proof(&self) -> Option<Proof> {
        let purpose = match self.origin {
            Origin::Guard => format!("the guard `{}`", self.call.tool),
            Origin::Criteria => "the criterion's command".into(),
            Origin::Model => "the model's command".into(),
        };
        let what = Trial::on_snapshot(&purpose, self.call.command.as_ref()?);
        Some(Proof { number: None, what, exit_code: self.exit_code, method: None })
    }
}
