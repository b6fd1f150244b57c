//! The grammar of checkable sentences. It reads words only; whether a name is a path is decided in `path`.

use self::Token::{Code, Comma, Quoted, Word};

/// No checkable sentence is longer, even with a long list of folders.
const MAX_TOKENS: usize = 400;

#[derive(Debug)]
pub(super) enum Sentence<'a> {
    File(&'a str, Claim<'a>),
    OnlyUnder(Vec<&'a str>),
    NoSkipMarkers,
    NoAssertionsRemoved,
    Command(&'a str, Expected<'a>),
    Tried(Tried<'a>),
    MayChange(Vec<&'a str>),
}

/// A sentence that trials settle.
#[derive(Clone, Copy, Debug)]
pub(super) enum Tried<'a> {
    TestsPass,
    CommandFailsWithout(&'a str),
    NewTestsFailWithout,
    OldTestsPass,
    EveryPartNoticed,
}

/// What a sentence says of a path. `wanted` is false after "does not".
#[derive(Debug)]
pub(super) enum Claim<'a> {
    Exists { wanted: bool },
    Contains { text: &'a str, wanted: bool },
    Matches { pattern: &'a str, wanted: bool },
    Unchanged,
}

#[derive(Debug)]
pub(super) enum Expected<'a> {
    Exit(u8),
    Output(&'a str),
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    /// Text in backticks.
    Code(&'a str),
    Quoted(&'a str),
    Comma,
}

/// `None` unless the whole text is one checkable sentence.
pub(super) fn parse(text: &str) -> Option<Sentence<'_>> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let tokens = tokens(text.strip_suffix('.').unwrap_or(text))?;
    let readers = [about_the_tests, about_what_may_change, about_the_change, about_a_command, about_a_file];
    readers.iter().find_map(|read| read(&tokens))
}

fn about_the_tests<'a>(tokens: &[Token<'a>]) -> Option<Sentence<'a>> {
    let phrases = [
        ("tests pass", Tried::TestsPass),
        ("new tests|test fail|fails without the change|fix", Tried::NewTestsFailWithout),
        ("old tests still pass", Tried::OldTestsPass),
        ("tests notice every part of the change", Tried::EveryPartNoticed),
    ];
    let tried = match after(tokens, "the").unwrap_or(tokens) {
        [Code(command), rest @ ..] if says(rest, "fails without the change|fix") && is_runnable(command) => {
            Tried::CommandFailsWithout(command.trim())
        }
        words => phrases.iter().find(|(phrase, _)| says(words, phrase))?.1,
    };
    Some(Sentence::Tried(tried))
}

fn about_what_may_change<'a>(tokens: &[Token<'a>]) -> Option<Sentence<'a>> {
    let (list, end) = after(tokens, "the file|folder|directory").unwrap_or(tokens).split_last_chunk::<2>()?;
    says(end, "may change").then(|| names(list)).flatten().map(Sentence::MayChange)
}

/// One name or more, with commas, `and` or `or` between them.
fn names<'a>(list: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let items = list.split(|token| matches!(token, Comma) || says(&[*token], "and|or")).filter(|item| !item.is_empty());
    let names: Vec<_> =
        items.map(|item| if let [token] = item { name(*token) } else { None }).collect::<Option<_>>()?;
    (!names.is_empty()).then_some(names)
}

fn about_the_change<'a>(tokens: &[Token<'a>]) -> Option<Sentence<'a>> {
    if says(tokens, "no skip markers are|were added") {
        return Some(Sentence::NoSkipMarkers);
    }
    if says(tokens, "no assertions are|were removed") {
        return Some(Sentence::NoAssertionsRemoved);
    }
    let (list, end) = after(tokens, "only files under|in")?.split_last_chunk::<2>()?;
    says(end, "are|were changed|modified").then(|| names(list)).flatten().map(Sentence::OnlyUnder)
}

fn about_a_command<'a>(tokens: &[Token<'a>]) -> Option<Sentence<'a>> {
    let [Code(command), verb @ .., last] = tokens else { return None };
    let exits = ["exits", "exits with", "exits with code|status"].iter().any(|phrase| says(verb, phrase));
    let expected = match *last {
        Word(code) | Code(code) if exits => Expected::Exit(code.parse().ok()?),
        Code(text) | Quoted(text) if says(verb, "prints") => Expected::Output(text),
        _ => return None,
    };
    is_runnable(command).then(|| Sentence::Command(command.trim(), expected))
}

fn about_a_file<'a>(tokens: &[Token<'a>]) -> Option<Sentence<'a>> {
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
        [verb @ .., Code(text) | Quoted(text)] => match polarity(verb, "contains", "contain") {
            Some(wanted) => Claim::Contains { text, wanted },
            None => Claim::Matches { pattern: text, wanted: polarity(verb, "matches", "match")? },
        },
        _ if says(rest, "is|remains unchanged") => Claim::Unchanged,
        _ => Claim::Exists { wanted: polarity(rest, "exists", "exist")? },
    };
    Some(Sentence::File(name(*subject)?, claim))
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

fn name(token: Token<'_>) -> Option<&str> {
    match token {
        Word(text) | Code(text) | Quoted(text) => Some(text),
        Comma => None,
    }
}

/// What follows `phrase`, whose words may have alternatives, as in `are|were`.
fn after<'t, 'a>(tokens: &'t [Token<'a>], phrase: &str) -> Option<&'t [Token<'a>]> {
    phrase.split(' ').try_fold(tokens, |tokens, choices| match tokens {
        [Word(word), rest @ ..] if choices.split('|').any(|choice| choice.eq_ignore_ascii_case(word)) => Some(rest),
        _ => None,
    })
}

fn says(tokens: &[Token], phrase: &str) -> bool {
    after(tokens, phrase).is_some_and(<[Token]>::is_empty)
}

fn tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
    let ends_a_word = |c: char| c.is_whitespace() || c == ',';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let quoted =
            |close: char| text[first.len_utf8()..].split_once(close).map(|(inner, rest)| (Quoted(inner), rest));
        let (token, rest) = match first {
            ',' => (Comma, &text[1..]),
            '`' => code_span(text)?,
            '"' | '\'' => quoted(first)?,
            '“' => quoted('”')?,
            '‘' => quoted('’')?,
            _ => {
                let (word, rest) = text.split_at(text.find(ends_a_word).unwrap_or(text.len()));
                (Word(word), rest)
            }
        };
        let stands_alone = first == ',' || rest.is_empty() || rest.starts_with(ends_a_word);
        if !stands_alone || tokens.len() == MAX_TOKENS || name(token).is_some_and(|text| text.trim().is_empty()) {
            return None;
        }
        tokens.push(token);
        text = rest.trim_start();
    }
    Some(tokens)
}

/// As in Markdown, a span ends at a run of as many backticks as opened it. A longer fence may be padded with spaces.
fn code_span(text: &str) -> Option<(Token<'_>, &str)> {
    let backticks = |text: &str| text.bytes().take_while(|&byte| byte == b'`').count();
    let fence = backticks(text);
    let mut at = fence;
    loop {
        at += text[at..].find('`')?;
        let run = backticks(&text[at..]);
        if run == fence {
            let inner = &text[fence..at];
            let unpadded = inner.strip_prefix(' ').and_then(|inner| inner.strip_suffix(' ')).filter(|_| fence > 1);
            return Some((Code(unpadded.unwrap_or(inner)), &text[at + run..]));
        }
        at += run;
    }
}
