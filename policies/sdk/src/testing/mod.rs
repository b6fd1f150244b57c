//! A stand-in run, for native unit tests of a policy.

mod inquiry;
mod syntax;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub use self::inquiry::Tree;
use crate::inquiry::{
    Answer, Commit, CreatedFile, EarlierRun, FinalMessage, Question, Report, Standing, Trial, TrialResult,
};
use crate::source::{SyntaxAnswer, SyntaxQuery};
use crate::{Aside, Attempt, Call, CapSet, Change, Claim, PathKind, Policy, Run, Side, Spend, Step, TaskInfo};

/// Builds a policy from settings in JSON, as the host would.
pub fn configure<P: Policy>(settings: &str) -> Result<P, String> {
    crate::glue::configure(settings)
}

/// A run whose facts the test sets, through the methods or the fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FakeRun {
    /// See [`Run::task`].
    pub task: TaskInfo,
    /// The host's defaults, to begin with.
    pub caps: CapSet,
    /// See [`Run::usage`].
    pub usage: Spend,
    /// See [`Run::steps`].
    pub steps: Vec<Step>,
    /// See [`Run::reports_of`].
    pub reports: BTreeMap<u32, Vec<Report>>,
    /// See [`Run::claims`].
    pub claims: Vec<Claim>,
    /// See [`Run::asides`].
    pub asides: Vec<Aside>,
    /// Every criterion, to begin with.
    pub open_criteria: Vec<u32>,
    /// See [`Run::attempts`].
    pub attempts: Vec<Attempt>,
    /// The files before the work.
    pub base: BTreeMap<String, Vec<u8>>,
    /// The files under judgement.
    pub snapshot: BTreeMap<String, Vec<u8>>,
    /// See [`Run::base`].
    pub base_commit: Option<String>,
    /// See [`Run::commits`].
    pub commits: Vec<Commit>,
    /// See [`Run::test_command`].
    pub test_command: Option<String>,
    /// See [`Run::models`].
    pub models: Vec<String>,
    /// See [`Run::created_files`].
    pub created_files: Vec<CreatedFile>,
    /// See [`Run::findings`].
    pub findings: Vec<Standing>,
    /// See [`Run::final_messages`].
    pub final_messages: Vec<FinalMessage>,
    /// See [`Run::earlier_runs`].
    pub earlier_runs: Vec<EarlierRun>,
    /// The trials that have run.
    pub trials: Vec<(Trial, TrialResult)>,
    /// The questions that have been asked.
    pub questions: Vec<(Question, Answer)>,
    /// Answers [`Run::syntax`], given the file's bytes. To begin with, it answers each query with an error.
    pub parser: fn(&SyntaxQuery, &[u8]) -> Result<SyntaxAnswer, String>,
    /// Those of a running [`inquire`](Self::inquire), whose policy has borrowed the run.
    new_trials: RefCell<Vec<(Trial, TrialResult)>>,
    new_questions: RefCell<Vec<(Question, Answer)>>,
}

impl FakeRun {
    /// A run of a task with these criteria, in an empty repository, that has spent nothing.
    pub fn new(criteria: &[&str]) -> Self {
        Self {
            task: TaskInfo {
                id: "T".into(),
                title: "A task".into(),
                criteria: criteria.iter().map(|&text| text.into()).collect(),
            },
            caps: CapSet {
                iterations: Some(100.0),
                tool_call_weight: 0.1,
                time_ms: None,
                input_tokens: Some(10_000_000),
                output_tokens: Some(131_072),
                cost: None,
                prompt_tokens: 64_000,
                reply_tokens: 16_384,
            },
            usage: Spend {
                turns: 0,
                tool_calls: 0,
                input_tokens: 0,
                output_tokens: 0,
                cached_tokens: 0,
                cost: None,
                elapsed_ms: 0,
                next_prompt_tokens: 1_000,
                conversation_turns: 0,
            },
            steps: Vec::new(),
            reports: BTreeMap::new(),
            claims: Vec::new(),
            asides: Vec::new(),
            open_criteria: (1..=criteria.len() as u32).collect(),
            attempts: Vec::new(),
            base: BTreeMap::new(),
            snapshot: BTreeMap::new(),
            base_commit: Some("0".repeat(40)),
            commits: Vec::new(),
            test_command: None,
            models: vec!["default".into()],
            created_files: Vec::new(),
            findings: Vec::new(),
            final_messages: Vec::new(),
            earlier_runs: Vec::new(),
            trials: Vec::new(),
            questions: Vec::new(),
            parser: syntax::answer,
            new_trials: RefCell::default(),
            new_questions: RefCell::default(),
        }
    }

