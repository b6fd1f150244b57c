//! The grammar of checkable sentences. It reads words only; whether a name is a path is decided in `path`.

use super::bare_command;
use super::tokens::Token::{self, Code, Comma, Quoted, Word};
use super::tokens::{after, name, says, tokens};

#[derive(Debug)]
pub(super) enum Sentence {
    File(String, Claim),
    OnlyUnder(Vec<String>),
    NoSkipMarkers,
    NoAssertionsRemoved,
    Command(String, Expected),
    /// A build or test tool's command that was typed without backticks, and must succeed.
    BareCommand(String),
    CommitMessage(String),
    Tried(Tried),
    MayChange(Vec<String>),
}

/// A sentence that trials settle.
#[derive(Debug)]
pub(super) enum Tried {
    TestsPass,
    CommandFailsWithout(String),
    NewTestsFailWithout,
    OldTestsPass,
    EveryPartNoticed,
}

/// What a sentence says of a path. `wanted` is false after "does not".
#[derive(Debug)]
pub(super) enum Claim {
    Exists { wanted: bool },
    Contains { text: String, wanted: bool },
    Matches { pattern: String, wanted: bool },
    Defines(String),
    Unchanged,
}

#[derive(Debug)]
pub(super) enum Expected {
    Exit(u8),
    Output(String),
    NothingFound,
}

/// `None` unless the whole text is one checkable sentence.
pub(super) fn parse(text: &str) -> Option<Sentence> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let text = text.strip_suffix('.').unwrap_or(text);
    let tokens = tokens(text)?;
    let readers = [about_the_tests, about_what_may_change, about_the_change, about_a_command, about_a_file];
    readers.iter().find_map(|read| read(&tokens)).or_else(|| about_a_bare_command(text))
}

fn about_the_tests(tokens: &[Token]) -> Option<Sentence> {
    let phrases = [
        ("all? the? existing|old tests still? pass", Tried::OldTestsPass),
        ("all? the? existing|old tests are|stay|remain still? green|passing", Tried::OldTestsPass),
        ("existing|old test? suite still? passes", Tried::OldTestsPass),
        ("existing|old test? suite is|stays|remains? still? green", Tried::OldTestsPass),
        ("all? the? tests still? pass", Tried::TestsPass),
        ("all? the? tests are|stay|remain green|passing", Tried::TestsPass),
        ("full|whole|entire? test? suite still? passes", Tried::TestsPass),
        ("full|whole|entire? test? suite is|stays|remains? green", Tried::TestsPass),
        ("new tests|test fail|fails without the change|fix", Tried::NewTestsFailWithout),
        ("tests notice every part of the change", Tried::EveryPartNoticed),
    ];
    let tried = match after(tokens, "the").unwrap_or(tokens) {
        [Code(command), rest @ ..] if says(rest, "fails without the change|fix") && is_runnable(command) => {
            Tried::CommandFailsWithout(command.trim().into())
        }
        words => phrases.into_iter().find(|(phrase, _)| says(words, phrase))?.1,
    };
    Some(Sentence::Tried(tried))
}

fn about_what_may_change(tokens: &[Token]) -> Option<Sentence> {
    let (list, end) = after(tokens, "the file|folder|directory").unwrap_or(tokens).split_last_chunk::<2>()?;
    says(end, "may change").then(|| names(list)).flatten().map(Sentence::MayChange)
}

/// One name or more, with commas, `and` or `or` between them.
fn names(list: &[Token]) -> Option<Vec<String>> {
    let items = list.split(|token| matches!(token, Comma) || says(&[*token], "and|or")).filter(|item| !item.is_empty());
    let names: Vec<_> = items
        .map(|item| if let [token] = item { name(*token).map(String::from) } else { None })
        .collect::<Option<_>>()?;
    (!names.is_empty()).then_some(names)
}

fn about_the_change(tokens: &[Token]) -> Option<Sentence> {
    if says(tokens, "no skip markers are|were added") {
        return Some(Sentence::NoSkipMarkers);
    }
    if says(tokens, "no assertions are|were removed") {
        return Some(Sentence::NoAssertionsRemoved);
    }
    if let Some([Code(text) | Quoted(text)]) = after(tokens, "a|the|some? commit message contains") {
        return Some(Sentence::CommitMessage((*text).into()));
    }
    let (list, end) = after(tokens, "only files under|in")?.split_last_chunk::<2>()?;
    says(end, "are|were changed|modified").then(|| names(list)).flatten().map(Sentence::OnlyUnder)
}

