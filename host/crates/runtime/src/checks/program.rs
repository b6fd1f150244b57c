//! Whether the program that a configured check starts is installed, told without running anything.

use std::env;
use std::path::Path;

use rustix::fs::Access;

use super::guard_settings::Guard;
use super::pipeline::{Action, Step};
use super::tool::{Job, is_a_name, lone_program};

/// Words that bash needs no file for.
const BUILT_IN: &str = ". alias builtin case cd command declare echo eval exec exit export false for function hash if \
    kill let local printf pushd pwd read readonly select set shopt source test time trap true type typeset ulimit umask \
    unset until wait while";

/// A check whose program is not on the `PATH`.
pub struct Absent {
    pub words: String,
    /// Whether `allow_skips` excuses it.
    pub is_skippable: bool,
}

impl Step {
    pub(super) fn absent_program(&self, root: &Path) -> Option<Absent> {
        let (command, is_lint) = match &self.action {
            Action::Guard(Guard::Tool(tool)) if tool.language.is_none() => {
                (tool.command.as_ref()?, tool.job == Job::Lint)
            }
            Action::Script { script, env, .. } if env.iter().all(|(name, _)| name != "PATH") => {
                (&script.command, false)
            }
            _ => return None,
        };
        let program = absent(command, root)?;
        Some(Absent {
            words: format!(
                "the check `{}` runs `{program}`, which is not on PATH; install it, or change the command",
                self.id
            ),
            is_skippable: is_lint && lone_program(command).is_some(),
        })
    }
}

/// The first program of `command`, if the command is sure to fail for the lack of it.
fn absent(command: &str, root: &Path) -> Option<String> {
    if command.trim().contains([';', '|', '\n', '`']) || command.contains("$(") {
        return None;
    }
    let mut path = env::var("PATH").ok()?;
    let mut words = shlex::Shlex::new(command);
    let program = loop {
        let word = words.next()?;
        match word.split_once('=') {
            Some(("PATH", value)) => path = value.replace("$PWD", ".").replace("$PATH", &path),
            Some(_) => {}
            None => break word,
        }
    };
    let is_known = path.contains(['$', '~', '`']) || BUILT_IN.split(' ').any(|word| word == program);
    let mut files = env::split_paths(&path).map(|folder| root.join(folder).join(&program));
    let is_found = files.any(|file| file.is_file() && rustix::fs::access(&file, Access::EXEC_OK).is_ok());
    (is_a_name(&program) && !is_known && !is_found).then_some(program)
}
