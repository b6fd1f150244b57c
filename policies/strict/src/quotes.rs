//! Checks that text quoted in prose, and the names that a PASS relies on, are in the work or in a command's output.

use std::ops::Range;

use gitreins_policy::Call;

use crate::citations::Cited;
use crate::claims::says_nothing_was_found;
use crate::detail::{Detail, REMOVAL_WORDS, has_word, identifiers, is_code, is_one_of, words};
use crate::evidence::Support;
use crate::matching::{after_removal_mark, escaped, holds, without_margin};
use crate::record::Record;
use crate::sources::Sources;
use crate::{commands, runs};

/// Words that present what follows as the exact text.
const QUOTING_WORDS: &str = "says|say|said|reads|states|contains|contain|includes|has|shows|showed|prints|printed|\
    outputs|output|adds|added|docstring|comment|heading|message|text|line";
const EXAMPLE_WORDS: &str = "e.g|like|example|such|given|input|criterion|requirement|i.e|equivalent";
/// A shorter quote is found almost anywhere, so it confirms nothing.
pub const MIN_TELLING: usize = 3;
/// How much of a quote a complaint repeats, in bytes.
const MAX_SHOWN: usize = 80;

/// `beside_a_quotation` says that the PASS has an exact quote elsewhere, so the prose is free to paraphrase.
pub fn check(sources: &Sources, detail: &Detail, criterion: &Detail, beside_a_quotation: bool) -> Support {
    let Sources { record, files } = *sources;
    let mut confirmed = false;
    let recorded = commands::recorded_in(record, detail);
    for span in &detail.quotes {
        let citation = files.iter().find(|file| span.contains(&file.span.start));
        let start = citation.map_or(span.start, |file| file.span.end.min(span.end));
        let lines = lines(&detail.text[start..span.end], detail.text[..start].ends_with("```"));
        let quote = &lines.join(" ");
        let is_a_commands = recorded.iter().any(|command| command.contains(&span.start));
        if !quote.contains(char::is_alphanumeric) || is_a_commands || commands::was_run(record, quote) {
            continue;
        }
        let sentence = detail.sentence(span.start);
        let attributed = files.iter().find(|file| sentence.contains(&file.span.start));
        let is_found = |quote: &String| sources.in_cited(quote) || (attributed.is_none() && sources.in_the_work(quote));
        if detail.denies(span) || (says_nothing_was_found(&detail.after(span)) && was_searched_for(record, quote)) {
            if let Some(file) = said_to_lack(detail, span, files)
                && record.matches(file.side, &file.path, &escaped(quote))
            {
                return Err(format!("{} does contain `{}`", file.path, shown(quote)));
            }
            confirmed |= was_searched_for(record, quote) || sources.was_removed(quote);
        } else if is_found(quote) || (lines.len() > 1 && lines.iter().all(is_found)) {
            confirmed |= quote.len() >= MIN_TELLING;
        } else if (detail.recalls(span) || has_word(&detail.prose[sentence], REMOVAL_WORDS))
            && sources.was_in_the_base(after_removal_mark(quote).unwrap_or(quote))
        {
            confirmed = true;
        } else if is_refuted(sources, detail, span, quote, criterion)
            && !(beside_a_quotation && uses_known_words(sources, quote, criterion))
        {
            return Err(not_found(quote, attributed));
        }
    }
    for (span, name) in identifiers(&detail.prose) {
        let is_file = files.iter().any(|file| file.span.contains(&span.start));
        if (name.starts_with("test_") || (is_code(name) && criterion.text.contains(name)))
            && !is_file
            && !detail.denies(&span)
            && !sources.anywhere(name)
        {
            return Err(format!("{name} is not in the work or in any command's output"));
        }
    }
    Ok(confirmed || reports_a_search(record, detail, criterion))
}

/// A fence may open with the name of its language.
fn lines(quote: &str, is_fenced: bool) -> Vec<String> {
    let quote = quote.replace("\\n", "\n");
    let has_tag = is_fenced && quote.split_once('\n').is_some_and(|(tag, _)| tag.chars().all(char::is_alphanumeric));
    quote.lines().skip(has_tag.into()).map(|line| without_margin(line).into()).collect()
}

/// Short words, such as `int` and the `O` of `O(1)`, are anyone's.
fn uses_known_words(sources: &Sources, quote: &str, criterion: &Detail) -> bool {
    let mut names = identifiers(quote).map(|(_, name)| name).filter(|name| name.len() > 3);
    names.all(|name| name.starts_with(char::is_numeric) || holds(criterion.text, name) || sources.anywhere(name))
}

