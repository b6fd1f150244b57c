//! A policy's query on a source file, and the answers that a run has had.
//!
//! A query changes nothing, so it is answered at once and is no request of the machine. Its answer goes into the
//! journal with the next event, which is the first thing that can depend on it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use crate::change::Side;
use crate::digest::sha256;

/// Different queries in one run.
pub const MAX_QUERIES: usize = 5_000;
/// Captures in all of a run's answers, which is about 10 MiB of its journal.
const MAX_CAPTURES: usize = 1_000_000;
/// Time for all of a run's queries.
const MAX_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxQuery {
    pub side: Side,
    pub path: String,
    pub grammar: String,
    /// In tree-sitter's query language.
    pub patterns: String,
    /// Unless it is empty, a match needs a capture that overlaps one of these ranges of bytes.
    pub within: Vec<Range<u32>>,
}

/// What a query found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matches {
    /// The names of the captures.
    pub names: Vec<String>,
    /// Each match's pattern and captures.
    pub matches: Vec<(u32, Vec<Capture>)>,
    /// Whether some of the file does not parse.
    pub has_errors: bool,
}

/// The place of its name in [`Matches::names`], its first byte, and its length.
pub type Capture = (u32, u32, u32);

#[derive(Clone, Debug, PartialEq)]
pub enum SyntaxAnswer {
    Found(Matches),
    /// Why the query has no matches to give.
    Failed(String),
}

/// Answers by the digests of their queries.
pub type SyntaxAnswers = BTreeMap<String, SyntaxAnswer>;

impl SyntaxQuery {
    /// Stands for the query in a journal.
    pub fn sha256(&self) -> String {
        let Self { side, path, grammar, patterns, within } = self;
        let within: Vec<_> = within.iter().map(|range| (range.start, range.end)).collect();
        sha256(serde_json::json!((side, path, grammar, patterns, within)).to_string())
    }
}

/// The answers of one run.
#[derive(Default)]
pub struct SyntaxLog {
    answers: SyntaxAnswers,
    /// The digests of those that are in no journal yet.
    unwritten: Vec<String>,
    captures: usize,
    time: Duration,
}

impl SyntaxLog {
    /// Starts from the answers of a journal.
    pub fn recorded(answers: SyntaxAnswers) -> Self {
        Self { answers, ..Self::default() }
    }

    pub fn answer(&self, sha256: &str) -> Option<&SyntaxAnswer> {
        self.answers.get(sha256)
    }

    pub fn queries(&self) -> usize {
        self.answers.len()
    }

    /// Why the run may have no further query answered, once that is so.
    pub fn exhausted(&self) -> Option<String> {
        (self.captures >= MAX_CAPTURES || self.time >= MAX_TIME)
            .then(|| format!("the run's queries have given {MAX_CAPTURES} captures or taken {} s", MAX_TIME.as_secs()))
    }

    pub fn add(&mut self, sha256: String, answer: SyntaxAnswer, time: Duration) {
        if let SyntaxAnswer::Found(found) = &answer {
            self.captures += found.matches.iter().map(|(_, captures)| captures.len()).sum::<usize>();
        }
        self.time += time;
        self.unwritten.push(sha256.clone());
        self.answers.insert(sha256, answer);
    }

    /// The answers that are new since the last call.
    pub fn take_unwritten(&mut self) -> SyntaxAnswers {
        self.unwritten.drain(..).map(|sha256| (sha256.clone(), self.answers[&sha256].clone())).collect()
    }
}
