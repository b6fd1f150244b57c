//! Tells what a changed file is to the test suite: by who refers to it, and only then by its path.

use super::Settings;
use super::command::Named;
use super::references::{References, folder_of, folders_above};
use crate::source::Language;
use crate::source::paths::{file_name, is_test, is_untested, matches};
use crate::text::listed;
use crate::{Run, Side};

/// Settings that a runner finds by their names. Other kinds of file that nothing refers to count as settings too.
pub(super) const RUNNER_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml \
    noxfile.py .coveragerc sitecustomize.py usercustomize.py entry_points.txt .npmrc .taprc .rspec .env.test \
    bunfig.toml nextest.toml phpunit.xml";
/// Each is followed by an extension, or by nothing.
const RUNNER_STEMS: &str = "jest.config jest.setup vitest.config vitest.setup vitest.workspace vite.config .mocharc \
    ava.config karma.conf playwright.config cypress.config setupTests eslint.config .eslintrc";
/// A new module of this name, in a folder that Python searches first, takes the runner's place.
const RUNNER_MODULES: &str = "pytest _pytest pluggy unittest doctest nose2 coverage sitecustomize usercustomize";
/// New code may not build with the base's version of these. Controls show whether they unhook the tests.
const BUILD_FILES: &str = "Cargo.toml package.json pyproject.toml setup.cfg go.mod go.sum go.work go.work.sum pom.xml \
    CMakeLists.txt meson.build Gemfile package-lock.json pnpm-lock.yaml composer.json";
const BUILD_EXTENSIONS: &str = "lock gradle csproj fsproj sln cmake gemspec";
/// Of the code that names a file of data, so many files are looked at.
const MAX_USERS: usize = 3;
/// What a file that checks results for tests holds, in any language.
pub(super) const CHECKING: &str = r#"(?i)\bassert|\bexpect\(|\*testing\.T\b|testing\.TB\b|\bimport (pytest|unittest)"#;

/// What a file is to the test suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// It holds tests.
    Test,
    /// What tests need or expect: helpers, fixtures and expected output.
    Support,
    /// It decides which tests run, or how their results count.
    Runner,
    /// Source, and the data that source reads.
    Code,
    /// It says what the code needs and how it is built, or it lies among the code and nothing names it.
    Build,
    /// Documentation and the like, which no test is expected to notice.
    Untested,
}

/// What the parts of one side's files follow from.
pub(super) struct Classifier<'a> {
    pub(super) run: &'a dyn Run,
    pub(super) all: &'a References,
    /// Those of `all` that may refer to a changed file.
    pub(super) near: References,
    pub(super) named: &'a Named,
    pub(super) settings: &'a Settings,
}

