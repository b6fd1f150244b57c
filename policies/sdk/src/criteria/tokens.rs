//! The words and quotations of a sentence, and phrases to match them against.

use self::Token::{Code, Comma, Quoted, Word};

/// No checkable sentence is longer, even with a long list of folders.
const MAX_TOKENS: usize = 400;

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// Text in backticks.
    Code(&'a str),
    Quoted(&'a str),
    Comma,
}

pub(super) fn name(token: Token<'_>) -> Option<&str> {
    match token {
        Word(text) | Code(text) | Quoted(text) => Some(text),
        Comma => None,
    }
}

/// What follows `phrase`, whose words may have alternatives, as in `are|were`, or be optional, as in `still?`.
pub(super) fn after<'t, 'a>(tokens: &'t [Token<'a>], phrase: &str) -> Option<&'t [Token<'a>]> {
    phrase.as_bytes().split(|&byte| byte == b' ').try_fold(tokens, |tokens, choices| {
        let each = || choices.split(|&byte| matches!(byte, b'|' | b'?'));
        let is_chosen = |word: &str| each().any(|it| it.eq_ignore_ascii_case(word.as_bytes()));
        match tokens {
            [Word(word), rest @ ..] if is_chosen(word) => Some(rest),
            _ => choices.ends_with(b"?").then_some(tokens),
        }
    })
}

pub(super) fn says(tokens: &[Token], phrase: &str) -> bool {
    after(tokens, phrase).is_some_and(<[Token]>::is_empty)
}

pub(super) fn tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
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
pub(super) fn code_span(text: &str) -> Option<(Token<'_>, &str)> {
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