    /// A file that the work left alone. Follow it with [`Self::written`] or [`Self::deleted`] to change it.
    pub fn file(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.base.insert(path.into(), content.as_ref().into());
        self.written(path, content)
    }

    /// A file that the work added or changed.
    pub fn written(mut self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.snapshot.insert(path.into(), content.as_ref().into());
        self
    }

    /// A file that the work deleted.
    pub fn deleted(mut self, path: &str) -> Self {
        self.snapshot.remove(path);
        self
    }

    /// A command that ended by itself. `origin` is `model`, `guard` or `criteria`.
    pub fn ran(mut self, origin: &str, command: &str, exit_code: i32, output: &str) -> Self {
        self.steps.push(Step {
            origin: origin.into(),
            turn: self.usage.turns,
            call: Call {
                tool: "run_command".into(),
                arguments: serde_json::json!({ "cmd": command }).to_string(),
                command: Some(command.into()),
            },
            state: "done".into(),
            exit_code: Some(exit_code),
            output: output.into(),
            truncated: false,
        });
        self
    }

    /// Sets the test command, with the `tests` guard's successful run of it.
    pub fn tested(self, command: &str, output: &str) -> Self {
        let mut run = Self { test_command: Some(command.into()), ..self }.ran("guard", command, 0, output);
        run.steps.last_mut().expect("a step was just added").call.tool = "tests".into();
        run
    }

    /// A finding that the model recorded.
    pub fn claimed(mut self, criterion: u32, status: &str, detail: &str) -> Self {
        self.claims.push(Claim { criterion, status: status.into(), detail: detail.into(), turn: self.usage.turns });
        self
    }

    fn files(&self, side: Side) -> &BTreeMap<String, Vec<u8>> {
        match side {
            Side::Base => &self.base,
            Side::Snapshot => &self.snapshot,
        }
    }

    /// One hunk, from the first line that differs to the last.
    fn patch(&self, path: &str) -> String {
        let text = |side| String::from_utf8_lossy(&self.read(side, path).unwrap_or_default()).into_owned();
        let (old, new) = (text(Side::Base), text(Side::Snapshot));
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (removed, added) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        let range = |lines: &[&str]| format!("{},{}", start + usize::from(!lines.is_empty()), lines.len());
        let mut patch = format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n");
        patch += &format!("@@ -{} +{} @@\n", range(removed), range(added));
        patch.extend(removed.iter().map(|line| format!("-{line}\n")));
        patch.extend(added.iter().map(|line| format!("+{line}\n")));
        patch
    }
}

impl crate::interface::run::sealed::Sealed for FakeRun {}

impl Run for FakeRun {
    fn task(&self) -> TaskInfo {
        self.task.clone()
    }

    fn caps(&self) -> CapSet {
        self.caps
    }

    fn usage(&self) -> Spend {
        self.usage
    }

    fn steps(&self, skip: u32) -> Vec<Step> {
        self.steps.iter().skip(skip as usize).cloned().collect()
    }

    fn claims(&self) -> Vec<Claim> {
        self.claims.clone()
    }

    fn asides(&self) -> Vec<Aside> {
        self.asides.clone()
    }

    fn open_criteria(&self) -> Vec<u32> {
        self.open_criteria.clone()
    }

    fn attempts(&self) -> Vec<Attempt> {
        self.attempts.clone()
    }

    fn changes(&self) -> Vec<Change> {
        let paths: BTreeSet<_> = self.base.keys().chain(self.snapshot.keys()).collect();
        let change = |path: &String| {
            let kind = match (self.base.get(path), self.snapshot.get(path)) {
                (None, _) => "added",
                (_, None) => "deleted",
                (old, new) if old != new => "modified",
                _ => return None,
            };
            Some(Change { path: path.clone(), kind: kind.into() })
        };
        paths.into_iter().filter_map(change).collect()
    }