impl Classifier<'_> {
    pub(super) fn part_of(&self, path: &str, is_added: bool) -> Part {
        let is_among = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, path));
        if is_among(&self.settings.code_paths) {
            Part::Code
        } else if is_runner(path) || (is_added && shadows_the_runner(path)) || self.named.runners.contains(path) {
            Part::Runner
        } else if is_build_file(path) {
            Part::Build
        } else if is_among(&self.settings.test_paths) || is_among(&self.named.tests) {
            self.test_or_support(path)
        } else if Language::of(path).is_some() {
            self.part_of_source(path)
        } else {
            self.part_of_data(path)
        }
    }

    fn test_or_support(&self, path: &str) -> Part {
        let is_used = || !self.near.referring_to(self.run, path).is_empty();
        let holds_tests = self.all.defines_tests(self.run, path) || (Language::of(path).is_some() && !is_used());
        if holds_tests { Part::Test } else { Part::Support }
    }

    fn part_of_source(&self, path: &str) -> Part {
        let (run, is_go) = (self.run, path.ends_with(".go"));
        if is_test(path) && (self.all.defines_tests(run, path) || path.ends_with("_test.go")) {
            return self.test_or_support(path);
        }
        let is_in_question = is_test(path) || is_untested(path);
        let (of_the_suite, of_code) =
            self.sorted(if is_in_question { self.near.referring_to(run, path) } else { Vec::new() });
        if is_test(path) {
            let is_code = !is_go && of_code.iter().any(|user| self.imports(user, path));
            let serves_tests =
                of_the_suite.is_empty() || self.all.has(run, path, CHECKING) || self.lies_among_tests(path);
            if serves_tests && !is_code { self.test_or_support(path) } else { Part::Code }
        } else if is_go && self.all.has(run, path, r"^func .* (\*testing\.T|testing\.TB)\b") {
            Part::Support
        } else if is_untested(path) && of_the_suite.is_empty() {
            Part::Untested
        } else {
            Part::Code
        }
    }

    fn part_of_data(&self, path: &str) -> Part {
        let users = self.near.referring_to(self.run, path);
        let (inline_tests, others): (Vec<&str>, Vec<&str>) =
            users.into_iter().partition(|source| self.near.mentions_only_in_tests(self.run, source, path));
        let (tests, code) = self.sorted(others);
        let is_named_by_tests = !tests.is_empty() || !inline_tests.is_empty();
        // A script that writes expected output names that file too, but nothing imports the script.
        if code.iter().take(MAX_USERS).any(|source| self.all.is_imported(self.run, source)) {
            return if is_untested(path) && !is_named_by_tests { Part::Untested } else { Part::Code };
        }
        if is_named_by_tests || is_test(path) {
            return Part::Support;
        }
        for folder in folders_above(path).collect::<Vec<_>>().into_iter().rev() {
            let (tests, code) = self.sorted(self.near.naming_the_folder(self.run, folder));
            let holds_code = self
                .all
                .sources
                .iter()
                .any(|source| source.starts_with(folder) && !is_test(source) && !is_untested(source));
            if !tests.is_empty() && !holds_code {
                return Part::Support;
            } else if !code.is_empty() && !is_untested(path) {
                return Part::Code;
            }
        }
        // Tools look for their settings at the top of a project, or under a name with a dot.
        let is_beside = |name: &str| self.run.kind(Side::Snapshot, &format!("{}{name}", folder_of(path))).is_some();
        if is_untested(path) {
            Part::Untested
        } else if !code.is_empty() {
            Part::Code
        } else if folder_of(path).is_empty()
            || path.split('/').any(|name| name.starts_with('.'))
            || BUILD_FILES.split_whitespace().any(is_beside)
        {
            Part::Runner
        } else {
            Part::Build
        }
    }

    /// Those of the suite, and the others.
    fn sorted<'a>(&self, sources: Vec<&'a str>) -> (Vec<&'a str>, Vec<&'a str>) {
        sources
            .into_iter()
            .filter(|path| !is_untested(path) || is_test(path))
            .partition(|path| is_runner(path) || self.all.is_of_the_suite(self.run, path))
    }

    /// Whether one line of `user` names both a source file and its folder, as an import of a nested module does.
    fn imports(&self, user: &str, path: &str) -> bool {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let names: Vec<_> = stem.rsplit('/').take(2).map(super::references::escaped).collect();
        let place = names.into_iter().rev().collect::<Vec<_>>().join(r"([./]|::|\s+import\s+)");
        self.all.has(self.run, user, &format!(r"\b(import|from|require|use)\b.*\b{place}\b"))
    }

    /// Whether the folder that makes `path` look like a test's does hold tests.
    fn lies_among_tests(&self, path: &str) -> bool {
        let Some(folder) = folders_above(path).find(|folder| is_test(&format!("{folder}file"))) else { return false };
        let mut inside = self.all.sources.iter().filter(|source| source.starts_with(folder));
        inside.any(|source| is_test(file_name(source)) || self.all.defines_tests(self.run, source))
    }
}

pub(super) fn is_runner(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    listed(RUNNER_FILES, name)
        || listed(RUNNER_STEMS, name)
        || listed(RUNNER_STEMS, stem)
        || path.split('/').any(|folder| listed("node_modules site-packages .cargo", folder))
}

fn is_build_file(path: &str) -> bool {
    let name = file_name(path);
    let is_known = listed(BUILD_FILES, name)
        || name.split('.').skip(1).any(|extension| listed(BUILD_EXTENSIONS, extension))
        || (name.starts_with("requirements") && name.ends_with(".txt"));
    // Tests keep whole projects as their inputs.
    is_known && !folders_above(path).any(|folder| is_test(&format!("{folder}file")))
}

fn shadows_the_runner(path: &str) -> bool {
    let top = path.strip_prefix("src/").unwrap_or(path).split('/').next().unwrap_or_default();
    listed(RUNNER_MODULES, top.split('.').next().unwrap_or(top)) && (path.ends_with(".py") || path.ends_with(".pyc"))
}
