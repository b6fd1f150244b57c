//! Checks that a model writes from a criterion and the signatures, without the bodies.

mod comparing;
mod demands;
mod examples;
mod nearby;
mod outline;
mod proving;
mod questions;
mod results;
mod runners;
mod targets;
mod version_questions;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::source;
use crate::text::excerpt;
pub use proving::{Failure, Held, Prover, Refutation, Shown, Tried};
use targets::Target;
pub use targets::Targets;

const MAX_CASES: usize = 8;
/// With these limits a check fits in a finding's memo.
const MAX_CASE_BYTES: usize = 1_000;
const MAX_SETUP_BYTES: usize = 3_000;

/// Cases that run against one file: all calls, or all commands.
#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Serialize)]
pub struct Check {
    pub file: String,
    /// Statements that run before the cases.
    pub setup: String,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Serialize)]
pub struct Case {
    /// An expression, or a shell command.
    pub input: String,
    pub expected: Expected,
}

#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    /// An expression.
    Returns(String),
    /// An error's name or a part of its message. Empty for any error.
    Raises(String),
    /// An exit code, and the whole standard output.
    Prints(i32, String),
    /// An exit code, and a part of the output or the errors.
    Includes(i32, String),
}

impl Check {
    /// The check in a model's JSON, and whether it holds all the cases that are there.
    pub fn read(file: &str, value: &Value) -> Option<(Self, bool)> {
        let given = value["cases"].as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let mut cases: Vec<Case> = given.iter().filter_map(Case::read).take(MAX_CASES).collect();
        let of_commands = cases.first()?.is_a_command();
        cases.retain(|case| case.is_a_command() == of_commands);
        let setup = value["setup"].as_str().unwrap_or_default().trim();
        let is_whole = cases.len() == given.len();
        (setup.len() <= MAX_SETUP_BYTES).then(|| (Self { file: file.into(), setup: setup.into(), cases }, is_whole))
    }

    fn with_cases(&self, cases: Vec<Case>) -> Self {
        Self { cases, ..self.clone() }
    }

    pub fn is_of_commands(&self) -> bool {
        self.cases.iter().any(Case::is_a_command)
    }

    fn uses(&self, name: &str) -> bool {
        self.cases.iter().map(|case| &case.input).chain([&self.setup]).any(|code| has_word(code, name))
    }
}

impl Case {
    fn read(value: &Value) -> Option<Self> {
        let text = |key: &str| match value.get(key)? {
            Value::Null => Some("null".to_owned()),
            other => Some(other.as_str()?.trim().to_owned()),
        };
        let given = |key: &str| text(key).filter(|_| !value[key].is_null());
        let (input, expected) = if let Some(command) = given("command") {
            let exit = given("exit").map_or(Some(0), |code| code.parse().ok())?;
            let part = || Expected::Includes(exit, given("includes").unwrap_or_default());
            (command, given("prints").map_or_else(part, |whole| Expected::Prints(exit, whole)))
        } else {
            let expected = match (text("returns"), given("raises")) {
                (None, Some(error)) => Expected::Raises(error),
                (_, Some(error)) if !error.is_empty() => Expected::Raises(error),
                (Some(error), _) if is_an_errors_name(&error) => Expected::Raises(error),
                (value, _) => Expected::Returns(value?),
            };
            (given("call")?, expected)
        };
        let case = Self { input, expected };
        let is_empty_talk = case.input.is_empty() || case.expected == Expected::Returns(case.input.clone());
        (!is_empty_talk && case.input.len() + case.expected.text().len() <= MAX_CASE_BYTES).then_some(case)
    }

    fn is_a_command(&self) -> bool {
        matches!(self.expected, Expected::Prints(..) | Expected::Includes(..))
    }

    /// The input, for a sentence.
    fn quoted(&self) -> String {
        format!("`{}`", excerpt(&self.input))
    }
}

impl Expected {
    fn text(&self) -> &str {
        let (Self::Returns(text) | Self::Raises(text) | Self::Prints(_, text) | Self::Includes(_, text)) = self;
        text
    }

    /// In the words that the runners use for what happened.
    fn describe(&self) -> String {
        let text = excerpt(self.text());
        match self {
            Self::Returns(_) => format!("returns {text}"),
            Self::Raises(_) if text.is_empty() => "raises an error".into(),
            Self::Raises(_) => format!("raises {text}"),
            Self::Includes(code, _) if text.is_empty() => format!("exits {code}"),
            Self::Prints(code, _) => format!("exits {code} and prints: {text}"),
            Self::Includes(code, _) => format!("exits {code} and prints, among other things: {text}"),
        }
    }
}

fn mask(path: &str, text: &str) -> String {
    source::mask(text, source::Language::of(path).unwrap_or(source::Language::Shell))
}

fn is_an_errors_name(text: &str) -> bool {
    text.chars().all(char::is_alphanumeric) && (text.ends_with("Error") || text.ends_with("Exception"))
}

fn is_in_a_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_a_word(c)).filter(|word| !word.is_empty())
}

fn has_word(text: &str, word: &str) -> bool {
    words(text).any(|other| other == word)
}

/// A path's folder, which is empty at the root, and its file's name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// A file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    split_path(path).1.split('.').next().unwrap_or_default()
}
