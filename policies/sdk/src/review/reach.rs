//! Whether changed paths can affect a finding about some files. In doubt, they can.

use std::collections::BTreeSet;

use crate::{Run, Side};

use crate::review::checks::{split_path, stem, words};
use crate::source::paths::{is_test, is_untested};

/// Code that leads to more files than this is taken to lead to all.
const MAX_REACHED: usize = 200;
/// Files that go by their folder's name, or that any file below it may use without naming them.
const FOLDER_FILES: [&str; 5] = ["__init__", "index", "mod", "lib", "main"];

/// For a model's reading, which may have taken in any code or test.
pub fn affects_a_reading(changed: &[String], files: &[String], criterion: &str) -> bool {
    let criterion = criterion.to_lowercase();
    let rests_on_documents = files.iter().any(|file| is_untested(file));
    let is_named =
        |path: &str| path.split('/').any(|part| words(&criterion).any(|word| word == stem(part).to_lowercase()));
    changed.iter().any(|path| rests_on_documents || !is_untested(path) || is_named(path))
}

/// For a check that runs `file`. Code reaches the files whose names it holds, and the others of its Go package.
pub fn affects_a_check(run: &dyn Run, changed: &[String], file: &str) -> bool {
    let changed: Vec<_> = changed.iter().filter(|path| !is_untested(path) || *path == file).collect();
    if changed.is_empty() {
        return false;
    }
    let extension = |path: &str| split_path(path).1.rsplit_once('.').map(|(_, extension)| extension.to_owned());
    let is_alike = |path: &str| extension(path) == extension(file);
    // Manifests, data and other languages act on code in ways that names do not show.
    if changed.iter().any(|path| !is_alike(path)) {
        return true;
    }
    let mut others = run.paths(Side::Snapshot);
    others.retain(|path| is_alike(path) && !is_test(path) && !changed.contains(&path));
    let mut waiting = vec![file.to_owned()];
    for _ in 0..MAX_REACHED {
        let Some(path) = waiting.pop() else { return false };
        let text = String::from_utf8_lossy(&run.read(Side::Snapshot, &path).unwrap_or_default()).into_owned();
        let names: BTreeSet<&str> = words(&text).collect();
        if changed.iter().any(|other| **other == path || may_use(&path, &names, other)) {
            return true;
        }
        waiting.extend(others.extract_if(.., |other| may_use(&path, &names, other)));
    }
    true
}

fn may_use(path: &str, names: &BTreeSet<&str>, other: &str) -> bool {
    let is_named = |name: &str| !name.is_empty() && words(name).all(|word| names.contains(word));
    let folder = split_path(other).0;
    if other.ends_with(".go") || FOLDER_FILES.contains(&stem(other)) {
        !is_test(other) && (path.starts_with(folder) || is_named(split_path(folder).1))
    } else {
        is_named(stem(other))
    }
}
