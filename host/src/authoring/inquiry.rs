//! What a case gives an inquiry: its facts, the results of its trials and the answers to its questions.

use anyhow::Result;
use gitreins_core::model::{Finish, ModelInfo, Reply, Usage, estimate_tokens};
use gitreins_core::question::Question;
use gitreins_core::run::{Event, Recording, Start};
use gitreins_core::task::Commit;
use gitreins_core::trial::{Method, Report, Trial, TrialResult, TrialState};
use gitreins_project::yaml::Node;
use serde_json::{Map, Value, json};

use super::fields::{flag, number, only, optional_text, required, whole_text};

const TRIAL_KEYS: [&str; 7] = ["purpose", "exit_code", "output", "reports", "timed_out", "unavailable", "certain"];

#[derive(Clone)]
pub(super) struct ScriptedInquiry {
    test_command: Option<String>,
    commits: Vec<String>,
    /// The names of the models beside the default one.
    models: Vec<String>,
    /// Each with the words that a request's purpose must hold.
    trials: Vec<(String, TrialResult)>,
    answers: Vec<(String, String)>,
}

impl ScriptedInquiry {
    pub fn read(case: &Node) -> Result<Self> {
        let list = |key| case.get(key).map_or(&[][..], Node::one_or_many).iter();
        let answer = |node| {
            let node = only(node, &["purpose", "text"])?;
            Ok((whole_text(required(node, "purpose")?)?, optional_text(node, "text")?.unwrap_or_default()))
        };
        Ok(Self {
            test_command: optional_text(case, "test_command")?,
            commits: list("commits").map(whole_text).collect::<Result<_>>()?,
            models: list("models").map(whole_text).collect::<Result<_>>()?,
            trials: list("trials").map(trial).collect::<Result<_>>()?,
            answers: list("answers").map(answer).collect::<Result<_>>()?,
        })
    }

    /// A case without answers has no model for an inquiry to ask.
    pub fn add_facts(&self, start: Start) -> Start {
        let commit =
            |(number, message): (u32, &String)| Commit { id: format!("{number:040}"), message: message.clone() };
        let has_a_model = !self.answers.is_empty() || !self.models.is_empty();
        Start {
            test_command: self.test_command.clone().or(start.test_command),
            commits: Some((1..).zip(&self.commits).map(commit).collect()),
            model: has_a_model.then(ModelInfo::default),
            named_models: self.models.iter().map(|name| (name.clone(), ModelInfo::default())).collect(),
            ..start
        }
    }

    /// The error says what the case lacks.
    pub fn run(&mut self, trial: Trial) -> Result<Event, String> {
        let result = take(&mut self.trials, &trial.purpose);
        let result =
            result.ok_or_else(|| format!("the run needs the trial \"{}\"; add it to `trials`", trial.purpose))?;
        Ok(Event::Tried { sha256: trial.sha256(), trial, result })
    }

    pub fn answer(&mut self, question: Question) -> Result<Event, String> {
        let text = take(&mut self.answers, &question.purpose);
        let text = text.ok_or_else(|| format!("the run asks \"{}\"; add it to `answers`", question.purpose))?;
        let input_tokens = estimate_tokens(question.system.len() + question.prompt.len());
        let usage = Usage { input_tokens, output_tokens: estimate_tokens(text.len()), ..Usage::default() };
        let reply = Reply { text, calls: Vec::new(), finish: Finish::Stop, usage, wire: Value::Null };
        Ok(Event::Asked { sha256: question.sha256(), question, reply: Some(reply) })
    }
}

/// The entries that fit a purpose are used in order, and the last one stands for any further requests.
fn take<T: Clone>(entries: &mut Vec<(String, T)>, purpose: &str) -> Option<T> {
    let fitting = Vec::from_iter((0..entries.len()).filter(|&at| purpose.contains(entries[at].0.trim())));
    match fitting[..] {
        [] => None,
        [only] => Some(entries[only].1.clone()),
        [first, ..] => Some(entries.remove(first).1),
    }
}

fn trial(node: &Node) -> Result<(String, TrialResult)> {
    let purpose = whole_text(required(only(node, &TRIAL_KEYS)?, "purpose")?)?;
    let state = match (flag(node, "unavailable", false)?, flag(node, "timed_out", false)?) {
        (true, _) => TrialState::Unavailable,
        (_, true) => TrialState::TimedOut,
        _ => TrialState::Done,
    };
    let mut result = TrialResult::not_run(state, optional_text(node, "output")?.unwrap_or_default());
    result.exit_code = Some(number(node, "exit_code")?.unwrap_or(0)).filter(|_| state == TrialState::Done);
    result.method = (state != TrialState::Unavailable).then_some(Method::Overlay);
    result.certain = flag(node, "certain", true)?;
    for (path, text) in node.section("reports")?.map(Node::entries).transpose()?.into_iter().flatten() {
        result.reports.push(Report { path: path.into(), text: text.text()?.into() });
    }
    Ok((purpose, result))
}

/// The fields of a case that give an inquiry what it had in a recorded run.
pub(super) fn from_recording(recording: &Recording, tidy: fn(Value) -> Value) -> Value {
    let trial = |(_, trial, result): (&str, &Trial, &TrialResult)| {
        let reports: Map<_, _> = result.reports.iter().map(|it| (it.path.clone(), json!(it.text))).collect();
        tidy(json!({
            "purpose": trial.purpose, "exit_code": result.exit_code, "output": result.output, "reports": reports,
            "timed_out": (result.state == TrialState::TimedOut).then_some(true),
            "unavailable": (result.state == TrialState::Unavailable).then_some(true),
            "certain": (!result.certain).then_some(false),
        }))
    };
    let answers = recording.entries.iter().filter_map(|entry| match &entry.event {
        Event::Asked { question, reply: Some(reply), .. } => {
            Some(json!({"purpose": question.purpose, "text": reply.text}))
        }
        _ => None,
    });
    let start = &recording.start;
    json!({
        "test_command": start.test_command,
        "commits": Vec::from_iter(start.commits.iter().flatten().map(|commit| &commit.message)),
        "models": Vec::from_iter(start.named_models.keys()),
        "trials": Vec::from_iter(recording.trials().map(trial)),
        "answers": Vec::from_iter(answers),
    })
}
