//! Which tools a server offers, and under which names.

use std::time::Duration;

/// The tools that change no criterion, base, cap or model.
const FOR_THE_JUDGED: [&str; 7] =
    ["task.get", "task.list", "task.complete", "judge.evaluate", "judge.status", "guard.run", "criteria.lint"];
/// Clients commonly give up on a call after 60 s, even one that sends progress.
const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    /// Every tool, under gitreins's names.
    Full,
    /// Every tool, with `_` for `.`, which many clients reject in a name.
    Dotless,
    /// For the agent whose work is judged. Its names are dotless too.
    JudgeOnly,
}

impl Offer {
    pub(super) fn has(self, tool: &str) -> bool {
        self != Self::JudgeOnly || FOR_THE_JUDGED.contains(&tool)
    }

    /// The name under which a tool is offered.
    pub(super) fn name(self, tool: &str) -> String {
        if self == Self::Full { tool.into() } else { tool.replace('.', "_") }
    }

    /// A sentence of ours, with the tools that it mentions under their offered names.
    pub(super) fn spell(self, sentence: &str) -> String {
        FOR_THE_JUDGED.iter().fold(sentence.into(), |sentence, tool| sentence.replace(tool, &self.name(tool)))
    }

    /// gitreins's name for the tool that a client asks for.
    pub(super) fn tool(self, asked: &str) -> String {
        if self == Self::Full { asked.into() } else { asked.replacen('_', ".", 1) }
    }

    /// How long a call may wait for a verdict.
    pub(super) fn patience(self) -> Option<Duration> {
        (self == Self::JudgeOnly).then_some(PATIENCE)
    }

    pub(super) fn instructions(self) -> String {
        self.spell(match self {
            Self::Full | Self::Dotless => {
                "Create a task with acceptance criteria, start it, do the work, then call task.complete and poll \
                 judge.status. The task is done only when the result has `passed: true`. Leave the files alone while a job runs."
            }
            Self::JudgeOnly => {
                "task.list shows your task and its criteria, if you have one. Do the work, then call judge.evaluate with `wait`. If \
                 that gives a job that is still running, poll judge.status. The task is done only when the result \
                 has `passed: true`. Leave the files alone while a job runs."
            }
        })
    }
}
