//! The program that a command starts with, told without running anything.

use std::env;
use std::path::Path;

use gitreins_system::environment;

/// Words that bash needs no file for.
const BUILT_IN: &str = ". alias builtin case cd command declare echo eval exec exit export false for function hash if \
    kill let local printf pushd pwd read readonly select set shopt source test time trap true type typeset ulimit umask \
    unset until wait while";

/// A name that the shell looks up on the `PATH`.
pub struct Program {
    pub name: String,
    /// Whether the command is just this program and its arguments.
    pub is_alone: bool,
    /// The `PATH` that the command gives it.
    path: Option<String>,
}

impl Program {
    /// `None` for a path, and for a command that might succeed without its first program.
    pub fn first_of(command: &str) -> Option<Self> {
        if command.trim().contains([';', '|', '\n']) {
            return None;
        }
        let words = shlex::split(command)?;
        let assignments: Vec<_> = words.iter().map_while(|word| word.split_once('=')).collect();
        let is_a_name = |word: &&String| word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        let is_computed = assignments.iter().any(|(_, value)| value.contains("$(") || value.contains('`'));
        Some(Self {
            name: words.get(assignments.len()).filter(|_| !is_computed).filter(is_a_name)?.clone(),
            is_alone: assignments.is_empty() && !command.contains('&'),
            path: assignments.iter().rfind(|(name, _)| *name == "PATH").map(|(_, value)| (*value).into()),
        })
    }

    /// Whether a shell in `root` is sure not to find it.
    pub fn is_absent(&self, root: &Path) -> bool {
        let Some(inherited) = environment::text("PATH") else { return false };
        let path = self.path.as_deref().unwrap_or("$PATH").replace("$PWD", ".").replace("$PATH", &inherited);
        let folders = env::join_paths(env::split_paths(&path).map(|folder| root.join(folder)));
        !path.contains(['$', '~'])
            && !BUILT_IN.split(' ').any(|word| word == self.name)
            && folders.is_ok_and(|folders| which::which_in(&self.name, Some(folders), root).is_err())
    }
}
