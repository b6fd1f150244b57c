//! What a path's name suggests, and patterns for paths.

use super::Language;
use crate::text::listed;

const TEST_FOLDERS: &str = "test tests __tests__ __test__ spec specs e2e cypress testdata test_data test-data \
    __snapshots__ __fixtures__ __mocks__ testsuite unittests testutil testutils test_utils test-utils testhelpers \
    test_helpers test-helpers";
/// Words that mark a source file as a test, at either end of its name.
const TEST_WORDS: &str = "test tests spec unittest";
/// Words that mark any other file, or its folder, as what tests expect.
const EXPECTATION_WORDS: &str = "snap snapshot snapshots golden expected approved fixture fixtures cassettes";
const UNTESTED_FOLDERS: &str = "docs doc examples benches benchmarks .github .gitlab .gitreins .vscode";
const UNTESTED_NAMES: &str = "LICENSE LICENCE COPYING NOTICE AUTHORS CHANGELOG CHANGES NEWS README CODEOWNERS";

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the path's name says that it holds tests.
pub fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_test_folder =
        |folder: &str| listed(TEST_FOLDERS, &folder.to_ascii_lowercase()) || folder.ends_with(".Tests");
    if folders.split('/').any(is_test_folder) || folders.split('/').next() == Some("testing") {
        return true;
    }
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let (first, last) = (stem.split(['_', '-', '.']).next(), stem.rsplit(['_', '-', '.']).next());
    let (first, last) = (first.unwrap_or(stem), last.unwrap_or(stem));
    match Language::of(path) {
        Some(Language::Go) => stem.ends_with("_test"),
        // Elsewhere, `spec.py` or `api_spec.rs` is a specification.
        Some(Language::Python | Language::Rust) => listed("test tests", first) || listed("test tests", last),
        Some(_) => {
            listed("test tests", first)
                || (listed(TEST_WORDS, last) && last != stem)
                || listed("test-d cy", stem.rsplit_once('.').map_or("", |(_, kind)| kind))
                || stem.ends_with("Test")
                || stem.ends_with("Tests")
                || listed("bats t feature", extension)
        }
        None => !is_untested(path) && path.split(['/', '_', '-', '.']).any(|word| listed(EXPECTATION_WORDS, word)),
    }
}

/// Whether the path's name says that it holds documentation or the like.
pub fn is_untested(path: &str) -> bool {
    let name = file_name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    listed("md rst adoc gitignore gitattributes editorconfig", extension)
        || listed(UNTESTED_NAMES, stem)
        || listed(UNTESTED_NAMES, name)
        || path.split_once('/').is_some_and(|(top, _)| listed(UNTESTED_FOLDERS, top))
}

/// Whether `pattern` names `path` or a folder above it. `*` stays within a name, and `**` crosses folders.
pub fn matches(pattern: &str, path: &str) -> bool {
    let parts = pattern.split('/').filter(|part| !matches!(*part, "" | "."));
    let names: Vec<&str> = path.split('/').collect();
    // How many of the path's names the parts so far may have used.
    let mut used = vec![0];
    for part in parts {
        used = match (part, used.first()) {
            ("**", Some(&least)) => (least..=names.len()).collect(),
            _ => {
                used.iter().filter(|&&at| names.get(at).is_some_and(|name| fits(part, name))).map(|at| at + 1).collect()
            }
        };
    }
    !used.is_empty()
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |rest, piece| Some(&rest[rest.find(piece)? + piece.len()..]))
        })
        .is_some()
}
