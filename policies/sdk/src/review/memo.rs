//! What a finding leaves for the task's later runs, and its stored form.

use serde_json::{Value, json};

use crate::verdict::Subject;

/// Memos without this version are those of 0.1.0, whose passes may be false. They are read as none.
const VERSION: u64 = 1;
/// The interface's limit for a memo.
const MAX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Memo {
    pub about: Subject,
    /// The arguments of `run_test`, for each test that a later run tries first. The most telling comes first.
    pub tests: Vec<String>,
    /// The files that the review cited or saw in the diff. `None` if no later run may repeat a PASS.
    pub files: Option<Vec<String>>,
    /// The run whose finding this one repeats.
    pub first_run: Option<String>,
}

impl Memo {
    pub fn read(text: &str) -> Option<Self> {
        let stored: Value = serde_json::from_str(text).ok()?;
        let texts = |key: &str| stored[key].as_array()?.iter().map(|it| it.as_str().map(String::from)).collect();
        (stored["version"] == VERSION).then_some(Self {
            about: Subject::named(stored["about"].as_str()?),
            tests: texts("tests")?,
            files: texts("files"),
            first_run: stored["first_run"].as_str().map(String::from),
        })
    }

    /// What does not fit is left out: the files first, so that no PASS is repeated without all of its tests.
    pub fn into_text(mut self) -> String {
        loop {
            let Self { about, tests, files, first_run } = &self;
            let stored = json!({"version": VERSION, "about": about.name(), "tests": tests, "files": files, "first_run": first_run});
            let text = stored.to_string();
            if text.len() <= MAX_BYTES || (self.files.take().is_none() && self.tests.pop().is_none()) {
                return text;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_of_version_1_is_read() {
        let stored = r#"{"version":1,"about":"kept behaviour","tests":["{}"],"files":["a.py"],"first_run":"8a23"}"#;
        let memo = Memo {
            about: Subject::KeptBehaviour,
            tests: vec!["{}".into()],
            files: Some(vec!["a.py".into()]),
            first_run: Some("8a23".into()),
        };
        assert_eq!(Memo::read(stored), Some(memo.clone()));
        assert_eq!(Memo::read(&memo.clone().into_text()), Some(memo));
        assert_eq!(Memo::read(r#"{"check":null,"results":[],"files":["a.py"],"seen":[],"is_refuted":false}"#), None);
    }

    #[test]
    fn a_memo_that_loses_a_test_allows_no_reuse() {
        let memo = Memo { tests: vec!["a".into(), "b".repeat(MAX_BYTES)], files: Some(Vec::new()), ..Memo::default() };
        assert_eq!(Memo::read(&memo.into_text()), Some(Memo { tests: vec!["a".into()], ..Memo::default() }));
    }
}
