//! The source files that a criterion may be about, found by the paths and names in it and by the change.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::{Run, Side};

use super::outline::{self, Definition};
use super::runners::{self, Language, Program};
use super::{has_word, split_path, stem, words};
use crate::review::checks::mask;
use crate::source::paths::{is_test, is_untested};

/// The most files that one question shows.
const MAX_TARGETS: usize = 4;
const MAX_SOURCE_BYTES: usize = 512 << 10;
/// The most changed files that are outlined for one criterion.
const MAX_CHANGED: usize = 40;
/// In a larger tree, only files that changed or that the criterion names are looked at.
const MAX_SEARCHED: usize = 5_000;

#[derive(Debug)]
pub struct Target {
    pub(super) path: String,
    pub(super) language: Language,
    pub(super) text: String,
    /// As long as the text, with comments as spaces and strings as `"`.
    pub(super) code: String,
    pub(super) definitions: Vec<Definition>,
    pub(super) program: Option<Program>,
}

impl Target {
    /// `None` unless the snapshot has source there, in a language that checks are written in.
    pub fn read(run: &dyn Run, path: &str) -> Option<Self> {
        let bytes = run.read(Side::Snapshot, path).ok().filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES)?;
        // Spaces keep the offsets that a byte order mark takes up, and a line break keeps them out of the first line.
        let text = String::from_utf8(bytes).ok()?.replacen('\u{feff}', "  \n", 1);
        let language = Language::of(path, &text)?;
        let code = mask(path, &text);
        let definitions = outline::definitions(language, &text, &code);
        let mut target = Self { path: path.into(), language, text, code, definitions, program: None };
        target.program = runners::program(run, &target);
        Some(target)
    }

    pub(super) fn is_typescript(&self) -> bool {
        self.language == Language::JavaScript && self.path.ends_with("ts")
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.definitions.iter().any(|definition| definition.name == name)
    }

    /// How many of the criterion's words it defines. One that is written as code counts for more.
    fn relevance(&self, criterion: &str) -> usize {
        let defined: BTreeSet<_> = words(criterion).filter(|word| self.defines(word)).collect();
        defined.into_iter().map(|word| if is_written_as_code(criterion, word) { 10 } else { 1 }).sum()
    }
}

/// The snapshot's paths, apart from tests, and the changed source files.
pub struct Targets {
    paths: Vec<String>,
    changed: Vec<Rc<Target>>,
}

impl Targets {
    pub fn new(run: &dyn Run) -> Self {
        let is_code = |path: &String| !is_test(path) && !is_untested(path);
        let changed = run.changes().into_iter().map(|change| change.path).filter(is_code);
        let changed = changed.filter(|path| Language::may_be(path)).filter_map(|path| Target::read(run, &path));
        Self {
            changed: changed.take(MAX_CHANGED).map(Rc::new).collect(),
            paths: run.paths(Side::Snapshot).into_iter().filter(|path| !is_test(path)).collect(),
        }
    }

    /// The likeliest first.
    pub(super) fn of(&self, run: &dyn Run, criterion: &str) -> Vec<Rc<Target>> {
        let mut found: Vec<Rc<Target>> = self.changed.clone();
        let add = |found: &mut Vec<Rc<Target>>, paths: Vec<&String>| {
            let new = paths.into_iter().filter(|path| found.iter().all(|known| known.path != **path));
            let new: Vec<_> = new.take(MAX_TARGETS).filter_map(|path| Target::read(run, path)).map(Rc::new).collect();
            found.extend(new);
        };
        add(&mut found, self.named_by(criterion).filter(|path| Language::may_be(path)).collect());
        if found.is_empty() {
            return found;
        }
        let is_found = |word: &&str| found.iter().any(|target| target.defines(word));
        let any_is_found = words(criterion).any(|word| is_found(&word));
        let sought = words(criterion).filter(|word| !is_found(word) && word.is_ascii());
        let sought: BTreeSet<_> = sought.filter(|word| !any_is_found || is_written_as_code(criterion, word)).collect();
        if !sought.is_empty() {
            let names = Vec::from_iter(sought).join("|");
            let definition = format!(r"(?-u:\b)(def|class|function|fn|func(\s*\([^)\n]*\))?) +({names})(?-u:\b)");
            add(&mut found, self.holding(run, &definition).unwrap_or_default());
        }
        let is_compiled = |path: &str| Language::of(path, "").is_some_and(Language::is_compiled);
        if found.iter().any(|target| is_compiled(&target.path)) {
            let is_a_main = |path: &&String| is_compiled(path) && stem(path) == "main";
            add(&mut found, self.paths.iter().filter(is_a_main).collect());
        }

        found.retain(|target| !target.definitions.is_empty() || target.program.is_some());
        let rank = |target: &Rc<Target>| {
            let is_run = target.program.as_ref().is_some_and(|program| names(criterion, &program.invocation));
            (names_path(criterion, &target.path) || is_run, target.relevance(criterion))
        };
        found.sort_by_cached_key(|target| Reverse(rank(target)));
        found.truncate(MAX_TARGETS);
        found
    }

    /// Whether the criterion names a file that no check can run, such as a manual or a manifest.
    pub(super) fn names_other_files(&self, criterion: &str) -> bool {
        self.named_by(criterion).any(|path| split_path(path).1.contains('.') && !Language::may_be(path))
    }

    /// Whether no source file has that word.
    pub(super) fn lack(&self, run: &dyn Run, word: &str) -> bool {
        word.is_ascii() && self.holding(run, &format!(r"(?-u:\b){word}(?-u:\b)")).is_some_and(|paths| paths.is_empty())
    }

    fn named_by(&self, criterion: &str) -> impl Iterator<Item = &String> {
        let tokens: BTreeSet<&str> = path_like_words(criterion).collect();
        self.paths.iter().filter(move |path| tokens.contains(path.as_str()) || tokens.contains(split_path(path).1))
    }

    /// The source files that match a pattern. `None` if there are too many to search.
    fn holding(&self, run: &dyn Run, pattern: &str) -> Option<Vec<&String>> {
        let sources: Vec<_> = self.paths.iter().filter(|path| Language::of(path, "").is_some()).collect();
        let matches = |path: &&String| run.search(Side::Snapshot, path, pattern).is_ok_and(|lines| !lines.is_empty());
        (sources.len() <= MAX_SEARCHED).then(|| sources.into_iter().filter(matches).collect())
    }
}

fn path_like_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    words.map(|word| word.trim_start_matches("./").trim_end_matches('.'))
}

fn names(criterion: &str, name: &str) -> bool {
    path_like_words(criterion).any(|word| word == name)
}

fn names_path(criterion: &str, path: &str) -> bool {
    names(criterion, path) || names(criterion, split_path(path).1)
}

/// Whether a word of the criterion is plainly a name in the code, and not English.
pub(super) fn is_written_as_code(criterion: &str, word: &str) -> bool {
    let has_humps = word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase);
    let is_marked = || criterion.contains(&format!("{word}(")) || criterion.contains(&format!("`{word}`"));
    has_word(criterion, word) && (word.contains('_') || has_humps || is_marked())
}
