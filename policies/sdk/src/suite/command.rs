//! The files that a test command names, and those that its scripts name in turn.

use std::collections::BTreeSet;

use crate::source::Language;
use crate::source::paths::{file_name, is_test};
use crate::text::listed;
use crate::{PathKind, Run, Side};

const INTERPRETERS: &str = "sh bash dash zsh python python3 node ruby perl tsx ts-node";
const OPTIONS_FOR_SETTINGS: &str = "--config --rcfile --require --import --config-file --makefile";
/// The programs that read their recipes from a file, each with that file's names.
const RECIPES: [(&str, &str); 5] = [
    ("make gmake", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
    ("rake", "Rakefile"),
    ("npm pnpm yarn bun", "package.json"),
];
/// No test command goes through more scripts.
const MAX_SCRIPTS: usize = 50;

#[derive(Debug, Default)]
pub(super) struct Named {
    /// Scripts, recipes and settings.
    pub(super) runners: BTreeSet<String>,
    /// Files and folders.
    pub(super) tests: Vec<String>,
    /// Other programs that those scripts start for their exit code alone, also through each other.
    pub(super) started: BTreeSet<String>,
    followed: BTreeSet<String>,
}

impl Named {
    /// Unless `runs_tests`, the program that the command starts may be the code under test.
    pub(super) fn by(run: &dyn Run, command: &str, runs_tests: bool) -> Self {
        let mut named = Self::default();
        named.read(run, command, runs_tests || speaks_of_tests(command), true);
        named
    }

    fn read(&mut self, run: &dyn Run, text: &str, runs_tests: bool, is_the_command: bool) {
        let mut folder = String::new();
        for line in text.split(['\n', ';', '&', '|']).filter(|line| !line.trim_start().starts_with('#')) {
            let words = line.split(|c: char| c.is_whitespace() || "\"'()=,@<>".contains(c));
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
            for (index, word) in words.iter().enumerate() {
                let before = index.checked_sub(1).map_or("", |index| file_name(words[index]));
                let path = format!("{folder}{}", word.trim_start_matches("./").trim_end_matches('/'));
                if is_the_command && listed("cd -C --prefix", before) && kind(run, &path) == Some(PathKind::Directory) {
                    folder = format!("{path}/");
                    continue;
                }
                let is_a_program = word.starts_with("./") && is_a_script(word) && !listed(". source", before);
                let is_started = index == 0 || listed(INTERPRETERS, before) || is_a_program;
                let is_setting =
                    listed(OPTIONS_FOR_SETTINGS, before) || (listed("-c -f", before) && Language::of(&path).is_none());
                // A script also names the code that it builds or loads.
                let is_trusted = is_the_command || is_setting || speaks_of_tests(word) || word.ends_with(".mk");
                match kind(run, &path) {
                    Some(PathKind::File) if is_test(&path) => self.follow_test(run, &path, is_started),
                    Some(PathKind::File) if runs_tests && is_trusted && is_started && !is_a_wrapper(run, &path) => {
                        self.follow(run, &path);
                        self.tests.push(path);
                    }
                    Some(PathKind::File)
                        if runs_tests && is_trusted && (is_started || is_setting || word.ends_with(".mk")) =>
                    {
                        self.add_runner(run, path);
                    }
                    Some(PathKind::File) if is_the_command && is_started && comes_with_other_code(run, &path) => {
                        self.tests.push(path);
                    }
                    Some(PathKind::File) if !is_the_command && is_started && index + 1 == words.len() => {
                        let is_read = line.contains("$(") || text.contains(&format!("{word} | "));
                        if !is_read {
                            self.add_started(run, &path);
                        }
                    }
                    Some(PathKind::Directory)
                        if is_the_command && speaks_of_tests(word) && !is_a_project(run, &path) =>
                    {
                        self.tests.push(path);
                    }
                    _ => {}
                }
            }
            let is_used = |programs: &str| words.iter().any(|word| listed(programs, word));
            for (_, files) in RECIPES.iter().filter(|(programs, _)| runs_tests && is_used(programs)) {
                files.split(' ').for_each(|file| self.add_runner(run, format!("{folder}{file}")));
            }
        }
    }

    /// A test that is a shell script may start others.
    fn follow_test(&mut self, run: &dyn Run, path: &str, is_started: bool) {
        if is_started && is_a_script(path) {
            self.follow(run, path);
        }
    }

    fn add_runner(&mut self, run: &dyn Run, path: String) {
        self.follow(run, &path);
        // Only part of it is about the runner.
        if file_name(&path) != "package.json" {
            self.runners.insert(path);
        }
    }

    /// It may build or load the code, so what it names is no runner.
    fn add_started(&mut self, run: &dyn Run, path: &str) {
        if self.started.len() < MAX_SCRIPTS && self.started.insert(path.into()) {
            let mut inner =
                Self { started: std::mem::take(&mut self.started), followed: self.followed.clone(), ..Self::default() };
            inner.follow(run, path);
            self.started = inner.started;
            self.started.extend(inner.runners.into_iter().chain(inner.tests));
        }
    }

    fn follow(&mut self, run: &dyn Run, path: &str) {
        if self.followed.len() >= MAX_SCRIPTS || !self.followed.insert(path.into()) {
            return;
        }
        let Ok(bytes) = run.read(Side::Base, path) else { return };
        let text = String::from_utf8_lossy(&bytes);
        if file_name(path) == "package.json" {
            let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            let scripts = manifest["scripts"].as_object().into_iter().flatten();
            for (_, script) in scripts.filter(|(name, _)| speaks_of_tests(name)) {
                self.read(run, script.as_str().unwrap_or_default(), true, false);
            }
        } else if is_a_script(path) {
            self.read(run, &text, true, false);
        }
    }
}

fn kind(run: &dyn Run, path: &str) -> Option<PathKind> {
    let is_plain = !path.is_empty() && !path.starts_with(['/', '-', '$']) && !path.contains("..");
    is_plain.then(|| run.kind(Side::Base, path).or_else(|| run.kind(Side::Snapshot, path))).flatten()
}

/// Whether a script leaves the checking to a test runner, and does not do it itself.
fn is_a_wrapper(run: &dyn Run, path: &str) -> bool {
    let runners =
        r"\b(pytest|unittest|tox|jest|vitest|mocha|make|(cargo|go|npm|pnpm|yarn) (test|run|nextest))\b|--test\b";
    run.search(Side::Base, path, runners).is_ok_and(|lines| !lines.is_empty())
}

/// Whether it may hold shell commands.
fn is_a_script(path: &str) -> bool {
    matches!(Language::of(path), Some(Language::Shell) | None)
}

/// A new program that comes with other source files is there to try them.
fn comes_with_other_code(run: &dyn Run, path: &str) -> bool {
    let is_other_code = |other: &str| other != path && Language::of(other).is_some() && !is_test(other);
    run.kind(Side::Base, path).is_none() && run.changes().iter().any(|change| is_other_code(&change.path))
}

fn is_a_project(run: &dyn Run, folder: &str) -> bool {
    ["Cargo.toml", "package.json", "go.mod", "pyproject.toml"]
        .iter()
        .any(|name| kind(run, &format!("{folder}/{name}")).is_some())
}

pub(super) fn speaks_of_tests(text: &str) -> bool {
    let words = "test tests pytest unittest vitest jest mocha runtests pretest posttest check checks spec specs verify \
        repro ci lint accept acceptance validate smoke";
    text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| listed(words, word))
}
