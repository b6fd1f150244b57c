//! Reads what English prose claims of commands, tests, builds and linters. It knows nothing of the record.

use std::ops::Range;

use crate::detail::{Detail, has_word, is_one_of, words};
use crate::runs::Purpose;

const TESTS: &str = "test|tests|suite|specs";
const SUCCESS: &str = "pass|passes|passed|passing|succeeds|succeed|succeeded|successful|successfully|green|clean|\
    cleanly|ok";
/// What may follow such a word. After anything else it takes an object, as in "the test passes None".
const AFTER_SUCCESS: &str = "and|with|without|in|on|under|after|when|for|via|as|at|too|now|again|locally|cleanly|\
    successfully|exit|per|according|using|unchanged|including";
/// Before a claim, these make it a condition, a denial or something that a document says.
const HEDGES: &str = "if|unless|until|when|whether|once|only|no|not|t|never|would|could|how|says|documents|explains|\
    describes|mentions|requires|prints|logs|expects|asserts";
/// Ways to say that the suite passes without a word of success.
const NO_FAILURES: &str = "no failing tests|no test failures|no test regressions|no tests fail|no test fails|\
    no tests break|no tests are broken|no existing tests fail|no existing tests break|no existing tests are broken";
/// How many words may lie between "tests" and "pass".
const REACH: usize = 6;

/// What a sentence says of a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    /// Only that it exists, as in "the README documents `make test`".
    Nothing,
    Ran,
    FoundNothing,
    Exited(i32),
    /// In words, which may be true of a search that exits 1.
    Succeeded,
}

/// How much of the tests a claim covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Some,
    /// None that ran may have failed.
    All,
    /// Nor is a run of some, picked by name, enough.
    Suite,
}

impl Claim {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Succeeded | Self::Exited(0))
    }

    pub fn around(text: &Detail, span: &Range<usize>, end: usize) -> Self {
        let before = &text.prose[text.clause(span.start).start..span.start];
        let after = &text.prose[span.end..end];
        let said = words(after);
        let exit = said.iter().position(|word| is_one_of(word, "exit|exits|exited|exit_code|rc"));
        let code = exit.and_then(|at| said[at + 1..].iter().take(3).find_map(|word| word.parse().ok()));
        let was_run = has_word(before, "ran|running|executed|reran");
        match code {
            _ if has_word(before, HEDGES) || (has_word(before, "runs|calls|invokes|uses") && !was_run) => Self::Nothing,
            Some(code) => Self::Exited(code),
            None if says_nothing_was_found(&said) => Self::FoundNothing,
            None if states_success(after) => Self::Succeeded,
            None if was_run => Self::Ran,
            None => Self::Nothing,
        }
    }
}

/// As in "returned no matches", but not "finds no matches outside docs/".
pub fn says_nothing_was_found(said: &[String]) -> bool {
    let said: Vec<_> = said.iter().map(String::as_str).collect();
    matches!(said[..], [_, "nothing"] | [.., "no" | "0" | "zero", "matches" | "hits" | "results"] if said.len() <= 3)
}

/// Whether a word of success stands there without an object.
fn states_success(text: &str) -> bool {
    let is_faultless = |pair: &[String]| {
        is_one_of(&pair[0], "no|0|without") && is_one_of(&pair[1], "errors|failures|issues|warnings|problems")
    };
    let mut parts = text.split([',', ':', '(', ')']).map(words);
    parts.any(|said| (0..said.len()).any(|at| is_success(&said, at)) || said.windows(2).any(is_faultless))
}

fn is_success(said: &[String], at: usize) -> bool {
    // "Passes 5/5" is a result, and "passes 5 as the divisor" is not.
    let is_tally = |next: &str| {
        let counts_tests = next.contains('/') || said.get(at + 2).is_some_and(|word| is_one_of(word, "of|tests|cases"));
        next.starts_with(char::is_numeric) && (said[at] != "passes" || counts_tests)
    };
    let ends = said.get(at + 1).is_none_or(|next| is_one_of(next, AFTER_SUCCESS) || is_tally(next));
    let passes_a_value = matches!(&said[at..], [verb, next, value, ..]
        if verb == "passes" && next == "in" && value.parse::<u32>().is_ok());
    let denied = at > 0 && is_one_of(&said[at - 1], "not|t|never|0");
    is_one_of(&said[at], SUCCESS) && ends && !denied && !passes_a_value
}

/// Claims such as "the tests pass".
pub fn general_claims(text: &Detail) -> Vec<(Purpose, Extent)> {
    let mut claims = Vec::new();
    let sentences = text.prose.split(['\n', ';', ',']).flat_map(|part| part.split(". "));
    for said in sentences.map(|sentence| words(&sentence.replace([':', '(', ')'], " and "))) {
        claims.extend((0..said.len()).filter_map(|at| general_claim(&said, at)));
        let sentence = said.join(" ");
        let before_phrase = NO_FAILURES.split('|').find_map(|phrase| Some(sentence.split_once(phrase)?.0));
        claims.extend(before_phrase.filter(|before| !has_word(before, HEDGES)).map(|_| (Purpose::Tests, Extent::All)));
    }
    claims
}

/// The claim that the word at `at` completes.
fn general_claim(said: &[String], at: usize) -> Option<(Purpose, Extent)> {
    let (before, word) = (&said[at.saturating_sub(REACH)..at], said[at].as_str());
    let has = |list| before.iter().any(|word| is_one_of(word, list));
    let previous = before.last().map_or("", String::as_str);
    let of_tests = has(TESTS) || before.iter().any(|word| word.starts_with("test_") || word.starts_with("tests/"));
    // "Clean" and "ok" say many things of a test, so they count only right after it.
    let vague = is_one_of(word, "clean|cleanly|ok|successfully");
    let succeeds = is_success(said, at) || (word == "0" && is_one_of(previous, "exits|exited"));
    let verb = before.iter().rfind(|word| !is_one_of(word, "all|the|full|whole|unit|existing|test"));
    let purpose = match word {
        _ if has(HEDGES) => return None,
        "compiles" | "builds"
            if said.get(at + 1).is_none_or(|next| is_one_of(next, "cleanly|successfully|without|fine")) =>
        {
            Purpose::Build
        }
        "tests" | "suite" if verb.is_some_and(|verb| is_one_of(verb, "ran|passes|passing")) => Purpose::Tests,
        _ if !succeeds => return None,
        "passed" if previous.parse::<u32>().is_ok() => Purpose::Tests,
        _ if of_tests && (!vague || is_one_of(previous, TESTS) || is_one_of(previous, "ran|run|runs")) => {
            Purpose::Tests
        }
        _ if has("build|compilation") => Purpose::Build,
        _ if has("lint|linter|linting|clippy") => Purpose::Lint,
        _ => return None,
    };
    let is_unqualified =
        matches!(&said[..at], [.., the, tests] if the == "the" && tests == "tests") || said[..at] == ["tests"];
    let extent = if has("new|added") {
        Extent::Some
    } else if has("suite|whole|full|entire") || word == "suite" {
        Extent::Suite
    } else if has("all|every|existing") || is_unqualified {
        Extent::All
    } else {
        Extent::Some
    };
    Some((purpose, extent))
}
