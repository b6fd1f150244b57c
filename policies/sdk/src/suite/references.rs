//! Finds the source files that refer to a file.
//!
//! A reference is a mention of the file's name, so it errs towards too many, and works for every language.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::source::Language;
use crate::source::paths::{file_name, is_test};
use crate::{Run, Side};

/// In a larger tree only the files nearest to the change are searched.
const MAX_SEARCHED: usize = 2_000;
/// The files that all searches for references may read, so that a large change stays within the host's limits.
const MAX_READS: usize = 10_000;
/// A chain of references is followed this far.
const MAX_DEPTH: usize = 4;
/// More names than this in one pattern reach nearly every file.
const MAX_NAMES: usize = 200;
/// Source files that go by their folder's name.
pub(super) const FOLDER_STEMS: [&str; 5] = ["__init__", "index", "mod", "lib", "main"];
/// The start of a test in Python, JavaScript, Rust, Go, Ruby, Java and C#.
const TEST_START: &str = r#"^\s*((async\s+)?def test|(it|test|describe)(\.\w+)*(\(\s*|\s+)["'`]|(it|test|describe)\.each|#\[(\w+::)*(rs)?test\b|func Test|@(Parameterized)?Test\b|\[(Test|Fact|Theory|TestMethod)\])"#;
/// The start of a line that is no comment.
const NO_COMMENT: &str = r"^[ \t]*([^\s#/*].*)?";

/// The source files of one side.
#[derive(Debug)]
pub(super) struct References {
    side: Side,
    pub(super) sources: Vec<String>,
    /// False if the tree has more source files than are searched.
    is_complete: bool,
    reads: Cell<usize>,
}

impl References {
    pub(super) fn new(run: &dyn Run, side: Side) -> Self {
        let mut sources = run.paths(side);
        sources.retain(|path| Language::of(path).is_some());
        let is_complete = sources.len() <= MAX_SEARCHED;
        if !is_complete {
            let changes = run.changes();
            let folders: BTreeSet<_> = changes.iter().flat_map(|change| folders_above(&change.path)).collect();
            let stems: BTreeSet<_> = changes.iter().map(|change| module_name(&change.path)).collect();
            sources.sort_by_cached_key(|path| {
                let shares_a_name = file_name(path).split(['.', '_', '-']).any(|word| stems.contains(word));
                (!shares_a_name, std::cmp::Reverse(folders_above(path).filter(|it| folders.contains(it)).count()))
            });
            sources.truncate(MAX_SEARCHED);
        }
        Self { side, sources, is_complete, reads: Cell::new(0) }
    }

    /// Whether the text of `path` matches `pattern`.
    pub(super) fn has(&self, run: &dyn Run, path: &str, pattern: &str) -> bool {
        run.search(self.side, path, pattern).is_ok_and(|lines| !lines.is_empty())
    }

    pub(super) fn matching(&self, run: &dyn Run, pattern: &str) -> Vec<&str> {
        self.sources.iter().map(String::as_str).filter(|path| self.has(run, path, pattern)).collect()
    }

    /// The same, with only the files that mention one of `paths` or their folders. Later searches are then quick.
    pub(super) fn narrowed_to(&self, run: &dyn Run, paths: &[&str]) -> Self {
        let data = paths.iter().filter(|path| Language::of(path).is_none());
        let names = paths.iter().map(|path| module_name(path)).chain(data.flat_map(|path| path.split('/')));
        let pattern = any_of(names);
        let is_near = |source: &&String| {
            paths.iter().any(|path| is_in_the_package_of(source, path))
                || pattern.as_ref().is_none_or(|pattern| self.has(run, source, pattern))
        };
        let sources = self.sources.iter().filter(is_near).cloned().collect();
        Self { side: self.side, sources, is_complete: self.is_complete, reads: Cell::new(0) }
    }

    pub(super) fn defines_tests(&self, run: &dyn Run, path: &str) -> bool {
        self.has(run, path, TEST_START)
    }

    /// Whether `path` holds tests, or by its name serves them.
    pub(super) fn is_of_the_suite(&self, run: &dyn Run, path: &str) -> bool {
        // Rust keeps its tests beside the code.
        is_test(path) || (Language::of(path) != Some(Language::Rust) && self.defines_tests(run, path))
    }

    /// Whether the source file `from` mentions the file `to`.
    pub(super) fn refers(&self, run: &dyn Run, from: &str, to: &str) -> bool {
        from != to && (is_in_the_package_of(from, to) || self.has(run, from, &mention_of(&[to])))
    }

    /// The other source files that mention `path`: a source file as a module, and any other by its name.
    pub(super) fn referring_to(&self, run: &dyn Run, path: &str) -> Vec<&str> {
        if !self.may_read(self.sources.len()) {
            return Vec::new();
        }
        self.sources.iter().map(String::as_str).filter(|source| self.refers(run, source, path)).collect()
    }

