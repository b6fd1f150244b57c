//! Cuts a model's evidence into quotes, clauses and words. It decides nothing.

use std::ops::Range;

pub use gitreins_policy::text::is_one_of;

/// Before a thing, these say that it is not there. The `t` is that of "doesn't".
const ABSENCE: &str = "no|not|t|never|none|nothing|neither|nor|without|absent|missing|zero|lacks|free|removed|removes|\
    deleted|deletes|dropped|drops|renamed|renames|moved|replaced|replaces|instead|rather";
/// After it, these do.
const GONE: &str = "removed|deleted|gone|absent|missing|renamed|moved|replaced|dropped|nowhere";
/// So do these, when denied.
const PRESENT: &str = "exist|exists|appear|appears|occur|occurs|present|found|there|in|used|needed|added|created";
const LINKING: &str = "is|are|was|were|has|have|had|been|does|do|did|now|also|file|line|call|import|marker|function|\
    appears|occurs|isn|doesn|wasn|aren|longer";
const PAST: &str = "previously|formerly|former|old|earlier|before|was|from|originally|original|base";
/// In a sentence with one of these, a quote may show the lines that the change took out.
pub const REMOVAL_WORDS: &str =
    "removed|removes|deleted|deletes|dropped|drops|gone|longer|replaced|replaces|renamed|moved";
/// How many words before a thing can still be about it.
const REACH: usize = 6;
const CLAUSE_BREAKS: &[&str] = &[". ", "; ", "\n", " but ", " and ", ", which ", " — "];
const SENTENCE_BREAKS: &[&str] = &[". ", "; ", "\n"];

/// Lower-case words. A path or an identifier is one word.
pub fn words(text: &str) -> Vec<String> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !"_./-".contains(c));
    let pieces = pieces.map(|piece| piece.trim_matches(['.', '-', '/']));
    pieces.filter(|piece| !piece.is_empty()).map(str::to_ascii_lowercase).collect()
}

pub fn has_word(text: &str, list: &str) -> bool {
    words(text).iter().any(|word| is_one_of(word, list))
}

pub struct Detail<'a> {
    pub text: &'a str,
    /// What stands between each pair of quotes or backticks.
    pub quotes: Vec<Range<usize>>,
    /// The text with each quote's inside blanked, byte for byte.
    pub prose: String,
}

impl<'a> Detail<'a> {
    pub fn new(text: &'a str) -> Self {
        let quotes = find_quotes(text);
        // The dot of an abbreviation, or of Go's `./...`, ends no sentence.
        let mut prose = text.replace("e.g. ", "e.g, ").replace("i.e. ", "i.e, ").replace("/... ", "/___ ");
        for quote in &quotes {
            prose.replace_range(quote.clone(), &" ".repeat(quote.len()));
        }
        Self { text, quotes, prose }
    }

    pub fn sentence(&self, at: usize) -> Range<usize> {
        self.around(at, SENTENCE_BREAKS)
    }

    pub fn clause(&self, at: usize) -> Range<usize> {
        self.around(at, CLAUSE_BREAKS)
    }

    /// The words of the clause that come before `span`.
    pub fn before(&self, span: &Range<usize>) -> Vec<String> {
        words(&self.prose[self.clause(span.start).start..span.start])
    }

    /// The words of the clause that come after `span`.
    pub fn after(&self, span: &Range<usize>) -> Vec<String> {
        words(&self.prose[span.end..self.clause(span.start).end.max(span.end)])
    }

    /// Whether the thing at `span` is said to be absent.
    ///
    /// The word must be about that thing: in "x.py returns it with no rounding", x.py is not what is absent.
    pub fn denies(&self, span: &Range<usize>) -> bool {
        let before = self.prose[self.clause(span.start).start..span.start].rsplit(": ").next().unwrap_or_default();
        // A denial reaches past a comma only along a list.
        let starts_anew = |rest: &&str| words(rest).last().is_some_and(|word| !is_one_of(word, "or|nor|and"));
        let before = before.rsplit(", ").next().filter(starts_anew).unwrap_or(before);
        let after = self.after(span);
        let mut predicate = after.iter().filter(|word| !is_one_of(word, LINKING));
        let mut next_is = |list| predicate.next().is_some_and(|word| is_one_of(word, list));
        let gone = after.iter().find(|word| !is_one_of(word, LINKING)).is_some_and(|word| is_one_of(word, GONE));
        gone || (next_is("no|not|never|t") && next_is(PRESENT))
            || words(before).iter().rev().take(REACH).any(|word| is_one_of(word, ABSENCE))
    }

    /// Whether the thing at `span` may be from before the work.
    pub fn recalls(&self, span: &Range<usize>) -> bool {
        self.before(span).iter().rev().take(REACH).any(|word| is_one_of(word, PAST))
    }

    fn around(&self, at: usize, breaks: &[&str]) -> Range<usize> {
        let (before, after) = self.prose.as_bytes().split_at(at);
        // Every break starts with no letter and ends with white space, so most places need no comparing.
        let ends_one = |&end: &usize| {
            matches!(before[end - 1], b' ' | b'\n')
                && breaks.iter().any(|mark| before[..end].ends_with(mark.as_bytes()))
        };
        let starts_one = |&start: &usize| {
            !after[start].is_ascii_alphanumeric()
                && breaks.iter().any(|mark| after[start..].starts_with(mark.as_bytes()))
        };
        let (start, end) = ((1..=at).rfind(ends_one), (0..after.len()).find(starts_one));
        start.unwrap_or(0)..at + end.unwrap_or(after.len())
    }
}

/// An apostrophe inside or after a word opens nothing.
fn find_quotes(text: &str) -> Vec<Range<usize>> {
    let mut quotes = Vec::new();
    let mut at = 0;
    while let Some(open) = text[at..].chars().next() {
        let after_word = text[..at].ends_with(|c: char| c.is_alphanumeric() || c == ')' || c == '`');
        let run = text[at..].len() - text[at..].trim_start_matches(open).len();
        let close = match open {
            '`' => &text[at..at + run],
            '"' if run == 3 => "\"\"\"",
            '"' => "\"",
            '\'' if !after_word => "'",
            '“' => "”",
            '‘' => "’",
            _ => "",
        };
        at += close.len().max(open.len_utf8());
        let closes = |&end: &usize| {
            let escaped = open != '`' && text[..end].ends_with('\\');
            !escaped && (open == '`' || !text[end + close.len()..].starts_with(char::is_alphanumeric))
        };
        if !close.is_empty()
            && let Some(end) = text[at..].match_indices(close).map(|(offset, _)| at + offset).find(closes)
        {
            quotes.push(at..end);
            at = end + close.len();
        }
    }
    quotes
}

/// A word that is plainly an identifier.
pub fn is_code(word: &str) -> bool {
    let is_exception = ["Error", "Exception"].iter().any(|end| word.len() > end.len() && word.ends_with(end));
    word.trim_matches('_').contains('_') || is_exception
}

pub fn identifiers(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').scan(0, |at, piece| {
        let name = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let span = *at..*at + name.len();
        *at += piece.len();
        Some((span, name))
    })
}
