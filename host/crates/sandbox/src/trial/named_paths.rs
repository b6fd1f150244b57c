//! The paths that a shell command names. This only reads words, so it may cost a step its standing, and never grants any.

use std::path::Path;

/// Programs that write the files among their arguments.
const EDITORS: [&str; 5] = ["sed", "perl", "tee", "cp", "mv"];

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split(|c: char| c.is_whitespace() || ";&|<>()[]{},`'\"\\".contains(c)).filter(|word| !word.is_empty())
}

/// Relative to `root`, if it lies there.
fn path_in<'a>(word: &'a str, root: &Path) -> &'a Path {
    let path = Path::new(word.trim_start_matches("$PWD/").trim_start_matches("./"));
    path.strip_prefix(root).unwrap_or(path)
}

/// The words that may be paths, as they stand or after `=`.
pub fn named<'a>(command: &'a str, root: &Path) -> Vec<&'a Path> {
    let values = words(command).map(|word| word.rsplit_once('=').map_or(word, |(_, value)| value));
    values.map(|value| path_in(value, root)).filter(|path| path.file_name().is_some()).collect()
}

/// The paths within `root` that the command may edit by hand: with an editor such as `sed`, or by `>`.
pub fn edited<'a>(command: &'a str, root: &Path) -> Vec<&'a Path> {
    let parts = command.split(['&', '|', '\n']).filter(|part| words(part).any(|word| EDITORS.contains(&word)));
    let redirected = command.split('>').skip(1).filter_map(|rest| words(rest).next());
    let paths = parts.flat_map(words).chain(redirected).map(|word| path_in(word, root));
    paths.filter(|path| path.is_relative()).collect()
}
