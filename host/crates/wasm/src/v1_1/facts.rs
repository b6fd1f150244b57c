//! The further facts of version 1.1.

use gitreins_core::finding::Item;
use gitreins_core::policy::{Facts, Standing};
use gitreins_core::proof::Proof;
use gitreins_core::question::Answer;
use gitreins_core::task::{Attempt, Commit};
use gitreins_core::trial::{Trial, TrialResult, TrialState};
use wasmtime::Result;

use super::{inquiry_facts as wit, inquiry_types, types};
use crate::state::{State, weight};

/// What one proof of an earlier run is charged.
const PROOF_BYTES: usize = 4 << 10;

fn earlier_finding(item: &Item) -> wit::EarlierFinding {
    let Item { criterion, status, detail, policy, grade, proofs, memo } = item.clone();
    let proof = |proof: Proof| wit::EarlierProof { trial: proof.what.into(), exit_code: proof.exit_code };
    // A policy that ran a model's trial again as its own would run it unconfined.
    let proofs = proofs.into_iter().filter(|proof| proof.number.is_some() && !proof.what.by_model).map(proof).collect();
    wit::EarlierFinding { criterion, status: status.into(), detail, grade: grade.map(Into::into), policy, proofs, memo }
}

fn earlier_run(attempt: &Attempt, facts: &Facts) -> wit::EarlierRun {
    let more = facts.start.earlier_runs.iter().find(|more| more.run == attempt.run);
    wit::EarlierRun {
        run: attempt.run.clone(),
        label: more.and_then(|more| more.label).map(|label| label.to_string()),
        same_base: more.is_some_and(|more| more.same_base),
        changed_since: more.and_then(|more| more.changed_since.clone()),
        findings: more.iter().flat_map(|more| &more.items).map(earlier_finding).collect(),
    }
}

fn trial_result((number, result): (u32, &TrialResult)) -> wit::TrialResult {
    let TrialResult { state, exit_code, output, truncated, elapsed_ms, reports, certain, .. } = result.clone();
    let state = match state {
        TrialState::Done => "done",
        TrialState::TimedOut => "timed-out",
        TrialState::Unavailable => "unavailable",
        TrialState::Stopped => "stopped",
    };
    let reports = reports.into_iter().map(|it| inquiry_types::Report { path: it.path, text: it.text }).collect();
    wit::TrialResult { number, state: state.into(), exit_code, output, truncated, elapsed_ms, reports, certain }
}

fn answer(answer: &Answer) -> wit::Answer {
    let (state, text, finish) = match answer {
        Answer::Given { text, finish } => ("done", text.as_str(), finish.name()),
        Answer::Unavailable => ("unavailable", "no model could be asked", "stop"),
        Answer::Stopped(why) => ("stopped", why.as_str(), "stop"),
    };
    wit::Answer { state: state.into(), text: text.into(), finish: finish.into() }
}

impl State {
    pub fn trial_result(&mut self, trial: &Trial) -> Result<Option<wit::TrialResult>> {
        let size = |it: &wit::TrialResult| it.output.len() + weight(&it.reports, |report| report.text.len()) as usize;
        self.known(|facts| facts.result_of(trial).map(trial_result), |result| weight(result.as_slice(), size))
    }
}

impl wit::Host for State {
    fn base(&mut self) -> Result<Option<String>> {
        self.known(|facts| facts.start.trees.base.clone(), |_| 0)
    }

    fn commits(&mut self) -> Result<Result<Vec<wit::Commit>, String>> {
        let size =
            |commits: &Option<Vec<Commit>>| weight(commits.as_deref().unwrap_or_default(), |it| it.message.len());
        let commits = self.known(|facts| facts.start.commits.clone(), size)?;
        let commit = |Commit { id, message }| wit::Commit { id, message };
        let commits = commits.map(|commits| commits.into_iter().map(commit).collect());
        Ok(commits.ok_or_else(|| "the task's commits are too many, or were not recorded".into()))
    }

    fn test_command(&mut self) -> Result<Option<String>> {
        self.known(|facts| facts.start.test_command.clone(), |command| weight(command.as_slice(), String::len))
    }

    fn models(&mut self) -> Result<Vec<String>> {
        self.known(|facts| facts.start.model_names(), |_| 0)
    }

    fn created_files(&mut self) -> Result<Vec<wit::CreatedFile>> {
        let files = self.known(|facts| facts.created.clone(), |files| weight(files, |file| file.path.len()))?;
        Ok(files.into_iter().map(|file| wit::CreatedFile { step: file.step, path: file.path }).collect())
    }

    fn findings(&mut self) -> Result<Vec<wit::Standing>> {
        let findings = self.known(|facts| facts.findings.clone(), |all| weight(all, |it| it.detail.len()))?;
        let standing = |Standing { criterion, status, detail, policy, model, sent_back }| wit::Standing {
            criterion,
            status: status.into(),
            detail,
            policy,
            model,
            sent_back,
        };
        Ok(findings.into_iter().map(standing).collect())
    }

    fn final_messages(&mut self) -> Result<Vec<wit::FinalMessage>> {
        let messages = self.known(|facts| facts.final_messages.clone(), |all| weight(all, |it| it.text.len()))?;
        Ok(messages.into_iter().map(|it| wit::FinalMessage { text: it.text, turn: it.turn }).collect())
    }

    fn earlier_runs(&mut self) -> Result<Vec<wit::EarlierRun>> {
        let size = |it: &wit::EarlierFinding| it.detail.len() + it.memo.len() + it.proofs.len() * PROOF_BYTES;
        self.known(
            |facts| Vec::from_iter(facts.start.attempts.iter().map(|attempt| earlier_run(attempt, facts))),
            |runs| weight(runs, |run| weight(&run.findings, size) as usize),
        )
    }

    fn result_of(&mut self, trial: wit::Trial) -> Result<Option<wit::TrialResult>> {
        self.trial_result(&trial.into())
    }

    fn answer_to(&mut self, question: wit::Question) -> Result<Option<wit::Answer>> {
        let question = types::question(question)?;
        self.known(|facts| facts.answer_to(&question).map(answer), |it| weight(it.as_slice(), |it| it.text.len()))
    }
}