/// `GET /users/7` and `404 Not Found` are how people speak of a server, whatever its code says.
fn is_http(quote: &str) -> bool {
    quote.split_once(' ').is_some_and(|(first, rest)| {
        let is_status = matches!(first.parse(), Ok(100..600_u16)) && rest.starts_with(char::is_uppercase);
        is_status || (is_one_of(first, "GET|POST|PUT|PATCH|DELETE") && rest.starts_with('/'))
    })
}

/// The complaint against a quote, and the file that it was said to be in.
pub fn not_found(quote: &str, file: Option<&Cited>) -> String {
    let place = file.map_or("the work", |file| &file.path);
    format!("`{}` is not in {place} or in any command's output; quote exactly", shown(quote))
}

/// Whether a quote is most of a criterion that quotes nothing itself.
pub fn repeats(quote: &str, criterion: &Detail) -> bool {
    quote.len() * 2 > criterion.text.len() && criterion.quotes.is_empty() && holds(criterion.text, quote)
}

fn shown(quote: &str) -> &str {
    &quote[..quote.floor_char_boundary(MAX_SHOWN)]
}

/// The file in a plain "calc.py has no `TODO`". A narrower claim may hold although the text is elsewhere in it.
fn said_to_lack<'a>(detail: &Detail, span: &Range<usize>, files: &'a [Cited]) -> Option<&'a Cited> {
    let denials = "has no|contains no|does not contain|doesn t contain|no longer contains|no longer has";
    let is_subject = |file: &&Cited| {
        let between = detail.prose.get(file.span.end..span.start).map(|text| words(text).join(" "));
        detail.text[file.span.clone()] == file.path && between.is_some_and(|text| is_one_of(&text, denials))
    };
    files.iter().find(is_subject).filter(|_| detail.after(span).is_empty())
}

/// Whether text that was not found is a false quote, and not a name, an example or a figure of speech.
fn is_refuted(sources: &Sources, detail: &Detail, span: &Range<usize>, quote: &str, criterion: &Detail) -> bool {
    let before = detail.before(span);
    let mut lead = before.iter().rev().filter(|word| !is_one_of(word, "a|an|the|as|for"));
    let lead = lead.next().map_or("", String::as_str);
    if is_one_of(lead, EXAMPLE_WORDS) || repeats(quote, criterion) {
        return false;
    }
    let exact = is_one_of(lead, QUOTING_WORDS);
    let defined = is_one_of(lead, "defines|declares");
    let callee = quote.split_once('(').map(|(name, _)| name).filter(|name| is_name(name));
    match callee {
        Some(name) if !exact || quote.ends_with("()") => {
            !sources.anywhere(name.rsplit(['.', ':']).next().unwrap_or(name))
        }
        None if quote.strip_prefix('@').is_some_and(is_name) => {
            !sources.anywhere(quote.rsplit(['.', '@']).next().unwrap_or(quote))
        }
        None if is_name(quote) => {
            let last = quote.rsplit(['.', ':']).next().unwrap_or(quote);
            let is_test_id = detail.text[span.clone()].contains("::test");
            (exact || defined || is_test_id || (is_code(quote) && criterion.text.contains(quote)))
                && !sources.anywhere(last)
        }
        _ => {
            let in_backticks = detail.text[..span.start].ends_with('`');
            let is_term = !in_backticks && quote.split(' ').count() <= 2 && quote.split(' ').all(is_name);
            let is_arithmetic = !quote.contains(char::is_alphabetic);
            exact || defined || (quote.contains([' ', '=', '(']) && !is_term && !is_arithmetic && !is_http(quote))
        }
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.:-".contains(c))
}

fn was_searched_for(record: &Record, text: &str) -> bool {
    let names_it = |call: &Call| call.command.as_ref().unwrap_or(&call.arguments).contains(text);
    text.len() >= MIN_TELLING && record.steps().any(|step| names_it(&step.call) && runs::is_search(step))
}

/// As in "a search for TODO finds nothing", where such a search was made.
fn reports_a_search(record: &Record, detail: &Detail, criterion: &Detail) -> bool {
    let telling = |name: &str| {
        is_code(name)
            || name.chars().skip(1).any(char::is_uppercase)
            || (name.len() > 4 && criterion.text.contains(name))
    };
    has_word(&detail.prose, "no|none|nothing|zero|0|not|nowhere")
        && identifiers(detail.text).any(|(_, name)| telling(name) && was_searched_for(record, name))
}