    /// Whether another file imports the source file `path`. Go's files need no import within their package.
    pub(super) fn is_imported(&self, run: &dyn Run, path: &str) -> bool {
        let name = escaped(module_name(path));
        let loads = "import|from|require|require_relative|use|mod|include|source";
        let pattern = format!(r"({NO_COMMENT}|^#)\b({loads})\b.*\b{name}\b");
        let imports =
            |source: &String| source != path && (is_in_the_package_of(source, path) || self.has(run, source, &pattern));
        self.may_read(self.sources.len()) && self.sources.iter().any(imports)
    }

    /// Whether a Rust file, which has its tests after its code, mentions `path` only among those.
    pub(super) fn mentions_only_in_tests(&self, run: &dyn Run, source: &str, path: &str) -> bool {
        let first_line = |pattern: &str| run.search(self.side, source, pattern).unwrap_or_default().first().copied();
        source.ends_with(".rs")
            && first_line(TEST_START)
                .into_iter()
                .chain(first_line(r"#\[cfg\(test\)\]\s*mod \w+ \{"))
                .min()
                .is_some_and(|tests| Some(tests) < first_line(&mention_of(&[path])))
    }

    /// Counts the files of one more search, and says whether it is within the limit.
    fn may_read(&self, files: usize) -> bool {
        self.reads.set(self.reads.get() + files);
        self.reads.get() <= MAX_READS
    }

    /// The source files that name `folder` in a string.
    pub(super) fn naming_the_folder(&self, run: &dyn Run, folder: &str) -> Vec<&str> {
        if !self.may_read(self.sources.len()) {
            return Vec::new();
        }
        self.matching(run, &format!(r#"{NO_COMMENT}["'`/]{}["'`/]"#, escaped(file_name(folder.trim_end_matches('/')))))
    }

    /// The files with tests that reach `paths`, by the length of the chain, and whether every chain was followed.
    pub(super) fn tests_reaching(&self, run: &dyn Run, paths: &[&str]) -> (Vec<Vec<&str>>, bool) {
        let (own, mut unreached): (Vec<&str>, Vec<&str>) =
            self.sources.iter().map(String::as_str).partition(|source| paths.contains(source));
        let mut levels = vec![own.into_iter().filter(|path| self.defines_tests(run, path)).collect()];
        let mut frontier = paths.to_vec();
        while !frontier.is_empty()
            && frontier.len() <= MAX_NAMES
            && levels.len() <= MAX_DEPTH
            && self.may_read(unreached.len())
        {
            let pattern = mention_of(&frontier);
            let refers = |source: &mut &str| {
                frontier.iter().any(|path| is_in_the_package_of(source, path)) || self.has(run, source, &pattern)
            };
            let reached: Vec<&str> = unreached.extract_if(.., refers).collect();
            let tests: Vec<&str> = reached.iter().copied().filter(|path| self.defines_tests(run, path)).collect();
            frontier = reached.into_iter().filter(|path| !tests.contains(path) || !is_test(path)).collect();
            levels.push(tests);
        }
        (levels, frontier.is_empty() && self.is_complete)
    }
}

/// A pattern for a line that mentions one of `paths`.
fn mention_of(paths: &[&str]) -> String {
    let name = |path: &&str| escaped(if Language::of(path).is_some() { module_name(path) } else { file_name(path) });
    let names: BTreeSet<_> = paths.iter().map(name).collect();
    format!(r"{NO_COMMENT}(^|[^A-Za-z0-9_\n])({})([^A-Za-z0-9_]|$)", Vec::from_iter(names).join("|"))
}

/// `None` if there are too many names for one pattern.
fn any_of<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let names: BTreeSet<_> = names.filter(|name| !name.is_empty()).map(escaped).collect();
    (names.len() <= MAX_NAMES).then(|| Vec::from_iter(names).join("|"))
}

/// The name by which other files import a source file.
pub(super) fn module_name(path: &str) -> &str {
    let name = file_name(path);
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or(name);
    let goes_by_its_folder = FOLDER_STEMS.contains(&stem) || name.ends_with(".go");
    let folder = path.rsplit('/').skip(1).find(|folder| *folder != "src");
    folder.filter(|_| goes_by_its_folder).unwrap_or(stem)
}

/// The files of a Go package use each other with no mention.
fn is_in_the_package_of(source: &str, path: &str) -> bool {
    source.ends_with(".go") && path.ends_with(".go") && folder_of(source) == folder_of(path)
}

/// With its final slash. It is empty at the root.
pub(super) fn folder_of(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

/// Each with its final slash, from the outermost.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..=slash])
}

/// A pattern for exactly this text.
pub(super) fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
