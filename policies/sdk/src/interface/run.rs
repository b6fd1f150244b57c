//! What a policy may know about the run.

use super::executor::{Action, wait_for};
use crate::inquiry::{
    Answer, Commit, CreatedFile, EarlierRun, FinalMessage, Question, Report, SendBack, Setup, Standing, Trial,
    TrialResult,
};
use crate::source::{SyntaxAnswer, SyntaxQuery};
use crate::{Aside, Attempt, CapSet, Change, Claim, PathKind, Side, Spend, Step, TaskInfo};

/// Read-only facts, as in the `facts` interface of `wit/policy.wit`.
///
/// The methods from [`base`](Self::base) on are those of `inquiry-facts` in `wit/1.1/inquiry.wit`.
///
/// The SDK implements this for the host and for `testing::FakeRun`. Later versions add methods, so it is sealed.
pub trait Run: sealed::Sealed {
    /// The task under judgement.
    fn task(&self) -> TaskInfo;
    /// The caps that the user set.
    fn caps(&self) -> CapSet;
    /// What the run has used.
    fn usage(&self) -> Spend;
    /// Finished tool calls, guards and commands, leaving out the first `skip`.
    fn steps(&self, skip: u32) -> Vec<Step>;
    /// The findings that the model recorded, in order.
    fn claims(&self) -> Vec<Claim>;
    /// What the model wrote beside its tool calls, in order.
    fn asides(&self) -> Vec<Aside>;
    /// The criteria, numbered from 1, that were left to the model.
    fn open_criteria(&self) -> Vec<u32>;
    /// Earlier runs of this task, oldest first.
    fn attempts(&self) -> Vec<Attempt>;
    /// The paths that differ between the base and the snapshot.
    fn changes(&self) -> Vec<Change>;
    /// The unified diff of one path, or of the whole change.
    fn diff(&self, path: Option<&str>) -> Result<String, String>;
    /// The part of the diff that the first prompt shows the model.
    fn shown_diff(&self) -> String;
    /// Every file, link and submodule.
    fn paths(&self, side: Side) -> Vec<String>;
    /// What is at `path`, if anything.
    fn kind(&self, side: Side, path: &str) -> Option<PathKind>;
    /// A file's bytes.
    fn read(&self, side: Side, path: &str) -> Result<Vec<u8>, String>;
    /// The lines of a file on which a regular expression matches.
    fn search(&self, side: Side, path: &str, pattern: &str) -> Result<Vec<u32>, String>;
    /// The matches of a tree-sitter query in a file, as in the `syntax` interface of `wit/1.2/policy.wit`.
    fn syntax(&self, query: &SyntaxQuery) -> Result<SyntaxAnswer, String>;

    /// What the test runners reported in the step at this place. Only the `tests` guard has any.
    fn reports_of(&self, step: u32) -> Vec<Report>;

    /// The base's commit; `None` before a repository's first.
    fn base(&self) -> Option<String>;
    /// The task's commits since the base, oldest first.
    fn commits(&self) -> Result<Vec<Commit>, String>;
    /// The command of the `tests` guard.
    fn test_command(&self) -> Option<String>;
    /// The names of the models that can be asked.
    fn models(&self) -> Vec<String>;
    /// The files that steps left in the repository.
    fn created_files(&self) -> Vec<CreatedFile>;
    /// Each criterion that has a finding so far, in order.
    fn findings(&self) -> Vec<Standing>;
    /// The latest conversation's messages that held no tool call.
    fn final_messages(&self) -> Vec<FinalMessage>;
    /// More about each of [`attempts`](Self::attempts).
    fn earlier_runs(&self) -> Vec<EarlierRun>;
    /// `None` until some policy has asked for that trial.
    fn result_of(&self, trial: &Trial) -> Option<TrialResult>;
    /// `None` until some policy has asked that question.
    fn answer_to(&self, question: &Question) -> Option<Answer>;
    /// The trial by which the tool `run_test` runs these arguments on one side, or why it would not.
    fn test_trial(&self, arguments: &str, side: Side) -> Result<Trial, String>;
    /// `None` until that trial has run as one that a model wrote.
    fn confined_result_of(&self, trial: &Trial) -> Option<TrialResult>;
}

/// What an [`Inquiry`](crate::Inquiry) may ask the host to do.
impl dyn Run + '_ {
    /// Runs `trial`, unless some policy of this run already has.
    pub async fn trial(&self, trial: &Trial) -> TrialResult {
        loop {
            match self.result_of(trial) {
                Some(result) => return result,
                None => wait_for(Action::Run(trial.clone())).await,
            }
        }
    }

    /// Like [`trial`](Self::trial), for one whose command or files a model wrote: it gets no network and no credentials.
    pub async fn confined(&self, trial: &Trial) -> TrialResult {
        loop {
            match self.confined_result_of(trial) {
                Some(result) => return result,
                None => wait_for(Action::RunConfined(trial.clone())).await,
            }
        }
    }

    /// Adds tools and a briefing to the run's conversations. Only before the model.
    pub async fn set_up(&self, setup: Setup) {
        wait_for(Action::SetUp(setup)).await;
    }

    /// Puts `question` to a model, unless some policy of this run already has.
    pub async fn ask(&self, question: &Question) -> Answer {
        loop {
            match self.answer_to(question) {
                Some(answer) => return answer,
                None => wait_for(Action::Ask(question.clone())).await,
            }
        }
    }

    /// Holds a new conversation about some criteria. [`findings`](Run::findings) then has its results.
    pub async fn send_back(&self, send_back: SendBack) {
        wait_for(Action::SendBack(send_back)).await;
    }
}

pub(crate) mod sealed {
    pub trait Sealed {}
}