    fn diff(&self, path: Option<&str>) -> Result<String, String> {
        let wanted = self.changes().into_iter().filter(|change| path.is_none_or(|path| path == change.path));
        Ok(wanted.map(|change| self.patch(&change.path)).collect())
    }

    fn shown_diff(&self) -> String {
        self.diff(None).unwrap_or_default()
    }

    fn paths(&self, side: Side) -> Vec<String> {
        self.files(side).keys().cloned().collect()
    }

    fn kind(&self, side: Side, path: &str) -> Option<PathKind> {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        if self.files(side).contains_key(path) {
            return Some(PathKind::File);
        }
        let folder = format!("{path}/");
        self.files(side).keys().any(|file| file.starts_with(&folder)).then_some(PathKind::Directory)
    }

    fn read(&self, side: Side, path: &str) -> Result<Vec<u8>, String> {
        self.files(side).get(path.trim_start_matches("./")).cloned().ok_or_else(|| format!("there is no file {path}"))
    }

    fn search(&self, side: Side, path: &str, pattern: &str) -> Result<Vec<u32>, String> {
        let regex = regex::RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let regex = regex.map_err(|error| error.to_string())?;
        let bytes = self.read(side, path)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |found: regex::Match| breaks.partition_point(|&at| at < found.start()) as u32 + 1;
        let lines: BTreeSet<u32> = regex.find_iter(text).map(line_of).collect();
        Ok(lines.into_iter().take(1_000).collect())
    }

    fn reports_of(&self, step: u32) -> Vec<Report> {
        self.reports.get(&step).cloned().unwrap_or_default()
    }

    fn syntax(&self, query: &SyntaxQuery) -> Result<SyntaxAnswer, String> {
        (self.parser)(query, &self.read(query.side, &query.path)?)
    }

    fn base(&self) -> Option<String> {
        self.base_commit.clone()
    }

    fn commits(&self) -> Result<Vec<Commit>, String> {
        Ok(self.commits.clone())
    }

    fn test_command(&self) -> Option<String> {
        self.test_command.clone()
    }

    fn models(&self) -> Vec<String> {
        self.models.clone()
    }

    fn created_files(&self) -> Vec<CreatedFile> {
        self.created_files.clone()
    }

    fn findings(&self) -> Vec<Standing> {
        self.findings.clone()
    }

    fn final_messages(&self) -> Vec<FinalMessage> {
        self.final_messages.clone()
    }

    fn earlier_runs(&self) -> Vec<EarlierRun> {
        self.earlier_runs.clone()
    }

    fn result_of(&self, trial: &Trial) -> Option<TrialResult> {
        let is_same = |other: &Trial| Trial { purpose: trial.purpose.clone(), ..other.clone() } == *trial;
        self.trials
            .iter()
            .chain(&*self.new_trials.borrow())
            .find(|(other, _)| is_same(other))
            .map(|(_, result)| result.clone())
    }

    fn test_trial(&self, arguments: &str, side: Side) -> Result<Trial, String> {
        let test: serde_json::Value = serde_json::from_str(arguments).map_err(|error| error.to_string())?;
        let mut trial = Trial::new("the model's test", test["cmd"].as_str().ok_or("`cmd` is missing")?, side);
        for file in test["files"].as_array().into_iter().flatten() {
            let (path, text) = file["path"].as_str().zip(file["text"].as_str()).ok_or("`files` is malformed")?;
            if self.base.contains_key(path) || self.snapshot.contains_key(path) {
                return Err(format!("{path} is a file of the project"));
            }
            trial = trial.with(path, crate::inquiry::Content::Text(text.into()));
        }
        Ok(trial)
    }

    fn confined_result_of(&self, trial: &Trial) -> Option<TrialResult> {
        self.result_of(trial)
    }

    fn answer_to(&self, question: &Question) -> Option<Answer> {
        self.questions
            .iter()
            .chain(&*self.new_questions.borrow())
            .find(|(other, _)| other == question)
            .map(|(_, answer)| answer.clone())
    }
}
