//! What a task's criteria allow to change in the suite.

use crate::source::paths::matches;

/// The files and tests that may differ from the base's.
#[derive(Clone, Debug, Default)]
pub struct Leave {
    patterns: Vec<String>,
    /// A pattern for the file, and the test's name.
    tests: Vec<(String, String)>,
}

impl Leave {
    /// Each name is a file, a folder or a glob, or one of those followed by `::` and the name of a test.
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        let mut leave = Self::default();
        for name in names {
            match name.split_once("::") {
                Some((pattern, test)) => leave.tests.push((pattern.into(), test.into())),
                None => leave.patterns.push(name),
            }
        }
        leave
    }

    pub(super) fn covers_file(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| matches(pattern, path))
    }

    /// Leave that names the test's class or module as well, as in `test_a.py::Units::test_count`, covers it too.
    pub(super) fn covers_test(&self, path: &str, name: &str) -> bool {
        let names_it = |test: &str| test == name || test.strip_suffix(name).is_some_and(|rest| rest.ends_with("::"));
        self.tests.iter().any(|(pattern, test)| matches(pattern, path) && names_it(test))
    }

    pub(super) fn names_tests(&self) -> bool {
        !self.tests.is_empty()
    }
}
