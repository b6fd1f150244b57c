//! One run of one runner, as a reader hands it over.

use super::{Counts, Test};

#[derive(Debug, Default)]
pub(super) struct SuiteRun {
    pub runner: &'static str,
    pub counts: Option<Counts>,
    pub tests: Vec<Test>,
    /// The line that says why, for each failure that has one.
    pub causes: Vec<String>,
    pub unfinished: bool,
    pub did_not_load: bool,
}

impl SuiteRun {
    pub fn new(runner: &'static str) -> Self {
        Self { runner, ..Self::default() }
    }

    pub fn add(&mut self, test: Test) {
        if test.is_failure() {
            self.did_not_load |= test.name.is_empty();
            self.causes.push(test.message.lines().next().unwrap_or_default().into());
        }
        self.tests.push(test);
    }

    pub fn counted(self, counts: Counts) -> Self {
        Self { counts: Some(counts), ..self }
    }

    /// Counts the named tests, for a runner that names them all.
    pub fn counted_by_name(self) -> Self {
        let counts = Counts::of(&self.tests);
        self.counted(counts)
    }
}