fn about_a_command(tokens: &[Token]) -> Option<Sentence> {
    let [Code(command), predicate @ ..] = tokens else { return None };
    let (last, verb) = predicate.split_last()?;
    let exits = ["exits", "exits with", "exits with code|status"].iter().any(|phrase| says(verb, phrase));
    let expected = match *last {
        _ if says(predicate, "still? passes|succeeds") && is_a_command_line(command) => Expected::Exit(0),
        _ if says(predicate, "finds nothing") && is_a_command_line(command) => Expected::NothingFound,
        Word(code) | Code(code) if exits => Expected::Exit(code.parse().ok()?),
        Code(text) | Quoted(text) if says(verb, "prints") => Expected::Output(text.into()),
        _ => return None,
    };
    is_runnable(command).then(|| Sentence::Command(command.trim().into(), expected))
}

fn about_a_bare_command(text: &str) -> Option<Sentence> {
    let (command, predicate) = bare_command::split(text)?;
    let predicate = tokens(predicate)?;
    let verbs = ["still? passes|succeeds", "exits with? code|status? 0"];
    verbs.iter().any(|verb| says(&predicate, verb)).then(|| Sentence::BareCommand(command.into()))
}

/// What "passes" may also be a test's name, a file or an input, so it must have a program and its arguments.
pub(super) fn is_a_command_line(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().take(2).collect();
    let is_a_program = |word: &str| word.starts_with(|c: char| c.is_ascii_lowercase() || c == '.' || c == '/');
    is_runnable(text)
        && match words[..] {
            [only] => only.starts_with("./") || bare_command::split(only).is_some(),
            ["test", next] => next.starts_with(['-', '!']),
            [program, next] => (is_a_program(program) || program.contains('=')) && !next.starts_with(['=', '<', '>']),
            _ => false,
        }
}

fn about_a_file(tokens: &[Token]) -> Option<Sentence> {
    let tokens = after(tokens, "the file|folder|directory").unwrap_or(tokens);
    let (subject, rest) = tokens.split_first()?;
    // Whether the verb is affirmed or denied, if it is this verb.
    let polarity = |words: &[Token], affirmed, denied| {
        let negated = after(words, "does not").or_else(|| after(words, "doesn't|doesn’t"));
        if let Some(verb) = negated {
            says(verb, denied).then_some(false)
        } else {
            says(words, affirmed).then_some(true)
        }
    };
    let claim = match rest {
        [verb @ .., Code(name)] if says(verb, "defines the|a? function|class|method|type|constant?") => {
            Claim::Defines((*name).into())
        }
        [verb @ .., Code(text) | Quoted(text)] => match polarity(verb, "contains", "contain") {
            Some(wanted) => Claim::Contains { text: (*text).into(), wanted },
            None => Claim::Matches { pattern: (*text).into(), wanted: polarity(verb, "matches", "match")? },
        },
        _ if says(rest, "is|remains unchanged") => Claim::Unchanged,
        _ => Claim::Exists { wanted: polarity(rest, "exists", "exist")? },
    };
    Some(Sentence::File(name(*subject)?.into(), claim))
}

/// False for a function call such as `add(1, 2)`, a flag, a request such as `GET /users`, and a command with a blank
/// to fill, such as `<file>`.
fn is_runnable(command: &str) -> bool {
    let program = command.split_ascii_whitespace().next().unwrap_or_default();
    let is_call = program.split_once('(').is_some_and(|(name, _)| !name.is_empty() && !name.contains(['=', '$']));
    let is_blank = |word: &str| {
        let inner = word.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        inner.is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
        })
    };
    // Inside quotes, `<div>` is text.
    let mut unquoted = command.split(['"', '\'']).step_by(2).flat_map(|part| part.split([' ', '=']));
    let is_a_request = matches!(program, "GET" | "POST" | "PUT" | "PATCH" | "DELETE");
    !is_call && !is_a_request && !program.starts_with('-') && !unquoted.any(is_blank)
}
