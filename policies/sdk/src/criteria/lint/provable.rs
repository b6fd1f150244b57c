//! Claims about the tests that a model would have to believe, and that a sentence would have trials settle.

use super::{Wording, find_phrase, words};
use crate::Note;

/// Each sentence, with phrases that ask for what it checks.
const SENTENCES: [(&str, &[&str]); 4] = [
    (
        "the new tests fail without the change",
        &[
            "regression test|tests is|are|was|were added|included",
            "a|new regression test",
            "fail|fails|failed|failing before|without the fix|change|patch",
            "test|tests reproduces|reproduce the bug|issue|crash",
        ],
    ),
    (
        "the old tests still pass",
        &[
            "existing|old|previous tests pass|keep|continue|remain|stay|still",
            "break|breaks|breaking existing|old tests",
            "no test regressions",
        ],
    ),
    (
        "the tests notice every part of the change",
        &["change|changes|code|logic is|are covered by tests", "change|changes|code|logic is|are fully|well tested"],
    ),
    ("the tests pass", &["all tests pass", "test suite passes", "tests|suite are|is green|passing"]),
];

pub(in crate::criteria) fn note(criterion: u32, text: &str) -> Option<Note> {
    let wording = Wording::new(text);
    let words = words(&wording.main);
    let (sentence, phrase) =
        SENTENCES.iter().find_map(|(sentence, phrases)| Some((sentence, find_phrase(&words, phrases)?)))?;
    Some(Note {
        criterion,
        kind: "provable".into(),
        severe: false,
        message: format!("\"{phrase}\" is left to the model's word, though running the tests can settle it."),
        rewrite: Some((*sentence).into()),
    })
}
