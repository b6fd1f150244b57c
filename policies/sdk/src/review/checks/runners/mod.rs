//! Turns a check into a trial, for each language. [`results`](super::results) says what a runner prints.

mod command;
mod go;
mod javascript;
mod python;
mod rust;

use crate::inquiry::{Content, Splice, Spliced, Trial};
use crate::{Run, Side};

use super::outline::Body;
use super::{Check, Expected, Target, split_path};

/// The time for one case, where a runner can keep it.
const CASE_SECONDS: usize = 10;
/// The time for a check that needs no build.
const SCRIPT_MS: u64 = 120_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    /// Also TypeScript, where Node can load it.
    JavaScript,
    Rust,
    Go,
    /// It is checked only through its command line.
    Shell,
}

impl Language {
    pub fn of(path: &str, text: &str) -> Option<Self> {
        match split_path(path).1.rsplit_once('.').map(|(_, extension)| extension) {
            Some("py") => Some(Self::Python),
            Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts") => Some(Self::JavaScript),
            Some("rs") => Some(Self::Rust),
            Some("go") => Some(Self::Go),
            Some("sh" | "bash") => Some(Self::Shell),
            Some(_) => None,
            None => text.starts_with("#!").then_some(Self::Shell),
        }
    }

    /// Whether [`Self::of`] may know a file at this path.
    pub fn may_be(path: &str) -> bool {
        Self::of(path, "#!").is_some()
    }

    pub fn is_compiled(self) -> bool {
        matches!(self, Self::Rust | Self::Go)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "Python",
            Self::JavaScript => "JavaScript",
            Self::Rust => "Rust",
            Self::Go => "Go",
            Self::Shell => "a script",
        }
    }

    /// What the author of a check must know beyond the language itself.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Rust => Some(rust::ADVICE),
            Self::Go => Some(go::ADVICE),
            Self::Python | Self::JavaScript | Self::Shell => None,
        }
    }
}

/// How a file is run from the command line.
#[derive(Debug)]
pub struct Program {
    /// What a command starts with, such as `python3 tool.py`.
    pub invocation: String,
    /// Shell code that makes the invocation work, and exits if it cannot.
    preparation: String,
}

pub fn program(run: &dyn Run, target: &Target) -> Option<Program> {
    match target.language {
        Language::Python => python::program(run, target),
        Language::JavaScript => javascript::program(target),
        Language::Rust => rust::program(run, target),
        Language::Go => go::program(run, target),
        Language::Shell => Some(command::script(target)),
    }
}

/// Fills in `trial`'s command and files.
pub fn trial(run: &dyn Run, target: &Target, check: &Check, mark: &str, trial: Trial) -> Trial {
    let trial = if target.language.is_compiled() { trial } else { trial.within_ms(SCRIPT_MS) };
    match target.language {
        _ if check.is_of_commands() => Trial { command: command::runner(target, check, mark), ..trial },
        Language::Python => Trial { command: python::runner(run, target, check, mark), ..trial },
        Language::JavaScript => Trial { command: javascript::runner(target, check, mark), ..trial },
        Language::Rust => rust::trial(run, target, check, mark, trial),
        Language::Go => go::trial(target, check, mark, trial),
        Language::Shell => Trial { command: "echo 'a script has no functions to call'; false".into(), ..trial },
    }
}

/// Functions as a check's setup, where they hide the file's own.
pub fn as_setup(language: Language, functions: &str) -> String {
    let line = |line: &str| match language {
        Language::Go => go::as_a_statement(line).unwrap_or_else(|| line.into()),
        Language::JavaScript => line.trim_start_matches("export default ").trim_start_matches("export ").into(),
        _ => line.to_owned(),
    };
    Vec::from_iter(functions.lines().map(line)).join("\n")
}

/// A way to make the code that a check uses wrong.
#[derive(Clone, Copy, PartialEq)]
pub enum Spoiling {
    /// Functions return one fixed value, and programs do nothing.
    Constant,
    /// Functions panic. Only compiled languages need it, where the fixed value may be the right one, or not exist.
    Panic,
}

/// `trial`, with the target spoiled. `None` if the check uses nothing that can be spoiled in that way.
pub fn spoiled(target: &Target, check: &Check, how: Spoiling, trial: Trial) -> Option<Trial> {
    let of_commands = check.is_of_commands();
    let statement = match (target.language, how, of_commands) {
        (Language::Rust, Spoiling::Constant, true) => "if true { std::process::exit(0) }",
        (Language::Rust, Spoiling::Constant, false) => "if true { return Default::default(); }",
        (Language::Rust, Spoiling::Panic, false) => "if true { panic!(\"spoiled\") }",
        (Language::Go, Spoiling::Constant, _) => "defer func() { recover() }(); if true { panic(0) }",
        (Language::Go, Spoiling::Panic, false) => "if true { panic(\"spoiled\") }",
        (_, Spoiling::Panic, _) => return None,
        (_, _, true) => return Some(trial.with(&target.path, Content::Text(String::new()))),
        (Language::Python, ..) => "return Ellipsis",
        (Language::JavaScript | Language::Shell, ..) => "return Symbol.for('spoiled')",
    };
    let is_used = |name: &str| if of_commands { name == "main" } else { check.uses(name) };
    let bodies = target.definitions.iter().filter(|it| is_used(&it.name)).filter_map(|it| it.body.as_ref());
    let insertion = |body: &Body| match body {
        Body::Statements(at, before, after) => insertion(*at, format!("{before}{statement}{after}")),
        Body::Expression(at) => insertion(*at, format!(" true ? {} :", statement.trim_start_matches("return "))),
    };
    let mut splices: Vec<Splice> = bodies.map(insertion).collect();
    if splices.is_empty() {
        return None;
    }
    if let Some(Content::Spliced(own)) = trial.edits.iter().find(|it| it.path == target.path).map(|it| &it.content) {
        splices.extend(own.splices.iter().cloned());
    }
    Some(trial.with(&target.path, Content::Spliced(Spliced { side: Side::Snapshot, splices })))
}

fn insertion(at: usize, text: String) -> Splice {
    Splice { start: at as u32, end: at as u32, text }
}

/// The nearest folder above `path` that has a file of that name, with its final slash. Empty for the root.
fn folder_with<'a>(run: &dyn Run, path: &'a str, name: &str) -> Option<&'a str> {
    let folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""]);
    folders.into_iter().find(|folder| run.kind(Side::Snapshot, &format!("{folder}{name}")).is_some())
}

/// One word of a shell command.
fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A string on one line, as Python, JavaScript and Go read it.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The lines `check(N, "CALL", "returns" or "raises", "EXPECTED"),` of a script that evaluates text.
fn scripted_cases(check: &Check, prefix: &str) -> String {
    let line = |(number, case): (u32, &super::Case)| {
        let verb = if matches!(case.expected, Expected::Raises(_)) { "raises" } else { "returns" };
        format!("    {prefix}check({number}, {}, \"{verb}\", {}),\n", string(&case.input), string(case.expected.text()))
    };
    (1..).zip(&check.cases).map(line).collect()
}

/// What an error of a compiled language must hold. A word for errors as such asks for nothing.
fn error_text(text: &str) -> &str {
    if ["error", "err", "panic"].contains(&text.to_lowercase().as_str()) { "" } else { text }
}
