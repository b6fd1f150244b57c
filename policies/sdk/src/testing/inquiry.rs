//! Takes an inquiry through a stage, with the test in the place of the shell and the models.

use std::collections::BTreeMap;

use super::FakeRun;
use crate::inquiry::{Answer, Conclusion, Content, Question, SendBack, Stage, Trial, TrialResult};
use crate::interface::executor::{Action, advance};
use crate::{Inquiry, Side};

/// The files of a trial's tree, by path.
pub type Tree = BTreeMap<String, String>;

/// As in the host.
const MAX_REQUESTS: usize = 500;

impl FakeRun {
    /// Asks `policy` until it concludes, or sends criteria back.
    ///
    /// `shell` gives each trial's exit code and output, and `model` each question's reply. For any other kind of
    /// result, put it in [`trials`](Self::trials) or [`questions`](Self::questions) beforehand.
    pub fn inquire(
        &mut self,
        policy: &mut impl Inquiry,
        stage: Stage,
        mut shell: impl FnMut(&Trial, &Tree) -> (i32, String),
        mut model: impl FnMut(&Question) -> String,
    ) -> Result<Conclusion, Box<SendBack>> {
        let mut inquiry = Box::pin(policy.conclude(self, stage));
        let end = loop {
            let trials = self.trials.len() + self.new_trials.borrow().len();
            assert!(trials.max(self.new_questions.borrow().len()) <= MAX_REQUESTS, "the policy asks without end");
            match advance(inquiry.as_mut()) {
                Action::Done(conclusion) => break Ok(conclusion),
                Action::SendBack(send_back) => break Err(Box::new(send_back)),
                Action::SetUp(_) => {}
                Action::Run(trial) | Action::RunConfined(trial) => {
                    let (exit_code, output) = shell(&trial, &self.tree_of(&trial));
                    let result = TrialResult {
                        number: trials as u32,
                        state: "done".into(),
                        exit_code: Some(exit_code),
                        output,
                        truncated: false,
                        elapsed_ms: 100,
                        reports: Vec::new(),
                        certain: true,
                    };
                    self.new_trials.borrow_mut().push((trial, result));
                }
                Action::Ask(question) => {
                    let answer = Answer { state: "done".into(), text: model(&question), finish: "stop".into() };
                    self.new_questions.borrow_mut().push((question, answer));
                }
            }
        };
        drop(inquiry);
        self.trials.append(self.new_trials.get_mut());
        self.questions.append(self.new_questions.get_mut());
        end
    }

    /// The files that `trial` runs on.
    pub(crate) fn tree_of(&self, trial: &Trial) -> Tree {
        let mut files = self.files(trial.side).clone();
        let file = |side: Side, path: &str| self.files(side).get(path).cloned();
        for edit in &trial.edits {
            let content = match &edit.content {
                Content::Removed => None,
                Content::Copied(side) => file(*side, &edit.path),
                Content::Text(text) => Some(text.clone().into_bytes()),
                Content::Spliced(spliced) => {
                    let mut bytes = file(spliced.side, &edit.path).expect("only a file can be spliced");
                    for splice in spliced.splices.iter().rev() {
                        bytes.splice(splice.start as usize..splice.end as usize, splice.text.bytes());
                    }
                    Some(bytes)
                }
            };
            files.remove(&edit.path);
            files.extend(content.map(|bytes| (edit.path.clone(), bytes)));
        }
        files.into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned())).collect()
    }
}
