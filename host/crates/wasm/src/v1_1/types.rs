//! Conversions of trials, questions and conclusions.

use gitreins_core::finding::{Grade, RuleState};
use gitreins_core::policy::{Conclusion, ConversationOptions, GradedFinding, ProofRef, RuleAnswer, SendBack};
use gitreins_core::question::Question;
use gitreins_core::trial::{Content, Edit, Splice, Trial};
use serde_json::Value;
use wasmtime::Result;

use super::inquiry_types as wit;

impl From<wit::Trial> for Trial {
    fn from(trial: wit::Trial) -> Self {
        let splice = |wit::Splice { start, end, text }| Splice { start, end, text };
        let edit = |wit::Edit { path, content }| {
            let content = match content {
                wit::Content::Removed => Content::Removed,
                wit::Content::Copied(side) => Content::Copied(side.into()),
                wit::Content::Text(text) => Content::Text(text),
                wit::Content::Spliced(wit::Spliced { side, splices }) => {
                    Content::Spliced { side: side.into(), splices: splices.into_iter().map(splice).collect() }
                }
            };
            Edit { path, content }
        };
        let wit::Trial { purpose, command, side, edits, network, reports, timeout_ms, repeat, reusable } = trial;
        let (side, edits) = (side.into(), edits.into_iter().map(edit).collect());
        Self { purpose, command, side, edits, network, reports, timeout_ms, repeat, reusable, by_model: false }
    }
}

impl From<Trial> for wit::Trial {
    fn from(trial: Trial) -> Self {
        let splice = |Splice { start, end, text }| wit::Splice { start, end, text };
        let edit = |Edit { path, content }| {
            let content = match content {
                Content::Removed => wit::Content::Removed,
                Content::Copied(side) => wit::Content::Copied(side.into()),
                Content::Text(text) => wit::Content::Text(text),
                Content::Spliced { side, splices } => {
                    let splices = splices.into_iter().map(splice).collect();
                    wit::Content::Spliced(wit::Spliced { side: side.into(), splices })
                }
            };
            wit::Edit { path, content }
        };
        let Trial { purpose, command, side, edits, network, reports, timeout_ms, repeat, reusable, by_model: _ } =
            trial;
        let (side, edits) = (side.into(), edits.into_iter().map(edit).collect());
        Self { purpose, command, side, edits, network, reports, timeout_ms, repeat, reusable }
    }
}

impl From<wit::Grade> for Grade {
    fn from(grade: wit::Grade) -> Self {
        match grade {
            wit::Grade::Stated => Self::Stated,
            wit::Grade::Cited => Self::Cited,
            wit::Grade::Proved => Self::Proved,
            wit::Grade::Checked => Self::Checked,
        }
    }
}

impl From<Grade> for wit::Grade {
    fn from(grade: Grade) -> Self {
        match grade {
            Grade::Stated => Self::Stated,
            Grade::Cited => Self::Cited,
            Grade::Proved => Self::Proved,
            Grade::Checked => Self::Checked,
        }
    }
}

fn schema(text: Option<String>) -> Result<Option<Value>> {
    let parsed = text.as_deref().map(serde_json::from_str).transpose();
    parsed.map_err(|error| wasmtime::format_err!("its schema is not JSON: {error}"))
}

pub fn question(question: wit::Question) -> Result<Question> {
    let wit::Question { purpose, model, system, prompt, schema: text, reply_tokens } = question;
    Ok(Question { purpose, model, system, prompt, schema: schema(text)?, reply_tokens })
}

pub fn send_back(wit::SendBack { criteria, conversation }: wit::SendBack) -> Result<SendBack> {
    Ok(SendBack { criteria, conversation: options(conversation)? })
}

fn options(conversation: wit::Conversation) -> Result<ConversationOptions> {
    let wit::Conversation { model, instructions, hints, number_results, finding_schema } = conversation;
    let hints = hints.into_iter().map(|hint| (hint.criterion, hint.text)).collect();
    Ok(ConversationOptions { model, instructions, hints, number_results, finding_schema: schema(finding_schema)? })
}

fn references(proofs: Vec<wit::Proof>) -> Vec<ProofRef> {
    let reference = |proof| match proof {
        wit::Proof::Trial(number) => ProofRef::Trial(number),
        wit::Proof::Step(place) => ProofRef::Step(place),
    };
    proofs.into_iter().map(reference).collect()
}

pub fn conclusion(conclusion: wit::Conclusion) -> Result<Conclusion> {
    let finding = |wit::GradedFinding { criterion, status, detail, grade, proofs, memo }| {
        let (status, grade, proofs) = (status.into(), grade.into(), references(proofs));
        GradedFinding { criterion, status, detail, grade, proofs, memo }
    };
    let rule = |wit::RuleResult { rule, state, detail, remedy, proofs }| {
        let state = match state {
            wit::RuleState::Passed => RuleState::Passed,
            wit::RuleState::Failed => RuleState::Failed,
            wit::RuleState::Doubted => RuleState::Doubted,
            wit::RuleState::Skipped => RuleState::Skipped,
        };
        RuleAnswer { rule, state, detail, remedy, proofs: references(proofs) }
    };
    Ok(Conclusion {
        findings: conclusion.findings.into_iter().map(finding).collect(),
        rules: conclusion.rules.into_iter().map(rule).collect(),
        conversation: conclusion.conversation.map(options).transpose()?.unwrap_or_default(),
    })
}
