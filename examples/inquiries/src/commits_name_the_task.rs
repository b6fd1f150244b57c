//! Each commit's message must hold the task's id in square brackets.

use gitreins_policy::Run;
use gitreins_policy::inquiry::{RuleResult, RuleState};

const RULE: &str = "commits-name-the-task";

pub fn check(run: &dyn Run) -> RuleResult {
    let tag = format!("[{}]", run.task().id);
    match run.commits() {
        Err(why) => RuleResult::new(RULE, RuleState::Doubted, why),
        Ok(commits) => match commits.iter().find(|commit| !commit.message.contains(&tag)) {
            Some(commit) => RuleResult::new(RULE, RuleState::Failed, format!("commit {:.8} lacks {tag}", commit.id)),
            None => RuleResult::new(RULE, RuleState::Passed, format!("each commit has {tag}")),
        },
    }
}
