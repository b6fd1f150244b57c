//! The paths that a shell command names. This only reads words, so it may cost a step its standing, and never grants any.

use std::collections::HashSet;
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

/// The words that may be paths. One that is first given to `-o` or after `=` is a tool's output, and is left out.
pub fn named<'a>(command: &'a str, root: &Path) -> Vec<&'a Path> {
    let (mut seen, mut named, mut previous) = (HashSet::new(), Vec::new(), "");
    for word in words(command) {
        let (option, value) = word.rsplit_once('=').unwrap_or((previous, word));
        let (path, is_output) = (path_in(value, root), option == "-o" || (option.starts_with('-') && word != value));
        if path.file_name().is_some() && seen.insert(path) && !is_output {
            named.push(path);
        }
        previous = word;
    }
    named
}

/// The paths within `root` that the command may edit by hand: with an editor such as `sed`, or by `>`.
pub fn edited<'a>(command: &'a str, root: &Path) -> Vec<&'a Path> {
    let parts = command.split(['&', '|', '\n']).filter(|part| words(part).any(|word| EDITORS.contains(&word)));
    let redirected = command.split('>').skip(1).filter_map(|rest| words(rest).next());
    let paths = parts.flat_map(words).chain(redirected).map(|word| path_in(word, root));
    paths.filter(|path| path.is_relative() && !is_log(path)).collect()
}

/// No test loads such a file.
pub fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "log" || extension == "out")
}
