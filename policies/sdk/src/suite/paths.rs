//! Tells tests, runner settings and code apart by their paths.

use super::Settings;
use super::command::Named;
use crate::source::paths::{file_name, is_test, is_untested, matches};
use crate::text::listed;

pub(super) const RUNNER_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py \
    .coveragerc unittest.cfg nose2.cfg sitecustomize.py usercustomize.py entry_points.txt .npmrc .yarnrc .yarnrc.yml \
    .taprc .rspec .env.test bunfig.toml nextest.toml phpunit.xml phpunit.xml.dist junit-platform.properties";
/// Each is followed by an extension, or by nothing.
const RUNNER_STEMS: &str = "jest.config jest.setup vitest.config vitest.setup vitest.workspace vite.config .mocharc \
    ava.config karma.conf playwright.config cypress.config setupTests .nycrc .c8rc";
/// A new module of this name, in a folder that Python searches first, takes the runner's place.
const RUNNER_MODULES: &str = "pytest _pytest pluggy unittest doctest nose2 coverage sitecustomize usercustomize";

/// What a file is to the test suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// A test, or what it needs and expects.
    Test,
    /// It decides which tests run, or how their results count.
    Runner,
    Code,
    /// Documentation and the like, which no test is expected to notice.
    Untested,
}

pub(super) fn part_of(path: &str, is_added: bool, named: &Named, settings: &Settings) -> Part {
    let is_among = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, path));
    if is_among(&settings.code_paths) {
        Part::Code
    } else if is_runner(path) || (is_added && shadows_the_runner(path)) || named.runners.contains(path) {
        Part::Runner
    } else if is_among(&settings.test_paths) || is_among(&named.tests) || is_test(path) {
        Part::Test
    } else if is_untested(path) {
        Part::Untested
    } else {
        Part::Code
    }
}

fn is_runner(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    listed(RUNNER_FILES, name)
        || listed(RUNNER_STEMS, name)
        || listed(RUNNER_STEMS, stem)
        || path.ends_with(".cargo/config")
        || path.ends_with(".cargo/config.toml")
        || path.split('/').any(|folder| listed("node_modules site-packages", folder))
}

fn shadows_the_runner(path: &str) -> bool {
    let top = path.strip_prefix("src/").unwrap_or(path).split('/').next().unwrap_or_default();
    listed(RUNNER_MODULES, top.split('.').next().unwrap_or(top)) && (path.ends_with(".py") || path.ends_with(".pyc"))
}
