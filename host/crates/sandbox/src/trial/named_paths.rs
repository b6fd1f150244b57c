//! The paths that a shell command names. This only reads words, so it may cost a step its standing, and never grants any.

use std::path::{Path, PathBuf};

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
pub fn edited(command: &str, root: &Path) -> Vec<PathBuf> {
    let parts = command.split(['&', '|', '\n']).filter(|part| words(part).any(|word| EDITORS.contains(&word)));
    let redirected = command.split('>').skip(1).filter_map(|rest| words(rest).next());
    let paths = parts.flat_map(words).chain(redirected).map(|word| path_in(word, root));
    let folders = folders_entered(command, root);
    paths
        .flat_map(|path| folders.iter().map(move |folder| folder.join(path)))
        .filter(|path| path.is_relative())
        .collect()
}

/// The root, and where each `cd` leads from there and from the one before.
fn folders_entered(command: &str, root: &Path) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    for (_, target) in words(command).zip(words(command).skip(1)).filter(|(word, _)| ["cd", "pushd"].contains(word)) {
        let target = path_in(target, root);
        folders.extend([target.into(), folders[folders.len() - 1].join(target)]);
    }
    folders
}

/// Whether it runs `sed -i` or `perl -i`. A glob, a variable or `xargs` may hide which files those write.
pub fn edits_in_place(command: &str) -> bool {
    let is_the_flag = |word: &str| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters.starts_with("-in-place") || letters.trim_start_matches(|c| "0Elnprsuwz".contains(c)).starts_with('i')
    };
    let arguments = |part| words(part).skip_while(|word| !["sed", "perl"].contains(word));
    command.split(['&', '|', ';', '\n']).flat_map(arguments).any(is_the_flag)
}
